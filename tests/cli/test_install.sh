#!/usr/bin/env bash
# The packages, installed outside the checkout, and the manual's examples built against them.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

build=$(dirname "$spillway")
docs=$(realpath "$(dirname "$0")/../../docs")
strict=(-std=c17 -Wall -Wextra -Werror)

# Installs, then moves the installation, which must not mind.
install_here() {
    cmake --install "$build" --prefix "$PWD/first" >/dev/null
    mv first prefix
    libdir=$(dirname "$(find "$PWD/prefix" -name libspillway.a)")
    export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir PATH=$PWD/prefix/bin:$PATH TMPDIR=$PWD
}

# compile OUTPUT SOURCE 'PKG-CONFIG ARGUMENTS' FLAG...
compile() {
    local wanted flags
    read -ra wanted <<<"$3"
    read -ra flags < <(pkg-config "${wanted[@]}")
    cc "${strict[@]}" -o "$1" "$docs/examples/$2" "${@:4}" "${flags[@]}"
}

# assert_main_job PROGRAM
assert_main_job() {
    "$1" -o in.csv 'SELECT id * 7919 % 10000019 AS x, id FROM range(3000000)'
    "$1" -m 32MiB --stats stats.json -o out.parquet "SELECT *, rank() OVER (ORDER BY x) AS r FROM 'in.csv'"
    assert_equal "$("$1" --no-output-header "SELECT sum(r) FROM 'out.parquet'")" 4500001500000
    (($(stat_of spill_bytes_written) > 0)) || fail "nothing spilled"
}

assert_ranks_spill() {
    "$1" >printed
    assert_equal "$(head -n 1 printed)" "the ranks add up to 50000005000000"
    tail -n 1 printed >stats.json
    (($(stat_of spill_bytes_written) > 0 && $(stat_of peak_memory_bytes) <= 32 << 20)) || fail "$(cat printed)"
}

test_a_program_builds_with_pkg_config_and_spills() {
    install_here
    assert_main_job prefix/bin/spillway
    compile query query.c '--cflags --libs spillway'
    assert_ranks_spill ./query
    echo '#include <spillway.h>' | c++ -Wall -Wextra -Werror -fsyntax-only -Iprefix/include -x c++ -
    rm "$libdir"/libspillway.so*
    compile query query.c '--static --cflags --libs spillway'
    assert_ranks_spill ./query
}

test_the_libraries_export_what_the_header_declares_and_no_more() {
    install_here
    local declared
    declared=$(grep -oE 'spillway_[a-z_]+\(' prefix/include/spillway.h | tr -d '(' | grep -v _describe_extension | sort -u)
    assert_equal "$(nm -D --defined-only "$libdir/libspillway.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)" "$declared"
    assert_equal "$(nm -g --defined-only "$libdir/libspillway.a" | awk 'NF == 3 { print $3 }' | sort)" "$declared"
    if nm -D --undefined-only "$libdir/libspillway.so" | grep -wE '_?exit|f?puts|f?printf|perror|signal|sigaction'; then
        fail "the library may exit, print or handle signals"
    fi
}

test_the_cmake_package_has_its_three_targets() {
    install_here
    cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(spillway 0.2 REQUIRED)
add_executable(shared $docs/examples/query.c)
target_link_libraries(shared spillway::spillway)
add_executable(static $docs/examples/query.c)
target_link_libraries(static spillway::static)
add_executable(store $docs/examples/store.c)
target_link_libraries(store spillway::spill)
EOF
    cmake -B user -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
    cmake --build user >/dev/null
    assert_ranks_spill user/shared
    assert_ranks_spill user/static
    assert_contains "$(user/store)" "20000000 rows came back"
}

test_the_store_works_alone() {
    install_here
    compile store store.c '--cflags --libs spill'
    [[ $(./store) =~ ^20000000\ rows\ came\ back\;\ [0-9.]+\ MiB ]] || fail "$(./store)"
}

# Each console block of the page has commands after "$ ", and what they print.
test_the_page_on_table_functions_is_true() {
    install_here
    cp "$docs"/examples/*.c .
    awk '/^```/ { kind = kind ? "" : substr($0, 4); next }
         kind == "csv" { print > "events.csv" }
         kind == "console" && /^[$>] / { print substr($0, 3) > "commands"; next }
         kind == "console" { print > "expected" }' "$docs/table-functions.md"
    (($(grep -c spillway commands) > 5)) || fail "the page has lost its examples"
    assert_equal "$(bash -e commands)" "$(cat expected)"
    assert_equal "$(spillway -m 32MiB --load aggregate.so --load table_function.so --no-output-header \
        'SELECT count(*), max(d) FROM thin_out(TABLE(SELECT id, max_drawdown(id % 1000) OVER (ORDER BY id * 7919 %
         10000019 ROWS 2000000 PRECEDING) d FROM range(4000000)), 10)')" 10,999.0
    cc -shared -o empty.so -x c /dev/null
    assert_exit 2 "has no function spillway_describe_extension" --load empty.so 'SELECT 1'
}

test_the_man_page_and_the_completion_know_every_flag() {
    install_here
    local page flag
    page=$(groff -man -Tascii -P-cbou -rHY=0 -ww prefix/share/man/man1/spillway.1 2>warnings)
    assert_equal "$(cat warnings)" ""
    # shellcheck source=src/package/completion.bash
    source prefix/share/bash-completion/completions/spillway
    COMP_WORDS=(spillway --) COMP_CWORD=1
    _spillway spillway
    ((${#COMPREPLY[@]} > 38)) || fail "only ${COMPREPLY[*]}"
    for flag in "${COMPREPLY[@]}"; do
        assert_contains "$page" "$flag"
    done
    COMP_WORDS=(spillway --compression '=' s) COMP_CWORD=3
    _spillway spillway
    assert_equal "${COMPREPLY[*]}" snappy
}

test_the_deb_holds_a_working_installation() {
    cpack --config "$build/CPackConfig.cmake" -B "$PWD/made" >/dev/null
    assert_contains "$(dpkg-deb --field made/spillway_*.deb Depends)" liburing
    assert_contains "$(dpkg-deb --field made/spillway_*.deb Recommends)" tzdata-legacy
    dpkg-deb --extract made/spillway_*.deb root
    assert_main_job root/usr/bin/spillway
    libdir=$(dirname "$(find "$PWD/root" -name libspillway.a)")
    export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
    compile query query.c '--cflags --libs spillway'
    assert_ranks_spill ./query
}

test_no_deb_is_made_without_the_tools_that_list_its_dependencies() {
    mkdir empty # Programs are looked for under this root alone.
    if cpack --config "$build/CPackConfig.cmake" -B "$PWD/made" \
        -D CMAKE_FIND_ROOT_PATH="$PWD/empty" -D CMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY >said 2>&1; then
        fail "a package was made"
    fi
    assert_contains "$(cat said)" "apt-get install dpkg-dev file"
}

test_the_first_job_of_the_readme_runs_and_spills() {
    install_here
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$docs/../README.md" >commands
    bash -e commands
    (($(stat_of spill_bytes_written) > 0)) || fail "nothing spilled"
}

run_tests
