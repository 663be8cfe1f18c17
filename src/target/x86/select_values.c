/* The forms that a lowered value takes in selected code, and what is known of its size. */
#include "target/x86/selector.h"

X86Value *x86_value(const X86Selector *selector, MirOperand operand) {
    const uint32_t part = x86_shape(selector, operand).kind == SHAPE_UNIFORM ? 0 : selector->part;
    return &selector->values[operand.value * selector->parts + part];
}

static bool is_at_hand(const X86Selector *selector, X86Known known) {
    return known.operand.kind != MIR_NONE && selector->step < selector->uniformity.steps[known.step].end;
}

static MirOperand remember(const X86Selector *selector, X86Known *known, MirOperand operand) {
    if (!selector->is_aside)
        *known = (X86Known){operand, selector->step};
    return operand;
}

MirOperand x86_scalar(X86Selector *selector, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return mir_immediate(operand.value);
    X86Value *const value = x86_value(selector, operand);
    if (is_at_hand(selector, value->scalar))
        return value->scalar.operand;
    return remember(selector, &value->scalar, X86_WORD(selector, X86_VMOVD, value->vector.operand));
}

MirOperand x86_vector(X86Selector *selector, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return x86_splat(selector, operand.value);
    X86Value *const value = x86_value(selector, operand);
    if (is_at_hand(selector, value->vector))
        return value->vector.operand;
    const MirOperand base = value->scalar.operand;
    const uint32_t stride = x86_shape(selector, operand).stride;
    MirOperand vector = base.kind == MIR_IMMEDIATE ? x86_splat(selector, base.value)
                                                   : X86_VECTOR(selector, X86_BROADCAST, base);
    if (stride) {
        const MirOperand ramp = x86_ramp(selector, stride);
        vector = mir_is_immediate(base, 0) ? ramp : X86_VECTOR(selector, X86_VPADDD, vector, ramp);
    }
    return remember(selector, &value->vector, vector);
}

X86Doubles x86_doubles(const X86Selector *selector, MirOperand operand) {
    const X86Value *const value = x86_value(selector, operand);
    return (X86Doubles){{value->vector.operand, value->second_half}};
}

MirOperand x86_as_defined(const X86Selector *selector, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return operand;
    const X86Value *const value = x86_value(selector, operand);
    return value->is_scalar ? value->scalar.operand : value->vector.operand;
}

bool x86_is_scalar(const X86Selector *selector, MirOperand operand) {
    return operand.kind != MIR_VIRTUAL || x86_value(selector, operand)->is_scalar;
}

/* A definition is at hand wherever the lowered value is, so it counts as made in the first step. */
void x86_define(X86Selector *selector, MirOperand result, MirOperand value) {
    X86Value *const defined = x86_value(selector, result);
    if (value.kind == MIR_VIRTUAL && mir_register(selector->function, value)->class == X86_YMM) {
        defined->vector = (X86Known){value, 0};
    } else {
        defined->scalar = (X86Known){value, 0};
        defined->is_scalar = true;
    }
}

void x86_define_doubles(X86Selector *selector, MirOperand result, X86Doubles doubles) {
    x86_define(selector, result, doubles.halves[0]);
    x86_value(selector, result)->second_half = doubles.halves[1];
}

uint32_t x86_bits(const X86Selector *selector, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return 32;
    return operand.low_bits ? operand.low_bits : 8U << mir_register(selector->lowered, operand)->class;
}

uint32_t x86_largest(const X86Selector *selector, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL ? selector->facts[operand.value].largest : operand.value;
}

static uint64_t all_bits_up_to(uint64_t value) {
    return value ? UINT64_MAX >> (63 - highest_one(value)) : 0;
}

/* A bound on all 32 bits, which means nothing if it does not fit in them. */
static uint64_t bound(const X86Selector *selector, const MirInstruction *instruction, uint32_t invocations) {
    const MirOperand *const sources = instruction->sources;
    if (!instruction->source_count || x86_bits(selector, instruction->results[0]) != 32)
        return UINT32_MAX;
    const MirOperand last = sources[instruction->source_count - 1];
    const uint64_t left = x86_largest(selector, sources[instruction->opcode == MIR_SELECT]);
    const uint64_t right = x86_largest(selector, last);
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
    case MIR_ZEXT: return ((uint64_t)1 << x86_bits(selector, last)) - 1;
    case MIR_LOAD:
        return sources[MIR_BYTES].value < 4 ? (1U << 8 * sources[MIR_BYTES].value) - 1 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

void x86_find_facts(X86Selector *selector, uint32_t invocations) {
    const MirFunction *const lowered = selector->lowered;
    selector->facts = NEW_ARRAY(selector->context, X86Facts, lowered->registers.count);
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    selector->facts[source->value].is_read = true;
            MIR_FOR_EACH_RESULT (result, instruction) {
                const uint64_t largest = bound(selector, instruction, invocations);
                selector->facts[result->value].largest =
                    largest < UINT32_MAX ? (uint32_t)largest : UINT32_MAX;
            }
        }
}
