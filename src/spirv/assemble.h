/* The assembler proper, behind load_binary. */
#ifndef SPRY_SPIRV_ASSEMBLE_H
#define SPRY_SPIRV_ASSEMBLE_H

#include "spirv/assembly.h"
#include "spirv/name_table.h"

/* Assembles UTF-8 text without NULs. Ids get numbers in the order of their first mention, as in spirv-as,
 * but for the numeric ones below `fixed_bound`: see FIXED_IDS_COMMENT. */
Binary assemble_text(Context *context, Span text, uint32_t version, uint32_t fixed_bound);

#endif
