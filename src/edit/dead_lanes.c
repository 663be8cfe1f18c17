/* Removes the work for the lanes of a vector, and the members of any composite, that nothing reads.
 *
 *     v = insert x into a at 3; w = v * b; use w.0   =>   w = a * b; use w.0
 *
 * A value's `number` has a bit for each of its members that is read, of which the last stands for all later
 * ones. Backward passes over the code find these bits. */
#include "edit/edits.h"
#include "ir/type.h"

enum { LAST_BIT = 31, MOST_PASSES = 16 };
#define ALL_MEMBERS UINT32_MAX

typedef struct {
    Module *module;
    Instructions code;

} Lanes;

static uint32_t bit_of(uint32_t member) {
    return 1U << (member < LAST_BIT ? member : LAST_BIT);
}

static void list_code(void *state, Function *function, Instruction *instruction) {
    Lanes *const lanes = state;
    instruction->number = 0;
    if (function)
        PUSH(lanes->module->context, lanes->code, instruction);
}

static bool works_by_lane(const Instruction *instruction) {
    if (instruction->effect != EFFECT_SAFE || !has_shape(instruction->type) || !is_vector(instruction->type))
        return false;
    if (instruction->set != SET_GLSL)
        return has_trait(instruction->opcode, BY_LANE) || instruction->opcode == OpCopyObject;
    switch (literal_at(instruction, 1)) {
    case GlslCross:
    case GlslNormalize:
    case GlslFaceForward:
    case GlslReflect:
    case GlslRefract: return false;
    default: return true;
    }
}

static bool is_of_short_vectors(const Instruction *instruction) {
    bool is_short = is_vector(instruction->type) && has_shape(instruction->type);
    FOR_EACH_VALUE_OPERAND (index, instruction)
        is_short &= has_shape(value_at(instruction, index)->type);
    return is_short;
}

static uint32_t read_by_shuffle(const Instruction *shuffle, uint32_t side) {
    const uint32_t first = side ? lane_count(value_at(shuffle, 0)->type) : 0;
    uint32_t read = 0;
    for (uint32_t lane = 0; lane + 2 < shuffle->count; lane++)
        if ((shuffle->number & bit_of(lane)) &&
            literal_at(shuffle, lane + 2) - first < lane_count(value_at(shuffle, side)->type))
            read |= bit_of(literal_at(shuffle, lane + 2) - first);
    return read;
}

static uint32_t read_by_construct(const Instruction *construct, uint32_t operand) {
    if (!is_vector(construct->type))
        return member_count(construct->type) && !(construct->number & bit_of(operand)) ? 0 : ALL_MEMBERS;
    if (!is_of_short_vectors(construct))
        return ALL_MEMBERS;
    uint32_t read = construct->number;
    for (uint32_t earlier = 0; earlier < operand; earlier++)
        read >>= lane_count(value_at(construct, earlier)->type);
    return read & (bit_of(lane_count(value_at(construct, operand)->type)) - 1);
}

/* The members of an operand on which an effect, or what is read of the result, depends. */
static uint32_t read_of(const Instruction *user, uint32_t operand) {
    if (user->effect == EFFECT_DEBUG || (user->effect < EFFECT_DEBUG && !user->number))
        return 0;
    switch (user->opcode) {
    case OpCompositeExtract: return user->count > 1 ? bit_of(literal_at(user, 1)) : ALL_MEMBERS;
    case OpCompositeInsert:
        if (user->count < 3)
            return ALL_MEMBERS;
        if (!operand)
            return user->number & bit_of(literal_at(user, 2)) ? ALL_MEMBERS : 0;
        return user->number &
               ~(user->count == 3 && literal_at(user, 2) < LAST_BIT ? bit_of(literal_at(user, 2)) : 0);
    case OpVectorShuffle: return is_of_short_vectors(user) ? read_by_shuffle(user, operand) : ALL_MEMBERS;
    case OpCompositeConstruct: return read_by_construct(user, operand);
    default: {
        const Instruction *const type = value_at(user, operand)->type;
        return type && user->type && works_by_lane(user) && lane_count(type) == lane_count(user->type)
                   ? user->number
                   : ALL_MEMBERS;
    }
    }
}

static void pass_back(const Instruction *user) {
    if (user->opcode == IrExit) {
        uint32_t place = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, exit_label(user))
            value_at(user, place++)->number |= phi->number;
        return;
    }
    FOR_EACH_VALUE_OPERAND (index, user)
        value_at(user, index)->number |= read_of(user, index);
}

static uint64_t count_bits_of_phis(Instructions code) {
    uint64_t count = 0;
    for (uint32_t index = 0; index < code.count; index++)
        count += code.items[index]->opcode == OpPhi ? count_ones(code.items[index]->number) : 0;
    return count;
}

/* Only a loop's phi needs another pass. A chain of them that is too long for that counts as read in full. */
static void find_read_members(Instructions code) {
    for (uint64_t passes = 1, before = UINT64_MAX, after = 0; before != after; passes++) {
        for (uint32_t index = 0; passes == MOST_PASSES && index < code.count; index++)
            code.items[index]->number |= code.items[index]->opcode == OpPhi ? ALL_MEMBERS : 0;
        for (uint32_t index = code.count; index--;)
            pass_back(code.items[index]);
        before = after;
        after = count_bits_of_phis(code);
    }
}

static bool drop_unread(Module *module, Instruction *user) {
    if (!user->number || !is_kind(user->opcode, KIND_COMPOSITE) || user->effect > EFFECT_PURE)
        return false;
    if (user->opcode == OpCompositeInsert && !read_of(user, 0)) {
        replace(user, value_at(user, 1));
        return true;
    }
    bool has_dropped = false;
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const operand = value_at(user, index);
        if (!read_of(user, index) && !is_global(operand) && is_plain(operand->type)) {
            set_value(user, index, undefined_value(module, operand->type));
            has_dropped = true;
        }
    }
    return has_dropped;
}

void remove_dead_lanes(Editor *editor, Module *module) {
    Lanes lanes = {.module = module};
    visit_module(module, list_code, &lanes);
    find_read_members(lanes.code);
    bool has_dropped = false;
    for (uint32_t index = 0; index < lanes.code.count; index++)
        has_dropped |= drop_unread(module, lanes.code.items[index]);
    if (!has_dropped)
        return;
    resolve_module(module);
    run_passes(editor, module, PASS_BIT(PASS_DEAD_CODE));
}
