# The libraries as users get them, what `cmake --install` copies, and the .deb of `cpack`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(spillway-shared SHARED ${library_objects})
target_link_libraries(spillway-shared PRIVATE ${library_dependencies})
target_link_options(spillway-shared PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(spillway-shared PROPERTIES OUTPUT_NAME spillway VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# An archive hides nothing, so its objects are joined into one whose other symbols are local.
set(archive ${CMAKE_BINARY_DIR}/libspillway.a)
add_custom_command(
    OUTPUT ${archive}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o spillway.o ${library_objects}
    COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard --keep-global-symbol=spillway_* spillway.o
    COMMAND ${CMAKE_AR} rcs ${archive} spillway.o
    DEPENDS engine spill
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(spillway-static ALL DEPENDS ${archive})

# These files find the rest from where they stand, so an installation can move.
set(spill_libraries "-lzstd -luring -lxxhash -lpthread -lm")
set(engine_libraries
    "-lpcre2-8 -lz -lisal -llz4 -lbrotlidec -lbrotlicommon -lnettle -lexpat -lsnappy -lunistring -lstdc++ -ldl")
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name spillway.pc spill.pc spillway-config.cmake)
    configure_file(${name}.in ${name} @ONLY)
endforeach()
write_basic_package_version_file(spillway-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(store_headers base block budget buffer codec context disk fault option_names pool reservation
    scratch store string_value vector)
list(TRANSFORM store_headers REPLACE ".+" "${PROJECT_SOURCE_DIR}/spill/\\0.h")
set(made ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS spillway spillway-shared spill)
install(FILES ${archive} TYPE LIB)
install(FILES ../include/spillway.h TYPE INCLUDE)
install(FILES ${store_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spill)
install(FILES ${made}/spillway.pc ${made}/spill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${made}/spillway-config.cmake ${made}/spillway-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/spillway)
install(FILES ${PROJECT_SOURCE_DIR}/docs/spillway.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME spillway)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN spillway.1 EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
# The command includes Snappy, whose licence asks for its notice to go with it.
get_filename_component(snappy_notice /usr/share/doc/libsnappy-dev/copyright REALPATH)
install(FILES ${snappy_notice} TYPE DOC RENAME snappy-copyright OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Spillway developers")
set(CPACK_PACKAGE_DESCRIPTION "A command and C library that run SQL window queries over Parquet, text and Arrow\ndata, on partitions of any size. Rows that do not fit in memory spill to disk.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, libcurl4 (>= 7.85), ca-certificates")
# From Debian 13, zone names like US/Eastern and Asia/Calcutta are in a package of their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata-legacy)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/require_deb_tools.cmake)
include(CPack)
