/* Where the lanes of neighbouring accesses lie in memory.
 *
 * Accesses are neighbours if their addresses are a constant apart. They then share a base, which is found and
 * checked once for each cluster of lanes (see shape.h), and every byte is at a known offset from it. That is
 * the quick path. Where the check fails, a cold one does each access the general way. */
#ifndef SPRY_CODEGEN_SIMD_FOOTPRINT_H
#define SPRY_CODEGEN_SIMD_FOOTPRINT_H

#include "codegen/simd/access.h"

enum { SIMD_MOST_NEIGHBOURS = 8 };

typedef struct {
    SimdAccess access;
    uint32_t steps[SIMD_ADDRESS_OPERANDS]; /* what each operand has more than the first neighbour's */
} SimdNeighbour;

typedef struct SimdNeighbours {
    SimdNeighbour items[SIMD_MOST_NEIGHBOURS];
    uint32_t count;
    uint32_t cluster; /* the lanes that share a base: 1, a quad, or whole parts */
} SimdNeighbours;

/* Of the current part, and of those after it that are in its cluster. */
typedef struct {
    const SimdNeighbours *neighbours;
    uint32_t parts;
    uint32_t least[SIMD_MOST_LANES][SIMD_ADDRESS_OPERANDS];   /* what a base has more than its first lane */
    uint32_t offsets[SIMD_MOST_NEIGHBOURS][SHAPE_MOST_LANES]; /* from the lane's base */
    uint32_t end, nearest_end;          /* of what is accessed from a base: the most, and the least */
    SimdAddress bases[SIMD_MOST_LANES]; /* by lane of a vector, once they are reached */
} SimdFootprint;

/* A quick path with a cold one beside it. */
typedef struct {
    MirBlock *slow, *after; /* NULL while the quick path needs no condition */
} SimdDetour;

/* Whether each lane's offset is so much more than the one before. */
static inline bool simd_has_stride(const uint32_t *offsets, uint32_t lanes, uint32_t stride) {
    for (uint32_t lane = 1; lane < lanes; lane++)
        if (offsets[lane] != offsets[0] + lane * stride)
            return false;
    return true;
}

/* Starts with one access, in whose region the lanes of each part agree. */
void simd_first_neighbour(const Simd *simd, const SimdAccess *access, SimdNeighbours *neighbours);

/* Adds an access if it is a neighbour, and there is room. */
bool simd_add_neighbour(const Simd *simd, const SimdAccess *access, SimdNeighbours *neighbours);

/* The bytes from the first neighbour to another, if that is the same in all lanes; otherwise UINT32_MAX. */
uint32_t simd_distance(const Simd *simd, const SimdNeighbours *neighbours, uint32_t number);

/* The next access after an instruction that may touch the same memory as `access`; or NULL if something comes
 * first that orders memory, or the block ends, or `*budget` instructions have been looked at. */
const MirInstruction *simd_next_access(const SimdAccess *access, const MirInstruction *after,
                                       uint32_t *budget);

void simd_find_footprint(const Simd *simd, const SimdNeighbours *neighbours, SimdFootprint *footprint);

/* Fills in the bases, and leaves for the slow path unless the accesses are in range, and all up to
 * `windows_end` may be read from each base. */
void simd_reach_footprint(Simd *simd, SimdFootprint *footprint, uint32_t windows_end, SimdDetour *detour);

/* The addresses of any neighbour in the current part, from only the first one's operands. The mask has the
 * lanes that are in range, and may have inactive ones. */
SimdScatter simd_reach_neighbour(Simd *simd, const SimdNeighbours *neighbours, uint32_t number);

/* The start of the slow path; and what goes between the two paths, and after them. */
const MirBlock *simd_slow_path(SimdBuilder *out, SimdDetour *detour);
void simd_begin_slow_path(SimdBuilder *out, SimdDetour detour);
void simd_end_slow_path(SimdBuilder *out, SimdDetour detour);

#endif
