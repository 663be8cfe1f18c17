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

/* The same, but a binary's id bound may exceed SPIR-V's limit, up to `largest_bound`. */
Binary load_binary_within(Context *context, const void *input, size_t size, uint32_t version,
                          uint32_t largest_bound);

/* Appends the module as text that assembles to the same instructions. */
void disassemble(Context *context, const uint32_t *words, uint32_t count, Text *text);

/* Appends the instruction at `position` alone, without a newline. All before it must be whole. */
void disassemble_instruction(Context *context, const uint32_t *words, uint32_t position, Text *text);

/* Appends a Graphviz graph of each function's blocks. */
void draw_control_flow(Context *context, const uint32_t *words, uint32_t count, Text *text);

typedef enum { CLIENT_NONE, CLIENT_VULKAN, CLIENT_OPENCL, CLIENT_OPENCL_EMBEDDED, CLIENT_OPENGL } Client;

typedef struct {
    uint32_t version; /* the newest of SPIR-V that it accepts */
    uint8_t client;   /* a Client */
    uint8_t release;  /* of the client, such as 12 for 1.2 */
} TargetEnv;

/* The target environment that spirv-opt knows by this name; all zeros if there is none. */
TargetEnv find_target_env(const char *name);

static inline uint32_t target_env_version(const char *name) {
    return find_target_env(name).version;
}

#endif
