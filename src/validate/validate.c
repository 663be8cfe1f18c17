/* So far the validator has only the reader's checks: grammar, ids, the types that passes rely on, control
 * flow and dominance. */
#include "validate/validate.h"

#include "ir/read.h"

void validate_module(Context *context, const Binary *binary, const ValidatorOptions *options,
                     Text *warnings) {
    (void)warnings;
    const uint32_t version = binary->words.items[1];
    if (options->environment.version && version > options->environment.version)
        fail(context, SPRY_INVALID_INPUT, "module: SPIR-V 1.%u is too new for the target environment",
             version >> 8 & 0xFF);
    Text reason = {0};
    if (!read_module(context, binary, &reason))
        fail(context, SPRY_UNSUPPORTED, "%s", reason.items);
}
