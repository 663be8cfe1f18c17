/* A step on finished vector machine IR. */
#ifndef SPRY_CODEGEN_SIMD_BYTES_H
#define SPRY_CODEGEN_SIMD_BYTES_H

#include "codegen/simd/builder.h"

/* In SSA, without dead code: makes one shuffle of each chain of shifts, masks and shuffles of whole bytes. */
void simd_join_byte_moves(SimdBuilder *out);

#endif
