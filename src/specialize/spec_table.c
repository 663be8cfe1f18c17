#include "specialize/spec_table.h"

#include "base/number.h"

enum { LONGEST_QUOTE = 100 };

static int quoted_size(Span text) {
    return text.size < LONGEST_QUOTE ? (int)text.size : LONGEST_QUOTE;
}

static LiteralType literal_type_of(const Instruction *type) {
    if (type->opcode == OpTypeBool)
        return LITERAL_BOOL;
    const uint32_t width = literal_at(type, 0);
    if (width > 64)
        return (LiteralType){0};
    if (type->opcode == OpTypeInt)
        return (LiteralType){literal_at(type, 1) ? LITERAL_SIGNED : LITERAL_UNSIGNED, (uint8_t)width};
    if (type->count == 1)
        return (LiteralType){width == 16 || width == 32 || width == 64 ? LITERAL_IEEE_FLOAT : LITERAL_NONE,
                             (uint8_t)width};
    switch (literal_at(type, 1) | width << 16) {
    case FPEncodingBFloat16KHR | 16 << 16: return (LiteralType){LITERAL_BFLOAT16, 16};
    case FPEncodingFloat8E4M3EXT | 8 << 16: return (LiteralType){LITERAL_FLOAT8_E4M3, 8};
    case FPEncodingFloat8E5M2EXT | 8 << 16: return (LiteralType){LITERAL_FLOAT8_E5M2, 8};
    default: return (LiteralType){LITERAL_NONE, (uint8_t)width};
    }
}

SpecTable list_spec_constants(Context *context, const Module *module) {
    SpecTable table = {0};
    for (uint32_t index = 0; index < module->globals.count; index++) {
        const Instruction *const constant = module->globals.items[index];
        const uint32_t *const id = find_decoration(constant, DecorationSpecId);
        if (!id || !is_kind(constant->opcode, KIND_SPEC_SCALAR))
            continue;
        SpecEntry entry = {*id, literal_type_of(constant->type), ""};
        for (const Annotation *name = constant->annotations; name; name = name->next)
            if (name->opcode == OpName)
                entry.name = unpack_string(context, name->operands, name->count);
        PUSH(context, table, entry);
    }
    return table;
}

const SpecEntry *spec_entry(Context *context, const SpecTable *table, uint32_t id) {
    for (uint32_t index = 0; index < table->count; index++)
        if (table->items[index].id == id)
            return &table->items[index];
    fail(context, SPRY_INVALID_OPTION, "module: no spec constant has the id %u", id);
}

static bool spells(Span text, const char *word) {
    return strlen(word) == text.size && memcmp(text.start, word, text.size) == 0;
}

uint64_t parse_spec_value(Context *context, Span text, const SpecEntry *entry) {
    const LiteralType type = entry->type;
    uint64_t bits;
    if (type.width == 1) {
        bits = spells(text, "true") || spells(text, "1");
        if (bits || spells(text, "false") || spells(text, "0"))
            return bits;
    } else if (type.kind != LITERAL_NONE && text.size && parse_literal(context, text, type, &bits)) {
        return bits & width_mask(type.width);
    }
    if (type.width == 1)
        fail(context, SPRY_INVALID_OPTION, "module: spec constant %u is a bool, and '%.*s' is not", entry->id,
             quoted_size(text), text.start);
    fail(context, SPRY_INVALID_OPTION, "module: spec constant %u is %s of %u bits, and '%.*s' is not",
         entry->id,
         type.kind == LITERAL_SIGNED     ? "a signed integer"
         : type.kind == LITERAL_UNSIGNED ? "an unsigned integer"
                                         : "a float",
         type.width, quoted_size(text), text.start);
}

static const SpecEntry *named_entry(Context *context, const SpecTable *table, Span name) {
    const SpecEntry *found = NULL;
    for (const SpecEntry *entry = table->items; entry && entry < table->items + table->count; entry++) {
        if (!name.size || !spells(name, entry->name))
            continue;
        if (found && found->id != entry->id)
            fail(context, SPRY_INVALID_OPTION, "module: spec constants %u and %u are both named '%.*s'",
                 found->id, entry->id, quoted_size(name), name.start);
        found = entry;
    }
    if (!found)
        fail(context, SPRY_INVALID_OPTION, "module: no spec constant is named '%.*s'", quoted_size(name),
             name.start);
    return found;
}

SpecValue parse_assignment(Context *context, const SpecTable *table, const char *text) {
    const char *const sign = strrchr(text, '=');
    if (!sign)
        fail(context, SPRY_INVALID_OPTION, "'%.100s' is neither ID=VALUE nor NAME=VALUE", text);
    const Span key = {text, (uint32_t)(sign - text)};
    uint64_t id;
    const bool is_id = key.size && strspn(text, "0123456789") == key.size &&
                       (*text != '0' || key.size == 1) && parse_literal(context, key, LITERAL_WORD, &id);
    const SpecEntry *const entry =
        is_id ? spec_entry(context, table, (uint32_t)id) : named_entry(context, table, key);
    return (SpecValue){entry->id,
                       parse_spec_value(context, (Span){sign + 1, (uint32_t)strlen(sign + 1)}, entry)};
}
