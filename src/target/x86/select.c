/* Instruction selection: runs the steps of uniformity analysis in order, for a lane group at a time.
 *
 *     branch c, yes, no               m = active & c; if (any m) { x = blend(m, a, x) }
 *     x = phi(a, b)           =>      with x = b from the other arm
 *
 * The lanes that have come to a step, and the values of its phis, are variables. Each edge adds to them, and
 * SSA is built for them at the end. A step runs only if some lane has come, unless it is slight and pure; so
 * a uniform access, or a barrier, never happens on behalf of no invocation. */
#include "codegen/cleanup.h"
#include "target/x86/selector.h"

typedef struct {
    MirOperand parts[X86_MOST_PARTS]; /* each none if all its lanes are active */
    bool is_whole;
} Mask;

typedef struct {
    MirBlock *start;
    Mask mask;    /* of the lanes that run it */
    Mask arrived; /* variables for the lanes that have come so far, where those are needed */
} StepState;

typedef struct {
    X86Selector selector;
    StepState *states;
} Walk;

static const Step *step_at(const Walk *walk, uint32_t number) {
    return &walk->selector.uniformity.steps[number];
}

static bool is_header(const Step *step) {
    return step->kind == STEP_BLOCK && step->block->loop == step->block;
}

/* Whether a step is an arm of a branch, so that its lanes are known as soon as the branch is reached. */
static bool is_arm(const Step *step) {
    return step->kind == STEP_BLOCK && step->block->predecessors.count == 1 &&
           step->block->predecessors.items[0]->last->opcode == MIR_BRANCH;
}

static void enter_part(Walk *walk, uint32_t part) {
    const Mask *const mask = &walk->states[walk->selector.step].mask;
    walk->selector.part = part;
    walk->selector.mask = mask->parts[part];
    walk->selector.is_whole = mask->is_whole;
}

/* How many times a value has to be computed. */
static uint32_t parts_of(const Walk *walk, MirOperand value) {
    return x86_shape(&walk->selector, value).kind == SHAPE_UNIFORM ? 1 : walk->selector.parts;
}

static MirOperand as_vector(X86Selector *selector, MirOperand mask) {
    return mask.kind == MIR_NONE ? x86_splat(selector, UINT32_MAX) : mask;
}

/* ---- Phis and masks ---- */

/* Says that no lane has come to a step yet. Clearing the phis keeps old values from living on round a loop.
 */
static void expect_lanes(Walk *walk, uint32_t number) {
    X86Selector *const selector = &walk->selector;
    const Step *const step = step_at(walk, number);
    if (step->kind == STEP_FINISH || is_header(step))
        return;
    MIR_FOR_EACH_PHI (phi, step->block)
        for (uint32_t part = 0; part < parts_of(walk, phi->results[0]); part++) {
            enter_part(walk, part);
            x86_clear_phi(selector, phi);
        }
    if (step->has_parents_lanes || is_arm(step))
        return;
    for (uint32_t part = 0; part < selector->parts; part++) {
        MirOperand *const arrived = &walk->states[number].arrived.parts[part];
        if (arrived->kind == MIR_NONE)
            *arrived = x86_new_variable(selector, X86_YMM);
        x86_assign(selector, *arrived, x86_splat(selector, 0));
    }
}

/* Hands the current step's lanes to another. */
static void send_lanes(Walk *walk, uint32_t number) {
    X86Selector *const selector = &walk->selector;
    const Step *const target = step_at(walk, number);
    const bool others_wait = is_waiting(step_at(walk, selector->step)->waiting, number);
    if (target->kind == STEP_FINISH)
        return;
    /* A first arm may write for the second's lanes too: those that come later write again. */
    const Step *const step = step_at(walk, selector->step);
    const bool is_first_arm = is_arm(step) && step->parent + 1 == selector->step;
    const Mask *const writers = &walk->states[is_first_arm ? step->parent : selector->step].mask;
    const uint32_t edge = mir_predecessor_index(target->block, step->block);
    MIR_FOR_EACH_PHI (phi, target->block)
        for (uint32_t part = 0; part < parts_of(walk, phi->results[0]); part++) {
            enter_part(walk, part);
            x86_assign_phi(selector, phi, phi->sources[edge],
                           others_wait ? writers->parts[part] : mir_none());
        }

    /* The lanes of a loop's trip are those that came to its end on the one before. */
    const uint32_t holder = is_header(target) ? target->end - 1 : number;
    for (uint32_t part = 0; !step_at(walk, holder)->has_parents_lanes && part < selector->parts; part++) {
        enter_part(walk, part);
        MirOperand *const arrived = &walk->states[holder].arrived.parts[part];
        if (arrived->kind == MIR_NONE)
            *arrived = x86_new_variable(selector, X86_YMM);
        const MirOperand lanes = as_vector(selector, selector->mask);
        x86_assign(selector, *arrived, others_wait ? X86_VECTOR(selector, X86_VPOR, *arrived, lanes) : lanes);
    }
}

static void find_lanes(Walk *walk, uint32_t number) {
    const Step *const step = step_at(walk, number);
    const uint32_t holder = is_header(step) ? step->end - 1 : number;
    StepState *const state = &walk->states[number];
    if (step_at(walk, holder)->has_parents_lanes)
        state->mask = walk->states[step->parent].mask;
    else if (!is_arm(step))
        for (uint32_t part = 0; part < walk->selector.parts; part++)
            state->mask.parts[part] =
                X86_VECTOR(&walk->selector, MIR_COPY, walk->states[holder].arrived.parts[part]);
}

/* ---- Control ---- */

static MirBlock *start_of(Walk *walk, uint32_t number) {
    StepState *const state = &walk->states[number];
    if (!state->start)
        state->start = mir_new_block(walk->selector.function);
    return state->start;
}

static void skip_if_empty(Walk *walk, uint32_t number) {
    X86Selector *const selector = &walk->selector;
    MirOperand any = walk->states[number].mask.parts[0];
    for (uint32_t part = 1; part < selector->parts; part++)
        any = X86_VECTOR(selector, X86_VPOR, any, walk->states[number].mask.parts[part]);
    MirBlock *const body = mir_new_block(selector->function);
    const MirBlock *const next = start_of(walk, step_at(walk, number)->waiting->step);
    X86_EFFECT(selector, X86_JUMP_ANY, any, mir_label(body), mir_label(next));
    x86_begin_block(selector, body);
}

static void select_branch(Walk *walk, MirOperand condition, uint32_t if_true, uint32_t if_false) {
    X86Selector *const selector = &walk->selector;
    const MirBlock *const taken = start_of(walk, if_true);
    const MirBlock *const other = start_of(walk, if_false);
    if (x86_shape(selector, condition).kind > SHAPE_UNIFORM) {
        for (uint32_t part = 0; part < selector->parts; part++) {
            enter_part(walk, part);
            const MirOperand holds = x86_vector(selector, condition);
            walk->states[if_true].mask.parts[part] = x86_and(selector, selector->mask, holds);
            walk->states[if_false].mask.parts[part] =
                x86_and(selector, selector->mask, x86_not(selector, holds));
        }
        x86_jump(selector, if_true < if_false ? taken : other);
    } else if (x86_is_scalar(selector, condition)) {
        x86_jump_if(selector, x86_test(selector, x86_scalar(selector, condition)), taken, other);
    } else {
        const MirOperand holds = x86_vector(selector, condition);
        X86_EFFECT(selector, X86_JUMP_ANY, holds, mir_label(taken), mir_label(other));
    }
}

static void select_terminator(Walk *walk, const MirInstruction *terminator) {
    X86Selector *const selector = &walk->selector;
    const uint32_t first = successor_step(selector->lowered, &selector->uniformity, selector->step, 0);
    if (terminator->opcode == MIR_BRANCH) {
        select_branch(walk, terminator->sources[0], first,
                      successor_step(selector->lowered, &selector->uniformity, selector->step, 1));
        return;
    }
    send_lanes(walk, first);
    x86_jump(selector, start_of(walk, next_step(step_at(walk, selector->step)->waiting, first)));
}

/* ---- Instructions ---- */

static bool touches_tuple(const MirFunction *lowered, const MirInstruction *instruction) {
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++)
        if (mir_is_tuple(lowered, instruction->results[index]))
            return true;
    return false;
}

static void select_for_part(Walk *walk, const MirInstruction *instruction) {
    X86Selector *const selector = &walk->selector;
    const uint32_t opcode = instruction->opcode;
    if (opcode == MIR_PHI) {
        x86_select_phi(selector, instruction);
    } else if (touches_tuple(selector->lowered, instruction)) {
        x86_select_tuple(selector, instruction);
    } else if (opcode >= MIR_LOAD && opcode <= MIR_ATOMIC) {
        x86_select_access(selector, instruction);
    } else if (x86_is_float_arithmetic(opcode) || opcode == MIR_UDIV || opcode == MIR_SDIV ||
               x86_bits(selector, instruction->results[0]) == 64) {
        x86_select_float(selector, instruction);
    } else {
        x86_select_integer(selector, instruction);
    }
}

static void select_instruction(Walk *walk, const MirInstruction *instruction) {
    X86Selector *const selector = &walk->selector;
    selector->line = instruction->line;
    enter_part(walk, 0);
    switch (instruction->opcode) {
    case MIR_JUMP:
    case MIR_BRANCH:
    case MIR_RETURN: select_terminator(walk, instruction); return;
    case MIR_FENCE: return; /* x86 keeps the order that acquiring and releasing ask for */
    case MIR_BARRIER: x86_emit(selector, X86_BARRIER, X86_NO_RESULT, NULL, 0); return;
    case MIR_DEBUG_VALUE:
        X86_EFFECT(selector, MIR_DEBUG_VALUE, instruction->sources[0],
                   x86_as_defined(selector, instruction->sources[1]));
        return;
    default: break;
    }
    const bool is_value = instruction->result_count && !touches_tuple(selector->lowered, instruction);
    for (uint32_t part = 0; part < (is_value ? parts_of(walk, instruction->results[0]) : selector->parts);
         part++) {
        enter_part(walk, part);
        select_for_part(walk, instruction);
    }
}

static void select_block(Walk *walk, uint32_t number) {
    const Step *const step = step_at(walk, number);
    const MirInstruction *instruction = step->block->first;
    for (; instruction->opcode == MIR_PHI; instruction = instruction->next)
        select_instruction(walk, instruction);
    for (uint32_t child = number + 1; child < step->end; child = step_at(walk, child)->end)
        expect_lanes(walk, child);
    for (; instruction; instruction = instruction->next)
        select_instruction(walk, instruction);
}

static void select_step(Walk *walk, uint32_t number) {
    X86Selector *const selector = &walk->selector;
    const Step *const step = step_at(walk, number);
    MirBlock *const start = start_of(walk, number);
    if (is_header(step)) {
        start->outer = selector->loop;
        selector->loop = start;
    }
    x86_begin_block(selector, start);
    selector->step = number;
    find_lanes(walk, number);
    if (step->needs_test)
        skip_if_empty(walk, number);
    if (step->kind == STEP_BLOCK) {
        select_block(walk, number);
    } else if (step->kind == STEP_REPEAT) {
        x86_jump(selector, selector->loop);
        selector->loop = selector->loop->outer;
    }
}

/* ---- The workgroup ---- */

/* The last lane group may have lanes to spare. */
static Mask lanes_in_workgroup(X86Selector *selector, uint32_t invocations) {
    Mask mask = {.is_whole = true};
    if (invocations % (selector->parts * X86_LANES) == 0)
        return mask;
    const MirOperand first = selector->first_index.kind == MIR_IMMEDIATE
                                 ? x86_splat(selector, 0)
                                 : X86_VECTOR(selector, X86_BROADCAST, selector->first_index);
    const MirOperand ramp = x86_ramp(selector, 1);
    const MirOperand indices = X86_VECTOR(selector, X86_VPADDD, first, ramp);
    for (uint32_t part = 0; part < selector->parts; part++) {
        const MirOperand limit = x86_splat(selector, invocations - part * X86_LANES);
        mask.parts[part] = X86_VECTOR(selector, X86_VPCMPGTD, limit, indices);
    }
    return mask;
}

static void select_workgroup(Walk *walk, uint32_t invocations) {
    X86Selector *const selector = &walk->selector;
    const uint32_t lanes = selector->parts * X86_LANES;
    MirOperand counter = mir_none();
    MirBlock *header = NULL;
    x86_begin_block(selector, mir_new_block(selector->function));
    if (invocations <= lanes) {
        selector->first_index = mir_immediate(0);
    } else if (selector->interface->has_barriers) {
        selector->first_index = x86_load_invariant(selector, X86_LOAD32, MIR_B32,
                                                   x86_at(mir_physical(X86_FRAME), X86_FRAME_FIRST_INDEX));
    } else {
        counter = x86_new_variable(selector, MIR_B32);
        x86_assign(selector, counter, x86_in_register(selector, mir_immediate(0), MIR_B32));
        header = x86_begin_loop(selector);
        selector->first_index = X86_WORD(selector, MIR_COPY, counter);
    }
    walk->states[0].mask = lanes_in_workgroup(selector, invocations);
    select_block(walk, 0);
    for (uint32_t number = 1; number < selector->uniformity.step_count; number++)
        select_step(walk, number);
    if (header) {
        const MirOperand next = X86_WORD(selector, X86_ADD, selector->first_index, mir_immediate(lanes));
        x86_assign(selector, counter, next);
        x86_end_loop(selector, header, (X86Comparison){X86_BELOW, next, mir_immediate(invocations)});
    }
    x86_emit(selector, MIR_RETURN, X86_NO_RESULT, NULL, 0);
}

MirFunction *x86_select(Codegen *codegen, MirFunction *lowered, const MirInterface *interface,
                        uint32_t *lanes) {
    Context *const context = codegen->context;
    const uint32_t *const size = interface->local_size;
    const uint32_t invocations = size[0] * size[1] * size[2];
    x86_expand_builtins(lowered, size);
    const uint32_t lane_bits = lowest_one(X86_LANES);
    const Uniformity alone = analyse_uniformity(lowered, (LaneGroup){lane_bits, 1});
    const uint32_t parts = x86_choose_parts(lowered, &alone, invocations);
    const size_t value_count = (size_t)lowered->registers.count * parts;
    Walk walk = {
        {.context = context,
         .lowered = lowered,
         .interface = interface,
         .unchecked = codegen->settings->unchecked,
         .parts = parts,
         .uniformity = parts == 1 ? alone : analyse_uniformity(lowered, (LaneGroup){lane_bits, parts}),
         .values = NEW_ARRAY(context, X86Value, value_count),
         .function = mir_new_function(context, &x86_target)},
        NULL};
    X86Selector *const selector = &walk.selector;
    MirFunction *const function = selector->function;
    walk.states = NEW_ARRAY(context, StepState, selector->uniformity.step_count);
    function->source_name = lowered->source_name;
    function->names.items = lowered->names.items;
    function->names.count = function->names.capacity = lowered->names.count;
    function->frame_size = X86_FRAME_FREE + X86_SCRATCH_VECTORS * X86_VECTOR_BYTES;
    x86_find_facts(selector, (invocations + parts * X86_LANES - 1) & ~(parts * X86_LANES - 1));

    *lanes = parts * X86_LANES;
    select_workgroup(&walk, invocations);
    mir_join_blocks(function);
    mir_construct_ssa(function, selector->variables.items, selector->variables.count);
    mir_number_values(function);
    mir_remove_dead_code(function);
    return function;
}
