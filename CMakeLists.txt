cmake_minimum_required(VERSION 3.22)
project(Spry VERSION 0.1.0 DESCRIPTION "A small, fast SPIR-V compiler" LANGUAGES C)

option(SPRY_VERIFY "Check the IR after each pass" OFF)
option(SPRY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SPRY_WERROR "Treat warnings as errors" OFF)
option(SPRY_LTO "Optimize across files where the compiler can" ON)
option(SPRY_TESTS "Build the tests" OFF)
option(SPRY_BENCH "Build the benchmark" OFF)
option(SPRY_INSTALL "Have rules to install and package" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL)
  set(SPRY_COMPAT AUTO CACHE STRING "Build libspry-spirv-tools: ON, OFF, or AUTO for where it can be")
endif()

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(section_flags -ffunction-sections -fdata-sections)

include(CheckIPOSupported)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra $<$<BOOL:${SPRY_WERROR}>:-Werror>)
# The passes branch more than they loop, so -O3 makes them a fifth larger and no faster.
string(REPLACE -O3 -O2 CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

# Programs that load a Vulkan driver stay out of this: the driver's leaks are not ours.
function(spry_sanitize target)
  if(SPRY_SANITIZE)
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(${target} PRIVATE ${flags})
    target_link_options(${target} PUBLIC ${flags})
  endif()
endfunction()

# ---- The library with all its symbols, as the tests link it ----

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/([^/]+/)?[^/]+$")

add_library(spry_internals STATIC ${library_sources})
target_include_directories(spry_internals PUBLIC include src)
target_compile_definitions(spry_internals PUBLIC
  SPRY_VERSION="${PROJECT_VERSION}" $<$<BOOL:${SPRY_VERIFY}>:SPRY_VERIFY=1>
  INTERFACE _GNU_SOURCE)
target_compile_options(spry_internals PRIVATE -Wpedantic -Wvla $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-static-in-inline>
  -fno-semantic-interposition ${section_flags})
target_link_libraries(spry_internals PUBLIC m Threads::Threads)
spry_sanitize(spry_internals)

# The edits that flags ask for take little of a run's time, and much of the optimizer's size.
file(GLOB cold_sources src/edit/*.c src/flags/*.c src/legalize/*.c src/specialize/*.c)
list(FILTER cold_sources EXCLUDE REGEX "/(editor|listing|prepared|snapshot|specialize|visit)\\.c$")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

if(SPRY_LTO)
  check_ipo_supported(RESULT lto_works)
endif()
if(lto_works)
  set_target_properties(spry_internals PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  set(merge_flags ${CMAKE_C_COMPILE_OPTIONS_IPO})
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    list(APPEND merge_flags -flinker-output=nolto-rel)
  endif()
endif()

# ---- libspry: the same code merged into one object, in which only spry_* is global ----

# Each function keeps a section of its own, so a program that only optimizes links only that.
add_custom_command(OUTPUT spry.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${merge_flags} ${section_flags} -Wl,--unique -o merged.o
          -Wl,--whole-archive $<TARGET_FILE:spry_internals> -Wl,--no-whole-archive
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=spry_* merged.o spry.o
  BYPRODUCTS merged.o
  DEPENDS spry_internals
  COMMENT "Merging the library and hiding its internal symbols"
  VERBATIM)
add_library(spry STATIC spry.o)
add_library(spry_shared SHARED spry.o)
add_dependencies(spry_shared spry) # or both would merge at once
set_target_properties(spry_shared PROPERTIES
  OUTPUT_NAME spry EXPORT_NAME shared VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
target_link_libraries(spry INTERFACE m -pthread)
target_link_libraries(spry_shared PRIVATE m -pthread)
target_link_options(spry INTERFACE LINKER:--gc-sections)
foreach(library spry spry_shared)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  spry_sanitize(${library})
endforeach()
add_library(Spry::spry ALIAS spry)
add_library(Spry::shared ALIAS spry_shared)

# ---- The commands ----

add_executable(spry_command ${command_sources})
add_executable(spry-opt src/cli/spry-opt/main.c src/cli/files.c src/cli/memory.c src/cli/opt_flags.c)
set_target_properties(spry_command PROPERTIES OUTPUT_NAME spry EXPORT_NAME command)
foreach(command spry_command spry-opt)
  target_include_directories(${command} PRIVATE src)
  target_compile_definitions(${command} PRIVATE _GNU_SOURCE)
  target_link_libraries(${command} PRIVATE spry Threads::Threads)
  spry_sanitize(${command})
endforeach()
add_executable(Spry::command ALIAS spry_command)
add_executable(Spry::spry-opt ALIAS spry-opt)
include(cmake/SpryShaders.cmake)

if(SPRY_TESTS OR SPRY_BENCH)
  include(cmake/Judges.cmake)
endif()
if(SPRY_COMPAT)
  add_subdirectory(compat)
endif()
if(SPRY_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SPRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SPRY_BENCH)
  add_subdirectory(bench)
endif()
