/* Vector machine IR as a target, so that it has a text form; and what the verifier asks of it. */
#include "codegen/simd/opcodes.h"

#include <stdio.h>

#define SIMD_FACTS(enumerator, name, properties, signature) {name, properties},
static const MirOpcodeFacts opcodes[] = {SIMD_OPCODES(SIMD_FACTS)};
#undef SIMD_FACTS

// clang-format off
#define SIMD_SIGNATURE(enumerator, name, properties, signature) [SIMD_##enumerator] = (signature),
static const char *const signatures[SIMD_AFTER_LAST_OPCODE] = {
    [MIR_JUMP] = ":b", [MIR_RETURN] = ":", [MIR_FENCE] = ":", [MIR_SEXT] = "l:w", [MIR_ZEXT] = "l:w",
    [MIR_ADD] = "n:nr", [MIR_SUB] = "n:nr", [MIR_MUL] = "n:nr", [MIR_UDIV] = "n:nn",
    [MIR_AND] = "n:nr", [MIR_OR] = "n:nr", [MIR_XOR] = "n:nr",
    [MIR_SHL] = "n:nr", [MIR_SHR] = "n:nr", [MIR_SAR] = "n:nr",
    SIMD_OPCODES(SIMD_SIGNATURE)};
#undef SIMD_SIGNATURE
// clang-format on

/* The letter of a signature that says exactly what an operand is; or `_` for none, and `p` for the pool. */
static char letter_of(const MirFunction *function, MirOperand operand) {
    switch (operand.kind) {
    case MIR_NONE: return '_';
    case MIR_IMMEDIATE: return 'i';
    case MIR_BLOCK: return 'b';
    case MIR_NAME: return 's';
    case MIR_POOL: return 'p';
    case MIR_PHYSICAL: return operand.value < SIMD_PHYSICAL_COUNT ? 'l' : '?';
    case MIR_VIRTUAL: break;
    default: return '?';
    }
    const MirRegister *const named = mir_register(function, operand);
    if (named->count == 1 && named->class == SIMD_VECTOR && !operand.low_bits)
        return 'v';
    if (named->count == 1 && named->class == MIR_B64 && (!operand.low_bits || operand.low_bits == 32))
        return operand.low_bits ? 'w' : 'l';
    return named->count == 1 && named->class == MIR_B32 && !operand.low_bits ? 'w' : '?';
}

typedef struct {
    const MirFunction *function;
    const MirOperand *next, *end;
} Operands;

/* Passes an operand if it is one of these letters. */
static bool take(Operands *operands, char letter, char other) {
    if (operands->next == operands->end)
        return false;
    const char own = letter_of(operands->function, *operands->next);
    operands->next += own == letter || own == other;
    return own == letter || own == other;
}

static bool take_address(Operands *operands, bool has_vector) {
    return take(operands, 'l', 0) && (has_vector ? take(operands, 'v', 0) : take(operands, 'l', '_')) &&
           take(operands, 'i', 0) && count_ones(operands->next[-1].value) == 1 &&
           operands->next[-1].value <= sizeof(uint64_t) && take(operands, 'i', 0);
}

static bool take_comparison(Operands *operands) {
    return take(operands, 'i', 0) && operands->next[-1].value < SIMD_CONDITION_COUNT &&
           take(operands, 'w', 'l') && take(operands, letter_of(operands->function, operands->next[-1]), 'i');
}

static bool has_signature(const MirFunction *function, const MirInstruction *instruction,
                          const char *letters) {
    Operands operands = {function, instruction->results, instruction->sources + instruction->source_count};
    if (instruction->result_count != (*letters != ':'))
        return false;
    const char width = instruction->result_count && letter_of(function, *operands.next) == 'l' ? 'l' : 'w';
    bool fits = true;
    for (; fits && *letters; letters++) {
        switch (*letters) {
        case ':': break;
        case 'n': fits = take(&operands, width, 0); break;
        case 'r': fits = take(&operands, width, 'i'); break;
        case 'k': fits = take(&operands, 'v', 'i'); break;
        case 'c': fits = take_comparison(&operands); break;
        case 'a': fits = take_address(&operands, false); break;
        case 'g': fits = take_address(&operands, true); break;
        default: fits = take(&operands, *letters, 0); break;
        }
    }
    return fits && operands.next == operands.end;
}

/* A phi or a copy has one kind of register throughout. */
static bool moves_alike(const MirFunction *function, const MirInstruction *instruction) {
    const char own = letter_of(function, instruction->results[0]);
    MIR_FOR_EACH_SOURCE (source, instruction) {
        const char letter = letter_of(function, *source);
        if (letter != own && letter != '_' && !(letter == 'i' && own != 'v'))
            return false;
    }
    return own != '?';
}

static const char *check(const MirFunction *function, const MirInstruction *instruction) {
    const uint32_t lanes = function->lanes;
    if (count_ones(lanes) != 1 || lanes < SIMD_QUAD_LANES || lanes > SIMD_MOST_LANES)
        return "a vector is not one, two or four quads of lanes";
    switch (instruction->opcode) {
    case MIR_DEBUG_VALUE: return NULL;
    case MIR_PHI:
    case MIR_UNDEF:
    case MIR_COPY: return moves_alike(function, instruction) ? NULL : "a move mixes kinds of register";
    case MIR_CONSTANT:
        return has_signature(function, instruction, "v:p") &&
                       (uint64_t)instruction->sources[0].value + lanes <= function->pool.count
                   ? NULL
                   : "a constant is not a vector of the pool";
    default: break;
    }
    if (!signatures[instruction->opcode])
        return "an opcode is not one of vector machine IR";
    return has_signature(function, instruction, signatures[instruction->opcode])
               ? NULL
               : "the operands are not those that the opcode takes";
}

static void name_physical(uint32_t number, char name[MIR_LONGEST_PHYSICAL_NAME]) {
    snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "%s", number == SIMD_WORKER ? "worker" : "frame");
}

static const MirClassFacts classes[] = {{"vec", SIMD_MOST_LANES *SIMD_WORD_BYTES, 0}};

const MirTarget simd_target = {
    .name = "simd",
    .opcodes = opcodes,
    .opcode_count = COUNT_OF(opcodes),
    .classes = classes,
    .class_count = COUNT_OF(classes),
    .physical_count = SIMD_PHYSICAL_COUNT,
    .name_physical = name_physical,
    .check = check,
    .low_parts = {[MIR_B64] = 32},
};
