#include "ir/value_table.h"

#include "ir/module.h"

enum { FIRST_BUCKET_COUNT = 256 };

static uint64_t mix(uint64_t hash, uint64_t bits) {
    return ((hash << 23 | hash >> 41) ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
}

ValueKey value_key(const Instruction *instruction, uint32_t epoch) {
    uint64_t hash = mix((uint64_t)epoch << 16 | instruction->opcode, (uintptr_t)instruction->type);
    if (is_commutative(instruction->opcode)) {
        hash = mix(hash, instruction->operands[0].bits * (instruction->operands[1].bits + 1) +
                             instruction->operands[1].bits);
    } else {
        for (uint32_t index = 0; index < instruction->count; index++)
            hash = mix(hash, instruction->operands[index].bits);
    }
    return (ValueKey){instruction, epoch, (uint32_t)(hash >> 32)};
}

Instruction *value_table_find(const ValueTable *table, ValueKey key) {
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

void value_table_add(Context *context, ValueTable *table, ValueKey key, Instruction *value) {
    if (table->entries.count >= table->bucket_count / 2) {
        table->bucket_count = table->buckets ? table->bucket_count * 4 : FIRST_BUCKET_COUNT;
        table->buckets = NEW_ARRAY(context, uint32_t, table->bucket_count);
        RESERVE(context, table->entries, table->bucket_count / 2 - table->entries.count);
        for (uint32_t number = 1; number <= table->entries.count; number++)
            link_entry(table, number);
    }
    table->entries.items[table->entries.count++] = (ValueEntry){value, key.epoch, key.hash, 0};
    link_entry(table, table->entries.count);
}

void value_table_truncate(ValueTable *table, uint32_t count) {
    while (table->entries.count > count) {
        const ValueEntry entry = POP(table->entries);
        table->buckets[entry.hash & (table->bucket_count - 1)] = entry.previous;
    }
}
