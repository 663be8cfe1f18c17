/* The verifier. Each check returns the rule that is broken, or NULL, and relies on the checks before it. */
#include "mir/verify.h"

#include "mir/liveness.h"
#include "mir/text.h"

typedef struct {
    const MirFunction *function;
    const MirDominance *tree;
    const MirInstruction **definitions; /* by register */
    bool *is_passed;                    /* by register, whether the walk has passed its definition */
    uint32_t *edge_counts;              /* by block id, the edges that lead there */
} Verifier;

static bool is_placed(const MirFunction *function, const MirBlock *block) {
    return block->index < function->blocks.count && function->blocks.items[block->index] == block;
}

static bool is_in_ssa(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && (function->form == MIR_SSA || (function->form == MIR_SCALAR_SSA &&
                                                                         !mir_is_tuple(function, operand)));
}

static const char *check_operand(const MirFunction *function, MirOperand operand) {
    if (operand.kind == MIR_BLOCK &&
        (operand.value >= function->blocks_by_id.count || !is_placed(function, mir_block(function, operand))))
        return "a label names no block of the layout";
    if (operand.kind == MIR_ADDRESSED && function->form != MIR_NO_SSA)
        return "an operand is addressed memory while in SSA";
    if (operand.kind != MIR_VIRTUAL)
        return NULL;
    if (operand.value >= function->registers.count)
        return "a register does not exist";
    const MirRegister *const named = mir_register(function, operand);
    if ((uint64_t)operand.first + operand.count > named->count || (operand.first && !operand.count))
        return "a view lies outside its register";
    if (operand.count && named->count == 1)
        return "a view is not of a tuple";
    if (operand.low_bits && (operand.low_bits >= 8 * mir_class_facts(function->target, named->class)->bytes ||
                             mir_element_count(function, operand) > 1))
        return "low bits are not of a wider scalar";
    return NULL;
}

static bool has_operand_counts(const MirInstruction *instruction) {
    const uint32_t results = instruction->result_count;
    const uint32_t sources = instruction->source_count;
    switch (instruction->opcode) {
    case MIR_PHI: return results == 1 && sources == instruction->block->predecessors.count;
    case MIR_UNDEF: return results == 1 && sources == 0;
    case MIR_COPY:
    case MIR_CONSTANT:
    case MIR_SEXT:
    case MIR_ZEXT: return results == 1 && sources == 1;
    case MIR_DEBUG_VALUE: return results == 0 && sources == 2;
    case MIR_INSERT: return results == 1 && sources == MIR_INSERTED + 1;
    case MIR_EXTRACT: return results == 1 && sources == MIR_INDEX + 1;
    case MIR_JUMP: return results == 0 && sources == 1;
    case MIR_BRANCH: return results == 0 && sources == 3;
    case MIR_LOAD:
    case MIR_LOAD_SIGNED: return results >= 1 && sources >= MIR_DATA;
    default: return true;
    }
}

static const char *check_labels(const MirFunction *function, const MirInstruction *instruction) {
    const bool is_terminator = mir_facts(function->target, instruction->opcode)->properties & MIR_TERMINATOR;
    if (is_terminator != !instruction->next)
        return is_terminator ? "a terminator is not last in its block"
                             : "a block does not end in a terminator";
    uint32_t count = 0;
    MIR_FOR_EACH_SOURCE (source, instruction)
        count += source->kind == MIR_BLOCK;
    if (!is_terminator)
        return count ? "only a terminator may name a block" : NULL;
    if (instruction->result_count || mir_is_in_bundle(instruction) || (instruction->flags & MIR_INVARIANT))
        return "a terminator has a result, or is bundled or invariant";
    const uint32_t opcode = instruction->opcode;
    const uint32_t expected = opcode == MIR_JUMP     ? 1
                              : opcode == MIR_BRANCH ? 2
                              : opcode == MIR_RETURN ? 0
                                                     : count;
    return count != expected || count > MIR_MOST_SUCCESSORS ? "a terminator has the wrong number of labels"
                                                            : NULL;
}

static const char *check_field(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const MirOperand result = instruction->results[0];
    const bool is_insert = instruction->opcode == MIR_INSERT;
    if (!mir_is_tuple(function, sources[MIR_TUPLE]) || (is_insert && !mir_is_tuple(function, result)))
        return "a field is not of a tuple";
    if (sources[MIR_FIRST].kind != MIR_IMMEDIATE || sources[MIR_SPAN].kind != MIR_IMMEDIATE)
        return "a field's start and span are not immediates";
    const uint32_t whole = mir_element_count(function, sources[MIR_TUPLE]);
    const uint32_t size = mir_element_count(function, is_insert ? sources[MIR_INSERTED] : result);
    const uint32_t span = sources[MIR_SPAN].value;
    if ((uint64_t)sources[MIR_FIRST].value + span > whole)
        return "a field lies outside its tuple";
    if (mir_has_fixed_field(instruction) ? size != span : size > span)
        return "a value does not fit its field";
    if (mir_element_count(function, sources[MIR_INDEX]) > 1)
        return "an index is a tuple";
    if (is_insert && mir_element_count(function, result) != whole)
        return "an insert changes the size of its tuple";
    if (is_insert && function->form != MIR_SSA && !mir_same_operand(result, sources[MIR_TUPLE]))
        return "an insert is not in place";
    return NULL;
}

static const char *check_sizes(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand result = instruction->results[0];
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (source->kind == MIR_NONE || result.kind != MIR_VIRTUAL ||
            (source->kind != MIR_VIRTUAL && instruction->opcode == MIR_COPY))
            continue;
        if (mir_element_count(function, *source) != mir_element_count(function, result))
            return "a source is not the size of the result";
    }
    return NULL;
}

static const char *check_phi(const MirFunction *function, const MirInstruction *phi) {
    if (phi->previous && phi->previous->opcode != MIR_PHI)
        return "a phi follows another kind of instruction";
    if (!is_in_ssa(function, phi->results[0]) || !mir_is_whole(phi->results[0]) || (phi->flags & ~MIR_EXACT))
        return "a phi does not plainly define a register in SSA";
    return check_sizes(function, phi);
}

static const char *check_instruction(Verifier *verifier, const MirInstruction *instruction) {
    const MirFunction *const function = verifier->function;
    if (instruction->opcode >= MIR_FIRST_TARGET_OPCODE + function->target->opcode_count)
        return "an opcode does not exist";
    if (!has_operand_counts(instruction))
        return "an instruction has the wrong number of operands";
    const char *cause = check_labels(function, instruction);
    for (uint32_t index = 0; !cause && index < instruction->result_count + instruction->source_count; index++)
        cause = check_operand(function, instruction->results[index]);
    if (cause)
        return cause;
    MIR_FOR_EACH_RESULT (result, instruction) {
        if (result->kind == MIR_IMMEDIATE || result->kind == MIR_POOL || result->kind >= MIR_ADDRESSED)
            return "a result cannot be written";
        if (!is_in_ssa(function, *result))
            continue;
        if (verifier->definitions[result->value] || result->count)
            return "a register in SSA is defined twice, or in parts";
        verifier->definitions[result->value] = instruction;
    }
    if ((instruction->flags & MIR_SEQUENTIAL) && (instruction->flags & MIR_ORDERS) != MIR_ORDERS)
        return "what is sequential does not both acquire and release";
    cause = function->target->check ? function->target->check(function, instruction) : NULL;
    if (cause)
        return cause;
    switch (instruction->opcode) {
    case MIR_PHI: return check_phi(function, instruction);
    case MIR_COPY: return check_sizes(function, instruction);
    case MIR_INSERT:
    case MIR_EXTRACT: return check_field(function, instruction);
    default: return NULL;
    }
}

static const char *check_edges(const Verifier *verifier, const MirBlock *block) {
    const MirFunction *const function = verifier->function;
    if (block->index == 0 && block->predecessors.count)
        return "an edge leads to the entry";
    if (block->predecessors.count != verifier->edge_counts[block->id])
        return "a block's predecessors are not the blocks that lead to it";
    for (uint32_t place = 0; place < block->predecessors.count; place++) {
        MirBlock *successors[MIR_MOST_SUCCESSORS] = {0};
        if (is_placed(function, block->predecessors.items[place]))
            mir_successors(function, block->predecessors.items[place], successors);
        if (successors[0] != block && successors[1] != block)
            return "a predecessor does not lead to its block";
        if (successors[0] == successors[1] && block->first->opcode == MIR_PHI)
            return "two edges from one block lead to a phi";
    }
    return NULL;
}

static const char *check_loop(const Verifier *verifier, const MirBlock *block) {
    const MirBlock *const around = block->loop == block ? block->outer : block->loop;
    if (around && (around == block || around->loop != around || !is_placed(verifier->function, around) ||
                   !mir_dominates(verifier->tree, around, block)))
        return "a block's loop is not a header that dominates it";
    return NULL;
}

static const char *check_uses(Verifier *verifier, const MirInstruction *instruction) {
    MIR_FOR_EACH_RESULT (result, instruction)
        if (is_in_ssa(verifier->function, *result) &&
            mir_register(verifier->function, *result)->definition != instruction)
            return "a register does not know its definition";
    const MirBlock *const entry = verifier->function->blocks.items[0];
    const bool is_phi = instruction->opcode == MIR_PHI;
    for (uint32_t index = 0; index < instruction->source_count; index++) {
        const MirOperand source = instruction->sources[index];
        const MirBlock *const block =
            is_phi ? instruction->block->predecessors.items[index] : instruction->block;
        if (!is_in_ssa(verifier->function, source) || !mir_dominates(verifier->tree, entry, block))
            continue;
        const MirInstruction *const definition = verifier->definitions[source.value];
        if (!definition)
            return "a register is never defined";
        if (definition->block == block ? !is_phi && !verifier->is_passed[source.value]
                                       : !mir_dominates(verifier->tree, definition->block, block))
            return "a definition does not dominate its use";
    }
    if (instruction->flags & MIR_BUNDLED)
        return NULL;
    do {
        MIR_FOR_EACH_RESULT (result, instruction)
            if (result->kind == MIR_VIRTUAL)
                verifier->is_passed[result->value] = true;
        instruction = instruction->previous;
    } while (instruction && (instruction->flags & MIR_BUNDLED));
    return NULL;
}

static MirFault check_contents(Verifier *verifier, const MirBlock *block) {
    if (!block->first)
        return (MirFault){"a block is empty", block, NULL};
    MIR_FOR_EACH_INSTRUCTION (instruction, block) {
        const bool is_linked = instruction->block == block &&
                               (instruction->next ? instruction->next->previous : block->last) == instruction;
        const char *const cause = is_linked ? check_instruction(verifier, instruction) : "a list is broken";
        if (cause)
            return (MirFault){cause, block, instruction};
    }
    MIR_FOR_EACH_SOURCE (source, block->last)
        if (source->kind == MIR_BLOCK)
            verifier->edge_counts[source->value]++;
    return (MirFault){0};
}

MirFault mir_find_fault(const MirFunction *function) {
    Context *const context = function->context;
    Verifier verifier = {.function = function,
                         .definitions = NEW_ARRAY(context, const MirInstruction *, function->registers.count),
                         .is_passed = NEW_ARRAY(context, bool, function->registers.count),
                         .edge_counts = NEW_ARRAY(context, uint32_t, function->blocks_by_id.count)};
    for (uint32_t index = 0; index < function->blocks.count; index++) {
        const MirBlock *const block = function->blocks.items[index];
        const MirFault fault = block->index == index
                                   ? check_contents(&verifier, block)
                                   : (MirFault){"a block does not know its place", block, NULL};
        if (fault.cause)
            return fault;
    }
    MIR_FOR_EACH_BLOCK (block, function) {
        const char *const cause = check_edges(&verifier, block);
        if (cause)
            return (MirFault){cause, block, NULL};
    }
    verifier.tree = mir_dominance(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        const bool is_reached = mir_dominates(verifier.tree, function->blocks.items[0], block);
        const char *cause = is_reached ? check_loop(&verifier, block) : NULL;
        if (cause)
            return (MirFault){cause, block, NULL};
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            cause = check_uses(&verifier, instruction);
            if (cause)
                return (MirFault){cause, block, instruction};
        }
    }
    return (MirFault){0};
}

void mir_verify(const MirFunction *function, const char *step) {
    const MirFault fault = mir_find_fault(function);
    if (!fault.cause)
        return;
    const MirInstruction *const instruction = fault.instruction;
    const bool can_print =
        instruction && instruction->opcode < MIR_FIRST_TARGET_OPCODE + function->target->opcode_count;
    fail(function->context, SPRY_INTERNAL_ERROR, "module: internal error after %s: %s, in %s%s%s", step,
         fault.cause, mir_operand_text(function, mir_label(fault.block)), can_print ? ": " : "",
         can_print ? mir_instruction_text(function, instruction) : "");
}
