# The microbenchmarks, built only on request or with the tests.
add_executable(spillway-micro micro.c)
target_link_libraries(spillway-micro PRIVATE engine)
if(NOT SPILLWAY_TESTS)
    set_target_properties(spillway-micro PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
