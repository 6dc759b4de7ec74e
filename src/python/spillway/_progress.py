"""Progress, for a callback or on standard error."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    """How far the current phase has come, and the whole job. Shares run from 0 to 1. What is unknown is None.

    `job_fraction` never falls, and `seconds_left` never rises. Steps are a statement's scans and sorts.
    """

    phase: str
    rows: int
    fraction: float | None
    seconds: float
    spilled_bytes: int
    statement: int = 1
    statements: int = 1
    step: int = 1
    steps: int = 1
    job_fraction: float | None = None
    seconds_left: float | None = None

    def __str__(self) -> str:
        parts = [f"{self.phase}: {self.rows:,} rows"]
        if self.seconds:
            parts.append(f"{self.rows / self.seconds / 1e6:.1f} million a second")
        if self.spilled_bytes:
            parts.append(f"{self.spilled_bytes >> 20:,} MiB spilled")
        if self.statements > 1:
            parts.append(f"query {self.statement}/{self.statements}")
        parts.append(f"step {self.step}/{self.steps}")
        if self.job_fraction is not None:
            parts.append(f"{int(100 * self.job_fraction)}%")
        if self.seconds_left is not None:
            parts.append(f"{self.seconds_left:.0f} s left")
        return ", ".join(parts)


class Reporter:
    """Passes progress on. Without a callback it rewrites one line of a terminal, or logs a line a second."""

    def __init__(self, callback: Callable[[Progress], object] | None) -> None:
        self._callback = callback or self._show
        self._width = 0
        self._logged = float("-inf")

    def __call__(self, *members: Any) -> None:
        """They come in the order of `Progress`, and are negative where unknown."""
        known: list[Any] = [None if isinstance(member, float) and member < 0 else member for member in members]
        self._callback(Progress(*known))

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
