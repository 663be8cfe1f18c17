/* Makes vector machine IR: runs the steps of uniformity analysis in order, for a lane group at a time.
 *
 *     branch c, yes, no               m = active & c; if (any m) { x = blend(m, a, x) }
 *     x = phi(a, b)           =>      with x = b from the other arm
 *
 * The lanes that have come to a step, and the values of its phis, are variables. Each edge adds to them, and
 * SSA is built for them at the end. A step runs only if some lane has come, unless it is slight and pure; so
 * a uniform access, or a barrier, never happens on behalf of no invocation. */
#include "codegen/simd/bytes.h"
#include "codegen/simd/prefetch.h"
#include "mir/graph.h"
#include "mir/matrix.h"

typedef struct {
    MirBlock *start;
    SimdLanes lanes;     /* those that run it */
    MirOperand *arrived; /* for each part, a variable for the lanes that have come so far; or NULL */
} StepState;

typedef struct {
    Simd simd;
    StepState *states;
    const MirEdges *edges; /* of the lowered function */
} Walk;

static const Step *step_at(const Walk *walk, uint32_t number) {
    return &walk->simd.uniformity.steps[number];
}

static bool is_header(const Step *step) {
    return step->kind == STEP_BLOCK && step->block->loop == step->block;
}

/* Whether a step is an arm of a branch, so that its lanes are known as soon as the branch is reached. */
static bool is_arm(const Step *step) {
    return step->kind == STEP_BLOCK && step->block->predecessors.count == 1 &&
           step->block->predecessors.items[0]->last->opcode == MIR_BRANCH;
}

static MirOperand *new_masks(const Simd *simd) {
    return NEW_ARRAY(simd->lowered->context, MirOperand, simd->parts);
}

/* ---- Phis and masks ---- */

static const MirOperand *arrivals_at(Walk *walk, uint32_t number) {
    StepState *const state = &walk->states[number];
    if (!state->arrived) {
        state->arrived = new_masks(&walk->simd);
        for (uint32_t part = 0; part < walk->simd.parts; part++)
            state->arrived[part] = simd_new_variable(walk->simd.out, SIMD_VECTOR);
    }
    return state->arrived;
}

/* Says that no lane has come to a step yet. Clearing the phis keeps old values from living on round a loop.
 */
static void expect_lanes(Walk *walk, uint32_t number) {
    Simd *const simd = &walk->simd;
    const Step *const step = step_at(walk, number);
    if (step->kind == STEP_FINISH || is_header(step))
        return;
    MIR_FOR_EACH_PHI (phi, step->block)
        for (simd->part = 0; simd->part < simd_parts_of(simd, phi->results[0]); simd->part++)
            simd_clear_phi(simd, phi);
    if (step->has_parents_lanes || is_arm(step))
        return;
    const MirOperand *const arrived = arrivals_at(walk, number);
    for (uint32_t part = 0; part < simd->parts; part++)
        simd_assign(simd->out, arrived[part], simd_splat(simd->out, 0));
}

/* Hands the current step's lanes to another. */
static void send_lanes(Walk *walk, uint32_t number) {
    Simd *const simd = &walk->simd;
    SimdBuilder *const out = simd->out;
    const Step *const step = step_at(walk, out->step);
    const Step *const target = step_at(walk, number);
    if (target->kind == STEP_FINISH)
        return;
    const bool others_wait = is_waiting(step->waiting, number);
    /* A first arm may write for the second's lanes too: those that come later write again. */
    const bool is_first_arm = is_arm(step) && step->parent + 1 == out->step;
    const SimdLanes *const writers = &walk->states[is_first_arm ? step->parent : out->step].lanes;
    const uint32_t edge = walk->edges[step->block->id].places[0];
    MIR_FOR_EACH_PHI (phi, target->block)
        for (simd->part = 0; simd->part < simd_parts_of(simd, phi->results[0]); simd->part++)
            simd_assign_phi(simd, phi, phi->sources[edge],
                            others_wait ? simd_mask_of(simd, writers) : mir_none());

    /* The lanes of a loop's trip are those that came to its end on the one before. */
    const uint32_t holder = is_header(target) ? target->end - 1 : number;
    if (step_at(walk, holder)->has_parents_lanes)
        return;
    const MirOperand *const arrived = arrivals_at(walk, holder);
    for (simd->part = 0; simd->part < simd->parts; simd->part++) {
        const MirOperand lanes = simd_as_vector(out, simd_mask(simd));
        simd_assign(out, arrived[simd->part],
                    others_wait ? EMIT_VECTOR(out, SIMD_VOR, arrived[simd->part], lanes) : lanes);
    }
}

static void find_lanes(Walk *walk, uint32_t number) {
    const Step *const step = step_at(walk, number);
    const uint32_t holder = is_header(step) ? step->end - 1 : number;
    StepState *const state = &walk->states[number];
    if (step_at(walk, holder)->has_parents_lanes) {
        state->lanes = walk->states[step->parent].lanes;
    } else if (!is_arm(step)) {
        const MirOperand *const arrived = arrivals_at(walk, holder);
        MirOperand *const masks = new_masks(&walk->simd);
        for (uint32_t part = 0; part < walk->simd.parts; part++)
            masks[part] = EMIT_VECTOR(walk->simd.out, MIR_COPY, arrived[part]);
        state->lanes.parts = masks;
    }
}

/* ---- Control ---- */

static MirBlock *start_of(Walk *walk, uint32_t number) {
    StepState *const state = &walk->states[number];
    if (!state->start)
        state->start = mir_new_block(walk->simd.out->function);
    return state->start;
}

static void part_lanes(Simd *simd, const MirInstruction *branch, SimdLanes *if_true, SimdLanes *if_false) {
    const MirInstruction *const definition = mir_definition(simd->lowered, branch->sources[0]);
    if (definition && definition->block == branch->block && simd_is_guard(simd, definition)) {
        *if_true = (SimdLanes){.guard = definition};
        *if_false = (SimdLanes){.guard = definition, .fails_guard = true};
        return;
    }
    MirOperand *const taking = new_masks(simd);
    MirOperand *const others = new_masks(simd);
    for (simd->part = 0; simd->part < simd->parts; simd->part++) {
        const MirOperand mask = simd_mask(simd);
        const MirOperand holds = simd_vector(simd, branch->sources[0]);
        taking[simd->part] = simd_and(simd->out, mask, holds);
        others[simd->part] = simd_and(simd->out, mask, simd_not(simd->out, holds));
    }
    if_true->parts = taking;
    if_false->parts = others;
}

static void make_branch(Walk *walk, const MirInstruction *branch, uint32_t if_true, uint32_t if_false) {
    Simd *const simd = &walk->simd;
    const MirOperand condition = branch->sources[0];
    const MirBlock *const taken = start_of(walk, if_true);
    const MirBlock *const other = start_of(walk, if_false);
    if (simd_shape(simd, condition).kind > SHAPE_UNIFORM) {
        part_lanes(simd, branch, &walk->states[if_true].lanes, &walk->states[if_false].lanes);
        simd_jump(simd->out, if_true < if_false ? taken : other);
    } else if (is_known(simd_shape(simd, condition)) && !branch->block->loop) {
        /* Assumptions settle tests of alignment. In a loop that could leave a header with no back edge. */
        simd_jump(simd->out, simd_shape(simd, condition).constant ? taken : other);
    } else if (simd_is_scalar(simd, condition)) {
        simd_jump_by(simd->out, simd_scalar(simd, condition), taken, other);
    } else {
        const MirOperand holds = simd_vector(simd, condition);
        EMIT_EFFECT(simd->out, SIMD_JUMP_ANY, holds, mir_label(taken), mir_label(other));
    }
}

static void make_terminator(Walk *walk, const MirInstruction *terminator) {
    Simd *const simd = &walk->simd;
    const uint32_t step = simd->out->step;
    const uint32_t first = successor_step(simd->lowered, &simd->uniformity, step, 0);
    if (terminator->opcode == MIR_BRANCH) {
        make_branch(walk, terminator, first, successor_step(simd->lowered, &simd->uniformity, step, 1));
        return;
    }
    send_lanes(walk, first);
    simd_jump(simd->out, start_of(walk, next_step(step_at(walk, step)->waiting, first)));
}

/* ---- Instructions ---- */

typedef void Maker(Simd *simd, const MirInstruction *instruction);

static Maker *maker_for(const Simd *simd, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_PHI)
        return simd_phi;
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++)
        if (mir_is_tuple(simd->lowered, instruction->results[index]))
            return simd_tuple;
    if (mir_shared_opcodes[instruction->opcode].properties & MIR_CONVERGENT)
        return simd_subgroup;
    if (simd_is_dot_step(instruction->opcode))
        return simd_dot_step;
    if (instruction->opcode == MIR_UDIV && simd_bits(simd, instruction->results[0]) == 32 &&
        lanes_agree(simd_shape(simd, instruction->results[0])))
        return simd_divide_once;
    return simd_is_float_arithmetic(instruction->opcode) || instruction->opcode == MIR_UDIV ||
                   instruction->opcode == MIR_SDIV || simd_bits(simd, instruction->results[0]) == 64
               ? simd_float
               : simd_integer;
}

static void make_instruction(Walk *walk, const MirInstruction *instruction) {
    Simd *const simd = &walk->simd;
    simd->out->line = instruction->line;
    simd->part = 0;
    switch (instruction->opcode) {
    case MIR_JUMP:
    case MIR_BRANCH:
    case MIR_RETURN: make_terminator(walk, instruction); return;
    case MIR_LOAD:
    case MIR_LOAD_SIGNED:
    case MIR_STORE:
    case MIR_ATOMIC:
    case MIR_FENCE: simd_memory(simd, instruction); return;
    case MIR_BARRIER:
        simd_clear_matrix_keys(simd, instruction);
        if (!simd->uniformity.group.is_workgroup)
            simd_emit(simd->out, SIMD_BARRIER, SIMD_NO_RESULT, NULL, 0);
        return;
    case MIR_DEBUG_VALUE:
        EMIT_EFFECT(simd->out, MIR_DEBUG_VALUE, instruction->sources[0],
                    simd_as_defined(simd, instruction->sources[1]));
        return;
    default: break;
    }
    if (mir_is_matrix_opcode(instruction->opcode)) {
        simd_matrix(simd, instruction);
        return;
    }
    if (simd_is_guard(simd, instruction))
        return;
    if (instruction->result_count && is_known(simd_shape(simd, instruction->results[0]))) {
        simd_define(simd, instruction->results[0],
                    mir_immediate(simd_shape(simd, instruction->results[0]).constant));
        return;
    }
    Maker *const make = maker_for(simd, instruction);
    const uint32_t parts = make == simd_tuple ? simd->parts : simd_parts_of(simd, instruction->results[0]);
    for (; simd->part < parts; simd->part++)
        make(simd, instruction);
}

static void make_block(Walk *walk, uint32_t number) {
    const Step *const step = step_at(walk, number);
    const MirInstruction *instruction = step->block->first;
    for (; instruction->opcode == MIR_PHI; instruction = instruction->next)
        make_instruction(walk, instruction);
    for (uint32_t child = number + 1; child < step->end; child = step_at(walk, child)->end)
        expect_lanes(walk, child);
    for (; instruction; instruction = instruction->next)
        make_instruction(walk, instruction);
}

static void make_step(Walk *walk, uint32_t number) {
    SimdBuilder *const out = walk->simd.out;
    const Step *const step = step_at(walk, number);
    MirBlock *const start = start_of(walk, number);
    if (is_header(step)) {
        start->outer = out->loop;
        out->loop = start;
    }
    simd_begin_block(out, start);
    out->step = number;
    out->step_end = step->end;
    find_lanes(walk, number);
    walk->simd.active = walk->states[number].lanes;
    if (step->needs_test)
        simd_go_on_if_any(&walk->simd, start_of(walk, step->waiting->step));
    if (step->kind == STEP_BLOCK) {
        make_block(walk, number);
    } else if (step->kind == STEP_REPEAT) {
        simd_jump(out, out->loop);
        out->loop = out->loop->outer;
    }
}

/* ---- The workgroup ---- */

/* The last lane group may have lanes to spare. */
static SimdLanes lanes_in_workgroup(Simd *simd, uint32_t invocations) {
    SimdBuilder *const out = simd->out;
    if (invocations % (simd->parts * simd->lanes) == 0)
        return (SimdLanes){.is_whole = true};
    MirOperand indices = simd_ramp(out, 0, 1);
    if (simd->first_index.kind != MIR_IMMEDIATE)
        indices = EMIT_VECTOR(out, SIMD_VADD, EMIT_VECTOR(out, SIMD_VBROADCAST, simd->first_index), indices);
    MirOperand *const masks = new_masks(simd);
    for (uint32_t part = 0; part < simd->parts; part++)
        masks[part] = EMIT_VECTOR(out, SIMD_VSGT, simd_splat(out, invocations - part * simd->lanes), indices);
    return (SimdLanes){masks, .is_whole = true};
}

static void make_workgroup(Walk *walk, uint32_t invocations) {
    Simd *const simd = &walk->simd;
    SimdBuilder *const out = simd->out;
    const uint32_t group_size = simd->parts * simd->lanes;
    MirOperand counter = mir_none();
    MirBlock *header = NULL;
    simd_begin_block(out, mir_new_block(out->function));
    if (invocations <= group_size) {
        simd->first_index = mir_immediate(0);
    } else if (simd->interface->has_barriers) {
        simd->first_index = simd_load_invariant(out, SIMD_LOAD32, MIR_B32,
                                                simd_at(mir_physical(SIMD_FRAME), SIMD_FRAME_FIRST_INDEX));
    } else {
        counter = simd_new_variable(out, MIR_B32);
        simd_assign(out, counter, simd_in_register(out, mir_immediate(0), MIR_B32));
        header = simd_begin_loop(out);
        simd->first_index = EMIT_WORD(out, MIR_COPY, counter);
    }
    simd->active = walk->states[0].lanes = lanes_in_workgroup(simd, invocations);
    make_block(walk, 0);
    for (uint32_t number = 1; number < simd->uniformity.step_count; number++)
        make_step(walk, number);
    if (header) {
        const MirOperand next = EMIT_WORD(out, MIR_ADD, simd->first_index, mir_immediate(group_size));
        simd_assign(out, counter, next);
        simd_end_loop(out, header, (SimdComparison){SIMD_BELOW, next, mir_immediate(invocations)});
    }
    simd_emit(out, MIR_RETURN, SIMD_NO_RESULT, NULL, 0);
}

static LaneGroup lane_group(const Simd *simd, uint32_t invocations) {
    return (LaneGroup){lowest_one(simd->lanes), simd->parts, invocations <= simd->parts * simd->lanes};
}

/* The number of parts is chosen for what is hoped, since the assumptions depend on it. */
static void analyse(Simd *simd, MirFunction *lowered, uint32_t invocations, MirAssumptions *assumptions) {
    const uint32_t hoped_zeros = assumptions && simd_may_assume(lowered) ? SIMD_HOPED_ZEROS : 0;
    simd->parts = 1;
    simd->uniformity = analyse_uniformity(lowered, lane_group(simd, invocations), hoped_zeros);
    simd->parts = simd_choose_parts(lowered, &simd->uniformity, simd->out->machine, invocations);
    if (simd->parts > 1)
        simd->uniformity = analyse_uniformity(lowered, lane_group(simd, invocations), hoped_zeros);
    if (hoped_zeros) {
        simd_assume(lowered, &simd->uniformity, assumptions);
        simd->uniformity = analyse_uniformity(lowered, lane_group(simd, invocations), 0);
    }
    const uint32_t group_size = simd->parts * simd->lanes;
    simd->index_count = (invocations + group_size - 1) / group_size * group_size;
    simd_find_facts(simd);
}

Vectorized simd_vectorize(MirFunction *lowered, const MirInterface *interface, const SimdMachine *machine,
                          bool unchecked, MirAssumptions *assumptions) {
    Context *const context = lowered->context;
    const uint32_t *const size = interface->local_size;
    const uint32_t invocations = size[0] * size[1] * size[2];
    MirFunction *const function = mir_new_function(context, &simd_target);
    SimdBuilder out = {function, machine, .step_end = UINT32_MAX};
    Walk walk = {.simd = {&out, lowered, interface, unchecked, machine->lanes,
                          .vector_bytes = machine->lanes * SIMD_WORD_BYTES}};
    Simd *const simd = &walk.simd;
    simd_expand_builtins(lowered, size);
    simd_pair_products(lowered);
    analyse(simd, lowered, invocations, assumptions);

    walk.states = NEW_ARRAY(context, StepState, simd->uniformity.step_count);
    walk.edges = mir_edges(lowered);
    function->lanes = machine->lanes;
    function->source_name = lowered->source_name;
    function->names.items = lowered->names.items;
    function->names.count = function->names.capacity = lowered->names.count;
    function->frame_size = simd_scratch(simd, SIMD_SCRATCH_VECTORS).displacement;
    simd_place_matrices(simd);
    simd_find_tiled_loops(simd);
    simd_unclamp(simd, lowered);
    simd->values = NEW_ARRAY(context, SimdValue, (size_t)lowered->registers.count * simd->parts);
    make_workgroup(&walk, invocations);
    simd_finish(&out);
    simd_join_byte_moves(&out);
    simd_cancel_transposes(&out);
    return (Vectorized){function, simd->parts * simd->lanes};
}
