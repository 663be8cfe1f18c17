# The programs of our own among the clients. Each is built if `tools/install.sh clients` has installed what it needs.

set(clients ${PROJECT_SOURCE_DIR}/.tools/clients)
if(DEFINED ENV{SPRY_CLIENTS})
  set(clients $ENV{SPRY_CLIENTS})
endif()
if(NOT TARGET vulkan_loader OR NOT EXISTS ${clients}/llama/include/llama.h)
  return()
endif()

add_library(claim-dot-products MODULE claim_dot_products.c)
set_target_properties(claim-dot-products PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${drivers_folder})
target_link_libraries(claim-dot-products PRIVATE vulkan_loader ${CMAKE_DL_LIBS})

spry_add_measurer(compare-logits ${clients}/llama/lib/libllama.so compare_logits.c)
target_include_directories(compare-logits SYSTEM PRIVATE ${clients}/llama/include)
target_link_libraries(compare-logits PRIVATE ${clients}/llama/lib/libggml.so ${clients}/llama/lib/libggml-base.so)

spry_find_judge_library(glslang_library glslang/Public/resource_limits_c.h glslang glslang-default-resource-limits)
if(TARGET glslang_library AND EXISTS /usr/include/vkFFT.h)
  enable_language(CXX)
  spry_add_measurer(run-vkfft glslang_library vkfft.cpp)
  target_link_libraries(run-vkfft PRIVATE vulkan_loader)
  set_target_properties(run-vkfft PROPERTIES CXX_STANDARD 20 INTERPROCEDURAL_OPTIMIZATION OFF)
  # VkFFT is 30,000 lines that write shaders, and none of them is timed.
  target_compile_options(run-vkfft PRIVATE -O0 -Wno-missing-field-initializers)
endif()
