"""Nested values cross between formats unchanged, and what Spark lacks is as in DuckDB and pandas."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from random import Random

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 120_000
LEAVES = {
    "BIGINT": (pa.int64(), [0, -1, 255, -(2**63), 2**63 - 1]),
    "DOUBLE": (pa.float64(), [0.0, -2.5, 1e300]),
    "BOOLEAN": (pa.bool_(), [True, False]),
    "STRING": (pa.string(), ["", "é", 'a "string" with\0 more than twelve bytes']),
    "BINARY": (pa.binary(), [b"", b"\0\xff\1"]),
    "DECIMAL(30,2)": (pa.decimal128(30, 2), [Decimal("-0.01"), Decimal("1e27")]),
    "DATE": (pa.date32(), [date(1, 1, 1), date(2024, 2, 29)]),
    "TIMESTAMP_NTZ": (pa.timestamp("us"), [datetime(1969, 12, 31, 23, 59, 59, 999999)]),
}


def random_type(random, depth):
    """Its name in SQL, its type in Arrow, and a function that gives a value."""
    if not depth:
        name, (arrow, values) = random.choice(list(LEAVES.items()))
        return name, arrow, lambda: random.choice([*values, None])
    (name, arrow, value), other = random_type(random, depth - 1), random_type(random, random.randrange(depth))
    name, arrow, nested = random.choice(
        [
            (f"ARRAY<{name}>", pa.list_(arrow), lambda: [value() for _ in range(random.randrange(4))]),
            (
                f"MAP<INT,{name}>",
                pa.map_(pa.int32(), arrow),
                lambda: [(k, value()) for k in range(random.randrange(3))],
            ),
            (
                f"STRUCT<p:{name},q:{other[0]}>",
                pa.struct({"p": arrow, "q": other[1]}),
                lambda: {"p": value(), "q": other[2]()},
            ),
        ]
    )
    return name, arrow, lambda: nested() if random.random() < 0.85 else None


@pytest.mark.parametrize("seed", range(12))
def test_random_types_cross_between_formats(spillway, seed):
    random = Random(seed)
    types = {f"c{i}": random_type(random, 1 + i) for i in range(4)}
    columns = {key: pa.array([value() for _ in range(3000)], arrow) for key, (_, arrow, value) in types.items()}
    table = pa.table({"id": range(3000), **columns})
    pq.write_table(table, "t.parquet", row_group_size=1100, data_page_size=500, data_page_version=f"{1 + seed % 2}.0")
    schema = ", ".join(f"{key} {name}" for key, (name, _, _) in types.items())
    spillway("-o", "t.jsonl", "SELECT * FROM 't.parquet' ORDER BY c1, c2 DESC")
    spillway("-o", "t.csv", "--schema", schema, "SELECT * FROM 't.jsonl'")
    spillway("-o", "out.parquet", "--schema", schema, "SELECT * FROM 't.csv' ORDER BY id")
    assert pq.read_table("out.parquet").to_pylist() == table.to_pylist()
    assert duckdb.sql("FROM 'out.parquet'").fetchall() == duckdb.sql("FROM 't.parquet'").fetchall()


@pytest.mark.parametrize("seed", range(4))
def test_nested_keys_sort_and_group_as_in_spark(spillway, spark, tmp_path, seed):
    random = Random(seed)
    while "MAP" in (drawn := random_type(random, 2))[0] or "DATE" in drawn[0]:
        pass
    pq.write_table(
        pa.table({"id": range(2000), "k": pa.array([drawn[2]() for _ in range(2000)], drawn[1])}), "t.parquet"
    )
    spark.read.parquet(str(tmp_path / "t.parquet")).createOrReplaceTempView("t")
    sql = """SELECT rank() OVER (ORDER BY k), rank() OVER (ORDER BY k DESC), count(*) OVER (PARTITION BY k)
        FROM t ORDER BY id"""
    expected = [",".join(map(str, row)) for row in spark.sql(sql).collect()]
    assert spillway("-t", "t=t.parquet", sql).splitlines()[1:] == expected


def test_a_field_is_read_without_the_other_leaves(spillway):
    pq.write_table(pa.table({"r": [{"a": [{"x": 1, "y": "lost"}], "b": "lost"}]}), "t.parquet")
    data, group = bytearray(Path("t.parquet").read_bytes()), pq.read_metadata("t.parquet").row_group(0)
    for chunk in group.column(1), group.column(2):
        start = chunk.dictionary_page_offset
        data[start : start + chunk.total_compressed_size] = bytes(chunk.total_compressed_size)
    Path("t.parquet").write_bytes(data)
    sql = "SELECT r.a[0].x, size(r.a) FROM (SELECT * FROM 't.parquet' QUALIFY rank() OVER (ORDER BY r.a.x) = 1)"
    assert spillway("--no-output-header", sql) == "1,1\n"


@pytest.fixture
def rows(spillway):
    """One large partition, whose text does not fit the cap, and many small ones."""
    chance = np.random.default_rng(1)
    table = pa.table(
        {
            "id": np.arange(ROWS),
            "p": np.where(chance.random(ROWS) < 0.9, 0, chance.integers(1, 999, ROWS)),
            "k": chance.permutation(ROWS) * 3,
            "x": pa.array(chance.integers(-99, 99, ROWS), mask=chance.random(ROWS) < 0.3),
            "s": np.char.add(chance.integers(0, 5000, ROWS).astype(str), " and more" * 30),
            "near": chance.integers(0, 9, ROWS),
            "far": chance.integers(0, 10 ** chance.integers(1, 6, ROWS)),
        }
    )
    pq.write_table(table, "t.parquet")
    return table


def assert_as_in_duckdb(spillway, calls, window):
    """A call may be a pair, with DuckDB's spelling second."""
    ours, theirs = (
        "SELECT "
        + ", ".join(f"{call if isinstance(call, str) else call[i]} OVER w AS c{n}" for n, call in enumerate(calls))
        + f" FROM 't.parquet' WINDOW w AS (PARTITION BY p {window}) ORDER BY id"
        for i in range(2)
    )
    spillway("--stats", "stats.json", "-o", "out.parquet", ours)
    assert json.loads(Path("stats.json").read_text())["spill_bytes_written"]
    for found, expected in zip(duckdb.sql("FROM 'out.parquet'").fetchall(), duckdb.sql(theirs).fetchall(), strict=True):
        assert [None if value == [] else value for value in found] == list(expected)


def test_shifts_by_a_column(spillway, rows):
    calls = ["lag(s, far)", "lead(x, far, -1)", "lag(x, near - 4)", "lead(x, near + 1 IGNORE NULLS)", "lag(id, x)"]
    assert_as_in_duckdb(spillway, [*calls, "nth_value(s, far + 1)"], "ORDER BY k")


@pytest.mark.parametrize(
    "frame",
    [
        "ROWS BETWEEN far PRECEDING AND near FOLLOWING",
        "ROWS BETWEEN near FOLLOWING AND near + far FOLLOWING",
        "ROWS BETWEEN far PRECEDING AND far FOLLOWING EXCLUDE CURRENT ROW",
        "RANGE BETWEEN far PRECEDING AND CURRENT ROW",
        "DESC RANGE BETWEEN UNBOUNDED PRECEDING AND far FOLLOWING",
    ],
)
def test_frames_from_a_column(spillway, rows, frame):
    calls = ["count(*)", "sum(x)", "max(s)", "first_value(s)", "last_value(x IGNORE NULLS)", "nth_value(id, near + 1)"]
    assert_as_in_duckdb(spillway, calls, f"ORDER BY k {frame}")


@pytest.mark.parametrize(
    "frame",
    ["ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW", "ROWS near PRECEDING", "RANGE 9 PRECEDING"],
)
def test_lists_over_frames(spillway, rows, frame):
    calls = [("collect_list(x)", "list(x) FILTER (WHERE x IS NOT NULL)"), "min(s)", "string_agg(x::VARCHAR, '-')"]
    assert_as_in_duckdb(spillway, calls, f"ORDER BY k {frame}")


def test_ewma_is_that_of_pandas(spillway, rows):
    spillway(
        "-o",
        "out.parquet",
        """SELECT ewma(x, 0.3) OVER (PARTITION BY p ORDER BY k) AS fast, ewma(x, 1e-4) OVER (ORDER BY k) AS slow,
        ewma(x, INTERVAL 1 MINUTE) OVER (ORDER BY timestamp_seconds(k + near % 3)) AS timed
        FROM 't.parquet' ORDER BY k""",
    )
    found, frame = pd.read_parquet("out.parquet"), rows.to_pandas().sort_values("k", ignore_index=True)
    times = pd.to_datetime(frame.k + frame.near % 3, unit="s")
    np.testing.assert_allclose(found.fast, frame.groupby("p").x.transform(lambda x: x.ewm(alpha=0.3).mean()), atol=1e-9)
    np.testing.assert_allclose(found.slow, frame.x.ewm(alpha=1e-4).mean(), atol=1e-9)
    np.testing.assert_allclose(found.timed, frame.x.ewm(halflife="1min", times=times).mean(), atol=1e-9)
