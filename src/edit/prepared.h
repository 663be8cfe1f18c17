/* A module that is optimized once, and then specialized many times. */
#ifndef SPRY_EDIT_PREPARED_H
#define SPRY_EDIT_PREPARED_H

#include "edit/editor.h"
#include "edit/spec_table.h"

/* Specializing only reads it. */
typedef struct {
    Words words;
    SpecTable constants; /* of the input, which may have more than are left */
    Settings settings;
    uint32_t options; /* EditOption */
} Prepared;

/* Copies what an editor made of `input` into `context`. The editor's own context serves for scratch. */
Prepared prepare_module(Context *context, Editor *editor, Words input);

/* Leaves the result in a fresh editor. */
void specialize_prepared(Editor *editor, const Prepared *prepared, const SpecValue *values, uint32_t count);

#endif
