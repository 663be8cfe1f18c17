/* Turns each allocated instruction into the machine's: makes two-address forms of three-address ones, puts
 * comparisons before their readers, and adds the way in and out and the ring of frames (see abi.h). */
#include "target/x86/encode.h"

#include "target/x86/operands.h"

enum { LOOP_ALIGNMENT = 32, MOST_SOURCES = 7, LONGEST_REPEATED_TEST = 4 };

typedef struct {
    X86Assembler *assembler;
    const MirFunction *function;
    X86Routine routine;
    uint32_t first_label; /* a block's is this plus its id */
    uint32_t pool_label;
    bool has_ring;
    bool *is_skipped;     /* by block id: it only jumps, so those who would go there go on */
    const MirBlock *next; /* the block that the present one falls into, or NULL */
} Encoder;

const char *x86_counter_name(X86Counter counter) {
    static const char *const names[] = {"code.instructions", "code.moves",          "code.spills",
                                        "code.reloads",      "code.constant-loads", "code.extensions"};
    return names[counter];
}

static const uint8_t kept_registers[] = {X86_RBX, X86_RBP, X86_R12, X86_R13, X86_R14, X86_R15};

void x86_enter(X86Assembler *assembler) {
    for (uint32_t index = 0; index < COUNT_OF(kept_registers); index++)
        X86_EMIT(assembler, X86_FORM_PUSH, x86_register(kept_registers[index]));
    X86_EMIT(assembler, X86_FORM_PUSH, x86_register(X86_RAX));
}

void x86_leave(X86Assembler *assembler) {
    X86_EMIT(assembler, X86_FORM_POP, x86_register(X86_RCX));
    for (uint32_t index = COUNT_OF(kept_registers); index--;)
        X86_EMIT(assembler, X86_FORM_POP, x86_register(kept_registers[index]));
    X86_EMIT(assembler, X86_FORM_RET, {0});
}

/* ---- Operands ---- */

static X86Operand translate(const Encoder *encoder, MirOperand operand) {
    switch (operand.kind) {
    case MIR_PHYSICAL: return x86_register(operand.value);
    case MIR_IMMEDIATE: return x86_number((int32_t)operand.value);
    case MIR_SLOT: return x86_memory(X86_FRAME, operand.value);
    case MIR_POOL: return x86_at_label(encoder->pool_label, (int64_t)operand.value * sizeof(uint32_t));
    default: return (X86Operand){0};
    }
}

static X86Operand address_of(const X86Operand *sources) {
    const X86Operand base = sources[X86_BASE];
    const bool has_index = sources[X86_INDEX].kind == X86_IN_REGISTER;
    if (base.kind == X86_AT_LABEL && !has_index)
        return x86_at_label(base.label, (int64_t)base.number + sources[X86_DISPLACEMENT].number);
    if (base.kind != X86_IN_REGISTER)
        return (X86Operand){0};
    return x86_indexed(base.base, has_index ? sources[X86_INDEX].base : X86_NO_REGISTER,
                       (uint32_t)sources[X86_SCALE].number, sources[X86_DISPLACEMENT].number);
}

static bool is_wide(MirOperand operand) {
    return !operand.low_bits;
}

static bool is_register(X86Operand operand) {
    return operand.kind == X86_IN_REGISTER;
}

static bool is_same_register(X86Operand left, X86Operand right) {
    return is_register(left) && is_register(right) && left.base == right.base;
}

static void swap(X86Operand *left, X86Operand *right) {
    const X86Operand kept = *left;
    *left = *right;
    *right = kept;
}

/* ---- Arithmetic ---- */

/* Leaves the flags alone. */
static void move(Encoder *encoder, bool wide, X86Operand to, X86Operand from) {
    if (is_same_register(to, from))
        return;
    encoder->routine.counters[X86_COUNT_MOVES] += is_register(to) && is_register(from);
    X86Form form = x86_is_vector(to.base) ? X86_FORM_VMOVUPS : X86_FORM_MOV;
    if (!is_register(to))
        form = x86_is_vector(from.base) ? X86_FORM_VSTORE : X86_FORM_STORE;
    else if (from.kind == X86_NUMBER)
        form = wide && from.number < 0 ? X86_FORM_STORE_NUMBER : X86_FORM_MOV_NUMBER;
    X86_EMIT_SIZED(encoder->assembler, form, wide, to, from);
}

/* The one of three forms that takes this last operand. */
static X86Form form_for(X86Form first, X86Operand operand) {
    return first + (operand.kind != X86_NUMBER ? 0 : operand.number == (int8_t)operand.number ? 1 : 2);
}

static void encode_binary(Encoder *encoder, X86Form form, bool wide, X86Operand result, X86Operand left,
                          X86Operand right) {
    X86Assembler *const assembler = encoder->assembler;
    const bool is_backwards = is_same_register(result, right) && !is_same_register(result, left);
    if (form == X86_FORM_SUB && is_backwards) {
        X86_EMIT_SIZED(assembler, X86_FORM_NEG, wide, result);
        form = X86_FORM_ADD;
    }
    if (is_backwards || (form != X86_FORM_SUB && left.kind == X86_NUMBER))
        swap(&left, &right);
    const bool is_number = right.kind == X86_NUMBER;
    if (form == X86_FORM_SUB && is_number && right.number != INT32_MIN && !is_same_register(result, left)) {
        form = X86_FORM_ADD;
        right.number = -right.number;
    }
    if (form == X86_FORM_AND && is_number && left.kind != X86_NUMBER &&
        (right.number == UINT8_MAX || right.number == UINT16_MAX)) {
        X86_EMIT(assembler, right.number == UINT8_MAX ? X86_FORM_MOVZX8 : X86_FORM_MOVZX16, result, left);
    } else if (form == X86_FORM_IMUL && is_number) {
        if (left.kind == X86_NUMBER)
            move(encoder, wide, result, left);
        X86_EMIT_SIZED(assembler, form_for(form, right), wide, result,
                       left.kind == X86_NUMBER ? result : left, right);
    } else if (form == X86_FORM_ADD && is_register(left) && left.base != result.base &&
               (is_number || is_register(right))) {
        X86_EMIT_SIZED(assembler, X86_FORM_LEA, wide, result,
                       is_number ? x86_memory(left.base, right.number)
                                 : x86_indexed(left.base, right.base, 1, 0));
    } else {
        move(encoder, wide, result, left);
        X86_EMIT_SIZED(assembler, form_for(form, right), wide, result, right);
    }
}

/* The form by an immediate follows the one by a register. */
static void encode_shift(Encoder *encoder, X86Form form, bool wide, X86Operand result,
                         const X86Operand *sources) {
    if (sources[1].kind == X86_NUMBER) {
        move(encoder, wide, result, sources[0]);
        X86_EMIT_SIZED(encoder->assembler, form + 1, wide, result,
                       x86_number(sources[1].number & (wide ? 63 : 31)));
    } else {
        X86_EMIT_SIZED(encoder->assembler, form, wide, result, sources[0], sources[1]);
    }
}

/* Sets the flags, and returns the condition on them. */
static uint8_t compare(Encoder *encoder, const MirInstruction *instruction, const X86Operand *sources) {
    const bool wide = is_wide(instruction->sources[X86_LEFT]);
    const X86Operand left = sources[X86_LEFT];
    const X86Operand right = sources[X86_RIGHT];
    if (is_register(left) && right.kind == X86_NUMBER && !right.number)
        X86_EMIT_SIZED(encoder->assembler, X86_FORM_TEST, wide, left, left);
    else
        X86_EMIT_SIZED(encoder->assembler,
                       is_register(right) ? X86_FORM_CMP_MEMORY : form_for(X86_FORM_CMP, right), wide, left,
                       right);
    return (uint8_t)sources[X86_CONDITION].number;
}

static void encode_set(Encoder *encoder, uint8_t condition, X86Operand result) {
    x86_assemble(encoder->assembler, &(X86Instruction){X86_FORM_SET, false, condition, {result}});
    X86_EMIT(encoder->assembler, X86_FORM_MOVZX8, result, result);
    X86_EMIT(encoder->assembler, X86_FORM_NEG, result);
}

static void encode_choice(Encoder *encoder, uint8_t condition, bool wide, X86Operand result,
                          X86Operand if_true, X86Operand if_false) {
    if (is_same_register(result, if_true) || if_true.kind == X86_NUMBER) {
        swap(&if_true, &if_false);
        condition ^= 1;
    }
    move(encoder, wide, result, if_false);
    x86_assemble(encoder->assembler, &(X86Instruction){X86_FORM_CMOV, wide, condition, {result, if_true}});
}

static void encode_fused(Encoder *encoder, uint32_t opcode, X86Operand result, const X86Operand *sources) {
    enum { ORDER_132, ORDER_213, ORDER_231, ORDERS };
    const X86Form first = X86_FORM_VFMADDPS_132 + (opcode - X86_VFMADDPS) * ORDERS;
    X86Operand factor = sources[0];
    X86Operand other = sources[1];
    const X86Operand addend = sources[2];
    if (!is_register(factor) || is_same_register(result, other))
        swap(&factor, &other);
    if (!is_register(other) && !is_same_register(result, factor) && !is_same_register(result, addend))
        swap(&factor, &other); /* a load then does for the move */
    if (is_same_register(result, factor) || !is_register(factor)) {
        move(encoder, false, result, factor);
        if (is_register(addend))
            X86_EMIT(encoder->assembler, first + ORDER_132, result, addend, other);
        else
            X86_EMIT(encoder->assembler, first + ORDER_213, result, other, addend);
    } else {
        move(encoder, false, result, addend);
        X86_EMIT(encoder->assembler, first + ORDER_231, result, factor, other);
    }
}

static void encode_direct(Encoder *encoder, uint32_t opcode, X86Operand result, X86Operand *sources) {
    const X86Form form = x86_direct_form(opcode);
    if (!form)
        fail(encoder->assembler->context, SPRY_INTERNAL_ERROR, "x86-64: '%s' has no encoding",
             mir_facts(&x86_target, opcode)->name);
    if (!is_register(sources[0]) && mir_facts(&x86_target, opcode)->properties & MIR_COMMUTATIVE)
        swap(&sources[0], &sources[1]);
    X86_EMIT(encoder->assembler, form, result, sources[0], sources[1], sources[2]);
}

static void make_zero(Encoder *encoder, X86Operand result) {
    if (x86_is_vector(result.base))
        X86_EMIT(encoder->assembler, X86_FORM_VPXOR128, result, result, result);
    else
        X86_EMIT(encoder->assembler, X86_FORM_XOR, result, result);
}

static void make_ones(Encoder *encoder, X86Operand result) {
    X86_EMIT(encoder->assembler, X86_FORM_VPCMPEQD, result, result, result);
}

/* ---- Memory ---- */

static void encode_gather(Encoder *encoder, X86Operand result, const X86Operand *sources) {
    const X86Operand scratch = sources[X86_GATHER_SCRATCH];
    if (sources[X86_GATHER_MASK].kind == X86_NO_OPERAND)
        make_ones(encoder, scratch);
    else
        move(encoder, false, scratch, sources[X86_GATHER_MASK]);
    make_zero(encoder, result);
    X86_EMIT(encoder->assembler, X86_FORM_VPGATHERDD, result, address_of(sources), scratch);
}

/* The forms of the opcodes that read an address into their result, or write their next source there. */
static X86Form access_form(uint32_t opcode) {
    switch (opcode) {
    case X86_LEA: return X86_FORM_LEA;
    case X86_LOAD8: return X86_FORM_MOVZX8;
    case X86_LOAD16: return X86_FORM_MOVZX16;
    case X86_LOAD32:
    case X86_LOAD64: return X86_FORM_MOV;
    case X86_LOAD8_SIGNED: return X86_FORM_MOVSX8;
    case X86_LOAD16_SIGNED: return X86_FORM_MOVSX16;
    case X86_STORE8: return X86_FORM_STORE8;
    case X86_STORE16: return X86_FORM_STORE16;
    case X86_STORE32:
    case X86_STORE64: return X86_FORM_STORE;
    case X86_VLOAD: return X86_FORM_VMOVUPS;
    case X86_VLOAD_BROADCAST: return X86_FORM_VPBROADCASTD;
    case X86_VLOAD8: return X86_FORM_VPMOVZXBD;
    case X86_VLOAD16: return X86_FORM_VPMOVZXWD;
    case X86_VLOAD8_SIGNED: return X86_FORM_VPMOVSXBD;
    case X86_VLOAD16_SIGNED: return X86_FORM_VPMOVSXWD;
    case X86_VLOAD_LOW: return X86_FORM_VMOVUPS128;
    case X86_VSTORE: return X86_FORM_VSTORE;
    case X86_VSTORE64: return X86_FORM_VSTORE64;
    default: return X86_FORM_NONE;
    }
}

/* False if the instruction has no address. */
static bool encode_access(Encoder *encoder, uint32_t opcode, bool wide, X86Operand result,
                          const X86Operand *sources) {
    X86Assembler *const assembler = encoder->assembler;
    const X86Operand address = address_of(sources);
    const X86Operand value = sources[X86_AFTER_ADDRESS];
    const X86Operand last = sources[X86_AFTER_ADDRESS + 1];
    const X86Form form = access_form(opcode);
    switch (opcode) {
    case X86_XADD:
    case X86_XCHG:
        move(encoder, wide, result, value);
        X86_EMIT_SIZED(assembler, opcode == X86_XADD ? X86_FORM_XADD : X86_FORM_XCHG, wide, address, result);
        return true;
    case X86_CMPXCHG:
        move(encoder, wide, result, value);
        X86_EMIT_SIZED(assembler, X86_FORM_CMPXCHG, wide, address, last);
        return true;
    case X86_VGATHER: encode_gather(encoder, result, sources); return true;
    case X86_VLOAD_HIGH:
        X86_EMIT(assembler, X86_FORM_VINSERTI128, result, value, address, x86_number(1));
        return true;
    case X86_VSTORE_MASKED: X86_EMIT(assembler, X86_FORM_VSTORE_MASKED, address, last, value); return true;
    case X86_VSTORE128:
        X86_EMIT(assembler, last.number ? X86_FORM_VEXTRACTI128 : X86_FORM_VSTORE128, address, value, last);
        return true;
    default: break;
    }
    if (form && is_register(result))
        X86_EMIT_SIZED(assembler, form, wide && opcode != X86_LOAD32, result, address);
    else if (form)
        X86_EMIT_SIZED(assembler,
                       form == X86_FORM_STORE && value.kind == X86_NUMBER ? X86_FORM_STORE_NUMBER : form,
                       opcode == X86_STORE64, address, value);
    return form != X86_FORM_NONE;
}

/* ---- Control ---- */

static const MirBlock *destination(const Encoder *encoder, const MirBlock *block) {
    while (encoder->is_skipped[block->id])
        block = mir_block(encoder->function, block->last->sources[0]);
    return block;
}

static void go_to(Encoder *encoder, uint32_t condition, const MirBlock *block) {
    if (condition != X86_ALWAYS || block != encoder->next)
        x86_jump_to_label(encoder->assembler, condition, encoder->first_label + block->id);
}

static void branch(Encoder *encoder, uint32_t condition, const MirOperand *labels) {
    const MirBlock *const if_true = destination(encoder, mir_block(encoder->function, labels[0]));
    const MirBlock *const if_false = destination(encoder, mir_block(encoder->function, labels[1]));
    const bool is_negated = if_true == encoder->next || (if_false != encoder->next && if_true->is_cold);
    go_to(encoder, condition ^ is_negated, is_negated ? if_false : if_true);
    go_to(encoder, X86_ALWAYS, is_negated ? if_true : if_false);
}

static X86Operand in_frame(int32_t offset) {
    return x86_memory(X86_FRAME, offset);
}

/* Links the frames into a ring, in which each is to start at `start`. */
static void make_ring(Encoder *encoder, uint32_t start, uint32_t lanes) {
    X86Assembler *const assembler = encoder->assembler;
    const X86Operand frame = x86_register(X86_RAX);
    const X86Operand following = x86_register(X86_RSI);
    const X86Operand first_index = x86_register(X86_RCX);
    const uint32_t size = encoder->routine.frame_size;
    const uint32_t count = encoder->routine.frame_count;
    const uint32_t again = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, x86_register(X86_RDX), x86_at_label(start, 0));
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, frame, x86_memory(X86_FRAME, (int64_t)(count - 1) * size));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, following, x86_register(X86_FRAME));
    X86_EMIT(assembler, X86_FORM_MOV_NUMBER, first_index, x86_number((int64_t)(count - 1) * lanes));
    x86_place_label(assembler, again);
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(X86_RAX, X86_FRAME_FIRST_INDEX), first_index);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, X86_FRAME_RESUME), x86_register(X86_RDX));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, X86_FRAME_NEXT), following);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RSI, X86_FRAME_PREVIOUS), frame);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, following, frame);
    X86_EMIT_WIDE(assembler, X86_FORM_SUB_WORD, frame, x86_number(size));
    X86_EMIT(assembler, X86_FORM_SUB_BYTE, first_index, x86_number(lanes));
    x86_jump_to_label(assembler, X86_ABOVE_EQUAL, again);
}

static void encode_barrier(Encoder *encoder) {
    X86Assembler *const assembler = encoder->assembler;
    const uint32_t resume = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, x86_register(X86_RAX), x86_at_label(resume, 0));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, in_frame(X86_FRAME_RESUME), x86_register(X86_RAX));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_FRAME), in_frame(X86_FRAME_NEXT));
    X86_EMIT(assembler, X86_FORM_JMP, in_frame(X86_FRAME_RESUME));
    x86_place_label(assembler, resume);
}

static void encode_return(Encoder *encoder) {
    X86Assembler *const assembler = encoder->assembler;
    if (encoder->has_ring) {
        const uint32_t last = x86_new_label(assembler);
        const X86Operand frame = x86_register(X86_FRAME);
        const X86Operand previous = x86_register(X86_RAX);
        X86_EMIT_WIDE(assembler, X86_FORM_MOV, previous, in_frame(X86_FRAME_PREVIOUS));
        X86_EMIT_WIDE(assembler, X86_FORM_CMP, previous, frame);
        x86_jump_to_label(assembler, X86_EQUAL, last);
        X86_EMIT_WIDE(assembler, X86_FORM_MOV, frame, in_frame(X86_FRAME_NEXT));
        X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, X86_FRAME_NEXT), frame);
        X86_EMIT_WIDE(assembler, X86_FORM_STORE, in_frame(X86_FRAME_PREVIOUS), previous);
        X86_EMIT(assembler, X86_FORM_JMP, in_frame(X86_FRAME_RESUME));
        x86_place_label(assembler, last);
    }
    X86_EMIT(assembler, X86_FORM_VZEROUPPER, {0});
    x86_leave(assembler);
}

static void encode_call(Encoder *encoder, int32_t import) {
    X86Assembler *const assembler = encoder->assembler;
    const X86Operand lane = x86_register(X86_R12);
    const X86Operand first = x86_indexed(X86_FRAME, X86_R12, sizeof(double), X86_FRAME_CALL);
    const X86Operand second =
        x86_indexed(X86_FRAME, X86_R12, sizeof(double), X86_FRAME_CALL + X86_LANES * sizeof(double));
    const uint32_t again = x86_new_label(assembler);
    X86_EMIT(assembler, X86_FORM_VZEROUPPER, {0});
    make_zero(encoder, lane);
    x86_place_label(assembler, again);
    X86_EMIT(assembler, X86_FORM_VMOVQ, x86_register(X86_YMM0), first);
    X86_EMIT(assembler, X86_FORM_VMOVQ, x86_register(X86_YMM0 + 1), second);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_RAX),
                  x86_memory(X86_WORKER, offsetof(X86Worker, imports)));
    X86_EMIT(assembler, X86_FORM_CALL, x86_memory(X86_RAX, (int64_t)import * sizeof(uint64_t)));
    X86_EMIT(assembler, X86_FORM_VSTORE64, first, x86_register(X86_YMM0));
    X86_EMIT(assembler, X86_FORM_ADD_BYTE, lane, x86_number(1));
    X86_EMIT(assembler, X86_FORM_CMP_BYTE, lane, x86_number(X86_LANES));
    x86_jump_to_label(assembler, X86_BELOW, again);
}

/* ---- Instructions and blocks ---- */

static bool does_nothing(const MirInstruction *instruction) {
    return instruction->opcode == MIR_UNDEF ||
           (instruction->opcode == MIR_COPY && instruction->sources[0].kind == instruction->results[0].kind &&
            instruction->sources[0].value == instruction->results[0].value);
}

static void count(Encoder *encoder, const MirInstruction *instruction) {
    uint64_t *const counters = encoder->routine.counters;
    MIR_FOR_EACH_SOURCE (source, instruction)
        counters[X86_COUNT_RELOADS] += source->kind == MIR_SLOT;
    counters[X86_COUNT_SPILLS] += instruction->result_count && instruction->results[0].kind == MIR_SLOT;
    counters[X86_COUNT_CONSTANT_LOADS] += instruction->opcode == MIR_CONSTANT;
    counters[X86_COUNT_EXTENSIONS] += instruction->opcode == MIR_SEXT || instruction->opcode == MIR_ZEXT;
}

static void encode_instruction(Encoder *encoder, const MirInstruction *instruction) {
    X86Assembler *const assembler = encoder->assembler;
    X86Operand sources[MOST_SOURCES] = {0};
    for (uint32_t index = 0; index < instruction->source_count && index < MOST_SOURCES; index++)
        sources[index] = translate(encoder, instruction->sources[index]);
    const MirOperand written = instruction->result_count ? instruction->results[0] : mir_none();
    const X86Operand result = translate(encoder, written);
    const bool wide = is_wide(written);
    const uint32_t opcode = instruction->opcode;
    switch (opcode) {
    case MIR_COPY:
    case MIR_CONSTANT:
        if (mir_is_immediate(instruction->sources[0], 0))
            make_zero(encoder, result);
        else
            move(encoder, wide, result, sources[0]);
        break;
    case MIR_SEXT: X86_EMIT(assembler, X86_FORM_MOVSXD, result, sources[0]); break;
    case MIR_ZEXT: X86_EMIT(assembler, X86_FORM_MOV, result, sources[0]); break;
    case X86_ADD: encode_binary(encoder, X86_FORM_ADD, wide, result, sources[0], sources[1]); break;
    case X86_SUB: encode_binary(encoder, X86_FORM_SUB, wide, result, sources[0], sources[1]); break;
    case X86_IMUL: encode_binary(encoder, X86_FORM_IMUL, wide, result, sources[0], sources[1]); break;
    case X86_AND: encode_binary(encoder, X86_FORM_AND, wide, result, sources[0], sources[1]); break;
    case X86_OR: encode_binary(encoder, X86_FORM_OR, wide, result, sources[0], sources[1]); break;
    case X86_XOR: encode_binary(encoder, X86_FORM_XOR, wide, result, sources[0], sources[1]); break;
    case X86_SHL: encode_shift(encoder, X86_FORM_SHLX, wide, result, sources); break;
    case X86_SHR: encode_shift(encoder, X86_FORM_SHRX, wide, result, sources); break;
    case X86_SAR: encode_shift(encoder, X86_FORM_SARX, wide, result, sources); break;
    case X86_TZCNT:
    case X86_BLSR: X86_EMIT_SIZED(assembler, x86_direct_form(opcode), wide, result, sources[0]); break;
    case X86_SET: encode_set(encoder, compare(encoder, instruction, sources), result); break;
    case X86_CMOV:
        encode_choice(encoder, compare(encoder, instruction, sources), wide, result, sources[X86_IF_TRUE],
                      sources[X86_IF_FALSE]);
        break;
    case X86_BROADCAST:
        if (is_register(sources[0]))
            X86_EMIT(assembler, X86_FORM_VMOVD_IN, result, sources[0]);
        X86_EMIT(assembler, X86_FORM_VPBROADCASTD, result, is_register(sources[0]) ? result : sources[0]);
        break;
    case X86_VZERO: make_zero(encoder, result); break;
    case X86_VONES: make_ones(encoder, result); break;
    case MIR_JUMP:
        go_to(encoder, X86_ALWAYS,
              destination(encoder, mir_block(encoder->function, instruction->sources[0])));
        break;
    case X86_JUMP_IF:
        branch(encoder, compare(encoder, instruction, sources), &instruction->sources[X86_IF_TRUE]);
        break;
    case X86_JUMP_ANY:
        X86_EMIT(assembler, X86_FORM_VTESTPS, sources[0], sources[0]);
        branch(encoder, X86_NOT_EQUAL, &instruction->sources[1]);
        break;
    case MIR_RETURN: encode_return(encoder); break;
    case X86_BARRIER:
        if (encoder->has_ring)
            encode_barrier(encoder);
        break;
    case X86_CALL: encode_call(encoder, sources[0].number); break;
    default:
        if (x86_is_fused(opcode))
            encode_fused(encoder, opcode, result, sources);
        else if (x86_direct_form(opcode) || !encode_access(encoder, opcode, wide, result, sources))
            encode_direct(encoder, opcode, result, sources);
        break;
    }
}

static void find_skipped_blocks(Encoder *encoder) {
    const MirFunction *const function = encoder->function;
    encoder->is_skipped = NEW_ARRAY(function->context, bool, function->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        const MirInstruction *first = block->first;
        while (does_nothing(first))
            first = first->next;
        encoder->is_skipped[block->id] =
            block->index && first->opcode == MIR_JUMP &&
            destination(encoder, mir_block(function, first->sources[0])) != block;
    }
}

/* Whether a block is only a short test, which a jump back to it had better repeat: a trip then takes one jump
 * and not two. */
static bool is_short_test(const MirBlock *block) {
    uint32_t length = 0;
    MIR_FOR_EACH_INSTRUCTION (instruction, block)
        if (loses_registers(&x86_registers, instruction) ||
            (!does_nothing(instruction) && ++length > LONGEST_REPEATED_TEST))
            return false;
    return block->last->opcode == X86_JUMP_IF || block->last->opcode == X86_JUMP_ANY;
}

/* The test that a block repeats in place of its jump, or NULL. */
static const MirBlock *repeated_test(const Encoder *encoder, const MirBlock *block) {
    if (block->is_cold || block->last->opcode != MIR_JUMP || encoder->is_skipped[block->id])
        return NULL;
    const MirBlock *const target =
        destination(encoder, mir_block(encoder->function, block->last->sources[0]));
    return target->index < block->index && is_short_test(target) ? target : NULL;
}

static const MirBlock *block_after(const Encoder *encoder, const MirBlock *block) {
    const MirBlocks blocks = encoder->function->blocks;
    uint32_t next = block->index + 1;
    while (next < blocks.count && encoder->is_skipped[blocks.items[next]->id])
        next++;
    return next < blocks.count ? blocks.items[next] : NULL;
}

/* By block id: whether a hot loop that holds no other starts there. */
static const bool *find_inner_loops(const Encoder *encoder) {
    const MirFunction *const function = encoder->function;
    bool *const starts = NEW_ARRAY(function->context, bool, function->blocks_by_id.count);
    uint32_t after_latest_loop = 0;
    MIR_FOR_EACH_BLOCK (block, function) {
        MirBlock *successors[MIR_MOST_SUCCESSORS];
        for (uint32_t index = block->is_cold ? 0 : mir_successors(function, block, successors); index--;) {
            if (successors[index]->index <= block->index && successors[index]->index >= after_latest_loop) {
                const MirBlock *const test = repeated_test(encoder, block);
                starts[(test ? block_after(encoder, test) : destination(encoder, successors[index]))->id] =
                    true;
                after_latest_loop = block->index + 1;
            }
        }
    }
    return starts;
}

static void encode_range(Encoder *encoder, const MirInstruction *first, const MirInstruction *end) {
    for (const MirInstruction *instruction = first; instruction != end; instruction = instruction->next) {
        if (!does_nothing(instruction)) {
            count(encoder, instruction);
            encode_instruction(encoder, instruction);
        }
    }
}

static void encode_blocks(Encoder *encoder) {
    const bool *const starts_loop = find_inner_loops(encoder);
    for (const MirBlock *block = encoder->function->blocks.items[0]; block; block = encoder->next) {
        const MirBlock *const test = repeated_test(encoder, block);
        encoder->next = block_after(encoder, block);
        if (starts_loop[block->id])
            x86_align(encoder->assembler, LOOP_ALIGNMENT);
        x86_place_label(encoder->assembler, encoder->first_label + block->id);
        encode_range(encoder, block->first, test ? block->last : NULL);
        encode_range(encoder, test ? test->first : NULL, NULL);
    }
}

X86Routine x86_encode(X86Assembler *assembler, const MirFunction *function, const MirInterface *interface,
                      uint32_t lanes) {
    const uint32_t invocations =
        interface->local_size[0] * interface->local_size[1] * interface->local_size[2];
    const uint32_t frame_size = function->frame_size > X86_FRAME_FREE ? function->frame_size : X86_FRAME_FREE;
    Encoder encoder = {assembler, function, .pool_label = x86_new_label(assembler)};
    X86Routine *const routine = &encoder.routine;
    routine->label = x86_new_label(assembler);
    /* An odd number of lines, so that the frames spread over all the sets of a cache. */
    routine->frame_size = ((frame_size + X86_CACHE_LINE - 1) / X86_CACHE_LINE | 1) * X86_CACHE_LINE;
    const uint32_t lane_groups = (invocations + lanes - 1) / lanes;
    const uint64_t private_size = (uint64_t)interface->private_size * lane_groups * lanes;
    routine->frame_count = interface->has_barriers ? lane_groups : 1;
    routine->private_size = (uint32_t)private_size;
    if ((uint64_t)routine->frame_size * routine->frame_count + private_size + interface->shared_size >
        1U << 30)
        fail(assembler->context, SPRY_UNSUPPORTED, "module: a workgroup's variables take over 1 GiB");
    if (interface->has_short_pointers && private_size >> MIR_SHORT_OFFSET_BITS)
        fail(assembler->context, SPRY_UNSUPPORTED,
             "module: its private memory is too large for 32-bit pointers");
    encoder.has_ring = routine->frame_count > 1;
    encoder.first_label = assembler->labels.count;
    for (uint32_t index = 0; index < function->blocks_by_id.count; index++)
        x86_new_label(assembler);
    find_skipped_blocks(&encoder);

    const uint32_t earlier_instructions = assembler->instruction_count;
    x86_place_label(assembler, routine->label);
    x86_enter(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_WORKER), x86_register(X86_RDI));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_FRAME),
                  x86_memory(X86_WORKER, offsetof(X86Worker, frames)));
    if (encoder.has_ring)
        make_ring(&encoder, encoder.first_label + function->blocks.items[0]->id, lanes);
    else if (interface->has_barriers)
        X86_EMIT(assembler, X86_FORM_STORE_NUMBER, in_frame(X86_FRAME_FIRST_INDEX), x86_number(0));
    encode_blocks(&encoder);
    routine->counters[X86_COUNT_INSTRUCTIONS] = assembler->instruction_count - earlier_instructions;

    x86_align(assembler, X86_CACHE_LINE);
    x86_place_label(assembler, encoder.pool_label);
    x86_append_words(assembler, function->pool.items, function->pool.count);
    return *routine;
}
