#!/usr/bin/env bash
# Scripts from the command: the manual's nightly job, standard output, pipes, links and other runs.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

page=$(realpath "$(dirname "$0")/../../docs/nightly-job.md")

# The page's blocks are the command, the script, each night's input and output, and the folders.
test_the_nightly_job_runs_twice_for_each_of_two_days() {
    awk '/^```/ { inside = !inside; blocks += inside; next } inside { print > ("block" blocks) }' "$page"
    cp block2 nightly.sql
    local night day
    for night in 1 1 2 2; do
        day=2024-03-0$night
        mkdir -p "landing/clicks/day=$day"
        cp "block$((2 * night + 1))" "landing/clicks/day=$day/000000_0"
        assert_equal "$(day=$day PATH=${spillway%/*}:$PATH sh block1)" "$(cat "block$((2 * night + 2))")"
    done
    assert_equal "$(cd warehouse && find . -name '*.parquet' -printf '%h\n' | cut -c3- | sort)" "$(cat block7)"
    assert_equal "$("$spillway" --warehouse warehouse --no-output-header 'SELECT path FROM mart.visits ORDER BY began LIMIT 1')" '/ > /pay'
}

test_each_statement_with_rows_prints_them_and_a_plan_is_plain_text() {
    assert_equal "$("$spillway" 'SELECT 1 AS a; SET x=2; SELECT :x AS b;')" $'a\n1\nb\n2'
    local sql='SELECT id, rank() OVER (ORDER BY id) FROM range(5)'
    assert_equal "$("$spillway" "EXPLAIN $sql" | head -n 3)" "$("$spillway" --explain "$sql" | head -n 3)"
    assert_contains "$("$spillway" "EXPLAIN ANALYZE $sql")" '-> 5 rows'
}

test_a_job_is_silent_unless_progress_is_shown() {
    assert_equal "$("$spillway" --warehouse w 'INSERT INTO t SELECT 1' 2>&1)" ''
    assert_contains "$("$spillway" --warehouse w --progress 'INSERT INTO t VALUES (1), (2)' 2>&1)" '2 rows written in'
}

test_explaining_a_script_changes_no_file() {
    "$spillway" --warehouse w 'CREATE TABLE t AS SELECT 1 AS x'
    "$spillway" --warehouse w --explain 'INSERT OVERWRITE t SELECT 2; DROP TABLE t; CREATE TABLE t AS SELECT 3; INSERT INTO d.u SELECT 4' >plan
    assert_equal "$(grep -c ^statement plan) $(ls w) $("$spillway" --warehouse w 'SELECT * FROM t')" $'3 t x\n1'
}

test_a_pipe_serves_one_statement() {
    printf 'x\n1\n2\n' | assert_exit 2 'an earlier statement has read this pipe' 'SELECT * FROM stdin; SELECT * FROM stdin'
    assert_equal "$(printf 'x\n1\n2\n' | "$spillway" --spill-dir . --no-output-header '
        CREATE TEMP VIEW v AS SELECT * FROM stdin; CREATE TEMP TABLE t AS SELECT * FROM v; SELECT sum(x) FROM t; SELECT max(x) FROM t')" $'3\n2'
    assert_equal "$(ls -A)" ''
}

test_drop_follows_no_link_out_of_the_warehouse() {
    "$spillway" --warehouse far 'CREATE TABLE t AS SELECT 1'
    mkdir w
    ln -s ../far/t w/t
    ln -s ../far w/d.db
    "$spillway" --warehouse w 'DROP TABLE t; DROP TABLE d.t'
    assert_equal "$(ls far/t)" $'_SUCCESS\npart-00000.zstd.parquet'
}

test_an_overwrite_from_its_own_table_loses_no_rows_that_another_run_adds() {
    "$spillway" --warehouse w 'CREATE TABLE t AS SELECT 1L AS x'
    mkfifo pipe
    assert_exit 1 'was added after this run began' --warehouse w \
        "INSERT OVERWRITE t SELECT x FROM t UNION ALL SELECT x FROM 'pipe'" &
    exec 3>pipe
    "$spillway" --warehouse w 'INSERT INTO t SELECT 2' 3>&-
    printf 'x\n3\n' >&3
    exec 3>&-
    wait $!
    assert_equal "$("$spillway" --warehouse w --no-output-header 'SELECT sum(x) FROM t')" 3
}

test_a_script_saved_on_windows_runs() {
    printf '\xEF\xBB\xBFSET a=1;\r\nSET hivevar:b = x ;\r\n-- note\r\nSELECT :a AS a,\r\n:b AS b;\r\n' >job.sql
    assert_equal "$("$spillway" -f job.sql)" $'a,b\n1,x'
}

run_tests
