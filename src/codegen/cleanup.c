/* Value numbering, dead code and needless blocks. Tuples that have left SSA count as memory. */
#include "codegen/cleanup.h"

#include "codegen/replace.h"
#include "mir/epochs.h"
#include "mir/graph.h"
#include "mir/target.h"

static bool is_storage(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_SLOT || (function->form != MIR_SSA && mir_is_tuple(function, operand));
}

/* ---- Value numbering ---- */

/* An instruction, by its first result. With the hash at hand, a search seldom looks at another. */
typedef struct {
    uint32_t hash;
    uint32_t result; /* 1 + its number, or 0 in a free entry */
} Entry;

typedef struct {
    MirFunction *function;
    const MirDominance *tree;
    MirReplacements *replacements;
    Entry *table; /* for each kind of instruction, the latest */
    uint32_t mask;
    uint32_t epoch, time; /* of the instruction at hand. Each in the table has its time for a `number`. */
    uint32_t *epochs;     /* by register, that of its load */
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

/* Vector code repeats loads for its parts. The optimizer has already shared those of one invocation. */
static bool is_own_load(const MirFunction *function, const MirInstruction *instruction) {
    return instruction->opcode >= MIR_FIRST_TARGET_OPCODE && mir_is_plain_load(function->target, instruction);
}

/* A load from far back is better done again than kept in a register. */
static bool still_holds(const Numbering *numbering, const MirInstruction *earlier) {
    enum { FURTHEST_LOAD = 128 };
    return mir_is_pure(numbering->function->target, earlier) ||
           (numbering->epochs[earlier->results[0].value] == numbering->epoch &&
            numbering->time - earlier->number <= FURTHEST_LOAD);
}

static bool can_number(const Numbering *numbering, const MirInstruction *instruction) {
    const MirFunction *const function = numbering->function;
    const uint32_t opcode = instruction->opcode;
    if (!(mir_is_pure(function->target, instruction) || is_own_load(function, instruction)) ||
        !instruction->result_count || opcode == MIR_SEXT || opcode == MIR_ZEXT || opcode == MIR_CONSTANT)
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

/* The entry's instruction, or NULL. */
static const MirInstruction *instruction_of(const MirFunction *function, Entry entry) {
    return entry.result ? function->registers.items[entry.result - 1].definition : NULL;
}

static void number_instruction(Numbering *numbering, MirInstruction *instruction) {
    const MirFunction *const function = numbering->function;
    mir_replace_sources(numbering->replacements, instruction);
    if (forward(numbering, instruction) || !can_number(numbering, instruction))
        return;
    const uint32_t hash = hash_instruction(instruction, mir_commutes(function->target, instruction));
    uint32_t slot = hash & numbering->mask;
    for (Entry entry; (entry = numbering->table[slot]).result; slot = (slot + 1) & numbering->mask)
        if (entry.hash == hash && mir_are_alike(function, instruction_of(function, entry), instruction))
            break;
    const MirInstruction *const equal = instruction_of(function, numbering->table[slot]);
    if (!equal || !mir_dominates(numbering->tree, equal->block, instruction->block) ||
        !mir_stays_in_loop(equal->block, instruction->block) || !still_holds(numbering, equal)) {
        instruction->number = numbering->time;
        numbering->epochs[instruction->results[0].value] = numbering->epoch;
        numbering->table[slot] = (Entry){hash, instruction->results[0].value + 1};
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
                           .epochs = allocate(context, function->registers.count * sizeof(uint32_t)),
                           .writes_physicals = mir_writes_physicals(function)};
    while (numbering.mask <= function->registers.count + function->registers.count / 4)
        numbering.mask = numbering.mask * 2 + 1;
    numbering.table = NEW_ARRAY(context, Entry, numbering.mask + 1);
    MirBlock **const order = mir_dominator_order(function, numbering.tree);
    MirEpochs epochs = mir_new_epochs(function);
    for (uint32_t index = 0; index <= numbering.tree[order[0]->id].exit; index++)
        MIR_FOR_EACH_INSTRUCTION (instruction, order[index]) {
            numbering.epoch = mir_pass_epoch(&epochs, function->target, instruction);
            numbering.time += instruction->opcode != MIR_DEBUG_VALUE;
            number_instruction(&numbering, instruction);
        }
    /* What comes round a loop is known only now. All else has been replaced, if it can be reached. */
    bool is_stale = numbering.tree[order[0]->id].exit + 1 < function->blocks.count;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t index = 0; index <= numbering.tree[order[0]->id].exit; index++)
            MIR_FOR_EACH_PHI (phi, order[index]) {
                mir_replace_sources(numbering.replacements, phi);
                has_changed |= forward(&numbering, phi);
            }
        is_stale |= has_changed;
    }
    if (is_stale)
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

/* One sweep against the layout meets most reads before the definition. What it passes while nothing yet needs
 * it is in doubt, and has a `number` of 0. */
typedef enum { VALUE_UNSEEN, VALUE_READ, VALUE_IN_DOUBT } ValueState;

typedef VECTOR(MirInstruction *) Instructions;

typedef struct {
    MirFunction *function;
    uint8_t *states;      /* ValueState, by register */
    Instructions revived; /* those that were in doubt, and whose sources are yet to be noted */
} Sweep;

static inline void note_sources(Sweep *sweep, const MirInstruction *user) {
    for (const MirOperand *source = user->sources, *end = source + user->source_count; source < end;
         source++) {
        if (source->kind != MIR_VIRTUAL)
            continue;
        if (sweep->states[source->value] == VALUE_IN_DOUBT) {
            MirInstruction *const definition = mir_register(sweep->function, *source)->definition;
            if (!definition->number)
                PUSH(sweep->function->context, sweep->revived, definition);
            definition->number = true;
        }
        sweep->states[source->value] = VALUE_READ;
    }
}

static bool is_read(const Sweep *sweep, const MirInstruction *instruction) {
    MIR_FOR_EACH_RESULT (result, instruction)
        if (result->kind == MIR_VIRTUAL && sweep->states[result->value] == VALUE_READ)
            return true;
    return false;
}

static void forget_dead_value(const Sweep *sweep, MirOperand *shown) {
    if (shown->kind == MIR_VIRTUAL && sweep->states[shown->value] == VALUE_IN_DOUBT &&
        !mir_register(sweep->function, *shown)->definition->number)
        *shown = mir_none();
}

void mir_remove_dead_code(MirFunction *function) {
    mir_begin_work(function);
    Sweep sweep = {function, .states = NEW_ARRAY(function->context, uint8_t, function->registers.count)};
    Instructions doubtful = {0};
    for (uint32_t index = function->blocks.count; index--;)
        for (MirInstruction *at = function->blocks.items[index]->last; at; at = at->previous) {
            if (is_read(&sweep, at) || must_stay(function, at)) {
                note_sources(&sweep, at);
                continue;
            }
            at->number = false;
            MIR_FOR_EACH_RESULT (result, at)
                if (result->kind == MIR_VIRTUAL)
                    sweep.states[result->value] = VALUE_IN_DOUBT;
            PUSH(function->context, doubtful, at);
        }
    while (sweep.revived.count)
        note_sources(&sweep, POP(sweep.revived));
    for (uint32_t index = 0; index < doubtful.count; index++) {
        MirInstruction *const instruction = doubtful.items[index];
        if (instruction->opcode == MIR_DEBUG_VALUE)
            forget_dead_value(&sweep, &instruction->sources[1]);
        else if (!instruction->number)
            mir_remove(instruction);
    }
    mir_end_work(function);
}

uint32_t *mir_count_reads(const MirFunction *function) {
    uint32_t *const reads = NEW_ARRAY(function->context, uint32_t, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    reads[source->value]++;
    return reads;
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
