/* Emitting machine IR at the end of a block, folding on the way. This layer knows words, not SPIR-V's types.
 */
#ifndef SPRY_CODEGEN_LOWER_EMIT_H
#define SPRY_CODEGEN_LOWER_EMIT_H

#include "codegen/interface.h"
#include "ir/instruction.h"
#include "mir/target.h"

typedef struct {
    Context *context;
    MirFunction *function;
    const MirTarget *target;
    MirInterface *interface;
    MirBlock *block; /* NULL where control cannot reach */
    MirBlock *loop;
    const Instruction *source; /* what is being lowered, or NULL */
    uint32_t line;
    bool is_exact;                /* float arithmetic is not to be contracted */
    bool keeps_precision;         /* a half need not be rounded between this operation and another such */
    bool has_halves;              /* some have been converted */
    Words ones;                   /* by register: the bits that may be set */
    VECTOR(MirOperand) variables; /* the registers that are not yet in SSA */
} Emitter;

/* Fails with the place and the name of the instruction that is being lowered before the message. */
_Noreturn void reject(const Emitter *out, spry_status status, const char *format, ...) PRINTF_LIKE(3);

/* Says that the target does not support the instruction that is being lowered. */
_Noreturn void reject_instruction(const Emitter *out);

/* Refuses that instruction unless its operands are as `condition` says they must be. */
static inline void expect(const Emitter *out, bool condition) {
    if (!condition)
        reject(out, SPRY_INVALID_INPUT, "its operands are of the wrong number or type");
}

/* ---- Instructions as they are given ---- */

MirOperand emit_register(Emitter *out, uint32_t class, uint32_t count);
MirInstruction *emit_instruction(Emitter *out, uint32_t opcode, const MirOperand *results,
                                 uint32_t result_count, const MirOperand *sources, uint32_t source_count);

/* An instruction with one new scalar for its result. */
MirOperand emit_value(Emitter *out, uint32_t opcode, uint32_t class, const MirOperand *sources,
                      uint32_t count);

/* ---- Pure operations, folded, and spelled out where the target lacks them ---- */

/* The sources that an opcode does not take are MIR_NONE. */
MirOperand emit_pure(Emitter *out, uint32_t opcode, uint32_t class, MirOperand a, MirOperand b, MirOperand c);

/* The same for any opcode whose sources tell the class of its result. */
MirOperand emit_operation(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b, MirOperand c);

static inline MirOperand unary(Emitter *out, uint32_t opcode, MirOperand a) {
    return emit_operation(out, opcode, a, mir_none(), mir_none());
}
static inline MirOperand binary(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b) {
    return emit_operation(out, opcode, a, b, mir_none());
}
static inline MirOperand with_constant(Emitter *out, uint32_t opcode, MirOperand a, uint32_t bits) {
    return binary(out, opcode, a, mir_immediate(bits));
}
static inline MirOperand choose(Emitter *out, MirOperand condition, MirOperand yes, MirOperand no) {
    return emit_operation(out, MIR_SELECT, condition, yes, no);
}
static inline MirOperand invert(Emitter *out, MirOperand a) {
    return with_constant(out, MIR_XOR, a, UINT32_MAX);
}
static inline MirOperand truth(bool holds) {
    return mir_immediate(holds ? UINT32_MAX : 0);
}

/* The low 8, 16 or 32 bits of an operand that has at least so many. */
MirOperand emit_truncation(const Emitter *out, MirOperand value, uint32_t width);

/* A b32 from an operand of `width` bits. */
MirOperand emit_extension(Emitter *out, MirOperand value, uint32_t width, bool is_signed);

/* An immediate counts as a b32. */
uint32_t operand_class(const Emitter *out, MirOperand operand);

static inline uint32_t class_of_width(uint32_t width) {
    return width == 8 ? MIR_B8 : width == 16 ? MIR_B16 : MIR_B32;
}

/* The bits that may be set in a b32, which as a number also bound it. */
static inline uint32_t possible_ones(const Emitter *out, MirOperand operand) {
    return operand.kind == MIR_IMMEDIATE ? operand.value : out->ones.items[operand.value];
}

/* Ones up to the highest that is set. */
static inline uint32_t ones_up_to(uint64_t bound) {
    return bound >> 32 ? UINT32_MAX : bound ? UINT32_MAX >> (31 - highest_one(bound)) : 0;
}

/* The instruction that defines an operand if it has this opcode, and otherwise NULL. */
static inline const MirInstruction *defined_by(const Emitter *out, MirOperand operand, uint32_t opcode) {
    const MirInstruction *const definition = mir_definition(out->function, operand);
    return definition && definition->opcode == opcode ? definition : NULL;
}

/* An optional opcode in terms of others. In spell.c. */
MirOperand spell_out(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b, MirOperand c);

/* A udiv or sdiv by a number other than zero, as multiplications and shifts. In spell.c. */
MirOperand divide_by_constant(Emitter *out, uint32_t opcode, MirOperand dividend, uint32_t divisor);

/* ---- Variables: registers of `count` words that may be written many times ---- */

MirOperand emit_variable(Emitter *out, uint32_t count);
MirOperand emit_read(Emitter *out, MirOperand variable);
void emit_write(Emitter *out, MirOperand variable, MirOperand value);

/* ---- Control flow ---- */

/* Places a block in the current loop, and goes on in it. */
void start_block(Emitter *out, MirBlock *block);
void emit_jump(Emitter *out, const MirBlock *target);

/* Ends the block with a branch to two new ones, the first for true, which the caller starts. */
void emit_branch(Emitter *out, MirOperand condition, MirBlock *arms[2]);

/* Jumps to the header of a new loop, and goes on in it. */
MirBlock *start_loop(Emitter *out);

/* A loop of lowering's own making. What is emitted between the first and the last call repeats. */
typedef struct {
    MirBlock *header, *after;
} EmittedLoop;

EmittedLoop open_loop(Emitter *out);
void leave_loop_if(Emitter *out, EmittedLoop loop, MirOperand condition);
void close_loop(Emitter *out, EmittedLoop loop);

/* Opens a loop whose `counter` goes from `first` by `step` while it is below `end`. */
EmittedLoop open_counted_loop(Emitter *out, MirOperand first, MirOperand end, MirOperand step,
                              MirOperand *counter);

#endif
