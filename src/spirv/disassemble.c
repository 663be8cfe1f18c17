/* Words to assembly text in spirv-dis's layout. An instruction that the grammar cannot spell exactly is
 * written as raw words. */
#include "spirv/assembly.h"
#include "spirv/friendly_names.h"
#include "spirv/id_facts.h"

static const char INDENT[] = "               ";
enum { OPCODE_COLUMN = sizeof INDENT - 1 };

typedef struct {
    Context *context;
    Text *text;
    FriendlyNames names;
    IdFacts facts;

    /* The instruction being printed. */
    const uint32_t *instruction;
    const uint32_t *next;
    const uint32_t *end;
    OperandWalk walk;
} Disassembler;

static void put(Disassembler *out, const char *text) {
    text_append(out->context, out->text, text, strlen(text));
}

/* Each spell_ function consumes an operand, and returns false if no text assembles to its words. */

static bool spell_id(Disassembler *out, uint32_t id) {
    put(out, "%");
    print_friendly_name(out->context, out->text, &out->names, id);
    return id && id < out->facts.count;
}

static bool spell_string(Disassembler *out) {
    const uint32_t count = string_word_count(out->next, (uint32_t)(out->end - out->next));
    if (!count)
        return false;
    put(out, "\"");
    uint32_t size = 0;
    for (char byte = 0; (byte = string_byte(out->next, size)); size++) {
        if (byte == '"' || byte == '\\')
            put(out, "\\");
        text_append(out->context, out->text, &byte, 1);
    }
    put(out, "\"");
    out->next += count;
    const uint32_t padding = out->next[-1] >> (size % 4 * 8);
    return !padding;
}

static bool spell_literal(Disassembler *out, OperandRule rule) {
    const LiteralType type = operand_literal_type(&out->facts, rule, out->instruction);
    if (type.kind == LITERAL_NONE || (size_t)(out->end - out->next) < literal_word_count(type))
        return false;
    const uint32_t *const words = out->next;
    out->next += literal_word_count(type);
    return print_literal(out->context, out->text, type, words);
}

static bool spell_entry(Disassembler *out, const Entry *entry, size_t skipped_characters) {
    if (entry)
        put(out, entry_name(entry) + skipped_characters);
    return entry != NULL;
}

static bool spell_mask(Disassembler *out, uint32_t group, uint32_t mask) {
    for (;;) {
        if (!spell_entry(out, entry_with_value(group, mask & -mask), 0))
            return false;
        mask &= mask - 1;
        if (!mask)
            return true;
        put(out, "|");
    }
}

static bool spell_extended(Disassembler *out, ExtendedSet set, uint32_t number) {
    const bool spirv_as_needs_number = set == SET_DEBUG_PRINTF || set == SET_DEBUG_BREAK;
    return (!spirv_as_needs_number && spell_entry(out, extended_entry_with_value(set, number), 0)) ||
           print_literal(out->context, out->text, LITERAL_WORD, &number);
}

static bool spell_name(Disassembler *out, OperandRule rule, ExtendedSet set, uint32_t word) {
    switch (rule.kind) {
    case OPERAND_ENUM: return spell_entry(out, entry_with_value(rule.group, word), 0);
    case OPERAND_MASK: return spell_mask(out, rule.group, word);
    case OPERAND_OPCODE: return spell_entry(out, entry_with_value(OPCODE_GROUP, word), strlen("Op"));
    default: return spell_extended(out, set, word);
    }
}

/* An operand that decides which others follow. One that the grammar lacks hides no ids if it is the last. */
static bool spell_choice(Disassembler *out, OperandRule rule) {
    const ExtendedSet set = (ExtendedSet)id_fact(&out->facts, out->next[-1]).set;
    const uint32_t word = *out->next++;
    const uint32_t start = out->text->count;
    if (walk_enter(&out->walk, rule, set, word) && spell_name(out, rule, set, word))
        return true;
    out->text->count = start;
    text_print(out->context, out->text, "!%u", word);
    return out->next == out->end;
}

static bool spell_operand(Disassembler *out, OperandRule rule) {
    put(out, " ");
    switch (rule.kind) {
    case OPERAND_END: return false;
    case OPERAND_ID: return spell_id(out, *out->next++);
    case OPERAND_STRING: return spell_string(out);
    case OPERAND_INTEGER:
    case OPERAND_FLOAT:
    case OPERAND_CONSTANT:
    case OPERAND_CASE: return spell_literal(out, rule);
    default: return spell_choice(out, rule);
    }
}

/* Moves what has been printed since `line_start` to the right, so that it ends at the opcodes' column. */
static void align_opcode(Disassembler *out, uint32_t line_start) {
    const uint32_t size = out->text->count - line_start;
    if (size >= OPCODE_COLUMN)
        return;
    const uint32_t padding = OPCODE_COLUMN - size;
    text_append(out->context, out->text, INDENT, padding);
    char *const line = &out->text->items[line_start];
    memmove(line + padding, line, size);
    memset(line, ' ', padding);
}

static bool spell_instruction(Disassembler *out, const uint32_t *instruction) {
    const Entry *const entry = entry_with_value(OPCODE_GROUP, encoded_opcode(instruction));
    if (!entry)
        return false;
    const uint32_t flags = grammar_opcode(entry->value)->flags;
    const uint32_t line_start = out->text->count;
    if (flags & OPCODE_HAS_RESULT) {
        if (!spell_id(out, encoded_result(instruction)))
            return false;
        put(out, " = ");
    }
    align_opcode(out, line_start);
    put(out, entry_name(entry));

    out->instruction = instruction;
    out->next = instruction + 1;
    out->end = instruction + encoded_size(instruction);
    if (flags & OPCODE_HAS_TYPE && !spell_operand(out, (OperandRule){OPERAND_ID, ONCE, 0}))
        return false;
    out->next += !!(flags & OPCODE_HAS_RESULT);
    walk_start(&out->walk, entry);
    while (out->next < out->end) {
        if (!spell_operand(out, walk_next(&out->walk)))
            return false;
    }
    return walk_can_end(&out->walk);
}

static void print_raw_instruction(Disassembler *out, const uint32_t *instruction) {
    text_print(out->context, out->text, "%s!0x%08x", INDENT, instruction[0]);
    for (uint32_t i = 1; i < encoded_size(instruction); i++)
        text_print(out->context, out->text, " !%u", instruction[i]);
    const char *const name = grammar_opcode_name(encoded_opcode(instruction));
    if (name)
        text_print(out->context, out->text, " ; %s", name);
}

/* Returns false, having printed only a part, if the module needs raw words and `fixes_ids` is not set. */
static bool print_module(Context *context, const uint32_t *words, uint32_t count, Text *text,
                         bool fixes_ids) {
    Disassembler out = {.context = context, .text = text, .facts = start_id_facts(context, words, count)};
    text_print(context, text, "; SPIR-V\n; Version: %u.%u\n; Generator: %u; %u\n; Bound: %u\n; Schema: %u\n",
               words[1] >> 16 & 0xff, words[1] >> 8 & 0xff, words[2] >> 16, words[2] & 0xffff, words[3],
               words[4]);
    if (fixes_ids)
        text_print(context, text, "; %s %u\n", FIXED_IDS_COMMENT, out.facts.count ? out.facts.count : 1);
    else
        out.names = choose_friendly_names(context, words, count);
    for (uint32_t at = SPIRV_HEADER_WORDS; at < count; at += encoded_size(&words[at])) {
        const uint32_t line_start = text->count;
        if (spell_instruction(&out, &words[at])) {
            learn_id_facts(context, &out.facts, &words[at]);
        } else if (fixes_ids) {
            text->count = line_start;
            print_raw_instruction(&out, &words[at]);
        } else {
            return false;
        }
        put(&out, "\n");
    }
    return true;
}

void disassemble(Context *context, const uint32_t *words, uint32_t count, Text *text) {
    const uint32_t start = text->count;
    if (print_module(context, words, count, text, false))
        return;
    text->count = start;
    print_module(context, words, count, text, true);
}

void disassemble_instruction(Context *context, const uint32_t *words, uint32_t position, Text *text) {
    const uint32_t count = position + encoded_size(&words[position]);
    Text line = {0};
    Disassembler out = {.context = context, .text = &line, .facts = start_id_facts(context, words, count)};
    out.names = choose_friendly_names(context, words, count);
    for (uint32_t at = SPIRV_HEADER_WORDS; at < position; at += encoded_size(&words[at]))
        learn_id_facts(context, &out.facts, &words[at]);
    const char *const name = grammar_opcode_name(encoded_opcode(&words[position]));
    if (spell_instruction(&out, &words[position]))
        text_print(context, text, "%s", line.items + strspn(line.items, " "));
    else if (name)
        text_print(context, text, "%s", name);
    else
        text_print(context, text, "opcode %u", encoded_opcode(&words[position]));
}
