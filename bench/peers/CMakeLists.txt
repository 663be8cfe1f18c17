# What `spry run` is compared with, besides lavapipe.

list(PREPEND CMAKE_PREFIX_PATH ${SPRY_JUDGES}-pocl)
spry_find_judge_library(opencl_loader CL/cl.h OpenCL)
if(TARGET opencl_loader)
  spry_add_measurer(run-opencl opencl_loader peer.c with_opencl.c)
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
  spry_add_measurer(run-c -fopenmp peer.c with_c.c)
  target_compile_options(run-c PRIVATE -O3 -march=native -fopenmp -ffp-contract=fast)
endif()
