"""Times a running total from and to MinIO, with a delay added to each request, against local files."""

import os
import statistics
from pathlib import Path

import duckdb
import pyarrow.fs
from harness import parser_for, run_spillway, save_json, scratch_folder
from object_store import environment, file_system, minio, proxy_for
from tables import draw

QUERY = "SELECT id, sum(items) OVER (PARTITION BY visitor ORDER BY seen_at) AS total FROM t"


def write_table(path: Path, rows: int) -> None:
    duckdb.sql(
        f"""COPY (SELECT i AS id, {draw(1, rows // 20)}::INT AS visitor, {draw(2, 100)}::INT AS items,
        TIMESTAMP '2025-01-01' + to_microseconds({draw(3, 100000)} * {rows} + i) AS seen_at,
        {draw(4, 10**7)} / 100 AS price, '/item/' || {draw(5, 10000)} AS page FROM range({rows}) t(i)) TO '{path}'"""
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--delay", type=float, default=0.03, help="in seconds")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--table", type=Path, help="another Parquet file, for --query")
    parser.add_argument("--query", default=QUERY)
    args = parser.parse_args()
    with scratch_folder() as scratch, minio(Path(scratch)) as port, proxy_for(port) as proxy:
        table = args.table or Path(scratch, "t.parquet")
        if not args.table:
            write_table(table, args.rows)
        store = file_system(port)
        store.create_dir("bench")
        pyarrow.fs.copy_files(str(table), "bench/t.parquet", destination_filesystem=store)
        os.environ |= environment(proxy.url)
        proxy.delay = args.delay
        places = {"local": (table, f"{scratch}/out.parquet"), "S3": ("s3://bench/t.parquet", "s3://bench/out.parquet")}
        seconds: dict[str, list[float]] = {name: [] for name in places}
        for _ in range(args.repeats):
            for name, (source, target) in places.items():
                measure = run_spillway(args.query, "-m", "256MiB", "-t", f"t={source}", "-o", target, "--overwrite")
                seconds[name].append(measure.seconds)
                print(f"{name}: {measure}", flush=True)
    save_json(args.out, "remote", seconds)
    print(f"{statistics.median(seconds['S3']) / statistics.median(seconds['local']):.2f}x the time on local files")


if __name__ == "__main__":
    main()
