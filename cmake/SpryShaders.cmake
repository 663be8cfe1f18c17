# spry_optimize_shaders(<target> SHADERS <file>... [OUTPUT_DIRECTORY <folder>] [OPTIONS <option>...]
#                       [OUTPUT_VARIABLE <variable>])
#
# Adds <target>, built by default, which runs `spry opt <option>...` on each file when it or Spry changes. A file
# is a binary or assembly text, and may be generated. NAME.spv or NAME.spvasm becomes <folder>/NAME.spv, where the
# folder is by default <target>.shaders in the current build folder. <variable> gets the results' paths.
#
# A cross build needs a `spry` that runs on the host: SPRY_HOST_COMMAND if that is set, else one built from Spry's
# sources if they are part of the build, else the one on PATH.

set(SPRY_HOST_COMMAND "" CACHE FILEPATH "The `spry` that spry_optimize_shaders runs; by default it finds or builds one")

# The nested build gets neither the toolchain nor the variables that name the cross compiler.
function(spry_build_for_host command)
  get_target_property(sources Spry::command SOURCE_DIR)
  get_target_property(build Spry::command BINARY_DIR)
  set(program "${build}/host/spry")
  if(CMAKE_HOST_WIN32)
    string(APPEND program .exe)
  endif()
  set(${command} "${program}" PARENT_SCOPE)
  if(TARGET spry_for_host)
    return()
  endif()
  set(cmake "${CMAKE_COMMAND}" -E env --unset=CC --unset=CFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE
      --unset=SDKROOT "${CMAKE_COMMAND}")
  set(generator)
  if(CMAKE_GENERATOR STREQUAL Ninja)
    set(generator -G Ninja "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}")
  endif()
  add_custom_target(spry_for_host
    COMMAND ${cmake} --log-level=WARNING -S "${sources}" -B "${build}/host" ${generator} -DSPRY_LTO=OFF -DSPRY_SHARED=OFF
            "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=${build}/host"
    COMMAND ${cmake} --build "${build}/host" --config Release --target spry_command
    BYPRODUCTS "${program}"
    COMMENT "Building Spry for the host"
    VERBATIM)
endfunction()

function(spry_find_host_command command)
  get_target_property(is_installed Spry::command IMPORTED)
  if(SPRY_HOST_COMMAND)
    set(spry_found "${SPRY_HOST_COMMAND}")
  elseif(NOT CMAKE_CROSSCOMPILING)
    set(spry_found $<TARGET_FILE:Spry::command>)
  elseif(NOT is_installed)
    spry_build_for_host(spry_found)
  else()
    find_program(spry_found spry NO_CACHE NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_PACKAGE_ROOT_PATH
      NO_CMAKE_SYSTEM_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(NOT spry_found)
      message(FATAL_ERROR "spry_optimize_shaders: no `spry` for the host is on PATH; set SPRY_HOST_COMMAND to one")
    endif()
  endif()
  set(${command} "${spry_found}" PARENT_SCOPE)
endfunction()

function(spry_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_DIRECTORY;OUTPUT_VARIABLE" "SHADERS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SHADERS)
    message(FATAL_ERROR "spry_optimize_shaders(${target}): expected SHADERS and a list of files")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${target}.shaders)
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  spry_find_host_command(command)
  set(outputs)
  foreach(shader IN LISTS arg_SHADERS)
    get_filename_component(input "${shader}" ABSOLUTE)
    get_filename_component(name "${input}" NAME)
    string(REGEX REPLACE "\\.spv(asm)?$" "" name "${name}")
    set(output "${folder}/${name}.spv")
    if(output IN_LIST outputs OR output STREQUAL input)
      message(FATAL_ERROR "spry_optimize_shaders(${target}): ${output} would be written twice, or is an input")
    endif()
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND "${command}" opt ${arg_OPTIONS} "${input}" -o "${output}"
      DEPENDS "${input}" "${command}"
      COMMENT "Optimizing ${name}"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
  if(TARGET spry_for_host)
    add_dependencies(${target} spry_for_host)
  endif()
  if(arg_OUTPUT_VARIABLE)
    set(${arg_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()
