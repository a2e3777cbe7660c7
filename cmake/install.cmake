# What `make install` installs. Both package descriptions find the rest from their own place, so
# the tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS unhitch_static unhitch_shared EXPORT unhitch)
install(DIRECTORY include/ TYPE INCLUDE)
if(UNHITCH_TOOLS)
    install(TARGETS unhitch_cli)
    install(TARGETS uh_preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/unhitch)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/unhitch)
install(EXPORT unhitch NAMESPACE unhitch:: FILE unhitch-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(unhitch-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/unhitch-config.cmake ${PROJECT_BINARY_DIR}/unhitch-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
function(install_pc package libraries flags)
    configure_file(cmake/unhitch.pc.in ${package}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(WIN32)
    install_pc(unhitch "-lunhitch_dll" " -DUNHITCH_DLL")
    install_pc(unhitch-static "-lunhitch -lws2_32" "")
else()
    # The run path finds the shared library under any prefix. But glibc cannot start a -static-pie
    # program that has one, and `pkg-config --static` can only add flags, so that takes its own
    # package.
    install_pc(unhitch "-Wl,-rpath,\${libdir} -lunhitch" "")
    install_pc(unhitch-static "-l:libunhitch.a -pthread" "")
endif()
