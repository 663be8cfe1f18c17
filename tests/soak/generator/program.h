/* Seeded compute programs that are valid, end, and have exactly one right result. */
#ifndef SOAK_PROGRAM_H
#define SOAK_PROGRAM_H

#include "generator/module.h"

/* What a program may use. Each one uses a random part of what it is allowed. */
typedef enum {
    FEATURE_INT8 = 1 << 0,
    FEATURE_INT16 = 1 << 1,
    FEATURE_INT64 = 1 << 2,
    FEATURE_HALF = 1 << 3,
    FEATURE_FLOAT = 1 << 4,
    FEATURE_DOUBLE = 1 << 5,
    FEATURE_VECTORS = 1 << 6,
    FEATURE_MATRICES = 1 << 7,
    FEATURE_AGGREGATES = 1 << 8,
    FEATURE_LARGE = 1 << 9, /* many variables and long arrays, which need many registers */
    FEATURE_LOOPS = 1 << 10,
    FEATURE_SWITCHES = 1 << 11,
    FEATURE_CALLS = 1 << 12,
    FEATURE_DIVISION = 1 << 13,
    FEATURE_BIT_FIELDS = 1 << 14,
    FEATURE_NARROW_STORAGE = 1 << 15,
    FEATURE_SHARED = 1 << 16,
    FEATURE_ATOMICS = 1 << 17,
    FEATURE_SUBGROUPS = 1 << 18,
    FEATURE_SPEC_CONSTANTS = 1 << 19,
    FEATURE_DOUBLE_TIES = 1 << 20, /* RoundEven of doubles; not left to chance */
    FEATURE_DESCRIPTOR_ARRAYS = 1 << 21,
    FEATURE_IMAGES = 1 << 22, /* a program that has them can be compared, but not run */
    ALL_FEATURES = (1 << 23) - 1
} Feature;

/* BINDING_CHOICES is an array of two uniform buffers, which hold the uniforms and the push constants. */
enum { BINDING_INPUT, BINDING_OUTPUT, BINDING_UNIFORMS, BINDING_CHOICES, BINDING_COUNT, CHOICES = 2 };
enum { SUBGROUP_SIZE = 8, MOST_INVOCATIONS = 64 };

/* The output holds so many words for each invocation, and after those some that atomics share. */
enum { OWN_WORDS = 8, COUNTER_WORDS = 8 };
enum { INPUT_WORDS = 512, MOST_OUTPUT_WORDS = MOST_INVOCATIONS * OWN_WORDS + COUNTER_WORDS };

/* The uniform buffer and the push constants: arrays of uvec4 and of vec4. */
enum { CONSTANT_VECTORS = 4 };
typedef struct {
    uint32_t words[4 * CONSTANT_VECTORS];
    float numbers[4 * CONSTANT_VECTORS];
} Constants;

/* Names of a program's parts: its statements, expressions, variables and so on. */
enum { MOST_PARTS = 4096 };
typedef struct {
    uint64_t items[MOST_PARTS];
    uint32_t count;
} Parts;

/* All that a program depends on. */
typedef struct {
    uint64_t seed;
    uint32_t features;
    uint32_t size;        /* about the number of statements */
    const Parts *omitted; /* may be NULL; any list gives a well-defined program */
} Recipe;

typedef struct {
    Words binary;
    Parts parts; /* those that it has, each before those within it */
    bool has_images;
    uint32_t groups, output_words;
    uint32_t input[INPUT_WORDS], output[MOST_OUTPUT_WORDS]; /* as they are before the run */
    Constants uniforms, push;
    uint32_t spec_constant; /* the value of id 0 */
} Program;

/* `program` is zeroed, or holds an earlier one whose memory is used again. */
void generate_program(const Recipe *recipe, Program *program);

#endif
