# The engine, and the command over it.
pkg_check_modules(ENGINE_DEPS REQUIRED IMPORTED_TARGET libpcre2-8 zlib libdeflate liblz4 libbrotlidec libmd)
# Snappy's shared library would load the whole C++ library, as below.
find_library(SNAPPY_LIBRARY NAMES libsnappy.a snappy REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_path(LIBDIVIDE_INCLUDE_DIR libdivide.h REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(engine STATIC ${engine_sources})
target_include_directories(engine PUBLIC . include)
target_include_directories(engine SYSTEM PRIVATE ${LIBDIVIDE_INCLUDE_DIR})
target_compile_definitions(engine PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine PUBLIC spill PRIVATE PkgConfig::ENGINE_DEPS ${SNAPPY_LIBRARY}
                      ${UNISTRING_LIBRARY})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(spillway ${command_sources})
target_link_libraries(spillway PRIVATE engine)
# Only float conversion and Snappy need the C++ library. Loading all of it would cost 1.5 MiB of the cap.
target_link_options(spillway PRIVATE -static-libstdc++ -static-libgcc)
