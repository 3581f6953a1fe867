# What `cmake --install` puts in place.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/berth)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/berth.pc.in berth.pc @ONLY)
write_basic_package_version_file(berth-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS berth)
install(FILES docs/berth.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/berth PATTERN berth.1 EXCLUDE)
install(TARGETS berth_static berth_shared EXPORT berth-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/berth.h TYPE INCLUDE)
install(EXPORT berth-targets NAMESPACE berth:: DESTINATION ${package_dir})
install(FILES cmake/berth-config.cmake ${PROJECT_BINARY_DIR}/berth-config-version.cmake
        DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/berth.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
