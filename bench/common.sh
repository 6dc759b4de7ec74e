# shellcheck shell=bash
# Shared by the benchmarks: a fresh build as $spillway, and a folder $scratch that goes at exit.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

install_packages "${build_packages[@]}"
build build spillway
# shellcheck disable=SC2034
spillway=$root/build/spillway
scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/spillway-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT

figure() {
    stats_figure "$scratch/stats" "$1"
}
