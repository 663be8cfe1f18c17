/* schedule: moves an instruction to its first use or to its sources, where that frees a register or lets it
 * run less often.
 *
 *     a = and word, 15           b = load p
 *     b = load p           =>    s = fadd s, b
 *     s = fadd s, b              a = and word, 15
 *     t = fmul s, a              t = fmul s, a
 *
 * At most one source may live longer for it, so no point gets more live values than it had. The walk is
 * backwards, and so that source sinks in its turn: a chain of unpacking follows its user, and only the packed
 * word waits. Then, as the mirror of that, an instruction that ends a life rises within its block. Where
 * registers suffice the order stays, since it overlaps latencies. Lives are taken to be intervals of the
 * layout, which only guides the choices.
 *
 * Requires SSA, at least for scalars. Keeps the graph, and each instruction in its loop. A load stays in its
 * epoch of memory. */
#include "codegen/passes.h"
#include "mir/epochs.h"
#include "mir/pressure.h"
#include "mir/text.h"

enum { LONGEST_CLIMB = 64 }; /* in the dominator tree, to keep the time linear */

/* An instruction's `number` is its position in the layout. One that moves joins the position of its place. */
typedef struct {
    MirInstruction *outermost; /* the first of those that sank to it, or the last of those that rose */
    uint32_t epoch;
} Position;

typedef struct {
    MirInstruction *place; /* the latest that its definition can precede, as far as the walk has seen */
    uint32_t last_use;     /* a position */
    uint32_t latest_read;  /* the position of those that the forward walk has passed */
    bool is_tied;          /* several instructions of that place's position read it */
    bool is_pinned, has_sunk;
} Value;

typedef struct {
    uint32_t loop_end; /* for a header, the last position in its loop */
    uint32_t arms;     /* how many branches choose between it and another hot block */
} BlockFacts;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    const MirDominance *tree;
    Position *positions;
    uint32_t position_count;
    Value *values;      /* by register */
    BlockFacts *blocks; /* by id */
    int32_t *crowded;   /* by file and then by position: how many before it are short of registers */
    bool writes_physicals, has_debug_values;
} Scheduler;

static bool is_value(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && !mir_is_tuple(function, operand);
}

/* Where an instruction reads a source: for a phi, at the end of a predecessor. */
static MirInstruction *place_of_read(MirInstruction *instruction, const MirOperand *source) {
    return instruction->opcode == MIR_PHI
               ? instruction->block->predecessors.items[source - instruction->sources]->last
               : instruction;
}

/* ---- The survey ---- */

static void number_positions(Scheduler *scheduler) {
    MirFunction *const function = scheduler->function;
    VECTOR(Position) positions = {0};
    MirEpochs epochs = mir_new_epochs(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = positions.count;
            PUSH(function->context, positions,
                 (Position){instruction, mir_pass_epoch(&epochs, function->target, instruction)});
            scheduler->has_debug_values |= instruction->opcode == MIR_DEBUG_VALUE;
            MIR_FOR_EACH_RESULT (result, instruction)
                scheduler->writes_physicals |= result->kind == MIR_PHYSICAL;
        }
        for (const MirBlock *loop = block->loop; loop; loop = loop->outer)
            scheduler->blocks[loop->id].loop_end = block->last->number;
    }
    scheduler->positions = positions.items;
    scheduler->position_count = positions.count;
}

/* The way on from a loop's test is hardly rarer than the test. */
static bool runs_on_each_trip(const Scheduler *scheduler, const MirBlock *block) {
    const MirBlocks *const ways = block->loop ? &block->loop->predecessors : NULL;
    return ways && mir_dominates(scheduler->tree, block, ways->items[ways->count - 1]);
}

static void count_arms(const Scheduler *scheduler, const MirBlock *block) {
    const MirBlock *const parent = scheduler->tree[block->id].parent;
    MirBlock *ways[MIR_MOST_SUCCESSORS];
    if (parent)
        scheduler->blocks[block->id].arms =
            scheduler->blocks[parent->id].arms +
            (block->predecessors.count == 1 && mir_successors(scheduler->function, parent, ways) == 2 &&
             !ways[ways[0] == block]->is_cold && block->loop == parent->loop &&
             !runs_on_each_trip(scheduler, block));
}

/* A value that a loop reads but does not define lives to the loop's end. */
static void extend_life(const Scheduler *scheduler, MirOperand source, const MirInstruction *place) {
    const MirBlock *const home = mir_register(scheduler->function, source)->definition->block;
    uint32_t end = place->number;
    for (const MirBlock *loop = place->block->loop; loop && loop != home->loop && loop->index > home->index;
         loop = loop->outer)
        end = scheduler->blocks[loop->id].loop_end;
    Value *const value = &scheduler->values[source.value];
    value->last_use = end > value->last_use ? end : value->last_use;
}

static int32_t *crowding_of(const Scheduler *scheduler, uint32_t file) {
    return &scheduler->crowded[(size_t)file * (scheduler->position_count + 1)];
}

static bool is_crowded_between(const Scheduler *scheduler, uint32_t file, uint32_t start, uint32_t end) {
    return crowding_of(scheduler, file)[end] > crowding_of(scheduler, file)[start];
}

/* Each row first holds the changes in the number of live values. One register is left for a constant. */
static void find_crowding(Scheduler *scheduler) {
    const MirFunction *const function = scheduler->function;
    const MirTarget *const target = function->target;
    scheduler->crowded = NEW_ARRAY(function->context, int32_t,
                                   (size_t)mir_file_count(target) * (scheduler->position_count + 1));
    for (uint32_t number = 0; number < function->registers.count; number++) {
        const MirRegister *const named = &function->registers.items[number];
        const uint32_t end = scheduler->values[number].last_use;
        if (end && end > named->definition->number &&
            !mir_makes_constant(function->target, named->definition)) {
            crowding_of(scheduler, mir_file_of(named))[named->definition->number]++;
            crowding_of(scheduler, mir_file_of(named))[end]--;
        }
    }
    for (uint32_t file = 0; file < mir_file_count(target); file++) {
        const int32_t size =
            (int32_t)(file ? target->classes[file - 1].registers : target->general_registers);
        int32_t *const row = crowding_of(scheduler, file);
        int32_t live = 0;
        int32_t before = 0;
        for (uint32_t position = 0; position <= scheduler->position_count; position++) {
            live += row[position];
            row[position] = before;
            before += size && live >= size;
        }
    }
}

/* ---- Uses ---- */

/* Notes that a value must be defined before an instruction. */
static void require_before(const Scheduler *scheduler, Value *value, MirInstruction *place) {
    const MirDominance *const tree = scheduler->tree;
    if (value->is_pinned || value->place == place)
        return;
    if (value->place && value->place->block == place->block) {
        if (place->number <= value->place->number) {
            value->is_tied = place->number == value->place->number;
            value->place = place;
        }
        return;
    }
    if (value->place && mir_dominates(tree, value->place->block, place->block))
        return;
    for (uint32_t left = LONGEST_CLIMB;
         value->place && !mir_dominates(tree, place->block, value->place->block); left--) {
        if (!left || !tree[place->block->id].parent) {
            value->is_pinned = true;
            return;
        }
        place = tree[place->block->id].parent->last;
    }
    value->place = place;
    value->is_tied = false;
}

/* Phis are noted before the walk, since a loop's comes before the definitions that it reads. */
static void survey_uses(const Scheduler *scheduler) {
    MIR_FOR_EACH_BLOCK (block, scheduler->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction) {
                if (!is_value(scheduler->function, *source) || instruction->opcode == MIR_DEBUG_VALUE)
                    continue;
                MirInstruction *const place = place_of_read(instruction, source);
                extend_life(scheduler, *source, place);
                if (instruction->opcode == MIR_PHI)
                    require_before(scheduler, &scheduler->values[source->value], place);
            }
}

/* ---- Sinking ---- */

static bool can_move(const Scheduler *scheduler, const MirInstruction *instruction) {
    const MirFunction *const function = scheduler->function;
    if (instruction->result_count != 1 || !is_value(function, instruction->results[0]) ||
        !(mir_is_pure(function->target, instruction) || mir_is_plain_load(function->target, instruction)) ||
        mir_is_in_bundle(instruction) || mir_makes_constant(function->target, instruction))
        return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_SLOT || (source->kind == MIR_PHYSICAL && scheduler->writes_physicals) ||
            mir_is_tuple(function, *source))
            return false;
    return true;
}

/* The latest instruction of its own loop that a definition can precede, or NULL. */
static MirInstruction *latest_place(const Scheduler *scheduler, const MirInstruction *instruction) {
    const Value *const value = &scheduler->values[instruction->results[0].value];
    if (value->is_pinned || !value->place)
        return NULL;
    MirInstruction *place =
        value->is_tied ? scheduler->positions[value->place->number].outermost : value->place;
    while (place->block->loop != instruction->block->loop) {
        const MirBlock *const way_in =
            place->block->loop ? scheduler->tree[place->block->loop->id].parent : NULL;
        if (!way_in || !mir_dominates(scheduler->tree, instruction->block, way_in))
            return NULL;
        place = way_in->last;
    }
    const bool sees_the_same =
        mir_is_pure(scheduler->function->target, instruction) ||
        scheduler->positions[place->number].epoch == scheduler->positions[instruction->number].epoch;
    return sees_the_same && !mir_is_in_bundle(place) ? place : NULL;
}

/* Whether the sources that would live longer take no more than the result does. A general register counts as
 * cheaper than any other. */
static bool keeps_pressure(const Scheduler *scheduler, const MirInstruction *instruction,
                           const MirInstruction *place) {
    const MirFunction *const function = scheduler->function;
    const uint32_t file = mir_file_of(mir_register(function, instruction->results[0]));
    const MirOperand *longer = NULL;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (source->kind != MIR_VIRTUAL || scheduler->values[source->value].last_use >= place->number ||
            mir_makes_constant(function->target, mir_register(function, *source)->definition))
            continue;
        if ((longer && longer->value != source->value) || mir_file_of(mir_register(function, *source)) > file)
            return false;
        longer = source;
    }
    return true;
}

/* Why an instruction had better be at a place, or NULL. */
static const char *reason_to_sink(const Scheduler *scheduler, const MirInstruction *instruction,
                                  const MirInstruction *place) {
    if (place->block->is_cold && !instruction->block->is_cold)
        return "only a cold path needs it";
    if (!keeps_pressure(scheduler, instruction, place))
        return NULL;
    if (scheduler->blocks[place->block->id].arms > scheduler->blocks[instruction->block->id].arms)
        return "only one arm of a branch needs it";
    const uint32_t file = mir_file_of(mir_register(scheduler->function, instruction->results[0]));
    return is_crowded_between(scheduler, file, instruction->number, place->number)
               ? "registers are short on the way"
               : NULL;
}

static bool is_next(const MirInstruction *instruction, const MirInstruction *place) {
    do
        instruction = instruction->next;
    while (instruction->opcode == MIR_DEBUG_VALUE);
    return instruction == place;
}

static void try_sinking(Scheduler *scheduler, MirInstruction *instruction) {
    MirInstruction *const place =
        can_move(scheduler, instruction) ? latest_place(scheduler, instruction) : NULL;
    const char *const reason =
        place && !is_next(instruction, place) ? reason_to_sink(scheduler, instruction, place) : NULL;
    if (!reason)
        return;

    Position *const to = &scheduler->positions[place->number];
    mir_move_before(scheduler->function, place, instruction);
    instruction->number = place->number;
    to->outermost = to->outermost == place ? instruction : to->outermost;

    scheduler->values[instruction->results[0].value].has_sunk = true;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL)
            extend_life(scheduler, *source, place);
    scheduler->codegen->counters[MIR_COUNT_SCHEDULED]++;
    if (mir_wants_remarks(scheduler->codegen))
        mir_remark(scheduler->codegen, scheduler->function, MIR_PASS_SCHEDULE, instruction->line,
                   "sank %s to its first use: %s",
                   mir_operand_text(scheduler->function, instruction->results[0]), reason);
}

static void sink_in_block(Scheduler *scheduler, const MirBlock *block) {
    for (MirInstruction *instruction = block->last, *previous; instruction && instruction->opcode != MIR_PHI;
         instruction = previous) {
        previous = instruction->previous;
        if (instruction->opcode == MIR_DEBUG_VALUE)
            continue;
        if (!block->is_cold)
            try_sinking(scheduler, instruction);
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (is_value(scheduler->function, *source))
                require_before(scheduler, &scheduler->values[source->value], instruction);
    }
}

/* ---- Rising ---- */

/* The earliest position of its block that an instruction can follow and still be the last to read a source
 * like its result; or else its own. */
static uint32_t earliest_position(const Scheduler *scheduler, const MirInstruction *instruction,
                                  uint32_t start) {
    const MirFunction *const function = scheduler->function;
    const uint32_t file = mir_file_of(mir_register(function, instruction->results[0]));
    bool frees = false;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (source->kind != MIR_VIRTUAL)
            continue;
        const MirRegister *const named = mir_register(function, *source);
        const Value *const value = &scheduler->values[source->value];
        if (named->definition->block == instruction->block && named->definition->number > start)
            start = named->definition->number;
        if (value->last_use == instruction->number && mir_file_of(named) == file &&
            !mir_makes_constant(function->target, named->definition)) {
            frees = true;
            start = value->latest_read > start ? value->latest_read : start;
        }
    }
    return frees && is_crowded_between(scheduler, file, start, instruction->number) ? start
                                                                                    : instruction->number;
}

static void try_rising(Scheduler *scheduler, MirInstruction *instruction, uint32_t start) {
    if (!mir_is_pure(scheduler->function->target, instruction) || !can_move(scheduler, instruction))
        return;
    const uint32_t position = earliest_position(scheduler, instruction, start);
    Position *const to = &scheduler->positions[position];
    if (position >= instruction->number || mir_is_in_bundle(to->outermost))
        return;
    if (!is_next(to->outermost, instruction)) {
        scheduler->codegen->counters[MIR_COUNT_SCHEDULED]++;
        if (mir_wants_remarks(scheduler->codegen))
            mir_remark(scheduler->codegen, scheduler->function, MIR_PASS_SCHEDULE, instruction->line,
                       "raised %s to its sources: registers are short on the way",
                       mir_operand_text(scheduler->function, instruction->results[0]));
    }
    if (to->outermost->next != instruction)
        mir_move_before(scheduler->function, to->outermost->next, instruction);
    instruction->number = position;
    to->outermost = instruction;
}

/* The first instruction after the phis stays first. */
static void raise_in_block(Scheduler *scheduler, const MirBlock *block) {
    const MirInstruction *first = mir_after_phis(block);
    while (first->opcode == MIR_DEBUG_VALUE)
        first = first->next;
    const uint32_t start = first->number;
    for (MirInstruction *instruction = mir_after_phis(block), *next; instruction; instruction = next) {
        next = instruction->next;
        if (instruction->opcode == MIR_DEBUG_VALUE)
            continue;
        try_rising(scheduler, instruction, start);
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (source->kind == MIR_VIRTUAL &&
                scheduler->values[source->value].latest_read < instruction->number)
                scheduler->values[source->value].latest_read = instruction->number;
    }
}

/* ---- The pass ---- */

static void forget_sunk_values(const Scheduler *scheduler) {
    MIR_FOR_EACH_BLOCK (block, scheduler->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MirOperand *const shown =
                instruction->opcode == MIR_DEBUG_VALUE ? &instruction->sources[1] : NULL;
            if (!shown || shown->kind != MIR_VIRTUAL || !scheduler->values[shown->value].has_sunk)
                continue;
            const MirInstruction *const definition = mir_register(scheduler->function, *shown)->definition;
            if (definition->block == block ? definition->number > instruction->number
                                           : !mir_dominates(scheduler->tree, definition->block, block))
                *shown = mir_none();
        }
}

static void survey(Scheduler *scheduler) {
    number_positions(scheduler);
    survey_uses(scheduler);
    find_crowding(scheduler);
}

/* Raising takes a second survey, which only the widest registers repay. */
static bool has_crowded_block(const Scheduler *scheduler) {
    const uint32_t file = mir_file_count(scheduler->function->target) - 1;
    MIR_FOR_EACH_BLOCK (block, scheduler->function)
        if (!block->is_cold && is_crowded_between(scheduler, file, block->first->number, block->last->number))
            return true;
    return false;
}

void mir_schedule(Codegen *codegen, MirFunction *function) {
    if (function->form == MIR_NO_SSA)
        return;
    Scheduler scheduler = {.codegen = codegen,
                           .function = function,
                           .tree = mir_dominance(function),
                           .values = NEW_ARRAY(function->context, Value, function->registers.count),
                           .blocks = NEW_ARRAY(function->context, BlockFacts, function->blocks_by_id.count)};
    MirBlock **const order = mir_dominator_order(function, scheduler.tree);
    for (uint32_t index = 0; index < function->blocks.count; index++)
        count_arms(&scheduler, order[index]);
    survey(&scheduler);
    for (uint32_t index = function->blocks.count; index--;)
        sink_in_block(&scheduler, order[index]);
    if (scheduler.has_debug_values)
        forget_sunk_values(&scheduler);
    if (!has_crowded_block(&scheduler))
        return;
    memset(scheduler.values, 0, function->registers.count * sizeof(Value));
    survey(&scheduler);
    MIR_FOR_EACH_BLOCK (block, function)
        if (!block->is_cold)
            raise_in_block(&scheduler, block);
}
