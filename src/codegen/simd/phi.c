/* Phis as variables: each edge assigns them, and the block that has the phi reads them. */
#include "codegen/simd/vectorizer.h"

/* Doubles take two variables. */
static uint32_t halves_of(const Simd *simd, const MirInstruction *phi) {
    return simd_bits(simd, phi->results[0]) == 64 ? 2 : 1;
}

/* A uniform float would only go back and forth between the two kinds of register. */
static uint32_t class_for(const Simd *simd, const MirInstruction *phi) {
    bool wants_vector = simd_shape(simd, phi->results[0]).kind == SHAPE_VARYING || halves_of(simd, phi) == 2;
    MIR_FOR_EACH_SOURCE (source, phi) {
        const MirInstruction *const definition = mir_definition(simd->lowered, *source);
        wants_vector |= definition && simd_is_float_arithmetic(definition->opcode);
    }
    return wants_vector ? SIMD_VECTOR : MIR_B32;
}

static MirOperand variable_for(Simd *simd, const MirInstruction *phi, uint32_t half) {
    uint32_t *const first = &simd_value(simd, phi->results[0])->phi_variable;
    if (!*first) {
        *first = simd->out->variables.count + 1;
        for (uint32_t each = 0; each < halves_of(simd, phi); each++)
            simd_new_variable(simd->out, class_for(simd, phi));
    }
    return simd->out->variables.items[*first - 1 + half];
}

void simd_clear_phi(Simd *simd, const MirInstruction *phi) {
    for (uint32_t half = 0; half < halves_of(simd, phi); half++)
        simd_assign(simd->out, variable_for(simd, phi, half), mir_none());
}

void simd_assign_phi(Simd *simd, const MirInstruction *phi, MirOperand source, MirOperand lanes) {
    const uint32_t halves = halves_of(simd, phi);
    for (uint32_t half = 0; half < halves && source.kind != MIR_NONE; half++) {
        const MirOperand variable = variable_for(simd, phi, half);
        MirOperand mask = lanes;
        MirOperand value;
        if (halves == 2)
            value = simd_doubles(simd, source).halves[half];
        else if (mir_register(simd->out->function, variable)->class == SIMD_VECTOR)
            value = simd_vector(simd, source);
        else
            value = simd_in_register(simd->out, simd_scalar(simd, source), MIR_B32);
        if (mask.kind != MIR_NONE) {
            if (halves == 2)
                mask = EMIT_VECTOR(simd->out, half ? SIMD_VZIP_HIGH : SIMD_VZIP_LOW, mask, mask);
            value = simd_blend(simd->out, mask, value, EMIT_VECTOR(simd->out, MIR_COPY, variable));
        }
        simd_assign(simd->out, variable, value);
    }
}

void simd_phi(Simd *simd, const MirInstruction *phi) {
    SimdDoubles copies = {0};
    for (uint32_t half = 0; half < halves_of(simd, phi); half++) {
        const MirOperand variable = variable_for(simd, phi, half);
        const uint32_t class = mir_register(simd->out->function, variable)->class;
        copies.halves[half] = EMIT_VALUE(simd->out, MIR_COPY, class, variable);
    }
    simd_define_doubles(simd, phi->results[0], copies);
}
