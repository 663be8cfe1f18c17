/* Makes a phi's constant again at the end of the block that it comes from.
 *
 *     z = zero                      a0 = zero
 *     a = phi z, ...         =>     b0 = zero
 *     b = phi z, ...                a = phi a0, ...  and  b = phi b0, ...
 *
 * A shared constant could merge with only one of its phis. The others would need moves, and its other readers
 * would have a variable, which must be kept or spilled, in place of a constant, which can be made anywhere.
 */
#include "codegen/coalesce/constants.h"

typedef struct {
    uint32_t reads; /* without debug values */
    bool was_repeated;
} Usage;

static MirInstruction *constant_of(const MirFunction *function, MirOperand source) {
    MirInstruction *const definition = mir_is_whole(source) ? mir_definition(function, source) : NULL;
    return definition && definition->result_count == 1 && mir_is_whole(definition->results[0]) &&
                   mir_makes_constant(function->target, definition) && !mir_is_in_bundle(definition)
               ? definition
               : NULL;
}

static Usage *count_reads(const MirFunction *function) {
    Usage *const usages = NEW_ARRAY(function->context, Usage, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    usages[source->value].reads++;
    return usages;
}

static MirOperand repeat(MirFunction *function, const MirInstruction *constant, MirBlock *block) {
    MirInstruction *const copy = mir_new_instruction(function, constant->opcode, 1, constant->source_count);
    copy->results[0] = mir_new_register_like(function, constant->results[0]);
    memcpy(copy->sources, constant->sources, constant->source_count * sizeof(MirOperand));
    copy->flags = constant->flags;
    copy->line = constant->line;
    mir_insert(function, block, block->last, copy);
    return copy->results[0];
}

/* A debug value shows the constant itself, where that is an operand. */
static void update_debug_values(const MirFunction *function, const Usage *usages) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MirOperand *const shown =
                instruction->opcode == MIR_DEBUG_VALUE ? &instruction->sources[1] : NULL;
            if (!shown || shown->kind != MIR_VIRTUAL || !usages[shown->value].was_repeated ||
                usages[shown->value].reads)
                continue;
            const MirInstruction *const constant = constant_of(function, *shown);
            *shown = constant && constant->source_count ? constant->sources[0] : mir_none();
        }
}

void mir_repeat_constants(Codegen *codegen, MirFunction *function) {
    Usage *usages = NULL;
    bool has_removed = false;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_PHI (phi, block)
            for (uint32_t place = 0; place < phi->source_count; place++) {
                MirInstruction *const constant = constant_of(function, phi->sources[place]);
                if (!constant)
                    continue;
                usages = usages ? usages : count_reads(function);
                Usage *const usage = &usages[phi->sources[place].value];
                MirBlock *const from = block->predecessors.items[place];
                if (usage->reads == 1 && constant->block == from && !usage->was_repeated)
                    continue;
                phi->sources[place] = repeat(function, constant, from);
                usage->was_repeated = true;
                codegen->counters[MIR_COUNT_REPEATED_CONSTANTS]++;
                if (!--usage->reads) {
                    mir_remove(constant);
                    has_removed = true;
                }
            }
    if (has_removed)
        update_debug_values(function, usages);
}
