/* Spry: a small, fast SPIR-V compiler. This header brings in the whole API.
 *
 * The library has no global state, and never prints, exits or aborts on any input. */
#ifndef SPRY_SPRY_H
#define SPRY_SPRY_H

#include "spry/check.h"
#include "spry/device.h"
#include "spry/image.h"
#include "spry/mir.h"
#include "spry/object.h"
#include "spry/optimizer.h"
#include "spry/program.h"
#include "spry/specializer.h"
#include "spry/validator.h"

#endif
