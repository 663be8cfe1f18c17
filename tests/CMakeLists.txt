# Tests are found by name: unit/*_test.c (cmocka) and *_test.py, of which text_test.py runs text/.
# drivers/*.c are programs over the library's internals, for the other tests to run.

find_program(PYTHON python3 REQUIRED)
find_library(CMOCKA cmocka REQUIRED)

set(skip_list ${PROJECT_BINARY_DIR}/skipped.txt)
configure_file(../cmake/CTestCustom.cmake.in ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY)

function(spry_add_internal_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE spry_internals ${ARGN})
  spry_sanitize(${name})
endfunction()

function(spry_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment
    SPRY=set:$<TARGET_FILE:spry_command>
    SPRY_DRIVERS=set:${drivers_folder}
    SPRY_JUDGES=set:${SPRY_JUDGES}
    SPRY_SKIP_LIST=set:${skip_list}
    PATH=path_list_prepend:${SPRY_JUDGES}/bin
    # By default a sanitizer exits with 1, as Spry does on bad input.
    ASAN_OPTIONS=set:exitcode=99
    UBSAN_OPTIONS=set:exitcode=99:print_stacktrace=1)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT_MODIFICATION "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

file(GLOB drivers CONFIGURE_DEPENDS drivers/*.c)
foreach(source IN LISTS drivers)
  cmake_path(GET source STEM name)
  spry_add_internal_program(${name}_driver ${source})
  set_target_properties(${name}_driver PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
endforeach()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  spry_add_internal_program(${name} ${source} ${CMOCKA})
  spry_add_test(unit/${name} ${name})
endforeach()

file(GLOB python_tests CONFIGURE_DEPENDS *_test.py)
foreach(source IN LISTS python_tests)
  cmake_path(GET source STEM name)
  spry_add_test(${name} ${PYTHON} ${source})
endforeach()

# A program of several files has a folder, with its own rules.
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(rules IN LISTS programs)
  cmake_path(GET rules PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
