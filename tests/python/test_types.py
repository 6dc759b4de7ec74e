"""Every Arrow type goes through a sort and comes back, whole or sliced."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import spillway

TEXTS = ["", "short", None, "exactly 12 b", "thirteen byte", "é" * 40]
BYTES = [text and text.encode() for text in TEXTS]
LISTS = [[1, None], None, [], [3, 4, 5]]
TIMES = [0, None, -1, 1_700_000_001]
POINT = pa.struct([pa.field("x", pa.int8(), nullable=False), ("tags", pa.list_(pa.string_view())), ("on", pa.bool_())])
POINTS = [{"x": 1, "tags": TEXTS, "on": True}, None, {"x": 2, "tags": None, "on": None}]
CHOICES = pa.array([5, 2, 2, 5], pa.int8())


def numbers(kind):
    bits = kind.bit_width
    least, most = (0, 2**bits - 1) if pa.types.is_unsigned_integer(kind) else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    return pa.array([least, None, most, 1], kind)


def decimals(kind):
    return pa.array([Decimal("-1234567.89"), None, Decimal("0.01")], kind)


UNCHANGED = [
    pa.nulls(3),
    pa.array([True, None, False]),
    *map(numbers, [pa.int8(), pa.int16(), pa.int32(), pa.int64()]),
    *(pa.array([1.5, None, -0.0, float("inf")], kind) for kind in [pa.float32(), pa.float64()]),
    *map(decimals, [pa.decimal128(9, 2), pa.decimal128(38, 10), pa.decimal256(60, 2)]),
    pa.array(TEXTS),
    pa.array(BYTES, pa.binary()),
    pa.array([dt.date(1, 1, 1), None, dt.date(2024, 2, 29)]),
    *(pa.array(TIMES, pa.timestamp(unit, zone)) for unit in ["s", "ms", "us", "ns"] for zone in [None, "UTC"]),
    pa.array(TIMES, pa.duration("us")),
    *(pa.array([1, None, 86399], kind) for kind in [pa.time32("s"), pa.time64("ns")]),
    pa.array([(1, 2, 3), None], pa.month_day_nano_interval()),
    pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
    *(pa.array(LISTS, kind(pa.int32())) for kind in [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]),
    pa.array([[None, None], None, []], pa.list_(pa.null())),
    pa.array([["a", None], None, ["b", "c"]], pa.list_(pa.large_string(), 2)),
    pa.array([[("a", [1])], None, [("b", None), ("c", [])]], pa.map_(pa.string(), pa.list_(pa.int64()))),
    pa.array(POINTS, POINT),
    pa.array([POINTS, None, []], pa.list_(POINT)),
    pa.array([{}, None], pa.struct([])),
    pa.UnionArray.from_sparse(CHOICES, [pa.array([1, 2, None, 4]), pa.array(TEXTS[:4])], type_codes=[2, 5]),
    pa.UnionArray.from_dense(
        CHOICES, pa.array([0, 0, 1, 1], pa.int32()), [pa.array(LISTS[:2]), pa.array(TEXTS[4:])], type_codes=[2, 5]
    ),
]
WIDENED = [
    (numbers(pa.uint8()), pa.int16()),
    (numbers(pa.uint16()), pa.int32()),
    (numbers(pa.uint32()), pa.int64()),
    (numbers(pa.uint64()), pa.decimal128(20, 0)),
    (pa.array([1.5, None, -65504.0]).cast(pa.float16()), pa.float32()),
    *((decimals(kind(9, 2)), pa.decimal128(9, 2)) for kind in [pa.decimal32, pa.decimal64, pa.decimal256]),
    *((pa.array(TEXTS, kind), pa.string()) for kind in [pa.large_string(), pa.string_view()]),
    *((pa.array(BYTES, kind), pa.binary()) for kind in [pa.large_binary(), pa.binary_view()]),
    (pa.array([b"x" * 13, None], pa.binary(13)), pa.binary()),
    (pa.array(["{}", None], pa.json_()), pa.string()),
    (pa.array([dt.date(1969, 12, 31), None], pa.date64()), pa.date32()),
    (pa.array(TIMES, pa.timestamp("ms", "Asia/Tokyo")), pa.timestamp("ms", "UTC")),
    *((pa.array([-7000, None], pa.duration(unit)), pa.duration("us")) for unit in ["s", "ms", "ns"]),
    (pa.DictionaryArray.from_arrays(pa.array([201, None, 2], pa.uint8()), TEXTS * 40), pa.string()),
    (pa.DictionaryArray.from_arrays(pa.array([None], pa.int32()), pa.array([], pa.string())), pa.string()),
    (pa.array([2.5, None, 2.5]).dictionary_encode(), pa.float64()),
    (pa.DictionaryArray.from_arrays([3, 1, 0], pa.array(LISTS)), pa.list_(pa.int64())),
    (pa.RunEndEncodedArray.from_arrays([2, 3, 7], ["a", None, TEXTS[-1]]), pa.string()),
    (pa.array([["a", None], None], pa.list_(pa.dictionary(pa.int8(), pa.string()))), pa.list_(pa.string())),
]
CASES = [(array, array.type) for array in UNCHANGED] + WIDENED


def values_of(array):
    is_time = pa.types.is_timestamp(array.type) or pa.types.is_time64(array.type)
    return (array.cast(pa.int64()) if is_time else array).to_pylist()


@pytest.mark.parametrize(("sample", "expected_type"), CASES, ids=[str(array.type) for array, _ in CASES])
def test_a_type_survives_a_sort(sample, expected_type):
    whole = pa.concat_arrays([sample] * 25)
    column = pa.chunked_array([whole[3:14], whole[:0], whole[9:], sample])
    order = random.Random(1).sample(range(len(column)), len(column))
    table = pa.table({"x": column, "place": order})
    result = spillway.query("SELECT x FROM t ORDER BY place", {"t": table}).read_all()
    result.validate(full=True)
    assert result["x"].type == expected_type
    assert values_of(result["x"]) == [value for _, value in sorted(zip(order, values_of(column)))]


def test_nested_values_spill_and_shift():
    rows = 400_000
    ids = pa.array(range(rows))
    lists = pa.ListArray.from_arrays(pa.array(range(0, 4 * rows + 1, 4)), pa.array(range(4 * rows)).cast(pa.string()))
    table = pa.table({"id": ids, "x": pa.StructArray.from_arrays([lists, ids], ["words", "n"])})
    result = spillway.query("SELECT x, lag(x) OVER (ORDER BY -id) y FROM t ORDER BY id", {"t": table}, memory="32MiB")
    shifted = result.read_all()
    assert shifted["x"] == table["x"]
    assert shifted["y"][:-1] == table["x"][1:] and not shifted["y"][-1].is_valid
    assert result.stats["spill_bytes_written"] > 0


def test_one_batch_far_larger_than_the_cap_is_cut_by_its_bytes():
    texts = pa.array(["x" * 300_000, "y"])
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 900 + [1] * 50_000, pa.int32()), texts)
    result = spillway.query("SELECT length(x) n FROM t ORDER BY x", {"t": pa.table({"x": column})}, memory="32MiB")
    assert pc.sum(result.read_all()["n"]).as_py() == 900 * 300_000 + 50_000


def test_a_stream_of_structs_may_be_sliced_and_hold_nulls():
    rows = pa.chunked_array([pa.array([{"a": 1}, {"a": 2}, None, {"a": 4}])[1:]])
    assert spillway.query("SELECT a FROM t", {"t": rows}).read_all()["a"].to_pylist() == [2, None, 4]


def test_instants_are_shown_in_the_session_zone():
    table = pa.table({"ts": pa.array([0], pa.timestamp("us", "UTC"))})
    for zone, shown, hour in [("Asia/Tokyo", "Asia/Tokyo", 9), ("UTC-3", "-03:00", 21)]:
        result = spillway.query("SELECT ts, hour(ts) h FROM t", {"t": table}, time_zone=zone).read_all()
        assert (result["ts"].type.tz, result["h"][0].as_py()) == (shown, hour)


@pytest.mark.parametrize(
    ("sql", "column", "message"),
    [
        ("SELECT x + 1 FROM t", pa.array(LISTS), "ARRAY<BIGINT>"),
        ("SELECT rank() OVER (ORDER BY x) FROM t", pa.array([[1]], pa.list_(pa.decimal256(60))), "LIST"),
        ("SELECT x FROM t", pa.array([1000, 1], pa.duration("ns")), "row 2, column x: the duration is finer"),
    ],
)
def test_what_cannot_be_computed_is_refused(sql, column, message):
    with pytest.raises(spillway.Error, match=message):
        spillway.query(sql, {"t": pa.table({"x": column})})


def test_a_query_that_relies_on_the_order_of_an_enum_stops():
    frame = pl.DataFrame({"level": pl.Series(["low", "high", "low"], dtype=pl.Enum(["low", "high"]))})
    for table in (frame, frame.to_pandas()):
        with pytest.raises(spillway.UsageError, match="column level is an ordered dictionary"):
            spillway.query("SELECT max(level) FROM t", {"t": table})
        sql = "SELECT level, count(*) FROM t GROUP BY level ORDER BY CAST(level AS STRING)"
        assert pl.DataFrame(spillway.query(sql, {"t": table})).rows() == [("high", 1), ("low", 2)]
