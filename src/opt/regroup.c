/* regroup: with fast math, products are grouped so that there is less to compute.
 *
 *     (A * B) * v      =>   A * (B * v)      unless the matrix is wanted too, or for many vectors
 *     (v * s) * t      =>   v * (s * t)      where s and t are scalars, or uniform
 *     x / d, y / d     =>   r = 1 / d; x * r, y * r
 *
 * Each instruction on the way must allow reassociation, which Invariant and NoContraction forbid. It requires
 * uniformity, and leaves it to the walk to share what comes out equal. */
#include "opt/fold/fold.h"

enum { MOST_CHAIN_DEPTH = 32, WANTED = 1 << 20 };

/* An instruction's `number` indexes these. */
typedef struct {
    Instruction *instruction;
    Instruction *previous;
    const Instruction *loop; /* the innermost one around it, or NULL */
    uint32_t uses;
    uint32_t divisions; /* by it */
    uint32_t vectors;   /* that a matrix multiplies; WANTED or more if it has any other use */
    uint32_t depth;     /* of the products in a matrix */
    bool dissolves;     /* into products with vectors */
} Item;

typedef struct {
    Builder builder;
    Optimizer *optimizer;
    VECTOR(Item) items;
} Regrouper;

/* Number 0 stands for all that is not in a block. */
static Item *item_of(const Regrouper *regrouper, const Instruction *value) {
    const bool is_listed = !is_global(value) && value->number < regrouper->items.count &&
                           regrouper->items.items[value->number].instruction == value;
    return &regrouper->items.items[is_listed ? value->number : 0];
}

static bool is_free(const Regrouper *regrouper, const Instruction *instruction, uint32_t opcode) {
    return is_plainly(instruction, opcode) && has_shape(instruction->type) &&
           float_freedom(regrouper->optimizer, instruction) == FLOATS_REASSOCIATE;
}

static void list_block(Regrouper *regrouper, Instruction *block, const Instruction *loop) {
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        if (instruction->effect == EFFECT_DEBUG)
            continue;
        Item item = {instruction, previous, .loop = loop};
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Item *const used = item_of(regrouper, value_at(instruction, index));
            used->uses++;
            used->divisions += index == 1 && is_free(regrouper, instruction, OpFDiv);
            if (instruction->opcode == OpMatrixTimesMatrix && used->depth >= item.depth)
                item.depth = used->depth + 1;
        }
        instruction->number = regrouper->items.count;
        PUSH(regrouper->optimizer->scratch, regrouper->items, item);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                list_block(regrouper, block_at(instruction, index),
                           instruction->opcode == IrLoop ? instruction : loop);
    }
}

/* ---- Chains of matrices ---- */

static bool multiplies_vector(const Regrouper *regrouper, const Instruction *instruction) {
    return is_free(regrouper, instruction, OpMatrixTimesVector) ||
           is_free(regrouper, instruction, OpVectorTimesMatrix);
}

static bool pays_to_dissolve(const Regrouper *regrouper, const Item *item) {
    const Instruction *const product = item->instruction;
    if (!is_free(regrouper, product, OpMatrixTimesMatrix) || item->vectors >= WANTED ||
        item->depth > MOST_CHAIN_DEPTH)
        return false;
    const uint32_t whole = component_count(product->type);
    const uint32_t apart =
        component_count(value_at(product, 0)->type) + component_count(value_at(product, 1)->type);
    return item->vectors * apart < whole * (member_count(value_at(product, 0)->type) + item->vectors);
}

/* Users come first. A matrix that was made before a loop is not taken into it. */
static void plan_chains(const Regrouper *regrouper) {
    for (Item *item = &LAST(regrouper->items); item != regrouper->items.items; item--) {
        const Instruction *const instruction = item->instruction;
        item->dissolves = pays_to_dissolve(regrouper, item);
        const uint32_t vectors = item->dissolves                             ? item->vectors
                                 : multiplies_vector(regrouper, instruction) ? 1
                                                                             : WANTED;
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Item *const used = item_of(regrouper, value_at(instruction, index));
            if (used->vectors < WANTED)
                used->vectors += used->loop == item->loop ? vectors : WANTED;
        }
    }
}

static Instruction *multiply(Regrouper *regrouper, const Instruction *matrix, const Instruction *vector,
                             bool is_on_left) {
    Builder *const builder = &regrouper->builder;
    if (item_of(regrouper, matrix)->dissolves) {
        look_through(builder, matrix);
        vector = multiply(regrouper, value_at(matrix, is_on_left), vector, is_on_left);
        return multiply(regrouper, value_at(matrix, !is_on_left), vector, is_on_left);
    }
    Instruction *const column = value_at(matrix->type, 0);
    if (is_on_left)
        return build_binary(builder, OpMatrixTimesVector, column, matrix, vector);
    return build_binary(builder, OpVectorTimesMatrix,
                        vector_type(builder->module, lane_type(column), member_count(matrix->type)), vector,
                        matrix);
}

static Instruction *regroup_chain(Regrouper *regrouper, const Instruction *product) {
    const bool is_on_left = product->opcode == OpMatrixTimesVector;
    const Instruction *const matrix = value_at(product, !is_on_left);
    return item_of(regrouper, matrix)->dissolves
               ? multiply(regrouper, matrix, value_at(product, is_on_left), is_on_left)
               : NULL;
}

/* ---- Factors and divisors ---- */

static bool is_product(const Regrouper *regrouper, const Instruction *value) {
    return is_free(regrouper, value, OpFMul) || is_free(regrouper, value, OpVectorTimesScalar);
}

static Instruction *build_product(Builder *builder, const Instruction *left, const Instruction *right) {
    if (left->type == right->type)
        return build_binary(builder, OpFMul, left->type, left, right);
    const Instruction *const vector = is_vector(left->type) ? left : right;
    return build_binary(builder, OpVectorTimesScalar, vector->type, vector, vector == left ? right : left);
}

/* What multiplying two factors costs, in halves: a uniform product may be made once for many invocations. */
static uint32_t weight_of(const Regrouper *regrouper, const Instruction *left, const Instruction *right) {
    const Uniformity *const uniformity = &regrouper->optimizer->analyses.uniformity;
    const bool varies =
        variation_of(uniformity, left) == VARYING || variation_of(uniformity, right) == VARYING;
    return lane_count((is_vector(left->type) ? left : right)->type) * (varies ? 2 : 1);
}

static Instruction *regroup_factors(Regrouper *regrouper, const Item *item) {
    for (uint32_t side = 0; side < 2; side++) {
        const Instruction *const inner = value_at(item->instruction, side);
        const Instruction *const third = value_at(item->instruction, !side);
        const Item *const inner_item = item_of(regrouper, inner);
        if (!is_product(regrouper, inner) || inner_item->uses != 1 || inner_item->loop != item->loop)
            continue;
        const uint32_t before = weight_of(regrouper, value_at(inner, 0), value_at(inner, 1));
        for (uint32_t taken = 0; taken < 2; taken++) {
            if (weight_of(regrouper, value_at(inner, taken), third) >= before)
                continue;
            look_through(&regrouper->builder, inner);
            const Instruction *const grouped =
                build_product(&regrouper->builder, value_at(inner, taken), third);
            return build_product(&regrouper->builder, value_at(inner, !taken), grouped);
        }
    }
    return NULL;
}

static Instruction *share_reciprocal(Regrouper *regrouper, const Instruction *quotient) {
    Builder *const builder = &regrouper->builder;
    const Instruction *divisor = value_at(quotient, 1);
    if (splatted(divisor))
        divisor = splatted(divisor);
    else if (item_of(regrouper, divisor) == regrouper->items.items
                 ? !is_constant(divisor)
                 : item_of(regrouper, divisor)->divisions < 2)
        return NULL;
    const uint64_t bits = float_to_bits(1.0, literal_at(lane_type(divisor->type), 0));
    if (is_splat(value_at(quotient, 0), bits))
        return NULL;
    const Instruction *const one = splat_constant(builder->module, divisor->type, bits);
    return build_product(builder, value_at(quotient, 0),
                         build_binary(builder, OpFDiv, divisor->type, one, divisor));
}

/* An instruction takes over the last product that was built for it, which is left unused. */
static bool regroup_item(Regrouper *regrouper, const Item *item) {
    Instruction *const instruction = item->instruction;
    Builder *const builder = &regrouper->builder;
    builder->tail = item->previous;
    builder->location = instruction->location;
    builder->flags = instruction->flags & FLAG_RELAXED_PRECISION;
    const Instruction *const result =
        multiplies_vector(regrouper, instruction) ? regroup_chain(regrouper, instruction)
        : is_product(regrouper, instruction)      ? regroup_factors(regrouper, item)
        : is_free(regrouper, instruction, OpFDiv) ? share_reciprocal(regrouper, instruction)
                                                  : NULL;
    if (!result)
        return false;
    instruction->opcode = result->opcode;
    instruction->flags = result->flags;
    memcpy(instruction->operands, result->operands, 2 * sizeof(Operand));
    return true;
}

Progress regroup(Optimizer *optimizer, Function *function) {
    Regrouper regrouper = {.builder = {.optimizer = optimizer, .module = optimizer->module},
                           .optimizer = optimizer};
    PUSH(optimizer->scratch, regrouper.items, (Item){0});
    list_block(&regrouper, function->body, NULL);
    plan_chains(&regrouper);
    uint32_t count = 0;
    for (uint32_t index = 1; index < regrouper.items.count; index++)
        count += regroup_item(&regrouper, &regrouper.items.items[index]);
    if (!count)
        return 0;
    optimizer->counters[COUNT_REGROUPED] += count;
    remark(optimizer, PASS_REGROUP, function, function->definition, "regrouped %u products and quotients",
           count);
    return PROGRESS_SIMPLER | PROGRESS_UNUSED;
}
