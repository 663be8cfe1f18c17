/* Asking early for what a tiled loop will load on its next trip. */
#ifndef SPRY_CODEGEN_SIMD_PREFETCH_H
#define SPRY_CODEGEN_SIMD_PREFETCH_H

#include "codegen/simd/footprint.h"

/* Fills in `loop_has_barrier`. */
void simd_find_tiled_loops(Simd *simd);

/* For loads whose bases have been reached. It does nothing outside such a loop. */
void simd_prefetch(Simd *simd, const SimdFootprint *footprint);

#endif
