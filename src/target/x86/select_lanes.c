/* Accesses that go one lane at a time: scatters, atomics, and any whose lanes are in different regions. The
 * operands go through the frame's scratch vectors, and the results come back the same way. */
#include <stddef.h>

#include "target/x86/select_access.h"

enum { ADDRESS_OPERANDS = 3 };

typedef struct {
    X86Selector *selector;
    const X86Access *access;
    uint32_t count; /* of operands: those of the address, then the data */
    MirOperand
        agreed[ADDRESS_OPERANDS + X86_MOST_WORDS]; /* each as a scalar, or none if it is in the scratch */
    bool has_results;
} Lanes;

/* Puts one or two words in a register of their own size. */
static MirOperand joined(X86Selector *selector, const MirOperand *words, uint32_t count) {
    if (count == 1)
        return x86_in_register(selector, words[0], MIR_B32);
    const MirOperand low = x86_in_register(selector, words[0], MIR_B64);
    const MirOperand high = x86_in_register(selector, words[1], MIR_B64);
    const MirOperand raised = X86_QUAD(selector, X86_SHL, high, mir_immediate(32));
    return X86_QUAD(selector, X86_OR, raised, low);
}

static MirOperand updated(X86Selector *selector, MirAtomic operation, MirOperand old, MirOperand value) {
    static const uint16_t own[] = {
        [MIR_ATOMIC_ADD] = X86_ADD,    [MIR_ATOMIC_AND] = X86_AND,   [MIR_ATOMIC_OR] = X86_OR,
        [MIR_ATOMIC_XOR] = X86_XOR,    [MIR_ATOMIC_SMIN] = X86_LESS, [MIR_ATOMIC_SMAX] = X86_GREATER,
        [MIR_ATOMIC_UMIN] = X86_BELOW, [MIR_ATOMIC_UMAX] = X86_ABOVE};
    if (operation == MIR_ATOMIC_EXCHANGE)
        return value;
    if (operation >= MIR_ATOMIC_SMIN)
        return X86_WORD(selector, X86_CMOV, mir_immediate(own[operation]), old, value, old, value);
    return X86_WORD(selector, own[operation], old, value);
}

/* Returns the old value. One thread runs a whole workgroup, so shared memory needs no lock. */
static MirOperand atomic(X86Selector *selector, const X86Access *access, X86Address address,
                         const MirOperand *data) {
    const MirOperand *const sources = access->instruction->sources;
    const MirAtomic operation = (MirAtomic)sources[MIR_DATA].value;
    const uint32_t words = access->bytes / X86_WORD_BYTES;
    const MirOperand value = joined(selector, data, words);
    if (operation == MIR_ATOMIC_COMPARE) {
        const MirOperand replacement = joined(selector, data + words, words);
        return X86_EMIT(selector, X86_CMPXCHG, words == 1 ? MIR_B32 : MIR_B64, X86_ADDRESS(address), value,
                        replacement);
    }
    const bool is_locked = sources[MIR_SPACE].value != MIR_SPACE_SHARED;
    if (is_locked && (operation == MIR_ATOMIC_ADD || operation == MIR_ATOMIC_EXCHANGE))
        return X86_WORD(selector, operation == MIR_ATOMIC_ADD ? X86_XADD : X86_XCHG, X86_ADDRESS(address),
                        value);
    MirBlock *const retry = is_locked ? x86_begin_loop(selector) : NULL;
    const MirOperand old = X86_WORD(selector, X86_LOAD32, X86_ADDRESS(address));
    const MirOperand replacement = updated(selector, operation, old, value);
    if (is_locked) {
        const MirOperand found = X86_WORD(selector, X86_CMPXCHG, X86_ADDRESS(address), old, replacement);
        x86_end_loop(selector, retry, (X86Comparison){X86_NOT_EQUAL, found, old});
    } else {
        X86_EFFECT(selector, X86_STORE32, X86_ADDRESS(address), replacement);
    }
    return old;
}

/* An atomic out of range gives zero, whatever earlier ones left in the sink. */
static void atomic_results(X86Selector *selector, X86Reach reach, MirOperand old, MirOperand results[2]) {
    const uint32_t class = mir_register(selector->function, old)->class;
    if (reach.is_checked) {
        const MirOperand zero = x86_in_register(selector, mir_immediate(0), class);
        old = X86_EMIT(selector, X86_CMOV, class, X86_COMPARISON(reach.in_range), old, zero);
    }
    results[0] = old;
    if (class == MIR_B64) {
        results[1] = X86_QUAD(selector, X86_SHR, old, mir_immediate(32));
        results[0].low_bits = results[1].low_bits = 32;
    }
}

/* `lane` is where this lane's word of the first scratch vector is. */
static void access_one(const Lanes *lanes, X86Address lane) {
    X86Selector *const selector = lanes->selector;
    const X86Access *const access = lanes->access;
    const MirInstruction *const instruction = access->instruction;
    MirOperand scalars[COUNT_OF(lanes->agreed)] = {0};
    for (uint32_t index = 0; index < lanes->count; index++) {
        const X86Address place = x86_displaced(lane, index * X86_VECTOR_BYTES);
        scalars[index] = lanes->agreed[index].kind == MIR_NONE
                             ? X86_WORD(selector, X86_LOAD32, X86_ADDRESS(place))
                             : lanes->agreed[index];
    }
    const bool writes = instruction->opcode == MIR_STORE || instruction->opcode == MIR_ATOMIC;
    const X86Reach reach = x86_reach_one(selector, access, scalars);
    X86Address address =
        x86_safe_address(selector, reach, writes ? offsetof(X86Worker, sink) : offsetof(X86Worker, zeros));
    MirOperand *const data = scalars + ADDRESS_OPERANDS;
    for (uint32_t index = 0; index < access->count; index++, address.displacement += access->bytes) {
        if (instruction->opcode == MIR_ATOMIC) {
            atomic_results(selector, reach, atomic(selector, access, address, data), data);
        } else if (writes) {
            const MirOperand value = x86_in_register(selector, data[index], MIR_B32);
            X86_EFFECT(selector, x86_scalar_opcode(access), X86_ADDRESS(address), value);
        } else {
            data[index] = X86_WORD(selector, x86_scalar_opcode(access), X86_ADDRESS(address));
        }
    }
    for (uint32_t index = 0; lanes->has_results && index < instruction->result_count; index++) {
        const X86Address place = x86_displaced(lane, (ADDRESS_OPERANDS + index) * X86_VECTOR_BYTES);
        X86_EFFECT(selector, X86_STORE32, X86_ADDRESS(place), data[index]);
    }
}

static void loop_over_lanes(const Lanes *lanes) {
    X86Selector *const selector = lanes->selector;
    const MirOperand left = x86_new_variable(selector, MIR_B32);
    MirBlock *const done = mir_new_block(selector->function);
    if (selector->mask.kind == MIR_NONE) {
        x86_assign(selector, left, x86_in_register(selector, mir_immediate(X86_ALL_LANES), MIR_B32));
    } else {
        MirBlock *const some = mir_new_block(selector->function);
        const MirOperand active = X86_WORD(selector, X86_VMOVMSKPS, selector->mask);
        x86_assign(selector, left, active);
        x86_jump_if(selector, (X86Comparison){X86_NOT_EQUAL, active, mir_immediate(0)}, some, done);
        x86_begin_block(selector, some);
    }
    MirBlock *const header = x86_begin_loop(selector);
    X86Address lane = x86_scratch(0);
    lane.index = x86_in_register(selector, X86_WORD(selector, X86_TZCNT, left), MIR_B64);
    lane.scale = X86_WORD_BYTES;
    access_one(lanes, lane);
    const MirOperand rest = X86_WORD(selector, X86_BLSR, left);
    x86_assign(selector, left, rest);
    x86_end_loop(selector, header, (X86Comparison){X86_NOT_EQUAL, rest, mir_immediate(0)});
    x86_jump(selector, done);
    x86_begin_block(selector, done);
}

static void add_operand(Lanes *lanes, MirOperand operand) {
    X86Selector *const selector = lanes->selector;
    const X86Address place = x86_scratch(lanes->count);
    if (lanes_agree(x86_shape(selector, operand))) {
        lanes->agreed[lanes->count] = x86_scalar(selector, operand);
    } else {
        const MirOperand vector = x86_vector(selector, operand);
        X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(place), vector);
    }
    lanes->count++;
}

void x86_access_by_lane(X86Selector *selector, const X86Access *access, MirOperand results[X86_MOST_WORDS]) {
    const MirInstruction *const instruction = access->instruction;
    Lanes lanes = {selector, access, .count = 0};
    add_operand(&lanes, access->region);
    add_operand(&lanes, access->index);
    add_operand(&lanes, access->extra);
    for (uint32_t index = MIR_DATA + (instruction->opcode == MIR_ATOMIC); index < instruction->source_count;
         index++)
        add_operand(&lanes, instruction->sources[index]);
    MIR_FOR_EACH_RESULT (result, instruction)
        lanes.has_results |= selector->facts[result->value].is_read;

    /* Eight copies repay their size only where each is a few instructions. */
    if (selector->mask.kind == MIR_NONE && !selector->is_cold && access->count == 1 &&
        mir_is_immediate(access->region, MIR_REGION_SHARED))
        for (uint32_t lane = 0; lane < X86_LANES; lane++)
            access_one(&lanes, x86_displaced(x86_scratch(0), lane * X86_WORD_BYTES));
    else
        loop_over_lanes(&lanes);

    for (uint32_t index = 0; index < instruction->result_count; index++) {
        const X86Address place = x86_scratch(ADDRESS_OPERANDS + index);
        results[index] = X86_VECTOR(selector, X86_VLOAD, X86_ADDRESS(place));
    }
}

void x86_scatter_all(X86Selector *selector, uint32_t opcode, X86Address address, MirOperand vector) {
    X86Address positions = x86_scratch(0);
    X86Address values = x86_scratch(1);
    X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(positions), address.index);
    X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(values), vector);
    for (uint32_t lane = 0; lane < X86_LANES; lane++) {
        address.index =
            x86_in_register(selector, X86_WORD(selector, X86_LOAD32, X86_ADDRESS(positions)), MIR_B64);
        const MirOperand word = X86_WORD(selector, X86_LOAD32, X86_ADDRESS(values));
        X86_EFFECT(selector, opcode, X86_ADDRESS(address), word);
        positions.displacement += X86_WORD_BYTES;
        values.displacement += X86_WORD_BYTES;
    }
}
