#!/usr/bin/env bash
# What was released stays. Add to the lists here and in api/test_interface.c; never remove or change anything.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

test_every_flag_is_still_taken_with_its_value() {
    echo 'SELECT 1' >job.sql
    local flag
    for flag in -t\ t=a --table\ t=a -f\ job.sql --file\ job.sql -o\ a --output\ a --overwrite --overwrite-partitions \
        --no-sync --partition-by\ a --max-file-size\ 1M --input-format\ {csv,tsv,hive,jsonl,parquet,arrow,arrows} \
        --output-format\ {csv,tsv,hive,jsonl,parquet,arrow,arrows,table} --compression\ {zstd,snappy,gzip,lz4,none} '--schema a' \
        --delimiter\ \; --no-header --skip-lines\ 1 --empty-rows\ {auto,skip,keep} --null\ a '--decimal-mark ,' \
        --date-format\ dd/MM/yyyy --encoding\ latin1 --rejects\ a --output-delimiter\ \; --output-null\ a \
        --no-output-header --guard-formulas --time-zone\ UTC -m\ 1G --memory\ 256MiB -j\ 1 --threads\ 1 --spill-dir\ . \
        --spill-limit\ 1T --spill-io\ {auto,uring,sync} --sorted-by\ a --keep-order \
        --null-order\ {smallest,largest,first,last} --var\ a=1 --explain --progress --no-progress --stats\ a \
        --header --quote\ {none,\'} --escape\ \\ --allow-missing-columns --double-quotes\ {auto,strings,names} \
        --append --parquet-version\ {1,2}; do
        # shellcheck disable=SC2086
        assert_contains "$("$spillway" $flag --version)" 'spillway '
    done
    assert_exit 2 './absent.so' --load absent.so 'SELECT 1'
    assert_contains "$("$spillway" -h)" Usage
    assert_contains "$("$spillway" --help)" Usage
}

test_every_figure_keeps_its_key_and_type() {
    "$spillway" --stats stats.json 'SELECT 1' >/dev/null
    local key
    for key in rows_in rows_out rows_rejected peak_memory_bytes sorts merge_passes largest_partition_rows \
        spill_runs spill_bytes_{raw,written,read,peak}; do
        [[ $(stat_of "$key") =~ ^[0-9]+$ ]] || fail "$key is lost or no whole number"
    done
    for key in {,cpu_,driver_}seconds; do
        [[ $(stat_of "$key") =~ ^[0-9]+\.[0-9]+$ ]] || fail "$key is lost or no decimal number"
    done
    [[ $(stat_of spill_io) =~ ^\"(uring|sync)\"$ ]] || fail "$(<stats.json)"
}

run_tests
