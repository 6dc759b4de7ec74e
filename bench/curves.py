"""Spillway's cost per row as one thing changes, as JSON and SVG.

Rows are generated inside the query and the results are reduced to one, so no file is timed.
Every curve but `width` sorts one shuffled partition and takes a sliding sum and a rank.
"""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from harness import generate, parser_for, run_spillway, save_json
from plots import draw_curves

CALLS = ["sum(x)", "max(x)", "stddev(x)", "count(DISTINCT x)", "median(x)"]


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    rows: int
    sql: str
    options: tuple[object, ...] = ("--memory", "256MiB")


def sorting(rows: int) -> str:
    return f"""SELECT max(total), max(place) FROM (
        SELECT sum(price) OVER (w ROWS 999 PRECEDING) AS total, rank() OVER w AS place
        FROM ({generate("--rows", rows, "--sql")}) WINDOW w AS (ORDER BY seen_at))"""


def by_rows(scale: float) -> Iterator[Point]:
    for rows in (int(10**power * scale) for power in range(6, 10)):
        yield Point("in 256 MiB", f"{rows:,}", rows, sorting(rows))


def by_cap(scale: float) -> Iterator[Point]:
    rows = int(50_000_000 * scale)
    for cap in ["32MiB", "64MiB", "128MiB", "256MiB", "512MiB", "1GiB", "2GiB", "8GiB"]:
        for series, io in [("io_uring", "auto"), ("pread and pwrite", "sync")]:
            yield Point(series, cap, rows, sorting(rows), ("--memory", cap, "--spill-io", io))


def by_width(scale: float) -> Iterator[Point]:
    """The rows come in order, so no sort hides the frame's cost. A million of the values differ."""
    for call in CALLS:
        for width in (10**power for power in range(1, 9) if 10**power <= 10**8 * scale):
            rows = max(int(40_000_000 * scale), 2 * width)
            values = f"SELECT id * 48271 % 2147483647 * (id % 65537) % 1000003 AS x FROM range({rows})"
            sql = f"SELECT max(y) FROM (SELECT {call} OVER (ROWS {width - 1} PRECEDING) AS y FROM ({values}))"
            yield Point(call, f"1e{len(str(width)) - 1}", rows, sql)


def by_threads(scale: float) -> Iterator[Point]:
    rows, cores = int(100_000_000 * scale), len(os.sched_getaffinity(0))
    for threads in sorted({cores} | {2**power for power in range(cores.bit_length())}):
        yield Point("in 256 MiB", str(threads), rows, sorting(rows), ("--memory", "256MiB", "--threads", threads))


CURVES = {
    "rows": (by_rows, "One shuffled partition, by its size", "rows"),
    "cap": (by_cap, "One shuffled partition, by the cap and the I/O path", "--memory"),
    "width": (by_width, "A sliding frame in 256 MiB, by its width", "rows in the frame"),
    "threads": (by_threads, "One shuffled partition, by threads", "--threads"),
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--curves", nargs="+", choices=list(CURVES), default=list(CURVES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows; 1 needs about 6 GB of disk")
    options = parser.parse_args()
    for name in options.curves:
        points, title, across = CURVES[name]
        costs: dict[str, dict[str, float]] = {}
        records = []
        for point in points(options.scale):
            measure = run_spillway(point.sql, *point.options)
            cost = costs.setdefault(point.series, {})[point.label] = measure.seconds / point.rows * 1e9
            records.append({"series": point.series, name: point.label, "row_count": point.rows} | asdict(measure))
            print(f"{name} {point.label}, {point.series}: {cost:.1f} ns a row; {measure}", flush=True)
        for series, curve in costs.items():
            growth = max(curve.values()) / min(curve.values())
            print(f"{name}, {series}: the dearest costs {growth:.2f} times the cheapest")
        save_json(options.out, name, records)
        draw_curves(options.out / f"{name}.svg", title, across, costs)


if __name__ == "__main__":
    main()
