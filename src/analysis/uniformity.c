/* One sweep in tree order gives each value the greatest variation of its operands. A phi also takes that of
 * the branches which choose among its edges (control divergence), and a value that is used after a loop that
 * of the loop's exits (temporal divergence). A nest of loops is swept again while a back edge raises a phi.
 * After Coutinho et al., "Divergence Analysis and Optimizations" (PACT 2011). */
#include "analysis/uniformity.h"

#include "analysis/alias.h"
#include "ir/type.h"

enum { MOST_SWEEPS = 6, MOST_NEW_DEPTH = 4, USUAL_DEPTH = 32 };

/* An open label. The joined blocks of a region count as lying inside it. */
typedef struct {
    uint32_t loop;      /* its own number, if the label is a loop */
    uint16_t outermost; /* the least depth to which an exit from inside it goes */
    uint8_t split;      /* Variation: of the way on which invocations get to it */
} Frame;

typedef struct {
    Context *context;
    Uniformity *result;
    Verdict *verdicts;
    VECTOR(Frame) frames;
    uint32_t loop;   /* the innermost open one */
    uint32_t sweeps; /* that the open nest has had before this one */
    bool has_raised; /* the phi of a header */
} Sweep;

static inline uint32_t greater(uint32_t left, uint32_t right) {
    return left > right ? left : right;
}

/* The verdict on a value for a use whose innermost loop is `place`. */
static inline Verdict seen_from(const Uniformity *uniformity, const Instruction *value, uint32_t place) {
    if (is_global(value))
        return (Verdict){.variation = value->opcode == OpVariable || value->opcode == OpUntypedVariableKHR
                                          ? SAME_IN_DISPATCH
                                          : SAME_ALWAYS};
    Verdict verdict = uniformity->verdicts.items[value->order];
    while (verdict.loop > place || place >= uniformity->loops.items[verdict.loop].end) {
        const LoopVerdict left = uniformity->loops.items[verdict.loop];
        verdict.variation = (uint8_t)greater(verdict.variation, left.trips);
        verdict.loop = left.parent;
    }
    return verdict;
}

/* Each built-in exists only in some stages. Whatever else comes into a stage varies: one wave may hold
 * several instances, views, primitives or hit groups, so even a flat input does. */
static Variation input_variation(const Instruction *variable) {
    const uint32_t *const built_in = find_decoration(variable, DecorationBuiltIn);
    switch (built_in ? *built_in : BuiltInPosition) {
    case BuiltInNumWorkgroups:
    case BuiltInWorkDim:
    case BuiltInGlobalSize:
    case BuiltInGlobalOffset:
    case BuiltInEnqueuedWorkgroupSize:
    case BuiltInSubgroupMaxSize:
    case BuiltInLaunchSizeKHR:
    case BuiltInBaseVertex:
    case BuiltInBaseInstance:
    case BuiltInDrawIndex:
    case BuiltInPatchVertices:
    case BuiltInDeviceIndex: return SAME_IN_DISPATCH;
    case BuiltInWorkgroupId:
    case BuiltInWorkgroupSize:
    case BuiltInNumSubgroups: return SAME_IN_WORKGROUP;
    case BuiltInSubgroupId:
    case BuiltInSubgroupSize: return SAME_IN_WAVE;
    default: return VARYING;
    }
}

/* How what is loaded varies, if the pointer does not. */
static Variation memory_variation(Instruction *pointer) {
    switch (storage_class(pointer->type)) {
    case StorageClassPushConstant:
    case StorageClassUniformConstant: return SAME_IN_DISPATCH;
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return is_read_only(pointer) ? SAME_IN_DISPATCH : SAME_IN_WAVE;
    case StorageClassWorkgroup:
    case StorageClassTaskPayloadWorkgroupEXT: return SAME_IN_WAVE;
    case StorageClassInput: return input_variation(pointer_root(pointer));
    default: return VARYING;
    }
}

/* Whether all the invocations of a subgroup get one result, whatever they put in. */
static bool gives_one_result(const Instruction *instruction) {
    switch (instruction->opcode) {
    case OpGroupNonUniformAll:
    case OpGroupNonUniformAny:
    case OpGroupNonUniformAllEqual:
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformBroadcastFirst:
    case OpGroupNonUniformBallot:
    case OpSubgroupBallotKHR:
    case OpSubgroupFirstInvocationKHR:
    case OpSubgroupReadInvocationKHR:
    case OpSubgroupAllKHR:
    case OpSubgroupAnyKHR:
    case OpSubgroupAllEqualKHR: return true;
    case OpGroupNonUniformBallotBitCount: return false; /* each counts the bits of its own operand */
    default:
        return is_kind(instruction->opcode, KIND_SUBGROUP) && has_trait(instruction->opcode, REDUCES) &&
               literal_at(instruction, 1) == GroupOperationReduce;
    }
}

static inline Verdict judge(const Sweep *sweep, const Instruction *instruction) {
    Verdict verdict = {.variation = SAME_ALWAYS};
    if (instruction->opcode == OpLoad && instruction->effect == EFFECT_READS) {
        verdict.variation = (uint8_t)memory_variation(value_at(instruction, 0));
        verdict.loop = verdict.variation == SAME_IN_WAVE ? sweep->loop : 0;
    } else if (instruction->effect > EFFECT_PURE) {
        return gives_one_result(instruction) ? (Verdict){.loop = sweep->loop, .variation = SAME_IN_WAVE}
                                             : (Verdict){.variation = VARYING};
    }
    const Operand *const operands = instruction->operands;
    for (size_t index = 0, count = instruction->count; index < count; index++) {
        if (!is_value(operands[index]))
            continue;
        const Instruction *const value = as_value(operands[index]);
        if (!is_global(value) && sweep->verdicts[value->order].variation == VARYING)
            return (Verdict){.variation = VARYING};
        const Verdict operand = seen_from(sweep->result, value, sweep->loop);
        verdict.loop = greater(verdict.loop, operand.loop);
        verdict.variation = (uint8_t)greater(verdict.variation, operand.variation);
    }
    return verdict;
}

/* Raises a label's phis to the arguments of an exit. Returns whether any rose. */
static bool pass_arguments(const Sweep *sweep, const Instruction *exit) {
    bool has_raised = false;
    const Instruction *phi = exit_label(exit)->next;
    for (uint32_t place = FIRST_ARGUMENT; place < exit->count; place++, phi = phi->next) {
        const uint8_t variation = seen_from(sweep->result, value_at(exit, place), sweep->loop).variation;
        if (variation > sweep->verdicts[phi->order].variation) {
            sweep->verdicts[phi->order].variation = variation;
            has_raised = true;
        }
    }
    return has_raised;
}

/* The invocations that take an exit are as many as the labels on its way have left together. */
static void follow_exit(Sweep *sweep, const Instruction *exit) {
    const uint32_t depth = sweep->verdicts[exit_label(exit)->order].depth;
    const bool has_raised = pass_arguments(sweep, exit);
    if (!depth) { /* a loop's header */
        sweep->has_raised |= has_raised;
        return;
    }
    LAST(sweep->frames).outermost =
        (uint16_t)(depth < LAST(sweep->frames).outermost ? depth : LAST(sweep->frames).outermost);
    uint32_t split = SAME_ALWAYS;
    for (uint32_t level = sweep->frames.count; level-- > depth;) {
        Frame *const frame = &sweep->frames.items[level];
        split = greater(split, frame->split);
        if (frame->loop || level == depth)
            frame->split = (uint8_t)split;
    }
}

static void open_label(Sweep *sweep, const Instruction *label, Variation split) {
    const uint16_t depth = (uint16_t)sweep->frames.count;
    sweep->verdicts[label->order] = (Verdict){.loop = sweep->loop, .depth = depth};
    PUSH(sweep->context, sweep->frames, (Frame){.outermost = depth, .split = (uint8_t)split});
    FOR_EACH_PHI (phi, label)
        sweep->verdicts[phi->order] = (Verdict){.loop = sweep->loop};
}

static void close_label(Sweep *sweep, const Instruction *label) {
    const Frame frame = POP(sweep->frames);
    FOR_EACH_PHI (phi, label)
        sweep->verdicts[phi->order].variation =
            (uint8_t)greater(sweep->verdicts[phi->order].variation, frame.split);
    if (frame.outermost < LAST(sweep->frames).outermost)
        LAST(sweep->frames).outermost = frame.outermost;
    /* An exit that stands early in a loop is also taken after the later ones, by those that are left. */
    for (uint32_t level = frame.outermost; frame.loop && level < sweep->frames.count; level++) {
        Frame *const outer = &sweep->frames.items[level];
        outer->split = (uint8_t)greater(outer->split, frame.split);
    }
}

static void sweep_block(Sweep *sweep, const Instruction *block);

static void sweep_loop(Sweep *sweep, const Instruction *loop) {
    Uniformity *const result = sweep->result;
    const Instruction *const body = block_at(loop, LOOP_BODY);
    const Instruction *const continuing = block_at(loop, LOOP_CONTINUING);
    const uint32_t parent = sweep->loop;
    open_label(sweep, loop, SAME_ALWAYS);
    const uint32_t own = LAST(sweep->frames).loop = result->loops.count;
    PUSH(sweep->context, result->loops, (LoopVerdict){.parent = parent, .end = UINT32_MAX});
    sweep->verdicts[body->order] = (Verdict){.depth = 0};
    if (!sweep->sweeps || sweep->sweeps == MOST_SWEEPS)
        FOR_EACH_PHI (phi, body)
            sweep->verdicts[phi->order] =
                (Verdict){.loop = own, .variation = sweep->sweeps ? VARYING : SAME_IN_DISPATCH};
    pass_arguments(sweep, block_at(loop, LOOP_ENTRY)->next);
    sweep->loop = own;
    open_label(sweep, continuing, SAME_ALWAYS);
    sweep_block(sweep, body);
    close_label(sweep, continuing);
    sweep_block(sweep, continuing);
    sweep->loop = parent;
    result->loops.items[own].end = result->loops.count;
    result->loops.items[own].trips = LAST(sweep->frames).split;
    close_label(sweep, loop);
}

static void sweep_nest(Sweep *sweep, const Instruction *loop) {
    const uint32_t first = sweep->result->loops.count;
    sweep->has_raised = true;
    for (sweep->sweeps = 0; sweep->has_raised; sweep->sweeps++) {
        sweep->has_raised = false;
        sweep->result->loops.count = first;
        sweep_loop(sweep, loop);
    }
}

static NEVER_INLINE void sweep_region(Sweep *sweep, const Instruction *region) {
    if (region->opcode == IrLoop) {
        (sweep->loop ? sweep_loop : sweep_nest)(sweep, region);
        return;
    }
    const Variation choice =
        region->opcode == IrScope
            ? SAME_ALWAYS
            : (Variation)seen_from(sweep->result, value_at(region, REGION_CONDITION), sweep->loop).variation;
    open_label(sweep, region, choice);
    /* The cases that are fallen into share the frame of their switch. */
    FOR_EACH_BLOCK (index, region) {
        if (!(block_at(region, index)->flags & FLAG_JOINED))
            continue;
        sweep->verdicts[block_at(region, index)->order] = sweep->verdicts[region->order];
        FOR_EACH_PHI (phi, block_at(region, index))
            sweep->verdicts[phi->order] = (Verdict){.loop = sweep->loop};
    }
    FOR_EACH_BLOCK (index, region) {
        FOR_EACH_PHI (phi, block_at(region, index))
            sweep->verdicts[phi->order].variation =
                (uint8_t)greater(sweep->verdicts[phi->order].variation, LAST(sweep->frames).split);
        sweep_block(sweep, block_at(region, index));
    }
    close_label(sweep, region);
}

static void sweep_block(Sweep *sweep, const Instruction *block) {
    const bool is_repeated = sweep->loop && sweep->sweeps;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->effect != EFFECT_CONTROL) {
            Verdict *const verdict = &sweep->verdicts[instruction->order];
            /* Verdicts only rise, and only by what comes round a loop. */
            if (instruction->type && (!is_repeated || (verdict->variation != VARYING && verdict->loop)))
                *verdict = judge(sweep, instruction);
        } else if (instruction->opcode == IrExit) {
            follow_exit(sweep, instruction);
        } else if (is_region(instruction)) {
            sweep_region(sweep, instruction);
        }
    }
}

void find_uniformity(Uniformity *uniformity, const Module *module, Functions functions) {
    Sweep sweep = {.context = module->context, .result = uniformity};
    /* Each verdict is written before it is read. There is room for what passes add. */
    uniformity->verdicts.count = uniformity->loops.count = 0;
    RESERVE(sweep.context, uniformity->verdicts, module->next_order + module->next_order / 8);
    uniformity->verdicts.count = module->next_order;
    sweep.verdicts = uniformity->verdicts.items;
#ifndef NDEBUG /* so that is_judged can tell if one is not */
    memset(sweep.verdicts, UNJUDGED + 1, module->next_order * sizeof(Verdict));
#endif
    PUSH(sweep.context, uniformity->loops, (LoopVerdict){.end = UINT32_MAX});
    RESERVE(sweep.context, sweep.frames, USUAL_DEPTH);
    PUSH(sweep.context, sweep.frames, (Frame){0});
    for (uint32_t index = 0; index < functions.count; index++) {
        const Function *const function = functions.items[index];
        /* A kernel's arguments come from the host, unless another kernel may call it. */
        const bool has_host_arguments = function->is_entry_point && functions.count == 1;
        for (uint32_t number = 0; number < function->parameters.count; number++)
            sweep.verdicts[function->parameters.items[number]->order] =
                (Verdict){.variation = has_host_arguments ? SAME_IN_DISPATCH : VARYING};
        for (uint32_t number = 0; number < function->variables.count; number++)
            sweep.verdicts[function->variables.items[number]->order] = (Verdict){.variation = VARYING};
        sweep_block(&sweep, function->body);
    }
}

static Variation variation_within(const Uniformity *uniformity, Instruction *value, uint32_t place,
                                  uint32_t depth) {
    value = resolve(value);
    if (is_global(value) || is_judged(uniformity, value))
        return (Variation)seen_from(uniformity, value, place).variation;
    if (!depth || value->effect > EFFECT_PURE)
        return VARYING;
    uint32_t variation = SAME_ALWAYS;
    for (uint32_t index = 0; index < value->count && variation != VARYING; index++)
        if (is_value(value->operands[index]))
            variation =
                greater(variation, variation_within(uniformity, value_at(value, index), place, depth - 1));
    return (Variation)variation;
}

Variation variation_at(const Uniformity *uniformity, Instruction *value, const Instruction *region) {
    /* Seen from outside all loops, a value varies the most. */
    const uint32_t place = is_judged(uniformity, region) ? uniformity->verdicts.items[region->order].loop : 0;
    return variation_within(uniformity, value, place, MOST_NEW_DEPTH);
}

void judge_new_value(Uniformity *uniformity, Context *context, Instruction *value, const Instruction *loop) {
    const uint32_t place = uniformity->verdicts.items[block_at(loop, LOOP_CONTINUING)->order].loop;
    const Variation variation = variation_within(uniformity, value, place, MOST_NEW_DEPTH);
    while (uniformity->verdicts.count <= value->order)
        PUSH(context, uniformity->verdicts, (Verdict){.variation = UNJUDGED});
    LAST(uniformity->verdicts) = (Verdict){.loop = place, .variation = (uint8_t)variation};
}

const char *variation_name(Variation variation) {
    static const char *const names[] = {[SAME_ALWAYS] = "known to the driver",
                                        [SAME_IN_DISPATCH] = "the same across a dispatch or draw",
                                        [SAME_IN_WORKGROUP] = "the same across a workgroup",
                                        [SAME_IN_WAVE] = "the same across a wave",
                                        [VARYING] = "varying"};
    return names[variation];
}
