# The generator of programs and its runner. Either judge may be missing.
file(GLOB sources CONFIGURE_DEPENDS *.c generator/*.c)
add_executable(soak ${sources})
set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
target_include_directories(soak PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(soak PRIVATE _GNU_SOURCE)
# In a build with tests only the shared library hides its inner names, some of which the generator has too.
target_link_libraries(soak PRIVATE spry_shared)
spry_sanitize(soak)

if(TARGET vulkan_loader)
  target_compile_definitions(soak PRIVATE HAVE_VULKAN)
  target_link_libraries(soak PRIVATE vulkan_loader)
endif()
spry_find_judge_library(soak_spirv_tools spirv-tools/libspirv.h SPIRV-Tools-shared)
if(TARGET soak_spirv_tools)
  target_compile_definitions(soak PRIVATE HAVE_SPIRV_TOOLS)
  target_link_libraries(soak PRIVATE soak_spirv_tools)
endif()
