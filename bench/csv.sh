#!/usr/bin/env bash
# CSV to CSV with one window, beside DuckDB's command if it is on the PATH.
#
#     bench/csv.sh [ROWS [MEMORY...]]
#
# Each engine is a whole process, reads the same file and does not sync. DuckDB has no cap. Its
# result must equal Spillway's. The best of three runs counts.
set -euo pipefail
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

rows=${1:-20000000}
caps=("${@:2}")
((${#caps[@]})) || caps=(8GiB 256MiB 32MiB)

"$spillway" --no-sync -o "$scratch/sales.csv" "
    SELECT id AS sale, id * 48271 % 2147483647 % ($rows DIV 25 + 1) AS customer,
           CAST(1700000000 + id * 1999999973 % $rows AS TIMESTAMP) AS sold_at,
           'catalogue/' || id * id % 9973 AS product, id * id % 1000003 / 100 AS price
    FROM range($rows)"
query="SELECT *, price - lag(price) OVER (PARTITION BY customer ORDER BY sold_at) AS change
       FROM '$scratch/sales.csv'"

# Prints the least wall time of a command, in seconds.
best_time() {
    local TIMEFORMAT=%R
    for _ in 1 2 3; do
        rm -f "$scratch/out.csv"
        { time "$@" >/dev/null 2>&3; } 3>&2 2>&1
    done | sort -n | sed -n 1p
}

digest() {
    duckdb -csv -c "SELECT count(*), sum(hash(t)) FROM '$scratch/out.csv' t"
}

peer=
if command -v duckdb >/dev/null; then
    peer=$(best_time duckdb -c "SET preserve_insertion_order = false; COPY ($query) TO '$scratch/out.csv'")
    expected=$(digest)
    echo "duckdb $(duckdb --version | cut -d ' ' -f 1): $peer s"
fi
for cap in "${caps[@]}"; do
    seconds=$(best_time "$spillway" --memory "$cap" --no-sync --stats "$scratch/stats" -o "$scratch/out.csv" "$query")
    if [[ $peer && $(digest) != "$expected" ]]; then
        echo "spillway in $cap: the result differs from DuckDB's" >&2
        exit 1
    fi
    awk -v cap="$cap" -v seconds="$seconds" -v peer="$peer" -v peak="$(figure peak_memory_bytes)" \
        -v spilled="$(figure spill_bytes_written)" 'BEGIN {
        printf "spillway in %s: %.1f s, %.0f MiB of memory, %.0f MiB spilled%s\n", cap, seconds,
            peak / 2^20, spilled / 2^20, peer ? sprintf(", %.1f times as fast", peer / seconds) : "" }'
done
