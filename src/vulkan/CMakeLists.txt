# The Vulkan driver and its manifest, wherever Khronos's headers are.

find_path(vulkan_headers vulkan/vk_icd.h HINTS $ENV{VULKAN_SDK}/include $ENV{SPRY_JUDGES}/include
  ${PROJECT_SOURCE_DIR}/.tools/judges/include NO_CACHE CMAKE_FIND_ROOT_PATH_BOTH)
set(header_version 0)
if(vulkan_headers)
  file(STRINGS ${vulkan_headers}/vulkan/vulkan_core.h header_version REGEX "^#define VK_HEADER_VERSION ")
  string(REGEX MATCH "[0-9]+$" header_version "${header_version}")
endif()
if(header_version LESS 239)
  if(SPRY_VULKAN STREQUAL AUTO)
    message(NOTICE "Skipping the Vulkan driver: it needs Vulkan's headers, 1.3.239 or later")
    return()
  endif()
  message(FATAL_ERROR "The Vulkan driver needs Vulkan's headers, 1.3.239 or later")
endif()

# Only Vulkan's own folders are taken, since their neighbours may be for another machine or C library.
set(include_folder ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_folder})
foreach(folder vulkan vk_video)
  file(CREATE_LINK ${vulkan_headers}/${folder} ${include_folder}/${folder} SYMBOLIC)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(vulkan_spry MODULE ${sources})
target_include_directories(vulkan_spry SYSTEM PRIVATE ${include_folder})
target_compile_definitions(vulkan_spry PRIVATE
  "SPRY_DRIVER_VERSION=VK_MAKE_API_VERSION(0,${PROJECT_VERSION_MAJOR},${PROJECT_VERSION_MINOR},${PROJECT_VERSION_PATCH})")
target_link_libraries(vulkan_spry PRIVATE spry spry_inside)
# It stays loaded, so that one profile covers all of a process's instances.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(vulkan_spry PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
if(NOT SPRY_SANITIZE AND NOT SPRY_SANITIZE_THREADS)
  target_link_options(vulkan_spry PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(vulkan_spry PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
spry_keep_to_c17(vulkan_spry)
spry_sanitize(vulkan_spry)

# The manifest names the library beside it. Both are installed where the loader does not look.
configure_file(spry_icd.json ${PROJECT_BINARY_DIR}/spry_icd.json COPYONLY)
if(SPRY_INSTALL)
  install(TARGETS vulkan_spry LIBRARY DESTINATION ${driver_folder})
  install(FILES spry_icd.json DESTINATION ${driver_folder})
endif()
