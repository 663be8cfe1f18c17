# Installs the command, the library and its header, with a CMake package and a pkg-config file.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Spry)
write_basic_package_version_file(SpryConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# Paths relative to the file itself stay right under `cmake --install --prefix`.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/spry.pc.in spry.pc @ONLY)

install(TARGETS spry_command)
install(TARGETS spry EXPORT Spry)
install(DIRECTORY include/spry TYPE INCLUDE)
install(EXPORT Spry NAMESPACE Spry:: FILE SpryConfig.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/SpryConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/spry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
