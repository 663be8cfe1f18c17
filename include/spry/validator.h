/* Validating a module, as spirv-val does.
 *
 *     spry_validator *validator = spry_validator_create();
 *     spry_validator_add_option(validator, "--target-env=vulkan1.2");
 *     if (spry_validate(validator, bytes, byte_count) != SPRY_OK)
 *         puts(spry_validator_error(validator));
 *     spry_validator_destroy(validator); */
#ifndef SPRY_VALIDATOR_H
#define SPRY_VALIDATOR_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Options, working memory and the latest verdict. Use each from one thread at a time, and reuse it. */
typedef struct spry_validator spry_validator;

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_validator *spry_validator_create(void);
void spry_validator_destroy(spry_validator *validator);

/* Takes one of spirv-val's options, with any value after a "=": "--scalar-block-layout",
 * "--target-env=vulkan1.2", "--max-struct-members=100". It lasts. A failure changes nothing. */
spry_status spry_validator_add_option(spry_validator *validator, const char *option);

/* Checks one module: binary in either byte order, or assembly text. `input` needs no alignment. Gives SPRY_OK
 * for a valid module, SPRY_INVALID_INPUT for one that breaks a rule, and SPRY_UNSUPPORTED for one past
 * Spry's limits, such as a newer version of SPIR-V. One that uses an extension which is newer than Spry gives
 * SPRY_OK and a warning. */
spry_status spry_validate(spry_validator *validator, const void *input, size_t size);

/* One line without a newline on the latest failure, "PLACE: INSTRUCTION: RULE [VUID]"; "" if there was none.
 * It stays valid until the next call with this validator, and so do the warnings. */
const char *spry_validator_error(const spry_validator *validator);

/* Whole lines that start with "warning: " about the latest module, or "". */
const char *spry_validator_warnings(const spry_validator *validator);

#ifdef __cplusplus
}
#endif

#endif
