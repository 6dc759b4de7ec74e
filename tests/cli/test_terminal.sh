#!/usr/bin/env bash
# The table, the progress line and the shell, in a real terminal of 60 columns that tmux provides.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

terminal() {
    tmux -u -S "$PWD/socket" -f /dev/null "$@"
}

# open ARGUMENT...: runs the command there. The screen stays once it has ended.
open() {
    trap 'terminal kill-server' EXIT
    HOME=$PWD LANG=C.UTF-8 terminal new-session -d -x 60 -y 100 \
        bash -c 'while [[ ! -e go ]]; do sleep 0.02; done; trap : INT; "$@"; echo "exit $?"; sleep 600' - "$spillway" "$@"
    terminal pipe-pane 'cat >bytes'
    touch go
}

screen() {
    terminal capture-pane -p -J | sed 's/ *$//'
}

await() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        [[ $(screen) != *"$1"* ]] || return 0
        sleep 0.1
    done
    fail "the screen lacks '$1': $(screen)"
}

test_a_long_result_shows_its_ends_its_types_and_its_count() {
    open --no-progress --max-rows 4 "SELECT id, repeat('界b', 70000 * int(id = 1)) AS s, NULL AS n FROM range(300000)"
    await 'exit 0'
    assert_equal "$(screen | head -n 11)" "\
+--------+------------------------------------------+------+
|     id | s                                        | n    |
| BIGINT | VARCHAR                                  | NULL |
+--------+------------------------------------------+------+
|      0 |                                          | NULL |
|      1 | 界b界b界b界b界b界b界b界b界b界b界b界b界b… | NULL |
|      … | …                                        | …    |
| 299998 |                                          | NULL |
| 299999 |                                          | NULL |
+--------+------------------------------------------+------+
300000 rows (4 shown; see --max-rows)"
}

test_a_wide_result_keeps_its_first_and_last_columns() {
    open "SELECT $(seq 1001 1500 | sed 's/.*/& AS c&/' | paste -sd,)"
    await 'exit 0'
    assert_contains "$(screen)" '| c1001 | c1002 | c1003 | … | c1498 | c1499 | c1500 |'
    assert_contains "$(screen)" '1 row, 500 columns (6 shown)'
}

test_all_rows_are_shown_on_request_and_always_reach_a_pipe() {
    open --max-rows all 'SELECT id FROM range(60)'
    await '60 rows'
    assert_equal "$(screen | grep -c '^| *[0-9]')" 60
    "$spillway" --max-rows 2 --output-format table "SELECT repeat('x', 500) AS s FROM range(100)" >all
    assert_equal "$(grep -c 'x\{500\}' all)" 100
}

test_progress_never_goes_back_and_a_job_ends_with_one_line() {
    open -m 64MiB --spill-dir . --no-sync --warehouse w "
        CREATE TABLE a AS SELECT id, hash(id) AS h FROM range(4000000);
        CREATE TABLE b AS SELECT rank() OVER (ORDER BY h) AS r, lag(h) OVER (ORDER BY -id) AS l FROM a"
    await 'exit 0'
    assert_equal "$(screen | grep -c .)" 2
    screen | grep -qE '^8000000 rows written in [0-9.]+ s; peak memory .*spilled' || fail "$(screen)"
    tr '\r' '\n' <bytes | grep '^query' >lines
    grep -qE '^query 2/2, step [123]/3, [0-9]+%' lines || fail "$(cat lines)"
    grep -oP '\d+(?=%)' lines | sort -nc
    grep -oP '^query \d/2, step \d' lines | sort -c
    { grep -oP '\d+:\d\d(?= left)' lines || true; } | sort -Vrc
}

test_the_shell_keeps_its_session_completes_and_survives_ctrl_c() {
    printf 'shop,amount_paid\na,5\n' >sales.csv
    open -t sales_log=sales.csv
    await 'spillway>'
    terminal send-keys 'SET n=2; CREATE TEMP VIEW doubled AS' Enter
    await '->'
    terminal send-keys 'sele' Tab 'amount_p' Tab '* :n AS twice FROM sales_l' Tab '\;' Enter
    await 'select amount_paid * :n AS twice FROM sales_log ;'
    terminal send-keys 'SELECT nope\;' Enter
    await 'line 1, column 8: unknown column nope'
    terminal send-keys 'SELECT max(hash(id)) FROM range(1000000000000)\;' Enter
    await 'step 1/1'
    terminal send-keys C-c
    await 'spillway: cancelled'
    terminal send-keys 'SELECT unfinished' Enter
    await $'unfinished\n       ->'
    terminal send-keys C-c
    until [[ $(screen) == *$'\n'spillway\> ]]; do sleep 0.05; done
    terminal send-keys 'SELECT twi' Tab '+ char_len' Tab "('é界') AS v FROM doub" Tab '\;' Enter
    await '|     12 |'
    terminal send-keys C-d
    await 'exit 0'
    assert_equal "$(stat -c %a .spillway_history)" 600

    terminal kill-server
    while terminal has-session 2>/dev/null; do sleep 0.05; done
    open
    await 'spillway>'
    terminal send-keys Up
    await 'AS v FROM doubled ;'
    terminal send-keys C-u quit Enter
    await 'exit 0'
}

test_without_a_terminal_there_is_no_shell() {
    assert_exit 2 'no query is given' </dev/null
}

run_tests
