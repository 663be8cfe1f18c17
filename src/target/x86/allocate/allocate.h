/* Register allocation, and its checker. */
#ifndef SPRY_TARGET_X86_ALLOCATE_ALLOCATE_H
#define SPRY_TARGET_X86_ALLOCATE_ALLOCATE_H

#include "mir/mir.h"

/* Takes selected code without phis, in a layout that is topological but for back edges. Replaces every
 * virtual register by a physical one or a slot, adds the slots to the frame, and moves cold blocks to the
 * end. It drops debug values and may repeat constants; all else that it adds is a `copy`. */
void x86_allocate(MirFunction *function);

typedef struct X86Original X86Original;

/* Records a function that is about to be allocated. It takes the instructions' `number`. */
const X86Original *x86_record_original(const MirFunction *function);

/* Fails with an internal error unless, on every path, each operand holds the value that it named before. */
void x86_check_allocation(const MirFunction *function, const X86Original *original);

#endif
