import gc
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import spillway

DATA = {"k": ["a", "a long string key", "a", None], "x": [3, 1, 2, 5]}
TOTALS = "SELECT k, sum(x) OVER (PARTITION BY k ORDER BY x) AS total FROM t ORDER BY x"
EXPECTED = {"k": ["a long string key", "a", "a", None], "total": [1, 2, 5, 5]}
ENDLESS = "SELECT * FROM range(1000000000000000)"
NEVER = "SELECT max(id) FROM range(1000000000000000)"


def as_file():
    pq.write_table(pa.table(DATA), "t.parquet")
    return Path("t.parquet")


def through_duckdb(result):
    return duckdb.sql("SELECT * FROM result").to_arrow_table()


SOURCES = {
    "pyarrow": lambda: pa.table(DATA),
    "batch": lambda: pa.record_batch(DATA),
    "reader": lambda: pa.table(DATA).to_reader(max_chunksize=1),
    "polars": lambda: pl.DataFrame(DATA),
    "polars categories": lambda: pl.DataFrame(DATA, schema_overrides={"k": pl.Categorical}).with_columns(n=None),
    "pandas": lambda: pd.DataFrame(DATA).astype({"k": "category"}),
    "duckdb": lambda: duckdb.connect().from_arrow(pa.table(DATA)),
    "spillway": lambda: spillway.query("SELECT * FROM t", {"t": pa.table(DATA)}),
    "path": as_file,
}
READERS = {
    "pyarrow": pa.table,
    "reader": lambda result: pa.RecordBatchReader.from_stream(result).read_all(),
    "iteration": lambda result: pa.Table.from_batches(list(result)),
    "polars": lambda result: pl.DataFrame(result).to_arrow(),
    "pandas": lambda result: pa.table(pd.DataFrame.from_arrow(result)),
    "duckdb": through_duckdb,
}


@pytest.mark.parametrize("source", SOURCES)
def test_data_goes_in(source):
    assert spillway.query(TOTALS, tables={"t": SOURCES[source]()}, memory="32MiB").read_all().to_pydict() == EXPECTED


@pytest.mark.parametrize("reader", READERS)
def test_the_result_comes_out_once(reader):
    result = spillway.query(TOTALS, {"t": pa.table(DATA)})
    assert READERS[reader](result).to_pydict() == EXPECTED
    with pytest.raises(spillway.UsageError, match="only once"):
        result.read_all()


def test_a_stream_can_be_named_twice_but_not_passed_twice():
    table = pa.table({"x": range(100_000)})
    sql = "SELECT count(*) AS n FROM a UNION ALL SELECT count(*) FROM {}"
    assert spillway.query(sql.format("a"), {"a": table.to_reader(1000)}).read_all()["n"].to_pylist() == [100_000] * 2
    assert spillway.query(sql.format("b"), {"a": table, "b": table}).read_all()["n"].to_pylist() == [100_000] * 2
    reader = table.to_reader()
    with pytest.raises(ValueError, match="one reader"):
        spillway.query(sql.format("b"), {"a": reader, "b": reader})


def test_no_rows_still_have_a_schema():
    result = spillway.query(TOTALS, {"t": pa.table(DATA).schema.empty_table()})
    assert result.read_all() == pa.table(EXPECTED).schema.empty_table()
    assert result.stats["rows_out"] == 0


def test_rows_stream_through_and_both_ends_are_let_go():
    batch, made = pa.record_batch({"x": range(10_000)}), itertools.count()
    batches = (batch for _ in made)
    source, alive = pa.RecordBatchReader.from_batches(batch.schema, batches), weakref.ref(batches)
    del batches
    with spillway.query("SELECT lag(x) OVER () FROM t", {"t": source}, memory="64MiB", threads=4) as result:
        assert sum(map(len, itertools.islice(result, 10))) > 1_000_000
        assert result.stats is None
    assert next(made) < 400
    del source
    assert alive() is None
    with pytest.raises(spillway.UsageError, match="closed"):
        result.read_all()


def test_batches_of_the_input_are_released():
    gc.collect()
    before = pa.total_allocated_bytes()
    held = []

    def batches():
        for _ in range(200):
            held.append(pa.total_allocated_bytes() - before)
            yield pa.record_batch({"x": pa.repeat(1, 125_000)})

    source = pa.RecordBatchReader.from_batches(pa.schema([("x", pa.int64())]), batches())
    assert spillway.query("SELECT sum(x) s FROM t", {"t": source}, threads=2).read_all()["s"][0].as_py() == 25_000_000
    assert max(held) < 8_000_000 and pa.total_allocated_bytes() <= before


def test_options_are_the_commands():
    Path("in.txt").write_text("1;x\n2;NA\n3;x\n")
    options = {"no_header": True, "schema": "n INT, s STRING", "null": "NA", "variables": {"least": 2}}
    sql = "SELECT * FROM t WHERE n >= ${least}"
    stats = spillway.run(sql, {"t": "in.txt"}, output="out", partition_by=["s"], spill_dir=[".", "."], **options)
    assert stats["rows_out"] == 2
    assert {"s=x", "s=__HIVE_DEFAULT_PARTITION__"} <= set(os.listdir("out"))
    assert "INT" in spillway.explain(sql, {"t": "in.txt"}, **options)
    with pytest.raises(TypeError, match="no option 'memroy'"):
        spillway.query("SELECT 1", memroy="1G")
    with pytest.raises(TypeError, match="table t is a list"):
        spillway.query("SELECT 1", {"t": [1]})


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("SELECT idd FROM range(3)", spillway.UsageError),
        ("SELECT CAST('x' || id AS INT) FROM range(3)", spillway.Error),
    ],
)
def test_errors_have_the_commands_messages(sql, kind):
    command = subprocess.run([Path(sys.executable).with_name("spillway"), sql], capture_output=True, text=True)
    with pytest.raises(kind) as caught:
        spillway.query(sql)
    assert caught.type is kind
    assert command.stderr == f"spillway: {caught.value}\n"
    assert type(pickle.loads(pickle.dumps(caught.value))) is kind


def test_a_late_error_reaches_every_reader():
    sql = "SELECT id + 9223372036854000000 FROM range(9000000)"
    with pytest.raises(spillway.Error, match="BIGINT"):
        spillway.query(sql).read_all()
    with pytest.raises(OSError, match="BIGINT"):
        pa.table(spillway.query(sql))


def test_an_error_in_the_input_is_passed_on():
    def batches():
        yield pa.record_batch(DATA)
        raise ValueError("the source dried up")

    with pytest.raises(spillway.Error, match="table t: its stream failed.*the source dried up"):
        spillway.query(TOTALS, {"t": pa.RecordBatchReader.from_batches(pa.table(DATA).schema, batches())})


def test_a_warning_is_pythons():
    Path("t.csv").write_text("a,b\n1,2\n3,4,5\n6,7\n")
    with pytest.warns(RuntimeWarning, match="1 row was rejected"):
        assert len(spillway.query("SELECT * FROM 't.csv'", rejects="bad.csv").read_all()) == 2


def test_progress_is_shown_or_passed_to_a_function_that_may_stop_the_query(capsys):
    def watch(progress):
        if progress.rows > 1_000_000:
            raise LookupError(progress)

    with pytest.raises(LookupError) as caught:
        spillway.query(NEVER, progress=watch)
    assert caught.value.args[0].phase == "reading" and 0 < caught.value.args[0].fraction < 1
    spillway.query("SELECT max(id) FROM range(10000000)", progress=True).read_all()
    assert "spillway: reading: " in capsys.readouterr().err


def test_other_threads_run_meanwhile_and_can_cancel():
    result = spillway.query(ENDLESS + " WHERE id < 1000000")
    threading.Timer(0.2, result.cancel).start()
    with pytest.raises(spillway.Cancelled):
        result.read_all()


def test_queries_run_at_once_each_in_its_cap():
    def run(rows):
        sql = f"SELECT max(r) m FROM (SELECT rank() OVER (ORDER BY id * 7919 % 10000019) r FROM range({rows}))"
        result = spillway.query(sql, memory="32MiB")
        return result.read_all()["m"][0].as_py(), result.stats["peak_memory_bytes"] <= 32 << 20

    sizes = [4_000_000 + n for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, sizes)) == [(rows, True) for rows in sizes]


@pytest.mark.parametrize(
    "code",
    [
        f"spillway.query({NEVER!r})",
        f"spillway.run({NEVER!r}, output='out.csv')",
        f"spillway.query({ENDLESS + ' WHERE id < 1000000'!r}).read_all()",
        f"try: pa.table(spillway.query({ENDLESS + ' WHERE id < 1000000'!r}))\nexcept OSError: time.sleep(0)",
        "spillway.query('SELECT * FROM stdin')",
        "spillway.query('SELECT 1 FROM t', {'t': pa.RecordBatchReader.from_batches(pa.schema([]), "
        "(time.sleep(99) for _ in 'x'))})",
    ],
)
def test_ctrl_c_stops_it(code):
    script = f"""
import signal, time, spillway, pandas, pyarrow as pa
signal.signal(signal.SIGINT, signal.default_int_handler)
print(flush=True)
{code}"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert child.wait(timeout=60) == -signal.SIGINT, child.stderr.read()
        finally:
            child.kill()
    assert not os.listdir()


def test_a_fork_or_an_exit_with_an_open_result_does_no_harm():
    script = f"""
import os, spillway
result = spillway.query({ENDLESS!r}, threads=3)
if not os.fork():
    try:
        result.read_all()
    except spillway.UsageError as error:
        print(error, flush=True)
    del result
    os._exit(0)
os.wait()
batches = iter(result)
print(len(next(batches)) > 0, len(next(batches)) > 0)
"""
    printed = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, timeout=60, check=True)
    assert "after a fork" in printed.stdout and printed.stdout.endswith("True True\n")


def test_an_extension_builds_with_the_packages_header():
    source = Path(__file__).parents[2] / "docs" / "examples" / "aggregate.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", spillway.get_include(), source, "-o", "it.so", "-lm"], check=True)
    result = spillway.query("SELECT max_drawdown(x) d FROM t", {"t": pa.table(DATA)}, load="it.so")
    assert result.read_all().to_pydict() == {"d": [2.0]}


def test_options_for_text_reach_the_reader():
    with open("t.csv", "w") as file:
        file.write("'1','2024'\n'it\\'s',-\n?,5\n")
    result = spillway.query("SELECT * FROM 't.csv'", header=True, quote="'", escape="\\", null=["-", "?"])
    assert result.read_all().to_pydict() == {"1": ["it's", None], "2024": [None, 5]}


def test_a_table_can_have_options_of_its_own(tmp_path):
    (tmp_path / "u.txt").write_text("1;NA\n2;b\n")
    tables = {"t": pa.table({"k": [1, 2]}), "u": tmp_path / "u.txt"}
    own = {
        "t": {"sorted_by": "k"},
        "u": {"delimiter": ";", "header": False, "null": ["NA"], "schema": "k INT, s STRING"},
    }
    result = spillway.query("SELECT s FROM t JOIN u USING (k) ORDER BY k", tables, table_options=own)
    assert result.read_all().to_pydict() == {"s": [None, "b"]}
    with pytest.raises(spillway.UsageError, match="only option is sorted-by"):
        spillway.query("SELECT * FROM t", tables, table_options={"t": {"header": True}})
