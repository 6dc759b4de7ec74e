#!/usr/bin/env bash
# One shuffled partition of up to 4.6 billion rows, with frames that span most of it, checked in
# every row. The shuffle's multiplication overflows beyond that.
#
#     scripts/bench giant [ROWS [MEMORY [SPILLWAY_OPTION...]]]
#
# It runs a tenth of the rows first, so that the growth of the cost per row shows.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

stats=$(mktemp)
trap 'rm -f "$stats"' EXIT
figure() {
    stats_figure "$stats" "$1"
}

rows=${1:-200000000}
memory=${2:-256MiB}
options=("${@:3}")

# `position` is a permutation of the rows, so each result has a closed form. Only the last row, as
# a witness, and any wrong ones come out. The noise keeps the spilled rows from compressing away.
measure() {
    local count=$1 reach=$(($1 * 3 / 4)) result
    result=$("$root/build/spillway" --memory "$memory" --stats "$stats" "${options[@]}" "
        SELECT position FROM (
            SELECT position, position * 7919 % 65521 * position % 65537 % 256 AS noise
            FROM (SELECT id * 1999999973 % $count AS position FROM range($count)))
        WINDOW w AS (ORDER BY position)
        QUALIFY position = $count - 1 OR NOT (
            rank() OVER w = position + 1
            AND count(noise) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) = $count - position
            AND lead(position, $reach, -1) OVER w = if(position + $reach < $count, position + $reach, -1)
            AND min(position) OVER (w RANGE $reach PRECEDING) = if(position < $reach, 0, position - $reach))")
    if [[ $result != "position"$'\n'$((count - 1)) ]]; then
        echo "$count rows: wrong result" >&2
        exit 1
    fi
    awk -v rows="$count" -v seconds="$(figure seconds)" -v peak="$(figure peak_memory_bytes)" \
        -v disk="$(figure spill_bytes_peak)" 'BEGIN {
        printf "%.0f rows: %.1f s, %.0f ns a row, %.0f MiB of memory, %.0f MiB of disk\n",
            rows, seconds, seconds / rows * 1e9, peak / 2^20, disk / 2^20 }'
}

measure $((rows / 10))
measure "$rows"
