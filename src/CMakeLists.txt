# The engine, and the command and libraries over it.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.c *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/src/(cli|python/native)/[^/]*$")
add_library(engine STATIC ${engine_sources})
target_include_directories(engine PUBLIC . include)
target_include_directories(engine SYSTEM PRIVATE ${LIBDIVIDE_INCLUDE_DIR})
target_compile_definitions(engine PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
set(engine_dependencies PkgConfig::ENGINE_DEPS ${UNISTRING_LIBRARY} ${CMAKE_DL_LIBS})
target_link_libraries(engine PUBLIC spill PRIVATE ${engine_dependencies} ${SNAPPY_ARCHIVE})

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(spillway ${command_sources})
target_link_libraries(spillway PRIVATE engine PkgConfig::SHELL_DEPS)
# Only float conversion and Snappy need the C++ library. Loading all of it would cost 1.5 MiB of the cap.
target_link_options(spillway PRIVATE -static-libstdc++ -static-libgcc)

set(library_objects $<TARGET_OBJECTS:engine> $<TARGET_OBJECTS:spill>)
set(library_dependencies ${engine_dependencies} ${SNAPPY_LIBRARY} PkgConfig::SPILL_DEPS Threads::Threads m)
if(SKBUILD)
    add_subdirectory(python)
else()
    add_subdirectory(package)
endif()
