/* Open addressing with linear probing, at most half full. */
#include "spirv/name_table.h"

enum { FIRST_CAPACITY = 256 };

struct NameSlot {
    const char *start; /* NULL in a free slot */
    uint32_t size;
    uint32_t number;
};

/* FNV-1a, with the well-mixed high half folded into the low. */
static uint32_t hash_name(Span name) {
    uint32_t hash = 2166136261U;
    for (uint32_t i = 0; i < name.size; i++)
        hash = (hash ^ (uint8_t)name.start[i]) * 16777619U;
    return hash ^ hash >> 16;
}

static NameSlot *find_slot(const NameTable *table, Span name) {
    for (uint32_t index = hash_name(name);; index++) {
        NameSlot *const slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->start || (slot->size == name.size && memcmp(slot->start, name.start, name.size) == 0))
            return slot;
    }
}

static void grow_table(Context *context, NameTable *table) {
    const NameTable old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    table->slots = NEW_ARRAY(context, NameSlot, table->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].start)
            *find_slot(table, (Span){old.slots[i].start, old.slots[i].size}) = old.slots[i];
    }
}

uint32_t *name_table_entry(Context *context, NameTable *table, Span name) {
    if (table->count >= table->capacity / 2)
        grow_table(context, table);
    NameSlot *const slot = find_slot(table, name);
    if (!slot->start) {
        *slot = (NameSlot){name.start, name.size, 0};
        table->count++;
    }
    return &slot->number;
}
