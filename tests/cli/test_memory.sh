#!/usr/bin/env bash
# The cap is a promise, not a target: the whole process stays inside it whatever the data's shape.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

# Runs a query in 32 MiB, where it must spill, and compares it with a run that has plenty.
assert_in_cap() {
    local capped
    capped=$("$spillway" -m 32MiB --spill-dir . --stats stats.json "$@" | cksum)
    (($(stat_of peak_memory_bytes) <= 32 << 20)) || fail "peak $(stat_of peak_memory_bytes)"
    (($(stat_of spill_bytes_written) > 0)) || fail 'nothing spilled'
    assert_equal "$capped" "$("$spillway" -m 2GiB "$@" | cksum)"
}

test_one_partition_with_frames_wider_than_memory() {
    assert_in_cap -j 64 'SELECT percent_rank() OVER w, lag(k, 3000000) OVER w, max(k) OVER (w ROWS 2500000 PRECEDING)
        FROM (SELECT id, id * id % 1000003 AS k FROM range(4000000)) WINDOW w AS (ORDER BY id % 9973)'
}

test_one_row_in_each_partition_and_several_sorts() {
    assert_in_cap "SELECT count(*) OVER (PARTITION BY id), row_number() OVER (PARTITION BY 'key ' || id % 1000),
        min('a longer string ' || id) OVER (ORDER BY id % 77) FROM range(1000000)"
}

test_holistic_functions_on_frames_wider_than_memory() {
    assert_in_cap "SELECT median(k) OVER w, count(DISTINCT 'user ' || k) OVER w, nth_value(k, 9) IGNORE NULLS OVER w
        FROM (SELECT id, nullif(id * id % 1000003, 1) AS k FROM range(2000000))
        WINDOW w AS (ORDER BY id DIV 3 GROUPS BETWEEN 300000 PRECEDING AND 200000 FOLLOWING EXCLUDE TIES)"
}

test_offsets_from_a_column_and_modes_on_frames_wider_than_memory() {
    assert_in_cap "SELECT lag(s, k) OVER w, max(s) OVER (w ROWS k PRECEDING), mode(s) OVER (w ROWS 600000 PRECEDING)
        FROM (SELECT id, id * 7 % 1000003 AS k, 'a longer string ' || id * id % 1000003 AS s FROM range(700000))
        WINDOW w AS (ORDER BY id)"
}

test_lists_and_the_rows_from_them() {
    assert_in_cap --keep-order "SELECT k, e.*, collect_set(v.s) OVER (ORDER BY v ROWS 3 PRECEDING) FROM (
        SELECT id % 9973 AS k, collect_list(struct(md5(string(id)) AS s, id)) AS l FROM range(800000) GROUP BY 1)
        LATERAL VIEW posexplode(l) e AS n, v"
}

test_many_groups_beside_one_large_one() {
    assert_in_cap "SELECT count(*), max_by(id, id % 1013), median(id), count(DISTINCT id % 500009)
        FROM range(3000000) GROUP BY if(id % 3 > 0, 'most', 'a rare key ' || id)"
}

test_table_functions_on_a_partition_larger_than_memory() {
    assert_in_cap "SELECT * FROM matchpath(TABLE sessionize(ON noop(ON noopstreaming(ON noop(ON
        (SELECT id, id * id % 1000003 AS k, 'row number ' || id AS s FROM range(2000000)) t ORDER BY k))) gap(1)),
        'A+.B', 'A', k < 900000, 'B', true, 's, session, size(tpath), tpath[size(tpath) DIV 2].s')"
    assert_equal "$(stat_of largest_partition_rows)" 2000000
}

test_a_join_whose_hot_key_is_larger_than_memory_on_either_side() {
    local large="(SELECT id, if(id % 9 > 0, 1, nullif(id, 0)) AS k, md5(string(id)) AS s FROM range(1200000))"
    local small="(SELECT id, if(id < 3, 1, id) AS k FROM range(1500000))"
    assert_in_cap --keep-order "SELECT * FROM $large a FULL JOIN $small b USING (k)"
    assert_in_cap --keep-order "SELECT * FROM $small a LEFT JOIN $large b USING (k)"
}

test_exists_stops_at_a_match_under_a_key_that_is_hot_on_both_sides() {
    assert_in_cap "SELECT count(*) FROM range(2000000) a WHERE EXISTS
        (SELECT 1 FROM range(9000000) b WHERE a.id % 2 = b.id % 2 AND a.id % 1000 <> b.id % 1000)"
}

test_a_join_on_intervals_of_which_a_few_span_all_the_others() {
    assert_in_cap --keep-order "SELECT p.id, i.s FROM range(1000000) p JOIN (SELECT id, id + if(id % 400000 = 0, 9999999, 1) AS e,
        md5(string(id)) AS s FROM range(1000000)) i ON p.id BETWEEN i.id AND i.e"
}

test_a_chain_of_joins_that_all_spill() {
    assert_in_cap --keep-order "SELECT * FROM range(600000) r $(seq 5 |
        sed 's/.*/LEFT JOIN (SELECT id * 7 % 600011 AS k, md5(string(id + &)) FROM range(400000)) r& ON r&.k = r.id + &/')"
}

test_a_union_of_a_hundred_files_under_a_window() {
    local i branches=()
    for ((i = 0; i < 100; i++)); do
        "$spillway" -o "t$i.$( ((i % 2)) && echo csv || echo parquet)" \
            "SELECT id * 7919 % 20011 AS k, 'row number ' || id AS s FROM range(20000)"
        branches+=("SELECT $i AS branch, k, s, rank() OVER (ORDER BY k) AS r FROM '$(echo "t$i".*)'")
    done
    ulimit -n 64
    assert_in_cap --keep-order "SELECT *, lag(s) OVER (PARTITION BY k % 7 ORDER BY r)
        FROM (${branches[0]} $(printf 'UNION ALL %s ' "${branches[@]:1}"))"
    assert_equal "$(stat_of rows_out)" 2000000
}

test_a_shared_with_counts_only_between_its_first_and_last_use() {
    local with uses
    with=$(seq 100 | sed 's/.*/w& AS (SELECT rank() OVER (ORDER BY -id) AS r FROM range(1000))/' | paste -sd,)
    uses=$(seq 100 | sed 's/.*/UNION ALL SELECT r FROM w& UNION ALL SELECT r FROM w&/')
    assert_equal "$("$spillway" -m 32MiB --no-output-header "WITH $with SELECT sum(r) FROM (SELECT 0 AS r $uses)")" 100100000
}

test_a_pipe_that_two_branches_read() {
    local query expected
    "$spillway" -o t.csv "SELECT id * id % 1000003 AS k, md5(string(id)) AS s FROM range(2000000)"
    for query in 'WITH w AS (SELECT *, rank() OVER (ORDER BY k) AS r FROM stdin) SELECT k, s FROM w UNION ALL SELECT r, s FROM w' \
        "SELECT k, lag(s) OVER (ORDER BY k) FROM stdin UNION ALL SELECT k, s FROM '/dev/stdin'"; do
        expected=$("$spillway" -m 2GiB "$query" <t.csv | cksum)
        assert_equal "$("$spillway" -m 32MiB --spill-dir . --stats stats.json "$query" < <(cat t.csv) | cksum)" "$expected"
        (($(stat_of peak_memory_bytes) <= 32 << 20)) || fail "peak $(stat_of peak_memory_bytes)"
        (($(stat_of spill_bytes_written) > 0)) || fail 'nothing spilled'
        assert_equal "$(stat_of rows_in) $(stat_of rows_out)" '2000000 4000000'
    done
}

test_strings_of_a_mebibyte() {
    local long i
    long=$(head -c 786432 /dev/urandom | base64 -w 0)
    {
        echo n,s
        for ((i = 0; i < 60; i++)); do
            echo "$((i * 37 % 60)),$i$long"
            seq -f "%.0f,short" 100
        done
    } >t.csv
    assert_in_cap "SELECT n, s, lag(s) OVER (ORDER BY n) FROM 't.csv'"
}

test_a_sliding_extreme_of_strings_of_a_mebibyte() {
    assert_in_cap "SELECT md5(min(s) OVER w), md5(max(s) OVER w)
        FROM (SELECT id, rpad(string(id + 100), 1048576, md5(string(id))) AS s FROM range(70))
        WINDOW w AS (ORDER BY id DIV 2 * -1 ROWS 40 PRECEDING)"
}

test_rows_that_a_query_makes_too_long_name_a_cap_that_is_enough_at_once() {
    local lags message
    lags=$(seq 20 | sed 's/.*/lag(s, &) OVER (ORDER BY -id) AS a&/' | paste -sd,)
    "$spillway" -o t.csv 'SELECT id, rpad(string(id), 1048576, md5(string(id))) AS s FROM range(30)'
    message=$("$spillway" -m 32MiB -o out.parquet "SELECT $lags FROM 't.csv'" 2>&1) && fail 'it ran'
    [[ $message =~ come\ to\ 21.*again\ with\ --memory\ ([0-9]+MiB).*try\ --memory\ ([0-9]+MiB) ]] || fail "$message"
    assert_equal "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
    assert_equal "$("$spillway" -m "${BASH_REMATCH[1]}" -o out.parquet "SELECT $lags FROM 't.csv'" 2>&1)" ''
}

test_rows_that_grow_are_made_one_at_a_time() {
    assert_equal "$("$spillway" -m 64MiB -j 8 "SELECT sum(length(s)) FROM
        (SELECT rpad('x', if(id < 40, 1, 20000000)) AS s FROM range(60) LIMIT 60)" | tail -1)" 400000040
}

test_a_thousand_columns() {
    local columns='' i
    for ((i = 0; i < 1000; i++)); do
        columns+="id * $i % 9973 AS c$i, "
    done
    "$spillway" -o t.csv "SELECT $columns FROM range(8000)"
    assert_in_cap "SELECT *, row_number() OVER (PARTITION BY c1 % 7 ORDER BY c500) FROM 't.csv'"
}

test_too_many_parquet_columns_name_a_cap_that_is_enough_before_reading() {
    local query message
    "$spillway" -o t.parquet "SELECT $(seq 1500 | sed 's/.*/id * & % 9973 AS c&/' | paste -sd,) FROM range(1500)"
    for query in "SELECT * FROM 't.parquet'" "SELECT *, rank() OVER (ORDER BY c500) AS r FROM 't.parquet'"; do
        message=$("$spillway" -m 32MiB --explain -o out.parquet "$query" 2>&1) && fail 'the plan fits'
        [[ $message =~ needs\ --memory\ ([0-9]+MiB) ]] || fail "$message"
        "$spillway" -m "${BASH_REMATCH[1]}" --stats stats.json --overwrite -o out.parquet "$query"
        assert_equal "$(stat_of rows_out)" 1500
        rm out.parquet
    done
}

test_the_schemas_of_a_very_wide_parquet_output_stay_in_the_cap() {
    local message query cap
    query="SELECT $(seq 8000 | sed 's/.*/& * INTERVAL 1 DAY AS a_column_with_a_long_name_&/' | paste -sd,)"
    echo "$query FROM range(3)" >query.sql
    message=$("$spillway" -m 64MiB -o out.parquet -f query.sql 2>&1) && fail 'the plan fits'
    [[ $message =~ needs\ --memory\ ([0-9]+)MiB ]] || fail "$message"
    cap=${BASH_REMATCH[1]}
    "$spillway" -m "${cap}MiB" --stats stats.json -o out.parquet -f query.sql
    (($(stat_of peak_memory_bytes) <= cap << 20)) || fail "peak $(stat_of peak_memory_bytes)"
    assert_equal "$("$spillway" -m 32MiB "SELECT a_column_with_a_long_name_8000 FROM 'out.parquet'" | tail -1)" \
        "INTERVAL '8000 00:00:00' DAY TO SECOND"
}

test_a_row_too_long_for_the_cap_says_what_it_needs() {
    { echo s; head -c 5000000 /dev/zero | tr '\0' x; } >t.csv
    local message
    message=$("$spillway" -m 32MiB "SELECT s FROM 't.csv' ORDER BY s" 2>&1) && fail 'the run succeeded'
    [[ $message =~ line\ 2.*--memory\ ([0-9]+MiB) ]] || fail "$message"
    assert_equal "$("$spillway" -m "${BASH_REMATCH[1]}" "SELECT s FROM 't.csv' ORDER BY s" | wc -c)" 5000003
}

test_a_long_zstd_window_names_a_cap_that_is_enough_and_not_far_more() {
    local message query="SELECT count(*) FROM 't.csv.zst'"
    # A frame with a window of 2^27 bytes, and one stored block of four.
    printf '\x28\xB5\x2F\xFD\x00\x88\x21\x00\x00a\n1\n' >t.csv.zst
    message=$("$spillway" -m 64MiB "$query" 2>&1) && fail 'the run succeeded'
    [[ $message =~ window\ of\ 128.*--memory\ ([0-9]+)MiB ]] || fail "$message"
    ((BASH_REMATCH[1] < 3 * 128)) || fail "$message"
    assert_equal "$("$spillway" -m "${BASH_REMATCH[1]}MiB" --no-output-header "$query")" 1
}

test_larger_system_pages_need_no_larger_cap() {
    local library=${spillway%/*}/tests/liblarge_pages.so
    [[ -f $library ]] || fail "$library is not built"
    "$spillway" -o t.parquet "SELECT $(seq 40 | sed 's/.*/id * & % 1000 AS c&/' | paste -sd,) FROM range(100000)"
    LD_PRELOAD=$library assert_in_cap -j 2 "SELECT *, lag(c1) OVER (PARTITION BY c2 ORDER BY c3) FROM 't.parquet'
        ORDER BY c2, c3"
}

test_more_threads_need_no_larger_cap_for_a_deep_expression() {
    local deep=id i
    for ((i = 0; i < 190; i++)); do
        deep="CASE WHEN id % 50 <> $((100 + i)) THEN $deep ELSE 0 END"
    done
    assert_in_cap -j 16 "SELECT *, row_number() OVER (PARTITION BY id % 50021 ORDER BY d)
        FROM (SELECT id, id * id AS a, 'row ' || id AS b, $deep AS d FROM range(600000))"
}

# Each holder has more than a fixed share of the cap would give it.
test_nothing_spills_while_the_cap_has_room() {
    local query rows='(SELECT id, id * id % 1000003 AS k FROM range(3000000))'
    for query in "SELECT rank() OVER (ORDER BY k), rank() OVER (ORDER BY id % 9973) FROM $rows" \
        "SELECT id, k, sum(k) OVER (PARTITION BY id % 10) FROM $rows" \
        "SELECT * FROM $rows QUALIFY row_number() OVER (PARTITION BY id % 10 ORDER BY id DESC) = 1"; do
        "$spillway" -m 192MiB -j 2 --stats stats.json --overwrite -o out.parquet "$query"
        assert_equal "$(stat_of spill_bytes_written)" 0
    done
}

test_spilling_to_a_tmpfs_warns_once() {
    local warnings expected=0
    memory_folder=$(mktemp -d /dev/shm/spillway-test-XXXXXX)
    trap 'rmdir "$memory_folder"' EXIT
    [[ $(stat -f -c %T "$memory_folder") != tmpfs ]] || expected=1
    "$spillway" -m 32MiB --spill-dir "$memory_folder" -o out.csv 2>messages \
        'SELECT id FROM range(3000000) ORDER BY id * id % 1000003'
    warnings=$(grep -c "$memory_folder is a tmpfs" messages || true)
    assert_equal "$warnings" "$expected"
}

run_tests
