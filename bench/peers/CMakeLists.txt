# What `spry run` is compared with, besides lavapipe.

function(spry_add_peer name source library)
  add_executable(${name} peer.c ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
  target_compile_definitions(${name} PRIVATE _POSIX_C_SOURCE=200809L)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

unset(header_folder) # or the search would take it as found
list(PREPEND CMAKE_PREFIX_PATH ${SPRY_JUDGES}-pocl)
spry_find_judge_library(opencl_loader CL/cl.h OpenCL)
if(TARGET opencl_loader)
  spry_add_peer(run-opencl with_opencl.c opencl_loader)
endif()

include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS "-march=native -fopenmp")
check_c_source_compiles("
  #include <immintrin.h>
  int main(void) {
    __m256i zero = _mm256_abs_epi32(_mm256_setzero_si256());
    return __builtin_shufflevector(zero, zero, 0, 1, 2, 3)[0];
  }" can_build_c_peer)
if(can_build_c_peer)
  spry_add_peer(run-c with_c.c -fopenmp)
  target_compile_options(run-c PRIVATE -O3 -march=native -fopenmp -ffp-contract=fast)
endif()
