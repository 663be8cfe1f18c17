/* Puts the reads of a phi's old value above the definition of its new one, so that the two can share a
 * register.
 *
 *     next = add i, 1        store i
 *     store i          =>    next = add i, 1
 *
 * Within a block, the definition and all that depends on it sink below the last read. Across the blocks of a
 * loop, a definition that only the phi reads sinks to the back edge, or else a few pure reads rise. */
#include "codegen/coalesce/reorder.h"

#include "mir/text.h"

/* These keep the time linear, and the work that runs needlessly small. */
enum { LONGEST_WINDOW = 256, LONGEST_PHI_CHAIN = 4, MOST_USERS = 32, MOST_RAISED = 2 };

typedef VECTOR(MirInstruction *) Instructions;

typedef struct {
    MirInstruction *phi;       /* one that reads it, or NULL */
    MirBlock *edge;            /* the predecessor that the phi has it from */
    Instructions users;        /* the first MOST_USERS, and one more */
    MirInstruction *last_read; /* in the block at hand */
    uint32_t attempt;          /* the latest in which it had to sink */
    bool has_left_its_block;
} Value;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    MirLiveness *liveness;
    const MirDominance *tree; /* NULL until it is needed */
    Value *values;            /* by register */
    Instructions moving;
    uint32_t attempt;
} Reordering;

typedef enum { NO_EFFECT, READS_STATE, CHANGES_STATE } Effect;

static bool is_state(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_PHYSICAL || operand.kind == MIR_SLOT || mir_is_tuple(function, operand);
}

static Effect effect_of(const MirFunction *function, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_DEBUG_VALUE)
        return NO_EFFECT;
    MIR_FOR_EACH_RESULT (result, instruction)
        if (is_state(function, *result))
            return CHANGES_STATE;
    if (!mir_is_pure(function->target, instruction))
        return mir_facts(function->target, instruction->opcode)->properties == MIR_READS ? READS_STATE
                                                                                         : CHANGES_STATE;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (is_state(function, *source))
            return READS_STATE;
    return NO_EFFECT;
}

static bool is_free_to_move(const MirFunction *function, const MirInstruction *instruction) {
    return effect_of(function, instruction) == NO_EFFECT && !mir_is_in_bundle(instruction);
}

static bool reads(const MirInstruction *instruction, uint32_t number) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL && source->value == number)
            return instruction->opcode != MIR_DEBUG_VALUE;
    return false;
}

static void report(Reordering *reordering, const MirInstruction *definition, uint32_t old,
                   const char *obstacle) {
    const MirFunction *const function = reordering->function;
    reordering->codegen->counters[MIR_COUNT_REORDERED] += !obstacle;
    if (mir_wants_remarks(reordering->codegen))
        mir_remark(reordering->codegen, function, MIR_PASS_COALESCE, definition->line,
                   "%s the reads of %s above the definition of %s%s%s", obstacle ? "cannot put" : "put",
                   mir_operand_text(function, mir_virtual(old)),
                   mir_operand_text(function, definition->results[0]), obstacle ? ": " : "",
                   obstacle ? obstacle : "");
}

/* The facts on an instruction's result, if a phi reads it. */
static const Value *new_value(const Reordering *reordering, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_PHI || instruction->result_count != 1 ||
        instruction->results[0].kind != MIR_VIRTUAL)
        return NULL;
    const Value *const value = &reordering->values[instruction->results[0].value];
    return value->phi ? value : NULL;
}

/* ---- Within a block ---- */

static bool reads_what_sinks(const Reordering *reordering, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL && !mir_is_tuple(reordering->function, *source) &&
            reordering->values[source->value].attempt == reordering->attempt)
            return true;
    return false;
}

/* Lists what must sink for `definition` to pass `last`. Returns what stands in the way, or NULL. */
static const char *plan_sinking(Reordering *reordering, MirInstruction *definition,
                                const MirInstruction *last, uint32_t old) {
    reordering->attempt++;
    reordering->moving.count = 0;
    Effect strongest = NO_EFFECT;
    uint32_t length = 0;
    for (MirInstruction *instruction = definition; instruction != last->next;
         instruction = instruction->next) {
        length += instruction->opcode != MIR_DEBUG_VALUE;
        if (length > LONGEST_WINDOW)
            return "one is too far below it";
        if (!instruction->next || mir_is_in_bundle(instruction))
            return "a terminator or a bundle is in the way";
        const Effect effect = effect_of(reordering->function, instruction);
        const bool keeps_order =
            effect && strongest && (effect == CHANGES_STATE || strongest == CHANGES_STATE);
        if (instruction != definition && !keeps_order && !reads_what_sinks(reordering, instruction))
            continue;
        if (instruction != definition && reads(instruction, old))
            return keeps_order ? "one must stay in order with memory" : "one needs the new value";
        PUSH(reordering->function->context, reordering->moving, instruction);
        strongest = effect > strongest ? effect : strongest;
        MIR_FOR_EACH_RESULT (result, instruction)
            if (result->kind == MIR_VIRTUAL)
                reordering->values[result->value].attempt = reordering->attempt;
    }
    return NULL;
}

static bool sink_below_reads(Reordering *reordering, MirInstruction *definition, uint32_t old) {
    MirInstruction *const last = reordering->values[old].last_read;
    if (!last || last->block != definition->block || mir_live_parts(reordering->liveness, old))
        return false;
    const char *const obstacle = plan_sinking(reordering, definition, last, old);
    report(reordering, definition, old, obstacle);
    MirInstruction *const place = last->next;
    for (uint32_t index = 0; !obstacle && index < reordering->moving.count; index++)
        mir_move_before(reordering->function, place, reordering->moving.items[index]);
    return !obstacle;
}

/* The old values are the phis that the new one flows into, and what it is made from, if that flows there too.
 */
static void sink_definition(Reordering *reordering, MirInstruction *definition,
                            const MirInstruction *first_phi) {
    if (mir_is_move(reordering->function, definition) &&
        definition->sources[0].value == first_phi->results[0].value)
        return;
    const MirInstruction *phi = first_phi;
    for (uint32_t length = 0; phi && length < LONGEST_PHI_CHAIN; length++) {
        if (sink_below_reads(reordering, definition, phi->results[0].value))
            return;
        phi = reordering->values[phi->results[0].value].phi;
        phi = phi == first_phi ? NULL : phi;
    }
    MIR_FOR_EACH_SOURCE (source, definition)
        if (source->kind == MIR_VIRTUAL && reordering->values[source->value].phi == first_phi &&
            sink_below_reads(reordering, definition, source->value))
            return;
}

static void reorder_block(Reordering *reordering, MirBlock *block) {
    mir_live_at_end(reordering->liveness, block);
    for (MirInstruction *instruction = block->last, *previous; instruction && instruction->opcode != MIR_PHI;
         instruction = previous) {
        previous = instruction->previous;
        const Value *const value = new_value(reordering, instruction);
        if (value)
            sink_definition(reordering, instruction, value->phi);
        MIR_FOR_EACH_SOURCE (source, instruction) {
            if (source->kind != MIR_VIRTUAL || instruction->opcode == MIR_DEBUG_VALUE)
                continue;
            MirInstruction **const last = &reordering->values[source->value].last_read;
            if (!*last || (*last)->block != block)
                *last = instruction;
        }
    }
}

/* ---- Across blocks ---- */

static bool sink_to_edge(Reordering *reordering, MirInstruction *definition, const Value *value) {
    MirFunction *const function = reordering->function;
    if (value->users.count != 1 || value->edge->loop != definition->block->loop ||
        !is_free_to_move(function, definition))
        return false;
    /* One other source may live longer in place of the result, unless it is the old value of another phi. */
    uint32_t others = 0;
    MIR_FOR_EACH_SOURCE (source, definition) {
        if (source->kind != MIR_VIRTUAL || source->value == value->phi->results[0].value)
            continue;
        const MirInstruction *const origin = mir_register(function, *source)->definition;
        if (++others > 1 || (origin->opcode == MIR_PHI && origin->block == value->phi->block))
            return false;
    }
    mir_move_before(function, value->edge->last, definition);
    definition->number = value->edge->last->number;
    reordering->values[definition->results[0].value].has_left_its_block = true;
    return true;
}

static bool can_rise_above(const Reordering *reordering, const MirInstruction *user,
                           const MirInstruction *definition) {
    const MirBlock *const block = definition->block;
    if (!is_free_to_move(reordering->function, user) || user->block->loop != block->loop ||
        user->block->is_cold || !mir_dominates(reordering->tree, block, user->block))
        return false;
    MIR_FOR_EACH_SOURCE (source, user) {
        const MirInstruction *const origin =
            source->kind == MIR_VIRTUAL ? mir_register(reordering->function, *source)->definition : NULL;
        if (origin && (origin->block == block ? origin->number >= definition->number
                                              : !mir_dominates(reordering->tree, origin->block, block)))
            return false;
    }
    return true;
}

static bool raise_reads(Reordering *reordering, MirInstruction *definition, const Instructions *users) {
    if (users->count > MOST_USERS || mir_is_in_bundle(definition))
        return false;
    if (!reordering->tree)
        reordering->tree = mir_dominance(reordering->function);
    reordering->moving.count = 0;
    for (uint32_t index = 0; index < users->count; index++) {
        MirInstruction *const user = users->items[index];
        if (user->block->index <= definition->block->index && user->opcode != MIR_PHI)
            continue;
        if (reordering->moving.count == MOST_RAISED || !can_rise_above(reordering, user, definition))
            return false;
        PUSH(reordering->function->context, reordering->moving, user);
    }
    for (uint32_t index = 0; index < reordering->moving.count; index++) {
        mir_move_before(reordering->function, definition, reordering->moving.items[index]);
        reordering->moving.items[index]->number = definition->number;
    }
    return reordering->moving.count != 0;
}

/* Returns whether anything moved. */
static bool reorder_across(Reordering *reordering, MirBlock *block) {
    bool has_moved = false;
    mir_live_at_end(reordering->liveness, block);
    for (MirInstruction *instruction = block->first, *next; instruction; instruction = next) {
        next = instruction->next;
        const Value *const value = new_value(reordering, instruction);
        if (!value || value->edge == block || value->phi->block != block->loop)
            continue;
        const uint32_t old = value->phi->results[0].value;
        if (!mir_live_parts(reordering->liveness, old) ||
            (mir_is_move(reordering->function, instruction) && reads(instruction, old)))
            continue;
        const bool is_done = sink_to_edge(reordering, instruction, value) ||
                             raise_reads(reordering, instruction, &reordering->values[old].users);
        report(reordering, instruction, old, is_done ? NULL : "one in a later block cannot move");
        has_moved |= is_done;
    }
    return has_moved;
}

static void forget_sunk_values(const Reordering *reordering) {
    MIR_FOR_EACH_BLOCK (block, reordering->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_DEBUG_VALUE)
                MIR_FOR_EACH_SOURCE (source, instruction)
                    if (source->kind == MIR_VIRTUAL && reordering->values[source->value].has_left_its_block)
                        *source = mir_none();
}

static void find_users(Reordering *reordering, const bool *is_related) {
    uint32_t number = 0;
    MIR_FOR_EACH_BLOCK (block, reordering->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = number++;
            MIR_FOR_EACH_SOURCE (source, instruction) {
                if (source->kind != MIR_VIRTUAL || !is_related[source->value] ||
                    instruction->opcode == MIR_DEBUG_VALUE)
                    continue;
                Value *const value = &reordering->values[source->value];
                const bool is_phi = instruction->opcode == MIR_PHI;
                if (value->users.count <= MOST_USERS &&
                    (is_phi || !value->users.count || LAST(value->users) != instruction))
                    PUSH(reordering->function->context, value->users, instruction);
                if (is_phi && mir_is_whole(*source) && !value->phi) {
                    value->phi = instruction;
                    value->edge = block->predecessors.items[source - instruction->sources];
                }
            }
        }
}

MirLiveness *mir_reorder_reads(Codegen *codegen, MirFunction *function, const bool *is_related) {
    const MirLiveFilter filter = {.registers = is_related};
    Reordering reordering = {.codegen = codegen,
                             .function = function,
                             .liveness = mir_liveness_of(function, filter),
                             .values = NEW_ARRAY(function->context, Value, function->registers.count)};
    find_users(&reordering, is_related);
    bool has_moved = false;
    MIR_FOR_EACH_BLOCK (block, function)
        has_moved |= block->loop && reorder_across(&reordering, block);
    if (has_moved) {
        forget_sunk_values(&reordering);
        reordering.liveness = mir_liveness_of(function, filter);
    }
    MIR_FOR_EACH_BLOCK (block, function)
        reorder_block(&reordering, block);
    return reordering.liveness;
}
