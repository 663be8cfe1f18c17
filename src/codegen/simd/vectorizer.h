/* What the files that make vector machine IR share.
 *
 * A lowered value becomes a general register if it is uniform, or lane 0 of a pattern, and otherwise a
 * vector register; the other form is made where something asks for it. The active lanes are a mask like any
 * other value. Where a lane group has several parts, each instruction that is not uniform is made once for
 * each, so that their latencies overlap. */
#ifndef SPRY_CODEGEN_SIMD_VECTORIZER_H
#define SPRY_CODEGEN_SIMD_VECTORIZER_H

#include "codegen/simd/abi.h"
#include "codegen/simd/uniformity.h"
#include "codegen/simd/vectorize.h"

enum { SIMD_MOST_PARTS = 8 };

/* Vectors at the start of a frame's own part, through which code reaches single lanes. */
enum { SIMD_SCRATCH_VECTORS = 7 };

/* The lanes of a b64, in the two halves that opcodes.h describes. */
typedef struct {
    MirOperand halves[2];
} SimdDoubles;

typedef struct {
    SimdKnown scalar, vector;
    SimdKnown extended;     /* the scalar as a b64 */
    MirOperand second_half; /* of a b64, whose first is `vector` */
    uint32_t phi_variable;  /* one more than its place among the variables, or 0 */
    bool is_scalar;         /* it was computed in a general register */
} SimdValue;

/* A bound that holds in some steps. */
typedef struct {
    uint32_t largest;
    uint32_t first, end;
} SimdNarrowing;

typedef struct {
    uint32_t largest; /* no lane holds more, unsigned */
    uint32_t ones;    /* the bits that any lane may have set */
    SimdNarrowing narrowed;
    uint32_t frame_offset; /* of a tuple, or 0 until it has a place */
    uint32_t reads;
    bool has_lost_limit; /* it comes of one that was dropped, and may pass that if it is computed earlier */
    bool has_key;        /* a matrix that is not loaded again by the next lane group */
    bool is_in_first_frame; /* a matrix, whose place all the lane groups use */
    bool is_loaded;         /* together with an earlier value */
} SimdFacts;

/* The active lanes of a lane group. */
typedef struct {
    const MirOperand *parts; /* a mask for each; or NULL */
    const MirInstruction
        *guard;       /* or a comparison that they pass (see masks.c); if neither, all are active */
    bool fails_guard; /* they are the lanes that do not pass it */
    bool is_whole;    /* no invocation of the lane group is anywhere else */
} SimdLanes;

typedef struct {
    SimdBuilder *out;
    const MirFunction *lowered;
    const MirInterface *interface;
    bool unchecked;
    uint32_t lanes, vector_bytes; /* of one part */
    uint32_t parts;
    uint32_t index_count; /* the invocations, and the lanes to spare in the last lane group */
    Uniformity uniformity;

    SimdValue *values;      /* by lowered register, then by part */
    SimdFacts *facts;       /* by lowered register */
    bool *loop_has_barrier; /* by the id of its header */
    MirOperand first_index; /* the local index of the lane group's first lane */

    SimdLanes active;

    uint32_t part;
    VECTOR(struct SimdLikely *) likely;                       /* by the `number` of an access, less 1 */
    struct SimdNeighbours *waiting_stores[MIR_SPACE_ANY + 1]; /* for the last of them to be reached */
} Simd;

static inline SimdAddress simd_scratch(const Simd *simd, uint32_t vector) {
    return simd_at(mir_physical(SIMD_FRAME), simd_frame_start(simd->lanes) + vector * simd->vector_bytes);
}

/* ---- values.c: lowered operands, in the current part ---- */

static inline Shape simd_shape(const Simd *simd, MirOperand operand) {
    return operand_shape(&simd->uniformity, operand);
}

/* The number, in the lane group, of the current part's first lane. */
static inline uint32_t simd_first_lane(const Simd *simd) {
    return simd->part * simd->lanes;
}

/* How many times a value has to be computed: once, if its other parts follow from the first. */
static inline uint32_t simd_parts_of(const Simd *simd, MirOperand value) {
    return simd_shape(simd, value).cluster < simd->parts * simd->lanes ? simd->parts : 1;
}

/* The record of a virtual register, as it was computed; and that of the forms which the current part has made
 * of it. They differ where the part follows from the first. */
SimdValue *simd_value(const Simd *simd, MirOperand operand);
SimdValue *simd_own_value(const Simd *simd, MirOperand operand);

/* Lane 0 of a value that is not varying, as a register or an immediate. */
MirOperand simd_scalar(Simd *simd, MirOperand operand);
MirOperand simd_vector(Simd *simd, MirOperand operand);
SimdDoubles simd_doubles(const Simd *simd, MirOperand operand);

/* Whichever form a value was computed in, or none; it makes no code. */
MirOperand simd_as_defined(const Simd *simd, MirOperand operand);

/* Whether simd_scalar costs nothing. */
bool simd_is_scalar(const Simd *simd, MirOperand operand);

/* Records what a lowered result has become, by the class of `value`. A result may be given both forms. */
void simd_define(Simd *simd, MirOperand result, MirOperand value);
void simd_define_doubles(Simd *simd, MirOperand result, SimdDoubles doubles);

/* The width of a lowered operand in bits. */
uint32_t simd_bits(const Simd *simd, MirOperand operand);

/* ---- bounds.c ---- */

/* An unsigned bound on a lowered operand, in the builder's step. */
uint32_t simd_largest(const Simd *simd, MirOperand operand);

/* Fills in `facts`; or adds those of one more instruction. */
void simd_find_facts(Simd *simd);
void simd_note_facts(Simd *simd, const MirInstruction *instruction);

/* ---- unclamp.c ---- */

/* Gives each access whose address would have a pattern, but for limits on it, the operands without those. */
void simd_unclamp(Simd *simd, MirFunction *lowered);

/* ---- masks.c ---- */

static inline bool simd_is_masked(const Simd *simd) {
    return simd->active.parts || simd->active.guard;
}

/* The current part's mask of some lanes, or of the active ones; none if that is all of them. */
MirOperand simd_mask_of(Simd *simd, const SimdLanes *lanes);
static inline MirOperand simd_mask(Simd *simd) {
    return simd_mask_of(simd, &simd->active);
}

/* A mask that may be none, as a vector. */
MirOperand simd_as_vector(SimdBuilder *out, MirOperand mask);

/* Whether an instruction is a guard, whose result is not to be computed where it stands. */
bool simd_is_guard(const Simd *simd, const MirInstruction *instruction);

/* Each goes on in a new block if any lane of the group is active, or if all of `parts` parts from the current
 * one are; and otherwise jumps to `other`. */
void simd_go_on_if_any(Simd *simd, const MirBlock *other);
void simd_go_on_if_all(Simd *simd, uint32_t parts, const MirBlock *other);

/* ---- lanes.c ---- */

/* Loads every lane of a vector with a scalar opcode, or stores it, at an address that has a vector for an
 * index.
 */
MirOperand simd_gather_all(Simd *simd, uint32_t opcode, SimdAddress address);
void simd_scatter_all(Simd *simd, uint32_t opcode, SimdAddress address, MirOperand vector);

/* Readies a vector to be read a lane at a time, perhaps through a scratch vector; and reads a lane of it. */
void simd_open_lanes(Simd *simd, MirOperand vector, uint32_t scratch);
MirOperand simd_read_lane(Simd *simd, MirOperand vector, uint32_t scratch, uint32_t lane);

/* One lane's address, where the vector of indices is open in the first scratch vector. */
SimdAddress simd_address_in_lane(Simd *simd, SimdAddress address, uint32_t lane);

/* ---- tuple.c ---- */

/* The offset of so many new bytes in the frame. */
uint32_t simd_reserve_frame(Simd *simd, uint64_t bytes);

/* Where the current part of a tuple, or of a view of one, starts. */
SimdAddress simd_tuple_address(Simd *simd, MirOperand tuple);

/* ---- matrix_pairs.c and matrix_places.c ---- */

/* Makes one instruction of two products of cooperative matrices, where that is quicker. */
void simd_pair_products(MirFunction *lowered);

/* Gives the cooperative matrices that live only briefly their places, before any code is made. */
void simd_place_matrices(Simd *simd);

/* Before a barrier: makes the matrices that follow it be loaded afresh. */
void simd_clear_matrix_keys(Simd *simd, const MirInstruction *barrier);

/* ---- phi.c ---- */

/* Makes a phi undefined, or gives it a value: in the lanes of a mask, or with none in all. */
void simd_clear_phi(Simd *simd, const MirInstruction *phi);
void simd_assign_phi(Simd *simd, const MirInstruction *phi, MirOperand source, MirOperand lanes);

/* ---- Each of these makes the code for one lowered instruction, in the current part. ---- */

void simd_phi(Simd *simd, const MirInstruction *phi);
void simd_integer(Simd *simd, const MirInstruction *instruction);
void simd_float(Simd *simd, const MirInstruction *instruction);
void simd_divide_once(Simd *simd, const MirInstruction *instruction); /* a `udiv` that the lanes agree on */
void simd_dot_step(Simd *simd, const MirInstruction *instruction);
void simd_subgroup(Simd *simd, const MirInstruction *instruction);
void simd_tuple(Simd *simd, const MirInstruction *instruction);

/* The mask that a lowered comparison of integers gives. */
MirOperand simd_compare(Simd *simd, const MirInstruction *comparison);

/* The condition that does the same in general registers. */
SimdCondition simd_condition(uint32_t opcode);

/* Whether simd_float is the one for an opcode, whatever its operands. */
bool simd_is_float_arithmetic(uint32_t opcode);

/* Likewise for simd_dot_step. */
bool simd_is_dot_step(uint32_t opcode);

/* A load, store, atomic or fence, in all the parts. */
void simd_memory(Simd *simd, const MirInstruction *instruction);

/* An instruction on cooperative matrices, in all the parts, which must make one subgroup. */
void simd_matrix(Simd *simd, const MirInstruction *instruction);

/* The number of parts for a lane group, given the analysis for one. */
uint32_t simd_choose_parts(const MirFunction *lowered, const Uniformity *uniformity,
                           const SimdMachine *machine, uint32_t invocations);

/* Whether a function has anything to make assumptions about. */
bool simd_may_assume(const MirFunction *lowered);

/* Given the analysis with SIMD_HOPED_ZEROS, finds the assumptions that its loops gain by, or takes those that
 * are given; and clears those bits in the code, where any analysis sees it. */
enum { SIMD_HOPED_ZEROS = 10 };
void simd_assume(MirFunction *lowered, const Uniformity *hoped, MirAssumptions *assumptions);

/* Writes local ids and lanes in terms of the local index, from which their shapes follow. */
void simd_expand_builtins(MirFunction *lowered, const uint32_t local_size[3]);

#endif
