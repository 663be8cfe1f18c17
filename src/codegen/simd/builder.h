/* Building vector machine IR: instructions, blocks, constants and masks. */
#ifndef SPRY_CODEGEN_SIMD_BUILDER_H
#define SPRY_CODEGEN_SIMD_BUILDER_H

#include "codegen/simd/opcodes.h"

/* What the shared code knows of a CPU's vectors. */
typedef struct {
    uint32_t lanes;
    bool has_opcode[SIMD_AFTER_LAST_OPCODE]; /* of those that are MIR_OPTIONAL; it gathers or else inserts */
    bool keeps_order; /* it reorders nothing but a load before an earlier store, and atomics not at all */

    /* How far vectors may run side by side, as parts of a lane group. The last two are for all parts. */
    uint32_t most_parts, most_instructions, most_live_vectors;
} SimdMachine;

/* A register, which may be read in the steps before `end`. */
typedef struct {
    MirOperand operand;
    uint32_t end;
} SimdKnown;

typedef struct {
    uint32_t place; /* in the pool, plus 1; or 0 in an empty row of the table */
    SimdKnown loaded;
} SimdConstant;

typedef struct {
    MirFunction *function;
    const SimdMachine *machine;
    VECTOR(MirOperand) variables;   /* registers that are written more than once */
    VECTOR(SimdConstant) constants; /* a hash table, whose capacity is a power of two */

    MirBlock *block, *loop;
    MirInstruction
        *place; /* what is emitted goes before it, and adds no edges; or NULL for the block's end */
    uint32_t line, instruction_count;
    uint32_t step, step_end; /* what is made now is at hand until the first reaches the second */
    bool is_aside;           /* on a path that the rest of the step may not have taken */
    bool is_cold;
} SimdBuilder;

typedef struct {
    MirOperand base, index;
    uint32_t scale, displacement;
} SimdAddress;

typedef struct {
    SimdCondition condition;
    MirOperand left, right;
} SimdComparison;

static inline SimdAddress simd_at(MirOperand base, uint32_t displacement) {
    return (SimdAddress){base, mir_none(), 1, displacement};
}
static inline SimdAddress simd_displaced(SimdAddress address, uint32_t bytes) {
    address.displacement += bytes;
    return address;
}

/* The address that an instruction's sources start with. */
static inline SimdAddress simd_address_of(const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    return (SimdAddress){sources[SIMD_BASE], sources[SIMD_INDEX], sources[SIMD_SCALE].value,
                         sources[SIMD_DISPLACEMENT].value};
}

static inline bool simd_has(const SimdBuilder *out, uint32_t opcode) {
    return out->machine->has_opcode[opcode];
}

static inline bool simd_is_at_hand(const SimdBuilder *out, SimdKnown known) {
    return known.operand.kind != MIR_NONE && out->step < known.end;
}

/* Notes a register that has just been made, for as long as it is at hand, and returns it. */
static inline MirOperand simd_remember(const SimdBuilder *out, SimdKnown *known, MirOperand operand) {
    if (!out->is_aside)
        *known = (SimdKnown){operand, out->step_end};
    return operand;
}

/* Adds an instruction, and returns its result: a new register of `class`, or none for SIMD_NO_RESULT. */
enum { SIMD_NO_RESULT = UINT8_MAX };
MirOperand simd_emit(SimdBuilder *out, uint32_t opcode, uint32_t class, const MirOperand *sources,
                     uint32_t count);

#define EMIT_VALUE(out, opcode, class, ...)                          \
    simd_emit(out, opcode, class, (const MirOperand[]){__VA_ARGS__}, \
              sizeof((const MirOperand[]){__VA_ARGS__}) / sizeof(MirOperand))
#define EMIT_WORD(out, opcode, ...) EMIT_VALUE(out, opcode, MIR_B32, __VA_ARGS__)
#define EMIT_LONG(out, opcode, ...) EMIT_VALUE(out, opcode, MIR_B64, __VA_ARGS__)
#define EMIT_VECTOR(out, opcode, ...) EMIT_VALUE(out, opcode, SIMD_VECTOR, __VA_ARGS__)
#define EMIT_EFFECT(out, opcode, ...) (void)EMIT_VALUE(out, opcode, SIMD_NO_RESULT, __VA_ARGS__)

/* An address or a comparison as sources. Each evaluates its argument more than once. */
#define ADDRESS_SOURCES(address) \
    (address).base, (address).index, mir_immediate((address).scale), mir_immediate((address).displacement)
#define COMPARISON_SOURCES(comparison) \
    mir_immediate((comparison).condition), (comparison).left, (comparison).right

/* A load from memory that never changes while a workgroup runs. */
MirOperand simd_load_invariant(SimdBuilder *out, uint32_t opcode, uint32_t class, SimdAddress address);

/* A register that may be assigned any number of times, and an assignment to one; none makes it undefined. */
MirOperand simd_new_variable(SimdBuilder *out, uint32_t class);
void simd_assign(SimdBuilder *out, MirOperand variable, MirOperand value);

/* Makes a variable undefined at the end of an earlier block, so that SSA gives it no phi beyond that. */
void simd_clear_before(SimdBuilder *out, MirBlock *block, MirOperand variable);

/* Goes on in a block, which joins the layout. */
void simd_begin_block(SimdBuilder *out, MirBlock *block);

/* Each ends the current block. */
void simd_jump(SimdBuilder *out, const MirBlock *target);
void simd_jump_if(SimdBuilder *out, SimdComparison comparison, const MirBlock *taken, const MirBlock *other);

/* The same by a truth value in a general register. An `and` or `or` of comparisons is a jump for each. */
void simd_jump_by(SimdBuilder *out, MirOperand truth, const MirBlock *taken, const MirBlock *other);

/* Goes on in a new block if a comparison holds, and jumps to `other` if not. */
void simd_go_on_if(SimdBuilder *out, SimdComparison comparison, const MirBlock *other);

/* The same, if every lane of a mask is set. */
void simd_go_on_if_set(SimdBuilder *out, MirOperand mask, const MirBlock *other);

/* A loop within a step: its body follows the first, and the second repeats it while a comparison holds. */
MirBlock *simd_begin_loop(SimdBuilder *out);
void simd_end_loop(SimdBuilder *out, MirBlock *header, SimdComparison repeats);

/* Puts the variables into SSA, and drops what is repeated or dead. */
void simd_finish(SimdBuilder *out);

/* The last step of that. */
void simd_sink_into_slow_paths(MirFunction *function);

/* Constant vectors: a word for each lane; one word in all; two words by turns; and words that rise by
 * `stride`.
 */
MirOperand simd_constant(SimdBuilder *out, const uint32_t *words);
MirOperand simd_splat(SimdBuilder *out, uint32_t word);
MirOperand simd_splat_pair(SimdBuilder *out, uint32_t low, uint32_t high);
MirOperand simd_ramp(SimdBuilder *out, uint32_t first, uint32_t stride);

/* For each lane, that of `vector` which `lanes` names. */
MirOperand simd_permute(SimdBuilder *out, MirOperand vector, const uint32_t *lanes);

/* Loads each quad from so many bytes after the one before. */
MirOperand simd_load_quads(SimdBuilder *out, SimdAddress address, uint32_t step);

/* Turns four vectors about, within each quad: lane L of vector N changes places with lane N of vector L. */
void simd_transpose(SimdBuilder *out, MirOperand vectors[SIMD_QUAD_LANES]);

/* A vector plus a word for each lane, which may all be zero. */
MirOperand simd_add_constant(SimdBuilder *out, MirOperand vector, const uint32_t *words);

/* An operation on a vector and one word in all lanes. */
MirOperand simd_with_word(SimdBuilder *out, uint32_t opcode, MirOperand vector, uint32_t word);

/* A word, which may be an immediate, in a register of this class; a b64 has zeros above it. */
MirOperand simd_in_register(SimdBuilder *out, MirOperand word, uint32_t class);

/* A word, which may be an immediate, plus a constant. */
MirOperand simd_plus(SimdBuilder *out, MirOperand word, uint32_t constant);

/* A general register, or a vector, times a constant. */
MirOperand simd_scale(SimdBuilder *out, MirOperand value, uint32_t factor);

/* Operations on masks that see through a negation. `mask` may be none, for all lanes. */
MirOperand simd_not(SimdBuilder *out, MirOperand condition);
MirOperand simd_and(SimdBuilder *out, MirOperand mask, MirOperand condition);
MirOperand simd_blend(SimdBuilder *out, MirOperand mask, MirOperand if_set, MirOperand if_clear);

/* The comparison that a truth value in a general register stands for. */
SimdComparison simd_test(SimdBuilder *out, MirOperand truth);

#endif
