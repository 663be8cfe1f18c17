/* split-sums: regroups integer sums and products in a loop, as indices are, into a part that no trip changes
 * and a part that is the same across a wave. Integers wrap, so the result keeps every bit.
 *
 *     loop { a[(lane + i) * n + k] }   =>   loop { a[(lane * n + k) + i * n] }
 *
 * The first part is for hoist-invariants, and the second for a GPU's scalar unit, or for the driver to fold
 * once it has unrolled the loop. That leaves the lanes one addition. After Briggs and Cooper, "Effective
 * Partial Redundancy Elimination" (PLDI 1994), with uniformity as a second rank.
 *
 * Requires and keeps the loops and uniformity. It removes what it makes unused. */
#include "ir/type.h"
#include "opt/optimizer.h"

enum { MOST_NODES = 4 };

/* The terms that are fixed across the trips, those that are the same across a wave, and the rest. What the
 * driver knows goes with the second kind, so that indices which differ by a constant share a register. */
enum { FIXED, UNIFORM, REST, PART_COUNT };

/* A value, as the sum of up to three others. */
typedef struct {
    Instruction *part[PART_COUNT];
} Sum;

/* Each expression is taken apart twice: to weigh it, and if that pays to build the parts. */
typedef struct {
    Optimizer *optimizer;
    LoopNest *nest;
    Instructions values; /* those of the nest so far, with the new ones */
    Instruction *root;
    uint32_t loop;   /* around the root */
    uint32_t anchor; /* of the root */
    uint32_t nodes;
    bool builds;
    bool has_split;
    bool has_varying_fixed_term;
    int32_t gain; /* in the lanes' work on each trip */
} Splitter;

static inline bool is_node(const Instruction *value) {
    const uint32_t opcode = value->opcode;
    return (opcode == OpIAdd || opcode == OpIMul || opcode == OpISub || opcode == OpShiftLeftLogical) &&
           value->type->opcode == OpTypeInt && !(value->flags & FLAGS_DECORATIONS);
}

static inline Variation variation(const Splitter *splitter, Instruction *value) {
    return variation_of(&splitter->optimizer->analyses.uniformity, value);
}

static inline bool is_fixed(const Splitter *splitter, const Instruction *value) {
    return anchor_from(splitter->nest, value, splitter->loop) < splitter->anchor;
}

/* A product with a constant is a shift, or else its operands are short, as often as not. */
static int32_t work_of(const Splitter *splitter, uint32_t opcode, const Instruction *right) {
    const int32_t work = costs_of(splitter->optimizer)->work[opcode_row(opcode).work];
    return opcode == OpIMul && !is_global(right) ? 2 * work : work;
}

/* While weighing, the result only says that there is one. */
static Instruction *compute(Splitter *splitter, uint32_t part, uint32_t opcode, Instruction *left,
                            const Instruction *right) {
    splitter->gain -= part == REST ? work_of(splitter, opcode, right) : 0;
    if (!splitter->builds)
        return left;
    Module *const module = splitter->optimizer->module;
    Instruction *const result = new_instruction(module, opcode, splitter->root->type, 2);
    set_value(result, 0, left);
    set_value(result, 1, right);
    result->effect = EFFECT_SAFE;
    result->location = splitter->root->location;
    add_before(splitter->nest, module->context, result, splitter->root);
    judge_new_value(&splitter->optimizer->analyses.uniformity, module->context, result,
                    splitter->nest->loops.items[splitter->loop].region);
    PUSH(module->context, splitter->values, result);
    return result;
}

/* A sum or difference, either side of which may be absent. WGSL cannot negate an unsigned integer. */
static Instruction *combine(Splitter *splitter, uint32_t part, uint32_t opcode, Instruction *left,
                            Instruction *right) {
    if (!right || (!left && opcode == OpIAdd))
        return left ? left : right;
    return compute(splitter, part, opcode,
                   left ? left : splat_constant(splitter->optimizer->module, splitter->root->type, 0), right);
}

/* What a product or a shift multiplies by, if its other operand can be scaled term by term; or NULL. A term
 * may differ from the result in signedness, which translators allow in a product but not in a shift. */
static Instruction *factor_of(const Splitter *splitter, const Instruction *node) {
    uint32_t bits;
    if (node->opcode == OpShiftLeftLogical)
        return constant_index(value_at(node, 1), &bits) && bits < literal_at(node->type, 0) && bits < 64
                   ? splat_constant(splitter->optimizer->module, node->type, UINT64_C(1) << bits)
                   : NULL;
    for (uint32_t side = 2; side--;)
        if (is_fixed(splitter, value_at(node, side)) && variation(splitter, value_at(node, side)) != VARYING)
            return value_at(node, side);
    return NULL;
}

/* `dies` says whether all the users of the value will be gone. */
static Sum split(Splitter *splitter, Instruction *value, bool dies) {
    const Variation varies = variation(splitter, value);
    Sum sum = {0};
    if (varies != SAME_ALWAYS && is_fixed(splitter, value)) {
        splitter->has_varying_fixed_term |= varies == VARYING;
        sum.part[FIXED] = value;
        return sum;
    }
    const bool is_open = varies == VARYING && is_node(value) && splitter->nodes < MOST_NODES &&
                         encloses(splitter->nest, standing_of(splitter->nest, value)->loop, splitter->loop);
    const bool scales = value->opcode == OpIMul || value->opcode == OpShiftLeftLogical;
    Instruction *const factor = is_open && scales ? factor_of(splitter, value) : NULL;
    if (!is_open || (scales && !factor)) {
        sum.part[varies == VARYING ? REST : UNIFORM] = value;
        return sum;
    }
    splitter->nodes++;
    const uint32_t scaled = value->opcode == OpIMul && factor == value_at(value, 0);
    Sum sides[2] = {0};
    for (uint32_t side = 0; side < 2; side++) {
        Instruction *const operand = value_at(value, side);
        if (!factor || side == scaled)
            sides[side] = split(splitter, operand, dies && standing_of(splitter->nest, operand)->uses == 1);
    }
    if (!sides[0].part[FIXED] && !sides[1].part[FIXED] && !sides[0].part[UNIFORM] && !sides[1].part[UNIFORM])
        return (Sum){.part[REST] = value};
    splitter->gain += dies ? work_of(splitter, value->opcode, value_at(value, 1)) : 0;
    for (uint32_t part = 0; part < PART_COUNT; part++) {
        Instruction *const term = sides[scaled].part[part];
        if (!factor)
            sum.part[part] = combine(splitter, part, value->opcode, term, sides[1].part[part]);
        else if (term)
            sum.part[part] = compute(splitter, part, OpIMul, term, factor);
    }

    return sum;
}

/* Gives the two operands of the last addition. False if there are not two. */
static bool rearrange(Splitter *splitter, Instruction **operands) {
    splitter->nodes = 0;
    splitter->gain = 0;
    splitter->has_varying_fixed_term = false;
    const Sum sum = split(splitter, splitter->root, true);
    Instruction *const *const part = sum.part;
    if (!part[FIXED] || !part[UNIFORM] || !part[REST]) {
        operands[0] = part[REST] ? part[REST] : part[FIXED];
        operands[1] = part[UNIFORM] ? part[UNIFORM] : part[REST] ? part[FIXED] : NULL;
    } else if (splitter->has_varying_fixed_term) {
        operands[0] = compute(splitter, REST, OpIAdd, part[REST], part[FIXED]);
        operands[1] = part[UNIFORM];
    } else {
        operands[0] = part[REST];
        operands[1] = compute(splitter, UNIFORM, OpIAdd, part[FIXED], part[UNIFORM]);
    }
    splitter->gain -= work_of(splitter, OpIAdd, NULL);
    return operands[0] && operands[1];
}

/* Takes away one use of a value, and removes a node that has lost its last. */
static void release(const Splitter *splitter, Instruction *value, uint32_t depth) {
    Standing *const standing = standing_of(splitter->nest, value);
    if (is_global(value) || --standing->uses || !is_node(value) || !standing->loop || !depth)
        return;
    take_out(splitter->nest, value);
    release(splitter, value_at(value, 0), depth - 1);
    release(splitter, value_at(value, 1), depth - 1);
    replace(value, NULL);
}

/* Whether a value is a node that mixes kinds of terms. Nothing is gained unless an operand of the root is. */
static inline bool is_mixed(const Splitter *splitter, Instruction *value) {
    if (!is_node(value) || variation(splitter, value) != VARYING || is_fixed(splitter, value))
        return false;
    for (uint32_t side = 0; side < 2; side++)
        if (variation(splitter, value_at(value, side)) != VARYING ||
            is_fixed(splitter, value_at(value, side)))
            return true;
    return false;
}

static NEVER_INLINE bool try_splitting(Splitter *splitter, Instruction *root) {
    const Standing *const standing = standing_of(splitter->nest, root);
    Instruction *operands[2];

    splitter->root = root;
    splitter->loop = standing->loop;
    splitter->anchor = standing->anchor;
    splitter->builds = false;
    if (!standing->anchor ||
        !(is_mixed(splitter, value_at(root, 0)) || is_mixed(splitter, value_at(root, 1))))
        return false;
    if (!rearrange(splitter, operands) || splitter->gain <= 0)
        return false;
    splitter->builds = true;
    if (!rearrange(splitter, operands))
        return false;
    Instruction *const old[] = {value_at(root, 0), value_at(root, 1)};
    root->opcode = OpIAdd;
    for (uint32_t side = 0; side < 2; side++) {
        set_value(root, side, operands[side]);
        standing_of(splitter->nest, operands[side])->uses++;
    }
    for (uint32_t side = 0; side < 2; side++)
        release(splitter, old[side], MOST_NODES);
    splitter->optimizer->counters[COUNT_SPLIT_SUMS]++;
    splitter->has_split = true;
    remark(splitter->optimizer, PASS_SPLIT_SUMS, splitter->nest->loops.items[splitter->loop].function, root,
           "split a sum, which saves %d operations on each trip", splitter->gain);
    return true;
}

/* A DebugValue of a node that is gone says that it is undefined. */
static void update_descriptions(const Splitter *splitter) {
    for (uint32_t number = 0; number < splitter->nest->descriptions.count; number++) {
        Instruction *const description = splitter->nest->descriptions.items[number];
        FOR_EACH_VALUE_OPERAND (index, description)
            if (value_at(description, index)->opcode == IrReplaced)
                set_value(description, index,
                          undefined_value(splitter->optimizer->module, value_at(description, index)->type));
    }
}

static inline void add_value(Splitter *splitter, Instruction *value);

/* The fixed ones among the new values from `first` on may split again, for a loop further out. */
static void split_further(Splitter *splitter, uint32_t first) {
    Instruction *parts[MOST_NODES * PART_COUNT + 1];
    const uint32_t count = splitter->values.count - first;
    const uint32_t anchor = splitter->anchor;
    for (uint32_t index = 0; index < count; index++)
        parts[index] = splitter->values.items[first + index];
    splitter->values.count = first;
    for (uint32_t index = 0; index < count; index++) {
        if (standing_of(splitter->nest, parts[index])->anchor < anchor)
            add_value(splitter, parts[index]);
        else
            PUSH(splitter->optimizer->module->context, splitter->values, parts[index]);
    }
}

static inline void add_value(Splitter *splitter, Instruction *value) {
    const uint32_t first = splitter->values.count;
    if (is_node(value) && variation(splitter, value) == VARYING && try_splitting(splitter, value))
        split_further(splitter, first);
    PUSH(splitter->optimizer->module->context, splitter->values, value);
}

Progress split_sums(Optimizer *optimizer) {
    LoopNest *const nest = &optimizer->analyses.nest;
    Splitter splitter = {.optimizer = optimizer, .nest = nest};
    RESERVE(optimizer->module->context, splitter.values, nest->values.count + nest->values.count / 4);
    for (uint32_t index = 0; index < nest->values.count; index++)
        add_value(&splitter, nest->values.items[index]);
    if (!splitter.has_split)
        return 0;
    nest->values = splitter.values;
    nest->values.count = 0;
    for (uint32_t index = 0; index < splitter.values.count; index++)
        if (splitter.values.items[index]->opcode != IrReplaced)
            nest->values.items[nest->values.count++] = splitter.values.items[index];
    update_descriptions(&splitter);
    return PROGRESS_OTHER;
}
