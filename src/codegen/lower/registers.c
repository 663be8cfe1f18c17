/* Reading and writing the variables that are kept in registers. Out of range, a read gives some value and a
 * write does nothing. */
#include "codegen/lower/lowering.h"

/* Word `first` + `index` * `step`, which is before `end`, and the bit of it where the access starts. */
typedef struct {
    uint32_t first, end, step;
    MirOperand index, bit;
} Place;

static Place locate(Emitter *out, const Pointer *pointer, uint32_t offset) {
    const uint32_t byte = pointer->constant + offset, count = pointer->variable->count;
    const uint32_t end = pointer->end && pointer->end < 4 * count ? (pointer->end + 3) / 4 : count;
    if (pointer->element.kind != MIR_IMMEDIATE && pointer->stride % 4 == 0)
        return (Place){byte / 4, end, pointer->stride / 4, pointer->element, mir_immediate(byte % 4 * 8)};
    const MirOperand at =
        with_constant(out, MIR_ADD, with_constant(out, MIR_MUL, pointer->element, pointer->stride), byte);
    const MirOperand word = with_constant(out, MIR_SHR, at, 2);
    const MirOperand bit = with_constant(out, MIR_SHL, with_constant(out, MIR_AND, at, 3), 3);
    return word.kind == MIR_IMMEDIATE ? (Place){word.value, count, 0, mir_immediate(0), bit}
                                      : (Place){0, end, 1, word, bit};
}

static MirOperand current_word(Emitter *out, const Variable *variable, uint32_t index) {
    return variable->is_fixed ? variable->words[index] : emit_read(out, variable->words[index]);
}

static MirOperand read_words(Emitter *out, const Variable *variable, const Place *place, uint32_t count) {
    if (variable->words) {
        MirOperand value = current_word(out, variable, place->first);
        for (uint32_t index = 1; place->step && index <= (place->end - place->first - 1) / place->step;
             index++) {
            const MirOperand other = current_word(out, variable, place->first + index * place->step);
            value = choose(out, with_constant(out, MIR_EQ, place->index, index), other, value);
        }
        return value;
    }
    if (count == variable->count)
        return emit_read(out, variable->tuple);
    return emit_extract(out, variable->tuple, place->first, place->step ? place->end - place->first : count,
                        with_constant(out, MIR_MUL, place->index, place->step), count);
}

static void write_words(Emitter *out, const Variable *variable, const Place *place, uint32_t count,
                        MirOperand value) {
    if (variable->words && !place->step) {
        emit_write(out, variable->words[place->first], value);
    } else if (variable->words) {
        for (uint32_t index = 0; index <= (place->end - place->first - 1) / place->step; index++) {
            const MirOperand word = variable->words[place->first + index * place->step];
            const MirOperand old = emit_read(out, word);
            emit_write(out, word, choose(out, with_constant(out, MIR_EQ, place->index, index), value, old));
        }
    } else if (count == variable->count) {
        emit_write(out, variable->tuple, value);
    } else {
        emit_insert(out, variable->tuple, variable->tuple, place->first,
                    place->step ? place->end - place->first : count,
                    with_constant(out, MIR_MUL, place->index, place->step), value);
    }
}

MirOperand read_variable(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes) {
    Emitter *const out = &lowering->out;
    const Place place = locate(out, pointer, offset);
    const uint32_t count = (bytes + 3) / 4;
    if (place.first + count > place.end) {
        const MirOperand undefined = emit_register(out, MIR_B32, count);
        emit_instruction(out, MIR_UNDEF, &undefined, 1, NULL, 0);
        return bytes < 4 ? emit_truncation(out, undefined, 8 * bytes) : undefined;
    }
    const MirOperand word = read_words(out, pointer->variable, &place, count);
    return bytes < 4 ? emit_truncation(out, binary(out, MIR_SHR, word, place.bit), 8 * bytes) : word;
}

void write_variable(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes,
                    MirOperand value) {
    Emitter *const out = &lowering->out;
    const Variable *const variable = pointer->variable;
    expect(out, !variable->is_fixed);
    const Place place = locate(out, pointer, offset);
    const uint32_t count = (bytes + 3) / 4;
    if (place.first + count > place.end)
        return;
    if (bytes < 4)
        value = emit_extension(out, value, 8 * bytes, false);
    if (bytes < 4 && !variable->is_spread) {
        const MirOperand mask = binary(out, MIR_SHL, mir_immediate((1U << 8 * bytes) - 1), place.bit);
        const MirOperand old = read_words(out, variable, &place, 1);
        const MirOperand kept = binary(out, MIR_AND, old, invert(out, mask));
        value = binary(out, MIR_OR, kept, binary(out, MIR_SHL, value, place.bit));
    }
    write_words(out, variable, &place, count, value);
}
