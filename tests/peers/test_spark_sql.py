"""The same SQL gives the same values and types in Spark, in a zone whose clocks change."""

import math
import re
from pathlib import Path
from random import Random

import pytest
from nesting import LEAVES, WINDOW_CLAUSE, nested

ZONE = "America/New_York"
ROWS = """
SELECT id, CAST(id % 3 AS INT) AS k,
       element_at(array(0, 1, -1, 7, -15, 25, 1250, -32, NULL), int(id % 9) + 1) AS i,
       element_at(array(0D, 2.5D, -2.5D, 1e15D, -0.125D, 1234.5678D, 0.15D, 1e-7D,
                        double('NaN'), double('inf'), NULL), int(id % 11) + 1) AS x,
       CAST(element_at(array(0, 2.5, -2.5, 999.995, -0.125, 14.449, NULL), int(id % 7) + 1) AS DECIMAL(6,3)) AS m,
       element_at(array('', 'a', ' two words ', 'a,b,,c', 'Straße ÉÈ', 'ΟΔΟΣ', 'ab12cd345', '日本語のテキスト', 'xxyxx',
                        'a long string, of more than twelve bytes', 'tab\\t', '😀 ok', NULL), int(id % 13) + 1) AS s,
       CAST(element_at(array('2024-02-29', '2023-01-31', '2021-01-03', '2024-12-30', '1969-12-31', '1900-03-01',
                             '2024-03-10', NULL), int(id % 8) + 1) AS DATE) AS d,
       timestamp_micros(element_at(array(1710050000, 1710136400, 1709963600, 1730610000, 1730523600, 1730696400,
                                         1711843200, -86400, 4102444800, NULL), int(id % 10) + 1) * 1000000
                        + id * 53 % 17 * 601000123) AS ts
FROM range(0, 600, 1, 1)"""

SCALARS = {
    "conditions": """coalesce(i, m, 0); nvl(x, i); ifnull(s, 'none'); nullif(i, 7); if(i > 0, m, i); isnull(s)
        isnotnull(x); isnan(x); greatest(i, m, 1); least(x, i); greatest(s, 'b'); least(d, ts)""",
    "numbers": """abs(i); abs(m); abs(x); sign(m); sign(x); round(m); round(m, 2); round(m, -1); round(m, 5)
        round(i, -1)
        round(x); round(x, 1); round(x, -2); round(float(x), 2); floor(m); ceil(m); floor(x); ceil(x); floor(i)
        ceil(m, 1); floor(m, -1); sqrt(x); sqrt(i); exp(m); ln(x); ln(i); power(x, i); power(2, m); pmod(i, 4)
        pmod(i, -4); pmod(m, 2); pmod(x, 0.75); pmod(id, 7); round('2.5'); abs(ts - d)
        m / 3; m / (1 + 2); m * CAST(3 AS INT); pmod(m, abs(2)); NULL + NULL; m - -NULL; -(NULL + INTERVAL 1 DAY)""",
    "text": """concat(s, '-', i); concat_ws(',', s, i, d); concat_ws(s, 'a', NULL, 'b'); length(s); length(i); lower(s)
        upper(s); substr(s, 2); substr(s, i, 3); substr(s, -3, 2); substring(s, 0, k); substring(s FROM 2 FOR 3)
        substr(s, 2, i); trim(s); ltrim(s); rtrim(s); trim(BOTH 'x' FROM s); trim(LEADING 'xa' FROM s)
        trim(TRAILING FROM s); lpad(s, 9); lpad(s, i % 40, 'é-'); rpad(s, 5, ''); rpad(i, 6, '0'); replace(s, 'x')
        replace(s, ',', ', '); replace(s, '', '-'); split_part(s, ',', 2); split_part(s, ',', -1); split_part(s, '', 1)
        split_part(s, 'x', 9); regexp_extract(s, '([a-z]+)([0-9]*)'); regexp_extract(s, '([a-z]+)([0-9]+)?', 2)
        regexp_extract(s, '.', 0); regexp_replace(s, '([a-z])([0-9])', '$2$1')
        regexp_replace(replace(s, '😀'), 'x*', '-')
        regexp_replace(s, r'\\s+', '_', 2); regexp_replace(s, '^.', r'\\$'); md5(s); md5(concat_ws('|', s, i))""",
    "literals": """s = "a"; concat("it's ", s, "\\t"); '\\U0001F600' || s; lpad(binary(s), 9)
        rpad(binary(s), 20, X'FF00')
        lpad(binary(s), 9, '-'); +string(i); try_cast(i || 'd' AS DOUBLE); try_to_timestamp(string(id * 7), 'Hmm')
        try_to_timestamp(string(id * 397), 'yMMdd'); try_to_timestamp(id % 30 || ' PM', 'H a')
        try_to_timestamp(id || ' 2', 'D M'); date_format(d, 'F G')""",
    "calendar": """year(d); quarter(d); month(ts); weekofyear(d); day(ts); dayofmonth(d); dayofweek(d); dayofyear(ts)
        hour(ts)
        minute(ts); second(ts); hour(d); extract(YEAR FROM ts); extract(WEEK FROM d); extract(DOW FROM d)
        extract(DOW_ISO FROM d); extract(SECOND FROM ts); extract(YEAROFWEEK FROM d); extract(HOUR FROM ts - d)
        date_part('doy', d); datediff(ts, d); date_add(d, i); date_sub(ts, 3); add_months(d, i); last_day(ts)
        months_between(ts, d); months_between(d, '2023-02-28'); months_between(ts, '2020-01-15 10:00:00', false)
        trunc(d, 'MM'); trunc(d, 'week'); trunc(ts, 'quarter'); trunc(d, 'day'); date_trunc('year', d)
        date_trunc('week', ts); date_trunc('DAY', ts); date_trunc('hour', ts); date_trunc('millisecond', ts)""",
    "zones": """ts + INTERVAL 1 DAY; ts - INTERVAL 1 DAY; ts + INTERVAL 23 HOURS; ts - INTERVAL 36 HOURS
        ts + INTERVAL 8 MONTHS
        ts - d; ts - TIMESTAMP '2024-03-09 12:00:00'; d + INTERVAL 3 HOURS; CAST(ts AS STRING); CAST(ts AS DATE)
        CAST(d AS TIMESTAMP); CAST(CAST(ts AS STRING) AS TIMESTAMP); CAST(ts AS TIMESTAMP_NTZ); CAST(ts AS BIGINT)
        CAST(CAST(ts AS TIMESTAMP_NTZ) + INTERVAL 1 HOUR AS TIMESTAMP); ts > d; ts < '2024-11-03 01:30:00'
        from_utc_timestamp(ts, 'Europe/London'); to_utc_timestamp(ts, 'America/Los_Angeles')
        from_utc_timestamp(ts, '+05:30'); to_utc_timestamp(d, 'Australia/Lord_Howe'); from_utc_timestamp(ts, 'PST')""",
    "time_text": """to_date(ts); to_date(CAST(ts AS STRING)); to_date(date_format(d, 'dd/MM/yyyy'), 'dd/MM/yyyy')
        to_timestamp(d)
        to_timestamp('2024-03-10 02:30:00'); to_timestamp('2024-01-02T03:04:05.5+01:00'); to_timestamp(i)
        to_timestamp(date_format(ts, 'yyyyMMdd HHmmss'), 'yyyyMMdd HHmmss'); try_to_timestamp(s)
        to_timestamp('3 Feb 2024 01:05 PM', 'd MMM yyyy hh:mm a'); unix_timestamp(ts); unix_timestamp(d)
        unix_timestamp('2024-07-01 12:00:00'); unix_timestamp('01.07.2024', 'dd.MM.yyyy'); from_unixtime(i * 100000)
        from_unixtime(unix_timestamp(ts), 'yyyy-MM-dd HH'); date_format(ts, 'yy-M-d H:m:s.SSS')
        date_format(ts, 'EEEE, MMMM d'); date_format(d, 'E MMM D Q'); date_format(ts, 'h:mm a XXX Z')
        date_format(ts, 'yyyy-MM-dd\\'T\\'HH:mm:ss.SSSSSS')""",
}

AGGREGATES = """count(s); count_if(i > 0); sum(i); sum(m); avg(m); avg(i); min(s); max(ts); min_by(s, id)
        max_by(d, -id)
    bool_and(i > 0); bool_or(i > 100); bit_and(i); bit_or(id); bit_xor(i); stddev(m); stddev_pop(i); variance(i)
    var_pop(m); covar_samp(i, m); covar_pop(id, i); regr_slope(m, id); regr_intercept(m, id); percentile(m, 0.3)
    percentile_approx(i, 0.5, 100000); avg(ts - d); regr_count(i, m); regr_avgx(i, m); regr_sxx(i, m); regr_sxy(i, m)
    any(i > 100); try_sum(i); try_avg(m); avg(ts); percentile(i, array(0.5, 0.75))"""
ONLY_IN_GROUPS = """count(DISTINCT s); count(DISTINCT i, d); sum(DISTINCT m); avg(DISTINCT i); median(m); corr(id, m)
    sum(i) FILTER (WHERE m > 0); percentile_cont(0.25) WITHIN GROUP (ORDER BY i DESC)
    percentile_disc(0.75) WITHIN GROUP (ORDER BY m); skewness(m); kurtosis(i); regr_r2(m, id); mode(i, true)
    sort_array(collect_list(m)); sort_array(collect_set(s))"""
# Spark fails on these beside DISTINCT.
IN_AN_ORDER = "mode() WITHIN GROUP (ORDER BY s DESC); listagg(s, '|') WITHIN GROUP (ORDER BY i DESC, id)"
VALUES = """first(i, true); last(s, true); first_value(m) IGNORE NULLS; last_value(d); nth_value(i, 3) IGNORE NULLS"""


PATTERNS = r"""[\w-.]+ \p{Punct}|\u65e5 \p{Alpha}+ \P{Lower} [^\p{L}\s] \p{IsGreek} \p{InHiragana} (?i)stra.e|é (?iu)é|ς
    \b\w \w+\B .$ (?m)^. (?s).\Z \R \sb \h+ (?x)a\ l#comment \Qb,\E+ (?i)(.)\1 \G[ax] [^\u0000-\uFFFF] (?<=\d)\D
    (?<x>x)y\k<x> .*?o []a] \0141|\x62|\cI x{1,2}+"""


def split(text):
    return re.split(r"; |\n +", text)


def agree(ours, theirs):
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(ours) and math.isnan(theirs))
    return ours == theirs


@pytest.fixture
def compare(spillway, spark, tmp_path):
    """Checks a select list, whose rows `key` tells apart. Spark reads the result, so it names both engines' types."""
    spark.sql(ROWS).write.parquet(str(tmp_path / "t"))
    spark.read.parquet(str(tmp_path / "t")).createOrReplaceTempView("t")

    def run(expressions, rest="", key="id"):
        items = ", ".join(f"{expression} AS c{i}" for i, expression in enumerate(expressions))
        sql = f"SELECT {key} AS key, {items} FROM t {rest}"
        spillway("-t", "t=t", "--time-zone", ZONE, "-m", "128MiB", "-o", "out.parquet", sql)
        expected, result = spark.sql(sql), spark.read.parquet(str(tmp_path / "out.parquet"))
        faults = {}
        for i, (ours, theirs) in enumerate(zip(result.schema[1:], expected.schema[1:], strict=True)):
            if ours.dataType.simpleString() != theirs.dataType.simpleString():
                faults[expressions[i]] = (ours.dataType, theirs.dataType)
        for ours, theirs in zip(
            result.sort("key").toArrow().to_pylist(), expected.sort("key").toArrow().to_pylist(), strict=True
        ):
            for i, expression in enumerate(expressions):
                if not agree(ours[f"c{i}"], theirs[f"c{i}"]):
                    faults.setdefault(expression, (ours["key"], ours[f"c{i}"], theirs[f"c{i}"]))
        assert not faults, "\n".join(map(str, faults.items()))

    return run


@pytest.mark.parametrize("group", SCALARS)
def test_scalar_functions(compare, group):
    compare(split(SCALARS[group]))


def test_regular_expressions(compare):
    text = "concat(s, if(k = 0, '\\r\\nb\\n', ''))"
    patterns = [f"r'{pattern}'" for pattern in re.split(r"(?<!\\)\s+", PATTERNS)]
    by_row = " ".join(f"WHEN {i} THEN {pattern}" for i, pattern in enumerate(patterns))
    patterns.append(f"CASE id % {len(patterns)} {by_row} END")
    compare([f"regexp_replace({text}, {pattern}, '<$0>')" for pattern in patterns])


@pytest.mark.parametrize("kind", LEAVES)
def test_nested_expressions(compare, kind):
    random = Random(kind)
    compare([nested(random, kind, 3) for _ in range(40)], WINDOW_CLAUSE)


def test_aggregates_in_groups(compare):
    compare(split(AGGREGATES) + split(ONLY_IN_GROUPS), "GROUP BY id % 50", key="id % 50")


def test_aggregates_with_an_order(compare):
    compare(split(IN_AN_ORDER), "GROUP BY id % 50", key="id % 50")


@pytest.mark.parametrize(
    "window",
    [
        "PARTITION BY k ORDER BY id ROWS BETWEEN 4 PRECEDING AND 2 FOLLOWING",
        "ORDER BY ts RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT ROW",
        "ORDER BY d DESC RANGE BETWEEN INTERVAL 11 MONTHS PRECEDING AND INTERVAL 12 MONTHS FOLLOWING",
    ],
)
def test_aggregates_in_frames(compare, window):
    calls = split(AGGREGATES) + (split(VALUES) if "ROWS" in window else [])
    # Around a change of the clocks "a day before" steps back, which Spark's frames cannot follow.
    steady = "WHERE id % 10 NOT IN (1, 3)" if "DAY" in window else ""
    compare([f"{call} OVER w" for call in calls], f"{steady} WINDOW w AS ({window})")


def test_recipes_give_the_rows_shown(spark, tmp_path):
    manual = Path(__file__).parents[2] / "docs" / "recipes.md"
    table, *blocks = re.findall(r"```\w+\n(.*?)```", manual.read_text(), re.DOTALL)
    (tmp_path / "events.csv").write_text(table)
    spark.read.csv(str(tmp_path / "events.csv"), header=True, inferSchema=True).createOrReplaceTempView("events")
    recipes = [pair for pair in zip(blocks[::2], blocks[1::2], strict=True) if not re.search("QUALIFY|ASOF", pair[0])]
    assert len(recipes) >= 9
    for sql, rows in recipes:
        result = spark.sql(re.sub(r"count\(DISTINCT (\w+)\)( OVER .*\))", r"size(collect_set(\1)\2)", sql))
        texts = result.select([result[name].cast("string") for name in result.columns]).collect()
        assert [",".join(value or "" for value in row) for row in [result.columns, *texts]] == rows.splitlines()
