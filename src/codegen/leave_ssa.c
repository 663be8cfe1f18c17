/* The plain ways out of SSA, which share nothing.
 *
 *     x = phi a, b       p = a and p = b in the predecessors, and x = p in place of the phi
 *     u = insert t, v    u = t, then u = insert u, v
 *
 * Each phi has a register `p` of its own, so no copy overwrites what another reads, and no edge needs a block
 * (method I of Sreedhar et al., "Translating Out of Static Single Assignment Form", SAS 1999). */
#include "codegen/passes.h"

static void copy_phi(MirFunction *function, MirInstruction *phi, MirInstruction *body) {
    const bool is_join = phi->source_count > 1;
    const MirOperand carrier = is_join ? mir_new_register_like(function, phi->results[0]) : phi->sources[0];
    for (uint32_t place = 0; is_join && place < phi->source_count; place++)
        mir_insert_copy(function, phi->block->predecessors.items[place]->last, carrier, phi->sources[place]);
    mir_insert_copy(function, body, phi->results[0], carrier)->line = phi->line;
    mir_remove(phi);
}

static void copy_phis(MirFunction *function, bool only_tuples) {
    MirInstruction **const bodies = NEW_ARRAY(function->context, MirInstruction *, function->blocks.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        /* The copies in place of the phis must come before any that a successor's phis put in this block. */
        bodies[block->index] = mir_new_instruction(function, MIR_UNDEF, 0, 0);
        mir_insert(function, block, mir_after_phis(block), bodies[block->index]);
    }
    MIR_FOR_EACH_BLOCK (block, function) {
        MIR_FOR_EACH_PHI (phi, block)
            if (!only_tuples || mir_is_tuple(function, phi->results[0]))
                copy_phi(function, phi, bodies[block->index]);
        mir_remove(bodies[block->index]);
    }
}

void mir_copy_tuple_phis(MirFunction *function) {
    copy_phis(function, true);
}

void mir_count_tuple_copy(Codegen *codegen, const MirFunction *function, const MirInstruction *copy) {
    if (copy->opcode != MIR_COPY || !mir_is_tuple(function, copy->results[0]) ||
        !mir_is_tuple(function, copy->sources[0]))
        return;
    const uint64_t bytes =
        mir_class_facts(function->target, mir_register(function, copy->results[0])->class)->bytes;
    codegen->counters[MIR_COUNT_TUPLE_COPIES]++;
    codegen->counters[MIR_COUNT_BYTES_COPIED] += bytes * mir_element_count(function, copy->results[0]);
}

void mir_copy_field(const MirFunction *function, MirInstruction *instruction) {
    MirOperand *const sources = instruction->sources;
    if (sources[MIR_SPAN].value == 1 || !mir_is_immediate(sources[MIR_INDEX], 0))
        return;
    MirOperand field = sources[MIR_TUPLE];
    field.first += sources[MIR_FIRST].value;
    field.count =
        sources[MIR_SPAN].value < mir_register(function, field)->count ? sources[MIR_SPAN].value : 0;
    if (instruction->opcode == MIR_INSERT)
        instruction->results[0] = field;
    sources[0] = instruction->opcode == MIR_INSERT ? sources[MIR_INSERTED] : field;
    instruction->opcode = MIR_COPY;
    instruction->source_count = 1;
}

void mir_copy_tuples(Codegen *codegen, MirFunction *function) {
    if (function->form != MIR_SSA)
        return;
    function->form = MIR_SCALAR_SSA;
    if (!mir_has_tuples(function))
        return;
    copy_phis(function, true);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_INSERT) {
                MirOperand *const tuple = &instruction->sources[MIR_TUPLE];
                mir_count_tuple_copy(codegen, function,
                                     mir_insert_copy(function, instruction, instruction->results[0], *tuple));
                *tuple = instruction->results[0];
            }
            if (instruction->opcode == MIR_INSERT || instruction->opcode == MIR_EXTRACT)
                mir_copy_field(function, instruction);
            mir_count_tuple_copy(codegen, function, instruction);
        }
}

void mir_count_moves(Codegen *codegen, const MirFunction *function) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_PHI) {
                codegen->counters[MIR_COUNT_PHI_MOVES] += instruction->source_count > 1;
                MIR_FOR_EACH_SOURCE (source, instruction)
                    codegen->counters[MIR_COUNT_PHI_MOVES] += source->kind == MIR_VIRTUAL;
            } else if (mir_is_move(function, instruction) &&
                       !mir_is_tuple(function, instruction->results[0])) {
                codegen->counters[MIR_COUNT_COPIES]++;
            }
        }
}

void mir_copy_phis(Codegen *codegen, MirFunction *function) {
    if (function->form == MIR_NO_SSA)
        return;
    mir_copy_tuples(codegen, function);
    uint64_t *const counters = codegen->counters;
    const uint64_t earlier_phi_moves = counters[MIR_COUNT_PHI_MOVES];
    const uint64_t earlier_copies = counters[MIR_COUNT_COPIES];
    mir_count_moves(codegen, function);
    counters[MIR_COUNT_PHI_MOVES_LEFT] += counters[MIR_COUNT_PHI_MOVES] - earlier_phi_moves;
    counters[MIR_COUNT_COPIES_LEFT] += counters[MIR_COUNT_COPIES] - earlier_copies;
    copy_phis(function, false);
    function->form = MIR_NO_SSA;
}
