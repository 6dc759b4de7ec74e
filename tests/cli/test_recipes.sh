#!/usr/bin/env bash
# The manual's functions and recipes. Of the recipes, the first fenced block is the table, and pairs of query and result follow.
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

test_the_example_of_frames_gives_the_rows_shown() {
    awk '/^```/ { inside = !inside; next }
         inside && /^[$>] / { print substr($0, 3) > "commands"; next }
         inside { print > "expected" }' "${recipes%/*}/windows.md"
    assert_equal "$(PATH=${spillway%/*}:$PATH bash -e commands)" "$(cat expected)"
}

# Each table of the reference has the functions in its first column.
test_the_reference_names_the_functions_that_the_help_does() {
    assert_equal "$(grep -oP '^\| \K`[^|]*' "${recipes%/*}/functions.md" | grep -oP '\x60[^\x60]*\x60' |
        sed -E ':inner; s/\([^()]*\)//; t inner' | grep -oP '\b[a-z][a-z0-9_]*' | sort -u)" \
        "$("$spillway" --help | sed '1,/^Functions/d' | grep -oP '\S+' | sort)"
}

run_tests
