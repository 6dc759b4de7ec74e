"""Runs one job in another engine, and prints its measure as JSON: peer.py ENGINE JOB INPUT OUTPUT

The clock starts once the engine has started, and Spark has run a first small job. What the engine
writes beside its output counts as spilled, which for Spark includes the shuffle.
Polars has two engines, and the comparison counts whichever is faster.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from harness import Measure
from jobs import JOBS, Job

SPARK_TYPES = {"seen_at": "TIMESTAMP_NTZ", "price": "DOUBLE"}
SPARK_TYPES |= dict.fromkeys(["id", "visitor", "items", "size"], "LONG")
ZSTD_LEVEL = 1  # Spillway's. The others' default of 3 would slow them.

# What does the job, and the process in which it happens.
Started = tuple[Callable[[], object], int]


def start_duckdb(job: Job, source: Path, target: Path) -> Started:
    import duckdb

    database = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": str(target.parent / "temp")})
    options = [f"FORMAT {job.ending}"]
    options += [f"COMPRESSION {job.codec}"] if job.ending == "parquet" else []
    options += [f"COMPRESSION_LEVEL {ZSTD_LEVEL}"] if job.codec == "zstd" else []
    options += [f"PARTITION_BY ({job.folders})"] if job.folders else []
    script = f"""SET enable_progress_bar = false; CREATE VIEW t AS FROM '{source}';
                 COPY ({job.in_duckdb or job.sql}) TO '{target}' ({", ".join(options)})"""
    return lambda: database.execute(script), os.getpid()


def start_polars(job: Job, source: Path, target: Path, streams: bool = False) -> Started:
    import polars as pl

    def run() -> None:
        if source.suffix == ".parquet":
            table = pl.scan_parquet(source)
        else:
            table = pl.scan_ndjson(source) if source.suffix == ".jsonl" else pl.scan_csv(source)
            table = table.with_columns(pl.col("seen_at").str.to_datetime("%Y-%m-%d %H:%M:%S%.f"))
        result = job.in_polars(table) if streams else job.in_polars(table).collect().lazy()
        if job.ending == "csv":
            result.sink_csv(target)
        else:
            place = pl.PartitionBy(target, key=job.folders, include_key=False) if job.folders else target
            level = ZSTD_LEVEL if job.codec == "zstd" else None
            result.sink_parquet(place, compression=job.codec, compression_level=level)

    return run, os.getpid()


def start_spark(job: Job, source: Path, target: Path) -> Started:
    import duckdb
    from pyspark.sql import SparkSession

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.memory", f"{memory >> 20}m")
        .config("spark.ui.enabled", "false")
        .config("spark.local.dir", str(target.parent / "temp"))
        .config("spark.sql.warehouse.dir", str(target.parent / "warehouse"))
        .config("spark.sql.parquet.compression.codec", job.codec)
        .getOrCreate()
    )
    warm_up = spark.sql("SELECT rank() OVER (PARTITION BY id % 2 ORDER BY id) AS place FROM range(1000)")
    warm_up.write.format(job.ending).save(str(target.parent / "warm-up"))
    schema = ", ".join(f"{name} {SPARK_TYPES.get(name, 'STRING')}" for name in duckdb.sql(f"FROM '{source}'").columns)

    def run() -> None:
        reader = spark.read.format({".parquet": "parquet", ".jsonl": "json"}.get(source.suffix, "csv"))
        if source.suffix != ".parquet":
            reader.schema(schema).option("header", True).option("timestampNTZFormat", "yyyy-MM-dd HH:mm:ss[.SSSSSS]")
        reader.load(str(source)).createOrReplaceTempView("t")
        writer = spark.sql(job.sql).write.format(job.ending).option("header", True)
        writer.save(str(target), partitionBy=job.folders or None)

    return run, spark._jvm.ProcessHandle.current().pid()  # type: ignore[union-attr]


ENGINES: dict[str, Callable[[Job, Path, Path], Started]] = {
    "DuckDB": start_duckdb,
    "Polars": start_polars,
    "Polars, streaming": partial(start_polars, streams=True),
    "Spark": start_spark,
}


def figure_of(process: int, file: str, name: str) -> int:
    return int(re.findall(name + r":\s+(\d+)", Path(f"/proc/{process}/{file}").read_text())[0])


def main() -> None:
    engine, name, source, target = *sys.argv[1:3], Path(sys.argv[3]), Path(sys.argv[4])
    run, process = ENGINES[engine](JOBS[name], source, target)
    written, start = figure_of(process, "io", "wchar"), time.monotonic()
    run()
    seconds = time.monotonic() - start
    output = sum(path.stat().st_size for path in [target, *target.rglob("*")])
    spilled = max(figure_of(process, "io", "wchar") - written - output, 0)
    print(json.dumps(asdict(Measure(seconds, figure_of(process, "status", "VmHWM") << 10, spilled))))


if __name__ == "__main__":
    main()
