/* Look-ups in the generated tables, and the walk over an instruction's operands. */
#include "spirv/operands.h"

#include "base/context.h"

/* A run of `entries`: `value_count` sorted by value, then their aliases. The same run of
 * `entries_by_name` lists them all alphabetically. */
typedef struct {
    uint32_t name;
    uint16_t first;
    uint16_t value_count;
    uint16_t name_count;
    bool has_parameters;
} Group;

typedef struct {
    uint32_t import_name; /* a final "." stands for any version */
    uint8_t group;
} SetInfo;

/* Its capabilities, and then its extensions, are in `needed_numbers` from `first` on. */
typedef struct {
    uint8_t first_version, last_version, capability_count, extension_count;
    uint16_t first;
} NeedsRow;

#include "spirv/generated/tables.h"

_Static_assert(COUNT_OF(extension_names) <= UNKNOWN_EXTENSION, "extensions need more numbers");

static const OperandRule any_ids[] = {{OPERAND_ID, REPEATED, 0}, {OPERAND_END, ONCE, 0}};

/* One more than the opcode's index in `entries` and `opcode_infos`; 0 if it has none. */
static uint32_t opcode_slot(uint32_t opcode) {
    const uint32_t page = opcode / OPCODES_PER_PAGE;
    if (page >= COUNT_OF(opcode_pages))
        return 0;
    return opcode_slots[opcode_pages[page] * OPCODES_PER_PAGE + opcode % OPCODES_PER_PAGE];
}

const OpcodeInfo *look_up_opcode(uint32_t opcode) {
    const uint32_t slot = opcode_slot(opcode);
    return slot ? &opcode_infos[slot - 1] : NULL;
}

const char *grammar_opcode_name(uint32_t opcode) {
    const uint32_t slot = opcode_slot(opcode);
    return slot ? entry_name(&entries[slot - 1]) : NULL;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_grammar(ExtendedSet set) {
    return set > SET_OTHER_NON_SEMANTIC;
}

static bool is_non_semantic(ExtendedSet set) {
    return set == SET_OTHER_NON_SEMANTIC ||
           (has_grammar(set) && starts_with(&string_pool[extended_sets[set].import_name], "NonSemantic."));
}

ExtendedSet grammar_extended_set(const char *name) {
    for (uint32_t set = SET_OTHER_NON_SEMANTIC + 1; set < COUNT_OF(extended_sets); set++) {
        const char *const known = &string_pool[extended_sets[set].import_name];
        const size_t size = strlen(known);
        if (starts_with(name, known) && (!name[size] || known[size - 1] == '.'))
            return (ExtendedSet)set;
    }
    return starts_with(name, "NonSemantic.") ? SET_OTHER_NON_SEMANTIC : SET_UNKNOWN;
}

const char *group_name(uint32_t group) {
    return &string_pool[groups[group].name];
}

uint32_t group_named(const char *name) {
    uint32_t group = 0;
    while (group + 1 < COUNT_OF(groups) && strcmp(group_name(group), name) != 0)
        group++;
    return group;
}

const char *entry_name(const Entry *entry) {
    return &string_pool[entry->name];
}

EntryNeeds entry_needs(const Entry *entry) {
    const NeedsRow row = needs_rows[needs_of_entries[entry - entries]];
    const uint16_t *const numbers = &needed_numbers[row.first];
    return (EntryNeeds){numbers,
                        numbers + row.capability_count,
                        row.capability_count,
                        row.extension_count,
                        row.first_version,
                        row.last_version};
}

const char *extension_name(uint32_t extension) {
    return &string_pool[extension_names[extension]];
}

uint32_t extension_named(const char *name) {
    uint32_t first = 0;
    for (uint32_t count = COUNT_OF(extension_names); count > 1; count -= count / 2)
        first += strcmp(extension_name(first + count / 2), name) <= 0 ? count / 2 : 0;
    return strcmp(extension_name(first), name) == 0 ? first : UNKNOWN_EXTENSION;
}

const OperandRule *entry_operands(const Entry *entry) {
    return &operand_rules[entry->operands];
}

const Entry *entry_with_value(uint32_t group, uint32_t value) {
    if (group == OPCODE_GROUP) {
        const uint32_t slot = opcode_slot(value);
        return slot ? &entries[slot - 1] : NULL;
    }
    const Entry *first = &entries[groups[group].first];
    uint32_t count = groups[group].value_count;
    /* Most groups count up from 0 or 1 before their first gap. */
    const uint32_t guess = value - first->value;
    if (guess < count && first[guess].value == value)
        return &first[guess];
    for (; count > 1; count -= count / 2)
        first += first[count / 2].value <= value ? count / 2 : 0;
    return first->value == value ? first : NULL;
}

const Entry *entry_with_name(uint32_t group, const char *name, size_t size) {
    uint32_t low = groups[group].first;
    uint32_t high = low + groups[group].name_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        const Entry *const entry = &entries[entries_by_name[middle]];
        const int order = strncmp(entry_name(entry), name, size);
        if (order == 0 && strlen(entry_name(entry)) == size)
            return entry;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const Entry *extended_entry_with_value(ExtendedSet set, uint32_t value) {
    return has_grammar(set) ? entry_with_value(extended_sets[set].group, value) : NULL;
}

const Entry *extended_entry_with_name(ExtendedSet set, const char *name, size_t size) {
    return has_grammar(set) ? entry_with_name(extended_sets[set].group, name, size) : NULL;
}

static bool expect(OperandWalk *walk, const OperandRule *list) {
    if (list->kind == OPERAND_END)
        return true;
    if (walk->depth == COUNT_OF(walk->lists))
        return false;
    walk->lists[walk->depth++] = list;
    return true;
}

static bool expect_operands_of(OperandWalk *walk, const Entry *entry) {
    return entry && expect(walk, entry_operands(entry));
}

static bool expect_mask_parameters(OperandWalk *walk, uint32_t group, uint32_t mask) {
    while (mask) {
        const uint32_t highest = 1U << highest_one(mask);
        if (!expect_operands_of(walk, entry_with_value(group, highest)))
            return false;
        mask ^= highest;
    }
    return true;
}

void walk_start(OperandWalk *walk, const Entry *instruction) {
    walk->depth = 0;
    expect_operands_of(walk, instruction);
}

OperandRule walk_next(OperandWalk *walk) {
    if (!walk->depth)
        return (OperandRule){OPERAND_END, ONCE, 0};
    const OperandRule **const top = &walk->lists[walk->depth - 1];
    const OperandRule rule = **top;
    if (rule.quantifier == PAIR_SECOND)
        --*top;
    else if (rule.quantifier != REPEATED && (++*top)->kind == OPERAND_END)
        walk->depth--;
    return rule;
}

bool walk_enter(OperandWalk *walk, OperandRule rule, ExtendedSet set, uint32_t word) {
    switch (rule.kind) {
    case OPERAND_ENUM:
        return !groups[rule.group].has_parameters ||
               expect_operands_of(walk, entry_with_value(rule.group, word));
    case OPERAND_MASK:
        return !groups[rule.group].has_parameters || expect_mask_parameters(walk, rule.group, word);
    case OPERAND_OPCODE: return expect_operands_of(walk, entry_with_value(OPCODE_GROUP, word));
    case OPERAND_EXTENDED:
        return expect_operands_of(walk, extended_entry_with_value(set, word)) ||
               (is_non_semantic(set) && expect(walk, any_ids));
    default: return true;
    }
}

bool walk_can_end(const OperandWalk *walk) {
    for (uint32_t i = 0; i < walk->depth; i++) {
        if (walk->lists[i]->quantifier == ONCE || walk->lists[i]->quantifier == PAIR_SECOND)
            return false;
    }
    return true;
}

GrammarMatch grammar_find_ids(uint32_t opcode, ExtendedSet set, const uint32_t *operands, uint32_t count,
                              bool *is_id) {
    if (count)
        memset(is_id, 0, count * sizeof *is_id);
    const Entry *const instruction = entry_with_value(OPCODE_GROUP, opcode);
    if (!instruction)
        return GRAMMAR_UNKNOWN;
    OperandWalk walk;
    walk_start(&walk, instruction);
    for (uint32_t i = 0; i < count;) {
        const OperandRule rule = walk_next(&walk);
        if (rule.kind == OPERAND_ID) {
            is_id[i++] = true;
        } else if (rule.kind == OPERAND_END) {
            return GRAMMAR_MALFORMED;
        } else if (rule.kind == OPERAND_STRING) {
            const uint32_t size = string_word_count(&operands[i], count - i);
            if (!size)
                return GRAMMAR_MALFORMED;
            i += size;
        } else if (rule.kind == OPERAND_CONSTANT) {
            i = count;
        } else if (!walk_enter(&walk, rule, set, operands[i++])) {
            if (operands[i - 1] >> 16 && grammar_opcode(operands[i - 1] & 0xFFFF) &&
                operands[i - 1] >> 16 <= count - i + 1)
                return GRAMMAR_SWALLOWS;
            return i < count ? GRAMMAR_UNKNOWN : GRAMMAR_MATCHES;
        }
    }
    return walk_can_end(&walk) ? GRAMMAR_MATCHES : GRAMMAR_MALFORMED;
}
