/* How compiled code is called: `void run_workgroup(X86Worker *)` runs one workgroup.
 *
 * A lane group is 8, 16 or 32 invocations in a row. Without barriers the code loops over the lane groups
 * itself, in one frame. With them, each lane group has a frame and starts at the entry block; a barrier or a
 * return hands on to the next that has not returned. */
#ifndef SPRY_TARGET_X86_ABI_H
#define SPRY_TARGET_X86_ABI_H

#include <stdbool.h>
#include <stdint.h>

enum { X86_LANES = 8, X86_VECTOR_BYTES = 32, X86_CACHE_LINE = 64 };

/* The physical registers. In machine IR a general one has 64 bits, unless its `low_bits` are 32. */
// clang-format off
enum {
    X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI,
    X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
    X86_BANK_SIZE, X86_YMM0 = X86_BANK_SIZE, X86_REGISTER_COUNT = 2 * X86_BANK_SIZE
};
// clang-format on

static inline bool x86_is_vector(uint32_t number) {
    return number >= X86_YMM0;
}

/* These hold the worker and the running lane group's frame throughout. */
enum { X86_WORKER = X86_RBX, X86_FRAME = X86_RBP };

/* Rounding to nearest, with denormals and without exceptions. Whoever calls the code sets it. */
enum { X86_MXCSR = 0x1F80 };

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
    void (*const *imports)(void);
} X86Worker;

enum { X86_WORKER_SHARED = 256 };

/* Offsets in a frame. Selection's own data starts at X86_FRAME_FREE and ends at the function's `frame_size`,
 * after which come the spill slots. */
enum {
    X86_FRAME_FIRST_INDEX = 0, /* with barriers, the local index of lane 0 as a word */
    X86_FRAME_RESUME = 8,      /* and where the lane group goes on, */
    X86_FRAME_NEXT = 16,       /* and its neighbours in the ring of those that have not returned */
    X86_FRAME_PREVIOUS = 24,
    X86_FRAME_CALL = 64, /* eight doubles, then eight more: arguments; the results replace the first */
    X86_FRAME_FREE = 192
};

#endif
