#include "ir/value_table.h"

#include "ir/module.h"

enum { FEWEST_ENTRIES = 32, MOST_SPARSE_ENTRIES = 4096 };

static uint64_t mix(uint64_t hash, uint64_t bits) {
    return ((hash << 23 | hash >> 41) ^ bits) * UINT64_C(0x9E3779B97F4A7C15);
}

/* Any two operands hash alike in either order, which spares asking whether they commute. */
static ALWAYS_INLINE uint32_t hash_of(const Instruction *instruction, uint32_t epoch) {
    const Operand *const operands = instruction->operands;
    uint64_t hash = ((uint64_t)epoch << 16 | instruction->opcode) << 16 ^ (uintptr_t)instruction->type;
    if (instruction->count == 2)
        return (uint32_t)(mix(hash, operands[0].bits * (operands[1].bits + 1) + operands[1].bits) >> 32);
    for (size_t index = 0; index < instruction->count; index++)
        hash = mix(hash, operands[index].bits);
    return (uint32_t)(mix(hash, 0) >> 32);
}

ValueKey value_key(const Instruction *instruction, uint32_t epoch) {
    return (ValueKey){instruction, epoch, hash_of(instruction, epoch)};
}

static ALWAYS_INLINE uint32_t *bucket_of(const ValueTable *table, uint32_t hash) {
    return &table->buckets[hash & (table->bucket_count - 1)];
}

/* The first entry from `number` on along a bucket's chain that has this hash, or 0. */
static ALWAYS_INLINE uint32_t skip_to_hash(const ValueTable *table, uint32_t number, uint32_t hash) {
    while (number && table->entries.items[number - 1].hash != hash)
        number = table->entries.items[number - 1].previous;
    return number;
}

Instruction *value_table_find(const ValueTable *table, ValueKey key) {
    uint32_t number = table->buckets ? *bucket_of(table, key.hash) : 0;
    while ((number = skip_to_hash(table, number, key.hash))) {
        const ValueEntry *const entry = &table->entries.items[number - 1];
        if (entry->epoch == key.epoch && same_instruction(entry->value, key.instruction))
            return entry->value;
        number = entry->previous;
    }
    return NULL;
}

void value_table_reserve(Context *context, ValueTable *table, uint32_t count) {
    if (count <= table->entries.capacity)
        return;
    RESERVE(context, table->entries, count - table->entries.count);
    /* Empty buckets save time while the table is in the cache, and beyond that only cost memory. */
    const uint32_t capacity = table->entries.capacity;
    const uint32_t wanted = capacity <= MOST_SPARSE_ENTRIES ? 3 * capacity : capacity;
    table->bucket_count = 1U << (1 + highest_one(wanted - 1));
    table->buckets = NEW_ARRAY(context, uint32_t, table->bucket_count);
    for (uint32_t number = 1; number <= table->entries.count; number++) {
        ValueEntry *const entry = &table->entries.items[number - 1];
        entry->previous = *bucket_of(table, entry->hash);
        *bucket_of(table, entry->hash) = number;
    }
}

static ALWAYS_INLINE bool is_full(const ValueTable *table) {
    return table->entries.count == table->entries.capacity;
}

static ALWAYS_INLINE void push_entry(ValueTable *table, uint32_t *bucket, ValueKey key, Instruction *value) {
    const uint32_t count = table->entries.count;
    table->entries.items[count] = (ValueEntry){value, key.epoch, key.hash, *bucket};
    *bucket = table->entries.count = count + 1;
}

void value_table_add(Context *context, ValueTable *table, ValueKey key, Instruction *value) {
    if (UNLIKELY(is_full(table)))
        value_table_reserve(context, table, table->entries.count + FEWEST_ENTRIES);
    push_entry(table, bucket_of(table, key.hash), key, value);
}

static NEVER_INLINE Instruction *find_or_add(Context *context, ValueTable *table, Instruction *instruction,
                                             uint32_t epoch, uint32_t hash) {
    const ValueKey key = {instruction, epoch, hash};
    Instruction *const earlier = value_table_find(table, key);
    if (earlier)
        return earlier;
    value_table_add(context, table, key, instruction);
    return instruction;
}

/* Most instructions are new, and their way through here has no call. */
Instruction *value_table_enter(Context *context, ValueTable *table, Instruction *instruction,
                               uint32_t epoch) {
    const uint32_t hash = hash_of(instruction, epoch);
    if (UNLIKELY(is_full(table)) || skip_to_hash(table, *bucket_of(table, hash), hash))
        return find_or_add(context, table, instruction, epoch, hash);
    push_entry(table, bucket_of(table, hash), (ValueKey){instruction, epoch, hash}, instruction);
    return instruction;
}

void value_table_truncate(ValueTable *table, uint32_t count) {
    const ValueTable kept = *table;
    for (uint32_t number = kept.entries.count; number > count; number--)
        *bucket_of(&kept, kept.entries.items[number - 1].hash) = kept.entries.items[number - 1].previous;
    table->entries.count = count < kept.entries.count ? count : kept.entries.count;
}
