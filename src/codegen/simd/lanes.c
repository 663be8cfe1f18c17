/* Accesses that go one lane at a time: scatters, atomics, and any whose lanes are in different regions. The
 * operands go through the frame's scratch vectors, and the results come back the same way. */
#include <stddef.h>

#include "codegen/simd/access.h"

typedef struct {
    Simd *simd;
    const SimdAccess *access;
    uint32_t count; /* of operands: those of the address, then the data */
    MirOperand agreed[SIMD_ADDRESS_OPERANDS +
                      SIMD_MOST_WORDS]; /* each as a scalar, or none if it is in the scratch */
    bool has_results;
} Lanes;

/* Puts one or two words in a register of their own size. */
static MirOperand joined(Simd *simd, const MirOperand *words, uint32_t count) {
    if (count == 1)
        return simd_in_register(simd->out, words[0], MIR_B32);
    const MirOperand low = simd_in_register(simd->out, words[0], MIR_B64);
    const MirOperand high = simd_in_register(simd->out, words[1], MIR_B64);
    const MirOperand raised = EMIT_LONG(simd->out, MIR_SHL, high, mir_immediate(32));
    return EMIT_LONG(simd->out, MIR_OR, raised, low);
}

static MirOperand updated(SimdBuilder *out, MirAtomic operation, MirOperand old, MirOperand value) {
    static const uint16_t opcodes[] = {
        [MIR_ATOMIC_ADD] = MIR_ADD,   [MIR_ATOMIC_AND] = MIR_AND,   [MIR_ATOMIC_OR] = MIR_OR,
        [MIR_ATOMIC_XOR] = MIR_XOR,   [MIR_ATOMIC_SMIN] = MIR_SMIN, [MIR_ATOMIC_SMAX] = MIR_SMAX,
        [MIR_ATOMIC_UMIN] = MIR_UMIN, [MIR_ATOMIC_UMAX] = MIR_UMAX};
    const uint32_t class = mir_register(out->function, old)->class;
    switch (operation) {
    case MIR_ATOMIC_EXCHANGE: return value;
    case MIR_ATOMIC_SMIN:
    case MIR_ATOMIC_SMAX:
    case MIR_ATOMIC_UMIN:
    case MIR_ATOMIC_UMAX:
        return EMIT_VALUE(out, SIMD_CHOOSE, class, mir_immediate(simd_condition(opcodes[operation])), old,
                          value, old, value);
    default: return EMIT_VALUE(out, opcodes[operation], class, old, value);
    }
}

/* Returns the old value. One thread runs a whole workgroup, so shared memory needs no lock. */
static MirOperand atomic(Simd *simd, const SimdAccess *access, SimdAddress address, const MirOperand *data) {
    SimdBuilder *const out = simd->out;
    const MirOperand *const sources = access->instruction->sources;
    const MirAtomic operation = (MirAtomic)sources[MIR_DATA].value;
    const uint32_t words = access->bytes / SIMD_WORD_BYTES;
    const uint32_t class = words == 1 ? MIR_B32 : MIR_B64;
    const MirOperand value = joined(simd, data, words);
    if (operation == MIR_ATOMIC_COMPARE) {
        const MirOperand replacement = joined(simd, data + words, words);
        return EMIT_VALUE(out, SIMD_ATOMIC_COMPARE, class, ADDRESS_SOURCES(address), value, replacement);
    }
    const bool is_locked = sources[MIR_SPACE].value != MIR_SPACE_SHARED;
    if (is_locked && (operation == MIR_ATOMIC_ADD || operation == MIR_ATOMIC_EXCHANGE))
        return EMIT_VALUE(out, operation == MIR_ATOMIC_ADD ? SIMD_ATOMIC_ADD : SIMD_ATOMIC_SWAP, class,
                          ADDRESS_SOURCES(address), value);
    MirBlock *const retry = is_locked ? simd_begin_loop(out) : NULL;
    const MirOperand old =
        EMIT_VALUE(out, words == 1 ? SIMD_LOAD32 : SIMD_LOAD64, class, ADDRESS_SOURCES(address));
    const MirOperand replacement = updated(out, operation, old, value);
    if (is_locked) {
        const MirOperand found =
            EMIT_VALUE(out, SIMD_ATOMIC_COMPARE, class, ADDRESS_SOURCES(address), old, replacement);
        simd_end_loop(out, retry, (SimdComparison){SIMD_NOT_EQUAL, found, old});
    } else {
        EMIT_EFFECT(out, words == 1 ? SIMD_STORE32 : SIMD_STORE64, ADDRESS_SOURCES(address), replacement);
    }
    return old;
}

/* An atomic out of range gives zero, whatever earlier ones left in the sink. */
static void atomic_results(Simd *simd, SimdReach reach, MirOperand old, MirOperand results[2]) {
    const uint32_t class = mir_register(simd->out->function, old)->class;
    if (reach.is_checked) {
        const MirOperand zero = simd_in_register(simd->out, mir_immediate(0), class);
        old = EMIT_VALUE(simd->out, SIMD_CHOOSE, class, COMPARISON_SOURCES(reach.in_range), old, zero);
    }
    results[0] = old;
    if (class == MIR_B64) {
        results[1] = EMIT_LONG(simd->out, MIR_SHR, old, mir_immediate(32));
        results[0].low_bits = results[1].low_bits = 32;
    }
}

/* `lane` is where this lane's word of the first scratch vector is. */
static void access_one(const Lanes *lanes, SimdAddress lane) {
    Simd *const simd = lanes->simd;
    const SimdAccess *const access = lanes->access;
    const MirInstruction *const instruction = access->instruction;
    MirOperand scalars[COUNT_OF(lanes->agreed)] = {0};
    for (uint32_t index = 0; index < lanes->count; index++) {
        const SimdAddress place = simd_displaced(lane, index * simd->vector_bytes);
        scalars[index] = lanes->agreed[index].kind == MIR_NONE
                             ? EMIT_WORD(simd->out, SIMD_LOAD32, ADDRESS_SOURCES(place))
                             : lanes->agreed[index];
    }
    const bool writes = instruction->opcode == MIR_STORE || instruction->opcode == MIR_ATOMIC;
    const SimdReach reach =
        simd_reach(simd, access, scalars, simd_access_size(access), !simd_is_trusted(simd, access));
    SimdAddress address =
        simd_safe_address(simd, reach, writes ? offsetof(SimdWorker, sink) : offsetof(SimdWorker, zeros));
    MirOperand *const data = scalars + SIMD_ADDRESS_OPERANDS;
    for (uint32_t index = 0; index < access->count; index++, address.displacement += access->bytes) {
        if (instruction->opcode == MIR_ATOMIC) {
            atomic_results(simd, reach, atomic(simd, access, address, data), data);
        } else if (writes) {
            const MirOperand value = simd_in_register(simd->out, data[index], MIR_B32);
            EMIT_EFFECT(simd->out, simd_scalar_opcode(access), ADDRESS_SOURCES(address), value);
        } else {
            data[index] = EMIT_WORD(simd->out, simd_scalar_opcode(access), ADDRESS_SOURCES(address));
        }
    }
    for (uint32_t index = 0; lanes->has_results && index < instruction->result_count; index++) {
        const SimdAddress place = simd_displaced(lane, (SIMD_ADDRESS_OPERANDS + index) * simd->vector_bytes);
        EMIT_EFFECT(simd->out, SIMD_STORE32, ADDRESS_SOURCES(place), data[index]);
    }
}

static void loop_over_lanes(const Lanes *lanes) {
    Simd *const simd = lanes->simd;
    const MirOperand left = simd_new_variable(simd->out, MIR_B32);
    MirBlock *const done = mir_new_block(simd->out->function);
    if (!simd_is_masked(simd)) {
        simd_assign(simd->out, left,
                    simd_in_register(simd->out, mir_immediate((1U << simd->lanes) - 1), MIR_B32));
    } else {
        const MirOperand active = EMIT_WORD(simd->out, SIMD_VBITS, simd_mask(simd));
        simd_assign(simd->out, left, active);
        simd_go_on_if(simd->out, (SimdComparison){SIMD_NOT_EQUAL, active, mir_immediate(0)}, done);
    }
    MirBlock *const header = simd_begin_loop(simd->out);
    SimdAddress lane = simd_scratch(simd, 0);
    lane.index = simd_in_register(simd->out, EMIT_WORD(simd->out, SIMD_LOWEST_ONE, left), MIR_B64);
    lane.scale = SIMD_WORD_BYTES;
    access_one(lanes, lane);
    const MirOperand rest = EMIT_WORD(simd->out, SIMD_CLEAR_LOWEST, left);
    simd_assign(simd->out, left, rest);
    simd_end_loop(simd->out, header, (SimdComparison){SIMD_NOT_EQUAL, rest, mir_immediate(0)});
    simd_jump(simd->out, done);
    simd_begin_block(simd->out, done);
}

static void add_operand(Lanes *lanes, MirOperand operand) {
    Simd *const simd = lanes->simd;
    const SimdAddress place = simd_scratch(simd, lanes->count);
    if (lanes_agree(simd_shape(simd, operand))) {
        lanes->agreed[lanes->count] = simd_scalar(simd, operand);
    } else {
        const MirOperand vector = simd_vector(simd, operand);
        EMIT_EFFECT(simd->out, SIMD_VSTORE, ADDRESS_SOURCES(place), vector);
    }
    lanes->count++;
}

void simd_access_by_lane(Simd *simd, const SimdAccess *access, SimdColumns results) {
    const MirInstruction *const instruction = access->instruction;
    Lanes lanes = {simd, access, .count = 0};
    for (uint32_t index = 0; index < SIMD_ADDRESS_OPERANDS; index++)
        add_operand(&lanes, access->operands[index]);
    for (uint32_t index = MIR_DATA + (instruction->opcode == MIR_ATOMIC); index < instruction->source_count;
         index++)
        add_operand(&lanes, instruction->sources[index]);
    MIR_FOR_EACH_RESULT (result, instruction)
        lanes.has_results |= simd->facts[result->value].reads != 0;

    /* A copy for each lane repays its size only where it is a few instructions. */
    if (!simd_is_masked(simd) && !simd->out->is_cold && access->count == 1 &&
        mir_is_immediate(access->operands[SIMD_REGION], MIR_REGION_SHARED))
        for (uint32_t lane = 0; lane < simd->lanes; lane++)
            access_one(&lanes, simd_displaced(simd_scratch(simd, 0), lane * SIMD_WORD_BYTES));
    else
        loop_over_lanes(&lanes);

    for (uint32_t index = 0; index < instruction->result_count; index++) {
        const SimdAddress place = simd_scratch(simd, SIMD_ADDRESS_OPERANDS + index);
        results[index] = EMIT_VECTOR(simd->out, SIMD_VLOAD, ADDRESS_SOURCES(place));
    }
}

void simd_open_lanes(Simd *simd, MirOperand vector, uint32_t scratch) {
    if (!simd_has(simd->out, SIMD_VLANE))
        EMIT_EFFECT(simd->out, SIMD_VSTORE, ADDRESS_SOURCES(simd_scratch(simd, scratch)), vector);
}

MirOperand simd_read_lane(Simd *simd, MirOperand vector, uint32_t scratch, uint32_t lane) {
    if (simd_has(simd->out, SIMD_VLANE))
        return EMIT_WORD(simd->out, SIMD_VLANE, vector, mir_immediate(lane));
    const SimdAddress place = simd_displaced(simd_scratch(simd, scratch), lane * SIMD_WORD_BYTES);
    return EMIT_WORD(simd->out, SIMD_LOAD32, ADDRESS_SOURCES(place));
}

SimdAddress simd_address_in_lane(Simd *simd, SimdAddress address, uint32_t lane) {
    address.index = simd_in_register(simd->out, simd_read_lane(simd, address.index, 0, lane), MIR_B64);
    return address;
}

MirOperand simd_gather_all(Simd *simd, uint32_t opcode, SimdAddress address) {
    SimdBuilder *const out = simd->out;
    if (opcode == SIMD_LOAD32 && simd_has(out, SIMD_VGATHER))
        return EMIT_VECTOR(out, SIMD_VGATHER, ADDRESS_SOURCES(address), simd_splat(out, UINT32_MAX));
    MirOperand vector = mir_none();
    simd_open_lanes(simd, address.index, 0);
    for (uint32_t lane = 0; lane < simd->lanes; lane++) {
        const SimdAddress own = simd_address_in_lane(simd, address, lane);
        const MirOperand word = EMIT_WORD(out, opcode, ADDRESS_SOURCES(own));
        vector = lane ? EMIT_VECTOR(out, SIMD_VINSERT, vector, word, mir_immediate(lane))
                      : EMIT_VECTOR(out, SIMD_VBROADCAST, word);
    }
    return vector;
}

void simd_scatter_all(Simd *simd, uint32_t opcode, SimdAddress address, MirOperand vector) {
    simd_open_lanes(simd, address.index, 0);
    simd_open_lanes(simd, vector, 1);
    for (uint32_t lane = 0; lane < simd->lanes; lane++) {
        const SimdAddress own = simd_address_in_lane(simd, address, lane);
        EMIT_EFFECT(simd->out, opcode, ADDRESS_SOURCES(own), simd_read_lane(simd, vector, 1, lane));
    }
}
