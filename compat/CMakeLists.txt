# libspry-spirv-tools: the optimizer interfaces of SPIRV-Tools, built against its installed headers.

find_path(SPRY_SPIRV_TOOLS_INCLUDE spirv-tools/optimizer.hpp HINTS ${SPRY_JUDGES}/include $ENV{SPRY_JUDGES}/include
  DOC "The folder that holds spirv-tools/optimizer.hpp")
if(SPRY_SPIRV_TOOLS_INCLUDE)
  file(STRINGS ${SPRY_SPIRV_TOOLS_INCLUDE}/spirv-tools/libspirv.h is_new_enough REGEX WhilePreservingTheInterface)
endif()
include(CheckLanguage)
if(is_new_enough)
  check_language(CXX)
endif()
if(NOT is_new_enough OR NOT CMAKE_CXX_COMPILER)
  set(needs "libspry-spirv-tools needs a C++ compiler and recent headers of SPIRV-Tools")
  if(NOT SPRY_COMPAT STREQUAL AUTO)
    message(FATAL_ERROR "${needs}")
  endif()
  message(STATUS "Skipping: ${needs}")
  unset(SPRY_SPIRV_TOOLS_INCLUDE CACHE)
  return()
endif()
enable_language(CXX)

add_library(spry-spirv-tools SHARED c_interface.cpp optimizer.cpp passes.cpp)
add_library(Spry::spirv-tools ALIAS spry-spirv-tools)
set_target_properties(spry-spirv-tools PROPERTIES
  CXX_STANDARD 17 CXX_EXTENSIONS OFF EXPORT_NAME spirv-tools
  VERSION ${PROJECT_VERSION} SOVERSION ${abi_version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(spry-spirv-tools SYSTEM PRIVATE ${SPRY_SPIRV_TOOLS_INCLUDE})
target_link_libraries(spry-spirv-tools PRIVATE spry)
target_link_options(spry-spirv-tools PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(SPRY_TESTS)
  add_executable(compat_driver ../tests/compat/driver.cpp)
  set_target_properties(compat_driver PROPERTIES
    CXX_STANDARD 17 OUTPUT_NAME compat RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
  target_include_directories(compat_driver SYSTEM PRIVATE ${SPRY_SPIRV_TOOLS_INCLUDE})
  target_link_libraries(compat_driver PRIVATE spry-spirv-tools)
  spry_sanitize(compat_driver)
endif()
