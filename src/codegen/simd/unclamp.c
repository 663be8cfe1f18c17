/* Addresses that have a pattern but for a limit, as WebGPU gives every index, and filters their edges.
 *
 *     a[min(row + id, length - 1)]      =>      a[row + id], if the last lane's index is at most length - 1
 *
 * The index without its limits is computed beside the true one, for a quick path that tests them. */
#include "codegen/simd/access.h"

enum { DEEPEST = 6, MOST_ADDED = 16 };

typedef struct {
    Simd *simd;
    MirFunction *lowered;
    uint32_t capacity; /* of the arrays by register */
    MirInstruction *access;
    SimdLikely likely;
    uint32_t budget;
} Unclamper;

static bool is_extreme(uint32_t opcode) {
    return opcode == MIR_UMIN || opcode == MIR_SMIN || opcode == MIR_UMAX || opcode == MIR_SMAX;
}

static void *grown(Context *context, const void *items, size_t size) {
    return memcpy(allocate_zeroed(context, 2 * size), items, size);
}

static MirOperand add_copy(Unclamper *unclamper, const MirInstruction *model, const MirOperand *sources) {
    Simd *const simd = unclamper->simd;
    MirFunction *const lowered = unclamper->lowered;
    if (lowered->registers.count == unclamper->capacity) {
        simd->uniformity.shapes =
            grown(lowered->context, simd->uniformity.shapes, unclamper->capacity * sizeof(Shape));
        simd->facts = grown(lowered->context, simd->facts, unclamper->capacity * sizeof(SimdFacts));
        unclamper->capacity *= 2;
    }
    MirInstruction *const copy = mir_new_instruction(lowered, model->opcode, 1, 2);
    copy->results[0] = mir_new_register_like(lowered, model->results[0]);
    memcpy(copy->sources, sources, 2 * sizeof *sources);
    copy->line = model->line;
    mir_insert(lowered, unclamper->access->block, unclamper->access, copy);
    simd->uniformity.shapes[copy->results[0].value] =
        result_shape(lowered, simd->uniformity.group, simd->uniformity.shapes, copy);
    simd_note_facts(simd, copy);
    return copy->results[0];
}

/* An operand that is not varying; or none. A copy that is added in vain is dead. */
static MirOperand unclamped(Unclamper *unclamper, MirOperand operand, uint32_t depth) {
    const Simd *const simd = unclamper->simd;
    if (simd_shape(simd, operand).kind != SHAPE_VARYING)
        return operand;
    const MirInstruction *const definition = mir_definition(simd->lowered, operand);
    if (!definition || depth == DEEPEST || !unclamper->budget)
        return mir_none();
    if (definition->opcode == MIR_COPY)
        return unclamped(unclamper, definition->sources[0], depth + 1);
    if (definition->source_count != 2 || !has_integer_rule(simd->lowered, definition))
        return mir_none();
    unclamper->budget--;
    MirOperand sources[2];
    for (uint32_t side = 0; side < 2; side++)
        if (!(sources[side] = unclamped(unclamper, definition->sources[side], depth + 1)).kind)
            return mir_none();
    SimdLikely *const likely = &unclamper->likely;
    for (uint32_t side = 0; is_extreme(definition->opcode) && side < 2; side++)
        if (simd_shape(simd, sources[!side]).kind == SHAPE_UNIFORM && likely->count < SIMD_MOST_CLAMPS) {
            likely->clamps[likely->count++] = (SimdClamp){definition->opcode, sources[side], sources[!side]};
            return sources[side];
        }
    if (mir_same_operand(sources[0], definition->sources[0]) &&
        mir_same_operand(sources[1], definition->sources[1]))
        return mir_none();
    const MirOperand copy = add_copy(unclamper, definition, sources);
    return simd_shape(simd, copy).kind == SHAPE_VARYING ? mir_none() : copy;
}

static void unclamp_access(Unclamper *unclamper, MirInstruction *access) {
    const MirOperand element = access->sources[MIR_ELEMENT], offset = access->sources[MIR_OFFSET];
    Simd *const simd = unclamper->simd;
    if (simd_shape(simd, element).kind != SHAPE_VARYING && simd_shape(simd, offset).kind != SHAPE_VARYING)
        return;
    SimdLikely *const likely = &unclamper->likely;
    unclamper->access = access;
    unclamper->budget = MOST_ADDED;
    likely->count = 0;
    if (!(likely->element = unclamped(unclamper, element, 0)).kind ||
        !(likely->offset = unclamped(unclamper, offset, 0)).kind)
        return;
    Context *const context = simd->lowered->context;
    PUSH(context, simd->likely, memcpy(NEW(context, SimdLikely), likely, sizeof *likely));
    access->number = simd->likely.count;
}

void simd_unclamp(Simd *simd, MirFunction *lowered) {
    Unclamper unclamper = {simd, lowered, lowered->registers.count, .budget = 0};
    MIR_FOR_EACH_BLOCK (block, lowered) {
        simd->out->step = simd->uniformity.step_of[block->id];
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const uint32_t opcode = instruction->opcode;
            instruction->number = 0;
            if ((opcode == MIR_LOAD || opcode == MIR_LOAD_SIGNED || opcode == MIR_STORE) &&
                !(instruction->flags & MIR_INVARIANT))
                unclamp_access(&unclamper, instruction);
        }
    }
    simd->out->step = 0;
}
