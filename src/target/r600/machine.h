/* How Evergreen looks as machine IR.
 *
 * OPCODES are the chip's, through R600_OP, and a few pseudo-instructions. An ALU instruction has one result
 * and as many sources as the chip's table says. `copy` and `constant` are MOVs. So are `insert` and `extract`
 * with a variable index, which is $AR once there are bundles.
 *
 * SOURCES of an ALU instruction are registers, immediates (inline constants or literals, by their bits), or
 * MIR_POOL: `c2[5]` is word 5 of constant buffer 2, so channel y of its vec4 1. Any may be `neg(abs(...))`.
 * Every other instruction reads only registers, and immediates that are fields of its words.
 *
 * REGISTERS. A scalar of class b32 has no channel yet, and the scheduler gives it class x, y, z or w. A tuple
 * of such a class is a column: element i is in that channel of GPR n + i. A b32 tuple that reaches the
 * scheduler is a row: one GPR, with element i in channel i. Allocation only chooses the GPR numbers.
 *
 * BUNDLES are joined by MIR_BUNDLED, in slot order. An instruction is in the trans slot if its result is $PS
 * or `trans(...)`, and otherwise in the slot of its result's channel. A result of $PV.x to $PV.w or $PS has
 * the write bit off. Sources name $PV and $PS only after the last fold-consts: until then a source counts as
 * forwarded if the bundle before, in the same clause, writes it. Only fold-consts takes MIR_PREDICATED.
 *
 * An ALU CLAUSE is a run of bundles in one block, which any other instruction ends.
 *
 * CONTROL FLOW stays a graph. A `branch` has `_` for its condition, and follows the PRED_SET that decides it.
 *
 *     %d = dot4 %a, %b, %c, %d, %e, %f, %g, %h   becomes      $PV.x = DOT4_IEEE %a, %e
 *                                                          || %d:y = DOT4_IEEE %b, %f
 *                                                          || $PV.z = DOT4_IEEE %c, %g
 *                                                          || $PV.w = DOT4_IEEE %d, %h */
#ifndef SPRY_TARGET_R600_MACHINE_H
#define SPRY_TARGET_R600_MACHINE_H

#include "mir/target.h"
#include "target/r600/chip.h"

#define R600_OP(name) (MIR_FIRST_TARGET_OPCODE + R600_##name)

/* Pseudo-instructions, numbered like the chip's opcodes. The shared `dot4` is one too. */
enum {
    R600_CUBE_OF = R600_OPCODE_COUNT, /* `cube`: a row of four from x, y, z. It reads zzxy and yxzz. */
    R600_INPUT,                       /* names the physical register that the launch has filled */
    R600_PRIVATE_LOAD,                /* a word's index, which is the sum of a value and an immediate */
    R600_PRIVATE_STORE,               /* the same, and the word */
    R600_NEW_CLAUSE,                  /* only ends an ALU clause */
    R600_ARRIVE,                      /* keeps alive the register that tells where waiting lanes are bound */
    R600_MIR_OPCODE_COUNT
};

/* The sources of FETCH. Its result is a scalar, a row, or a row's elements one by one. BYTES is of one. */
enum { R600_FETCH_ADDRESS, R600_FETCH_OFFSET, R600_FETCH_BUFFER, R600_FETCH_BYTES, R600_FETCH_IS_SIGNED };

/* The sources of a RAT operation: the word's index, a mask of channels, and the data. That is a row, or a
 * scalar for the mask's one channel, or once expanded a scalar or `_` for each channel. EXPORT has its array
 * base for an index. */
enum { R600_OUTPUT_INDEX, R600_OUTPUT_MASK, R600_OUTPUT_DATA };

enum { R600_CLASS_X = MIR_FIRST_TARGET_CLASS, R600_NO_CHANNEL = R600_CHANNELS };

/* Modifiers: two of a source, and two of a result. */
enum { R600_NEGATE = 1 << 0, R600_ABSOLUTE = 1 << 1, R600_CLAMP = 1 << 2, R600_TRANS = 1 << 3 };

/* Physical registers. $T5.y is 5 * 4 + 1. */
enum {
    R600_MOST_GPRS = 128,
    R600_PV = R600_MOST_GPRS * R600_CHANNELS, /* plus the slot */
    R600_PS = R600_PV + R600_SLOT_TRANS,
    R600_QUEUE, /* $OQAP, which pops the result of an LDS operation */
    R600_AR,
    R600_PHYSICAL_COUNT
};

typedef struct {
    MirTarget mir;
    const R600Chip *chip;
} R600Target;

extern const R600Target r600_cypress_target;

static inline const R600Chip *r600_chip_of(const MirFunction *function) {
    return ((const R600Target *)function->target)->chip;
}

/* The chip's opcode for an instruction, which may be MOV for a shared one; R600_UNKNOWN if there is none. */
R600Opcode r600_opcode_of(const MirInstruction *instruction);

/* Whether an instruction takes a slot of a bundle. */
bool r600_is_alu(const R600Chip *chip, const MirInstruction *instruction);

/* The channel of a scalar operand that is a GPR or will be one, or R600_NO_CHANNEL. */
uint32_t r600_channel_of(const MirFunction *function, MirOperand operand);

/* The slot of an ALU instruction, or R600_SLOT_COUNT if its result does not tell yet. */
uint32_t r600_slot_of(const MirFunction *function, const MirInstruction *instruction);

/* Whether an instruction is an `insert` or an `extract`. */
static inline bool r600_is_indexed(const MirInstruction *instruction) {
    return instruction->opcode == MIR_INSERT || instruction->opcode == MIR_EXTRACT;
}

/* The operands that an ALU instruction's slot reads, and their count. An `extract` gives its whole tuple. */
MirOperand *r600_alu_sources(const MirInstruction *instruction, uint32_t *count);

/* The select of the inline constant with these bits, or 0 if they need a literal. */
uint32_t r600_inline_select(uint32_t bits);

/* Of CodegenSettings' `target_options`: a bundle has one constant port for an XY half and one for a ZW half.
 */
enum { R600_PAIRED_PORTS = 1 };

#endif
