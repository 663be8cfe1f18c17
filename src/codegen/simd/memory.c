/* Any access, and the order of memory. */
#include "codegen/simd/access.h"

static void fence(Simd *simd, uint32_t order) {
    if (!order)
        return;
    simd_emit(simd->out, MIR_FENCE, SIMD_NO_RESULT, NULL, 0);
    simd->out->block->last->flags = (uint16_t)order;
}

/* A workgroup runs on one thread, so only what other workgroups can see needs fences. One pair serves an
 * atomic in all lanes. A sequential atomic has a full fence after it, and so a sequential load needs none
 * before it. */
void simd_memory(Simd *simd, const MirInstruction *instruction) {
    uint32_t order = instruction->flags & MIR_WORKGROUP ? 0 : instruction->flags & MIR_ORDERS;
    if (instruction->opcode == MIR_FENCE) {
        fence(simd, order);
        return;
    }
    if (simd->out->machine->keeps_order || instruction->sources[MIR_SPACE].value == MIR_SPACE_SHARED)
        order = 0;
    fence(simd, order & MIR_RELEASE);
    const SimdAccess access = simd_access(instruction);
    (instruction->opcode == MIR_STORE ? simd_store : simd_load)(simd, &access);
    fence(simd, order & MIR_SEQUENTIAL ? order : order & MIR_ACQUIRE);
}
