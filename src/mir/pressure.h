/* Register pressure. The shared classes have one file of registers between them, and each of the target's own
 * classes has another. */
#ifndef SPRY_MIR_PRESSURE_H
#define SPRY_MIR_PRESSURE_H

#include "mir/liveness.h"
#include "mir/target.h"

static inline uint32_t mir_file_count(const MirTarget *target) {
    return 1 + target->class_count;
}

static inline uint32_t mir_file_of(const MirRegister *named) {
    return named->class < MIR_FIRST_TARGET_CLASS ? 0 : 1 + named->class - MIR_FIRST_TARGET_CLASS;
}

/* Sets `room`, by file, to how many registers are free at the fullest point of a block. That is negative if
 * some value must be spilled. Tuples count only on a target that keeps them in registers. */
void mir_find_room(MirLiveness *liveness, const MirBlock *block, int32_t *room);

#endif
