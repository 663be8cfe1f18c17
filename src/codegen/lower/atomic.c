/* Atomics and barriers. What a target has no atomic for is a loop of compare and exchange. */
#include "codegen/lower/lowering.h"

enum { POINTER, SCOPE, VALUE = 3, EXCHANGED = 4, COMPARATOR };

static Bits scalar_operand(Lowering *lowering, uint32_t index) {
    return lane_of(lowering, operand_value(lowering, index), 0);
}

/* The flags for a scope and the semantics after it. What is not a constant counts as the strongest. */
static uint16_t order_of(Lowering *lowering, uint32_t first) {
    const MirOperand scope = scalar_operand(lowering, first).low;
    const MirOperand semantics = scalar_operand(lowering, first + 1).low;
    const uint32_t bits = semantics.kind == MIR_IMMEDIATE ? semantics.value : UINT32_MAX;
    uint16_t flags = bits & MemorySemanticsSequentiallyConsistent ? MIR_ORDERS : 0;
    flags |= bits & (MemorySemanticsAcquire | MemorySemanticsAcquireRelease) ? MIR_ACQUIRE : 0;
    flags |= bits & (MemorySemanticsRelease | MemorySemanticsAcquireRelease) ? MIR_RELEASE : 0;
    const bool is_near = mir_is_immediate(scope, ScopeWorkgroup) || mir_is_immediate(scope, ScopeSubgroup) ||
                         mir_is_immediate(scope, ScopeInvocation);
    return flags | (is_near ? MIR_WORKGROUP : 0);
}

static void emit_fence(Emitter *out, uint16_t flags) {
    emit_instruction(out, MIR_FENCE, NULL, 0, NULL, 0)->flags = flags;
}

/* `operands` are one integer, or two for MIR_ATOMIC_COMPARE. */
static Bits emit_atomic(Lowering *lowering, const Pointer *pointer, MirAtomic atomic, const Bits *operands) {
    Emitter *const out = &lowering->out;
    const uint32_t width = operands->width;
    MirOperand sources[MIR_DATA + 5], results[2] = {0};
    address_sources(lowering, pointer, 0, width / 8, sources);
    const uint16_t order = order_of(lowering, SCOPE);
    uint32_t count = MIR_DATA;
    sources[count++] = mir_immediate(atomic);
    for (uint32_t index = 0; index < (atomic == MIR_ATOMIC_COMPARE ? 2 : 1); index++) {
        expect(out, operands[index].width == width);
        sources[count++] = operands[index].low;
        if (width == 64)
            sources[count++] = operands[index].high;
    }
    for (uint32_t index = 0; index < width / 32; index++)
        results[index] = emit_register(out, MIR_B32, 1);
    emit_instruction(out, MIR_ATOMIC, results, width / 32, sources, count)->flags = order;
    return (Bits){results[0], results[1], width};
}

/* `opcode` is MIR_COPY for an exchange. */
static Bits update_in_loop(Lowering *lowering, const Pointer *pointer, uint32_t opcode, Bits operand) {
    Emitter *const out = &lowering->out;
    const uint32_t width = operand.width;
    const MirOperand low = emit_variable(out, 1), high = emit_variable(out, 1);
    Bits seen;
    load_row(lowering, pointer, &seen, 1, width);
    emit_write(out, low, seen.low);
    emit_write(out, high, width == 64 ? seen.high : mir_immediate(0));
    const EmittedLoop loop = open_loop(out);
    const Bits old = {emit_read(out, low), width == 64 ? emit_read(out, high) : mir_none(), width};
    seen =
        emit_atomic(lowering, pointer, MIR_ATOMIC_COMPARE, (Bits[]){old, combine(out, opcode, old, operand)});
    /* Out of range it sees zero every time, and so ends. */
    leave_loop_if(out, loop, integer_compare(out, MIR_EQ, seen, old));
    emit_write(out, low, seen.low);
    emit_write(out, high, width == 64 ? seen.high : mir_immediate(0));
    close_loop(out, loop);
    return seen;
}

enum { NO_ATOMIC = MIR_ATOMIC_COMPARE + 1 };

static const struct {
    uint32_t source, opcode, atomic;
} updates[] = {{OpAtomicIAdd, MIR_ADD, MIR_ATOMIC_ADD},
               {OpAtomicISub, MIR_ADD, MIR_ATOMIC_ADD},
               {OpAtomicIIncrement, MIR_ADD, MIR_ATOMIC_ADD},
               {OpAtomicIDecrement, MIR_ADD, MIR_ATOMIC_ADD},
               {OpAtomicAnd, MIR_AND, MIR_ATOMIC_AND},
               {OpAtomicOr, MIR_OR, MIR_ATOMIC_OR},
               {OpAtomicXor, MIR_XOR, MIR_ATOMIC_XOR},
               {OpAtomicSMin, MIR_SMIN, MIR_ATOMIC_SMIN},
               {OpAtomicSMax, MIR_SMAX, MIR_ATOMIC_SMAX},
               {OpAtomicUMin, MIR_UMIN, MIR_ATOMIC_UMIN},
               {OpAtomicUMax, MIR_UMAX, MIR_ATOMIC_UMAX},
               {OpAtomicExchange, MIR_COPY, MIR_ATOMIC_EXCHANGE},
               {OpAtomicStore, MIR_COPY, MIR_ATOMIC_EXCHANGE},
               {OpAtomicLoad, MIR_OR, MIR_ATOMIC_OR},
               {OpAtomicCompareExchange, MIR_COPY, MIR_ATOMIC_COMPARE},
               {OpAtomicCompareExchangeWeak, MIR_COPY, MIR_ATOMIC_COMPARE},
               {OpAtomicFAddEXT, MIR_FADD, NO_ATOMIC},
               {OpAtomicFMinEXT, MIR_FMIN_NUMBER, NO_ATOMIC},
               {OpAtomicFMaxEXT, MIR_FMAX_NUMBER, NO_ATOMIC}};

/* Older front ends name the memory and no order, and mean both ways. Shared memory has no reader but the
 * workgroup. */
static void order_memory(Lowering *lowering, uint32_t first) {
    const uint32_t far_memory = MemorySemanticsUniformMemory | MemorySemanticsCrossWorkgroupMemory |
                                MemorySemanticsAtomicCounterMemory | MemorySemanticsImageMemory;
    const MirOperand semantics = scalar_operand(lowering, first + 1).low;
    if (mir_is_immediate(semantics, 0))
        return;
    uint16_t flags = order_of(lowering, first);
    if (semantics.kind == MIR_IMMEDIATE && (semantics.value & MemorySemanticsWorkgroupMemory) &&
        !(semantics.value & far_memory))
        flags |= MIR_WORKGROUP;
    emit_fence(&lowering->out, flags & MIR_ORDERS ? flags : flags | MIR_ACQUIRE | MIR_RELEASE);
}

static Bits update_operand(Lowering *lowering, uint32_t opcode, uint32_t width) {
    switch (opcode) {
    case OpAtomicLoad: return integer_constant(0, width);
    case OpAtomicIIncrement: return integer_constant(1, width);
    case OpAtomicIDecrement: return integer_constant(UINT64_MAX, width);
    case OpAtomicISub:
        return integer_op(&lowering->out, MIR_SUB, integer_constant(0, width),
                          scalar_operand(lowering, VALUE));
    default: return scalar_operand(lowering, VALUE);
    }
}

static const Value *update(Lowering *lowering, uint32_t row) {
    Emitter *const out = &lowering->out;
    const uint32_t opcode = updates[row].source, atomic = updates[row].atomic;
    const Value *const target = operand_value(lowering, POINTER);
    const Layout *const layout = pointee_layout(lowering, target->layout);
    const Pointer pointer = pointer_of(lowering, target);
    if (!is_scalar(layout) || layout->width < 32 || layout->kind == KIND_POINTER)
        reject(out, SPRY_UNSUPPORTED, "%s has atomics only for numbers of 32 and 64 bits", out->target->name);
    demand(lowering, &pointer, DEMAND_ADDRESS);
    Bits old;
    if (atomic == MIR_ATOMIC_COMPARE) {
        const Bits operands[] = {scalar_operand(lowering, COMPARATOR), scalar_operand(lowering, EXCHANGED)};
        expect(out, operands->width == layout->width);
        old = emit_atomic(lowering, &pointer, atomic, operands);
    } else if (opcode == OpAtomicLoad && layout->width == 32) {
        /* The caller's memory may be read-only. */
        load_row(lowering, &pointer, &old, 1, 32);
        /* Even a relaxed one must not be passed by a later load of the same word. */
        emit_fence(out, MIR_ACQUIRE | (order_of(lowering, SCOPE) & MIR_WORKGROUP));
    } else {
        const Bits operand = update_operand(lowering, opcode, layout->width);
        expect(out, operand.width == layout->width);
        old = atomic == NO_ATOMIC || (layout->width == 64 && !out->target->has_long_integers)
                  ? update_in_loop(lowering, &pointer, updates[row].opcode, operand)
                  : emit_atomic(lowering, &pointer, atomic, &operand);
    }
    return opcode == OpAtomicStore ? &no_value : value_from_lanes(lowering, layout, &old);
}

const Value *lower_atomic(Lowering *lowering, uint32_t opcode) {
    if (opcode == OpMemoryBarrier || opcode == OpControlBarrier) {
        order_memory(lowering, opcode == OpControlBarrier);
        if (opcode == OpControlBarrier && operand_constant(lowering, 0) != ScopeSubgroup)
            emit_barrier(&lowering->out);
        return &no_value;
    }
    for (uint32_t row = 0; is_kind(opcode, KIND_ATOMIC) && row < COUNT_OF(updates); row++)
        if (updates[row].source == opcode)
            return update(lowering, row);
    return NULL;
}
