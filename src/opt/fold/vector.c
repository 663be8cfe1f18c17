/* Chains of constructs, inserts and shuffles. Each lane of the result is traced to where it comes from, and
 * the chain becomes one instruction that gathers those lanes, where one can.
 *
 *     a = insert(extract(v, 2), w, 0)
 *     b = insert(extract(v, 0), a, 1)   =>   b = shuffle(v, w, 2 0 6 7)
 *
 * An undefined lane stays so or becomes zero, and never takes another lane's value. Real shaders write out
 * vectors that they have set only in part, and get zeros from their drivers. */
#include "opt/fold/fold.h"

enum { MOST_STEPS = 8 };

/* At least one of `scalar` and `vector` is set. */
typedef struct {
    Instruction *scalar; /* that holds just this lane */
    Instruction *vector; /* that holds it at `index` */
    uint32_t index;
} Lane;

static Lane scalar_lane(Instruction *scalar) {
    const bool is_lane =
        is_plainly(scalar, OpCompositeExtract) && scalar->count == 2 && is_vector(value_at(scalar, 0)->type);
    return is_lane ? (Lane){scalar, value_at(scalar, 0), literal_at(scalar, 1)} : (Lane){scalar, NULL, 0};
}

/* Follows a lane back through at most `steps` instructions. */
static Lane trace(Module *module, Instruction *vector, uint32_t index, uint32_t steps) {
    for (; steps; steps--) {
        if (is_plainly(vector, OpCompositeInsert)) {
            if (literal_at(vector, 2) == index)
                return scalar_lane(value_at(vector, 0));
            vector = value_at(vector, 1);
            continue;
        }
        if (is_plainly(vector, OpVectorShuffle))
            index = literal_at(vector, 2 + index);
        else if (!is_plainly(vector, OpCompositeConstruct))
            break;
        if (index == UINT32_MAX)
            return scalar_lane(undefined_value(module, lane_type(vector->type)));
        const Operand *part = vector->operands;
        for (; index >= lane_count(as_value(*part)->type); part++)
            index -= lane_count(as_value(*part)->type);
        vector = as_value(*part);
        if (!is_vector(vector->type))
            return scalar_lane(vector);
    }
    Instruction *const member = is_global(vector) ? constant_member(module, vector, index) : NULL;
    return (Lane){member, member ? NULL : vector, index};
}

static bool is_undefined(Lane lane) {
    return lane.scalar && lane.scalar->opcode == OpUndef;
}

static bool is_constant_lane(Lane lane) {
    return lane.scalar && is_constant(lane.scalar);
}

/* The constant that holds the constant lanes in their places, and zero in the others. */
static Instruction *constant_lanes(Module *module, Instruction *type, const Lane *lanes) {
    Operand members[MOST_LANES];
    for (uint32_t index = 0; index < lane_count(type); index++)
        members[index] =
            value_operand(is_constant_lane(lanes[index]) ? lanes[index].scalar
                                                         : splat_constant(module, lane_type(type), 0));
    return composite_constant(module, type, members, lane_count(type));
}

typedef struct {
    uint32_t opcode;
    uint32_t count;
    Operand operands[2 + MOST_LANES];
} Recipe;

/* A construct of scalars and whole vectors. With `takes_extracts`, a scalar may be another vector's lane. */
static bool plan_construct(const Lane *lanes, uint32_t count, bool takes_extracts, Recipe *recipe) {
    recipe->opcode = OpCompositeConstruct;
    recipe->count = 0;
    for (uint32_t index = 0; index < count;) {
        const Instruction *const vector = lanes[index].vector;
        uint32_t run = 0;
        while (vector && index + run < count && lanes[index + run].vector == vector &&
               lanes[index + run].index == run)
            run++;
        const bool is_whole = vector && run == lane_count(vector->type);
        if (!is_whole && (!lanes[index].scalar || (vector && !takes_extracts)))
            return false;
        recipe->operands[recipe->count++] = value_operand(is_whole ? vector : lanes[index].scalar);
        index += is_whole ? run : 1;
    }
    return true;
}

/* How many lanes are not those of `vector` in their own places, and the last that is not. */
static uint32_t count_changes(const Lane *lanes, const Instruction *vector, uint32_t *changed) {
    uint32_t changes = 0;
    for (uint32_t index = 0; index < lane_count(vector->type); index++) {
        if (lanes[index].vector != vector || lanes[index].index != index) {
            *changed = index;
            changes++;
        }
    }
    return changes;
}

static bool plan_insert(const Instruction *type, const Lane *lanes, Recipe *recipe) {
    for (uint32_t index = 0; index < 2; index++) {
        const Instruction *const vector = lanes[index].vector;
        uint32_t changed;
        if (vector && vector->type == type && count_changes(lanes, vector, &changed) == 1 &&
            !lanes[changed].vector) {
            *recipe = (Recipe){
                OpCompositeInsert,
                3,
                {value_operand(lanes[changed].scalar), value_operand(vector), literal_operand(changed)}};
            return true;
        }
    }
    return false;
}

/* A shuffle of two vectors, of which one may be made up of the constant lanes. */
static bool plan_shuffle(Module *module, Instruction *type, const Lane *lanes, Recipe *recipe) {
    const Instruction *sources[2] = {NULL, NULL};
    bool has_constants = false;
    for (uint32_t index = 0; index < lane_count(type); index++) {
        const Instruction *const vector = lanes[index].vector;
        has_constants |= !vector;
        if (!vector && !is_constant_lane(lanes[index]) && !is_undefined(lanes[index]))
            return false;
        if (!vector || vector == sources[0] || vector == sources[1])
            continue;
        if (sources[1])
            return false;
        sources[sources[0] != NULL] = vector;
    }
    if (!sources[0] || (has_constants && sources[1]))
        return false;
    if (!sources[1])
        sources[1] = has_constants ? constant_lanes(module, type, lanes) : sources[0];
    *recipe = (Recipe){
        OpVectorShuffle, 2 + lane_count(type), {value_operand(sources[0]), value_operand(sources[1])}};
    for (uint32_t index = 0; index < lane_count(type); index++) {
        const Lane lane = lanes[index];
        const uint32_t second = lane_count(sources[0]->type) + (lane.vector ? lane.index : index);
        recipe->operands[2 + index] = literal_operand(lane.vector == sources[0] ? lane.index : second);
    }
    return true;
}

/* A value that has these lanes already, or NULL. */
static Instruction *existing_vector(Module *module, Instruction *type, const Lane *lanes) {
    uint32_t constants = 0;
    uint32_t undefined = 0;
    Instruction *vector = NULL;
    for (uint32_t index = 0; index < lane_count(type); index++) {
        constants += is_constant_lane(lanes[index]);
        undefined += is_undefined(lanes[index]);
        vector = vector ? vector : lanes[index].vector;
    }
    if (constants + undefined == lane_count(type))
        return constants ? constant_lanes(module, type, lanes) : undefined_value(module, type);
    uint32_t changed;
    return vector && vector->type == type && count_changes(lanes, vector, &changed) == 0 ? vector : NULL;
}

/* Whether a construct is of scalars that are computed, as many are. No other instruction could gather those.
 */
static bool is_final(const Instruction *instruction) {
    if (instruction->opcode != OpCompositeConstruct || instruction->count != lane_count(instruction->type))
        return false;
    bool has_computed = false;
    for (uint32_t index = 0; index < instruction->count; index++) {
        if (value_at(instruction, index)->opcode == OpCompositeExtract)
            return false;
        has_computed |= !is_global(value_at(instruction, index));
    }
    return has_computed;
}

Instruction *fold_vector(Builder *builder, Instruction *instruction) {
    Module *const module = builder->module;
    Instruction *const type = instruction->type;
    const uint32_t count = lane_count(type);
    if (!is_vector(type) || !has_shape(type))
        return NULL;
    if (is_final(instruction))
        return NULL;
    /* Looking far back may find too many sources, and then the instruction's own operands may still do. */
    for (uint32_t steps = MOST_STEPS; steps; steps = steps > 1) {
        Lane lanes[MOST_LANES];
        lanes[0] = lanes[1] = (Lane){0};
        for (uint32_t index = 0; index < count; index++)
            lanes[index] = trace(module, instruction, index, steps);
        Instruction *const existing = existing_vector(module, type, lanes);
        if (existing)
            return existing;
        Recipe recipe;
        if (!plan_construct(lanes, count, false, &recipe) && !plan_insert(type, lanes, &recipe) &&
            !plan_shuffle(module, type, lanes, &recipe) && !plan_construct(lanes, count, true, &recipe))
            continue;
        if (recipe.opcode == instruction->opcode && recipe.count == instruction->count &&
            memcmp(recipe.operands, instruction->operands, recipe.count * sizeof(Operand)) == 0)
            return NULL;
        /* The recipe is final, so it is not folded again. */
        builder->folds = false;
        Instruction *const result = build(builder, recipe.opcode, type, recipe.operands, recipe.count);
        builder->folds = true;
        return result;
    }
    return NULL;
}
