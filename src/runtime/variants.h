/* Variants of a native kernel: the same request, compiled again for what only a dispatch tells.
 *
 * That is its premises (codegen/interface.h), which here are just words, and its assumptions. The kernel's
 * own code is made on a guess at them. A dispatch with others compiles a variant, which stays with the
 * kernel. */
#ifndef SPRY_RUNTIME_VARIANTS_H
#define SPRY_RUNTIME_VARIANTS_H

#include "runtime/kernel.h"

/* Any further one is compiled for each dispatch that needs it. */
enum { MOST_VARIANTS = 64 };

/* Lets a kernel have variants. Its own code holds on `guess`, and assumes all that is `hoped`. */
void allow_variants(spry_kernel *kernel, const BuildRequest *request, Words guess, MirAssumptions hoped);

/* Makes `run->kernel` the variant for these premises and for its own sizes, which has the same signature. Any
 * number of threads may ask at once, and only those wait that need one which is not yet there. */
void choose_variant(Run *run, Words premises);

/* Takes NULL. */
void destroy_variants(Variants *variants);

#endif
