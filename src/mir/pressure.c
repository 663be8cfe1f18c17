/* Counts what is live at each point of a block. */
#include "mir/pressure.h"

enum { MOST_FILES = UINT8_MAX + 1, PLENTY = 1 << 30 };

/* Takes a register's live elements from those that are free, or with -1 gives them back. */
static void count(const MirLiveness *liveness, uint32_t number, int32_t sign, int64_t *free) {
    const MirRegister *const named = &liveness->function->registers.items[number];
    const MirParts *const parts = mir_live_parts(liveness, number);
    if (parts && (named->count == 1 || liveness->function->target->has_scalar_views))
        free[mir_file_of(named)] -= sign * (int32_t)mir_parts_size(parts);
}

/* Counts each register that an instruction names, once. */
static void count_operands(const MirLiveness *liveness, const MirInstruction *instruction, int32_t sign,
                           int64_t *free) {
    const MirOperand *const operands = instruction->results;
    const uint32_t total =
        instruction->result_count + (instruction->opcode == MIR_PHI ? 0 : instruction->source_count);
    for (uint32_t index = 0; index < total; index++) {
        bool is_new = operands[index].kind == MIR_VIRTUAL;
        for (uint32_t earlier = 0; is_new && earlier < index; earlier++)
            is_new =
                operands[earlier].kind != MIR_VIRTUAL || operands[earlier].value != operands[index].value;
        if (is_new)
            count(liveness, operands[index].value, sign, free);
    }
}

void mir_find_room(MirLiveness *liveness, const MirBlock *block, int32_t *room) {
    const MirTarget *const target = liveness->function->target;
    const uint32_t file_count = mir_file_count(target);
    int64_t free[MOST_FILES] = {0};
    for (uint32_t file = 0; file < file_count; file++) {
        const uint32_t size = file ? target->classes[file - 1].registers : target->general_registers;
        free[file] = room[file] = size ? (int32_t)size : PLENTY;
    }
    mir_live_at_end(liveness, block);
    for (uint32_t index = 0; index < liveness->now.count; index++)
        count(liveness, liveness->now.items[index].number, 1, free);
    for (const MirInstruction *instruction = block->last; instruction; instruction = instruction->previous) {
        for (uint32_t file = 0; file < file_count; file++)
            if (free[file] < room[file])
                room[file] = free[file] < -PLENTY ? -PLENTY : (int32_t)free[file];
        count_operands(liveness, instruction, -1, free);
        mir_live_step_back(liveness, instruction);
        count_operands(liveness, instruction, 1, free);
    }
}
