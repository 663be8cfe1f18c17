/* What loads, stores and atomics share: finding an address, and checking its range. */
#ifndef SPRY_CODEGEN_SIMD_ACCESS_H
#define SPRY_CODEGEN_SIMD_ACCESS_H

#include "codegen/simd/vectorizer.h"

enum { SIMD_MOST_WORDS = 4 };

/* It reaches byte index * stride + extra + displacement of a region. */
typedef struct {
    const MirInstruction *instruction;
    MirOperand region, index, extra; /* lowered; the last two may be none, and `extra` is if `index` is */
    uint32_t stride, displacement;
    uint32_t bytes, count; /* of each value, and how many values follow one another */
} SimdAccess;

/* An address, which may be used if a comparison holds. */
typedef struct {
    SimdAddress address;
    bool is_checked; /* if not, it may be used as it is */
    SimdComparison in_range;
} SimdReach;

/* An address with a vector for an index, and the lanes that may use it; none if all may. */
typedef struct {
    SimdAddress address;
    MirOperand mask;
} SimdScatter;

typedef struct {
    SimdAddress start;
    MirOperand size; /* a b64, or an immediate */
} SimdExtent;

/* Where the region with this scalar for its number lies. */
SimdExtent simd_find_region(Simd *simd, MirOperand number);

/* Turns four vectors about, within each quad: lane L of vector N changes places with lane N of vector L. */
void simd_transpose(SimdBuilder *out, MirOperand vectors[SIMD_MOST_WORDS]);

/* Takes a lowered load, store or atomic apart. */
SimdAccess simd_access(const MirInstruction *instruction);

/* The bytes from one lane's address to the next's, if that is a modest constant; else SIMD_IRREGULAR. */
enum { SIMD_IRREGULAR = 1 << 20 };
uint32_t simd_lane_stride(const Simd *simd, const SimdAccess *access);

/* Whether that stride also leads from each part's last lane to the next part's first. */
bool simd_spans_parts(const Simd *simd, const SimdAccess *access);

/* For an access that is not irregular: lane 0's address, from which `bytes` are touched in every lane of
 * `parts` parts, active or not. */
SimdReach simd_reach_all(Simd *simd, const SimdAccess *access, uint32_t bytes, uint32_t parts);

/* For one active lane, given its region, index and extra offset as scalars. */
SimdReach simd_reach_one(Simd *simd, const SimdAccess *access, const MirOperand scalars[3]);

/* For the active lanes of an access whose lanes agree on the region. */
SimdScatter simd_reach_each(Simd *simd, const SimdAccess *access);

/* Whether the first element of such an access is in range; if it is not, no lane is. */
SimdReach simd_reach_first(Simd *simd, const SimdAccess *access);

/* The reach's address if it is in range, and otherwise that of this offset in the worker. */
SimdAddress simd_safe_address(Simd *simd, SimdReach reach, uint32_t spare);

/* The instruction that loads one of an access's values into a general register, or stores it from one. */
uint32_t simd_scalar_opcode(const SimdAccess *access);

/* Does any access, one active lane after another. `results` gets a vector for each result that is read. */
void simd_access_by_lane(Simd *simd, const SimdAccess *access, MirOperand results[SIMD_MOST_WORDS]);

#endif
