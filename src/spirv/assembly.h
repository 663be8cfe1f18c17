/* Assembly text to words, and back. */
#ifndef SPRY_SPIRV_ASSEMBLY_H
#define SPRY_SPIRV_ASSEMBLY_H

#include "base/text.h"

typedef struct {
    Words words; /* the whole module, header included, in the host's byte order */
    Words lines; /* for text, the line on which each instruction starts; empty for a binary */
} Binary;

/* Turns input of any accepted form into words. Text gets `version`, or if that is 0 the version in its
 * "; Version:" comment, or else 1.6. Fails with "line N: CAUSE", "word N: CAUSE" or "module: CAUSE". */
Binary load_binary(Context *context, const void *input, size_t size, uint32_t version);

/* Appends the module as text that assembles to the same instructions. */
void disassemble(Context *context, const uint32_t *words, uint32_t count, Text *text);

/* Appends a Graphviz graph of each function's blocks. */
void draw_control_flow(Context *context, const uint32_t *words, uint32_t count, Text *text);

/* The newest SPIR-V version that a target environment, named as spirv-opt does, accepts; 0 if unknown. */
uint32_t target_env_version(const char *name);

#endif
