# Installs the commands, libraries and headers, with a CMake package, a pkg-config file, manual pages and shell
# completion. CPack makes a .deb, a tarball or a zip of the same.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Spry)
write_basic_package_version_file(SpryConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# Paths relative to the file itself stay right under `cmake --install --prefix`.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(is_elf)
  set(pkgconfig_private "-lm -pthread -Wl,--gc-sections")
endif()
configure_file(cmake/spry.pc.in spry.pc @ONLY)

install(TARGETS spry_command spry-opt spry spry_optimizer EXPORT Spry)
if(SPRY_SHARED)
  install(TARGETS spry_shared EXPORT Spry)
endif()
if(TARGET spry-spirv-tools)
  install(TARGETS spry-spirv-tools EXPORT Spry LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(EMSCRIPTEN)
  install(FILES ${PROJECT_BINARY_DIR}/spry.wasm ${PROJECT_BINARY_DIR}/spry-opt.wasm TYPE BIN)
endif()
install(DIRECTORY include/spry TYPE INCLUDE)
install(EXPORT Spry NAMESPACE Spry:: FILE SpryTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/SpryConfig.cmake cmake/SpryShaders.cmake ${PROJECT_BINARY_DIR}/SpryConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/spry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

function(spry_add_manual name program)
  set(template ${PROJECT_SOURCE_DIR}/share/${name}.1.in)
  set(script ${PROJECT_SOURCE_DIR}/cmake/WriteManual.cmake)
  add_custom_command(OUTPUT ${name}.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DVERSION=${PROJECT_VERSION}
            -DTEMPLATE=${template} -DPAGE=${PROJECT_BINARY_DIR}/${name}.1 -P ${script}
    DEPENDS ${program} ${template} ${script}
    VERBATIM)
  add_custom_target(${name}-manual ALL DEPENDS ${name}.1)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

if(UNIX AND NOT CMAKE_CROSSCOMPILING)
  spry_add_manual(spry spry_command)
  spry_add_manual(spry-opt spry-opt)
endif()
foreach(command spry spry-opt)
  install(FILES share/spry.bash RENAME ${command} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(FILES share/spry.zsh RENAME _spry DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/spry)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/spry)

if(PROJECT_IS_TOP_LEVEL)
  set(system ${CMAKE_SYSTEM_PROCESSOR})
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
    set(system windows-${system})
  elseif(APPLE)
    set(CPACK_GENERATOR TGZ)
    set(system macos-${system})
  elseif(CMAKE_CROSSCOMPILING)
    set(CPACK_GENERATOR TGZ)
  else()
    set(CPACK_GENERATOR DEB TGZ)
  endif()
  set(CPACK_PACKAGE_NAME spry)
  set(CPACK_PACKAGE_CONTACT "The Spry authors")
  set(CPACK_PACKAGE_DESCRIPTION "Spry optimizes, checks and runs SPIR-V modules, and can stand in for spirv-opt.")
  set(CPACK_PACKAGE_FILE_NAME spry-${PROJECT_VERSION}-${system})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
