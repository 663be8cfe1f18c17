/* Value numbering, dead code and needless blocks. Tuples that have left SSA count as memory. */
#include "codegen/cleanup.h"

#include "codegen/replace.h"
#include "mir/graph.h"
#include "mir/target.h"

static bool is_storage(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_SLOT || (function->form != MIR_SSA && mir_is_tuple(function, operand));
}

/* ---- Value numbering ---- */

typedef struct {
    MirFunction *function;
    const MirDominance *tree;
    MirReplacements *replacements;
    MirInstruction **table; /* for each kind of instruction, the latest */
    uint32_t mask;
    bool writes_physicals;
} Numbering;

static uint32_t hash_operand(MirOperand operand) {
    const uint32_t mixed = (operand.value * 8 + operand.kind + (operand.first << 20)) * 0x9E3779B1U;
    return mixed ^ mixed >> 15;
}

static uint32_t hash_instruction(const MirInstruction *instruction, bool commutes) {
    uint32_t hash = instruction->opcode;
    for (uint32_t index = 0; index < instruction->source_count; index++)
        hash = (commutes && index == 1 ? hash : hash * 31) + hash_operand(instruction->sources[index]);
    return hash;
}

static bool can_number(const Numbering *numbering, const MirInstruction *instruction) {
    const MirFunction *const function = numbering->function;
    const uint32_t opcode = instruction->opcode;
    if (!mir_is_pure(function->target, instruction) || opcode == MIR_SEXT || opcode == MIR_ZEXT ||
        opcode == MIR_CONSTANT)
        return false;
    MIR_FOR_EACH_RESULT (result, instruction)
        if (!mir_is_whole(*result) || is_storage(function, *result))
            return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (is_storage(function, *source) || (source->kind == MIR_PHYSICAL && numbering->writes_physicals))
            return false;
    return true;
}

/* Replaces a copy or a phi by its one source, unless that would take the source out of its loop. */
static bool forward(Numbering *numbering, MirInstruction *instruction) {
    const MirFunction *const function = numbering->function;
    const MirOperand source = instruction->opcode == MIR_PHI       ? mir_only_source(function, instruction)
                              : mir_is_move(function, instruction) ? instruction->sources[0]
                                                                   : mir_none();
    if (source.kind == MIR_NONE || is_storage(function, source) ||
        !mir_stays_in_loop(mir_register(function, source)->definition->block, instruction->block))
        return false;
    numbering->replacements[instruction->results[0].value] = source;
    mir_remove(instruction);
    return true;
}

static void number_instruction(Numbering *numbering, MirInstruction *instruction) {
    const MirFunction *const function = numbering->function;
    mir_replace_sources(numbering->replacements, instruction);
    if (forward(numbering, instruction) || !can_number(numbering, instruction))
        return;
    uint32_t slot =
        hash_instruction(instruction, mir_commutes(function->target, instruction)) & numbering->mask;
    while (numbering->table[slot] && !mir_are_alike(function, numbering->table[slot], instruction))
        slot = (slot + 1) & numbering->mask;
    const MirInstruction *const equal = numbering->table[slot];
    if (!equal || !mir_dominates(numbering->tree, equal->block, instruction->block) ||
        !mir_stays_in_loop(equal->block, instruction->block)) {
        numbering->table[slot] = instruction;
        return;
    }
    for (uint32_t index = 0; index < instruction->result_count; index++)
        numbering->replacements[instruction->results[index].value] = equal->results[index];
    mir_remove(instruction);
}

void mir_number_values(MirFunction *function) {
    mir_begin_work(function);
    Context *const context = function->context;
    Numbering numbering = {.function = function,
                           .tree = mir_dominance(function),
                           .replacements = NEW_ARRAY(context, MirReplacements, function->registers.count),
                           .mask = 15,
                           .writes_physicals = mir_writes_physicals(function)};
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            count++;
    while (numbering.mask < 2 * count)
        numbering.mask = numbering.mask * 2 + 1;
    numbering.table = NEW_ARRAY(context, MirInstruction *, numbering.mask + 1);
    MirBlock **const order = mir_dominator_order(function, numbering.tree);
    for (uint32_t index = 0; index <= numbering.tree[order[0]->id].exit; index++)
        MIR_FOR_EACH_INSTRUCTION (instruction, order[index])
            number_instruction(&numbering, instruction);
    /* What comes round a loop is known only now. */
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t index = 0; index <= numbering.tree[order[0]->id].exit; index++)
            MIR_FOR_EACH_PHI (phi, order[index]) {
                mir_replace_sources(numbering.replacements, phi);
                has_changed |= forward(&numbering, phi);
            }
    }
    mir_replace_all(function, numbering.replacements);
    mir_end_work(function);
}

/* ---- Dead code ---- */

static bool must_stay(const MirFunction *function, const MirInstruction *instruction) {
    if ((mir_facts(function->target, instruction->opcode)->properties & (MIR_WRITES | MIR_TERMINATOR)) ||
        mir_is_in_bundle(instruction))
        return true;
    MIR_FOR_EACH_RESULT (result, instruction)
        if (result->kind == MIR_PHYSICAL || is_storage(function, *result))
            return true;
    return false;
}

/* The definition of a value in SSA, unless it is known to be needed. */
static MirInstruction *unneeded_definition(const MirFunction *function, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL || is_storage(function, operand))
        return NULL;
    MirInstruction *const definition = mir_register(function, operand)->definition;
    return definition && !definition->number ? definition : NULL;
}

void mir_remove_dead_code(MirFunction *function) {
    mir_begin_work(function);
    VECTOR(MirInstruction *) work = {0};
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = must_stay(function, instruction);
            if (instruction->number)
                PUSH(function->context, work, instruction);
        }
    while (work.count) {
        const MirInstruction *const user = POP(work);
        MIR_FOR_EACH_SOURCE (source, user) {
            MirInstruction *const definition = unneeded_definition(function, *source);
            if (definition) {
                definition->number = true;
                PUSH(function->context, work, definition);
            }
        }
    }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode != MIR_DEBUG_VALUE && !instruction->number)
                mir_remove(instruction);
            else if (instruction->opcode == MIR_DEBUG_VALUE &&
                     unneeded_definition(function, instruction->sources[1]))
                instruction->sources[1] = mir_none();
        }
    mir_end_work(function);
}

/* ---- Blocks ---- */

static void drop_unreachable_blocks(MirFunction *function) {
    const MirDominance *const tree = mir_dominance(function);
    MIR_FOR_EACH_BLOCK (block, function)
        if (block->index && !tree[block->id].parent)
            block->first = block->last = NULL;
    mir_compact_layout(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        MirBlocks *const predecessors = &block->predecessors;
        uint32_t kept = 0;
        for (uint32_t place = 0; place < predecessors->count; place++) {
            if (!predecessors->items[place]->first)
                continue;
            MIR_FOR_EACH_PHI (phi, block)
                phi->sources[kept] = phi->sources[place];
            predecessors->items[kept++] = predecessors->items[place];
        }
        predecessors->count = kept;
        MIR_FOR_EACH_PHI (phi, block)
            phi->source_count = (uint16_t)kept;
    }
}

/* Moves all of `next` to the end of `block`, in place of its jump. A phi becomes a copy. */
static void append_block(MirFunction *function, MirBlock *block, MirBlock *next, const MirEdges *edges) {
    mir_remove(block->last);
    while (next->first) {
        MirInstruction *const instruction = next->first;
        if (instruction->opcode == MIR_PHI) {
            instruction->source_count = instruction->sources[0].kind != MIR_NONE;
            instruction->opcode = instruction->source_count ? MIR_COPY : MIR_UNDEF;
        }
        mir_remove(instruction);
        mir_insert(function, block, NULL, instruction);
    }
    for (uint32_t index = 0; index < edges->count; index++) {
        MirBlock *const successor = edges->blocks[index];
        const bool is_last_seen = successor->predecessors.items[edges->places[index]] == next;
        successor->predecessors
            .items[is_last_seen ? edges->places[index] : mir_predecessor_index(successor, next)] = block;
    }
}

void mir_join_blocks(MirFunction *function) {
    mir_begin_work(function);
    drop_unreachable_blocks(function);
    MirEdges *const edges = mir_edges(function);
    MIR_FOR_EACH_BLOCK (block, function)
        while (block->last && block->last->opcode == MIR_JUMP) {
            MirBlock *const next = edges[block->id].blocks[0];
            if (next->predecessors.count != 1 || next->loop != block->loop)
                break;
            append_block(function, block, next, &edges[next->id]);
            edges[block->id] = edges[next->id];
        }
    mir_compact_layout(function);
    mir_end_work(function);
}
