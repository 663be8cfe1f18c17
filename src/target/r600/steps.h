/* The steps of the Evergreen back end, in the order that compile.c runs them. */
#ifndef SPRY_TARGET_R600_STEPS_H
#define SPRY_TARGET_R600_STEPS_H

#include "codegen/codegen.h"
#include "target/r600/abi.h"
#include "target/r600/ports.h"

/* In SSA: replaces the shared opcodes by the chip's. */
void r600_select(Codegen *codegen, MirFunction *function, const MirInterface *interface,
                 const R600Kernel *kernel);

/* In place of selection: fails unless parsed text is something that selection could have made. */
void r600_check_text(const MirFunction *function);

/* In SSA: regroups sums and bitwise chains so that they take fewer bundles. */
void r600_balance(MirFunction *function);

/* Out of SSA: leaves only instructions on scalars, and fixes the channels that the chip dictates. */
void r600_expand(MirFunction *function, const R600Kernel *kernel, uint32_t private_size);

typedef enum {
    R600_FLOW_BLOCK,
    R600_FLOW_IF,    /* by the PRED_SET that ends the block before */
    R600_FLOW_GUARD, /* an `if` of the lanes whose `destination` is `value` */
    R600_FLOW_ELSE,
    R600_FLOW_END_IF,
    R600_FLOW_LOOP,
    R600_FLOW_BREAK,
    R600_FLOW_END_LOOP
} R600FlowKind;

typedef struct {
    R600FlowKind kind;
    uint32_t value; /* a block's id */
} R600FlowItem;

/* The blocks in the order that a wavefront runs them, between markers that nest. */
typedef struct {
    VECTOR(R600FlowItem) items;
    const MirOperand *destination; /* the register that guards read */
} R600Flow;

/* Needs a layout that is topological but for the back edges of marked loops. */
R600Flow r600_structure(MirFunction *function, const R600Kernel *kernel);

/* Forms bundles and clauses, and gives every register a channel. */
void r600_schedule(MirFunction *function, const R600Kernel *kernel, R600PortRule rule);

/* Reads through $PV and $PS whatever the bundle before has computed. */
void r600_forward(MirFunction *function);

/* Makes every operand physical, turns off the writes that nothing reads, and sets the kernel's GPR count. */
void r600_allocate(MirFunction *function, R600Kernel *kernel);

/* Says that the chip has too few registers. */
_Noreturn void r600_refuse_registers(const MirFunction *function, const R600Kernel *kernel);

/* The object of the one kernel, with its stack size set and the tables after it. */
R600Object *r600_encode(const MirFunction *function, const R600Flow *flow, const MirInterface *interface,
                        R600Kernel kernel);

#endif
