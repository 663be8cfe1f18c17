/* A hash table from names to numbers. A zeroed table is empty. */
#ifndef SPRY_SPIRV_NAME_TABLE_H
#define SPRY_SPIRV_NAME_TABLE_H

#include "base/context.h"

/* Characters that need not end with a NUL. */
typedef struct {
    const char *start;
    uint32_t size;
} Span;

typedef struct NameSlot NameSlot;

typedef struct {
    NameSlot *slots;
    uint32_t count;
    uint32_t capacity;
} NameTable;

/* The name's number, which is 0 when the name is new. The pointer is good until the next call. The table
 * keeps `name` without copying its characters. */
uint32_t *name_table_entry(Context *context, NameTable *table, Span name);

#endif
