/* The public API for validating a module. */
#include "spry/validator.h"

#include "validate/validate.h"

#include <stdio.h>
#include <stdlib.h>

struct spry_validator {
    Context context;
    ValidatorOptions options;
    Text warnings;
};

spry_validator *spry_validator_create(void) {
    return calloc(1, sizeof(spry_validator));
}

void spry_validator_destroy(spry_validator *validator) {
    if (validator)
        context_free(&validator->context);
    free(validator);
}

spry_status spry_validator_add_option(spry_validator *validator, const char *option) {
    if (take_validator_option(&validator->options, option))
        return SPRY_OK;
    snprintf(validator->context.error, sizeof validator->context.error,
             "unknown option, or unfit value, in '%.100s'", option);
    return SPRY_INVALID_OPTION;
}

spry_status spry_validate(spry_validator *validator, const void *input, size_t size) {
    Context *const context = &validator->context;
    const ValidatorOptions *const options = &validator->options;
    context_reset(context);
    validator->warnings = (Text){0};
    if (setjmp(context->on_failure) == 0) {
        const Binary binary = load_binary_within(context, input, size, options->environment.version,
                                                 options->limits[LIMIT_ID_BOUND]);
        validate_module(context, &binary, options, &validator->warnings);
    }
    return context->status;
}

const char *spry_validator_error(const spry_validator *validator) {
    return validator->context.error;
}

const char *spry_validator_warnings(const spry_validator *validator) {
    return validator->warnings.count ? validator->warnings.items : "";
}
