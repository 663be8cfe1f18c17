/* Names PV and PS, which need no port, and with which a short-lived value needs no GPR.
 *
 *     %a:y = ADD %p, %q                 %a:y = ADD %p, %q
 *     %c:x = MUL_IEEE %a, %a      ->    %c:x = MUL_IEEE $PV.y, $PV.y */
#include "target/r600/steps.h"

/* `written` has, by slot, what the bundle before wrote. */
static void forward_sources(MirInstruction *instruction, const MirOperand *written) {
    uint32_t count;
    MirOperand *const sources = r600_alu_sources(instruction, &count);
    for (MirOperand *source = sources; source < sources + count; source++)
        for (uint32_t slot = 0; slot < R600_SLOT_COUNT && source->kind == MIR_VIRTUAL; slot++)
            if (written[slot].kind == MIR_VIRTUAL && written[slot].value == source->value &&
                written[slot].first == source->first && written[slot].count == source->count)
                *source = (MirOperand){
                    .kind = MIR_PHYSICAL, .value = R600_PV + slot, .modifiers = source->modifiers};
}

void r600_forward(MirFunction *function) {
    const R600Chip *const chip = r600_chip_of(function);
    MirOperand written[R600_SLOT_COUNT] = {0}, writing[R600_SLOT_COUNT] = {0};
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (r600_is_alu(chip, instruction)) {
                forward_sources(instruction, written);
                if (instruction->opcode != MIR_INSERT)
                    writing[r600_slot_of(function, instruction)] = instruction->results[0];
            }
            if (!(instruction->flags & MIR_BUNDLED)) {
                memcpy(written, writing, sizeof written);
                memset(writing, 0, sizeof writing);
            }
        }
}
