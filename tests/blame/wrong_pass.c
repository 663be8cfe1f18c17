/* Takes the place of dead-code, and also adds wherever a function's first block subtracts. */
#include "opt/optimizer.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming): the
// linker's names
void __real_remove_dead_code(Optimizer *optimizer, Function *function);
void __wrap_remove_dead_code(Optimizer *optimizer, Function *function);

void __wrap_remove_dead_code(Optimizer *optimizer, Function *function) {
    __real_remove_dead_code(optimizer, function);
    FOR_EACH_INSTRUCTION (instruction, function->body)
        if (instruction->opcode == OpISub)
            instruction->opcode = OpIAdd;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
