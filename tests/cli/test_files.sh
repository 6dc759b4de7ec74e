#!/usr/bin/env bash
# What only a whole process shows: pipes, descriptors, terminals and signals.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

test_every_format_passes_through_a_pipe() {
    local format compression rows
    for format in csv tsv hive jsonl parquet; do
        for compression in none gzip zstd; do
            rows=$("$spillway" --output-format $format --compression $compression "SELECT id, 'x' AS s FROM range(2)" |
                "$spillway" --no-output-header 'SELECT * FROM stdin')
            assert_equal "$rows" $'0,x\n1,x'
        done
    done
}

test_gzips_own_files_go_both_ways() {
    { echo $'n\n1' | gzip; echo 2 | gzip -9; } >t.csv.gz
    "$spillway" -o out.jsonl.gz "SELECT * FROM 't.csv.gz'"
    assert_equal "$(gzip -dc out.jsonl.gz)" $'{"n":1}\n{"n":2}'
}

test_a_file_that_widens_late_loses_no_row_of_a_pipe_or_another_file() {
    { echo v && seq 300000 && echo 0.5; } >late.csv
    { seq -f '{"v": %.0f}' 200000 && echo '{"v": 1, "w": 7}'; } >late.jsonl
    assert_equal "$(printf 'v\n1\n2\n' | "$spillway" --no-output-header "SELECT count(*), sum(v % 1), max(w) FROM (
        SELECT * FROM stdin UNION ALL SELECT * FROM 'late.csv' UNION ALL BY NAME SELECT * FROM 'late.jsonl')")" 500004,0.5,7
    assert_equal "$(printf 'v\n1\n' | "$spillway" "SELECT * FROM stdin UNION ALL BY NAME SELECT * FROM 'late.jsonl'" | tail -n 1)" 1,7
    local i query='SELECT 0 AS v'
    for i in 1 2 3 4 5; do
        cp late.csv "$i.csv"
        query+=" UNION ALL SELECT v FROM '$i.csv'"
    done
    assert_equal "$("$spillway" --no-output-header "SELECT sum(v % 1) FROM ($query)")" 2.5
}

test_a_late_json_key_in_a_pipe_names_the_schema() {
    { seq -f '{"n":%.0f}' 200000; echo '{"late":1}'; } >t.jsonl
    assert_exit 1 "--schema 'late VARCHAR'" 'SELECT * FROM stdin' < <(cat t.jsonl)
    assert_equal "$("$spillway" --schema 'late INT' 'SELECT late FROM stdin WHERE n IS NULL' < <(cat t.jsonl))" $'late\n1'
}

test_a_sorted_pipe_streams_without_the_disk() {
    "$spillway" 'SELECT id DIV 2000000 AS k, id FROM range(4000000)' |
        "$spillway" -m 32M --sorted-by 'k, id' --spill-limit 1 --stats stats.json \
            'SELECT k, sum(id) OVER (PARTITION BY k ORDER BY id ROWS 2 PRECEDING) AS s FROM stdin' |
        tail -n 1 >last
    assert_equal "$(<last)" 1,11999994
    assert_equal "$(stat_of sorts) $(stat_of spill_bytes_written)" '0 0'
}

test_ten_thousand_files_go_out_and_in_under_256_descriptors() {
    ulimit -n 256
    local format
    for format in parquet csv; do
        "$spillway" -m 32M -o $format --output-format $format --no-sync --partition-by a,b \
            'SELECT id, id % 100 AS a, id DIV 100 % 100 AS b FROM range(20000)'
        assert_equal "$(find $format -name 'part-*' | wc -l)" 10000
        assert_equal "$("$spillway" -m 32M --no-output-header \
            "SELECT count(*) OVER (), sum(id - a - 100 * b) OVER () FROM '$format' LIMIT 1")" 20000,100000000
    done
}

test_arrow_files_and_streams_come_back_as_they_were_written() {
    local sql="SELECT nullif(id, 2) a, 'a longer string ' || id b, timestamp(id) c, id / 8.0 d, id > 2 e,
        map(id, array(struct(id / 2 AS x), NULL)) f FROM range(30000)" name compression expected
    expected=$("$spillway" "$sql" | md5sum)
    for name in t.arrow t.arrows; do
        for compression in none lz4 zstd; do
            "$spillway" --no-sync --overwrite -o $name --compression $compression "$sql"
            assert_equal "$("$spillway" -m 32M "SELECT * FROM '$name'" | md5sum)" "$expected"
            assert_equal "$("$spillway" -m 32M 'SELECT * FROM stdin' < <(cat $name) | md5sum)" "$expected"
        done
    done
    assert_equal "$("$spillway" --output-format arrow "$sql" | "$spillway" 'SELECT * FROM stdin' | md5sum)" "$expected"
    "$spillway" --no-sync -o folder --output-format arrow --partition-by e "$sql"
    assert_equal "$("$spillway" "SELECT sum(a) n FROM 'folder' WHERE NOT boolean(e)")" $'n\n1'
    "$spillway" --no-sync -o folder --output-format arrow --partition-by e --append "$sql"
    assert_exit 2 'CAST it to BIGINT' -o folder --output-format arrow --partition-by e --append "SELECT 'x' a, true e"
    assert_exit 2 'pass --compression lz4, zstd or none' -o t.feather --compression gzip 'SELECT 1'
    assert_exit 2 'only Arrow output' -o t.parquet --compression lz4 'SELECT 1'
}

test_arrow_that_is_cut_short_or_joined_is_an_error() {
    local name size
    for name in t.arrow t.arrows; do
        "$spillway" --no-sync -o $name 'SELECT id FROM range(3)'
        for ((size = 8; size < $(stat -c %s $name); size += 8)); do
            head -c $size $name >short
            assert_exit 1 "short is truncated, since it stops at byte $size" "SELECT * FROM 'short'"
            assert_exit 1 "is truncated, since it stops at byte $size" 'SELECT * FROM stdin' < <(cat short)
        done
    done
    cat t.arrows t.arrows >twice
    assert_exit 1 'goes on after its stream ends' "SELECT * FROM 'twice'"
}

test_a_terminal_gets_a_table_and_no_binary() {
    assert_contains "$(script -qc "$spillway --output-format arrow 'SELECT 1'" /dev/null </dev/null)" 'not written to a terminal'
    assert_contains "$(script -qc "$spillway --no-progress 'SELECT 1 AS n'" /dev/null </dev/null)" '|   1 |'
    assert_contains "$(script -qc "$spillway --output-format parquet 'SELECT 1'" /dev/null </dev/null)" 'not written to a terminal'
}

test_a_killed_run_leaves_the_older_folder_and_the_next_clears_up() {
    "$spillway" -o out/ 'SELECT 1 AS n'
    "$spillway" -o out --overwrite --max-file-size 1M 'SELECT id FROM range(100000000000)' &
    local pid=$!
    until [[ $(find . -path './.out.spillway-*' -name 'part-00001*') ]]; do
        kill -0 $pid
        sleep 0.05
    done
    kill -KILL $pid
    wait $pid 2>/dev/null && fail 'the run succeeded'
    assert_equal "$("$spillway" "SELECT * FROM 'out'")" $'n\n1'
    "$spillway" -o out --overwrite 'SELECT 2 AS n'
    assert_equal "$(ls -A)" out
}

run_tests
