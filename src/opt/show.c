/* show-uniformity: says in remarks what an analysis has found, for users and for tests. */
#include "opt/optimizer.h"

static void show_branches(Optimizer *optimizer, const Function *function, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrIf || instruction->opcode == IrSwitch)
            remark(optimizer, PASS_SHOW_UNIFORMITY, function, instruction, "the choice is %s",
                   variation_name(branch_variation(&optimizer->analyses.uniformity, instruction)));
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                show_branches(optimizer, function, block_at(instruction, index));
    }
}

Progress show_uniformity(Optimizer *optimizer, Function *function) {
    show_branches(optimizer, function, function->body);
    return 0;
}
