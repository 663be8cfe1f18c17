/* The forms that a lowered value takes in vector code, and what is known of its size. */
#include "codegen/simd/vectorizer.h"

SimdValue *simd_value(const Simd *simd, MirOperand operand) {
    return &simd->values[operand.value * simd->parts + (simd_parts_of(simd, operand) == 1 ? 0 : simd->part)];
}

SimdValue *simd_own_value(const Simd *simd, MirOperand operand) {
    return &simd->values[operand.value * simd->parts +
                         (simd_shape(simd, operand).kind == SHAPE_UNIFORM ? 0 : simd->part)];
}

/* What the current part's lane 0 has more than the one that was computed. */
static uint32_t offset_of(const Simd *simd, MirOperand operand) {
    return simd_parts_of(simd, operand) == 1
               ? lane_difference(simd_shape(simd, operand), simd_first_lane(simd), 0)
               : 0;
}

MirOperand simd_scalar(Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return mir_immediate(operand.value);
    SimdBuilder *const out = simd->out;
    SimdValue *const value = simd_value(simd, operand);
    if (!simd_is_at_hand(out, value->scalar))
        return simd_remember(out, &value->scalar, EMIT_WORD(out, SIMD_VFIRST, value->vector.operand));
    return simd_plus(out, value->scalar.operand, offset_of(simd, operand));
}

MirOperand simd_vector(Simd *simd, MirOperand operand) {
    SimdBuilder *const out = simd->out;
    if (operand.kind != MIR_VIRTUAL)
        return simd_splat(out, operand.value);
    SimdValue *const value = simd_value(simd, operand);
    const Shape shape = simd_shape(simd, operand);
    const bool is_shared = simd_parts_of(simd, operand) == 1;
    SimdKnown *const known = &simd_own_value(simd, operand)->vector;
    if (simd_is_at_hand(out, *known))
        return known->operand;
    const MirOperand base = value->scalar.operand;
    const uint32_t first = simd_first_lane(simd);
    uint32_t words[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        words[lane] = lane_difference(shape, first + lane, is_shared ? 0 : first) +
                      (base.kind == MIR_IMMEDIATE ? base.value : 0);
    return simd_remember(out, known,
                         base.kind == MIR_IMMEDIATE
                             ? simd_constant(out, words)
                             : simd_add_constant(out, EMIT_VECTOR(out, SIMD_VBROADCAST, base), words));
}

SimdDoubles simd_doubles(const Simd *simd, MirOperand operand) {
    const SimdValue *const value = simd_value(simd, operand);
    return (SimdDoubles){{value->vector.operand, value->second_half}};
}

MirOperand simd_as_defined(const Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return operand;
    const SimdValue *const value = simd_value(simd, operand);
    const SimdKnown defined = value->is_scalar ? value->scalar : value->vector;
    return simd_is_at_hand(simd->out, defined) ? defined.operand : mir_none();
}

bool simd_is_scalar(const Simd *simd, MirOperand operand) {
    return operand.kind != MIR_VIRTUAL || simd_value(simd, operand)->is_scalar;
}

/* A definition is at hand wherever the lowered value is. */
void simd_define(Simd *simd, MirOperand result, MirOperand value) {
    SimdValue *const defined = simd_value(simd, result);
    if (value.kind == MIR_VIRTUAL && mir_register(simd->out->function, value)->class == SIMD_VECTOR) {
        defined->vector = (SimdKnown){value, UINT32_MAX};
    } else {
        defined->scalar = (SimdKnown){value, UINT32_MAX};
        defined->is_scalar = true;
    }
}

void simd_define_doubles(Simd *simd, MirOperand result, SimdDoubles doubles) {
    simd_define(simd, result, doubles.halves[0]);
    simd_value(simd, result)->second_half = doubles.halves[1];
}

uint32_t simd_bits(const Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return 32;
    return operand.low_bits ? operand.low_bits : 8U << mir_register(simd->lowered, operand)->class;
}

uint32_t simd_largest(const Simd *simd, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL ? simd->facts[operand.value].largest : operand.value;
}

static uint64_t all_bits_up_to(uint64_t value) {
    return value ? UINT64_MAX >> (63 - highest_one(value)) : 0;
}

/* A bound on all 32 bits, which means nothing if it does not fit in them. */
static uint64_t bound(const Simd *simd, const MirInstruction *instruction, uint32_t invocations) {
    const MirOperand *const sources = instruction->sources;
    if (!instruction->source_count || simd_bits(simd, instruction->results[0]) != 32)
        return UINT32_MAX;
    const MirOperand last = sources[instruction->source_count - 1];
    const uint64_t left = simd_largest(simd, sources[instruction->opcode == MIR_SELECT]);
    const uint64_t right = simd_largest(simd, last);
    const bool is_constant = last.kind == MIR_IMMEDIATE;
    switch (instruction->opcode) {
    case MIR_BUILTIN: return sources[0].value == MIR_LOCAL_INDEX ? invocations - 1 : UINT32_MAX;
    case MIR_COPY: return left;
    case MIR_ADD: return left + right;
    case MIR_MUL: return left * right;
    case MIR_UMUL_HIGH: return left * right >> 32;
    case MIR_SHL: return right < 32 ? left << right : UINT32_MAX;
    case MIR_SHR: return is_constant ? left >> right % 32 : left;
    case MIR_SAR: return is_constant && left <= INT32_MAX ? left >> right % 32 : UINT32_MAX;
    case MIR_AND:
    case MIR_UMIN: return left < right ? left : right;
    case MIR_OR:
    case MIR_XOR: return all_bits_up_to(left | right);
    case MIR_SELECT:
    case MIR_UMAX: return left > right ? left : right;
    case MIR_ZEXT: return ((uint64_t)1 << simd_bits(simd, last)) - 1;
    case MIR_LOAD:
        return sources[MIR_BYTES].value < 4 ? (1U << 8 * sources[MIR_BYTES].value) - 1 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

static uint32_t ones_of(const Simd *simd, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL     ? simd->facts[operand.value].ones
           : operand.kind == MIR_IMMEDIATE ? operand.value
                                           : UINT32_MAX;
}

/* A bound for each bit, which tells the fields of a word apart. */
static uint32_t possible_bits(const Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    if (!instruction->source_count || simd_bits(simd, instruction->results[0]) != 32)
        return UINT32_MAX;
    const bool has_count = instruction->source_count == 2 && sources[1].kind == MIR_IMMEDIATE;
    switch (instruction->opcode) {
    case MIR_ZEXT: return ones_of(simd, sources[0]);
    case MIR_AND: return ones_of(simd, sources[0]) & ones_of(simd, sources[1]);
    case MIR_OR: return ones_of(simd, sources[0]) | ones_of(simd, sources[1]);
    case MIR_SHL: return has_count ? ones_of(simd, sources[0]) << sources[1].value % 32 : UINT32_MAX;
    case MIR_SHR: return has_count ? ones_of(simd, sources[0]) >> sources[1].value % 32 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

void simd_find_facts(Simd *simd, uint32_t invocations) {
    const MirFunction *const lowered = simd->lowered;
    simd->facts = NEW_ARRAY(lowered->context, SimdFacts, lowered->registers.count);
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    simd->facts[source->value].reads++;
            MIR_FOR_EACH_RESULT (result, instruction) {
                const uint64_t largest = bound(simd, instruction, invocations);
                const uint32_t ones = possible_bits(simd, instruction) & (uint32_t)all_bits_up_to(largest);
                simd->facts[result->value].ones = ones;
                simd->facts[result->value].largest = largest < ones ? (uint32_t)largest : ones;
            }
        }
}
