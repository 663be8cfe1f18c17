/* What the steps of alias-inserts share. */
#ifndef SPRY_CODEGEN_ALIAS_INSERTS_ALIASING_H
#define SPRY_CODEGEN_ALIAS_INSERTS_ALIASING_H

#include "codegen/codegen.h"
#include "mir/liveness.h"

/* In the order in which they get their chance to vanish. */
typedef enum { MIR_WHOLE_TRANSFER, MIR_SUB_TUPLE_TRANSFER, MIR_SCALAR_TRANSFER } MirTransferKind;

/* An instruction that only moves elements, and so does nothing if its two registers lie in one storage in the
 * right way: a `copy`, or an `insert` or `extract` of a fixed field. Its `number` is its index in
 * `transfers`, plus 1.
 *
 * A tuple's `undef` is listed too. It marks where elements start that are read and may never be written, so
 * that they do not seem to live from the entry. */
typedef struct {
    MirInstruction *instruction;
    MirTransferKind kind;
    uint32_t result, source; /* registers */
    int64_t distance;        /* element E of the source goes to element E + distance of the result */
    const MirParts *parts;   /* for a `copy` or `undef`, the elements of the result that it is really about */
    bool can_vanish;
    const char *obstacle; /* why it stays, or NULL */
} MirTransfer;

/* By register. */
typedef struct {
    const MirParts *defined; /* the elements that may have been given a value */
    const MirParts *needed;  /* those that may be read, directly or after copies and inserts */
    uint32_t use_count;
    uint32_t phi; /* for the register that carries a phi's sources, the phi's result */
    bool is_read_directly;
    bool must_stay_scalar;
} MirTupleFacts;

/* Where a register lies. */
typedef struct {
    uint32_t storage; /* a register */
    uint32_t offset;
} MirPlace;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    uint32_t first_carrier; /* the registers from here on stand for phis */
    MirTupleFacts *facts;
    VECTOR(MirTransfer) transfers;
    MirPlace *places; /* by register */
} MirAliasing;

/* Takes a function without tuple phis, gives each `insert` a copy of its own to work on in place, and lists
 * the transfers. Copies carry only the elements that are both defined and needed. */
void mir_find_transfers(MirAliasing *aliasing);

/* Fills in `places`, and the obstacles. An `undef` gets one if it would end something else's life. A debug
 * value that might show something else becomes undefined. */
void mir_place_tuples(MirAliasing *aliasing);

static inline MirTransfer *mir_transfer_of(const MirAliasing *aliasing, const MirInstruction *instruction) {
    return instruction->number ? &aliasing->transfers.items[instruction->number - 1] : NULL;
}

#endif
