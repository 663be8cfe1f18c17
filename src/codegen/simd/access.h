/* What loads, stores and atomics share: finding an address, and checking its range. */
#ifndef SPRY_CODEGEN_SIMD_ACCESS_H
#define SPRY_CODEGEN_SIMD_ACCESS_H

#include "codegen/simd/vectorizer.h"

enum { SIMD_MOST_WORDS = 4 };

/* A vector for each value of an access. */
typedef MirOperand SimdColumns[SIMD_MOST_WORDS];

/* The operands of an address, in the order of any array of them. */
enum { SIMD_REGION, SIMD_ELEMENT, SIMD_EXTRA, SIMD_ADDRESS_OPERANDS };

/* A least or greatest of a patterned value and a uniform limit. */
typedef struct {
    uint32_t opcode;
    MirOperand value, limit;
} SimdClamp;

enum { SIMD_MOST_CLAMPS = 4 };

/* What an access's element and offset are, as long as no lane is beyond any of these limits. */
typedef struct SimdLikely {
    MirOperand element, offset;
    SimdClamp clamps[SIMD_MOST_CLAMPS];
    uint32_t count;
} SimdLikely;

/* It reaches byte element * stride + extra + displacement of a region. */
typedef struct {
    const MirInstruction *instruction;
    MirOperand operands[SIMD_ADDRESS_OPERANDS]; /* lowered; the extra is none if the element is */
    uint32_t stride, displacement;
    uint32_t bytes, count;    /* of each value, and how many values follow one another */
    const SimdLikely *likely; /* if the operands are these; or NULL */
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

/* ---- address.c ---- */

/* Where the region with this scalar for its number lies. */
SimdExtent simd_find_region(Simd *simd, MirOperand number);

/* Takes a lowered load, store or atomic apart. */
SimdAccess simd_access(const MirInstruction *instruction);

/* The same for a quick path, with the operands that are likely. */
SimdAccess simd_likely_access(const Simd *simd, const MirInstruction *instruction);

static inline uint32_t simd_access_size(const SimdAccess *access) {
    return access->bytes * access->count;
}

/* Whether the lanes of each part have one address. */
bool simd_is_agreed(const Simd *simd, const SimdAccess *access);

/* Whether what an access reaches is in range in every lane, active or not; and whether it is in the active
 * ones. */
bool simd_always_fits(const Simd *simd, const SimdAccess *access);
bool simd_is_trusted(const Simd *simd, const SimdAccess *access);

/* The address of `bytes` for one lane, given its operands as scalars. An immediate 0 is as good as none. */
SimdReach simd_reach(Simd *simd, const SimdAccess *access, const MirOperand scalars[SIMD_ADDRESS_OPERANDS],
                     uint32_t bytes, bool is_checked);

/* That of an access on whose address the lanes of the current part agree. */
SimdReach simd_reach_agreed(Simd *simd, const SimdAccess *access);

/* The address for each lane, given the region as a scalar and the others as vectors or none. The mask has the
 * lanes that are in range. */
SimdScatter simd_reach_each(Simd *simd, const SimdAccess *access,
                            const MirOperand operands[SIMD_ADDRESS_OPERANDS], uint32_t bytes,
                            bool is_checked);

/* That of an access's own operands, in the current part, with only the active lanes in its mask. */
SimdScatter simd_reach_active(Simd *simd, const SimdAccess *access);

/* The reach's address if it is in range, and otherwise that of this offset in the worker. */
SimdAddress simd_safe_address(Simd *simd, SimdReach reach, uint32_t spare);

/* The instruction that loads one of an access's values into a general register, or stores it from one. */
uint32_t simd_scalar_opcode(const SimdAccess *access);

/* ---- lanes.c ---- */

/* Does any access, one active lane after another. `results` gets a vector for each result that is read. */
void simd_access_by_lane(Simd *simd, const SimdAccess *access, SimdColumns results);

/* ---- gather.c ---- */

/* Loads from any addresses in one region. The lanes that are not in the mask get zero. */
void simd_gather(Simd *simd, const SimdAccess *access, SimdScatter lanes, SimdColumns results);

/* ---- lookup.c ---- */

/* Whether a load is from a small table that is certainly in range; and its result in the current part. */
bool simd_can_look_up(const Simd *simd, const SimdAccess *access);
MirOperand simd_look_up(Simd *simd, const SimdAccess *access);

/* ---- nearby.c ---- */

/* Whether a load has the hint, and can use it; and its result, as from simd_gather. */
bool simd_may_be_nearby(const SimdAccess *access);
MirOperand simd_load_nearby(Simd *simd, const SimdAccess *access);

/* ---- rows.c ---- */

/* Like simd_gather, but with one load if the lanes turn out to follow one another. */
void simd_gather_or_load(Simd *simd, const SimdAccess *access, SimdScatter lanes, SimdColumns results);

/* If they do, stores a vector and jumps to `done`. Otherwise it goes on, perhaps aside. */
void simd_store_if_row(Simd *simd, const SimdAccess *access, SimdScatter lanes, MirOperand vector,
                       const MirBlock *done);

/* ---- load.c and store.c: in all the parts ---- */

void simd_load(Simd *simd, const SimdAccess *access);
void simd_store(Simd *simd, const SimdAccess *access);

#endif
