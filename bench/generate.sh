#!/usr/bin/env bash
# A seeded table of visits: id, visitor, site, seen_at, price, items, path and perhaps padding.
#
#     scripts/bench generate [OPTION...] [SPILLWAY_OPTION...]
#
#     --rows N        default 10000000; at most 4.6 billion
#     --partitions N  different visitors; default a 25th of the rows
#     --skew S        the share of rows, from 0 to 1, that belong to visitor 0; default 0
#     --width N       bytes of padding in each row; default 0
#     --nulls S       the share of NULLs in price, items and path; default 0
#     --seed N        default 1
#     --sql           print the query instead of running it
#
# The rest goes to spillway: -o visits.parquet writes a file, and without it CSV goes to standard
# output. Times are unique and shuffled, and four fifths of the rows share one site.
set -euo pipefail

declare -A given=([rows]=10000000 [partitions]='' [skew]=0 [width]=0 [nulls]=0 [seed]=1)
command=("$(dirname "$0")/../build/spillway")
while (($#)); do
    case $1 in
    --rows | --partitions | --width | --seed) form='^(0|[1-9][0-9]{0,11})$' wanted='a whole number' ;;
    --skew | --nulls) form='^(0?\.[0-9]+|0|1(\.0*)?)$' wanted='a share from 0 to 1' ;;
    --sql) command=(echo) form='' ;;
    *) command+=("$1") form='' ;;
    esac
    if [[ $form ]]; then
        [[ ${2:-} =~ $form ]] || { echo "$1 takes $wanted, not '${2:-}'" >&2; exit 2; }
        given[${1#--}]=$2
        shift
    fi
    shift
done
rows=${given[rows]}
prime=2147483647

# A number below the prime, for each row and each use: a polynomial of the row's scrambled id.
draw() {
    local salt=$(((given[seed] % prime * 69621 + $1 * 1000003) % prime))
    echo "((mixed + $salt) * ((mixed * 16807 + $salt) % $prime) % $prime)"
}

# within SHARE USE
within() {
    echo "$(draw "$2") < $prime * ${1}D"
}

# nullable EXPRESSION USE
nullable() {
    [[ ${given[nulls]} == 0 ]] && echo "$1" || echo "if($(within "${given[nulls]}" "$2"), NULL, $1)"
}

padding=''
((given[width] == 0)) || padding=", rpad(md5(string(mixed)), ${given[width]}, md5(string(id))) AS padding"
exec "${command[@]}" "SELECT id,
    if($(within "${given[skew]}" 1), 0, $(draw 2) % ${given[partitions]:-$((rows / 25 + 1))}) AS visitor,
    if($(within 0.8 3), 'main', 'site' || $(draw 4) % 40) AS site,
    CAST(timestamp(1600000000 + (id * 1999999973 + ${given[seed]}) % greatest($rows, 1)) AS TIMESTAMP_NTZ) AS seen_at,
    $(nullable "$(draw 5) % 5000000 / 100" 6) AS price,
    $(nullable "$(draw 7) % 20" 8) AS items,
    $(nullable "'/catalogue/article/' || $(draw 9) % 5000" 10) AS path$padding
FROM (SELECT id, (id * 48271 % $prime * (id % 65537 + 1) + id DIV 65537) % $prime AS mixed FROM range($rows))"
