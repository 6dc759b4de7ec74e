"""Arrow IPC files and streams, against what pyarrow, pandas and Polars write and read."""

import datetime as dt
import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from conftest import PROGRAM

CODECS = [None, "lz4", "zstd"]
LONG = "a string of more than twelve bytes, é"


def write(path, table, codec=None, rows=None, **options):
    new = pa.ipc.new_stream if str(path).endswith(".arrows") else pa.ipc.new_file
    with new(str(path), table.schema, options=pa.ipc.IpcWriteOptions(compression=codec, **options)) as writer:
        writer.write_table(table, rows)


def read(path):
    table = (pa.ipc.open_stream if str(path).endswith(".arrows") else pa.ipc.open_file)(str(path)).read_all()
    table.validate(full=True)
    return table


def run(*arguments, stdin=b""):
    command = [PROGRAM, "-m", "32MiB", "--spill-dir", ".", "--no-sync", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True)


def error_of(*arguments, stdin=b""):
    done = run(*arguments, stdin=stdin)
    assert done.returncode in (1, 2), done
    return done.stderr.decode()


def every_type():
    moment = dt.datetime(2024, 2, 29, 1, 2, 3)
    pairs = [(t, 1, 100) for t in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")]
    pairs += [(t, 1.5, -2.0) for t in ("float32", "float64")]
    pairs += [(t, "", LONG) for t in (pa.string(), pa.large_string(), pa.string_view())]
    pairs += [(t, b"\0", LONG.encode()) for t in (pa.binary(), pa.large_binary(), pa.binary_view())]
    pairs += [(t(9, 2), Decimal("1.25"), Decimal(-7)) for t in (pa.decimal32, pa.decimal64, pa.decimal128)]
    pairs += [(pa.timestamp(unit), moment, dt.datetime(1960, 1, 1)) for unit in ("s", "ms", "us", "ns")]
    pairs += [(pa.duration(unit), dt.timedelta(1), dt.timedelta(0, -5)) for unit in ("s", "ms", "us", "ns")]
    pairs += [(t, dt.time(1, 2, 3), dt.time()) for t in ("time32[s]", "time32[ms]", "time64[us]", "time64[ns]")]
    pairs += [(t(pa.string_view()), [LONG, None], []) for t in (pa.list_, pa.large_list)]
    pairs += [(t(pa.int16()), [1, None], []) for t in (pa.list_view, pa.large_list_view)]
    pairs += [
        (pa.null(), None, None),
        (pa.bool_(), True, False),
        (pa.binary(2), b"ab", b"\0\0"),
        (pa.date32(), moment.date(), dt.date(1900, 1, 1)),
        (pa.date64(), moment.date(), dt.date(1900, 1, 1)),
        (pa.timestamp("ms", "Asia/Tokyo"), moment, moment),
        (pa.decimal256(60, 3), Decimal(10) ** 25, Decimal("0.001")),
        (pa.month_day_nano_interval(), (1, 2, 3), (0, 0, -1)),
        (pa.uuid(), b"0123456789abcdef", bytes(16)),
        (pa.list_(pa.bool_(), 2), [True, None], [False, True]),
        (pa.map_(pa.string(), pa.list_(pa.int8())), [("k", [1]), (LONG, None)], []),
        (pa.struct({"a": pa.int32(), "b": pa.null(), "c": pa.string()}), {"a": 1, "c": LONG}, {}),
        (pa.dictionary(pa.int8(), pa.string()), LONG, "b"),
        (pa.list_(pa.dictionary(pa.uint16(), pa.string())), [LONG, None, "b"], []),
        (pa.run_end_encoded(pa.int32(), pa.string()), LONG, "b"),
    ]
    repeats = 3000
    arrays = [pa.array([a, None, b, b, a] * repeats, kind) for kind, a, b in pairs]
    ids = pa.array([5, 7, 7, 5, 7] * repeats, pa.int8())
    members = [pa.array([1, 2, 3, None, 5] * repeats), pa.array(["a", LONG, None, "", "e"] * repeats)]
    offsets = pa.array([i for i in range(5 * repeats)], pa.int32())
    arrays.append(pa.UnionArray.from_sparse(ids, members, ["n", "s"], [5, 7]))
    arrays.append(pa.UnionArray.from_dense(ids, offsets, members, ["n", "s"], [5, 7]))
    return pa.table({f"c{i}": array for i, array in enumerate(arrays)})


@pytest.mark.parametrize("ending", ["arrow", "arrows"])
@pytest.mark.parametrize("codec", CODECS)
def test_every_type_comes_back(spillway, ending, codec):
    table = every_type()
    write(f"in.{ending}", table, codec, rows=9001)
    spillway("-o", f"out.{ending}", "--compression", codec or "none", f"SELECT * FROM 'in.{ending}'")
    found = read(f"out.{ending}")
    for name in table.column_names:
        assert found[name].to_pylist() == table[name].to_pylist(), table[name].type
    assert pa.timestamp("ms", "Asia/Tokyo") in found.schema.types


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("level", [pl.CompatLevel.oldest(), pl.CompatLevel.newest()], ids=["large", "views"])
def test_polars_reads_back_what_it_wrote(spillway, codec, level):
    texts = [LONG, None, "b"] * 2000
    frame = pl.DataFrame({"n": range(6000), "s": texts, "empty": [""] * 6000}).with_columns(
        category=pl.col("s").cast(pl.Categorical),
        enum=pl.col("s").cast(pl.Enum(["b", LONG])),
        items=pl.concat_list("s", "s"),
        record=pl.struct("n", "s"),
    )
    expected = frame.cast({"category": pl.String, "enum": pl.String})
    frame.write_ipc("in.ipc", compression=codec, compat_level=level)
    frame.write_ipc_stream("in.arrows", compression=codec, compat_level=level)
    option = codec.replace("uncompressed", "none")
    spillway("-o", "out.ipc", "--compression", option, "SELECT * FROM 'in.arrows'")
    spillway("-o", "out.arrows", "--compression", option, "SELECT * FROM 'in.ipc'")
    assert pl.read_ipc("out.ipc").equals(expected)
    assert pl.read_ipc_stream("out.arrows").equals(expected)
    assert "ordered dictionary" in error_of("SELECT enum FROM 'in.ipc' ORDER BY enum")


def test_pandas_reads_back_what_it_wrote(spillway):
    frame = pd.DataFrame({"k": pd.Categorical(["a", "b"] * 50_000), "x": range(100_000)})
    frame.to_feather("in.feather")
    spillway("-o", "out.feather", "SELECT k, sum(x) OVER (PARTITION BY k ORDER BY x) s FROM 'in.feather' ORDER BY x")
    assert list(pd.read_feather("out.feather").s) == list(frame.groupby("k", observed=True).x.cumsum())


def test_dictionaries_grow_and_are_replaced(spillway):
    def table(*dictionaries):
        chunks = [pa.DictionaryArray.from_arrays([len(words) - 1, 0], words) for words in dictionaries]
        return pa.table({"w": pa.chunked_array(chunks)})

    write("t.arrows", table(["a"], ["a", "b"], ["x", "y"], ["x", "y", "z"]), emit_dictionary_deltas=True)
    assert spillway("SELECT * FROM 't.arrows'").split() == list("waabayxzx")
    write("t.arrow", table(["a"], ["a", "b"], ["a", "b", "c"]), "lz4", emit_dictionary_deltas=True)
    assert spillway("SELECT * FROM 't.arrow'").split() == list("waabaca")


@pytest.mark.parametrize("codec", CODECS)
def test_a_batch_and_a_dictionary_may_be_larger_than_the_cap(spillway, codec):
    rows = 600_000
    numbers = pa.array(range(rows))
    texts = pc.utf8_lpad(numbers.cast(pa.string()), 70, "0")
    encoded = pa.DictionaryArray.from_arrays(numbers[::-1], texts)
    table = pa.table({"n": numbers, "s": texts, "v": texts.cast(pa.string_view()), "d": encoded})
    sql = f"SELECT count(*) FROM {{}} WHERE bigint(s) = n AND v = s AND bigint(d) = {rows - 1} - n"
    for name in ("t.arrow", "t.arrows"):
        write(name, table, codec)
        assert spillway("--stats", "stats.json", sql.format(f"'{name}'")).split()[1] == str(rows)
        assert json.loads(Path("stats.json").read_text())["peak_memory_bytes"] <= 32 << 20
        assert run(sql.format("stdin"), stdin=Path(name).read_bytes()).stdout.split()[1] == b"%d" % rows


def test_a_column_that_is_not_needed_is_not_decompressed(spillway):
    write("t.arrow", pa.table({"a": [1] * 999, "b": [2] * 999}), "lz4")
    data = bytearray(Path("t.arrow").read_bytes())
    data[data.rindex(b"\x04\x22\x4d\x18")] = 0
    Path("t.arrow").write_bytes(data)
    assert spillway("SELECT sum(a) FROM 't.arrow'").split()[1] == "999"
    assert "column b: a buffer is not an LZ4 frame" in error_of("SELECT sum(b) FROM 't.arrow'")


def test_standard_output_gets_a_stream(spillway):
    done = run("--output-format", "arrow", "SELECT id FROM range(3)")
    assert pa.ipc.open_stream(done.stdout).read_all().to_pydict() == {"id": [0, 1, 2]}


def test_the_files_of_a_folder_are_matched_by_name_and_widened(spillway):
    Path("t").mkdir()
    write("t/1.arrow", pa.table({"n": pa.array([1], pa.int8()), "r": [{"a": 1}], "odd": [1]}))
    write("t/2.arrows", pa.table({"r": [{"b": "x"}], "n": [2**40], "s": ["new"], "odd": ["one"]}))
    spillway("-o", "out.arrow", "SELECT n, r, s FROM 't'")
    assert read("out.arrow").to_pylist() == [
        {"n": 1, "r": {"a": 1, "b": None}, "s": None},
        {"n": 2**40, "r": {"a": None, "b": "x"}, "s": "new"},
    ]
    assert "no type holds both" in error_of("SELECT odd FROM 't'")


@pytest.mark.parametrize(("ending", "save"), [("arrow", write), ("parquet", lambda path, t: pq.write_table(t, path))])
def test_a_conflict_names_the_first_two_files_whose_types_disagree(spillway, ending, save):
    Path("t").mkdir()
    for number, value in enumerate([None, 1, "one", b"two"]):
        save(f"t/{number}.{ending}", pa.table({"odd": [value]}))
    assert f"is BIGINT in t/1.{ending}, but VARCHAR in t/2.{ending}" in error_of("SELECT odd FROM 't'")


@pytest.mark.parametrize(
    ("old", "new", "is_taken"),
    [
        (pa.duration("ms"), pa.duration("ms"), False),
        (pa.duration("us"), pa.duration("ms"), True),
        (pa.timestamp("ms"), pa.timestamp("s"), False),
        (pa.timestamp("s"), pa.timestamp("s"), True),
        (pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("us", "Asia/Tokyo"), True),
    ],
)
def test_an_append_leaves_the_files_with_one_unit(spillway, old, new, is_taken):
    Path("t").mkdir()
    write("t/0.arrow", pa.table({"v": pa.array([5], old)}))
    write("new.arrow", pa.table({"v": pa.array([5], new)}))
    done = run("--append", "-o", "t/", "--output-format", "arrow", "SELECT * FROM 'new.arrow'")
    assert done.returncode == 0 if is_taken else b"readers need one type" in done.stderr
    assert [read(path)["v"].type for path in Path("t").glob("*.arrow")] == [old] * (1 + is_taken)


@pytest.mark.parametrize("stored", [pa.uint8(), pa.uint64(), pa.int16()])
@pytest.mark.parametrize(("ending", "save"), [("arrow", write), ("parquet", lambda path, t: pq.write_table(t, path))])
def test_an_append_does_not_mix_signed_files_with_unsigned_ones(spillway, ending, save, stored):
    Path("t").mkdir()
    save(f"t/part-0.{ending}", pa.table({"v": pa.array([5], stored)}))
    done = run("--append", "-o", "t/", "--output-format", ending, "SELECT * FROM 't'")
    is_signed = pa.types.is_signed_integer(stored)
    assert done.returncode == 0 if is_signed else b"column v is unsigned" in done.stderr
    assert len(list(Path("t").glob(f"*.{ending}"))) == 1 + is_signed


def period_field(storage, unit):
    return pa.field("p", storage, metadata={"ARROW:extension:name": "my.period", "ARROW:extension:metadata": unit})


@pytest.mark.parametrize("encode", [pc.dictionary_encode, pc.run_end_encode])
def test_an_extension_type_on_encoded_values_is_carried(spillway, encode):
    values = encode(pa.array([5, None, 5]))
    field = period_field(values.type, "D")
    nested = pa.StructArray.from_arrays([values], fields=[field])
    write("t.arrow", pa.table([values, nested], schema=pa.schema([field, ("s", nested.type)])))
    assert "my.period" in error_of("SELECT p + 1 FROM 't.arrow'")
    spillway("-o", "out.arrow", "SELECT * FROM 't.arrow'")
    out = read("out.arrow")
    assert out.to_pylist() == [{"p": p, "s": {"p": p}} for p in [5, None, 5]]
    assert out.field("p").metadata == out.field("s").type.field("p").metadata == field.metadata


def test_extension_types_with_other_parameters_conflict(spillway):
    Path("t").mkdir()
    for unit in "DM":
        write(f"t/{unit}.arrow", pa.table([[1]], schema=pa.schema([period_field(pa.int64(), unit)])))
    assert "no type holds both" in error_of("-o", "out.arrow", "SELECT * FROM 't'")


def test_pyarrow_reads_partitioned_output(spillway):
    sql = "SELECT id, id % 3 AS k FROM range(90000)"
    spillway("-o", "out/", "--output-format", "arrow", "--partition-by", "k", "--max-file-size", "100K", sql)
    dataset = ds.dataset("out", format="arrow", partitioning="hive")
    assert len(dataset.files) > 3
    assert dataset.to_table().sort_by("id")["k"].to_pylist() == [i % 3 for i in range(90000)]


def test_a_row_that_is_too_long_names_the_cap_that_holds_it(spillway):
    write("t.arrow", pa.table({"s": ["a", "x" * 9_000_000]}), "zstd")
    message = error_of("SELECT length(s) FROM 't.arrow'")
    assert "row 2 is" in message
    cap = message.split("--memory ")[1].split()[0]
    assert spillway("-m", cap, "SELECT length(s) FROM 't.arrow'").split()[2] == "9000000"


def test_rows_near_the_longest_pass_through(spillway):
    table = pa.table({"s": [letter * 900_000 for letter in "abcdefgh" * 4]})
    write("in.arrows", table, "lz4")
    spillway("--threads", 4, "-o", "out.arrow", "--compression", "zstd", "SELECT * FROM 'in.arrows'")
    assert read("out.arrow").equals(table)


def test_a_footer_may_list_more_batches_than_memory_holds(spillway):
    write("in.arrow", pa.table({"n": range(300_000)}), rows=1)
    assert spillway("SELECT count(DISTINCT n) FROM 'in.arrow'").split()[-1] == "300000"


def test_the_writer_keeps_a_long_list_of_batches_on_the_disk(spillway):
    spillway("-o", "out.arrow", "--compression", "lz4", "SELECT repeat('x', 100000) AS s FROM range(15000)")
    reader = pa.ipc.open_file("out.arrow")
    assert reader.num_record_batches > 65536 // 24
    assert sum(reader.get_batch(i).num_rows for i in range(reader.num_record_batches)) == 15000
