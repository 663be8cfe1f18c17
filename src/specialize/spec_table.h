/* The spec constants that a module offers, for checking and parsing the values that users give them. */
#ifndef SPRY_SPECIALIZE_SPEC_TABLE_H
#define SPRY_SPECIALIZE_SPEC_TABLE_H

#include "specialize/specialize.h"
#include "spirv/literal.h"

typedef struct {
    uint32_t id;
    LiteralType type; /* a bool is unsigned, and one bit wide */
    const char *name; /* or "" */
} SpecEntry;

typedef VECTOR(SpecEntry) SpecTable;

#define LITERAL_BOOL ((LiteralType){LITERAL_UNSIGNED, 1})

SpecTable list_spec_constants(Context *context, const Module *module);

/* The entry with this id. Fails with SPRY_INVALID_OPTION if there is none. */
const SpecEntry *spec_entry(Context *context, const SpecTable *table, uint32_t id);

/* The bits of a value as assembly text spells it; a bool is true, false, 1 or 0. Fails likewise. */
uint64_t parse_spec_value(Context *context, Span text, const SpecEntry *entry);

/* Parses "ID=VALUE" or "NAME=VALUE". Fails likewise. */
SpecValue parse_assignment(Context *context, const SpecTable *table, const char *text);

#endif
