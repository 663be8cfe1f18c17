/* The validator: the rules of SPIR-V and of its client APIs, checked on a module's words. docs/validate.md
 * lists what it leaves out. */
#ifndef SPRY_VALIDATE_VALIDATE_H
#define SPRY_VALIDATE_VALIDATE_H

#include "spirv/assembly.h"

typedef enum {
    RELAX_LOGICAL_POINTER = 1 << 0,
    RELAX_BLOCK_LAYOUT = 1 << 1,
    RELAX_UNIFORM_LAYOUT = 1 << 2,
    RELAX_SCALAR_LAYOUT = 1 << 3,
    RELAX_WORKGROUP_LAYOUT = 1 << 4,
    RELAX_SKIP_LAYOUT = 1 << 5,
    RELAX_STRUCT_STORE = 1 << 6,
    RELAX_LOCAL_SIZE_ID = 1 << 7,
    RELAX_TEXTURE_OFFSET = 1 << 8,
    RELAX_BITWISE_WIDTH = 1 << 9,
    RELAX_BEFORE_LEGALIZATION = 1 << 10
} Relaxation;

typedef enum {
    LIMIT_STRUCT_MEMBERS,
    LIMIT_STRUCT_DEPTH,
    LIMIT_LOCAL_VARIABLES,
    LIMIT_GLOBAL_VARIABLES,
    LIMIT_SWITCH_BRANCHES,
    LIMIT_FUNCTION_ARGUMENTS,
    LIMIT_NESTING,
    LIMIT_CHAIN_INDICES,
    LIMIT_ID_BOUND,
    LIMIT_COUNT
} Limit;

/* Zeroed options ask for SPIR-V's own rules and limits. */
typedef struct {
    TargetEnv environment;
    uint32_t relaxations;
    uint32_t given_limits; /* a bit for each of `limits` that holds */
    uint32_t limits[LIMIT_COUNT];
} ValidatorOptions;

/* Takes one of spirv-val's options, with any value after a "=". Returns false, and changes nothing, if it is
 * unknown or its value is unfit. */
bool take_validator_option(ValidatorOptions *options, const char *option);

/* Fails with SPRY_INVALID_INPUT at the first broken rule. Appends lines to `warnings`, unless that is NULL.
 */
void validate_module(Context *context, const Binary *binary, const ValidatorOptions *options, Text *warnings);

/* The verdict alone. */
bool is_valid_module(Context *context, const Binary *binary, const ValidatorOptions *options);

/* The lines of its warnings and its refusal, or NULL if there is neither. */
const char *find_complaint(Context *context, const Binary *binary, const ValidatorOptions *options);

#endif
