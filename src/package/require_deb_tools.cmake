# Read by `cpack` before it packs. Without dpkg-shlibdeps it would succeed, and write a .deb that
# lacks the shared libraries among its dependencies: one that installs, but does not start.
if(CPACK_GENERATOR STREQUAL DEB)
    find_program(shlibdeps dpkg-shlibdeps)
    find_program(file_command file)
    if(NOT shlibdeps OR NOT file_command)
        message(FATAL_ERROR "The .deb needs dpkg-shlibdeps and file to list its dependencies. Run:\n"
                            "  apt-get install dpkg-dev file")
    endif()
endif()
