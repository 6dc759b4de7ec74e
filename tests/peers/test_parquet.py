"""What Spillway writes, pyarrow, fastparquet, DuckDB and Polars read back equal."""

import math
import random
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


def rows(table):
    """Comparable: NaN as a word, and timestamps as numbers."""
    columns = [c.cast(pa.int64()) if pa.types.is_timestamp(c.type) else c for c in table.columns]
    return [["NaN" if isinstance(v, float) and math.isnan(v) else v for v in c.to_pylist()] for c in columns]


def random_table(seed, count):
    """Each column changes its character on the way, so that dictionaries fill up and pages go all NULL."""
    chance = random.Random(seed)

    def column(kind, make):
        values = []
        while len(values) < count:
            nulls, pool = chance.choice([0, 0, 0.3, 1]), [make() for _ in range(chance.choice([1, 5, 3000]))]
            draw = chance.choice([make, lambda pool=pool: chance.choice(pool)])
            values += [None if chance.random() < nulls else draw() for _ in range(chance.randrange(count // 2))]
        return pa.array(values[:count], kind)

    def integer(bits):
        return chance.getrandbits(bits) - (1 << bits - 1)

    def word():
        return "é" * chance.choice([0, 3, 40]) + str(chance.random())[: chance.randrange(18)]

    def some(make):
        return [None if chance.random() < 0.1 else make() for _ in range(chance.randrange(4))]

    pair = pa.struct([("a", pa.float32()), ("b", pa.list_(pa.string())), ("c", pa.bool_())])
    return pa.table(
        {
            "id": pa.array(range(count)),
            "flag": column(pa.bool_(), lambda: chance.random() < 0.5),
            "small": column(pa.int16(), lambda: integer(16)),
            "medium": column(pa.int32(), lambda: integer(chance.choice([8] * 999 + [32]))),
            "big": column(pa.int64(), lambda: integer(chance.choice([20] * 999 + [58, 64]))),
            "single": column(pa.float32(), lambda: chance.uniform(-9, 9)),
            "real": column(pa.float64(), lambda: chance.choice([chance.random(), math.nan, -math.inf, -0.0])),
            "d9": column(pa.decimal128(9, 2), lambda: Decimal(integer(29)).scaleb(-2)),
            "d19": column(pa.decimal128(19, 0), lambda: Decimal(integer(64))),
            "d38": column(pa.decimal128(38, 0), lambda: Decimal(integer(126))),
            "day": column(pa.date32(), lambda: integer(16)),
            "nanos": column(pa.timestamp("ns"), lambda: integer(60)),
            "instant": column(pa.timestamp("us", "UTC"), lambda: integer(50)),
            "text": column(pa.string(), word),
            "bytes": column(pa.binary(), lambda: chance.randbytes(chance.randrange(20))),
            "list": column(pa.list_(pa.list_(pa.int32())), lambda: some(lambda: some(lambda: integer(9)))),
            "struct": column(pair, lambda: {"a": integer(9), "b": some(word), "c": chance.random() < 0.5}),
            "time": column(pa.time64("us"), lambda: chance.randrange(86400 * 10**6)),
        }
    )


@pytest.mark.parametrize(("seed", "compression"), list(enumerate(["zstd", "snappy", "gzip", "none"])))
def test_every_type_comes_through_sorts_and_spills_to_each_reader(spillway, seed, compression):
    table = random_table(seed, 60000)
    pq.write_table(table, "t.parquet", row_group_size=45000, data_page_version=["1.0", "2.0"][seed % 2])
    sql = "SELECT * FROM 't.parquet' QUALIFY row_number() OVER (PARTITION BY text ORDER BY big) > 0"
    spillway("--keep-order", "--compression", compression, "-o", "out.parquet", sql)
    copy, expected = pq.read_table("out.parquet", page_checksum_verification=True), rows(table)
    assert copy.schema.types == pq.read_schema("t.parquet").types
    assert rows(copy) == expected
    assert rows(duckdb.sql("FROM 'out.parquet'").to_arrow_table()) == expected
    assert pl.read_parquet("out.parquet").equals(pl.from_arrow(table))


@pytest.mark.parametrize("compression", ["zstd", "snappy"])
def test_fastparquet_reads_the_default_encodings(spillway, compression):
    table = random_table(5, 80000).select(["id", "flag", "medium", "single", "nanos", "instant", "text", "bytes"])
    steps = pa.array([row * row * 7919 % 10**15 for row in range(len(table))])
    table = table.append_column("wide", steps).append_column("local", steps.cast(pa.timestamp("us")))
    pq.write_table(table, "t.parquet")
    spillway("--compression", compression, "-o", "out.parquet", "SELECT * FROM 't.parquet'")
    frame = pd.read_parquet("out.parquet", engine="fastparquet")
    assert rows(pa.Table.from_pandas(frame, table.schema)) == rows(table)


def test_what_only_fastparquet_and_polars_note_is_followed(spillway):
    level = pd.Categorical(["lo", "hi"], pd.Index(["lo", "hi"], dtype=object), ordered=True)
    moment = pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Paris")
    pd.DataFrame({"é": level, "moment": moment}).to_parquet("t.parquet", engine="fastparquet")
    pl.DataFrame({"x": pl.Series([256, 2], dtype=pl.Int128)}).write_parquet("wide.parquet")
    with pytest.raises(AssertionError, match="ordered dictionary"):
        spillway("SELECT max(`é`) FROM 't.parquet'")
    with pytest.raises(AssertionError, match="wide integer"):
        spillway("SELECT max(x) FROM 'wide.parquet'")
    spillway("-o", "out.parquet", "SELECT * FROM 't.parquet'")
    assert pq.read_schema("out.parquet").field("moment").type.tz == "Europe/Paris"
    spillway("-o", "bytes.parquet", "SELECT * FROM 'wide.parquet'")
    assert [int.from_bytes(x, "little") for x in pq.read_table("bytes.parquet")["x"].to_pylist()] == [256, 2]


def test_only_version_2_has_deltas(spillway):
    sql = "SELECT id, id % 3 AS few, TIMESTAMP_NTZ '2024-01-01' + id * INTERVAL 1 SECOND AS local FROM range(9999)"
    for version, more in (("1", set()), ("2", {"DELTA_BINARY_PACKED"})):
        spillway("--parquet-version", version, "-o", f"{version}.parquet", sql)
        group = pq.read_metadata(f"{version}.parquet").row_group(0)
        assert {name for c in range(3) for name in group.column(c).encodings} == {
            "PLAIN",
            "RLE",
            "RLE_DICTIONARY",
        } | more
    assert pq.read_table("1.parquet") == pq.read_table("2.parquet")
    assert pq.read_schema("1.parquet").field("local").type == pa.timestamp("us")
    legacy = duckdb.sql("SELECT converted_type FROM parquet_schema('1.parquet') WHERE name = 'local'")
    assert legacy.fetchall() == [("TIMESTAMP_MICROS",)]


def test_durations_and_zones_come_back_as_themselves(spillway):
    tokyo = pa.timestamp("us", "Asia/Tokyo")
    columns = {unit: pa.array([5000, None], pa.duration(unit)) for unit in ("s", "ms", "us", "ns")}
    event = pa.struct([("at", pa.timestamp("ns", "Asia/Kolkata")), ("waits", pa.list_(pa.duration("ms")))])
    columns |= {
        "tokyo": pa.array([1, 2], tokyo),
        "event": pa.array([{"at": 1000, "waits": [2, None]}, None], event),
        "limits": pa.array([[("a", 3)], []], pa.map_(pa.string(), pa.duration("us"))),
    }
    pq.write_table(pa.table(columns), "t.parquet")
    spillway("-o", "copy.parquet", "SELECT * FROM 't.parquet' ORDER BY tokyo")
    assert pq.read_table("copy.parquet") == pq.read_table("t.parquet")
    assert pd.read_parquet("copy.parquet").dtypes.equals(pd.read_parquet("t.parquet").dtypes)
    assert pl.read_parquet_schema("copy.parquet") == pl.read_parquet_schema("t.parquet")
    assert pl.read_parquet("copy.parquet").equals(pl.read_parquet("t.parquet"))

    sql = "SELECT s / 3, tokyo - tokyo, lag(tokyo) OVER (ORDER BY tokyo), current_timestamp() FROM 't.parquet'"
    spillway("--time-zone", "Europe/Paris", "-o", "new.parquet", sql)
    assert pq.read_schema("new.parquet").types == [*[pa.duration("us")] * 2, tokyo, pa.timestamp("us", "Europe/Paris")]


@pytest.mark.parametrize(("zone", "written"), [("-03:00", "-03:00"), ("+05:30", "UTC"), ("PST", "UTC")])
def test_a_zone_that_a_reader_would_refuse_is_written_as_utc(spillway, zone, written):
    spillway("--time-zone", zone, "-o", "out.parquet", "SELECT CAST(60 AS TIMESTAMP) AS t")
    assert pq.read_schema("out.parquet").types == [pa.timestamp("us", written)]
    assert pl.read_parquet("out.parquet")["t"].dt.epoch("s").to_list() == [60]


def test_field_ids_stay_with_columns_that_pass_through_and_never_repeat(spillway):
    def field(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    schema = pa.schema([field("a", pa.int64(), 5), field("p", pa.struct([field("x", pa.int8(), 7)]), 6)])
    pq.write_table(pa.table({"a": [1], "p": [{"x": 2}]}, schema), "t.parquet")
    sql = (
        "SELECT a + 1 AS b, lag(p) OVER (ORDER BY a) AS q, p AS renamed, a, a AS again FROM (SELECT * FROM 't.parquet')"
    )
    spillway("-o", "out.parquet", sql)
    found = duckdb.sql("SELECT name, field_id FROM parquet_schema('out.parquet') WHERE field_id IS NOT NULL")
    assert found.fetchall() == [("renamed", 6), ("x", 7), ("a", 5)]


def test_schemas_that_are_out_of_date_are_followed_only_where_they_fit(spillway):
    table = pq.read_table(FIXTURES / "spark_intervals.parquet")  # pyarrow keeps Spark's schema.
    table = table.select(["months", "days", "years"]).set_column(1, "days", pa.array([5], pa.duration("ms")))
    pq.write_table(table.set_column(2, "years", pa.array(["three"])), "t.parquet")
    assert b"interval day" in pq.read_metadata("t.parquet").metadata[b"org.apache.spark.sql.parquet.row.metadata"]
    expected = "INTERVAL '14' MONTH,INTERVAL '0 00:00:00.005' DAY TO SECOND,three\n"
    assert spillway("--no-output-header", "SELECT * FROM 't.parquet'") == expected


@pytest.mark.parametrize("name", ["pyarrow_nested", "duckdb_nested", "spark_nested", "pyarrow_time_uuid"])
def test_nested_columns_keep_their_types_and_can_become_null(spillway, name):
    source = pq.read_table(FIXTURES / f"{name.replace('duckdb', 'pyarrow')}.parquet")  # Of the same rows.
    last = source.column_names[-1]
    spillway(
        "-o", "out.parquet", f"SELECT *, lag({last}) OVER (ORDER BY id) AS before FROM '{FIXTURES}/{name}.parquet'"
    )
    copy = pq.read_table("out.parquet")
    assert copy.drop(["before"]).to_pylist() == source.to_pylist()
    assert copy["before"].to_pylist() == [None, *source[last].to_pylist()[:-1]]
    assert duckdb.sql("FROM 'out.parquet'").types[:-1] == duckdb.sql(f"FROM '{FIXTURES}/{name}.parquet'").types


def test_statistics_bound_each_row_group(spillway):
    pq.write_table(random_table(9, 40000), "t.parquet")
    spillway("-o", "out.parquet", "SELECT * EXCEPT (list, struct, time, nanos, instant) FROM 't.parquet'")
    file = pq.ParquetFile("out.parquet")
    for group in range(file.num_row_groups):
        for index, column in enumerate(file.read_row_group(group).columns):
            found, values = file.metadata.row_group(group).column(index).statistics, column.drop_null().to_pylist()
            assert found.null_count == column.null_count
            if not values or any(v != v for v in values):
                assert not found.has_min_max
            elif isinstance(values[0], str):
                assert not found.has_min_max or (found.min <= min(values) and found.max >= max(values))
            else:
                assert (found.min, found.max) == (min(values), max(values))


@pytest.mark.parametrize("compression", ["zstd", "snappy"])
@pytest.mark.parametrize(
    "value",
    [
        "i",
        "hash(i) % 100",
        "(hash(i) % 30000) * 1000003",
        "(i % 24)::INT",
        "(hash(i) % 20000) / 100",
        "hash(i) / 7",
        "(hash(i) % 100000)::DECIMAL(30,2)",
        "TIMESTAMP '2024-01-01' + to_seconds(i * 3 + (hash(i) % 3)::INT)",
        "TIMESTAMP '2024-01-01' + to_seconds((hash(i) % 30000000)::INT)",
        "'/shop/item/' || hash(i) % 10000",
        "'https://example.com/user/' || i // 3",
        "md5(i::VARCHAR)",
        "CASE WHEN hash(i) % 20 = 0 THEN i END",
        "['tag ' || hash(i) % 50, 'tag ' || hash(i, 1) % 9]",
    ],
)
def test_files_are_about_as_small_as_the_peers(spillway, value, compression):
    duckdb.sql(f"COPY (SELECT {value} AS v FROM range(500000) t(i)) TO 'duckdb.parquet' (COMPRESSION {compression})")
    pl.read_parquet("duckdb.parquet").write_parquet("polars.parquet", compression=compression)
    spillway("--compression", compression, "-o", "ours.parquet", "SELECT * FROM 'duckdb.parquet'")
    ours, *peers = (Path(f"{name}.parquet").stat().st_size for name in ("ours", "duckdb", "polars"))
    assert ours <= 1.25 * max(peers), (ours, peers)
