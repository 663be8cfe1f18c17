#include "analysis/induction.h"

/* A phi's place among the arguments of the exits to a loop's body, or 0 if it is not one of that label's. */
static uint32_t place_in_header(const Instruction *region, const Instruction *value) {
    uint32_t place = FIRST_ARGUMENT;
    if (value->opcode != OpPhi)
        return 0;
    FOR_EACH_PHI (phi, block_at(region, LOOP_BODY)) {
        if (phi == value)
            return place;
        place++;
    }
    return 0;
}

bool find_induction(const LoopNest *nest, uint32_t loop, Instruction *value, Induction *induction) {
    const Instruction *const region = nest->loops.items[loop].region;
    const uint32_t place = place_in_header(region, value);
    const Instruction *const back = place && value->type->opcode == OpTypeInt ? back_edge(region) : NULL;
    Instruction *const next = back ? value_at(back, place) : NULL;
    if (!next || (next->opcode != OpIAdd && next->opcode != OpISub))
        return false;
    const bool is_second = next->opcode == OpIAdd && value_at(next, 1) == value;
    *induction = (Induction){value, value_at(block_at(region, LOOP_ENTRY)->next, place),
                             value_at(next, !is_second), next};
    return value_at(next, is_second) == value && can_bring_out(nest, induction->step, loop);
}

bool find_bound(const LoopNest *nest, uint32_t loop, Bound *bound) {
    const Instruction *const region = nest->loops.items[loop].region;
    const LoopTest test = find_test(region, (LoopTest){0});
    Instruction *const comparison = test.region ? value_at(test.region, REGION_CONDITION) : NULL;
    if (!comparison || !is_kind(comparison->opcode, KINDS_COMPARISON))
        return false;
    for (uint32_t side = 0; side < 2; side++) {
        const uint32_t place = place_in_header(region, value_at(comparison, side));
        if (!place || anchor_from(nest, value_at(comparison, !side), loop) == loop)
            continue;
        *bound = (Bound){test, comparison, value_at(comparison, side),
                         value_at(block_at(region, LOOP_ENTRY)->next, place), value_at(comparison, !side)};
        return true;
    }
    return false;
}
