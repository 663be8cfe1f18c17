/* The rebuilding walk's way through the tree, and fold-branches: an if or switch whose choice is known keeps
 * only that arm. A condition is known if it is constant, or inside an if that tested it.
 *
 *     if (c) { if (c) A else B }   =>   if (c) A
 *
 * The walk needs a fresh survey, and leaves dead instructions behind for dead-code. */
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/split_phis.h"
#include "ir/write.h"
#include "opt/walk.h"

enum {
    KEPT_FLAGS = FLAGS_DECORATIONS | FLAG_VOLATILE,
    MOST_RESERVED_VALUES = 1 << 17,
    USUAL_SLOT_COUNT = 128
};

static ALWAYS_INLINE void map_operands(Operand *operands, const Operand *old, size_t count) {
    for (size_t index = 0; index < count; index++)
        operands[index] = is_value(old[index]) ? value_operand(mapped(as_value(old[index]))) : old[index];
}

inline Instruction *translate(Walk *walk, const Instruction *old) {
    Instruction *const copy = new_instruction(walk->module, old->opcode, old->type, old->count);
    copy->flags = old->flags & KEPT_FLAGS;
    copy->effect = old->effect;
    copy->set = old->set;
    copy->annotations = old->annotations;
    copy->location = walk->builder.location;
    map_operands(copy->operands, old->operands, old->count);
    return copy;
}

/* Makes an old record part of the new tree. */
static inline Instruction *renew(Walk *walk, Instruction *old) {
    old->order = walk->module->next_order++;
    old->location = walk->builder.location;
    return old;
}

/* Like translate, but it uses up the old instruction where it may. */
static inline Instruction *take(Walk *walk, Instruction *old) {
    if (!walk->frame.moves)
        return translate(walk, old);
    map_operands(old->operands, old->operands, old->count);
    return renew(walk, old);
}

void queue_function(Walk *walk, Function *function) {
    if (function->body && !facts_of(function)->is_queued) {
        facts_of(function)->is_queued = true;
        PUSH(walk->module->context, walk->queue, function);
    }
}

static Instruction *open_region(Walk *walk, Join *join, Instruction *old, const Instruction *condition) {
    walk->subjects |= SUBJECT_BRANCHES | (old->opcode == IrLoop ? SUBJECT_LOOPS : 0);
    const bool moves = walk->frame.moves && old->opcode == IrIf;
    Instruction *const region = moves ? old
                                      : new_region(walk->module, old->opcode, condition,
                                                   literal_at(old, REGION_CONTROL), block_count(old));
    if (moves) {
        set_value(region, REGION_CONDITION, condition);
        block_at(region, IF_THEN)->next = block_at(region, IF_ELSE)->next = NULL;
    }
    open_join(walk, join, old, renew(walk, region));
    return append(&walk->builder, region);
}

static void walk_from(Walk *walk, Instruction *first);

/* Starts a path in a new block. */
static void enter(Walk *walk, Instruction *block) {
    walk->builder.tail = block;
    walk->has_ended = false;
    start_run(walk);
}

/* Emits an old region's block `first`, and the cases that it falls into, without the region. */
static void walk_chosen(Walk *walk, Instruction *old, uint32_t first) {
    walk->may_have_dropped_loads |= old->opcode != IrScope;
    uint32_t end = first + 1;
    /* Each case that is fallen into stands after its own entry, which is skipped. */
    while (end < block_count(old) &&
           ((block_at(old, end)->flags & FLAG_JOINED) ||
            (end + 1 < block_count(old) && (block_at(old, end + 1)->flags & FLAG_JOINED))))
        end++;
    Scope whole;
    Scope *const cases = end > first + 1 ? NEW_ARRAY(walk->context, Scope, end - first) : NULL;
    open_scope(walk, &whole, old);
    for (uint32_t index = end - 1; index > first; index--)
        if (block_at(old, index)->flags & FLAG_JOINED)
            open_scope(walk, &cases[index - first], block_at(old, index));
    walk_block(walk, block_at(old, first));
    for (uint32_t index = first + 1; index < end; index++)
        if ((block_at(old, index)->flags & FLAG_JOINED) && close_scope(walk, &cases[index - first]))
            walk_block(walk, block_at(old, index));
    close_scope(walk, &whole);
}

static bool is_taken(const Walk *walk, const Instruction *old, const Instruction *condition, bool *taken) {
    if (is_decided(old, taken)) /* by unrolling */
        return true;
    return runs(walk, PASS_FOLD_BRANCHES) && is_decided(condition, taken) &&
           (old != walk->back_edge_if ||
            is_exit_to(lone_exit(block_at(old, *taken ? IF_THEN : IF_ELSE)), walk->loop_body));
}

static NEVER_INLINE void walk_if(Walk *walk, Instruction *old) {
    Instruction *condition = mapped(value_at(old, REGION_CONDITION));
    bool taken;
    if (is_taken(walk, old, condition, &taken)) {
        walk->optimizer->counters[COUNT_FOLDED_BRANCHES] += !(old->flags & FLAGS_KNOWN);
        walk->progress |= old->flags & FLAGS_KNOWN ? 0 : PROGRESS_VALUES;
        walk_chosen(walk, old, taken ? IF_THEN : IF_ELSE);
        return;
    }
    const bool swaps = condition->opcode == OpLogicalNot && runs(walk, PASS_FOLD);
    condition = swaps ? value_at(condition, 0) : condition;
    Instruction *const arms[] = {block_at(old, IF_THEN)->next, block_at(old, IF_ELSE)->next};
    Join join;
    const Instruction *const region = open_region(walk, &join, old, condition);
    const Knowledge before = knowledge(&walk->builder);
    uint32_t arrivals[2];
    for (uint32_t side = IF_THEN; side <= IF_ELSE; side++) {
        enter(walk, block_at(region, side));
        if (runs(walk, PASS_FOLD_BRANCHES))
            learn(&walk->builder, condition, side == IF_THEN);
        walk_from(walk, arms[side ^ swaps]);
        settle(walk, &join);
        forget(&walk->builder, before);
        arrivals[side] = join.arrival_count;
    }
    const bool then_arrives = arrivals[IF_THEN] > 0;
    const bool else_arrives = arrivals[IF_ELSE] > arrivals[IF_THEN];
    if (resume_at(walk, &join) && then_arrives != else_arrives && runs(walk, PASS_FOLD_BRANCHES))
        learn(&walk->builder, condition, then_arrives);
}

static NEVER_INLINE void walk_switch(Walk *walk, Instruction *old) {
    const Instruction *const selector = mapped(value_at(old, REGION_CONDITION));
    if (is_constant(selector) && runs(walk, PASS_FOLD_BRANCHES)) {
        walk->optimizer->counters[COUNT_FOLDED_BRANCHES]++;
        walk->progress |= PROGRESS_VALUES;
        walk_chosen(walk, old, chosen_block(old, constant_bits(selector)));
        return;
    }
    Join join;
    const Instruction *const region = open_region(walk, &join, old, selector);
    Join *const cases = NEW_ARRAY(walk->context, Join, block_count(old));
    const Knowledge before = knowledge(&walk->builder);
    FOR_EACH_BLOCK (index, old) {
        Instruction *const block = block_at(region, index);
        block->operands = block_at(old, index)->operands;
        block->count = block_at(old, index)->count;
        block->flags = block_at(old, index)->flags & (FLAG_DEFAULT | FLAG_JOINED);
        open_join(walk, &cases[index], block_at(old, index), block);
    }
    FOR_EACH_BLOCK (index, old) {
        if (block_at(old, index)->flags & FLAG_JOINED)
            resume_at(walk, &cases[index]);
        else
            enter(walk, block_at(region, index));
        walk_block(walk, block_at(old, index));
        settle(walk, &join);
        forget(&walk->builder, before);
    }
    resume_at(walk, &join);
}

/* Gives a loop's header a phi for each slot that the loop may set, and notes the slots and their values. */
static void add_loop_phis(Walk *walk, const LoopFacts *facts, Words *slots, Operands *arguments) {
    Instruction *const marker = new_block(walk->module, 0);
    walk->stamp++;
    for (uint32_t index = facts->first_write; index < facts->end_write; index++) {
        Instruction *const root = walk->survey.writes.items[index];
        const Storage *const storage = root ? storage_of(walk, mapped(root)) : NULL;
        const uint32_t first = storage ? storage->first_slot : SLOT_ANYTHING;
        const uint32_t end = first + (storage ? storage->slot_count : 1);
        /* A callee's positions come before its callers', so a caller's variable is never born in its loop. */
        if (walk->slots.items[first].birth > facts->start &&
            walk->slots.items[first].birth <= facts->start + facts->size)
            continue;
        for (uint32_t slot = first; slot < end && walk->slots.items[slot].stamp != walk->stamp; slot++) {
            Instruction *value = marker;
            walk->slots.items[slot].stamp = walk->stamp;
            if (walk->slots.items[slot].type) {
                const Instruction model = phi_for_slot(walk, slot);
                value = append_phi(walk, &model);
                PUSH(walk->context, *slots, slot);
                PUSH(walk->context, *arguments, value_operand(read_slot(walk, slot)));
            }
            set_slot(walk, slot, value);
        }
    }
}

/* Describes the slots that hold their phis of a loop's header, which were made before `end`. */
static void describe_loop_phis(Walk *walk, Words slots, const Instruction *loop, uint32_t end) {
    for (uint32_t index = 0; index < slots.count && walk->declared.count; index++) {
        const Instruction *const value = walk->slots.items[slots.items[index]].value;
        if (value && value->opcode == OpPhi && value->order < end)
            describe_slot(walk, slots.items[index], loop->location);
    }
}

static void set_arguments(Walk *walk, Instruction *exit, Operands arguments) {
    make_room_for_arguments(walk->module, exit, arguments.count);
    for (uint32_t index = 0; index < arguments.count; index++)
        exit->operands[exit->count++] = arguments.items[index];
}

/* Completes the back edge. The state must be that of the header, whose phis stand for unchanged slots. */
static void close_back_edge(Walk *walk, const Join *header, Words slots, Operands arguments) {
    const Arrival *const arrival = header->first;
    for (uint32_t index = arrival->first_change; index < arrival->end_change; index++)
        set_slot(walk, walk->changes.items[index].slot, walk->changes.items[index].value);
    for (uint32_t index = 0; index < arguments.count; index++)
        arguments.items[index] = value_operand(index < header->phi_count
                                                   ? arrival->arguments[index]
                                                   : read_slot(walk, slots.items[index - header->phi_count]));
    set_arguments(walk, arrival->exit, arguments);
    settle(walk, header);
}

static void walk_continuing(Walk *walk, const Instruction *old, Join *continuing, Knowledge before) {
    Instruction *const body_end = walk->builder.tail;
    walk->builder.tail = continuing->label;
    if (flow_into(walk, continuing)) {
        insert_after(body_end, new_exit(walk->module, continuing->label, 0))->location =
            walk->builder.location;
    } else {
        walk->builder.tail = body_end;
        settle(walk, continuing);
        forget(&walk->builder, before);
        if (!resume_at(walk, continuing)) {
            append(&walk->builder, new_instruction(walk->module, OpUnreachable, NULL, 0));
            return;
        }
    }
    const Instruction *const outer_if = walk->back_edge_if;
    const Instruction *const outer_body = walk->loop_body;
    walk->back_edge_if = last_instruction(block_at(old, LOOP_CONTINUING));
    walk->loop_body = block_at(old, LOOP_BODY);
    walk_block(walk, block_at(old, LOOP_CONTINUING));
    walk->back_edge_if = outer_if;
    walk->loop_body = outer_body;
}

static NEVER_INLINE void walk_loop(Walk *walk, Instruction *old) {
    const LoopFacts *const facts = old->data;
    const Instruction *const old_entry = block_at(old, LOOP_ENTRY);
    Join merge;
    const Instruction *const loop = open_region(walk, &merge, old, NULL);
    Instruction *const entry = block_at(loop, LOOP_ENTRY);
    Instruction *const body = block_at(loop, LOOP_BODY);
    entry->operands = old_entry->operands;
    entry->count = old_entry->count;
    entry->next = new_exit(walk->module, body, 0);

    Operands arguments = {0};
    Words slots = {0};
    enter(walk, body);
    FOR_EACH_PHI (phi, block_at(old, LOOP_BODY)) {
        const Instruction *const argument =
            mapped(value_at(old_entry->next, FIRST_ARGUMENT + arguments.count));
        PUSH(walk->context, arguments, value_operand(argument));
        phi->link = append_phi(walk, phi);
    }
    add_loop_phis(walk, facts, &slots, &arguments);
    set_arguments(walk, entry->next, arguments);
    describe_loop_phis(walk, slots, loop, walk->module->next_order);
    const uint32_t end_of_header = walk->module->next_order;

    Join header;
    Join continuing;
    merge.revision = walk->revision;
    open_join(walk, &header, block_at(old, LOOP_BODY), body);
    open_join(walk, &continuing, block_at(old, LOOP_CONTINUING), block_at(loop, LOOP_CONTINUING));
    const Knowledge before = knowledge(&walk->builder);
    walk_block(walk, block_at(old, LOOP_BODY));
    walk_continuing(walk, old, &continuing, before);
    settle(walk, &merge);
    forget(&walk->builder, before);
    if (header.first)
        close_back_edge(walk, &header, slots, arguments);
    if (resume_at(walk, &merge))
        describe_loop_phis(walk, slots, loop, end_of_header);
    /* Unrolling must look again at a loop that has new phis, or that has turned out never to repeat. */
    const Instruction *const last = last_instruction(block_at(loop, LOOP_CONTINUING));
    const bool is_constant_test = last->opcode == IrIf && is_constant(value_at(last, REGION_CONDITION));
    if (!header.first || is_constant_test ||
        (slots.count && !(walk->progress & PROGRESS_SIMPLER) &&
         may_be_unrolled(walk, loop, merge.arrival_count)))
        walk->progress |= PROGRESS_SIMPLER;
}

static void walk_terminator(Walk *walk, Instruction *old) {
    if (old->opcode == IrExit) {
        leave(walk, exit_label(old)->data, old, FIRST_ARGUMENT);
    } else if (walk->frame.returns && (old->opcode == OpReturn || old->opcode == OpReturnValue)) {
        leave(walk, walk->frame.returns, old, 0);
    } else {
        append(&walk->builder, take(walk, old));
        walk->has_ended = true;
    }
}

static void walk_control(Walk *walk, Instruction *old) {
    void *const facts = old->data;
    switch (old->opcode) {
    case OpPhi: break;
    case IrIf: walk_if(walk, old); break;
    case IrSwitch: walk_switch(walk, old); break;
    case IrScope: walk_chosen(walk, old, 0); break;
    case IrLoop:
        if (!runs(walk, PASS_UNROLL) || !try_unroll(walk, old))
            walk_loop(walk, old);
        old->data = facts; /* in place of its Join, for when it is walked again */
        break;
    default: walk_terminator(walk, old); break;
    }
}

static NEVER_INLINE void walk_opaque(Walk *walk, Instruction *old) {
    if (old->opcode == OpFunctionCall) {
        Function *const callee = function_of(walk->module, value_at(old, 0));
        if (facts_of(callee)->is_inlined) {
            inline_call(walk, old, callee);
            return;
        }
        if (facts_of(callee)->objection)
            decline(walk->optimizer, PASS_INLINE, walk->frame.function, old, "kept a call: %s",
                    facts_of(callee)->objection);
    }
    FOR_EACH_VALUE_OPERAND (index, old) {
        if (value_at(old, index)->opcode == OpFunction) {
            queue_function(walk, function_of(walk->module, value_at(old, index)));
            walk->optimizer->lacks_calls = false;
        }
    }
    emit_opaque(walk, old->link = take(walk, old));
}

static bool is_declarable(const Instruction *pointer) {
    return has_usage(pointer) || pointer->opcode == OpUntypedVariableKHR || is_debug_information(pointer);
}

static NEVER_INLINE void walk_debug(Walk *walk, Instruction *old) {
    Instruction *const copy = old->link = take(walk, old);
    const bool is_misplaced =
        walk->frame.returns && is_extended(old, SET_SHADER_DEBUG_INFO, DebugFunctionDefinition);
    /* Inlining may leave a declaration with a part of a variable, which it cannot name. */
    const bool is_dropped =
        is_debug(old, DebugDeclare) &&
        (declare_promoted(walk, copy) || !is_declarable(value_at(copy, DEBUG_VALUE_VALUE)));
    if (!is_misplaced && !is_dropped)
        append(&walk->builder, copy);
}

/* Frees a copy that folding, promotion or an equal value has made needless. */
static inline void drop_unused(const Walk *walk, const Instruction *old, Instruction *copy) {
    if (copy != old && copy != walk->builder.tail)
        discard_instruction(walk->module, copy, old->count);
}

static inline void walk_value(Walk *walk, Instruction *old) {
    if (UNLIKELY(old->opcode == OpNop))
        return;
    Instruction *const copy = take(walk, old);
    if (copy->effect == EFFECT_PURE)
        copy->effect = (uint8_t)effect_of(walk->module, copy);
    old->link = emit(&walk->builder, copy);
    drop_unused(walk, old, copy);
}

static inline void walk_read(Walk *walk, Instruction *old) {
    if (old->opcode != OpLoad) {
        walk->last_read = (old->link = append(&walk->builder, take(walk, old)))->order;
        return;
    }
    const Storage *const storage = single_slot_storage(mapped(value_at(old, 0)));
    if (storage) {
        bind(walk, old, read_slot(walk, storage->first_slot));
        return;
    }
    Instruction *const copy = take(walk, old);
    bind(walk, old, emit_load(walk, copy));
    drop_unused(walk, old, copy);
}

static inline void walk_store(Walk *walk, Instruction *old) {
    const Storage *const storage = single_slot_storage(mapped(value_at(old, 0)));
    if (storage && !storage->declarations) {
        set_slot(walk, storage->first_slot, mapped(value_at(old, 1)));
        return;
    }
    Instruction *const copy = take(walk, old);
    emit_store(walk, copy);
    drop_unused(walk, old, copy);
}

static void walk_from(Walk *walk, Instruction *first) {
    for (Instruction *old = first, *next; old && !walk->has_ended; old = next) {
        next = old->next;
        walk->builder.location =
            UNLIKELY(walk->frame.inlined_at) ? inlined_location(walk, old->location) : old->location;
        if (old->effect <= EFFECT_CONVERGENT)
            walk_value(walk, old);
        else if (old->effect == EFFECT_READS)
            walk_read(walk, old);
        else if (old->effect == EFFECT_CONTROL)
            walk_control(walk, old);
        else if (old->effect == EFFECT_WRITES)
            walk_store(walk, old);
        else if (old->effect == EFFECT_OPAQUE)
            walk_opaque(walk, old);
        else
            walk_debug(walk, old);
    }
}

void walk_block(Walk *walk, Instruction *block) {
    walk_from(walk, block->next);
}

static Function *rebuild_function(Walk *walk, const Function *function) {
    Function *const result = walk->result = NEW(walk->context, Function);
    const FunctionFacts *const facts = facts_of(function);
    *result = (Function){.definition = function->definition,
                         .is_entry_point = function->is_entry_point,
                         .body = new_block(walk->module, 0)};
    walk->frame = (Frame){.function = function, .moves = !facts->is_inlined};
    walk->promotes_private =
        function->is_entry_point && !facts->keeps_calls && !facts->caller_count && !facts->is_named;
    walk->tables.count = walk->slots.count = walk->changes.count = walk->history.count = walk->revision = 0;
    RESERVE(walk->context, walk->history, USUAL_SLOT_COUNT);
    RESERVE(walk->context, walk->slots, USUAL_SLOT_COUNT);
    PUSH(walk->context, walk->history, (Revision){0});
    while (walk->slots.count < FIXED_SLOT_COUNT)
        add_slot(walk, NULL, 0);
    walk->buffers = (Storage){.first_slot = SLOT_BUFFERS, .slot_count = 1};
    while (walk->stored_globals.count)
        POP(walk->stored_globals)->data = NULL;
    walk->builder.location = NULL;
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        Instruction *const parameter = function->parameters.items[index];
        parameter->link = translate(walk, parameter);
        PUSH(walk->module->context, result->parameters, parameter->link);
    }
    enter(walk, result->body);
    declare_variables(walk, function);
    walk_block(walk, function->body);
    forget(&walk->builder, (Knowledge){0});
    end_declarations(walk, 0);
    return result;
}

/* Changes the old trees in ways that the survey has to see. */
static void prepare(Walk *walk) {
    Optimizer *const optimizer = walk->optimizer;
    const bool expands = walk->module->features.has_copies_or_lifetimes && runs(walk, PASS_PROMOTE);
    for (uint32_t index = 0; index < optimizer->functions.count; index++) {
        Function *const function = optimizer->functions.items[index];
        if (expands)
            expand_copies(walk->module, function->body);
        if (optimizer->settings->obeys_unroll_hints) {
            chain_edges(function->body);
            close_hinted_loops(walk->module, function);
        }
    }
    if (expands) {
        walk->module->features.has_copies_or_lifetimes = false;
        /* A cast that only a lifetime marker used is still there. */
        walk->progress |= PROGRESS_SIMPLER;
    }
}

Progress rebuild(Optimizer *optimizer, PassSet passes) {
    Module *const module = optimizer->module;
    Walk walk = {.optimizer = optimizer, .module = module, .context = optimizer->scratch, .passes = passes};
    walk.builder = (Builder){optimizer, module, .folds = runs(&walk, PASS_FOLD),
                             .numbers = runs(&walk, PASS_NUMBER_VALUES), .mode = mode_of_memory(module)};
    prepare(&walk);
    survey_module(&walk.survey, optimizer, runs(&walk, PASS_INLINE));
    value_table_reserve(walk.context, &walk.builder.values,
                        walk.survey.size < MOST_RESERVED_VALUES ? walk.survey.size / 2
                                                                : MOST_RESERVED_VALUES / 2);
    optimizer->lacks_calls = true;
    for (uint32_t index = 0; index < module->variables.count; index++)
        module->variables.items[index]->data = NULL;
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->definition->flags & FLAG_KEEP)
            queue_function(&walk, module->functions.items[index]);
    /* The old bodies may be inlined until the end, so they stay until then. */
    Functions results = {0};
    for (uint32_t index = 0; index < walk.queue.count; index++) {
        Function *const result = rebuild_function(&walk, walk.queue.items[index]);
        PUSH(walk.context, results, result);
    }
    for (uint32_t index = 0; index < walk.queue.count; index++)
        *walk.queue.items[index] = *results.items[index];
    for (uint32_t index = 0; index < walk.queue.count && walk.has_aggregate_phis; index++)
        split_phis(module, walk.queue.items[index]);
    optimizer->functions = walk.queue;
    optimizer->size = walk.survey.size;
    walk.subjects |= walk.indexed.count || !runs(&walk, PASS_PROMOTE) ? SUBJECT_INDEXED_VARIABLES : 0;
    walk.subjects |= optimizer->settings->float_mode == SPRY_FLOAT_FAST ? SUBJECT_FAST_MATH : 0;
    optimizer->absent = (uint8_t)~walk.subjects;
    const bool leaves_more = has_freed_variables(&walk) || walk.has_aggregate_phis;
    return walk.progress | PROGRESS_UNUSED | (leaves_more ? PROGRESS_SIMPLER : 0);
}
