# spry_optimize_shaders(<target> SHADERS <file>... [OUTPUT_DIRECTORY <folder>] [OPTIONS <option>...]
#                       [OUTPUT_VARIABLE <variable>])
#
# Adds <target>, built by default, which runs `spry opt <option>...` on each file when it or Spry changes. A file
# is a binary or assembly text, and may be generated. NAME.spv or NAME.spvasm becomes <folder>/NAME.spv, where the
# folder is by default <target>.shaders in the current build folder. <variable> gets the results' paths.

function(spry_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_DIRECTORY;OUTPUT_VARIABLE" "SHADERS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SHADERS)
    message(FATAL_ERROR "spry_optimize_shaders(${target}): expected SHADERS and a list of files")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${target}.shaders)
  endif()
  get_filename_component(folder "${arg_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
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
      COMMAND Spry::command opt ${arg_OPTIONS} "${input}" -o "${output}"
      DEPENDS "${input}" $<TARGET_FILE:Spry::command>
      COMMENT "Optimizing ${name}"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
  if(arg_OUTPUT_VARIABLE)
    set(${arg_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()
