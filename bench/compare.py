"""Spillway beside DuckDB, Polars and Spark in local mode, on the same generated files.

Only Spillway is capped. Each engine is a process of its own, writes Parquet with Snappy or CSV, and
does not sync. Every peer's result must agree with Spillway's. Other options go to the generator.
"""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import duckdb
from harness import Measure, generate, parser_for, run_spillway, save_json, scratch_folder
from jobs import JOBS
from plots import draw_bars

PEERS = ["DuckDB", "Polars", "Spark"]


def run_peer(peer: str, job: str, source: Path, target: Path, patience: float) -> Measure | str:
    """Gives the reason where there is no measure."""
    command = [sys.executable, str(Path(__file__).with_name("peer.py")), peer, job, str(source), str(target)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as child:
        try:
            output, errors = child.communicate(timeout=patience)
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as cause:
            os.killpg(child.pid, signal.SIGKILL)
            if isinstance(cause, KeyboardInterrupt):
                raise
            return f"over {patience:.0f} s"
    if child.returncode:
        print(f"{peer} failed on {job}: {errors.strip()[-300:]}", file=sys.stderr)
        return "failed"
    return Measure(**json.loads(output.splitlines()[-1]))


def digest_of(output: Path) -> list[tuple[int, int, float | None]]:
    """For each of many buckets of rows: which they are, how many have a result, and a weighted sum."""
    files = output / f"*{output.suffix}" if output.is_dir() else output
    return duckdb.sql(f"""SELECT sum(hash(id)), count(result), fsum(abs(result::DOUBLE + 1) * (1 + id % 997))
                          FROM '{files}' GROUP BY id % 10007 ORDER BY id % 10007""").fetchall()


def agree(ours: list[tuple[int, int, float | None]], theirs: list[tuple[int, int, float | None]]) -> bool:
    return len(ours) == len(theirs) and all(
        a[:2] == b[:2] and math.isclose(a[2] or 0, b[2] or 0, rel_tol=1e-11) for a, b in zip(ours, theirs)
    )


def run_job(job: str, source: Path, caps: list[str], peers: list[str], patience: float) -> dict[str, Measure | str]:
    measures: dict[str, Measure | str] = {}
    expected = None
    for engine in caps + peers:
        target = source.parent / "run" / f"result{source.suffix}"
        target.parent.mkdir()
        if engine in caps:
            options = ["-t", f"visits={source}", "-o", target, "--memory", engine]
            options += ["--compression", "snappy"] if source.suffix == ".parquet" else []
            engine = f"Spillway in {engine}"
            measures[engine] = run_spillway(JOBS[job].sql, *options)
        else:
            measures[engine] = run_peer(engine, job, source, target, patience)
        if isinstance(measures[engine], Measure):
            digest = digest_of(target)
            expected = expected or digest
            if not agree(expected, digest):
                sys.exit(f"{job}: the result of {engine} differs from Spillway's")
        shutil.rmtree(target.parent)
    return measures


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--memory", nargs="+", default=["256MiB"], help="Spillway's caps")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--patience", type=float, default=60, help="seconds until a peer is stopped")
    options, shape = parser.parse_known_args()
    duckdb.sql("SET enable_progress_bar = false")

    results: dict[str, dict[str, Measure | str]] = {}
    with scratch_folder() as scratch:
        for job in options.jobs:
            source = Path(scratch, f"visits.{JOBS[job].ending}")
            if not source.exists():
                generate("--rows", options.rows, *shape, "--no-sync", "-o", source)
            row = results[job] = run_job(job, source, options.memory, options.peers, options.patience)
            if len(results) == 1:
                print("| job |", " | ".join(row), "| fastest peer's time over Spillway's |")
                print("| --- " * (len(row) + 2) + "|")
            ours, *_ = times = [
                measure.seconds if isinstance(measure, Measure) else math.inf for measure in row.values()
            ]
            fastest = min(times[len(options.memory) :], default=math.inf)
            ratio = f"{fastest / ours:.1f}" if fastest < math.inf else ""
            print(f"| {job} |", " | ".join(map(str, row.values())), f"| {ratio} |", flush=True)

    seconds: dict[str, dict[str, float]] = {}
    records = []
    for job, row in results.items():
        for engine, measure in row.items():
            figures = asdict(measure) if isinstance(measure, Measure) else {"failure": measure}
            records.append({"job": job, "engine": engine, "rows": options.rows} | figures)
            if isinstance(measure, Measure):
                seconds.setdefault(engine, {})[job] = measure.seconds
    save_json(options.out, "compare", records)
    draw_bars(options.out / "compare.svg", f"{options.rows:,} rows; only Spillway is capped", list(results), seconds)


if __name__ == "__main__":
    main()
