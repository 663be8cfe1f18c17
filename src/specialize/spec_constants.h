/* The edits by which spirv-opt's flags specialize. */
#ifndef SPRY_SPECIALIZE_SPEC_CONSTANTS_H
#define SPRY_SPECIALIZE_SPEC_CONSTANTS_H

#include "edit/editor.h"

Edit set_spec_defaults;
Edit set_spec_default_bits;
Edit freeze_spec_constants;
Edit fold_spec_constants;

#endif
