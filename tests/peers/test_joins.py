"""Joins, subqueries, set operations and reshaping, nested at random, give Spark's rows and DuckDB's."""

import contextlib
import hashlib
import json
from pathlib import Path
from random import Random

import duckdb
import pytest
from test_unions import RandomQuery, as_lines, our_rows, tables

__all__ = ["tables"]


class RandomJoins(RandomQuery):
    def on(self):
        keys = ["l.k = r.k", "l.k = r.k AND l.s = r.s", "l.k IS NOT DISTINCT FROM r.k", "l.x = r.x + 1.0", "l.x = r.x"]
        more = ["l.x BETWEEN r.x - 5 AND r.x", "abs(l.x - r.x) < 4", "r.x > 70", "l.s < 's2'", "l.x + r.x = 99"]
        return self.pick(f"{self.pick(*keys)} AND {self.pick(*more)}", f"{self.pick(*keys[:3])} AND l.x = r.x")

    def select(self, depth):
        if self.random.random() < 0.3:
            return super().select(depth)
        left, right = (f"(SELECT * FROM {self.input(depth - self.pick(0, 1, 1))}) AS {name}" for name in "lr")
        kind, negation = self.pick("INNER", "LEFT", "RIGHT", "FULL"), self.pick("", "NOT")
        where = self.pick("", "", " WHERE l.x > 30", " WHERE r.k IS NULL", " WHERE r.s = 's1' OR l.k = 2")
        among = f"FROM {right} WHERE {self.pick('r.k = l.k', 'r.k = l.k AND r.x < l.x', 'r.x = 3', 'r.s = l.s')}"
        sets = self.pick("ROLLUP (k, s)", "CUBE (k, s)", "GROUPING SETS ((k), (s), (k))", "k, ROLLUP (s)")
        return self.pick(
            f"SELECT l.k, r.x, l.s FROM {left} {kind} JOIN {right} ON {self.on()}{where}",
            f"SELECT r.k, max(l.x) OVER (PARTITION BY r.k) AS x, r.s FROM {left} {kind} JOIN {right} ON {self.on()}",
            f"SELECT k, x, r.s FROM {left} {kind} JOIN {right} USING (k, x){where}",
            f"SELECT l.k, count(*) AS x, max(m.s) AS s FROM {left}, c AS m, {right} "
            f"WHERE {self.on()} AND m.x = r.x GROUP BY l.k",
            f"SELECT k, x, s FROM {left} {self.pick('SEMI', 'ANTI')} JOIN {right} ON {self.on()}",
            f"SELECT k, x, s FROM {left} WHERE {negation} EXISTS (SELECT 1 {among}){self.pick('', ' OR k = 1')}",
            f"SELECT k, x, s FROM {left} WHERE x {negation} IN (SELECT r.x {among})",
            f"SELECT k, (SELECT {self.pick('count(*)', 'max(r.x)', 'count(r.s) + 1')} {among}) AS x, s FROM {left}",
            f"SELECT k, count(x) + 100 * grouping(s) AS x, s FROM {left} GROUP BY {sets} HAVING count(*) > 0",
            f"SELECT * FROM (SELECT k, s FROM {left} {self.pick('UNION', 'INTERSECT', 'EXCEPT')} "
            f"{self.pick('', 'ALL')} SELECT k, s FROM {right}) AS o, (SELECT 1 AS x) AS one".replace("*", "k, x, s", 1),
        )


def test_random_joins_give_duckdbs_rows(tables):
    db = duckdb.connect()
    for name, rows in tables.items():
        db.from_arrow(rows).create(name)
    compared = 0
    for seed in range(100, 400):
        sql = RandomJoins(Random(seed), tables).whole()
        with contextlib.suppress(duckdb.NotImplementedException):
            expected = as_lines(db.sql(sql).fetchall())
            assert our_rows(sql) == expected, sql
            compared += 1
    assert compared > 250


RESHAPED = [
    "SELECT k, count(*) FROM a WHERE x > 999 GROUP BY ROLLUP (k)",
    "SELECT k, s, grouping_id(), sum(x) FROM a GROUP BY k, s GROUPING SETS ((k), (k, s), ())",
    "SELECT k + 1, s, grouping(s), count(DISTINCT x) FROM a GROUP BY k + 1, s WITH CUBE",
    "SELECT * FROM a PIVOT (count(*) FOR s IN ('s1', 's2' AS two, 'none', NULL))",
    "SELECT * FROM a PIVOT (sum(x) AS total, max(x) FOR k IN (1, 2))",
    "SELECT * FROM (SELECT k, s FROM a) PIVOT (count(*) FOR (k, s) IN ((1, 's1'), (7, 's1') AS none))",
    "SELECT * FROM a UNPIVOT (v FOR name IN (k, x AS other))",
    "SELECT * FROM a UNPIVOT INCLUDE NULLS ((v, w) FOR name IN ((k, x), (x, k) AS back))",
    "SELECT * FROM a NATURAL FULL JOIN b",
    "SELECT * FROM a WHERE (k, s) NOT IN (SELECT k, s FROM b WHERE x < 9 AND k > 0 AND s > '')",
]


def test_reshaping_and_random_joins_give_sparks_rows(spillway, spark, tables):
    for name, rows in tables.items():
        spark.createDataFrame(rows).createOrReplaceTempView(name)
    for sql in RESHAPED + [RandomJoins(Random(seed), tables).select(0) for seed in range(20)]:
        assert our_rows(sql) == as_lines(spark.sql(sql).collect()), sql
    for sql in RESHAPED[3:8]:
        header = spillway("-t", "a=a.parquet", "--output-format", "tsv", sql).splitlines()[0]
        assert header.split("\t") == spark.sql(sql).columns


LARGE_ROWS = 2_400_000  # Of 140 bytes: ten times the cap.
LARGE = [
    *(f"SELECT l.id, l.s, r.id, r.s FROM l {kind} JOIN r ON l.k = r.k" for kind in ["INNER", "LEFT", "RIGHT", "FULL"]),
    *(f"SELECT * FROM l {kind} JOIN r ON l.k = r.k" for kind in ["SEMI", "ANTI"]),
    "SELECT l.id, l.s, r.id, r.s FROM l ASOF LEFT JOIN r ON l.g = r.g AND l.id > r.id",
    "SELECT l.id, l.s, r.id, r.s FROM l JOIN r ON l.id BETWEEN r.id * 2 AND r.id * 2 + 1",
    *(
        f"SELECT k, s FROM l {name} {each} SELECT k, s FROM r"
        for name in ["UNION", "INTERSECT", "EXCEPT"]
        for each in ["", "ALL"]
    ),
]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Each side has NULL keys, and a key on a fifth of its rows that the other has twice. `g` is hot on both."""
    folder = tmp_path_factory.mktemp("large")
    db = duckdb.connect(config={"temp_directory": str(folder)})
    for name, hot, other, step in [("l", -1, -2, 7919), ("r", -2, -1, 104729)]:
        key = f"CASE WHEN i < 2 THEN {other} WHEN i % 5 = 0 THEN {hot} WHEN i % 11 > 0 THEN i * {step} % 3000017 END"
        text = "repeat(md5(coalesce(k, 0)::TEXT), 4)"
        rows = f"SELECT *, {text} AS s FROM (SELECT i AS id, {key} AS k, greatest(i % 9, 6) AS g FROM range(?) t(i))"
        db.execute(f"COPY ({rows}) TO '{folder}/{name}.parquet'", [LARGE_ROWS])
        db.execute(f"CREATE VIEW {name} AS FROM '{folder}/{name}.parquet'")
    return db, ["-t", f"l={folder}/l.parquet", "-t", f"r={folder}/r.parquet"]


@pytest.mark.parametrize("sql", LARGE)
def test_both_sides_may_be_ten_times_the_cap(spillway, large, sql):
    db, names = large
    digests = []
    for cap in ["1GiB", "32MiB"]:
        spillway(*names, "-m", cap, "--keep-order", "--stats", "stats.json", "--overwrite", "-o", "out.csv", sql)
        with open("out.csv", "rb") as file:
            digests.append(hashlib.file_digest(file, "sha1").digest())
    assert digests[0] == digests[1]
    assert json.loads(Path("stats.json").read_text())["peak_memory_bytes"] <= 32 << 20
    theirs = db.sql(sql)
    columns = {f"c{i}": str(kind) for i, kind in enumerate(theirs.types)}
    ours = db.read_csv("out.csv", header=True, columns=columns)
    summary = "count(*), sum(hash(*COLUMNS(*)))"
    assert ours.aggregate(summary).fetchall() == theirs.query("q", f"SELECT {summary} FROM q").fetchall()
    Path("out.csv").unlink()
