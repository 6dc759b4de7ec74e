# The wheel's compiled parts. The module keeps to the stable ABI, so one wheel serves Python 3.10 and later.
file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(_native MODULE ${native_sources} ${library_objects})
target_include_directories(_native PRIVATE .. ../include)
target_link_libraries(_native PRIVATE Python::Module ${library_dependencies})
target_link_options(_native PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(_native PROPERTIES PREFIX "" SUFFIX .abi3.so LINKER_LANGUAGE CXX)

install(TARGETS _native DESTINATION spillway)
install(TARGETS spillway DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(FILES ../include/spillway.h DESTINATION spillway/include)
