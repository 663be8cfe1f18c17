/* A module that is optimized once, and then specialized many times. */
#ifndef SPRY_SPECIALIZE_PREPARED_H
#define SPRY_SPECIALIZE_PREPARED_H

#include "edit/editor.h"
#include "specialize/snapshot.h"
#include "specialize/spec_table.h"

/* Specializing only reads it. */
typedef struct {
    Words words;
    Snapshot snapshot;
    SpecTable constants;
    uint32_t *idle_ids; /* for each of those, its result id if nothing uses it, and otherwise 0 */
    Settings settings;
    uint32_t options; /* EditOption */
} Prepared;

/* Keeps an editor's result and settings in `context`. */
Prepared prepare_module(Context *context, const Editor *editor);

/* Leaves the result in a fresh editor. Fails with SPRY_INVALID_OPTION if a value fits no constant. */
void specialize_prepared(Editor *editor, const Prepared *prepared, const SpecValue *values, uint32_t count);

#endif
