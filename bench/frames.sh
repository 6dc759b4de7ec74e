#!/usr/bin/env bash
# The cost per row of a sliding frame, at widths from 10 up to half the rows.
#
#     bench/frames.sh [ROWS [MEMORY [FUNCTION...]]]
#
# The rows come in order, so no sort hides the frame's cost. Their values look random, and a million
# of them differ. The default rows reach a width of 10^8 and need about 6 GB of disk.
set -euo pipefail
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

rows=${1:-200000000}
memory=${2:-256MiB}
calls=("${@:3}")
((${#calls[@]})) || calls=('sum(x)' 'max(x)' 'stddev(x)' 'count(DISTINCT x)' 'median(x)')

for call in "${calls[@]}"; do
    for ((width = 10; width <= rows / 2; width *= 10)); do
        "$spillway" --memory "$memory" --stats "$scratch/stats" "
            SELECT max(result) FROM (
                SELECT $call OVER (ROWS $((width - 1)) PRECEDING) AS result
                FROM (SELECT id * 48271 % 2147483647 * (id % 65537) % 1000003 AS x FROM range($rows)))" >/dev/null
        echo "$width $(figure seconds) $(figure peak_memory_bytes) $(figure spill_bytes_peak)"
    done | awk -v call="$call" -v rows="$rows" '{
            printf "%s over %.0f rows: %.1f ns a row, %.0f MiB of memory, %.0f MiB of disk\n",
                call, $1, $2 / rows * 1e9, $3 / 2^20, $4 / 2^20
            fflush()
            least = NR == 1 || $2 < least ? $2 : least
            most = $2 > most ? $2 : most
        } END { printf "%s: the dearest width costs %.2f times the cheapest\n", call, most / least }'
done
