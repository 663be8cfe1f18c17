/* What the files of selection share.
 *
 * Selection walks the layout once. Each shared instruction gives way to new ones before it, and `values`
 * tells what stands for its result. Patterns look only at what has been selected, and leave what they absorb
 * to dead code removal. Every value is a b32, and a narrower one has unknown bits above. */
#ifndef SPRY_TARGET_R600_SELECT_SELECTOR_H
#define SPRY_TARGET_R600_SELECT_SELECTOR_H

#include "mir/dominance.h"
#include "target/r600/steps.h"

enum { R600_INPUT_GPRS = 2 };

typedef struct {
    Context *context;
    MirFunction *function;
    const R600Chip *chip;
    const MirInterface *interface;
    const R600Kernel *kernel;
    const MirDominance *tree;
    bool clamps_indices;
    MirInstruction *current;                /* what is being replaced */
    MirOperand *values;                     /* by lowering's register; MIR_NONE if it stands for itself */
    bool *is_read;                          /* by lowering's register */
    Words zeros;                            /* by register, the bits that are known to be clear */
    Words constants[R600_CONSTANT_BUFFERS]; /* by word, 1 + the latest register to hold it */
    MirOperand inputs[R600_INPUT_GPRS * R600_CHANNELS];
} R600Selector;

/* ---- emit.c ---- */

/* What stands for one of lowering's operands, and for a source of the current instruction. */
MirOperand r600_value(const R600Selector *selector, MirOperand operand);
static inline MirOperand r600_source(const R600Selector *selector, uint32_t index) {
    return r600_value(selector, selector->current->sources[index]);
}

/* Makes `value` stand for a result of the current instruction. */
static inline void r600_define(R600Selector *selector, uint32_t index, MirOperand value) {
    selector->values[selector->current->results[index].value] = value;
}

/* An instruction before the current one. With a `size` it has a new result of so many words. */
MirInstruction *r600_emit(R600Selector *selector, uint32_t opcode, uint32_t size, const MirOperand *sources,
                          uint32_t count);

/* An ALU instruction as it is given, with MIR_NONE for the sources that it does not take. */
MirOperand r600_alu(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b, MirOperand c);

/* The sources of the instruction that defines an operand, if it has this opcode; otherwise NULL. */
const MirOperand *r600_match(const R600Selector *selector, MirOperand operand, R600Opcode opcode);

/* Whether an operand is `*rest opcode *constant`. If not, neither changes. */
bool r600_match_constant(const R600Selector *selector, MirOperand operand, R600Opcode opcode,
                         MirOperand *rest, uint32_t *constant);

/* The bits that may be set in a value, and a promise of the same. */
uint32_t r600_ones(const R600Selector *selector, MirOperand value);
MirOperand r600_bound(R600Selector *selector, MirOperand value, uint32_t ones);

/* The same value, for an instruction that reads only registers. */
MirOperand r600_in_register(R600Selector *selector, MirOperand value);

/* A register that holds the word at a byte of a constant buffer. */
MirOperand r600_constant(R600Selector *selector, uint32_t buffer, uint32_t offset);

_Noreturn void r600_reject(const R600Selector *selector, const char *what);

/* ---- integer.c ---- */

/* An operation on two integers, in the simplest form that their definitions allow. */
MirOperand r600_integer(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b);
static inline MirOperand r600_with(R600Selector *selector, R600Opcode opcode, MirOperand a, uint32_t bits) {
    return r600_integer(selector, opcode, a, mir_immediate(bits));
}

/* The `width` bits of a word from bit `start`, extended. */
MirOperand r600_field(R600Selector *selector, MirOperand word, MirOperand start, uint32_t width,
                      bool is_signed);

/* ---- arithmetic.c ---- */

/* The value of the current instruction, if it is arithmetic, a comparison or a select; otherwise MIR_NONE. */
MirOperand r600_select_arithmetic(R600Selector *selector);

/* Emits the PRED_SET that holds where a truth value does. */
void r600_select_test(R600Selector *selector, MirOperand condition);

/* ---- builtins.c ---- */

MirOperand r600_builtin(R600Selector *selector, MirBuiltin builtin, uint32_t axis);

/* A number for each invocation of the dispatch, from 0 without gaps. */
MirOperand r600_invocation_number(R600Selector *selector);

/* ---- memory.c ---- */

/* Replaces the current load, store or atomic. */
void r600_select_access(R600Selector *selector);

#endif
