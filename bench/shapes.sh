#!/usr/bin/env bash
# The worst shapes under the cap. Each must run in 256 MiB. In 32 MiB it must run, or name a cap
# in which it does. Both runs must give the same rows, and stay inside their caps. A third run gets
# SIGTERM half way, and is timed from then.
#
#     scripts/bench shapes [ROWS [SHAPE...]]    default: 10000000 rows, and every shape
set -euo pipefail
export LC_ALL=C
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

rows=${1:-10000000}
spillway=$root/build/spillway
work=$(mktemp -d "${TMPDIR:-/var/tmp}/spillway-bench-XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# Each shape sets `job`, the command's arguments.
numbers() {
    echo "(SELECT id, id * 48271 % 2147483647 * (id % 65537) % 1000000007 AS x FROM range($1))"
}
calls='rank() OVER w, cume_dist() OVER w, sum(id) OVER (w ROWS BETWEEN 9 PRECEDING AND UNBOUNDED FOLLOWING)'

shape_one_partition() {
    job=("SELECT $calls FROM $(numbers "$rows") WINDOW w AS (ORDER BY x)")
}
shape_ten_times_the_rows() {
    job=("SELECT $calls FROM $(numbers $((10 * rows))) WINDOW w AS (ORDER BY x)")
}
shape_one_row_in_each_partition() {
    job=("SELECT $calls FROM $(numbers "$rows") WINDOW w AS (PARTITION BY x, id ORDER BY id)")
}
shape_all_rows_peers() {
    job=("SELECT $calls, max(x) OVER w FROM $(numbers "$rows") WINDOW w AS (ORDER BY id DIV $rows)")
}
shape_64_threads() {
    shape_one_partition
    job+=(--threads 64)
}
shape_strings_of_a_mebibyte() {
    "$spillway" --no-sync -o long.csv "SELECT id, x, rpad(md5(string(x)), 1048576, md5(string(id))) AS s
        FROM $(numbers $((rows / 20000 + 40)))"
    job=("SELECT md5(lag(s) OVER (ORDER BY x)), md5(max(s) OVER (PARTITION BY id % 2 ORDER BY s ROWS 9 PRECEDING))
        FROM 'long.csv' ORDER BY id")
}
shape_1000_columns() {
    "$spillway" --no-sync -o wide.parquet "SELECT $(seq 1000 | sed 's/.*/x % (& * 997) AS c&/' | paste -sd,)
        FROM $(numbers $((rows / 100)))"
    job=("SELECT *, row_number() OVER (PARTITION BY c1 % 7 ORDER BY c500) FROM 'wide.parquet'")
}
shape_50_windows_on_10_sorts() {
    local key call list=id
    for key in {1..10}; do
        for call in 'rank()' 'lag(x)' 'sum(x)' 'max(id)' 'percent_rank()'; do
            list+=", $call OVER (PARTITION BY id % $key ORDER BY x)"
        done
    done
    job=("SELECT $list FROM $(numbers $((rows / 10))) ORDER BY id")
}
shape_10000_files() {
    "$spillway" --no-sync -o files --partition-by k "SELECT *, id % 10000 AS k FROM $(numbers $((rows + 10000)))"
    job=("SELECT $calls, k FROM 'files' WINDOW w AS (ORDER BY x)")
}
shape_a_union_of_100_branches() {
    local branches
    branches=$(seq 99 | sed "s/.*/UNION ALL SELECT id + &, x + & FROM $(numbers $((rows / 100)))/")
    job=("SELECT $calls FROM ($(numbers $((rows / 100))) $branches) WINDOW w AS (ORDER BY x)")
}
shape_a_shared_with() {
    job=("WITH ranked AS (SELECT *, rank() OVER (ORDER BY x) AS r FROM $(numbers "$rows"))
        SELECT x, r FROM ranked UNION ALL SELECT id, lag(r) OVER (ORDER BY id) FROM ranked")
}
join_of() {
    job=("SELECT l.id, r.id, r.x FROM $(numbers "$1") l LEFT JOIN $(numbers "$1") r ON l.x % $1 = r.id" --keep-order)
}
shape_a_join() {
    join_of "$rows"
}
shape_a_join_of_ten_times_the_rows() {
    join_of $((10 * rows))
}
shape_a_full_join_with_a_hot_key_on_each_side() {
    job=("SELECT * FROM (SELECT *, if(id < 2, -2, if(id % 2 = 0, -1, x)) AS k FROM $(numbers "$rows")) l FULL JOIN
        (SELECT *, if(id < 2, -1, if(id % 2 = 0, -2, x)) AS k FROM $(numbers "$rows")) r USING (k)" --keep-order)
}
shape_an_asof_join_with_no_key() {
    job=("SELECT * FROM $(numbers "$rows") l ASOF JOIN $(numbers "$rows") r ON l.x > r.x" --keep-order)
}
shape_a_range_join_with_a_few_long_intervals() {
    job=("SELECT * FROM $(numbers "$rows") l JOIN $(numbers "$rows") r
        ON l.x BETWEEN r.x AND r.x + if(r.id < 2, 1000000007, 1000000007 DIV $rows)" --keep-order)
}

shape_offsets_from_a_column() {
    job=("SELECT lag(x, x % $rows) OVER w, max(x) OVER (w ROWS x % $rows PRECEDING) FROM $(numbers "$rows")
        WINDOW w AS (ORDER BY id)")
}
shape_a_sequence_of_100_times_the_rows() {
    job=("SELECT count(*), sum(col) FROM explode(sequence(1L, $((100 * rows))))")
}

# attempt MEBIBYTES: prints a cell of the table, and leaves the rows' checksum in a file.
attempt() {
    "$spillway" --memory "$1MiB" --spill-dir . --stats stats.json "${job[@]}" 2>message | cksum >"rows-$1" || return
    local peak=$(($(stats_figure stats.json peak_memory_bytes) >> 20))
    printf '%.1f s, %d MiB, %d MiB of disk' "$(stats_figure stats.json seconds)" "$peak" \
        $(($(stats_figure stats.json spill_bytes_peak) >> 20))
    ((peak < $1)) || { echo "the peak of $peak MiB is over the cap" >message && return 1; }
}

time_signal() {
    local half start=$EPOCHREALTIME
    half=$(stats_figure stats.json seconds | awk '{ print $1 / 2 }')
    timeout --foreground "$half" "$spillway" --memory "$1MiB" --spill-dir . "${job[@]}" >/dev/null || true
    awk -v from="$start" -v to="$EPOCHREALTIME" -v half="$half" 'BEGIN { printf "%.2f s", to - from - half }'
}

stop() {
    echo -e "\n$shape: $(<message)" >&2
    exit 1
}

shapes=("${@:2}")
((${#shapes[@]})) || mapfile -t shapes < <(sed -n 's/^shape_\(.*\)() {/\1/p' "$root/bench/shapes.sh")
echo -e '| shape | in 256 MiB | in 32 MiB | a signal stops it in |\n| --- | --- | --- | --- |'
for shape in "${shapes[@]}"; do
    "shape_$shape"
    printf '| %s | ' "${shape//_/ }"
    attempt 256 || stop
    stopping=$(time_signal 256)
    printf ' | '
    cap=32
    if ! attempt $cap; then
        [[ $(<message) =~ --memory\ ([0-9]+)MiB ]] || stop
        cap=${BASH_REMATCH[1]}
        printf 'asks for %d MiB: ' "$cap"
        attempt "$cap" || stop
    fi
    echo " | $stopping |"
    cmp rows-256 "rows-$cap" >message || stop
    rm -rf ./*
done
