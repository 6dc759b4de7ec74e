# Finds what the build needs, or names the packages to install.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(SPILL_DEPS IMPORTED_TARGET libzstd liburing libxxhash)
    pkg_check_modules(ENGINE_DEPS IMPORTED_TARGET libpcre2-8 zlib libisal liblz4 libbrotlidec nettle expat)
    pkg_check_modules(CURL libcurl>=7.85) # Only its header: storage/curl.c loads it.
    pkg_check_modules(SHELL_DEPS IMPORTED_TARGET libedit)
endif()
find_library(SNAPPY_LIBRARY snappy)
# For the command: Snappy's shared library would load the whole C++ library into the cap.
find_library(SNAPPY_ARCHIVE NAMES libsnappy.a snappy)
find_library(UNISTRING_LIBRARY unistring)
find_path(LIBDIVIDE_INCLUDE_DIR libdivide.h)

set(needed PKG_CONFIG_FOUND SPILL_DEPS_FOUND ENGINE_DEPS_FOUND SHELL_DEPS_FOUND CURL_FOUND SNAPPY_LIBRARY
    UNISTRING_LIBRARY LIBDIVIDE_INCLUDE_DIR)
if(SKBUILD)
    find_package(Python COMPONENTS Interpreter Development.Module)
    list(APPEND needed Python_FOUND)
    set(python_package " python3-dev")
endif()

foreach(found ${needed})
    if(NOT ${found})
        file(READ ${PROJECT_SOURCE_DIR}/scripts/common.sh script)
        string(REGEX MATCH "build_packages=\\(([^)]*)" packages "${script}")
        string(REGEX REPLACE "[ \n]+" " " packages "${CMAKE_MATCH_1}")
        message(FATAL_ERROR "A dependency is missing or too old (${found} is not set). On Debian 12 or later, run:\n"
                            "  apt-get install ${packages}${python_package}")
    endif()
endforeach()
