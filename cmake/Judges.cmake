# Finds the judges that tools/install.sh installed, and builds those that drive a Vulkan device.

if(DEFINED ENV{SPRY_JUDGES})
  set(SPRY_JUDGES $ENV{SPRY_JUDGES} CACHE PATH "The prefix that holds the judges" FORCE)
else()
  set(SPRY_JUDGES ${PROJECT_SOURCE_DIR}/.tools/judges CACHE PATH "The prefix that holds the judges")
endif()
set(drivers_folder ${PROJECT_BINARY_DIR}/drivers)

# Defines the imported target `name` if the judges or the system have the header and every library.
# Nothing is cached, so that judges installed later take over.
function(spry_find_judge_library name header)
  unset(header_folder) # a variable of the caller's by this name would pass for the answer
  find_path(header_folder ${header} HINTS ${SPRY_JUDGES}/include NO_CACHE)
  foreach(library IN LISTS ARGN)
    find_library(path_of_${library} ${library} HINTS ${SPRY_JUDGES}/lib NO_CACHE)
    if(NOT header_folder OR NOT path_of_${library})
      return()
    endif()
    list(APPEND paths ${path_of_${library}})
  endforeach()
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${header_folder})
  target_link_libraries(${name} INTERFACE ${paths})
endfunction()

spry_find_judge_library(vulkan_loader vulkan/vulkan.h vulkan)
if(TARGET vulkan_loader)
  foreach(judge vkrun fragdraw isastats)
    add_executable(${judge} tests/judges/${judge}.c)
    set_target_properties(${judge} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
    target_link_libraries(${judge} PRIVATE vulkan_loader)
  endforeach()
else()
  message(STATUS "Skipping vkrun, fragdraw and isastats: no Vulkan loader and headers")
endif()

spry_find_judge_library(wgpu_native wgpu.h wgpu_native)
if(TARGET wgpu_native)
  add_executable(ask-naga tests/judges/ask_naga.c)
  set_target_properties(ask-naga PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
  target_link_libraries(ask-naga PRIVATE wgpu_native)
endif()
