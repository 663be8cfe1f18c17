/* A module that nothing changes, from which copies to work on are made several times faster than by reading.
 */
#ifndef SPRY_SPECIALIZE_SNAPSHOT_H
#define SPRY_SPECIALIZE_SNAPSHOT_H

#include "ir/module.h"

typedef struct {
    const Module *module; /* whose instructions are all in `records` */
    const char *records;  /* each instruction followed by its operands, and then the locations */
    size_t instructions_size;
    size_t size;
    uint32_t input_id_count; /* 0 if no decoration has an id */
} Snapshot;

/* Takes over a freshly read module, whose context and words must last. Its ids are below `id_bound`. */
Snapshot take_snapshot(Module *module, uint32_t id_bound);

/* A copy in `context`, which shares only names and decorations. Its table of constants is empty, until
 * specialize_module fills it. */
Module *restore_snapshot(Context *context, const Snapshot *snapshot);

#endif
