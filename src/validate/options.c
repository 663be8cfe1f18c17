/* spirv-val's options. */
#include "validate/validate.h"

#include <stdlib.h>

static const struct {
    const char *name;
    uint32_t relaxations;
} switches[] = {
    {"--allow-localsizeid", RELAX_LOCAL_SIZE_ID},
    {"--allow-offset-texture-operand", RELAX_TEXTURE_OFFSET},
    {"--allow-vulkan-32-bit-bitwise", RELAX_BITWISE_WIDTH},
    {"--before-hlsl-legalization", RELAX_BEFORE_LEGALIZATION | RELAX_LOGICAL_POINTER},
    {"--relax-block-layout", RELAX_BLOCK_LAYOUT},
    {"--relax-logical-pointer", RELAX_LOGICAL_POINTER},
    {"--relax-struct-store", RELAX_STRUCT_STORE},
    {"--scalar-block-layout", RELAX_SCALAR_LAYOUT},
    {"--skip-block-layout", RELAX_SKIP_LAYOUT},
    {"--uniform-buffer-standard-layout", RELAX_UNIFORM_LAYOUT},
    {"--workgroup-scalar-block-layout", RELAX_WORKGROUP_LAYOUT},
};

static const char *const limit_names[LIMIT_COUNT] = {
    [LIMIT_STRUCT_MEMBERS] = "--max-struct-members=",
    [LIMIT_STRUCT_DEPTH] = "--max-struct-depth=",
    [LIMIT_LOCAL_VARIABLES] = "--max-local-variables=",
    [LIMIT_GLOBAL_VARIABLES] = "--max-global-variables=",
    [LIMIT_SWITCH_BRANCHES] = "--max-switch-branches=",
    [LIMIT_FUNCTION_ARGUMENTS] = "--max-function-args=",
    [LIMIT_NESTING] = "--max-control-flow-nesting-depth=",
    [LIMIT_CHAIN_INDICES] = "--max-access-chain-indexes=",
    [LIMIT_ID_BOUND] = "--max-id-bound=",
};

/* NULL unless the option starts with the name. */
static const char *value_after(const char *option, const char *name) {
    return strncmp(option, name, strlen(name)) == 0 ? option + strlen(name) : NULL;
}

static bool take_limit(ValidatorOptions *options, Limit limit, const char *digits) {
    char *end;
    const unsigned long long value = strtoull(digits, &end, 10);
    if (*digits < '0' || *digits > '9' || *end || value > UINT32_MAX)
        return false;
    options->given_limits |= 1U << limit;
    options->limits[limit] = (uint32_t)value;
    return true;
}

bool take_validator_option(ValidatorOptions *options, const char *option) {
    for (size_t index = 0; index < COUNT_OF(switches); index++) {
        if (strcmp(option, switches[index].name) == 0) {
            options->relaxations |= switches[index].relaxations;
            return true;
        }
    }
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (value_after(option, limit_names[limit]))
            return take_limit(options, limit, value_after(option, limit_names[limit]));
    const char *const name = value_after(option, "--target-env=");
    if (!name || !find_target_env(name).version)
        return false;
    options->environment = find_target_env(name);
    return true;
}
