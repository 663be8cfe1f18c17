/* Replacing registers by other operands, all at once. */
#ifndef SPRY_CODEGEN_REPLACE_H
#define SPRY_CODEGEN_REPLACE_H

#include "mir/mir.h"

/* By register number, what stands for it: a register, or its low bits. MIR_NONE leaves it alone. */
typedef MirOperand MirReplacements;

/* Follows replacements to their end. The operand keeps its view, its modifiers and its own low bits. */
static inline MirOperand mir_replaced(const MirReplacements *replacements, MirOperand operand) {
    while (operand.kind == MIR_VIRTUAL && replacements[operand.value].kind == MIR_VIRTUAL) {
        if (!operand.low_bits)
            operand.low_bits = replacements[operand.value].low_bits;
        operand.value = replacements[operand.value].value;
    }
    return operand;
}

/* It writes only what changes. */
static inline void mir_replace_sources(const MirReplacements *replacements, MirInstruction *instruction) {
    MirOperand *const end = instruction->sources + instruction->source_count;
    for (MirOperand *source = instruction->sources; source < end; source++)
        if (source->kind == MIR_VIRTUAL && replacements[source->value].kind == MIR_VIRTUAL)
            *source = mir_replaced(replacements, *source);
}

static inline void mir_replace_all(MirFunction *function, const MirReplacements *replacements) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            mir_replace_sources(replacements, instruction);
}

/* The one whole register, just like its result, that a phi reads besides that result; or MIR_NONE. */
static inline MirOperand mir_only_source(const MirFunction *function, const MirInstruction *phi) {
    MirOperand only = mir_none();
    MIR_FOR_EACH_SOURCE (source, phi) {
        if (mir_same_operand(*source, phi->results[0]))
            continue;
        if (!mir_is_whole(*source) || (only.kind != MIR_NONE && only.value != source->value) ||
            !mir_same_kind(mir_register(function, *source), mir_register(function, phi->results[0])))
            return mir_none();
        only = *source;
    }
    return only;
}

#endif
