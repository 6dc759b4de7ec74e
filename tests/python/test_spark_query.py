"""spillway.spark.query and TRANSFORM on two executors, against Spark's own answers."""

import json
import re
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark.ml.linalg import Vectors

import spillway
from spillway._spark_task import Input, Task

EVENTS = """SELECT id, nullif(id * 7 % 23, 5) AS k, 'group ' || id % 4 AS g, CAST(id * 37 % 101 AS INT) AS x,
    timestamp_seconds(1710000000 + id * 997 % 400000) AS ts, CAST(id / 8 AS DECIMAL(9, 2)) AS price,
    array(id, NULL) AS list, named_struct('a', id, 'b', 'x') AS pair, CAST(id AS DOUBLE) % 3 * (1 - id % 2 * 2) AS real,
    timestamp_ntz '2024-03-10 02:30:00' AS clock, make_dt_interval(0, id % 9) AS span FROM range(0, 3000, 1, 5)"""


@pytest.fixture(scope="module")
def events(spark):
    frame = spark.sql(EVENTS)
    frame.createOrReplaceTempView("t")
    return frame


def rows_of(frame):
    return [repr(tuple(row)) for row in frame.collect()]


def on_one_machine(spark, frame, sql, **options):
    table = spillway.query(sql, {"t": frame.toArrow()}, time_zone="America/New_York", **options).read_all()
    return [repr(tuple(row.values())) for row in table.to_pylist()]


@pytest.mark.filterwarnings("error:one task")
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT *, sum(price) OVER (PARTITION BY k ORDER BY ts, id) AS total FROM t",
        "SELECT id, max(x) OVER (PARTITION BY k, g ORDER BY id ROWS 9 PRECEDING) a, "
        "count(*) OVER (PARTITION BY g) b FROM t",
        "SELECT id, lag(list) OVER (PARTITION BY to_date(ts), x % 2 ORDER BY id) l, hour(ts) h FROM t WHERE x > 9",
        "SELECT id, count(*) OVER (PARTITION BY real) AS n FROM t",
        "SELECT k, g, sum(x) AS s, sum(sum(x)) OVER (PARTITION BY k) AS total FROM t GROUP BY k, g",
        "SELECT upper(g) AS `a.b`, x + 1 AS `a.b` FROM t WHERE id % 7 = 0",
        "SELECT k, collect_list(struct(ts, pair.b)) OVER (PARTITION BY k ORDER BY id ROWS 2 PRECEDING) AS l FROM t",
        "SELECT pair.a, map(g, list) AS m, count(*) OVER (PARTITION BY array(k)) AS n FROM t",
        "SELECT id, e, count(e) OVER (PARTITION BY k) AS n FROM t LATERAL VIEW explode(list) v AS e",
        "SELECT k, collect_list(id) AS l FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY x, id) r FROM t) "
        "WHERE r > 1 GROUP BY k",
        "SELECT 1 AS one FROM t",
        "SELECT id, sum(x) OVER (PARTITION BY k) a, sum(x) OVER (PARTITION BY g) b FROM t",
        "SELECT g, max(s) AS m FROM (SELECT g, sum(x) OVER (PARTITION BY k) s FROM t) GROUP BY g",
        "SELECT k, count(*) AS n FROM t GROUP BY k",
        "SELECT x % 7 AS r, count(*) AS n FROM t GROUP BY x % 7",
    ],
)
def test_the_rows_and_types_are_sparks(spark, events, sql):
    result, expected = spillway.spark.query(events, sql, memory="64MiB"), spark.sql(sql)
    assert result.dtypes == expected.dtypes
    assert Counter(rows_of(result)) == Counter(rows_of(expected))


@pytest.mark.filterwarnings("error:one task")
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, count(*) OVER (PARTITION BY g) AS n FROM t ORDER BY k DESC NULLS FIRST, -id",
        "SELECT id, min(x) OVER (PARTITION BY k) AS m FROM t ORDER BY m DESC, id LIMIT 17",
    ],
)
def test_spark_does_the_last_order_by(spark, events, sql):
    assert rows_of(spillway.spark.query(events, sql)) == rows_of(spark.sql(sql))


@pytest.fixture(scope="module")
def frames(spark, events):
    kinds = spark.sql("SELECT CAST(nullif(id % 30, 9) AS INT) AS k, 'group ' || id % 5 AS g, id AS n FROM range(45)")
    kinds.createOrReplaceTempView("u")
    return {"unused": events, "u": kinds, "t": events}


@pytest.mark.filterwarnings("error:one task")
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, n, list, count(*) OVER (PARTITION BY t.k) AS c FROM t JOIN u ON t.k = u.k",
        "SELECT id, n FROM t FULL JOIN u ON t.k <=> u.k AND t.g = u.g",
        "SELECT id, sum(n) OVER (PARTITION BY x) AS s FROM t LEFT JOIN u USING (k)",
        "SELECT x, count(*) AS c FROM u JOIN t USING (g) GROUP BY x",
        "SELECT id FROM t WHERE k NOT IN (SELECT k FROM u WHERE k > 7) AND x > (SELECT avg(n) FROM u)",
        "SELECT k FROM u EXCEPT ALL SELECT k FROM t",
        "SELECT a.id, b.id FROM t a JOIN t b ON a.x = b.x AND a.id < 9",
    ],
)
def test_several_frames_are_shuffled_by_their_keys_or_broadcast(spark, frames, sql):
    result, expected = spillway.spark.query(frames, sql, memory="64MiB"), spark.sql(sql)
    assert result.dtypes == expected.dtypes
    assert Counter(rows_of(result)) == Counter(rows_of(expected))


@pytest.mark.filterwarnings("ignore:one task")
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, n FROM t JOIN u USING (k) ORDER BY x % 3 LIMIT 500",
        "SELECT k, max(n) AS m FROM t JOIN u USING (k) GROUP BY k ORDER BY m % 2",
        "SELECT id, n, row_number() OVER (ORDER BY x) AS r FROM t RIGHT JOIN u USING (k) ORDER BY r",
    ],
)
def test_ties_after_a_join_are_as_on_one_machine(frames, sql):
    table = spillway.query(sql, {name: frame.toArrow() for name, frame in frames.items()}).read_all()
    assert rows_of(spillway.spark.query(frames, sql)) == [repr(tuple(row.values())) for row in table.to_pylist()]


def test_a_join_that_no_key_divides_runs_in_one_task_even_without_rows(frames):
    empty = {name: frame.where("false") for name, frame in frames.items()}
    with pytest.warns(RuntimeWarning, match="one task runs the whole query"):
        result = spillway.spark.query(empty, "SELECT count(*) FROM t FULL JOIN u ON x < n")
    assert rows_of(result) == ["(0,)"]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT n, count(*) FROM (SELECT k, count(*) n FROM t GROUP BY k) GROUP BY n ORDER BY n", 3000),
        ("SELECT count(*), sum(x) FROM t", 0),
        ("SELECT id, rank() OVER (ORDER BY x) r FROM t UNION ALL SELECT -id - 1, k FROM t ORDER BY id", 300),
        ("SELECT id FROM t ORDER BY x, id LIMIT 5 OFFSET 7", 300),
    ],
)
def test_without_a_shared_key_one_task_does_it_all(spark, events, sql, rows):
    frame = events.where(f"id < {rows}")
    with pytest.warns(RuntimeWarning, match="one task runs the whole query"):
        result = spillway.spark.query(frame, sql)
    assert rows_of(result) == rows_of(spark.sql(sql.replace("FROM t", "FROM {frame}"), frame=frame))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, row_number() OVER (PARTITION BY k ORDER BY g) AS n, lag(id) OVER (PARTITION BY k) AS p FROM t",
        "SELECT monotonically_increasing_id() AS key, id, first(x) OVER (PARTITION BY x % 5) AS f FROM t WHERE x > 3",
        "SELECT g, first(id) AS f, median(x) AS m FROM t GROUP BY g ORDER BY count(*) LIMIT 3",
        "SELECT id, session FROM sessionize(TABLE(t) PARTITION BY k ORDER BY (ts), INTERVAL 30 MINUTES)",
        "SELECT * FROM matchpath(TABLE(t) PARTITION BY g ORDER BY x, 'A+', 'A', k > 3, 'id, size(tpath) AS n')",
    ],
)
def test_ties_and_positions_are_as_on_one_machine(spark, events, sql):
    frame = events.where("id % 3 > 0")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "one task")
        result = spillway.spark.query(frame, sql, keep_order=True)
    assert rows_of(result) == on_one_machine(spark, frame, sql, keep_order=True)


def test_types_that_arrow_cannot_describe_pass_through(spark):
    frame = spark.createDataFrame([(1, Vectors.dense([1.0, 2.0]), {"a": [1]})], "id vector map".split())
    frame = frame.selectExpr("*", """parse_json('{"a": 1}') AS variant""", "array('a') AS plain")
    frame = frame.selectExpr("*", "array('a' COLLATE UTF8_LCASE) AS collated", "array(INTERVAL 2 DAYS) AS days")
    result = spillway.spark.query(frame, "SELECT * FROM t QUALIFY rank() OVER (PARTITION BY id ORDER BY id) = 1")
    assert result.dtypes == frame.dtypes
    assert rows_of(result) == rows_of(frame)
    picks = ", ".join(f"first({name}) OVER (PARTITION BY id) AS {name}" for name in frame.columns)
    assert spillway.spark.query(frame, f"SELECT {picks} FROM t").dtypes == frame.dtypes
    with pytest.raises(spillway.UsageError, match="collate"):
        spillway.spark.query(frame, "SELECT collated[0] = 'A' FROM t")


INTERVALS = """SELECT id, CAST(id - 2 AS INTERVAL DAY) AS d, CAST(id * 13 - 5 AS INTERVAL HOUR) AS h,
    CAST(id * 47 AS INTERVAL MINUTE) AS m, CAST(id * 70.25 - 3 AS INTERVAL SECOND) AS s,
    CAST(id * 997 AS INTERVAL DAY TO MINUTE) AS dm, CAST(id * 99999.5 AS INTERVAL HOUR TO SECOND) AS hs FROM range(6)"""


def test_an_interval_keeps_its_fields(spark):
    frame = spark.sql(INTERVALS)
    uses = "# | CAST(# AS BIGINT) | string(#) | string(-#) | string(# + h) | # + INTERVAL 1 MINUTE | # * 2 | "
    uses += "DATE '2024-03-09' + # | lag(#) OVER w | sum(#) OVER w | avg(#) OVER w | coalesce(#, m)"
    items = [use.replace("#", name) for name in frame.columns[1:] for use in uses.split(" | ")]
    columns = ", ".join(f"{item} AS c{i}" for i, item in enumerate(items))
    sql = f"SELECT id, {columns} FROM {{t}} WINDOW w AS (PARTITION BY id % 2 ORDER BY id) ORDER BY id"
    result, expected = spillway.spark.query(frame, sql.format(t="t")), spark.sql(sql, t=frame)
    assert list(zip(items, result.dtypes[1:])) == list(zip(items, expected.dtypes[1:]))
    assert rows_of(result) == rows_of(expected)


def test_padded_and_collated_strings_give_sparks_answer_or_stop(spark):
    spark.sql("CREATE TABLE words (id INT, c CHAR(3), w STRING COLLATE UTF8_LCASE) USING parquet")
    spark.sql("INSERT INTO words VALUES (1, 'a', 'b'), (2, 'abc', 'B'), (3, 'a', 'a')")
    frame = spark.table("words")
    sql = """SELECT *, c = 'abc' AS whole, rtrim(c) = 'a' AS trimmed, length(c) AS n, lag(w) OVER o AS before,
        CAST(w AS STRING) < 'a' AS bytes FROM words WINDOW o AS (PARTITION BY c, id > 0 ORDER BY id) ORDER BY id"""
    result, expected = spillway.spark.query(frame, sql, table="words"), spark.sql(sql)
    assert result.dtypes == expected.dtypes
    assert rows_of(result) == rows_of(expected)
    assert result.where("c = 'a' AND w = 'B'").count() == 1
    for use in ("c = 'a'", "c IN ('a', 'abc')", "c <= 'a'"):
        with pytest.raises(spillway.UsageError, match=r"CHAR\(3\)"):
            spillway.spark.query(frame, f"SELECT {use} FROM t")
    for use in ("w = 'b'", "max(w)", "count(DISTINCT w)", "rank() OVER (ORDER BY w)", "w LIKE 'b'", "trim(w)"):
        with pytest.raises(spillway.UsageError, match="COLLATE UTF8_LCASE"):
            spillway.spark.query(frame, f"SELECT {use} FROM t")


def test_file_names_are_taken_before_the_shuffle(spark, events, tmp_path):
    events.select("id", "k").write.parquet(str(tmp_path / "in"))
    frame = spark.read.parquet(str(tmp_path / "in"))
    result = spillway.spark.query(frame, "SELECT id, input_file_name(), count(*) OVER (PARTITION BY k) FROM t")
    assert {row[:2] for row in result.collect()} == set(
        map(tuple, frame.selectExpr("id", "input_file_name()").collect())
    )


def test_mistakes_show_at_once_and_a_query_without_windows_waits_until_it_is_needed(spark):
    broken = spark.range(5).selectExpr("id", "CAST(raise_error('ran') AS INT) AS x", "INTERVAL 1 MONTH AS m")
    sql = "SELECT max(x) AS x, count(*) AS r, min(monotonically_increasing_id()) AS n FROM events GROUP BY id"
    assert spillway.spark.query(broken, sql, table="events").dtypes == [("x", "int"), ("r", "bigint"), ("n", "bigint")]
    with pytest.raises(spillway.UsageError, match="did you mean `id`"):
        spillway.spark.query(broken, "SELECT rank() OVER (ORDER BY x), idd FROM t")
    with pytest.raises(spillway.UsageError, match="cannot send column m"):
        spillway.spark.query(broken, "SELECT m FROM t")


def test_a_task_spills_within_its_cap(spark):
    frame = spark.range(0, 3_000_000, 1, 2).selectExpr("id", "0 AS k", "id * 7919 % 10000019 AS x")
    sql = "SELECT max(r) FROM (SELECT k, rank() OVER (PARTITION BY k ORDER BY x) r FROM t) GROUP BY k"
    assert spillway.spark.query(frame, sql, memory="32MiB").collect()[0][0] == 3_000_000
    with pytest.raises(Exception, match="spill_limit"):
        spillway.spark.query(frame, sql, memory="32MiB", spill_limit="1KiB").collect()


def test_a_task_spills_to_sparks_local_folders(monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_DIRS", ".,not-there")
    schema = pa.schema([("x", pa.int64())])
    task = Task("SELECT x FROM t ORDER BY md5(string(x))", [Input("t", schema, [0])], {"memory": "32MiB"}, schema)
    with pytest.raises(spillway.Error, match="not-there"):
        list(task([pa.record_batch({"x": range(1_000_000)})]))


def test_the_benchmark_runs_in_miniature(tmp_path):
    script = Path(__file__).parents[2] / "bench" / "in_spark.py"
    jobs = ["sessions", "sliding max"]
    subprocess.run([sys.executable, script, "--scale", "0.002", "--out", tmp_path, *jobs], check=True)
    assert list(json.loads((tmp_path / "spark.json").read_text())) == jobs


@pytest.mark.parametrize("has_tabs", [True, False])
def test_the_manuals_transform_works_with_both_delimiters(spark, events, tmp_path, has_tabs):
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text()
    script, sql = re.search(r"```sh\n(.*?)```\s*```sql\n(.*?)```", page, re.DOTALL).groups()
    if has_tabs:  # As Spark with Hive support would do unasked.
        form = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'"
        sql = sql.replace("USING", f"{form} USING").replace("\nFROM", f" {form} FROM")
    else:
        script = re.sub(r"--\S*delimiter \S+", "", script)
    (tmp_path / "totals.sh").write_text(f"PATH={Path(sys.executable).parent}\n{script}")
    result = spark.sql(sql.replace("totals.sh", str(tmp_path / "totals.sh")))
    expected = spark.sql("SELECT id, lag(g) OVER w, sum(x) OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY id)")
    assert Counter(rows_of(result)) == Counter(rows_of(expected))
