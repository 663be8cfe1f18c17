/* Follows scalar types and imports through a module, which may be invalid in any way. */
#include "spirv/id_facts.h"

static LiteralType integer_type(const uint32_t *instruction) {
    if (encoded_size(instruction) != 4 || instruction[2] < 1 || instruction[2] > 64)
        return (LiteralType){0};
    return (LiteralType){instruction[3] ? LITERAL_SIGNED : LITERAL_UNSIGNED, (uint8_t)instruction[2]};
}

static LiteralType float_type(const uint32_t *instruction) {
    const uint32_t size = encoded_size(instruction);
    const uint32_t width = size > 2 ? instruction[2] : 0;
    if (size == 3 && (width == 16 || width == 32 || width == 64))
        return (LiteralType){LITERAL_IEEE_FLOAT, (uint8_t)width};
    if (size == 4 && width == 16 && instruction[3] == FPEncodingBFloat16KHR)
        return (LiteralType){LITERAL_BFLOAT16, 16};
    if (size == 4 && width == 8 && instruction[3] == FPEncodingFloat8E4M3EXT)
        return (LiteralType){LITERAL_FLOAT8_E4M3, 8};
    if (size == 4 && width == 8 && instruction[3] == FPEncodingFloat8E5M2EXT)
        return (LiteralType){LITERAL_FLOAT8_E5M2, 8};
    return (LiteralType){0};
}

uint32_t encoded_result(const uint32_t *instruction) {
    const OpcodeInfo *const info = grammar_opcode(encoded_opcode(instruction));
    if (!info || !(info->flags & OPCODE_HAS_RESULT))
        return 0;
    const uint32_t index = info->flags & OPCODE_HAS_TYPE ? 2 : 1;
    return index < encoded_size(instruction) ? instruction[index] : 0;
}

bool has_required_words(const uint32_t *instruction) {
    const OpcodeInfo *const info = grammar_opcode(encoded_opcode(instruction));
    return info && encoded_size(instruction) > (uint32_t)info->fewest_operands +
                                                   !!(info->flags & OPCODE_HAS_TYPE) +
                                                   !!(info->flags & OPCODE_HAS_RESULT);
}

void learn_id_facts(Context *context, IdFacts *facts, const uint32_t *instruction) {
    const uint32_t result = encoded_result(instruction);
    if (!result || result >= facts->count)
        return;
    IdFact *const fact = &facts->items[result];
    switch (encoded_opcode(instruction)) {
    case OpTypeInt: fact->literal = integer_type(instruction); break;
    case OpTypeFloat: fact->literal = float_type(instruction); break;
    case OpExtInstImport:
        fact->set = (uint8_t)grammar_extended_set(
            unpack_string(context, &instruction[2], encoded_size(instruction) - 2));
        break;
    default:
        if (grammar_opcode(encoded_opcode(instruction))->flags & OPCODE_HAS_TYPE)
            fact->literal = id_fact(facts, instruction[1]).literal;
    }
}

LiteralType operand_literal_type(const IdFacts *facts, OperandRule rule, const uint32_t *instruction) {
    if (rule.kind == OPERAND_INTEGER)
        return LITERAL_WORD;
    if (rule.kind == OPERAND_FLOAT)
        return LITERAL_FLOAT32;
    /* A constant's type and a switch's selector are both the first word after the opcode. */
    const LiteralType type = id_fact(facts, instruction[1]).literal;
    return rule.kind == OPERAND_CONSTANT || literal_is_integer(type) ? type : (LiteralType){0};
}

void require_whole_instructions(Context *context, const uint32_t *words, uint32_t count) {
    if (count < SPIRV_HEADER_WORDS)
        fail(context, SPRY_INVALID_INPUT, "module: the header is cut short");
    for (uint32_t at = SPIRV_HEADER_WORDS; at < count; at += encoded_size(&words[at])) {
        if (!encoded_size(&words[at]))
            fail(context, SPRY_INVALID_INPUT, "word %u: an instruction has a word count of 0", at);
        if (encoded_size(&words[at]) > count - at)
            fail(context, SPRY_INVALID_INPUT, "word %u: an instruction runs past the module's end", at);
    }
}

IdFacts start_id_facts(Context *context, const uint32_t *words, uint32_t count) {
    require_whole_instructions(context, words, count);
    const uint32_t bound = words[3] < LARGEST_ID_BOUND ? words[3] : LARGEST_ID_BOUND;
    return (IdFacts){NEW_ARRAY(context, IdFact, bound), bound, bound};
}
