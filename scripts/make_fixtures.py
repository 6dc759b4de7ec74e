"""Has pyarrow, DuckDB and Spark write the small files in tests/fixtures, and writes what they hold as CSV.

Run it with scripts/peers python scripts/make_fixtures.py. Spillway has no part in it.
"""

import base64
import csv
import datetime as dt
import os
import random
import shutil
import tempfile
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
from pyspark.sql import SparkSession

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures"
ROWS = 150
EPOCH = dt.datetime(1970, 1, 1)
WORDS = ["", "a", "Zoë", "twelve bytes", "a shared prefix, then one", "a shared prefix, then two", 'a "quote"']

chance = random.Random(1)


def column(kind: pa.DataType, make: Callable[[], Any]) -> pa.Array:
    """Scattered NULLs, and a run of them that fills whole pages."""
    return pa.array([None if 60 <= row < 100 or chance.random() < 0.1 else make() for row in range(ROWS)], kind)


def integer(bits: int, signed: bool = True) -> int:
    least = -(1 << bits - 1) if signed else 0
    return chance.choice([least, least + (1 << bits) - 1, least + chance.getrandbits(bits), chance.randrange(9)])


def decimal(precision: int, scale: int) -> pa.Array:
    def make() -> Decimal:
        return Decimal(f"{chance.choice('+-')}{chance.randrange(1, 10 ** chance.randint(1, precision))}E-{scale}")

    return column(pa.decimal128(precision, scale), make)


def common_table() -> pa.Table:
    """The types that all three writers have."""
    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int32()),
            "flag": column(pa.bool_(), lambda: chance.random() < 0.5),
            "tiny": column(pa.int8(), lambda: integer(8)),
            "medium": column(pa.int32(), lambda: integer(32)),
            "big": column(pa.int64(), lambda: integer(64)),
            "single": column(pa.float32(), lambda: chance.randrange(-999, 999) / 8),
            "real": column(pa.float64(), lambda: chance.choice([chance.uniform(1, 1e6), -0.0, 0.25])),
            "d5": decimal(5, 2),
            "d15": decimal(15, 4),
            "d38": decimal(38, 10),
            "day": column(pa.date32(), lambda: chance.randrange(-20000, 40000)),
            "moment": column(pa.timestamp("us"), lambda: chance.randrange(-(10**15), 4 * 10**15)),
            "text": column(pa.string(), lambda: chance.choice(WORDS) + chance.choice(["", str(chance.random())])),
        }
    )


def arrow_table() -> pa.Table:
    """The types that only pyarrow writes."""
    return pa.table(
        {
            "u8": column(pa.uint8(), lambda: integer(8, False)),
            "u32": column(pa.uint32(), lambda: integer(32, False)),
            "u64": column(pa.uint64(), lambda: integer(64, False)),
            "half": column(pa.float32(), lambda: chance.randrange(-999, 999) / 4).cast(pa.float16()),
            "millis": column(pa.timestamp("ms"), lambda: chance.randrange(-(10**12), 4 * 10**12)),
            "nanos": column(pa.timestamp("ns"), lambda: chance.randrange(-(10**18), 4 * 10**18)),
            "fixed": column(pa.binary(14), lambda: b"fourteen %5d" % chance.randrange(99999)),
            "nothing": pa.nulls(ROWS),
        }
    )


def nested_table() -> pa.Table:
    def some(make: Callable[[], Any]) -> list[Any]:
        return [None if chance.random() < 0.2 else make() for _ in range(chance.randrange(4))]

    point = pa.struct([("x", pa.float64()), ("seen", pa.bool_()), ("tags", pa.list_(pa.string()))])
    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int32()),
            "numbers": column(pa.list_(pa.int64()), lambda: some(lambda: integer(64))),
            "point": column(point, lambda: {"x": chance.random(), "seen": True, "tags": some(lambda: WORDS[4])}),
            "counts": column(pa.map_(pa.string(), pa.int32()), lambda: list(zip(WORDS, some(lambda: integer(32))))),
        }
    )


def texts(values: pa.ChunkedArray) -> list[str | None]:
    """As Spillway prints them."""

    def moment(ticks: int, per_second: int) -> str:
        seconds, rest = divmod(ticks, per_second)
        return f"{EPOCH + dt.timedelta(seconds=seconds)}" + f".{rest * 10**9 // per_second:09}".rstrip("0").rstrip(".")

    def text(value: Any) -> str:
        if pa.types.is_timestamp(values.type):
            return moment(value, {"ms": 10**3, "us": 10**6, "ns": 10**9}[values.type.unit])
        if isinstance(value, bool | bytes):
            return value.decode() if isinstance(value, bytes) else str(value).lower()
        return f"{value:f}" if isinstance(value, Decimal) else str(value)

    plain = values.cast(pa.int64()) if pa.types.is_timestamp(values.type) else values
    return [None if value is None else text(value) for value in plain.to_pylist()]


def write_expected(table: pa.Table, name: str) -> None:
    with (FIXTURES / name).open("w", newline="") as file:
        rows = zip(*([("\0" if text == "" else text) for text in texts(values)] for values in table.columns))
        csv.writer(file, lineterminator="\n").writerows([table.column_names, *rows])
    (FIXTURES / name).write_text((FIXTURES / name).read_text().replace("\0", '""'))


def write_with_pyarrow(common: pa.Table, extra: pa.Table, nested: pa.Table) -> None:
    table = pa.table(common.columns + extra.columns, common.column_names + extra.column_names)
    integers = ["id", "tiny", "medium", "big", "day", "moment", "u8", "u32", "u64", "millis", "nanos"]
    strings = {"text": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "d38": "DELTA_BYTE_ARRAY"}
    split = dict.fromkeys([*integers, "single", "real", "half", "d38", "fixed"], "BYTE_STREAM_SPLIT")
    ways: dict[str, dict[str, Any]] = {
        "plain": {"compression": "none", "write_page_checksum": True, "store_decimal_as_integer": True},
        "dictionary": {"compression": "snappy", "use_dictionary": True},
        "fallback": {"compression": "lz4", "use_dictionary": True, "dictionary_pagesize_limit": 100},
        "v2": {"compression": "zstd", "use_dictionary": True, "data_page_version": "2.0", "write_page_checksum": True},
        "delta": {
            "compression": "gzip",
            "data_page_version": "2.0",
            "column_encoding": dict.fromkeys(integers, "DELTA_BINARY_PACKED") | strings | {"flag": "RLE"},
        },
        "split": {"compression": "brotli", "column_encoding": split | {"text": "DELTA_LENGTH_BYTE_ARRAY"}},
    }
    small_pages = {"data_page_size": 1, "write_batch_size": 37, "store_schema": False, "write_statistics": ["id"]}
    for name, way in ways.items():
        pq.write_table(table, FIXTURES / f"pyarrow_{name}.parquet", **small_pages, **({"use_dictionary": False} | way))
    pq.write_table(nested, FIXTURES / "pyarrow_nested.parquet", **small_pages)
    odd = {
        "id": pa.array([1, 2], pa.int32()),
        "time": pa.array([dt.time(1, 2, 3), None]),
        "uuid": pa.array([None, bytes(range(16))], pa.uuid()),
    }
    pq.write_table(pa.table(odd), FIXTURES / "pyarrow_time_uuid.parquet", store_schema=False)
    wide = pa.array([[10**50, None], None, []], pa.list_(pa.decimal256(60)))
    carried = pa.table({"id": pa.array([1, 2, 3], pa.int32()), "wide": wide})
    pq.write_table(carried, FIXTURES / "pyarrow_carried.parquet", store_schema=False)
    pyarrow.orc.write_table(common.select(["id"]), FIXTURES / "pyarrow.orc")


def write_arrow_schemas() -> None:
    """Types that only the footer's Arrow schema tells."""
    for unit, per_second in (("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
        spans = pa.array([90 * per_second, None, -per_second], pa.duration(unit))
        columns = {"unit": [unit] * 3, "span": spans, "spans": pa.ListArray.from_arrays([0, 1, 1, 3], spans)}
        pq.write_table(pa.table(columns), FIXTURES / f"pyarrow_duration_{unit}.parquet")
    level = pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True)
    kinds = {"fine": pa.duration("ns"), "far": pa.duration("s"), "tokyo": pa.timestamp("us", "Asia/Tokyo")}
    table = pa.table({"level": level} | {name: pa.array([1, 2**60], kind) for name, kind in kinds.items()})
    fields = [field.with_metadata({"PARQUET:field_id": str(7 + i)}) for i, field in enumerate(table.schema)]
    pq.write_table(table.cast(pa.schema(fields)), FIXTURES / "pyarrow_meant.parquet")

    nanos = pa.table({"moment": pa.array([1500], pa.timestamp("ns"))})
    pq.write_table(nanos, FIXTURES / "pyarrow_int96.parquet", use_deprecated_int96_timestamps=True)

    # Arrow's Rust library stores these as bare integers.
    meant = pa.schema({"moment": pa.timestamp("s", "UTC"), "day": pa.date64()})
    bare = pa.table({"moment": [86400 + 1], "day": [86400 * 1000]})
    with pq.ParquetWriter(FIXTURES / "bare_times.parquet", bare.schema, store_schema=False) as writer:
        writer.write_table(bare)
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(meant.serialize())})


def write_long_pages() -> None:
    """One page, longer than any window, that compresses to little."""
    table = pa.table({"n": pa.array([row // 4000 + row % 7 for row in range(48000)], pa.int64())})
    for codec in ("snappy", "lz4", "zstd", "gzip", "brotli"):
        path = FIXTURES / f"long_page_{codec}.parquet"
        pq.write_table(table, path, compression=codec, use_dictionary=False, max_rows_per_page=10**6)


class PlainKeys(encryption.KmsClient):  # type: ignore[misc]
    def wrap_key(self, key: bytes, master_key_identifier: str) -> bytes:
        return base64.b64encode(key)


def write_encrypted() -> None:
    table = pa.table({"open": [1, 2], "secret": [3, 4]})
    factory = encryption.CryptoFactory(lambda _: PlainKeys())
    for name, plaintext_footer in (("encrypted", False), ("encrypted_column", True)):
        settings = encryption.EncryptionConfiguration(
            footer_key="f", column_keys={"c": ["secret"]}, plaintext_footer=plaintext_footer
        )
        properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
        pq.write_table(table, FIXTURES / f"pyarrow_{name}.parquet", encryption_properties=properties)


def write_with_duckdb(common: pa.Table, nested: pa.Table) -> None:
    for name, table, version in (("v1", common, "V1"), ("v2", common, "V2"), ("nested", nested, "V2")):
        duckdb.register("rows", table)
        duckdb.sql(f"COPY rows TO '{FIXTURES}/duckdb_{name}.parquet' (PARQUET_VERSION {version})")


def write_with_spark(common: pa.Table, nested: pa.Table, scratch: Path) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.warehouse.dir", str(scratch / "warehouse"))
        .getOrCreate()
    )

    def save(frame: Any, name: str, **options: str) -> None:
        frame.coalesce(1).write.options(**options).parquet(str(scratch / name))
        shutil.copy(next((scratch / name).glob("part-*")), FIXTURES / f"spark_{name}.parquet")

    def load(table: pa.Table) -> Any:
        pq.write_table(table, scratch / f"{id(table)}.parquet")
        return spark.read.parquet(str(scratch / f"{id(table)}.parquet"))

    frame = load(common)
    frame = frame.withColumn("moment", frame["moment"].cast("timestamp"))
    save(frame, "int96")
    save(frame, "v2_lz4", compression="lz4", **{"parquet.writer.version": "v2"})
    save(load(nested), "nested")
    keys = "VALUES (1, 'a/b=c', 7), (2, 'Zoë +%', 7), (3, NULL, 10), (4, '10:30', NULL) AS t(id, k, n)"
    spark.sql(f"SELECT * FROM {keys}").coalesce(1).write.partitionBy("k", "n").parquet(str(FIXTURES / "spark_table"))
    spans = """INTERVAL 2 DAYS AS days, INTERVAL '26:05' HOUR TO MINUTE AS `clock "é"`, INTERVAL 3 YEARS AS years,
        INTERVAL 14 MONTHS AS months, array(named_struct('n', 1L, 'wait', INTERVAL 5 HOURS)) AS waits"""
    save(spark.sql(f"SELECT {spans}"), "intervals")
    spark.sql("CREATE TABLE words (code CHAR(3), word STRING COLLATE UTF8_LCASE) USING parquet")
    spark.sql("VALUES ('a', 'b'), ('abc', 'B')").coalesce(1).write.insertInto("words")
    save(spark.table("words"), "strings")
    for setting in ("datetimeRebaseModeInWrite", "int96RebaseModeInWrite"):
        spark.conf.set(f"spark.sql.parquet.{setting}", "LEGACY")
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", "true")
    save(frame, "legacy")
    days = "VALUES ('0001-01-01'), ('1000-03-01'), ('1582-10-04'), ('1582-10-15'), ('9999-12-31') AS t(d)"
    save(spark.sql(f"SELECT date(d) AS day, timestamp(d || ' 12:30:00') AS moment FROM {days}"), "julian")
    old = "SELECT array(date(d)) AS days, named_struct('at', timestamp(d || ' 12:30:00')) AS event FROM"
    save(spark.sql(f"{old} {days}"), "julian_nested")
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    moments = "timestamp('1899-06-01') AS old, array(timestamp('1899-06-01')) AS olds, timestamp('1950-06-01') AS new"
    save(spark.sql(f"SELECT date('1000-03-01') AS day, {moments}"), "julian_paris")
    spark.stop()


def write_arrow_ipc() -> None:
    """Small, since a test changes each byte in turn. The stream has every layout, and a dictionary's delta."""
    ids, members = pa.array([0, 1, 1], pa.int8()), [pa.array([1, 2, 3], pa.int8()), pa.array([True, None, False])]
    flat = {"n": [1, None, 3], "s": pa.array([WORDS[4], None, "a"], pa.string_view())}
    layouts = {
        "map": pa.array([[("k", None)], None, []], pa.map_(pa.string(), pa.null())),
        "views": pa.array([[[1, 2]], None, []], pa.list_view(pa.list_(pa.int8(), 2))),
        "runs": pa.array([1.5, 1.5, None], pa.run_end_encoded(pa.int16(), pa.float32())),
        "sparse": pa.UnionArray.from_sparse(ids, members),
        "dense": pa.UnionArray.from_dense(ids, pa.array([2, 0, 1], pa.int32()), members),
    }
    for name, new, columns, codec in (
        ("pyarrow_layouts.arrows", pa.ipc.new_stream, flat | layouts, None),
        ("pyarrow_lz4.arrow", pa.ipc.new_file, flat, "lz4"),
    ):
        words = [pa.DictionaryArray.from_arrays([count - 1, None, 0], WORDS[:count]) for count in (2, 5)]
        batches = [pa.record_batch(columns | {"word": word}) for word in words]
        options = pa.ipc.IpcWriteOptions(compression=codec, emit_dictionary_deltas=True)
        with new(FIXTURES / name, batches[0].schema, options=options) as writer:
            for batch in batches:
                writer.write_batch(batch)


def main() -> None:
    shutil.rmtree(FIXTURES / "spark_table", ignore_errors=True)
    common, extra, nested = common_table(), arrow_table(), nested_table()
    write_expected(common, "common.csv")
    write_expected(extra, "pyarrow_only.csv")
    write_with_pyarrow(common, extra, nested)
    write_arrow_schemas()
    write_arrow_ipc()
    write_long_pages()
    write_encrypted()
    write_with_duckdb(common, nested)
    with tempfile.TemporaryDirectory() as scratch:
        write_with_spark(common, nested, Path(scratch))


if __name__ == "__main__":
    main()
