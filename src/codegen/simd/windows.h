/* Reading a value for each lane from known offsets, by wide loads and shuffles.
 *
 * A window is the 16 bytes that one load puts into a quad. The four lanes of a quad share one if they can, or
 * else each pair does, or else each lane has its own, and the four are transposed. Values that lie close
 * together come out of the same windows. */
#ifndef SPRY_CODEGEN_SIMD_WINDOWS_H
#define SPRY_CODEGEN_SIMD_WINDOWS_H

#include "codegen/simd/footprint.h"

/* One vector's worth of values. */
typedef struct {
    uint32_t offsets[SIMD_MOST_LANES]; /* from each lane's base */
    uint32_t bytes;
    bool is_signed;
} SimdColumn;

typedef struct {
    uint32_t sharers;                 /* lanes to a window: 4, 2 or 1 */
    uint32_t starts[SIMD_MOST_LANES]; /* of each lane's window */
    SimdColumns vectors;              /* once they are loaded, and for single lanes transposed */
} SimdWindows;

typedef struct {
    SimdBuilder *out;
    const SimdFootprint *footprint;
    SimdWindows sets[SIMD_MOST_PARTS * SIMD_MOST_WORDS];
    uint32_t count;
    uint32_t end; /* of the last window */
} SimdReader;

void simd_start_reader(SimdReader *reader, SimdBuilder *out, const SimdFootprint *footprint);

/* Every column is planned, and then the bases are reached, before any is read. */
void simd_plan_column(SimdReader *reader, const SimdColumn *column);

/* Narrow values come extended. */
MirOperand simd_read_column(SimdReader *reader, const SimdColumn *column);

#endif
