"""Looking at a result, the kinds of table, scripts, and messages."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.orc
import pytest

import spillway

FRAME = pa.table({"k": ["a", "<b>", None], "x": [1, 2, 3]})


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_short_result_shows_whole_and_is_not_used_up(capsys):
    result = spillway.query("SELECT * FROM t", FRAME)
    assert (
        repr(result)
        == "k           x\nstring  int64\n------  -----\na           1\n<b>         2\nNULL        3\n3 rows"
    )
    assert "<td>&lt;b&gt;</td>" in result._repr_html_()
    result.show(2)
    assert capsys.readouterr().out.endswith("<b>         2\nthe first 2 rows\n")
    assert result.to_arrow() == FRAME
    assert "has been read" in repr(result)


@pytest.mark.parametrize(
    "count",
    [
        lambda result: len(result.to_pandas()),
        lambda result: len(result.to_polars()),
        lambda result: len(pl.DataFrame(result)),
        lambda result: duckdb.sql("SELECT count(*) FROM result").fetchone()[0],
        lambda result: spillway.query("SELECT count(*) FROM t", result).to_polars().item(),
    ],
)
def test_a_long_result_gives_every_row_after_it_was_shown(count, capsys):
    result = spillway.query("SELECT id, repeat('x', 100) AS s FROM range(200000)")
    assert repr(result).endswith("the first 10 rows") and max(map(len, repr(result).splitlines())) < 80
    result.show(50000)
    assert capsys.readouterr().out.endswith("the first 50000 rows\n")
    assert count(result) == 200000


def test_showing_a_result_keeps_its_failure_for_the_reader():
    result = spillway.query("SELECT CAST(if(id < 900000, '1', 'x') AS INT) FROM range(1000000)")
    with pytest.raises(spillway.Error, match="not a valid INT"):
        result.show(2000000)
    with pytest.raises(spillway.Error, match="not a valid INT"):
        result.to_arrow()


def test_pandas_constructor_says_what_to_call():
    result = spillway.query("SELECT 1 AS x")
    with pytest.raises(TypeError, match=r"to_pandas\(\)"):
        pd.DataFrame(result)
    assert result.to_pandas().x.tolist() == [1]


def orc_dataset():
    pyarrow.orc.write_table(FRAME, "a.orc")
    return pyarrow.dataset.dataset("a.orc", format="orc")


def list_of_paths():
    for i, name in enumerate(["z,{1}.csv", "a.csv"]):
        pl.DataFrame(FRAME.slice(2 * i, 2)).write_csv(name)
    return ["z,{1}.csv", "a.csv"]


@pytest.mark.parametrize("make", [lambda: FRAME, FRAME.to_pandas, pl.DataFrame(FRAME).lazy, orc_dataset, list_of_paths])
def test_each_kind_of_table_serves_every_statement_of_a_script(make):
    table = make()
    assert spillway.query("SELECT x FROM t", table, keep_order=True).to_polars()["x"].to_list() == [1, 2, 3]
    script = "CREATE TABLE a AS SELECT x FROM u; INSERT INTO a SELECT x * :n FROM u"
    assert spillway.run(script, {"u": table}, warehouse="w", variables={"n": 10})["rows_written"] == 6
    assert spillway.query("SET n=1; SELECT sum(x) + :n FROM a", warehouse="w").to_polars().item() == 67


def test_a_reader_serves_only_one_statement():
    with pytest.raises(spillway.UsageError, match="(?s)CREATE TEMPORARY TABLE.*Changed so far: a"):
        spillway.run("INSERT INTO a SELECT * FROM t; INSERT INTO b SELECT * FROM t", FRAME.to_reader(), warehouse="w")


def test_a_lazy_frame_that_fails_fails_the_query():
    with pytest.raises(Exception, match="nope"):
        spillway.query("SELECT * FROM t", pl.LazyFrame({"x": [1]}).select("nope"))


@pytest.mark.parametrize(
    "call, advice",
    [
        (lambda: spillway.query("SELECT * FROM sales"), 'pass tables={"sales": PATH}'),
        (lambda: spillway.query("SELECT ${day}"), 'pass variables={"day": VALUE}'),
        (lambda: spillway.query("SELECT 1", memory="1MiB"), "memory takes a size"),
        (lambda: spillway.run("INSERT INTO a SELECT 1"), 'pass warehouse="DIR", or tables={"a": PATH}'),
        (lambda: [spillway.run("SELECT 1", output="a.csv") for _ in range(2)], "pass overwrite=True to replace"),
        (lambda: spillway.query("SELECT nope --memory 1"), "\n  SELECT nope --memory 1\n"),
        (lambda: spillway.query("SELECT 1", {"t": []}), "empty list"),
    ],
)
def test_messages_name_arguments(call, advice):
    with pytest.raises((spillway.UsageError, ValueError)) as raised:
        call()
    assert advice in str(raised.value)


def test_a_message_that_reaches_another_library_names_arguments_too(tmp_path):
    (tmp_path / "t.csv").write_text("x\n" + "1\n" * 2000000 + "late\n")
    with pytest.raises(OSError, match="schema") as raised:
        pa.table(spillway.query("SELECT * FROM 't.csv'"))
    assert "--" not in str(raised.value)


def test_progress_covers_the_whole_script():
    seen = []
    script = "CREATE TABLE a AS SELECT id FROM range(3000000); CREATE TABLE b AS SELECT * FROM a ORDER BY hash(id)"
    spillway.run(script, warehouse="w", progress=seen.append)
    shares = [progress.job_fraction for progress in seen]
    assert shares == sorted(shares) and (seen[-1].statement, seen[-1].statements, seen[-1].steps) == (2, 2, 2)
