# The sources are compiled once, in two parts: the optimizer, and the rest. The libraries are made of those.

file(GLOB_RECURSE back_end_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER back_end_sources EXCLUDE REGEX "/src/(cli|vulkan)/([^/]+/)?[^/]+$")
set(optimizer_sources)
foreach(folder analysis base edit flags ir legalize opt specialize spirv validate)
  file(GLOB_RECURSE found src/${folder}/*.c)
  list(APPEND optimizer_sources ${found})
endforeach()
foreach(file api specializer validator)
  list(APPEND optimizer_sources ${PROJECT_SOURCE_DIR}/src/api/${file}.c)
endforeach()
list(REMOVE_ITEM back_end_sources ${optimizer_sources})

# The edits that flags ask for take little of a run's time, and much of the optimizer's size.
if(NOT MSVC)
  file(GLOB cold_sources src/edit/*.c src/flags/*.c src/legalize/*.c src/specialize/*.c)
  list(FILTER cold_sources EXCLUDE REGEX "/(editor|listing|prepared|snapshot|specialize|visit)\\.c$")
  set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()

# ---- Names ----

set(symbols ${PROJECT_BINARY_DIR}/symbols)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.h src/*.h)
add_custom_command(OUTPUT ${symbols}/written
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DFOLDER=${symbols} -P ${CMAKE_CURRENT_LIST_DIR}/WriteSymbols.cmake
  COMMAND ${CMAKE_COMMAND} -E touch ${symbols}/written
  BYPRODUCTS ${symbols}/prefix.h ${symbols}/exports.map ${symbols}/exports.def ${symbols}/exports.list
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/WriteSymbols.cmake
  COMMENT "Listing the symbols"
  VERBATIM)
add_custom_target(spry_symbols DEPENDS ${symbols}/written)

# What code needs that includes the headers in src/. A build with tests keeps the plain names: some tests replace a
# function by name, and with the prefix each new function means compiling everything again.
add_library(spry_inside INTERFACE)
target_include_directories(spry_inside INTERFACE include src)
target_compile_definitions(spry_inside INTERFACE
  SPRY_VERSION="${PROJECT_VERSION}" $<$<BOOL:${SPRY_VERIFY}>:SPRY_VERIFY=1>)
if(NOT SPRY_TESTS)
  target_compile_options(spry_inside INTERFACE $<IF:$<BOOL:${MSVC}>,/FI,-include>${symbols}/prefix.h)
  add_dependencies(spry_inside spry_symbols)
endif()

# ---- The two parts ----

# A static library must hold machine code, which any compiler's linker takes. So optimizing across files happens here,
# and merges each part into one object. Only ELF's linkers can do that.
if(SPRY_LTO AND is_elf AND NOT CMAKE_CROSSCOMPILING)
  check_ipo_supported(RESULT merges)
endif()

foreach(part optimizer back_end)
  set(objects spry_${part}_objects)
  add_library(${objects} OBJECT ${${part}_sources})
  target_link_libraries(${objects} PRIVATE spry_inside)
  spry_keep_to_c17(${objects})
  spry_sanitize(${objects})
  set(${part}_objects $<TARGET_OBJECTS:${objects}>)
  if(merges)
    set_target_properties(${objects} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    add_custom_command(OUTPUT ${part}.o
      COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${CMAKE_C_COMPILE_OPTIONS_IPO} ${section_flags} -Wl,--unique
              $<$<STREQUAL:${CMAKE_C_COMPILER_ID},GNU>:-flinker-output=nolto-rel>
              $<$<STREQUAL:${CMAKE_C_COMPILER_ID},GNU>:-flto-partition=one> -o ${part}.o ${${part}_objects}
      DEPENDS ${objects} ${${part}_objects}
      COMMENT "Optimizing across files: ${part}"
      COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(spry_${part}_merged DEPENDS ${part}.o)
    set(${part}_objects ${PROJECT_BINARY_DIR}/${part}.o)
  endif()
endforeach()

# ---- The libraries ----

set(system_libraries $<$<NOT:$<BOOL:${WIN32}>>:m> $<$<BOOL:${is_elf}>:-pthread>)

function(spry_add_library target kind name file)
  add_library(${target} ${kind})
  add_library(Spry::${name} ALIAS ${target})
  foreach(part IN LISTS ARGN)
    target_sources(${target} PRIVATE ${${part}_objects})
    if(merges)
      add_dependencies(${target} spry_${part}_merged) # or several would merge at once
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C EXPORT_NAME ${name} OUTPUT_NAME ${file})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(kind STREQUAL STATIC)
    target_link_libraries(${target} INTERFACE ${system_libraries})
    target_link_options(${target} INTERFACE ${drop_unused_sections})
  else()
    target_link_libraries(${target} PRIVATE ${system_libraries})
  endif()
  spry_sanitize(${target})
endfunction()

spry_add_library(spry_optimizer STATIC optimizer spry-optimizer optimizer)
spry_add_library(spry STATIC spry spry optimizer back_end)

if(SPRY_SHARED)
  spry_add_library(spry_shared SHARED shared spry optimizer back_end)
  add_dependencies(spry_shared spry_symbols)
  # With MSVC the prefix keeps the import library from the static one's name.
  set_target_properties(spry_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${abi_version} PREFIX lib IMPORT_PREFIX lib LINK_DEPENDS ${symbols}/exports.map)
  if(WIN32)
    target_sources(spry_shared PRIVATE ${symbols}/exports.def)
  elseif(is_elf)
    target_link_options(spry_shared PRIVATE LINKER:--version-script=${symbols}/exports.map)
  elseif(APPLE AND NOT SPRY_LINKER_IS_ZIG)
    target_link_options(spry_shared PRIVATE LINKER:-exported_symbols_list,${symbols}/exports.list)
  endif()
endif()

# For the tests and the benchmark.
add_library(spry_internals INTERFACE)
target_link_libraries(spry_internals INTERFACE spry spry_inside)
target_compile_definitions(spry_internals INTERFACE _GNU_SOURCE)
