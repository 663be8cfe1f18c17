/* How compiled code is called, on every CPU: `void run_workgroup(SimdWorker *)` runs one workgroup. The
 * register SIMD_WORKER holds the worker throughout, and SIMD_FRAME the running lane group's frame.
 *
 * A lane group is the invocations of one or more vectors. Without barriers the code loops over the lane
 * groups itself, in one frame. With them, each lane group has a frame and starts at the entry block; a
 * barrier or a return hands on to the next that has not returned.
 *
 * Addresses are kept as 64-bit integers, so the layout is the same whatever machine compiles. */
#ifndef SPRY_CODEGEN_SIMD_ABI_H
#define SPRY_CODEGEN_SIMD_ABI_H

#include <stdint.h>

enum { SIMD_CACHE_LINE = 64 };

typedef struct {
    uint64_t base;
    uint64_t size; /* under 2 GiB */
} SimdRegion;

/* What one thread runs on. It is aligned to a cache line, and at SIMD_WORKER_SHARED shared memory follows. */
typedef struct {
    uint8_t zeros[SIMD_CACHE_LINE]; /* what an access out of range reads */
    uint8_t sink[SIMD_CACHE_LINE];  /* and what it writes */
    uint32_t group_id[3], group_count[3], global_offset[3], dimensions;
    uint32_t region_count, mapping_count;
    uint64_t regions; /* SimdRegions, as codegen/interface.h numbers them */
    uint64_t frames;  /* aligned to a cache line */
    uint64_t imports; /* the address of each */

    /* Code that uses buffer addresses finds the regions from `region_count` up to `mapping_count` in this
     * table, which threads share. There a mapping that is too large is empty, with the table as its base. A
     * shader that meets one writes a word other than zero. */
    uint64_t mappings;
    uint32_t has_met_large_mapping;
} SimdWorker;

enum { SIMD_WORKER_SHARED = 256 };

/* Offsets in a frame. The function's own data follows these, and then come the spill slots. */
enum {
    SIMD_FRAME_FIRST_INDEX = 0, /* with barriers, the local index of lane 0 as a word */
    SIMD_FRAME_RESUME = 8,      /* and where the lane group goes on, */
    SIMD_FRAME_NEXT = 16,       /* and its neighbours in the ring of those that have not returned */
    SIMD_FRAME_PREVIOUS = 24,
    SIMD_FRAME_SPARE = 32, /* eight bytes that an encoder may use within one instruction */
    /* The arguments of a call, of which the result replaces the first. For `v.call` each is a double for each
     * lane. For `s.invoke` there are SIMD_ARGUMENTS of 64 bits, and then the function's address. */
    SIMD_FRAME_CALL = 64
};

enum { SIMD_ARGUMENTS = 6, SIMD_FRAME_CALLEE = SIMD_FRAME_CALL + SIMD_ARGUMENTS * sizeof(uint64_t) };

/* The end of what any frame has. */
static inline uint32_t simd_frame_start(uint32_t lanes) {
    return SIMD_FRAME_CALL + 2 * lanes * (uint32_t)sizeof(double);
}

#endif
