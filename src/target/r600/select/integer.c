/* Integer operations, with what follows from constants and known bits: bit fields, BFI and 24-bit products.
 * A rule gives MIR_NONE where it does not apply. */
#include "base/number.h"
#include "target/r600/select/selector.h"

enum { LOW_24_BITS = 0xFFFFFF, COUNT_BITS = 31 };

static uint32_t ones_up_to(uint64_t bound) {
    return bound >> 32 ? UINT32_MAX : bound ? UINT32_MAX >> (31 - highest_one(bound)) : 0;
}

static uint32_t result_ones(const R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b) {
    const uint64_t left = r600_ones(selector, a), right = r600_ones(selector, b);
    const bool is_known = b.kind == MIR_IMMEDIATE;
    switch (opcode) {
    case R600_ADD_INT: return left & right ? ones_up_to(left + right) : left | right;
    case R600_MUL_UINT24:
    case R600_MULLO_INT: return ones_up_to(left * right);
    case R600_MULHI_UINT: return ones_up_to(left * right >> 32);
    case R600_AND_INT: return left & right;
    case R600_OR_INT:
    case R600_XOR_INT:
    case R600_MIN_INT:
    case R600_MAX_INT:
    case R600_MAX_UINT: return left | right;
    case R600_MIN_UINT: return ones_up_to(left < right ? left : right);
    case R600_LSHL: return is_known ? (uint32_t)(left << right % 32) : UINT32_MAX;
    case R600_LSHR: return is_known ? left >> right % 32 : ones_up_to(left);
    case R600_ADDC_UINT:
    case R600_SUBB_UINT: return 1;
    default: return UINT32_MAX;
    }
}

MirOperand r600_field(R600Selector *selector, MirOperand word, MirOperand start, uint32_t width,
                      bool is_signed) {
    const uint32_t mask = (uint32_t)width_mask(width);
    uint32_t shift;
    if (start.kind == MIR_IMMEDIATE) {
        start.value %= 32;
        if (word.kind == MIR_IMMEDIATE) {
            const uint32_t bits = word.value >> start.value & mask;
            return mir_immediate(is_signed ? (uint32_t)sign_extend(bits, width) : bits);
        }
        if (start.value + width == 32 || r600_ones(selector, word) >> start.value <= mask >> is_signed)
            return r600_integer(selector, is_signed ? R600_ASHR : R600_LSHR, word, start);
        if (!start.value && !is_signed)
            return r600_with(selector, R600_AND_INT, word, mask);
        MirOperand wider;
        if (r600_match_constant(selector, word, R600_LSHR, &wider, &shift) &&
            start.value + shift + width <= 32)
            return r600_field(selector, wider, mir_immediate(start.value + shift), width, is_signed);
    }
    const MirOperand field =
        r600_alu(selector, is_signed ? R600_BFE_INT : R600_BFE_UINT, word, start, mir_immediate(width));
    return r600_bound(selector, field, is_signed ? UINT32_MAX : mask);
}

static MirOperand evaluate(R600Opcode opcode, uint32_t a, uint32_t b) {
    switch (opcode) {
    case R600_ADD_INT: return mir_immediate(a + b);
    case R600_MULLO_INT: return mir_immediate(a * b);
    case R600_AND_INT: return mir_immediate(a & b);
    case R600_OR_INT: return mir_immediate(a | b);
    case R600_XOR_INT: return mir_immediate(a ^ b);
    case R600_LSHL: return mir_immediate(a << b % 32);
    case R600_LSHR: return mir_immediate(a >> b % 32);
    default: return mir_none();
    }
}

static MirOperand mask_with(R600Selector *selector, MirOperand a, uint32_t mask) {
    static const R600Opcode comparisons[][2] = {{R600_SETE_DX10, R600_SETE},
                                                {R600_SETNE_DX10, R600_SETNE},
                                                {R600_SETGT_DX10, R600_SETGT},
                                                {R600_SETGE_DX10, R600_SETGE}};
    MirOperand word;
    uint32_t shift;
    if (!(r600_ones(selector, a) & ~mask))
        return a;
    if (!(mask & (mask + 1)) && r600_match_constant(selector, a, R600_LSHR, &word, &shift))
        return r600_field(selector, word, mir_immediate(shift), count_ones(mask), false);
    for (uint32_t row = 0; mask == r600_inline_value(R600_SELECT_ONE_FLOAT) && row < COUNT_OF(comparisons);
         row++) {
        const MirOperand *const compared = r600_match(selector, a, comparisons[row][0]);
        if (compared)
            return r600_alu(selector, comparisons[row][1], compared[0], compared[1], mir_none());
    }
    return mir_none();
}

static MirOperand shift_by(R600Selector *selector, R600Opcode opcode, MirOperand a, uint32_t count) {
    MirOperand word;
    uint32_t inner;
    if (!count)
        return a;
    if (opcode != R600_ASHR && r600_match_constant(selector, a, opcode, &word, &inner))
        return count + inner < 32 ? r600_with(selector, opcode, word, count + inner) : mir_immediate(0);
    if (opcode != R600_LSHL && r600_match_constant(selector, a, R600_LSHL, &word, &inner) && inner <= count)
        return r600_field(selector, word, mir_immediate(count - inner), 32 - count, opcode == R600_ASHR);
    return mir_none();
}

static MirOperand with_constant(R600Selector *selector, R600Opcode opcode, MirOperand a, uint32_t constant) {
    MirOperand rest;
    uint32_t inner;
    if (opcode == R600_LSHL || opcode == R600_LSHR || opcode == R600_ASHR)
        return shift_by(selector, opcode, a, constant);
    if (evaluate(opcode, 0, 0).kind && r600_match_constant(selector, a, opcode, &rest, &inner))
        return r600_integer(selector, opcode, rest, evaluate(opcode, inner, constant));
    switch (opcode) {
    case R600_SUB_INT: return r600_with(selector, R600_ADD_INT, a, -constant);
    case R600_ADD_INT:
    case R600_OR_INT:
    case R600_XOR_INT: return constant ? mir_none() : a;
    case R600_AND_INT: return mask_with(selector, a, constant);
    case R600_MIN_UINT: return r600_ones(selector, a) <= constant ? a : mir_none();
    case R600_MULLO_INT:
        return constant & (constant - 1) ? mir_none()
                                         : r600_with(selector, R600_LSHL, a, lowest_one(constant));
    default: return mir_none();
    }
}

static bool is_complement(const R600Selector *selector, MirOperand a, MirOperand b) {
    MirOperand inverted;
    uint32_t bits;
    if (a.kind == MIR_IMMEDIATE)
        return mir_is_immediate(b, ~a.value);
    return r600_match_constant(selector, b, R600_XOR_INT, &inverted, &bits) && bits == UINT32_MAX &&
           mir_same_operand(inverted, a);
}

static bool is_pair(const MirOperand *pair, MirOperand a, MirOperand b) {
    return pair && ((mir_same_operand(pair[0], a) && mir_same_operand(pair[1], b)) ||
                    (mir_same_operand(pair[0], b) && mir_same_operand(pair[1], a)));
}

/* The spellings of "these bits from one word, and the rest from another", as `left opcode right`. */
static MirOperand merge_bits(R600Selector *selector, R600Opcode opcode, MirOperand left, MirOperand right) {
    const MirOperand *const first = r600_match(selector, left, R600_AND_INT);
    const MirOperand *const second = r600_match(selector, right, R600_AND_INT);
    for (uint32_t side = 0; first && side < 2; side++) {
        const MirOperand mask = first[side], masked = first[!side];
        const MirOperand *const changes = r600_match(selector, masked, R600_XOR_INT);
        for (uint32_t other = 0; other < 2; other++) {
            /* m & (a ^ b) ^ b */
            if (opcode == R600_XOR_INT && changes && mir_same_operand(changes[other], right))
                return r600_alu(selector, R600_BFI_INT, mask, changes[!other], right);
            /* m & a | ~m & b */
            if (second && is_complement(selector, mask, second[other]))
                return r600_alu(selector, R600_BFI_INT, mask, masked, second[!other]);
        }
        /* The majority: m & (a | b) | a & b, or the same with exclusive ors. */
        if (second && (is_pair(changes, second[0], second[1]) ||
                       (opcode == R600_OR_INT &&
                        is_pair(r600_match(selector, masked, R600_OR_INT), second[0], second[1]))))
            return r600_alu(selector, R600_BFI_INT,
                            r600_integer(selector, R600_XOR_INT, second[0], second[1]), mask, second[0]);
    }
    return mir_none();
}

static MirOperand simplify(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b) {
    if (a.kind == MIR_IMMEDIATE && b.kind == MIR_IMMEDIATE)
        return evaluate(opcode, a.value, b.value);
    if (!result_ones(selector, opcode, a, b))
        return mir_immediate(0);
    MirOperand simple = b.kind == MIR_IMMEDIATE ? with_constant(selector, opcode, a, b.value) : mir_none();
    if (!simple.kind && (opcode == R600_OR_INT || opcode == R600_XOR_INT)) {
        simple = merge_bits(selector, opcode, a, b);
        if (!simple.kind)
            simple = merge_bits(selector, opcode, b, a);
    }
    return simple;
}

MirOperand r600_integer(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b) {
    MirOperand count;
    uint32_t mask;
    if (opcode == R600_LSHL || opcode == R600_LSHR || opcode == R600_ASHR) {
        if (b.kind == MIR_IMMEDIATE)
            b.value &= COUNT_BITS;
        else if (r600_match_constant(selector, b, R600_AND_INT, &count, &mask) && !(COUNT_BITS & ~mask))
            b = count;
    } else if (a.kind == MIR_IMMEDIATE && b.kind != MIR_IMMEDIATE && evaluate(opcode, 0, 0).kind) {
        return r600_integer(selector, opcode, b, a);
    }
    const MirOperand simple = simplify(selector, opcode, a, b);
    if (simple.kind)
        return simple;
    const bool is_short = (r600_ones(selector, a) | r600_ones(selector, b)) <= LOW_24_BITS;
    const R600Opcode chosen = is_short && opcode == R600_MULLO_INT    ? R600_MUL_UINT24
                              : is_short && opcode == R600_MULHI_UINT ? R600_MULHI_UINT24
                                                                      : opcode;
    return r600_bound(selector, r600_alu(selector, chosen, a, b, mir_none()),
                      result_ones(selector, opcode, a, b));
}
