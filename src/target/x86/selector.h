/* What the files of instruction selection share.
 *
 * A lowered value becomes a general register if it is uniform, or the base of an affine one, and otherwise a
 * vector register; the other form is made where something asks for it. The active lanes are a mask like any
 * other value. Where a lane group has several parts, each instruction that is not uniform is selected once
 * for each, so that their latencies overlap. */
#ifndef SPRY_TARGET_X86_SELECTOR_H
#define SPRY_TARGET_X86_SELECTOR_H

#include "codegen/uniformity.h"
#include "target/x86/abi.h"
#include "target/x86/opcodes.h"
#include "target/x86/select.h"

enum { X86_MOST_PARTS = 4, X86_ALL_LANES = (1 << X86_LANES) - 1, X86_CONSTANT_BUCKETS = 256 };

enum { X86_WORD_BYTES = X86_VECTOR_BYTES / X86_LANES };

/* Vectors at the start of a frame's free part, through which code reaches single lanes. */
enum { X86_SCRATCH_VECTORS = 7 };

/* A register of the new function, which may be read in all that `step` dominates. */
typedef struct {
    MirOperand operand;
    uint32_t step;
} X86Known;

/* Eight doubles: those of lanes 0, 1, 4 and 5, then the others. Unpacking and shuffling give that order. */
typedef struct {
    MirOperand halves[2];
} X86Doubles;

typedef struct {
    X86Known scalar, vector;
    MirOperand second_half; /* of doubles, whose first is `vector` */
    uint32_t phi_variable;  /* one more than its place among the variables, or 0 */
    bool is_scalar;         /* it was computed in a general register */
} X86Value;

typedef struct {
    X86Known loaded;
    uint32_t next; /* one more than the number of the next constant in its bucket */
} X86Constant;

typedef struct {
    uint32_t largest;      /* no lane holds more, unsigned */
    uint32_t frame_offset; /* of a tuple, or 0 until it has a place */
    bool is_read;
} X86Facts;

typedef struct {
    Context *context;
    const MirFunction *lowered;
    const MirInterface *interface;
    bool unchecked;
    uint32_t parts;
    Uniformity uniformity;
    X86Value *values; /* by lowered register, then by part */
    X86Facts *facts;  /* by lowered register */

    MirFunction *function;
    VECTOR(MirOperand) variables; /* registers that are written more than once */
    VECTOR(X86Constant) constants;
    uint32_t buckets[X86_CONSTANT_BUCKETS];
    MirOperand first_index; /* the local index of the lane group's first lane */

    /* Where selection is. */
    MirBlock *block, *loop;
    uint32_t step, part, line;
    MirOperand mask; /* the part's active lanes, or none if all are */
    bool is_whole;   /* no invocation of the lane group is anywhere else */
    bool is_aside;   /* on a path that the rest of the step may not have taken */
    bool is_cold;
} X86Selector;

/* The four sources of an address. */
typedef struct {
    MirOperand base, index;
    uint32_t scale, displacement;
} X86Address;

typedef struct {
    X86Condition condition;
    MirOperand left, right;
} X86Comparison;

static inline X86Address x86_at(MirOperand base, uint32_t displacement) {
    return (X86Address){base, mir_none(), 1, displacement};
}
static inline X86Address x86_displaced(X86Address address, uint32_t bytes) {
    address.displacement += bytes;
    return address;
}
static inline X86Address x86_scratch(uint32_t vector) {
    return x86_at(mir_physical(X86_FRAME), X86_FRAME_FREE + vector * X86_VECTOR_BYTES);
}

static inline bool x86_is_float_arithmetic(uint32_t opcode) {
    return opcode >= MIR_FADD && opcode <= MIR_HIGH;
}

/* ---- select_emit.c ---- */

/* Appends an instruction, and returns its result: a new register of `class`, or none for X86_NO_RESULT. */
enum { X86_NO_RESULT = UINT8_MAX };
MirOperand x86_emit(X86Selector *selector, uint32_t opcode, uint32_t class, const MirOperand *sources,
                    uint32_t count);

#define X86_EMIT(selector, opcode, class, ...)                           \
    x86_emit(selector, opcode, class, (const MirOperand[]){__VA_ARGS__}, \
             sizeof((const MirOperand[]){__VA_ARGS__}) / sizeof(MirOperand))
#define X86_WORD(selector, opcode, ...) X86_EMIT(selector, opcode, MIR_B32, __VA_ARGS__)
#define X86_QUAD(selector, opcode, ...) X86_EMIT(selector, opcode, MIR_B64, __VA_ARGS__)
#define X86_VECTOR(selector, opcode, ...) X86_EMIT(selector, opcode, X86_YMM, __VA_ARGS__)
#define X86_EFFECT(selector, opcode, ...) (void)X86_EMIT(selector, opcode, X86_NO_RESULT, __VA_ARGS__)

/* An address or a comparison as sources. Each evaluates its argument more than once. */
#define X86_ADDRESS(address) \
    (address).base, (address).index, mir_immediate((address).scale), mir_immediate((address).displacement)
#define X86_COMPARISON(comparison) \
    mir_immediate((comparison).condition), (comparison).left, (comparison).right

/* A load from memory that never changes while a workgroup runs. */
MirOperand x86_load_invariant(X86Selector *selector, uint32_t opcode, uint32_t class, X86Address address);

/* A register that may be assigned any number of times, and an assignment to one; none makes it undefined. */
MirOperand x86_new_variable(X86Selector *selector, uint32_t class);
void x86_assign(X86Selector *selector, MirOperand variable, MirOperand value);

/* Goes on in a block, which joins the layout. */
void x86_begin_block(X86Selector *selector, MirBlock *block);

/* Each ends the current block. */
void x86_jump(X86Selector *selector, const MirBlock *target);
void x86_jump_if(X86Selector *selector, X86Comparison comparison, const MirBlock *taken,
                 const MirBlock *other);

/* A loop within a step: its body follows the first, and the second repeats it while a comparison holds. */
MirBlock *x86_begin_loop(X86Selector *selector);
void x86_end_loop(X86Selector *selector, MirBlock *header, X86Comparison repeats);

/* Constant vectors: any, one word in every lane, and `stride` times the lane number. */
MirOperand x86_constant(X86Selector *selector, const uint32_t words[X86_LANES]);
MirOperand x86_splat(X86Selector *selector, uint32_t word);
MirOperand x86_ramp(X86Selector *selector, uint32_t stride);

/* A word, which may be an immediate, in a register of this class; a b64 has zeros above it. */
MirOperand x86_in_register(X86Selector *selector, MirOperand word, uint32_t class);

/* A general register, or a vector, times a constant. */
MirOperand x86_scale(X86Selector *selector, MirOperand value, uint32_t factor);

/* Operations on masks that see through a negation. `mask` may be none, for all lanes. */
MirOperand x86_not(X86Selector *selector, MirOperand condition);
MirOperand x86_and(X86Selector *selector, MirOperand mask, MirOperand condition);
MirOperand x86_blend(X86Selector *selector, MirOperand mask, MirOperand if_set, MirOperand if_clear);

/* The comparison that a truth value in a general register stands for. */
X86Comparison x86_test(X86Selector *selector, MirOperand truth);

/* ---- select_values.c: lowered operands, in the current part ---- */

static inline Shape x86_shape(const X86Selector *selector, MirOperand operand) {
    return operand_shape(&selector->uniformity, operand);
}

/* The record of a virtual register. */
X86Value *x86_value(const X86Selector *selector, MirOperand operand);

/* Lane 0 of a value that is not varying, as a register or an immediate. */
MirOperand x86_scalar(X86Selector *selector, MirOperand operand);
MirOperand x86_vector(X86Selector *selector, MirOperand operand);
X86Doubles x86_doubles(const X86Selector *selector, MirOperand operand);

/* Whichever form a value was computed in, or none; it makes no code. */
MirOperand x86_as_defined(const X86Selector *selector, MirOperand operand);

/* Whether x86_scalar costs nothing. */
bool x86_is_scalar(const X86Selector *selector, MirOperand operand);

/* Records what a lowered result has become, by the class of `value`. A result may be given both forms. */
void x86_define(X86Selector *selector, MirOperand result, MirOperand value);
void x86_define_doubles(X86Selector *selector, MirOperand result, X86Doubles doubles);

/* The width of a lowered operand in bits, and an unsigned bound on it. */
uint32_t x86_bits(const X86Selector *selector, MirOperand operand);
uint32_t x86_largest(const X86Selector *selector, MirOperand operand);

/* Fills in `facts`. */
void x86_find_facts(X86Selector *selector, uint32_t invocations);

/* ---- select_lanes.c ---- */

/* Stores every lane of a vector with a scalar opcode, at an address that has a vector for an index. */
void x86_scatter_all(X86Selector *selector, uint32_t opcode, X86Address address, MirOperand vector);

/* ---- select_phi.c ---- */

/* Makes a phi undefined, or gives it a value: in the lanes of a mask, or with none in all. */
void x86_clear_phi(X86Selector *selector, const MirInstruction *phi);
void x86_assign_phi(X86Selector *selector, const MirInstruction *phi, MirOperand source, MirOperand lanes);

/* ---- Each of these selects one lowered instruction, for the current part. ---- */

void x86_select_phi(X86Selector *selector, const MirInstruction *phi);
void x86_select_integer(X86Selector *selector, const MirInstruction *instruction);
void x86_select_float(X86Selector *selector, const MirInstruction *instruction);
void x86_select_access(X86Selector *selector, const MirInstruction *instruction);
void x86_select_tuple(X86Selector *selector, const MirInstruction *instruction);

/* The number of parts for a lane group, given the analysis for one. */
uint32_t x86_choose_parts(const MirFunction *lowered, const Uniformity *uniformity, uint32_t invocations);

/* Writes local ids and lanes in terms of the local index, from which their shapes follow. */
void x86_expand_builtins(MirFunction *lowered, const uint32_t local_size[3]);

#endif
