#!/usr/bin/env bash
# The limits of docs/reliability.md, from both sides, and text that must stay text.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# list COUNT PATTERN [SEPARATOR]: & in the pattern is a number from 1.
list() {
    seq "$1" | sed "s/.*/$2/" | paste -sd "${3-,}"
}

# assert_limit MOST MESSAGE WRITER: the function WRITER prints a query of the size that it is given.
assert_limit() {
    "$3" "$1" >job.sql
    "$spillway" -m 2GiB -f job.sql >/dev/null
    "$3" $(($1 + 1)) >job.sql
    assert_exit 2 "$2" -m 256MiB -f job.sql
}

long_text() { printf 'SELECT 1%*s' $(($1 - 8)) ''; }
many_keys() { echo "SELECT id FROM range(3) ORDER BY $(list "$1" 'id % &')"; }
many_names() { echo "SELECT 1 FROM range(3) WINDOW $(list "$1" 'w& AS ()')"; }
many_sorts() { echo "SELECT $(list "$1" 'rank() OVER (ORDER BY id % &)') FROM range(3)"; }
many_calls() { echo "SELECT $(list "$1" 'lag(id, &) OVER ()') FROM range(3)"; }
many_items() { echo "SELECT $(list "$1" '&')"; }
many_branches() { echo "SELECT count(*) FROM (SELECT 0 $(list $(($1 - 1)) 'UNION ALL SELECT &' ' '))"; }
many_joins() { echo "SELECT count(*) FROM range(2) r $(list "$1" 'JOIN range(2) r& ON r.id = r&.id' ' ')"; }
many_sets() { echo "SELECT count(*) FROM range(3) GROUP BY CUBE ($(list "$1" 'id + &'))"; }
many_set_keys() { echo "SELECT count(*) FROM range(3) GROUP BY ROLLUP ($(list "$1" 'id + &'))"; }
many_targets() { echo "FROM range(2) $(list "$1" "INSERT OVERWRITE DIRECTORY 'd&' SELECT id" ' ')"; }
many_views() { echo "CREATE VIEW v0 AS SELECT 1; $(seq $(($1 - 1)) | awk '{ printf "CREATE VIEW v%d AS SELECT * FROM v%d;", $1, $1 - 1 }')"; }

deep_type() { echo "SELECT CAST(NULL AS $(list "$1" 'ARRAY<' ' ') INT $(list "$1" '>' ' '))"; }
deep_value() { echo "SELECT $(list "$1" 'array(' ' ') id $(list "$1" ')' ' ') FROM range(2) ORDER BY 1"; }

test_a_query_runs_at_each_limit_and_is_refused_past_it() {
    assert_limit $((4 << 20)) 'longer than 4 MiB' long_text
    assert_limit 2000 'more than 2000 keys' many_keys
    assert_limit 2000 'more than 2000 windows' many_names
    assert_limit 1000 'more than 1000 sorts' many_sorts
    assert_limit 5000 'more than 5000 window functions' many_calls
    assert_limit 20000 'more than 20000 columns' many_items
    assert_limit 2000 'more than 2000 branches' many_branches
    assert_limit 1000 'more than 1000 subqueries, joins' many_joins
    assert_limit 200 'more than 200 INSERTs' many_targets
    assert_limit 200 'more than 200 levels' many_views
    assert_limit 12 'more than 4096 grouping sets' many_sets
    assert_limit 63 'at most 63 keys' many_set_keys
    assert_limit 48 'more than 48 levels' deep_type
    assert_limit 48 'more than 48 levels' deep_value
}

test_a_json_path_reaches_as_deep_as_json_nests() {
    local json="repeat('[', n) || 7 || repeat(']', n)" path="'\$' || repeat('[0]', n)"
    assert_equal "$("$spillway" --no-output-header "SELECT get_json_object($json, $path) FROM VALUES (200) v(n)")" 7
    assert_exit 1 'more than 200 levels' "SELECT get_json_object($json, $path) FROM VALUES (201) v(n)"
}

refuse_query() {
    cat >job.sql
    assert_exit 2 "$1" -m 256MiB -f job.sql
}

test_a_query_that_nests_or_multiplies_is_refused() {
    echo "SELECT $(list 100000 '(' ' ')" | refuse_query 'more than 200 levels'
    echo "SELECT id$(list 100000 '+ 1' ' ') FROM range(1)" | refuse_query 'more than 1000 levels'
    echo "SELECT $(list 60 'nullif(' ' ') id $(list 60 ', 5)' ' ') FROM range(1)" | refuse_query '200000 parts'
    echo "WITH a0 AS (SELECT 1), $(seq 2000 | awk '{ print "a" $1 " AS (SELECT * FROM a" $1 - 1 ")" }' | paste -sd,)
        SELECT * FROM a2000" | refuse_query 'more than 1000 subqueries'
    # Here each WITH is bound on its own, but rows would still be pulled through all of them.
    echo "WITH a0 AS (SELECT 1), $(seq 1500 | awk '{ print "a" $1 " AS (SELECT * FROM a" $1 - 1 ")" }' | paste -sd,)
        SELECT * FROM a0 $(list 1500 'UNION ALL SELECT * FROM a&' ' ')" | refuse_query 'more than 1000 subqueries'
}

test_a_file_past_a_limit_is_refused_in_the_least_memory() {
    { list 20000 'c&' && list 20000 1; } >t.csv
    assert_equal "$("$spillway" -m 256MiB "SELECT c20000 FROM 't.csv'" | xargs)" 'c20000 1'
    list 20001 'c&' >t.csv
    assert_exit 1 'the limit is 20000' -m 32MiB "SELECT c1 FROM 't.csv'"
    echo "{\"a\":$(list 200 '[' ' ')$(list 200 ']' ' ')}" >t.jsonl
    "$spillway" -m 32MiB "SELECT * FROM 't.jsonl'" >/dev/null
    echo "{\"a\":$(list 100000 '[' ' ')" >t.jsonl
    assert_exit 1 'nests too deeply' -m 32MiB "SELECT * FROM 't.jsonl'"
    list 10001 '{"k&":1}' '\n' >t.jsonl
    assert_exit 1 'more than 10000 different keys' -m 32MiB "SELECT * FROM 't.jsonl'"
}

test_a_file_that_claims_or_expands_to_a_huge_size_gets_no_such_memory() {
    printf 'PAR1\0\0\0\0\xff\xff\xff\x7fPAR1' >t.parquet
    assert_exit 1 'claims to be longer than the file' -m 32MiB "SELECT * FROM 't.parquet'"
    printf '\x28\xb5\x2f\xfd\0\xa8\x21\0\0a\n1\n' >t.csv.zst # It asks for a window of 2 GiB.
    assert_exit 1 'a window of 2.0 GiB' -m 32MiB "SELECT * FROM 't.csv.zst'"
    head -c 20000000 /dev/zero | tr '\0' x | gzip >member.gz
    { echo a | gzip && list 60 member.gz '\n' | xargs cat; } >t.csv.gz
    assert_exit 1 'over 1 GiB long' -m 32MiB "SELECT * FROM 't.csv.gz'"
}

test_control_characters_in_paths_names_and_values_reach_no_terminal() {
    local name=$'a\e[2J\xc2\x9bb' printed
    printf '%s,n\n%s,1\n%s,2,3\n' "$name" "$name" "$name" >"$name.csv"
    printed=$(
        "$spillway" "SELECT * FROM '*.csv'" 2>&1 >/dev/null || true
        "$spillway" --rejects "$name.bad" --output-format table "SELECT * FROM '*.csv'" 2>&1
        "$spillway" --explain --rejects bad "SELECT * FROM '*.csv'" 2>&1
    )
    assert_contains "$printed" 'a\x1B[2J\xC2\x9Bb.csv'
    assert_contains "$printed" 'see a\x1B[2J\xC2\x9Bb.bad'
    [[ $printed != *$'\e'* && $printed != *$'\xc2\x9b'* ]] || fail "$(cat -v <<<"$printed")"
}

test_a_partition_value_stays_inside_the_folder() {
    printf 'k,n\n../x,1\n/a/b,2\n..,3\n' >t.csv
    mkdir deep
    "$spillway" -o deep/out --partition-by k "SELECT * FROM 't.csv'"
    assert_equal "$(find . -name '*.parquet' -printf '%h\n' | LC_ALL=C sort | xargs)" \
        './deep/out/k=%2Fa%2Fb ./deep/out/k=.. ./deep/out/k=..%2Fx'
    assert_equal "$("$spillway" "SELECT k, n FROM 'deep/out' ORDER BY n")" "$(<t.csv)"
}

test_formulas_are_guarded_only_on_request() {
    local sql="SELECT '=1+\"2\"' AS \`@a\`, ' -3' b, -4 c, 'x=5' d, '+a long string, too' e"
    assert_equal "$("$spillway" "$sql")" $'@a,b,c,d,e\n"=1+""2""", -3,-4,x=5,"+a long string, too"'
    assert_equal "$("$spillway" --guard-formulas "$sql" | tr "'" '^')" \
        $'"^@a",b,c,d,e\n"^=1+""2""","^ -3",-4,x=5,"^+a long string, too"'
    assert_exit 2 'not for parquet output' --guard-formulas -o out.parquet "$sql"
}

run_tests
