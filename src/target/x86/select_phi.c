/* Phis as variables: each edge assigns them, and the block that has the phi reads them. */
#include "target/x86/selector.h"

/* Doubles take two variables. */
static uint32_t halves_of(const X86Selector *selector, const MirInstruction *phi) {
    return x86_bits(selector, phi->results[0]) == 64 ? 2 : 1;
}

/* A uniform float would only go back and forth between the two kinds of register. */
static uint32_t class_for(const X86Selector *selector, const MirInstruction *phi) {
    bool wants_vector =
        x86_shape(selector, phi->results[0]).kind == SHAPE_VARYING || halves_of(selector, phi) == 2;
    MIR_FOR_EACH_SOURCE (source, phi) {
        const MirInstruction *const definition = mir_definition(selector->lowered, *source);
        wants_vector |= definition && x86_is_float_arithmetic(definition->opcode);
    }
    return wants_vector ? X86_YMM : MIR_B32;
}

static MirOperand variable_for(X86Selector *selector, const MirInstruction *phi, uint32_t half) {
    uint32_t *const first = &x86_value(selector, phi->results[0])->phi_variable;
    if (!*first) {
        *first = selector->variables.count + 1;
        for (uint32_t each = 0; each < halves_of(selector, phi); each++)
            x86_new_variable(selector, class_for(selector, phi));
    }
    return selector->variables.items[*first - 1 + half];
}

void x86_clear_phi(X86Selector *selector, const MirInstruction *phi) {
    for (uint32_t half = 0; half < halves_of(selector, phi); half++)
        x86_assign(selector, variable_for(selector, phi, half), mir_none());
}

void x86_assign_phi(X86Selector *selector, const MirInstruction *phi, MirOperand source, MirOperand lanes) {
    const uint32_t halves = halves_of(selector, phi);
    for (uint32_t half = 0; half < halves && source.kind != MIR_NONE; half++) {
        const MirOperand variable = variable_for(selector, phi, half);
        MirOperand mask = lanes;
        MirOperand value;
        if (halves == 2)
            value = x86_doubles(selector, source).halves[half];
        else if (mir_register(selector->function, variable)->class == X86_YMM)
            value = x86_vector(selector, source);
        else
            value = x86_in_register(selector, x86_scalar(selector, source), MIR_B32);
        if (mask.kind != MIR_NONE) {
            if (halves == 2)
                mask = X86_VECTOR(selector, half ? X86_VPUNPCKHDQ : X86_VPUNPCKLDQ, mask, mask);
            value = x86_blend(selector, mask, value, X86_VECTOR(selector, MIR_COPY, variable));
        }
        x86_assign(selector, variable, value);
    }
}

void x86_select_phi(X86Selector *selector, const MirInstruction *phi) {
    X86Doubles copies = {0};
    for (uint32_t half = 0; half < halves_of(selector, phi); half++) {
        const MirOperand variable = variable_for(selector, phi, half);
        const uint32_t class = mir_register(selector->function, variable)->class;
        copies.halves[half] = X86_EMIT(selector, MIR_COPY, class, variable);
    }
    x86_define_doubles(selector, phi->results[0], copies);
}
