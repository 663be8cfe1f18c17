/* How compiled code is called: `void run_workgroup(X86Worker *)` runs one workgroup.
 *
 * Eight invocations in a row are a lane group. Without barriers the code loops over the lane groups itself,
 * in one frame. With them, each lane group has a frame and starts at the entry block; a barrier or a return
 * hands on to the next that has not returned. */
#ifndef SPRY_TARGET_X86_ABI_H
#define SPRY_TARGET_X86_ABI_H

#include <stdint.h>

enum { X86_LANES = 8, X86_VECTOR_BYTES = 32 };

/* The physical registers that hold the worker and the running lane group's frame throughout. */
enum { X86_WORKER = 3 /* rbx */, X86_FRAME = 5 /* rbp */ };

typedef struct {
    uint8_t *base;
    uint64_t size; /* under 2 GiB */
} X86Region;

/* What one thread runs on. It is aligned to 64 bytes, and at X86_WORKER_SHARED shared memory follows. */
typedef struct {
    uint8_t zeros[64]; /* what an access out of range reads */
    uint8_t sink[64];  /* and what it writes */
    uint32_t group_id[3], group_count[3], global_offset[3], dimensions;
    uint32_t region_count;
    const X86Region *regions; /* as codegen/interface.h numbers them */
    uint8_t *frames;          /* aligned to 64 bytes */
} X86Worker;

enum { X86_WORKER_SHARED = 256 };

/* Offsets in a frame. Selection's own data starts at X86_FRAME_FREE and ends at the function's `frame_size`,
 * after which come the spill slots. */
enum {
    X86_FRAME_FIRST_INDEX = 0, /* with barriers, the local index of lane 0 as a word */
    X86_FRAME_CALL = 64,       /* eight doubles, then eight more: arguments; the results replace the first */
    X86_FRAME_FREE = 192
};

#endif
