# The spill library: memory budget, block codec, run files and the partition store.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(spill STATIC ${sources})
target_include_directories(spill PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(spill PUBLIC PkgConfig::SPILL_DEPS Threads::Threads m)
