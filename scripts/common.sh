# shellcheck shell=bash
# Shared by the scripts: installing Debian packages, and building. Messages go to standard error,
# so that a query's rows are alone on standard output.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034
build_packages=(gcc g++ make cmake pkg-config libzstd-dev liburing-dev libxxhash-dev libpcre2-dev libdivide-dev
    zlib1g-dev libisal-dev libsnappy-dev liblz4-dev libbrotli-dev nettle-dev libunistring-dev libedit-dev
    libcurl4-openssl-dev libexpat1-dev tzdata ca-certificates)

# For pip: build with the peers' own tools, and compile only what has changed.
# shellcheck disable=SC2034
pip_offline=(--quiet --no-build-isolation --no-index --no-deps --no-cache-dir --disable-pip-version-check)
# shellcheck disable=SC2034
pip_reuse=--config-settings=build-dir=$root/build-python

is_installed() {
    # shellcheck disable=SC2016
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_packages NAME...
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt; the build needs its equivalents of: $*" >&2
        return
    fi
    local missing=() package as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || echo "Trying the package lists at hand." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build FOLDER TARGET [CMAKE_OPTION...]. Quiet unless it fails.
build() {
    local folder=$root/$1 log
    [[ -x $folder/spillway ]] || echo "Building in $1/ ..." >&2
    if ! log=$({ cmake -S "$root" -B "$folder" "${@:3}" &&
        cmake --build "$folder" --target "$2" -j "$(nproc)"; } 2>&1 </dev/null); then
        echo "$log" >&2
        return 1
    fi
}

# stats_figure FILE KEY, from what --stats wrote.
stats_figure() {
    sed -E "s/.*\"$2\": \"?([^,}\"]*).*/\1/" "$1"
}
