/* Finds an earlier instruction that equals a given one. Entries leave in the reverse of the order they
 * came in, which is what scopes need. A zeroed table is empty. */
#ifndef SPRY_IR_VALUE_TABLE_H
#define SPRY_IR_VALUE_TABLE_H

#include "ir/instruction.h"

typedef struct {
    const Instruction *instruction;
    uint32_t epoch; /* whatever else the result depends on, such as the state of memory */
    uint32_t hash;
} ValueKey;

typedef struct {
    Instruction *value;
    uint32_t epoch;
    uint32_t hash;
    uint32_t previous; /* in its bucket; entries are numbered from 1 */
} ValueEntry;

typedef struct {
    VECTOR(ValueEntry) entries;
    uint32_t *buckets;
    uint32_t bucket_count;
} ValueTable;

/* The key under which `instruction` is found and added. */
ValueKey value_key(const Instruction *instruction, uint32_t epoch);

/* The latest equal instruction with the same epoch, or NULL. */
Instruction *value_table_find(const ValueTable *table, ValueKey key);

/* Makes room for `count` entries in all, which spares growing by steps. */
void value_table_reserve(Context *context, ValueTable *table, uint32_t count);

/* Adds `value`, which equals the key's instruction. */
void value_table_add(Context *context, ValueTable *table, ValueKey key, Instruction *value);

/* The latest equal instruction with the same epoch; or else `instruction`, which is added. */
Instruction *value_table_enter(Context *context, ValueTable *table, Instruction *instruction, uint32_t epoch);

/* Forgets all but the first `count` entries. */
void value_table_truncate(ValueTable *table, uint32_t count);

#endif
