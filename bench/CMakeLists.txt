# One measuring program for each optimizer, so that a crash of one cannot disturb the other.

function(spry_add_measurer name library)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
  target_compile_definitions(${name} PRIVATE _POSIX_C_SOURCE=200809L)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

spry_add_measurer(measure-spry spry measure.c with_spry.c)
spry_add_measurer(measure-runtime spry runtime.c)

add_executable(measure-specialize specialize.c)
set_target_properties(measure-specialize PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
target_compile_definitions(measure-specialize PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(measure-specialize PRIVATE spry)

spry_find_judge_library(spirv_tools spirv-tools/libspirv.h SPIRV-Tools-opt SPIRV-Tools)
if(TARGET spirv_tools)
  get_target_property(header_folder spirv_tools INTERFACE_INCLUDE_DIRECTORIES)
  file(STRINGS ${header_folder}/spirv-tools/libspirv.h has_c_optimizer REGEX spvOptimizerRun)
endif()
if(has_c_optimizer)
  spry_add_measurer(measure-spirv-opt spirv_tools measure.c with_spirv_opt.c)
  target_link_libraries(measure-spirv-opt PRIVATE stdc++ m)
else()
  message(STATUS "Skipping measure-spirv-opt: no SPIRV-Tools with a C interface to its optimizer")
endif()
add_subdirectory(peers)
