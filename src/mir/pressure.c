/* Counts what is live at each point of a block. */
#include "mir/pressure.h"

enum { PLENTY = 1 << 30 };

void mir_find_room(MirLiveness *liveness, const MirBlock *block, int32_t *room) {
    const MirTarget *const target = liveness->function->target;
    const uint32_t file_count = mir_file_count(target);
    for (uint32_t file = 0; file < file_count; file++)
        room[file] = 0;
    mir_live_at_end(liveness, block);
    for (const MirInstruction *instruction = block->last; instruction; instruction = instruction->previous) {
        for (uint32_t file = 0; file < file_count; file++)
            if (-liveness->used[file] < room[file])
                room[file] = liveness->used[file] > PLENTY ? -PLENTY : (int32_t)-liveness->used[file];
        mir_live_step_back(liveness, instruction);
    }
    for (uint32_t file = 0; file < file_count; file++) {
        const uint32_t size = file ? target->classes[file - 1].registers : target->general_registers;
        room[file] += size ? (int32_t)size : PLENTY;
    }
}
