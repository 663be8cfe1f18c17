# The Vulkan driver's tests, through the loader. harness.h says how to write one.

find_file(registry vk.xml HINTS ${SPRY_JUDGES}/share/vulkan/registry PATH_SUFFIXES share/vulkan/registry NO_CACHE)
if(TARGET vulkan_loader)
  get_target_property(headers vulkan_loader INTERFACE_INCLUDE_DIRECTORIES)
  file(STRINGS ${headers}/vulkan/vulkan_core.h is_current REGEX "^#define VK_VERSION_1_4 ")
endif()
if(NOT TARGET vulkan_spry OR NOT registry OR NOT is_current)
  spry_add_test(vulkan/driver ${PYTHON} -c
    "import sys; sys.path[0] = 'tests'; from support import tools; tools.note_skip('vulkan', 'needs the headers and the registry of Vulkan 1.4'); sys.exit(77)")
  return()
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS write_registry.py ${registry})
# Now and not when building, so that the linter finds them.
if(${CMAKE_CURRENT_SOURCE_DIR}/write_registry.py IS_NEWER_THAN ${generated}/formats.inc OR
   ${registry} IS_NEWER_THAN ${generated}/formats.inc)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/write_registry.py
    ${registry} ${headers}/vulkan/vulkan_core.h ${generated})
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *.c)
list(FILTER test_sources EXCLUDE REGEX "/small_chunks\\.c$")

function(spry_add_vulkan_tests program driver_folder)
  add_executable(${program} ${test_sources})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
  target_include_directories(${program} SYSTEM PRIVATE ${generated})
  target_compile_definitions(${program} PRIVATE _GNU_SOURCE
    MANIFEST="${driver_folder}/spry_icd.json" SHADER_CACHE="${CMAKE_CURRENT_BINARY_DIR}/shaders")
  target_compile_options(${program} PRIVATE -O0 -Wno-missing-field-initializers)
  target_link_libraries(${program} PRIVATE vulkan_loader m -pthread)
endfunction()

spry_add_vulkan_tests(vulkan-tests ${PROJECT_BINARY_DIR})
add_dependencies(vulkan-tests vulkan_spry)
spry_sanitize(vulkan-tests)
spry_add_test(vulkan/driver vulkan-tests)
spry_add_test(vulkan/validation vulkan-tests --validate)
set_property(TEST vulkan/validation APPEND PROPERTY ENVIRONMENT_MODIFICATION
  VK_ADD_LAYER_PATH=path_list_append:${SPRY_JUDGES}/share/vulkan/explicit_layer.d
  LD_LIBRARY_PATH=path_list_append:${SPRY_JUDGES}/lib ASAN_OPTIONS=set:detect_leaks=0)

# Only a sanitized program can load a sanitized driver.
add_executable(vkrun-for-spry ../judges/vkrun.c)
set_target_properties(vkrun-for-spry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder} EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(vkrun-for-spry PRIVATE vulkan_loader)
spry_sanitize(vkrun-for-spry)

if(SPRY_SANITIZE_THREADS)
  return()
endif()

# Another copy of the driver and of the tests, under a sanitizer. Only the driver and the runtime are compiled again:
# the compiler shares nothing between threads, and has an arena of its own.
file(GLOB_RECURSE watched_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/vulkan/*.c ${PROJECT_SOURCE_DIR}/src/runtime/*.c)
list(APPEND watched_sources ${PROJECT_SOURCE_DIR}/src/base/os_posix.c)
function(spry_add_sanitized_driver name sanitizers)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  configure_file(${PROJECT_SOURCE_DIR}/src/vulkan/spry_icd.json ${folder}/spry_icd.json COPYONLY)
  add_library(vulkan_${name} MODULE ${watched_sources})
  set_target_properties(vulkan_${name} PROPERTIES OUTPUT_NAME vulkan_spry LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(vulkan_${name} SYSTEM PRIVATE $<TARGET_PROPERTY:vulkan_spry,INCLUDE_DIRECTORIES>)
  target_compile_definitions(vulkan_${name} PRIVATE $<TARGET_PROPERTY:vulkan_spry,COMPILE_DEFINITIONS>)
  target_link_libraries(vulkan_${name} PRIVATE ${ARGN})
  target_link_options(vulkan_${name} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/vulkan/exports.map LINKER:-z,nodelete)
  spry_add_vulkan_tests(vulkan-tests-${name} ${folder})
  add_dependencies(vulkan-tests-${name} vulkan_${name})
  foreach(target vulkan_${name} vulkan-tests-${name})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(${target} PRIVATE -O0 -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizers})
  endforeach()
endfunction()

# This copy gets its memory through scarcity_test.c.
add_library(vulkan_small_chunks OBJECT small_chunks.c)
target_link_libraries(vulkan_small_chunks PRIVATE spry_inside)
spry_sanitize(vulkan_small_chunks)
spry_add_sanitized_driver(address address,undefined vulkan_small_chunks spry)
foreach(function malloc calloc realloc aligned_alloc mmap64 munmap mprotect)
  target_link_options(vulkan_address PRIVATE LINKER:--wrap=${function})
endforeach()
# libgcc has a __wrap_pthread_create of its own.
target_compile_definitions(vulkan_address PRIVATE pthread_create=__wrap_thread)
target_compile_definitions(vulkan-tests-address PRIVATE HAS_SCARCE_LIBRARY)
target_link_options(vulkan-tests-address PRIVATE
  LINKER:--export-dynamic-symbol=__wrap_* LINKER:--export-dynamic-symbol=arena_chunk_size)
spry_add_test(vulkan/address vulkan-tests-address $<$<BOOL:${SPRY_SANITIZE}>:the_c_library>)

# The two sanitizers cannot be in one program, so under the first the rest is compiled again too, as quickly as can be.
set(rest spry)
if(SPRY_SANITIZE)
  set(rest vulkan_unsanitized)
  add_library(${rest} STATIC ${optimizer_sources} ${back_end_sources})
  set_target_properties(${rest} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${rest} PRIVATE -O0 -g0 -ffp-contract=off)
  target_link_libraries(${rest} PRIVATE spry_inside m)
endif()
spry_add_sanitized_driver(threads thread ${rest})
spry_add_test(vulkan/threads vulkan-tests-threads)
