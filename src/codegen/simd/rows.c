/* Irregular accesses whose lanes turn out to follow one another.
 *
 * A tensor's element is often found by dividing an invocation's number by sizes, and multiplying by strides,
 * that only the dispatch gives. No analysis sees through that, yet nearly always a vector's lanes lie in one
 * row. Asking takes four instructions, where a gather or a scatter takes dozens of steps. */
#include "codegen/simd/access.h"

/* An index that has just been loaded, or that has a small bound, is one into a table: its lanes go anywhere.
 */
static bool may_be_row(const Simd *simd, const SimdAccess *access, SimdScatter lanes) {
    const MirOperand index = access->operands[SIMD_ELEMENT];
    const MirInstruction *const definition = mir_definition(simd->lowered, index);
    return access->instruction->sources[MIR_SPACE].value == MIR_SPACE_GLOBAL && access->count == 1 &&
           lanes.address.scale == access->bytes && access->stride == access->bytes && definition &&
           definition->opcode != MIR_LOAD && simd_largest(simd, index) > UINT16_MAX;
}

/* Goes on if all lanes are in the mask and in a row, and gives the first one's address; or jumps to `other`.
 */
static SimdAddress go_on_if_row(SimdBuilder *out, SimdScatter lanes, const MirBlock *other) {
    const MirOperand indices = lanes.address.index;
    const MirOperand firsts = simd_with_word(out, SIMD_VSHUFFLE, indices, 0);
    const MirOperand row = EMIT_VECTOR(out, SIMD_VADD, firsts, simd_ramp(out, 0, 1));
    simd_go_on_if_set(out, simd_and(out, lanes.mask, EMIT_VECTOR(out, SIMD_VEQ, indices, row)), other);
    out->is_aside = true;
    lanes.address.index = simd_in_register(out, EMIT_WORD(out, SIMD_VFIRST, indices), MIR_B64);
    return lanes.address;
}

void simd_gather_or_load(Simd *simd, const SimdAccess *access, SimdScatter lanes, SimdColumns results) {
    SimdBuilder *const out = simd->out;
    if (!may_be_row(simd, access, lanes)) {
        simd_gather(simd, access, lanes, results);
        return;
    }
    const uint32_t narrow = access->instruction->opcode == MIR_LOAD ? SIMD_VLOAD8 : SIMD_VLOAD8_SIGNED;
    MirBlock *const irregular = mir_new_block(out->function), *const done = mir_new_block(out->function);
    const MirOperand either = simd_new_variable(out, SIMD_VECTOR);
    simd_assign(out, either, mir_none());
    const SimdAddress first = go_on_if_row(out, lanes, irregular);
    simd_assign(out, either,
                EMIT_VECTOR(out, access->bytes == SIMD_WORD_BYTES ? SIMD_VLOAD : narrow + access->bytes / 2,
                            ADDRESS_SOURCES(first)));
    simd_jump(out, done);
    simd_begin_block(out, irregular);
    simd_gather(simd, access, lanes, results);
    simd_assign(out, either, results[0]);
    simd_jump(out, done);
    out->is_aside = false;
    simd_begin_block(out, done);
    results[0] = EMIT_VECTOR(out, MIR_COPY, either);
}

void simd_store_if_row(Simd *simd, const SimdAccess *access, SimdScatter lanes, MirOperand vector,
                       const MirBlock *done) {
    SimdBuilder *const out = simd->out;
    if (!may_be_row(simd, access, lanes))
        return;
    MirBlock *const irregular = mir_new_block(out->function);
    const SimdAddress first = go_on_if_row(out, lanes, irregular);
    EMIT_EFFECT(out, access->bytes == SIMD_WORD_BYTES ? SIMD_VSTORE : SIMD_VSTORE8 + access->bytes / 2,
                ADDRESS_SOURCES(first), vector);
    simd_jump(out, done);
    simd_begin_block(out, irregular);
}
