/* A dot product of bytes takes two steps: the products are added in pairs, which gives two numbers of 16
 * bits, and then those two are added. The second step is put off, so that a sum of dot products shares it for
 * as long as 16 bits are certain to do. */
#include "codegen/lower/dot.h"

static const uint32_t EACH_BYTE = 0x01010101, BYTE_SIGNS = 0x80808080;

enum {
    MOST_DEPTH = 3,        /* of any search through definitions */
    LEAST_PAIR_BOUND = 256 /* which keeps the chains that `pair_bound` follows short */
};

/* Four numbers: the signed bytes of a word, each plus `bias`. */
typedef struct {
    MirOperand word;
    int32_t bias;
} Bytes;

static bool has_small_bytes(const Emitter *out, MirOperand word) {
    return !(possible_ones(out, word) & BYTE_SIGNS);
}

/* No byte of the word is larger, as an unsigned number. */
static uint32_t largest_byte(const Emitter *out, MirOperand word) {
    uint32_t largest = 0;
    for (uint32_t ones = possible_ones(out, word); ones; ones >>= 8)
        largest = (ones & UINT8_MAX) > largest ? ones & UINT8_MAX : largest;
    return largest;
}

static bool is_repeated_byte(uint32_t word) {
    return word == (word & UINT8_MAX) * EACH_BYTE;
}

/* Sees through the ways of adding one number to all the bytes of a word. The bias counts modulo 256. */
static Bytes peel_bias(const Emitter *out, MirOperand word, uint32_t depth) {
    const MirInstruction *const definition = mir_definition(out->function, word);
    if (!depth || !definition || definition->source_count != 2 ||
        definition->sources[1].kind != MIR_IMMEDIATE)
        return (Bytes){word, 0};
    const uint32_t constant = definition->sources[1].value;
    const bool flips = definition->opcode == MIR_XOR && constant == BYTE_SIGNS;
    if (!flips && definition->opcode != MIR_ADD)
        return (Bytes){word, 0};
    const Bytes inner = peel_bias(out, definition->sources[0], depth - 1);
    if (flips)
        return (Bytes){inner.word, inner.bias ^ 0x80};
    const int32_t highest = inner.bias + (int32_t)largest_byte(out, inner.word);
    const int32_t added = (int32_t)(constant & UINT8_MAX), taken = (int32_t)(-constant & UINT8_MAX);
    if (is_repeated_byte(constant) && highest + added <= UINT8_MAX)
        return (Bytes){inner.word, inner.bias + added};
    if (is_repeated_byte(-constant) && highest <= UINT8_MAX && taken <= inner.bias)
        return (Bytes){inner.word, inner.bias - taken};
    return (Bytes){word, 0};
}

static Bytes bytes_of(Emitter *out, MirOperand word, bool is_signed) {
    if (has_small_bytes(out, word))
        return (Bytes){word, 0};
    Bytes peeled = peel_bias(out, word, MOST_DEPTH);
    if (is_signed && peeled.bias > INT8_MAX)
        peeled.bias -= UINT8_MAX + 1;
    if (has_small_bytes(out, peeled.word) &&
        peeled.bias + (int32_t)largest_byte(out, peeled.word) <= (is_signed ? INT8_MAX : UINT8_MAX))
        return peeled;
    return is_signed ? (Bytes){word, 0} : (Bytes){with_constant(out, MIR_XOR, word, BYTE_SIGNS), -INT8_MIN};
}

static MirOperand dot_signed(Emitter *out, MirOperand left, MirOperand right, int32_t factor) {
    if (!factor)
        return mir_immediate(0);
    if (!has_small_bytes(out, left) && !has_small_bytes(out, right))
        return with_constant(out, MIR_SUM_PAIR, binary(out, MIR_NEGATED_BYTE_PRODUCTS, left, right),
                             (uint32_t)-factor);
    const MirOperand pair = has_small_bytes(out, left) ? binary(out, MIR_BYTE_PRODUCTS, left, right)
                                                       : binary(out, MIR_BYTE_PRODUCTS, right, left);
    return with_constant(out, MIR_SUM_PAIR, pair, (uint32_t)factor);
}

MirOperand dot_bytes(Emitter *out, MirOperand left, bool is_left_signed, MirOperand right,
                     bool is_right_signed) {
    const Bytes a = bytes_of(out, left, is_left_signed), b = bytes_of(out, right, is_right_signed);
    MirOperand sum = dot_signed(out, a.word, b.word, 1);
    sum = binary(out, MIR_ADD, sum, dot_signed(out, mir_immediate(EACH_BYTE), b.word, a.bias));
    sum = binary(out, MIR_ADD, sum, dot_signed(out, mir_immediate(EACH_BYTE), a.word, b.bias));
    return with_constant(out, MIR_ADD, sum, (uint32_t)(4 * a.bias * b.bias));
}

/* Neither number of a pair is larger in magnitude. */
static uint32_t pair_bound(const Emitter *out, MirOperand pair) {
    const MirInstruction *const sum = defined_by(out, pair, MIR_ADD_PAIRS);
    if (sum)
        return pair_bound(out, sum->sources[0]) + pair_bound(out, sum->sources[1]);
    const MirInstruction *const products = defined_by(out, pair, MIR_BYTE_PRODUCTS);
    if (!products)
        return -INT16_MIN;
    const MirOperand other = products->sources[1];
    const uint32_t bound = 2 * largest_byte(out, products->sources[0]) *
                           (has_small_bytes(out, other) ? largest_byte(out, other) : -INT8_MIN);
    return bound > LEAST_PAIR_BOUND ? bound : LEAST_PAIR_BOUND;
}

/* `sum` plus a `sum_pair`, if that can join one of the last terms; or MIR_NONE. */
static MirOperand join_term(Emitter *out, MirOperand sum, const MirInstruction *term, uint32_t depth) {
    const MirInstruction *const other = defined_by(out, sum, MIR_SUM_PAIR);
    if (other && mir_same_operand(other->sources[1], term->sources[1]) &&
        pair_bound(out, other->sources[0]) + pair_bound(out, term->sources[0]) <= INT16_MAX)
        return binary(out, MIR_SUM_PAIR, binary(out, MIR_ADD_PAIRS, other->sources[0], term->sources[0]),
                      term->sources[1]);
    const MirInstruction *const addition = depth ? defined_by(out, sum, MIR_ADD) : NULL;
    for (uint32_t side = 2; addition && side--;) {
        MirOperand sources[] = {addition->sources[0], addition->sources[1]};
        sources[side] = join_term(out, sources[side], term, depth - 1);
        if (sources[side].kind)
            return emit_value(out, MIR_ADD, MIR_B32, sources, COUNT_OF(sources));
    }
    return mir_none();
}

static MirOperand add_term(Emitter *out, MirOperand sum, const MirInstruction *term) {
    const MirOperand joined = join_term(out, sum, term, MOST_DEPTH), sources[] = {sum, term->results[0]};
    return joined.kind ? joined : emit_value(out, MIR_ADD, MIR_B32, sources, COUNT_OF(sources));
}

/* A dot product is one term, or two if it has a bias. */
static MirOperand add_dot(Emitter *out, MirOperand sum, MirOperand dot) {
    const MirInstruction *const term = defined_by(out, dot, MIR_SUM_PAIR);
    if (term)
        return join_term(out, sum, term, MOST_DEPTH);
    const MirInstruction *const both = defined_by(out, dot, MIR_ADD);
    const MirInstruction *const first = both ? defined_by(out, both->sources[0], MIR_SUM_PAIR) : NULL;
    const MirInstruction *const second = first ? defined_by(out, both->sources[1], MIR_SUM_PAIR) : NULL;
    return second && !mir_same_operand(first->sources[1], second->sources[1])
               ? add_term(out, add_term(out, sum, first), second)
               : mir_none();
}

static MirOperand scale_dot(Emitter *out, MirOperand dot, MirOperand factor) {
    const MirInstruction *const term = defined_by(out, dot, MIR_SUM_PAIR);
    return term && mir_is_immediate(term->sources[1], 1) && possible_ones(out, factor) <= INT16_MAX
               ? binary(out, MIR_SUM_PAIR, term->sources[0], factor)
               : mir_none();
}

MirOperand fold_dots(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b) {
    MirOperand (*const rule)(Emitter *, MirOperand, MirOperand) = opcode == MIR_ADD ? add_dot : scale_dot;
    const MirOperand folded = rule(out, a, b);
    return folded.kind ? folded : rule(out, b, a);
}
