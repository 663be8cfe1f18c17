/* Specializing one module many times.
 *
 *     spry_prepared *prepared;
 *     spry_prepare(optimizer, bytes, byte_count, &prepared);
 *     ...and then on any thread, with that thread's optimizer:
 *     const spry_spec_value values[] = {{.id = 0, .bits = 64}};
 *     if (spry_specialize(optimizer, prepared, values, 1) == SPRY_OK)
 *         create_pipeline(spry_output(optimizer, &size), size);
 *
 * To specialize a module just once, give spry_add_flag "--spec=ID=VALUE". */
#ifndef SPRY_SPECIALIZER_H
#define SPRY_SPECIALIZER_H

#include "spry/optimizer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A module that is optimized while its spec constants are unknown, for a driver that obeys Unroll itself. It
 * never changes, so any number of threads may use it at once, and it does not depend on the optimizer that
 * made it. */
typedef struct spry_prepared spry_prepared;

typedef struct {
    uint32_t id;   /* the SpecId */
    uint64_t bits; /* of an integer or float, zero- or sign-extended; a bool is true unless they are 0 */
} spry_spec_value;

/* Does what spry_optimize does, and on success also sets `*prepared`, which is otherwise NULL. The level, the
 * float mode, the disabled passes and the --preserve flags hold for its specializations too. */
spry_status spry_prepare(spry_optimizer *optimizer, const void *input, size_t size, spry_prepared **prepared);

/* Destroying NULL does nothing. */
void spry_prepared_destroy(spry_prepared *prepared);

/* Freezes these constants, leaves all others symbolic, and optimizes. The last value for an id counts. An id
 * that the input did not have, bits that do not fit its type, and values that leave an array or a workgroup
 * empty give SPRY_INVALID_OPTION. `optimizer` lends its memory and its format, and holds the output, error,
 * log and statistics as after spry_optimize, even once `prepared` is destroyed. */
spry_status spry_specialize(spry_optimizer *optimizer, const spry_prepared *prepared,
                            const spry_spec_value *values, size_t count);

/* Parses "ID=VALUE" or "NAME=VALUE" by the constant's type, as in "7=-1.5" or "USE_FOG=true". This ends the
 * life of the optimizer's latest output, and leaves any error there. */
spry_status spry_parse_spec_value(spry_optimizer *optimizer, const spry_prepared *prepared, const char *text,
                                  spry_spec_value *value);

#ifdef __cplusplus
}
#endif

#endif
