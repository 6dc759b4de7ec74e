"""Functions give Spark's values and types on rows of awkward arguments, and fail on the rows where it fails."""

import json
import math
import re
import subprocess

import pytest
from conftest import PROGRAM
from pyspark.sql import Column
from pyspark.sql import functions as F

ZONE = "America/New_York"
COLUMNS = {
    "i": "0, 1, -1, 2, 7, -15, 64, 1250, -32, 3, NULL",
    "l": "0L, 1L, -1L, 9223372036854775807L, -9223372036854775808L, 4294967296L, 255L, -70000L, NULL",
    "x": "0D, 2.5D, -2.5D, 1e15D, -0.125D, 1234.5678D, 0.5D, 1e-7D, -0D, 1D, double('NaN'), double('inf'), NULL",
    "m": "0.000, 2.500, -2.500, 999.995, -0.125, 14.449, NULL",
    "s": r"""'', 'a', ' two words ', 'a,b,,c', 'Straße éÈ', 'ΟΔΟΣ', 'ab12cd345', '日本語のテキスト', 'xxyxx', 'Tymczak',
        'a long string, of more than twelve bytes', 'k:1,j:2,z', '😀 ok', 'a%20b+c', 'YWJj', '79927398713', NULL""",
    "s2": "'', 'ab12cd345', 'Straße éÈ', '日本語', NULL",  # Java counts two for a character beyond U+FFFF.
    "n": """'0', '12', '-12', '1,234.50', '$12.3', ' 7', '12-', '<5>', '0012', '.5', 'ff', '+3', '', '1234567', '1.',
        '18446744073709551616', '12,34', '99.999', NULL""",
    "d": "DATE '2024-02-29', DATE '2023-01-31', DATE '2021-01-03', DATE '1969-12-31', DATE '2024-03-10', NULL",
    "ts": """TIMESTAMP '2024-03-10 01:30:00', TIMESTAMP '2024-03-09 02:30:00.5', TIMESTAMP '2024-11-03 03:00:00',
        TIMESTAMP '1969-12-31 18:59:59.999999', TIMESTAMP '2023-01-31 23:59:00', TIMESTAMP '2100-01-01', NULL, NULL""",
    "a": "array(), array(1), array(3, 1, 2, 1), array(NULL), array(7, NULL, -15, NULL, 7), array(2, 3), NULL",
    "b": "array(), array(1, 7), array(NULL, 2), array(0, 0, 0), NULL",
    "w": "array(), array(''), array('b', NULL, 'a', 'a string of more than twelve bytes'), array('a', 'é'), NULL",
    "f": "array(0D, -0D), array(double('NaN'), 1.5D, double('NaN')), array(double('-inf'), NULL), NULL",
    "p": "named_struct('u', 1, 'v', 'a'), named_struct('u', NULL, 'v', ''), named_struct('u', 1, 'v', NULL), NULL",
    "h": "map(), map('a', 1), map('b', NULL, 'a', 7, '', 2), map('xxyxx', 3), NULL",
    "j": r"""'{"a":1,"b":"x"}', '{"a":{"b":[1,2.50,{"c":null}]},"b":true}', '[1,2,[3]]', '[{"a":1},{"a":"2"},{}]', '',
        '{"a":null}', '{"a":"\\u00e9\\n\\"","a b":1e3}', '{"a":1', 'null', '7', '{"a":[[1,2],[3]],"b":[]}', '[]',
        ' { "b" : { "x" : "y" } , "a" : 1.5 } ', '{"a":1,"a":2}', '{"a":99999999999,"b":2}', "{'a':3}", '"s"',
        '{"a":[{"b":1},{"b":[2,3]},{"c":4}]}', '{"a":"12","b":"2024-01-02"}', '{"a":1} x', '{"A":1}', '{}', NULL""",
    "u": """'https://u:p@ex.test:80/a/b?x=1&y=%20&x=2#f', 'http://ex.test', 'ex.test/p?x', 'mailto:a@ex.test', '',
        'http://[::1]/?x=', 'http://a b/', 'file:///tmp/x', 'http://a_b.test/p', '//ex.test/?ax=1&x=3', NULL""",
}
EXPRESSIONS = {
    "numbers": """acos(x); acosh(x); asin(x); asinh(m); atan(x); atan2(x, i); atanh(x); cbrt(x); cos(m); cosh(m); cot(m)
        csc(m); sec(m); sinh(m); tanh(x); degrees(x); radians(m); expm1(m); hypot(x, i); log(x); log(i + 0.5, x)
        log10(x); log2(i); log1p(x); rint(x); bround(x); bround(m, 2); bround(i, -1); bround(x, 2); factorial(i)
        mod(i, 4); nanvl(x, i); negative(m); width_bucket(x, 0, 10, 5); width_bucket(m, 10, -3, i); try_add(l, i)
        try_subtract(l, i); try_multiply(l, i); try_divide(m, i); try_mod(l, i); nullifzero(m); zeroifnull(m)
        nvl2(s, i, m); equal_null(i, l); decode(i, 1, 'one', NULL, 'none', 'other'); elt(i, s, n)""",
    "bits": """i & l; i | 5; i ^ l; ~i; shiftleft(i, i); shiftright(l, i); shiftrightunsigned(i, 1)
        shiftrightunsigned(l, i); shiftleft(l, i); bit_count(i); bit_count(l); bit_get(l, i); bin(l); bin(i); hex(l)
        hex(i); hex(s); hex(unhex(n)); conv(n, 10, 16); conv(n, 16, -10); conv(n, 10, i); conv(l, 10, 2)
        conv(n, i, 10)""",
    "hashes": """hash(i); hash(l, s); hash(x); hash(float(x)); hash(m); hash(CAST(m AS DECIMAL(30,3))); hash(d, ts)
        hash(a, w); hash(p); hash(f); hash(i > 0, binary(s)); hash(ts - d); hash(tinyint(i % 9)); xxhash64(i)
        xxhash64(l, s); xxhash64(x, float(x)); xxhash64(m, CAST(m AS DECIMAL(30,3))); xxhash64(d, ts, a, w, p, f)
        xxhash64(i > 0, ts - d); crc32(s); sha1(s); sha2(s, 256); sha2(s, 512); sha2(s, 224); sha2(s, 384)
        sha2(s, i)""",
    "text": """ascii(s); chr(i); chr(l); bit_length(s); octet_length(s); btrim(s, 'xa'); contains(s, 'x')
        startswith(s, n); endswith(s, 'c'); find_in_set('b', s); find_in_set('', s); initcap(s); instr(s, 'x')
        instr(s, ''); locate('x', s, i); locate('', s, i); position('の' IN s); left(s, i); right(s, i)
        levenshtein(s, n); levenshtein(s, 'a', 3); luhn_check(s); mask(s); mask(s2, NULL, 'q', NULL, '*')
        overlay(s, '__', i); overlay(s PLACING 'é' FROM 2 FOR i); quote(s); repeat(s, i % 5); reverse(s); soundex(s)
        space(i % 9); substring_index(s, ',', i); substring_index(s, 'xx', -1); translate(s, 'axé,', 'AY')
        split(s, ','); split(s, ',', i); split(s, ''); split(s2, '[0-9]*'); split(s, '', 2); str_to_map(s)
        str_to_map(s, ',', ':'); s ILIKE '%STR%'; s LIKE ANY ('a%', n); s NOT LIKE ALL ('a%', '%c')
        regexp_count(s, '[a-c]'); regexp_extract_all(s, '([a-z])([0-9])?', 2); regexp_instr(s, '[0-9]+')
        regexp_substr(s, 'x+y?'); base64(s); base64(repeat(s, 5)); hex(unbase64(s)); hex(try_to_binary(s, 'base64'))
        hex(try_to_binary(n)); hex(encode(s, 'UTF-16')); hex(encode(s, 'ISO-8859-1'))
        decode(encode(s, 'UTF-16LE'), 'UTF-16LE')""",
    "formats": """format_number(x, 2); format_number(m, i % 5); format_number(l, 0); format_number(m, '#,##0.0#')
        format_string('%d|%5d|%-5d|%05d|%,d|%x|%+d', i, i, i, i, l, l, i); format_string('%s %10s %.2s', m, s2, s2)
        format_string('%.2f %10.1f %e %,.0f', x, x, x, x); format_string('%2$s %1$b %%', i > 0, x)
        to_char(m, '999.999'); to_char(m, '000D00S'); to_char(m, '$9,999.999'); to_char(i, '9,999MI'); to_char(i, 'S99')
        to_char(m, '999.999PR'); to_char(i, 'S9,999'); to_char(m, 'MI$999.999'); to_char(m, 'S990.000')
        to_char(m, 'S999.999'); to_char(i, '0000'); to_char(d, 'yyyy/MM'); try_to_number(n, '999')
        try_to_number(n, '9,999.99'); try_to_number(n, '$99.9'); try_to_number(n, 'S999'); try_to_number(n, '99MI')
        try_to_number(n, '9PR'); try_to_number(n, '0000'); to_number(n, '9999.99')""",
    "time": """dayname(d); monthname(ts); weekday(d); next_day(d, 'TU'); date_from_unix_date(i); unix_date(d)
        unix_seconds(ts); unix_millis(ts); unix_micros(ts); timestamp_seconds(m); timestamp_seconds(i)
        timestamp_millis(i); timestamp_micros(i); make_date(2024, i, 29); make_timestamp(2024, 3, 10, i, 30, m)
        try_make_timestamp(2024, i, 1, 0, 0, 60, 'Asia/Tokyo'); make_timestamp_ntz(i, 1, 2, 3, 4, 5)
        make_dt_interval(i, 1, 2, m) + ts; d + make_ym_interval(1, i); convert_timezone('UTC', 'Asia/Tokyo', ts)
        timestampadd(MONTH, i, ts); timestampadd(HOUR, i, ts); timestampadd(DAY, i, ts); dateadd(WEEK, i, d)
        timestampdiff(MONTH, d, ts); timestampdiff(DAY, ts, d); timestampdiff(HOUR, d, ts); datediff(YEAR, d, ts)
        timestampdiff(MILLISECOND, ts, d); timestampdiff(QUARTER, ts, d); to_unix_timestamp(ts); to_timestamp_ntz(d)""",
    "arrays": """a[i]; get(a, i); element_at(a, i); try_element_at(a, nullif(i, 0)); array(i, m); array_append(a, i)
        array_prepend(w, s); array_compact(a); array_contains(a, i); array_contains(f, x); array_distinct(a)
        array_except(a, b); array_intersect(a, b); array_union(a, b); arrays_overlap(a, b); array_insert(a, i % 9, 5)
        array_join(w, '-'); array_join(w, s, '?'); array_max(f); array_min(w); array_position(a, i); array_remove(a, i)
        array_repeat(s, i % 4); array_sort(a); sort_array(w); sort_array(f, false); arrays_zip(a, w); concat(a, b)
        flatten(array(a, b)); reverse(a); slice(a, i, 2); slice(a, -2, i); concat_ws('-', w, s); int(size(a))
        sequence(1, i % 9); sequence(i % 9, 3, 2); sequence(d, d + 70, INTERVAL 1 MONTH); sequence(d, d - 2)
        sequence(ts, ts + INTERVAL 2 DAYS, INTERVAL 1 DAY); sequence(ts, ts + INTERVAL 3 HOURS, INTERVAL 1 HOUR); a = b
        a < b; a <=> b; f = reverse(f); greatest(a, b); a IN (b, array(1)); coalesce(a, array(m))
        CAST(a AS ARRAY<STRING>); try_cast(w AS ARRAY<INT>); CAST(array(n) AS ARRAY<INT>); array(p, p).v""",
    "lambdas": """transform(a, v -> v + i); transform(w, (v, k) -> v || k); filter(a, v -> v > i)
        filter(a, (v, k) -> k > 0); exists(a, v -> v > 2); forall(a, v -> v > 0); zip_with(a, w, (v, t) -> t || v)
        aggregate(a, 0, (sum, v) -> sum + v); reduce(w, s, (t, v) -> concat_ws('.', t, v), t -> upper(t))
        transform(a, v -> filter(b, e -> e > v)); array_sort(array_compact(a), (v, e) -> e - v)
        map_filter(h, (k, v) -> v > 1); transform_keys(h, (k, v) -> k || '!'); transform_values(h, (k, v) -> v * m)
        map_zip_with(h, map('a', i, 'q', 0), (k, v, e) -> v + e); transform(a, v -> if(v = 1, 0, 10 DIV (v - 1)))""",
    "maps_and_structs": """h[s]; element_at(h, 'a'); map_keys(h); map_values(h); map_entries(h); map_contains_key(h, s)
        map(id, i); map_concat(h, map(string(id), i)); map_from_arrays(array(id, -1), array(s, n))
        CAST(h AS MAP<STRING, DOUBLE>); p.u; struct(i, s); named_struct('q', p, 'r', a).q.v; p = struct(1, 'a')
        p < named_struct('u', i, 'v', s); (i, s) IN ((1, 'a'), (0, '')); CAST(p AS STRUCT<y: STRING, z: STRING>)""",
    "json": """get_json_object(j, '$'); get_json_object(j, '$.a'); get_json_object(j, '$.b')
        get_json_object(j, '$.a.b[1]'); get_json_object(j, '$[*].a'); get_json_object(j, '$.a[*].b')
        get_json_object(j, '$[2][0]'); get_json_object(j, "$['a b']"); get_json_object(j, '$.a[*][*]')
        get_json_object(j, '$.a[0][*]'); get_json_object(j, '$[*]'); get_json_object(j, s); json_array_length(j)
        json_object_keys(j); from_json(j, 'a INT, b STRING'); from_json(j, 'a DOUBLE, b DATE')
        from_json(j, 'ARRAY<STRUCT<a: STRING>>'); from_json(j, 'MAP<STRING, STRING>')
        from_json(j, 'a ARRAY<ARRAY<BIGINT>>'); from_json(j, 'a DECIMAL(9,2)'); to_json(p); to_json(h); to_json(f)
        to_json(struct(x, m, d, ts, s, w, binary(s) AS y))""",
    "urls": """try_parse_url(u, 'HOST'); parse_url(u, 'PATH'); try_parse_url(u, 'QUERY'); try_parse_url(u, 'QUERY', 'x')
        try_parse_url(u, 'REF'); try_parse_url(u, 'PROTOCOL'); try_parse_url(u, 'FILE'); try_parse_url(u, 'AUTHORITY')
        try_parse_url(u, 'USERINFO'); url_encode(s); url_encode(u); url_decode(s)
        try_url_decode(u || '%' || ltrim('+', n))""",
}


@pytest.fixture(scope="module")
def table(spark, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("functions") / "t")
    picks = [
        f"get(array({values}), int(pmod(hash(id, '{name}'), size(array({values}))))) AS {name}"
        for name, values in COLUMNS.items()
    ]
    spark.range(0, 500, 1, 1).selectExpr("id", *picks).write.parquet(path)
    return path


def tried(spark, expression):
    """A struct of the value as text, or NULL where Spark fails."""
    sql = spark._jvm.org.apache.spark.sql
    parsed = spark._jsparkSession.sessionState().sqlParser().parseExpression(f"struct(CAST({expression} AS STRING))")
    return Column(sql.classic.ExpressionUtils.column(sql.catalyst.expressions.TryEval(parsed)))


def run(table, sql, *options):
    command = [PROGRAM, "--time-zone", ZONE, "--double-quotes", "strings", "-t", f"t={table}", *options, sql]
    return subprocess.run(command, capture_output=True, text=True)


def agree(ours, theirs):
    if ours == theirs or ours is None or theirs is None:
        return ours == theirs
    return all(re.fullmatch(r"-?\d+\.\d{9,}(E-?\d+)?", text) for text in (ours, theirs)) and math.isclose(
        float(ours), float(theirs), rel_tol=1e-12
    )


def type_name(text):
    return re.sub(r"[ `]", "", text.lower()).replace("varchar", "string").replace("_ntz", "")


def differences(table, expression, rows, theirs, their_type):
    failing = [str(row.id) for row, value in zip(rows, theirs, strict=True) if value is None]
    sql = f"SELECT id, CAST({expression} AS STRING) AS v FROM t WHERE id NOT IN ({', '.join(['-1', *failing])})"
    done = run(table, sql, "--output-format", "jsonl")
    if done.returncode:
        yield done.stderr
        return
    names = [name for name in COLUMNS if re.search(rf"\b{name}\b", expression)]
    for ours in map(json.loads, done.stdout.split("\n")[:-1]):
        if not agree(ours.get("v"), expected := theirs[ours["id"]][0]):
            yield f"{ours.get('v')!r}, not {expected!r}, for {[rows[ours['id']][name] for name in names]}"
    for number in failing[:12]:
        if (done := run(table, f"SELECT {expression} AS v FROM t WHERE id = {number}")).returncode != 1:
            yield f"{done.stdout!r}, not a failure, for {[rows[int(number)][name] for name in names]}"
    plan = run(table, f"SELECT {expression} AS v FROM t", "--explain").stdout
    if type_name(our_type := re.search(r"^write +v (.*)", plan, re.MULTILINE)[1]) != type_name(their_type):
        yield f"the type {our_type}, not {their_type}"


@pytest.mark.parametrize("group", EXPRESSIONS)
def test_values_types_and_failures_are_sparks(spark, table, group):
    expressions = re.split(r"; |\n +", EXPRESSIONS[group])
    frame = spark.read.parquet(table)
    rows = frame.select("id", *(F.col(name).cast("string") for name in COLUMNS)).collect()
    found = []
    for expression in expressions:
        theirs = [row[0] for row in frame.select(tried(spark, expression)).collect()]
        their_type = frame.selectExpr(expression).schema[0].dataType.simpleString()
        distinct = dict.fromkeys(differences(table, expression, rows, theirs, their_type))
        found += [f"{expression}: {difference}" for difference in list(distinct)[:4]]
    assert not found, "\n".join(found)
