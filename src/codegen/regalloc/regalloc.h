/* Register allocation for any register file, and its checker. */
#ifndef SPRY_CODEGEN_REGALLOC_REGALLOC_H
#define SPRY_CODEGEN_REGALLOC_REGALLOC_H

#include "mir/pressure.h"

typedef uint64_t Registers; /* a bit for each physical register */

#define REGISTER_BIT(number) ((Registers)1 << (number))
#define ALL_REGISTERS UINT64_MAX
#define FOR_EACH_REGISTER(number, registers)           \
    for (uint64_t number, number##_left = (registers); \
         number##_left && ((number) = lowest_one(number##_left), true); number##_left &= number##_left - 1)

enum { MOST_REGISTERS = 64, MOST_BANKS = 4 };

/* The registers for the classes of one file of mir/pressure.h. */
typedef struct {
    Registers allocatable;
    uint32_t slot_size; /* in bytes: a power of two from 8 to 128 */
} RegisterBank;

/* What an opcode asks of its registers. All zeros let each operand have any register of its bank. */
typedef struct {
    uint8_t
        memory_sources;    /* a bit for each source that may be a slot or a constant, one of them at a time */
    uint8_t tied_sources;  /* a bit for each source whose register the result can take to save a move */
    bool can_keep_sources; /* without that it takes another form, and mostly no move */
    bool is_early;    /* the result is written while sources are still needed, and shares with none but a tied
                            one */
    bool is_constant; /* it makes a constant out of nothing, and so may be repeated anywhere */
    /* A bit for a source that the instruction destroys a copy of. It gets one more source: a register of the
     * result's bank for that copy, which is the source's own if that is dead. */
    uint8_t consumed_source;
    Registers result; /* the one register that the result must have, or 0 */
    /* What it overwrites, even before it reads. With ALL_REGISTERS it has no virtual operand. */
    Registers clobbers;
} Constraints;

typedef struct {
    RegisterBank banks[MOST_BANKS];
    const Constraints *constraints; /* by opcode, the shared ones too */
} RegisterFile;

/* Takes selected code without phis or tuples, with at most one result an instruction, in a layout that is
 * topological but for back edges. Replaces every virtual register by a physical one or a slot, adds the slots
 * to the frame, and moves cold blocks to the end. It drops debug values and may repeat constants; all else
 * that it adds is a `copy`. */
void allocate_registers(MirFunction *function, const RegisterFile *file);

typedef struct Unallocated Unallocated;

/* Records a function that is about to be allocated. It takes the instructions' `number`. */
const Unallocated *record_unallocated(const MirFunction *function, const RegisterFile *file);

/* Fails with an internal error unless, on every path, each operand holds the value that it named before, and
 * each instruction meets its constraints. */
void check_allocation(const MirFunction *function, const Unallocated *original);

/* The `low_bits` of the physical register or slot that stands for a virtual operand. */
static inline uint8_t allocated_low_bits(const MirFunction *function, MirOperand operand) {
    return operand.low_bits || mir_register(function, operand)->class <= MIR_B32 ? 32 : 0;
}

static inline bool makes_constant(const RegisterFile *file, const MirInstruction *instruction) {
    return file->constraints[instruction->opcode].is_constant ||
           (instruction->opcode == MIR_COPY && instruction->sources[0].kind == MIR_IMMEDIATE);
}

static inline bool loses_registers(const RegisterFile *file, const MirInstruction *instruction) {
    return file->constraints[instruction->opcode].clobbers == ALL_REGISTERS;
}

#endif
