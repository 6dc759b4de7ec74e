"""spillway.spark.query beside Spark's own windows, in one session with two executors of one core each.

Both read and write Parquet, after a small run of each to warm up. Their results must agree.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyspark
from harness import generate, parser_for, save_json, scratch_folder
from pyspark.sql import DataFrame, SparkSession

import spillway

SESSIONS = """SELECT *, sum(begins) OVER w AS result FROM (
    SELECT *, if(lag(seen_at) OVER w + INTERVAL 1 HOUR >= seen_at, 0, 1) AS begins FROM t
    WINDOW w AS (PARTITION BY visitor ORDER BY seen_at)) WINDOW w AS (PARTITION BY visitor ORDER BY seen_at)"""


def one_call(call: str) -> str:
    return f"SELECT id, {call} AS result FROM t"


JOBS = {
    "numbering one partition": (50_000_000, one_call("row_number() OVER (ORDER BY price, id)")),
    "running sum of one partition": (50_000_000, one_call("sum(items) OVER (ORDER BY price, id)")),
    "numbering rows that are nearly in order": (50_000_000, one_call("row_number() OVER (ORDER BY seen_at)")),
    "sessions": (20_000_000, SESSIONS.replace("*", "id", 1)),
    "sessions, with all columns": (20_000_000, SESSIONS),
    "running sum by visitor": (20_000_000, one_call("sum(items) OVER (PARTITION BY visitor ORDER BY seen_at)")),
    "latest row of each visitor": (
        20_000_000,
        "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY visitor ORDER BY seen_at DESC) AS result FROM t) "
        "WHERE result = 1",
    ),
    "two keys": (
        20_000_000,
        one_call("rank() OVER (PARTITION BY visitor ORDER BY price) + max(items) OVER (PARTITION BY path)"),
    ),
    "skewed rank": (20_000_000, one_call("rank() OVER (PARTITION BY site ORDER BY price DESC)")),
    "sliding max": (1_000_000, one_call("max(price) OVER (PARTITION BY site ORDER BY seen_at ROWS 9999 PRECEDING)")),
}


def start_spark(folder: Path) -> SparkSession:
    os.environ.update(
        SPARK_HOME=os.path.dirname(pyspark.__file__), SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.ui.showConsoleProgress", "false").config("spark.local.dir", str(folder))
    builder = builder.config("spark.sql.shuffle.partitions", "8")
    return builder.config("spark.sql.warehouse.dir", str(folder / "warehouse")).getOrCreate()


def write(plan: Callable[[], DataFrame], target: Path) -> tuple[float, object]:
    """The seconds that it takes, and a checksum of the rows."""
    start = time.monotonic()
    result = plan()
    result.write.parquet(str(target), mode="overwrite")
    seconds = time.monotonic() - start
    written = result.sparkSession.read.parquet(str(target))
    return seconds, written.selectExpr("count(*)", "bit_xor(xxhash64(id, string(result)))").first()


def race(table: DataFrame, sql: str, memory: str, target: Path) -> dict[str, float]:
    table.createOrReplaceTempView("t")
    own_seconds, own_sum = write(lambda: table.sparkSession.sql(sql), target)
    seconds, checksum = write(lambda: spillway.spark.query(table, sql, memory), target)
    if checksum != own_sum:
        sys.exit(f"the results differ: {sql}")
    return {"Spark": own_seconds, "Spillway": seconds}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
    parser.add_argument("--memory", default="512MiB", help="Spillway's cap in each task")
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help="their names; by default all")
    options = parser.parse_args()
    results: dict[str, dict[str, float]] = {}
    with scratch_folder() as name:
        folder = Path(name)
        spark = start_spark(folder)
        for job in options.jobs:
            full_rows, sql = JOBS[job]
            rows = int(full_rows * options.scale)
            source = folder / f"{rows}.parquet"
            if not source.exists():
                generate("--rows", rows, "--no-sync", "-o", source)
            table = spark.read.parquet(str(source))
            race(table.where("id % 100 = 0"), sql, options.memory, folder / "out")
            results[job] = race(table, sql, options.memory, folder / "out")
            own, ours = results[job].values()
            print(f"{job}, {rows:,} rows: Spark {own:.1f} s, with Spillway {ours:.1f} s, {own / ours:.1f}x", flush=True)
        spark.stop()
    save_json(options.out, "spark", results)


if __name__ == "__main__":
    main()
