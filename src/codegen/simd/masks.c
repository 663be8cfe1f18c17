/* The active lanes, and tests of them.
 *
 * A guard is a comparison such as `id < count`, on which a whole lane group branches: one side rises with the
 * lane and cannot wrap, and the other is uniform. Some lane passes it if the first does, and all do if the
 * last does, so both tests are on scalars. Its masks are made only where something needs them, which is often
 * a cold path alone. */
#include "codegen/simd/vectorizer.h"

MirOperand simd_mask_of(Simd *simd, const SimdLanes *lanes) {
    if (!lanes->guard)
        return lanes->parts ? lanes->parts[simd->part] : mir_none();
    SimdKnown *const known = &simd_value(simd, lanes->guard->results[0])->vector;
    const MirOperand passes = simd_is_at_hand(simd->out, *known)
                                  ? known->operand
                                  : simd_remember(simd->out, known, simd_compare(simd, lanes->guard));
    return lanes->fails_guard ? simd_not(simd->out, passes) : passes;
}

MirOperand simd_as_vector(SimdBuilder *out, MirOperand mask) {
    return mask.kind == MIR_NONE ? simd_splat(out, UINT32_MAX) : mask;
}

/* What the last lane of the group has more than the first, if no lane has less than the one before, and none
 * carries into what is unknown; otherwise 0. */
static uint32_t rise_of(const Simd *simd, MirOperand operand) {
    const Shape shape = simd_shape(simd, operand);
    const uint32_t last = simd->parts * simd->lanes - 1;
    if (shape.cluster <= last || !shape.offsets)
        return 0;
    for (uint32_t lane = 0; lane < last; lane++)
        if (known_part(shape, lane) > known_part(shape, lane + 1))
            return 0;
    return known_part(shape, last) <= INT32_MAX && !((uint64_t)known_part(shape, last) >> shape.known_bits)
               ? shape.offsets[last]
               : 0;
}

bool simd_is_guard(const Simd *simd, const MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const MirInstruction *const terminator = instruction->block->last;
    if ((opcode != MIR_ULT && opcode != MIR_ULE && opcode != MIR_SLT && opcode != MIR_SLE) ||
        simd_is_masked(simd) || terminator->opcode != MIR_BRANCH ||
        !mir_same_operand(terminator->sources[0], instruction->results[0]) ||
        simd->facts[instruction->results[0].value].reads != 1 ||
        simd_shape(simd, instruction->results[0]).cluster == simd->parts * simd->lanes)
        return false;
    const bool left_rises = rise_of(simd, instruction->sources[0]);
    return rise_of(simd, instruction->sources[!left_rises]) &&
           simd_shape(simd, instruction->sources[left_rises]).kind == SHAPE_UNIFORM;
}

/* Tests the lane of a guarded group that is the last to stop being active, or with `all` the first. */
static SimdComparison test_guard(Simd *simd, bool all) {
    const MirInstruction *const guard = simd->active.guard;
    const uint32_t part = simd->part;
    simd->part = 0;
    MirOperand sides[] = {simd_scalar(simd, guard->sources[0]), simd_scalar(simd, guard->sources[1])};
    simd->part = part;
    const uint32_t rising = !rise_of(simd, guard->sources[0]);
    const uint32_t rise = rise_of(simd, guard->sources[rising]);
    const bool are_low_lanes_active = rising == simd->active.fails_guard;
    if (all == are_low_lanes_active)
        sides[rising] = sides[rising].kind == MIR_IMMEDIATE
                            ? mir_immediate(sides[rising].value + rise)
                            : EMIT_WORD(simd->out, MIR_ADD, sides[rising], mir_immediate(rise));
    return (SimdComparison){simd_condition(guard->opcode) ^ simd->active.fails_guard,
                            simd_in_register(simd->out, sides[0], MIR_B32), sides[1]};
}

static void go_on_by_masks(Simd *simd, uint32_t first, uint32_t count, bool all, const MirBlock *other) {
    SimdBuilder *const out = simd->out;
    const uint32_t part = simd->part;
    MirOperand joined = mir_none();
    for (simd->part = first; simd->part < first + count; simd->part++) {
        const MirOperand mask = simd_mask(simd);
        joined = joined.kind == MIR_NONE ? mask : EMIT_VECTOR(out, all ? SIMD_VAND : SIMD_VOR, joined, mask);
    }
    simd->part = part;
    MirBlock *const next = mir_new_block(out->function);
    EMIT_EFFECT(out, all ? SIMD_JUMP_ALL : SIMD_JUMP_ANY, joined, mir_label(next), mir_label(other));
    simd_begin_block(out, next);
}

void simd_go_on_if_any(Simd *simd, const MirBlock *other) {
    if (simd->active.guard)
        simd_go_on_if(simd->out, test_guard(simd, false), other);
    else
        go_on_by_masks(simd, 0, simd->parts, false, other);
}

void simd_go_on_if_all(Simd *simd, uint32_t parts, const MirBlock *other) {
    if (simd->active.guard && parts == simd->parts)
        simd_go_on_if(simd->out, test_guard(simd, true), other);
    else
        go_on_by_masks(simd, simd->part, parts, true, other);
}
