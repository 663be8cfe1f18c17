#include "ir/value_table.h"

#include "ir/module.h"

enum { FIRST_BUCKET_COUNT = 256 };

static uint64_t mix(uint64_t hash, uint64_t bits) {
    return ((hash << 23 | hash >> 41) ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
}

/* Any two operands hash alike in either order, which spares asking whether they commute. */
inline ValueKey value_key(const Instruction *instruction, uint32_t epoch) {
    const Operand *const operands = instruction->operands;
    uint64_t hash = ((uint64_t)epoch << 16 | instruction->opcode) << 16 ^ (uintptr_t)instruction->type;
    if (instruction->count == 2) {
        hash = mix(hash, operands[0].bits * (operands[1].bits + 1) + operands[1].bits);
    } else {
        hash = mix(0, hash);
        for (uint32_t index = 0; index < instruction->count; index++)
            hash = mix(hash, operands[index].bits);
    }
    return (ValueKey){instruction, epoch, (uint32_t)(hash >> 32)};
}

inline Instruction *value_table_find(const ValueTable *table, ValueKey key) {
    if (!table->buckets)
        return NULL;
    for (uint32_t number = table->buckets[key.hash & (table->bucket_count - 1)]; number;) {
        const ValueEntry *const entry = &table->entries.items[number - 1];
        if (entry->hash == key.hash && entry->epoch == key.epoch &&
            same_instruction(entry->value, key.instruction))
            return entry->value;
        number = entry->previous;
    }
    return NULL;
}

static void link_entry(ValueTable *table, uint32_t number) {
    ValueEntry *const entry = &table->entries.items[number - 1];
    uint32_t *const bucket = &table->buckets[entry->hash & (table->bucket_count - 1)];
    entry->previous = *bucket;
    *bucket = number;
}

static __attribute__((noinline)) void grow(Context *context, ValueTable *table) {
    table->bucket_count = table->buckets ? table->bucket_count * 4 : FIRST_BUCKET_COUNT;
    table->buckets = NEW_ARRAY(context, uint32_t, table->bucket_count);
    RESERVE(context, table->entries, table->bucket_count / 2 - table->entries.count);
    for (uint32_t number = 1; number <= table->entries.count; number++)
        link_entry(table, number);
}

inline void value_table_add(Context *context, ValueTable *table, ValueKey key, Instruction *value) {
    if (__builtin_expect(table->entries.count >= table->bucket_count / 2, false))
        grow(context, table);
    table->entries.items[table->entries.count++] = (ValueEntry){value, key.epoch, key.hash, 0};
    link_entry(table, table->entries.count);
}

Instruction *value_table_enter(Context *context, ValueTable *table, Instruction *instruction,
                               uint32_t epoch) {
    const ValueKey key = value_key(instruction, epoch);
    Instruction *const earlier = value_table_find(table, key);
    if (earlier)
        return earlier;
    value_table_add(context, table, key, instruction);
    return instruction;
}

void value_table_truncate(ValueTable *table, uint32_t count) {
    while (table->entries.count > count) {
        const ValueEntry entry = POP(table->entries);
        table->buckets[entry.hash & (table->bucket_count - 1)] = entry.previous;
    }
}
