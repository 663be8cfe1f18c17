/* reduce-strength: a product of an induction variable and what no trip changes becomes an induction variable
 * itself, and any other product with a power of two a shift. Integers wrap, so each result keeps every bit.
 *
 *     for (i = a; i < n; i += s) use i * k   =>   for (i = a, p = a * k; i < n; i += s, p += s * k) use p
 *
 * After Allen, Cocke and Kennedy, "Reduction of Operator Strength" (1981). Requires the loops. */
#include "analysis/induction.h"
#include "ir/type.h"
#include "opt/optimizer.h"

/* Each takes a register, and an argument of the back edge. */
enum { MOST_NEW_PHIS = 8 };

static bool is_plain_product(const Instruction *value) {
    return value->opcode == OpIMul && has_shape(value->type) &&
           !(value->flags & FLAGS_DECORATIONS & ~FLAGS_NO_WRAP);
}

/* Puts `left opcode right`, with the type and the location of `model`, before `place`. */
static Instruction *add_like(Optimizer *optimizer, const Instruction *model, uint32_t opcode,
                             const Instruction *left, const Instruction *right, Instruction *place) {
    Instruction *const value = new_instruction(optimizer->module, opcode, model->type, 2);
    set_value(value, 0, left);
    set_value(value, 1, right);
    value->effect = EFFECT_SAFE;
    value->location = model->location;
    add_before(&optimizer->analyses.nest, optimizer->module->context, value, place);
    return value;
}

/* The product becomes a copy of the new phi, which the walk folds. */
static void add_induction(Optimizer *optimizer, Instruction *product, Instruction *factor, uint32_t loop,
                          Induction induction) {
    Module *const module = optimizer->module;
    LoopNest *const nest = &optimizer->analyses.nest;
    Instruction *const region = nest->loops.items[loop].region;
    Instruction *const body = block_at(region, LOOP_BODY);
    Instruction *const back = back_edge(region);
    bring_out(nest, module, factor, loop);
    bring_out(nest, module, induction.step, loop);
    const Instruction *const start = add_like(optimizer, product, OpIMul, induction.start, factor, region);
    const Instruction *const step = add_like(optimizer, product, OpIMul, induction.step, factor, region);
    Instruction *const phi = new_instruction(module, OpPhi, product->type, 0);
    add_before(nest, module->context, phi, last_phi(body)->next);
    const Instruction *const next =
        add_like(optimizer, product, induction.next->opcode, phi, step, induction.next);
    append_operand(module, block_at(region, LOOP_ENTRY)->next, value_operand(start));
    append_operand(module, back, value_operand(next));
    product->opcode = OpCopyObject;
    product->flags &= ~FLAGS_NO_WRAP;
    product->count = 1;
    set_value(product, 0, phi);
    remark(optimizer, PASS_REDUCE_STRENGTH, nest->loops.items[loop].function, product,
           "replaced a product by a sum that each trip adds to");
}

static uint32_t reduce_products(Optimizer *optimizer) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    uint8_t *const added = NEW_ARRAY(optimizer->scratch, uint8_t, nest->loops.count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < nest->values.count; index++) {
        Instruction *const product = nest->values.items[index];
        const uint32_t loop = standing_of(nest, product)->anchor;
        for (uint32_t side = 0; side < 2 && loop && is_plain_product(product) && added[loop] < MOST_NEW_PHIS;
             side++) {
            Instruction *const factor = value_at(product, !side);
            Induction induction;
            if (find_induction(nest, loop, value_at(product, side), &induction) &&
                can_bring_out(nest, factor, loop)) {
                add_induction(optimizer, product, factor, loop, induction);
                added[loop]++;
                count++;
            }
        }
    }
    return count;
}

/* Translators want a shift to have the signedness of what is shifted. */
static uint32_t make_shifts(Module *module, const Instruction *block) {
    uint32_t count = 0;
    FOR_EACH_INSTRUCTION (instruction, block) {
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            count += make_shifts(module, block_at(instruction, index));
        for (uint32_t side = 2; side-- && is_plain_product(instruction);) {
            uint64_t bits;
            if (!splat_bits(value_at(instruction, side), &bits) || bits < 2 || count_ones(bits) != 1 ||
                is_constant(value_at(instruction, !side)) ||
                value_at(instruction, !side)->type != instruction->type)
                continue;
            instruction->opcode = OpShiftLeftLogical;
            instruction->flags &= ~FLAGS_NO_WRAP;
            instruction->operands[0] = instruction->operands[!side];
            set_value(instruction, 1, splat_constant(module, instruction->type, lowest_one(bits)));
            count++;
        }
    }
    return count;
}

Progress reduce_strength(Optimizer *optimizer) {
    const uint32_t inductions = reduce_products(optimizer);
    uint32_t shifts = 0;
    for (uint32_t index = 0; index < optimizer->functions.count; index++)
        shifts += make_shifts(optimizer->module, optimizer->functions.items[index]->body);
    optimizer->counters[COUNT_NEW_INDUCTIONS] += inductions;
    optimizer->counters[COUNT_NEW_SHIFTS] += shifts;
    return inductions ? PROGRESS_SIMPLER : shifts ? PROGRESS_OTHER : 0;
}
