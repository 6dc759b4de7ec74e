"""Progress, for a callback or on standard error."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far the current phase has come. `fraction` runs from 0 to 1, and is None where the end is unknown."""

    phase: str
    rows: int
    fraction: float | None
    seconds: float
    spilled_bytes: int

    def __str__(self) -> str:
        parts = [f"{self.phase}: {self.rows:,} rows"]
        if self.seconds:
            parts.append(f"{self.rows / self.seconds / 1e6:.1f} million a second")
        if self.spilled_bytes:
            parts.append(f"{self.spilled_bytes >> 20:,} MiB spilled")
        if self.fraction and self.seconds:
            parts.append(f"{self.fraction:.0%}, {self.seconds * (1 / self.fraction - 1):.0f} s left")
        return ", ".join(parts)


class Reporter:
    """Passes progress on. Without a callback it rewrites one line of a terminal, or logs a line a second."""

    def __init__(self, callback: Callable[[Progress], object] | None) -> None:
        self._callback = callback or self._show
        self._width = 0
        self._logged = float("-inf")

    def __call__(self, phase: str, rows: int, fraction: float, seconds: float, spilled_bytes: int) -> None:
        self._callback(Progress(phase, rows, fraction if fraction >= 0 else None, seconds, spilled_bytes))

    def _show(self, progress: Progress) -> None:
        line = f"spillway: {progress}"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(line)
        elif time.monotonic() - self._logged >= 1:
            print(line, file=sys.stderr, flush=True)
            self._logged = time.monotonic()

    def __del__(self) -> None:
        self.clear()

    def clear(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
            self._width = 0
