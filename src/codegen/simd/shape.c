/* The shape of an instruction's result, from those of its sources.
 *
 * Sums and multiples keep any pattern. Whatever looks at single bits keeps one only where the offsets do not
 * carry into the part that is unknown; where they might, it goes on with smaller clusters. */
#include "codegen/simd/shape.h"

#include "mir/evaluate.h"
#include "mir/target.h"

static const Shape varying = {SHAPE_VARYING, .cluster = 1};

/* A word for each lane. */
typedef uint32_t Lanes[SHAPE_MOST_LANES];

/* One rule at work. Where no source has offsets, the first lane stands for all. */
typedef struct {
    Context *context;
    LaneGroup group;
    uint32_t count; /* of lanes */
    uint32_t cluster;
} Rule;

static uint32_t least(uint32_t left, uint32_t right) {
    return left < right ? left : right;
}

static uint32_t zeros_in(uint32_t word) {
    return word ? lowest_one(word) : SHAPE_WORD_BITS;
}

static uint32_t low_mask(uint32_t bits) {
    return bits < SHAPE_WORD_BITS ? (1U << bits) - 1 : UINT32_MAX;
}

static Rule start_rule(Context *context, LaneGroup group, Shape left, Shape right) {
    return (Rule){context, group, left.offsets || right.offsets ? lanes_of_group(group) : 1,
                  least(left.cluster, right.cluster)};
}

static void spread(const Rule *rule, Shape shape, Lanes lanes) {
    for (uint32_t lane = 0; lane < rule->count; lane++)
        lanes[lane] = known_part(shape, lane);
}

/* The largest cluster, up to the rule's, within which the lanes have the same bits under `mask`. */
static uint32_t steady_cluster(const Rule *rule, const uint32_t *lanes, uint32_t mask) {
    uint32_t cluster = rule->cluster;
    for (uint32_t lane = 1; lane < rule->count; lane++)
        if ((lanes[lane] ^ lanes[lane - 1]) & mask)
            cluster = least(cluster, lane & -lane);
    return cluster;
}

/* The shape whose known part is `lanes`. What a cluster's first lane has above the known bits goes into its
 * unknown number, so that equal shapes look equal. */
static Shape conclude(Rule rule, uint32_t known_bits, uint32_t *lanes) {
    const uint32_t all = lanes_of_group(rule.group);
    known_bits = least(known_bits, SHAPE_WORD_BITS);
    if (known_bits == SHAPE_WORD_BITS)
        rule.cluster = all;
    if (rule.cluster == 1)
        return varying;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every rule has a first lane
    const uint32_t constant = lanes[0] & low_mask(known_bits);
    uint32_t excess = 0, any = 0;
    for (uint32_t lane = 0; lane < rule.count; lane++) {
        excess = lane & (rule.cluster - 1) ? excess : lanes[lane] & ~low_mask(known_bits);
        any |= lanes[lane] -= excess + constant;
    }
    const uint32_t agreed = steady_cluster(&rule, lanes, UINT32_MAX);
    const uint32_t part = 1U << rule.group.lane_bits;
    const ShapeKind kind = agreed == all          ? SHAPE_UNIFORM
                           : agreed >= part       ? SHAPE_AGREED
                           : rule.cluster >= part ? SHAPE_PATTERNED
                                                  : SHAPE_VARYING;
    const size_t size = all * sizeof *lanes;
    return (Shape){(uint8_t)kind, (uint8_t)rule.cluster, (uint8_t)known_bits, constant,
                   any ? memcpy(allocate(rule.context, size), lanes, size) : NULL};
}

/* The same in each cluster, with so many low bits clear. */
static Shape alike(Rule rule, uint32_t zeros) {
    rule.count = 1;
    return conclude(rule, zeros, (uint32_t[1]){0});
}

/* The largest cluster whose lanes all have one value. */
static uint32_t agreeing_lanes(LaneGroup group, Shape shape) {
    const Rule rule = start_rule(NULL, group, shape, shape);
    return shape.offsets ? steady_cluster(&rule, shape.offsets, UINT32_MAX) : shape.cluster;
}

Shape forget_bits(Context *context, LaneGroup group, Shape shape, uint32_t bits) {
    if (shape.known_bits <= bits)
        return shape;
    const Rule rule = start_rule(context, group, shape, shape);
    Lanes lanes;
    spread(&rule, shape, lanes);
    return conclude(rule, bits, lanes);
}

uint32_t low_zeros(LaneGroup group, Shape shape) {
    uint32_t ones = shape.constant;
    for (uint32_t lane = 1; shape.offsets && lane < lanes_of_group(group); lane++)
        ones |= shape.offsets[lane];
    return least(shape.known_bits, zeros_in(ones));
}

Shape meet_shapes(Context *context, LaneGroup group, Shape left, Shape right) {
    if (left.kind == SHAPE_UNKNOWN || right.kind == SHAPE_UNKNOWN)
        return left.kind == SHAPE_UNKNOWN ? right : left;
    Rule rule = start_rule(context, group, left, right);
    if (rule.cluster == 1)
        return varying;
    Lanes lanes = {0};
    uint32_t differences = 0;
    for (uint32_t lane = 0; lane < rule.count; lane++)
        differences |= lanes[lane] = known_part(left, lane) - known_part(right, lane);
    rule.cluster = steady_cluster(&rule, lanes, UINT32_MAX);
    const uint32_t known_bits = least(least(left.known_bits, right.known_bits), zeros_in(differences));
    if (rule.cluster == left.cluster && known_bits == left.known_bits)
        return left;
    spread(&rule, left, lanes);
    return conclude(rule, known_bits, lanes);
}

/* ---- Integers ---- */

/* An operation on two integers, and the known part of each. */
typedef struct {
    Rule rule;
    uint32_t opcode;
    Shape left, right;
    uint32_t known_bits; /* of both */
    Lanes lefts, rights;
} Operation;

/* Keeps to clusters in which neither source carries out of its low `bits`, and drops what is above those. */
static void forbid_carries(Operation *operation, uint32_t bits) {
    Rule *const rule = &operation->rule;
    rule->cluster = steady_cluster(rule, operation->lefts, ~low_mask(bits));
    rule->cluster = steady_cluster(rule, operation->rights, ~low_mask(bits));
    for (uint32_t lane = 0; lane < rule->count; lane++) {
        operation->lefts[lane] &= low_mask(bits);
        operation->rights[lane] &= low_mask(bits);
    }
}

static uint32_t *evaluate_lanes(Operation *operation) {
    for (uint32_t lane = 0; lane < operation->rule.count; lane++)
        operation->lefts[lane] =
            evaluate_integers(operation->opcode, operation->lefts[lane], operation->rights[lane]).value;
    return operation->lefts;
}

/* Where nothing else is known, lanes with the same sources have the same result. */
static Shape opaque(Operation *operation, uint32_t zeros) {
    operation->rule.cluster = steady_cluster(&operation->rule, operation->lefts, UINT32_MAX);
    operation->rule.cluster = steady_cluster(&operation->rule, operation->rights, UINT32_MAX);
    return alike(operation->rule, zeros);
}

static Shape product(Operation *operation) {
    const LaneGroup group = operation->rule.group;
    const bool is_shift = operation->opcode == MIR_SHL;
    if (!is_constant_shape(operation->right))
        return opaque(operation, low_zeros(group, operation->left) +
                                     (is_shift ? 0 : low_zeros(group, operation->right)));
    const uint32_t factor = operation->right.constant;
    return conclude(operation->rule,
                    operation->left.known_bits + (is_shift ? factor % SHAPE_WORD_BITS : zeros_in(factor)),
                    evaluate_lanes(operation));
}

static Shape shifted_right(Operation *operation) {
    if (!is_constant_shape(operation->right))
        return opaque(operation, 0);
    const uint32_t count = operation->right.constant % SHAPE_WORD_BITS, bits = operation->known_bits;
    forbid_carries(operation, bits);
    for (uint32_t lane = 0; lane < operation->rule.count; lane++)
        operation->lefts[lane] >>= count;
    return conclude(operation->rule, bits > count ? bits - count : 0, operation->lefts);
}

static Shape bitwise(Operation *operation) {
    const uint32_t bits = operation->known_bits, high = ~low_mask(bits);
    const bool is_and = operation->opcode == MIR_AND;
    /* Of a known source: the high bits that it may have set, and those that it may change. */
    uint32_t ones = UINT32_MAX, changed = UINT32_MAX;
    if (is_known(operation->right)) {
        ones = changed = 0;
        for (uint32_t lane = 0; lane < operation->rule.count; lane++) {
            ones |= operation->rights[lane] & high;
            changed |= (is_and ? ~operation->rights[lane] : operation->rights[lane]) & high;
        }
    }
    if (changed && (ones || !is_and))
        forbid_carries(operation, bits);
    return conclude(operation->rule, is_and && is_known(operation->right) ? zeros_in(ones) : bits,
                    evaluate_lanes(operation));
}

/* The unknown parts decide a comparison for a whole cluster, unless they are equal. */
static Shape comparison(Operation *operation) {
    forbid_carries(operation, operation->known_bits);
    operation->rule.cluster = steady_cluster(&operation->rule, evaluate_lanes(operation), UINT32_MAX);
    return alike(operation->rule, 0);
}

/* A multiple of a power of two divides alike all that differs only below that power. */
static Shape quotient(Operation *operation) {
    forbid_carries(operation,
                   least(operation->known_bits, low_zeros(operation->rule.group, operation->right)));
    return alike(operation->rule, 0);
}

static Shape selection(Context *context, LaneGroup group, const Shape sources[3]) {
    const Shape condition = sources[0];
    if (is_constant_shape(condition))
        return sources[condition.constant ? 1 : 2];
    Rule rule = {context, group, lanes_of_group(group), lanes_of_group(group)};
    Lanes lanes;
    if (is_known(condition) && is_known(sources[1]) && is_known(sources[2])) {
        for (uint32_t lane = 0; lane < rule.count; lane++)
            lanes[lane] = known_part(sources[known_part(condition, lane) ? 1 : 2], lane);
        return conclude(rule, SHAPE_WORD_BITS, lanes);
    }
    const Shape either = meet_shapes(context, group, sources[1], sources[2]);
    rule.cluster = agreeing_lanes(group, condition);
    if (either.cluster <= rule.cluster)
        return either;
    spread(&rule, either, lanes);
    return conclude(rule, either.known_bits, lanes);
}

Shape integer_shape(Context *context, LaneGroup group, uint32_t opcode, const Shape sources[3]) {
    if (opcode == MIR_SELECT)
        return selection(context, group, sources);
    const bool swap = is_known(sources[0]) && mir_shared_opcodes[opcode].properties & MIR_COMMUTATIVE;
    Operation operation;
    operation.opcode = opcode;
    operation.left = sources[swap];
    operation.right = sources[!swap];
    operation.rule = start_rule(context, group, operation.left, operation.right);
    if (operation.rule.cluster == 1)
        return varying;
    operation.known_bits = least(operation.left.known_bits, operation.right.known_bits);
    spread(&operation.rule, operation.left, operation.lefts);
    spread(&operation.rule, operation.right, operation.rights);
    if (operation.known_bits == SHAPE_WORD_BITS || opcode == MIR_ADD || opcode == MIR_SUB)
        return conclude(operation.rule, operation.known_bits, evaluate_lanes(&operation));
    switch (opcode) {
    case MIR_MUL:
    case MIR_SHL: return product(&operation);
    case MIR_SHR:
    case MIR_SAR: return shifted_right(&operation);
    case MIR_AND:
    case MIR_OR:
    case MIR_XOR: return bitwise(&operation);
    case MIR_EQ:
    case MIR_NE:
    case MIR_SLT:
    case MIR_SLE:
    case MIR_ULT:
    case MIR_ULE: return comparison(&operation);
    case MIR_UDIV: return quotient(&operation);
    default: return opaque(&operation, 0);
    }
}

/* ---- Any instruction ---- */

bool has_integer_rule(const MirFunction *function, const MirInstruction *instruction) {
    const MirRegister *const result = mir_register(function, instruction->results[0]);
    return result->class <= MIR_B32 && result->count == 1 &&
           (instruction->opcode == MIR_SELECT ||
            (instruction->source_count == 2 && evaluate_integers(instruction->opcode, 0, 0).kind));
}

static Shape local_index(Context *context, LaneGroup group) {
    const Rule rule = {context, group, lanes_of_group(group), lanes_of_group(group)};
    Lanes lanes;
    for (uint32_t lane = 0; lane < rule.count; lane++)
        lanes[lane] = lane;
    return conclude(rule, group.is_workgroup ? SHAPE_WORD_BITS : lowest_one(rule.count), lanes);
}

/* An undefined source is any one value. */
static Shape defined(LaneGroup group, Shape shape) {
    return shape.kind == SHAPE_UNKNOWN ? uniform_shape(group, 0) : shape;
}

Shape result_shape(const MirFunction *function, LaneGroup group, const Shape *shapes,
                   const MirInstruction *instruction) {
    Context *const context = function->context;
    const MirOperand *const sources = instruction->sources;
    Shape given[3] = {0};
    for (uint32_t index = 0; index < least(instruction->source_count, COUNT_OF(given)); index++)
        given[index] = defined(group, shape_among(shapes, group, sources[index]));
    Rule rule = {context, group, .cluster = lanes_of_group(group)};
    switch (instruction->opcode) {
    case MIR_UNDEF:
    case MIR_BALLOT:
    case MIR_FIRST_LANE: return uniform_shape(group, 0);
    case MIR_BUILTIN:
        return sources[0].value == MIR_LOCAL_INDEX ? local_index(context, group) : uniform_shape(group, 0);
    case MIR_SHUFFLE:
        if (given[0].kind == SHAPE_UNIFORM || given[1].kind == SHAPE_UNIFORM)
            return uniform_shape(group, 0);
        rule.cluster = agreeing_lanes(group, given[1]);
        return lanes_agree(given[1]) ? alike(rule, 0) : varying;
    case MIR_IF_ACTIVE:
    case MIR_ATOMIC:
    case MIR_INSERT:
    case MIR_EXTRACT: return varying;
    case MIR_COPY: return given[0];
    case MIR_ZEXT: {
        const uint32_t bits = sources[0].low_bits ? sources[0].low_bits
                              : sources[0].kind == MIR_VIRTUAL
                                  ? 8U << mir_register(function, sources[0])->class
                                  : SHAPE_WORD_BITS;
        given[1] = shape_among(shapes, group, mir_immediate(low_mask(bits)));
        return integer_shape(context, group, MIR_AND, given);
    }
    default: break;
    }
    if (has_integer_rule(function, instruction))
        return integer_shape(context, group, instruction->opcode, given);
    MIR_FOR_EACH_SOURCE (source, instruction)
        rule.cluster =
            least(rule.cluster, agreeing_lanes(group, defined(group, shape_among(shapes, group, *source))));
    /* A gather leaves out the lanes that are not active. */
    const bool is_pure = mir_shared_opcodes[instruction->opcode].properties & MIR_PURE;
    return is_pure || rule.cluster >> group.lane_bits ? alike(rule, 0) : varying;
}
