#!/usr/bin/env bash
# The manual's recipes. Its first fenced block is the table, and pairs of query and result follow.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

recipes=$(realpath "$(dirname "$0")/../../docs/recipes.md")

test_each_recipe_gives_the_rows_shown() {
    awk '/^```/ { inside = !inside; blocks += inside; next } inside { print > ("block" blocks) }' "$recipes"
    local n=2
    for (( ; n < $(grep -c '^```.' "$recipes"); n += 2)); do
        assert_equal "$("$spillway" -t events=block1 -f "block$n")" "$(cat "block$((n + 1))")"
    done
    ((n > 20)) || fail "only $((n / 2 - 1)) recipes ran"
}

run_tests
