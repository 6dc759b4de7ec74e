"""Runs one job in another engine, and prints its measure as JSON: peer.py ENGINE JOB INPUT OUTPUT

The clock starts once the engine has started, and Spark has run a first small job. What the engine
writes beside its output counts as spilled, which for Spark includes the shuffle.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from harness import Measure
from jobs import JOBS, Job

SPARK_TYPES = {"id": "LONG", "visitor": "LONG", "seen_at": "TIMESTAMP", "price": "DOUBLE", "items": "LONG"}

# What does the job, and the process in which it happens.
Started = tuple[Callable[[], object], int]


def start_duckdb(job: Job, source: Path, target: Path) -> Started:
    import duckdb

    database = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": str(target.parent / "temp")})
    script = f"SET enable_progress_bar = false; CREATE VIEW visits AS FROM '{source}'; COPY ({job.sql}) TO '{target}'"
    return lambda: database.execute(script), os.getpid()


def start_polars(job: Job, source: Path, target: Path) -> Started:
    import polars as pl

    def run() -> None:
        if job.ending == "csv":
            visits = pl.scan_csv(source).with_columns(pl.col("seen_at").str.to_datetime("%Y-%m-%d %H:%M:%S"))
            job.in_polars(visits).collect().write_csv(target)
        else:
            job.in_polars(pl.scan_parquet(source)).collect().write_parquet(target, compression="snappy")

    return run, os.getpid()


def start_spark(job: Job, source: Path, target: Path) -> Started:
    from pyspark.sql import SparkSession

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.memory", f"{memory >> 20}m")
        .config("spark.ui.enabled", "false")
        .config("spark.local.dir", str(target.parent / "temp"))
        .config("spark.sql.warehouse.dir", str(target.parent / "warehouse"))
        .getOrCreate()
    )
    warm_up = spark.sql("SELECT rank() OVER (PARTITION BY id % 2 ORDER BY id) AS place FROM range(1000)")
    warm_up.write.format(job.ending).save(str(target.parent / "warm-up"))

    def run() -> None:
        reader = spark.read.format(job.ending).option("header", True)
        if job.ending == "csv":
            with source.open() as file:
                names = file.readline().strip().split(",")
            reader.schema(", ".join(f"{name} {SPARK_TYPES.get(name, 'STRING')}" for name in names))
        reader.load(str(source)).createOrReplaceTempView("visits")
        spark.sql(job.sql).write.format(job.ending).option("header", True).save(str(target))

    return run, spark._jvm.ProcessHandle.current().pid()  # type: ignore[union-attr]


def figure_of(process: int, file: str, name: str) -> int:
    return int(re.findall(name + r":\s+(\d+)", Path(f"/proc/{process}/{file}").read_text())[0])


def main() -> None:
    engine, name, source, target = *sys.argv[1:3], Path(sys.argv[3]), Path(sys.argv[4])
    start_engine = {"DuckDB": start_duckdb, "Polars": start_polars, "Spark": start_spark}[engine]
    run, process = start_engine(JOBS[name], source, target)
    written, start = figure_of(process, "io", "wchar"), time.monotonic()
    run()
    seconds = time.monotonic() - start
    output = sum(path.stat().st_size for path in [target, *target.rglob("*")])
    spilled = max(figure_of(process, "io", "wchar") - written - output, 0)
    print(json.dumps(asdict(Measure(seconds, figure_of(process, "status", "VmHWM") << 10, spilled))))


if __name__ == "__main__":
    main()
