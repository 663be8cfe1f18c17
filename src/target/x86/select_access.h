/* What the selection of loads, stores and atomics shares: finding an address, and checking its range. */
#ifndef SPRY_TARGET_X86_SELECT_ACCESS_H
#define SPRY_TARGET_X86_SELECT_ACCESS_H

#include "target/x86/selector.h"

enum { X86_MOST_WORDS = 4 };

/* It reaches byte index * stride + extra + displacement of a region. */
typedef struct {
    const MirInstruction *instruction;
    MirOperand region, index, extra; /* lowered; the last two may be none, and `extra` is if `index` is */
    uint32_t stride, displacement;
    uint32_t bytes, count; /* of each value, and how many values follow one another */
} X86Access;

/* An address, which may be used if a comparison holds. */
typedef struct {
    X86Address address;
    bool is_checked; /* if not, it may be used as it is */
    X86Comparison in_range;
} X86Reach;

/* An address with a vector for an index, and the lanes that may use it; none if all may. */
typedef struct {
    X86Address address;
    MirOperand mask;
} X86Scatter;

/* Takes a lowered load, store or atomic apart. */
X86Access x86_access(const MirInstruction *instruction);

/* The bytes from one lane's address to the next's, if that is a modest constant; else X86_IRREGULAR. */
enum { X86_IRREGULAR = 1 << 20 };
uint32_t x86_lane_stride(const X86Selector *selector, const X86Access *access);

/* For an access that is not irregular: lane 0's address, from which `bytes` are touched in every lane,
 * active or not. */
X86Reach x86_reach_all(X86Selector *selector, const X86Access *access, uint32_t bytes);

/* For one active lane, given its region, index and extra offset as scalars. */
X86Reach x86_reach_one(X86Selector *selector, const X86Access *access, const MirOperand scalars[3]);

/* For the active lanes of an access whose lanes agree on the region. */
X86Scatter x86_reach_each(X86Selector *selector, const X86Access *access);

/* The reach's address if it is in range, and otherwise that of this offset in the worker. */
X86Address x86_safe_address(X86Selector *selector, X86Reach reach, uint32_t spare);

/* The instruction that loads one of an access's values into a general register, or stores it from one. */
uint32_t x86_scalar_opcode(const X86Access *access);

/* Does any access, one active lane after another. `results` gets a vector for each result that is read. */
void x86_access_by_lane(X86Selector *selector, const X86Access *access, MirOperand results[X86_MOST_WORDS]);

#endif
