# The two programs on which images_test.py runs its cases.
add_executable(probe_spry cases.c on_spry.c)
target_link_libraries(probe_spry PRIVATE spry)
spry_sanitize(probe_spry)
set_target_properties(probe_spry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})

if(TARGET vulkan_loader)
  add_executable(probe_vulkan cases.c on_vulkan.c)
  target_include_directories(probe_vulkan PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(probe_vulkan PRIVATE vulkan_loader)
  set_target_properties(probe_vulkan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
endif()
