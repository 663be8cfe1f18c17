/* Turns each allocated instruction into the machine's: makes two-address forms of three-address ones, and
 * puts comparisons before their readers. */
#include "target/x86/encode.h"

#include "codegen/cpu/layout.h"
#include "target/x86/encoder.h"
#include "target/x86/operands.h"
#include "target/x86/x86.h"

enum { MOST_SOURCES = 9 };

/* ---- Operands ---- */

static X86Operand translate(const X86Encoder *encoder, MirOperand operand) {
    switch (operand.kind) {
    case MIR_PHYSICAL: return x86_register(operand.value);
    case MIR_IMMEDIATE: return x86_number((int32_t)operand.value);
    case MIR_SLOT: return x86_memory(X86_FRAME, operand.value);
    case MIR_POOL: return x86_at_label(encoder->pool_label, (int64_t)operand.value * sizeof(uint32_t));
    default: return (X86Operand){0};
    }
}

static X86Operand address_of(const X86Operand *sources) {
    const X86Operand base = sources[SIMD_BASE];
    const bool has_index = sources[SIMD_INDEX].kind == X86_IN_REGISTER;
    if (base.kind != X86_IN_REGISTER)
        return (X86Operand){0};
    return x86_indexed(base.base, has_index ? sources[SIMD_INDEX].base : X86_NO_REGISTER,
                       (uint32_t)sources[SIMD_SCALE].number, sources[SIMD_DISPLACEMENT].number);
}

static void translate_sources(const X86Encoder *encoder, const MirInstruction *instruction,
                              X86Operand *sources) {
    X86Operand *addressed = NULL;
    for (uint32_t index = 0; index < instruction->source_count && index < MOST_SOURCES; index++) {
        sources[index] = translate(encoder, instruction->sources[index]);
        addressed = instruction->sources[index].kind == MIR_ADDRESSED ? &sources[index] : addressed;
    }
    if (addressed)
        *addressed = address_of(&sources[instruction->source_count - SIMD_AFTER_ADDRESS]);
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
static void move(X86Encoder *encoder, bool wide, X86Operand to, X86Operand from) {
    if (is_same_register(to, from))
        return;
    encoder->code.counters[CPU_COUNT_MOVES] += is_register(to) && is_register(from);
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

static void encode_binary(X86Encoder *encoder, X86Form form, bool wide, X86Operand result, X86Operand left,
                          X86Operand right) {
    X86Assembler *const assembler = encoder->assembler;
    const bool is_backwards = is_same_register(result, right) && !is_same_register(result, left);
    if (form == X86_FORM_SUB && is_backwards) {
        X86_EMIT_SIZED(assembler, X86_FORM_NEG, wide, result);
        form = X86_FORM_ADD;
    }
    /* A load does for the move, and reads its address before the result is written. */
    const bool loads_first = right.kind == X86_IN_MEMORY && is_register(left) && left.base != result.base;
    if (is_backwards || (form != X86_FORM_SUB && (left.kind == X86_NUMBER || loads_first)))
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

/* The form by an immediate follows the one by a register. It has two operands, so a shift to the left that
 * keeps its source is made as a product. */
static void encode_shift(X86Encoder *encoder, X86Form form, bool wide, X86Operand result,
                         const X86Operand *sources) {
    enum { LARGEST_SCALE_BITS = 3, LARGEST_FACTOR_BITS = 30 };
    X86Assembler *const assembler = encoder->assembler;
    const X86Operand value = sources[0];
    const int32_t count = sources[1].number & (wide ? 63 : 31);
    const bool is_product =
        form == X86_FORM_SHLX && value.kind != X86_NUMBER && !is_same_register(result, value);
    if (sources[1].kind != X86_NUMBER) {
        X86_EMIT_SIZED(assembler, form, wide, result, value, sources[1]);
    } else if (is_product && is_register(value) && count <= LARGEST_SCALE_BITS) {
        X86_EMIT_SIZED(assembler, X86_FORM_LEA, wide, result,
                       count == 1 ? x86_indexed(value.base, value.base, 1, 0)
                                  : x86_indexed(X86_NO_REGISTER, value.base, 1U << count, 0));
    } else if (is_product && count <= LARGEST_FACTOR_BITS) {
        const X86Operand factor = x86_number(1 << count);
        X86_EMIT_SIZED(assembler, form_for(X86_FORM_IMUL, factor), wide, result, value, factor);
    } else {
        move(encoder, wide, result, value);
        X86_EMIT_SIZED(assembler, form + 1, wide, result, x86_number(count));
    }
}

/* Sets the flags, and returns the condition on them. */
static uint8_t compare(X86Encoder *encoder, const MirInstruction *instruction, const X86Operand *sources) {
    const bool wide = is_wide(instruction->sources[SIMD_LEFT]);
    const X86Operand left = sources[SIMD_LEFT];
    const X86Operand right = sources[SIMD_RIGHT];
    if (is_register(left) && right.kind == X86_NUMBER && !right.number)
        X86_EMIT_SIZED(encoder->assembler, X86_FORM_TEST, wide, left, left);
    else
        X86_EMIT_SIZED(encoder->assembler,
                       is_register(right) ? X86_FORM_CMP_MEMORY : form_for(X86_FORM_CMP, right), wide, left,
                       right);
    return (uint8_t)sources[SIMD_CONDITION].number;
}

static void encode_set(X86Encoder *encoder, uint8_t condition, X86Operand result) {
    if (condition == X86_BELOW) {
        X86_EMIT(encoder->assembler, X86_FORM_SBB, result, result);
        return;
    }
    x86_assemble(encoder->assembler, &(X86Instruction){X86_FORM_SET, false, condition, {result}});
    X86_EMIT(encoder->assembler, X86_FORM_MOVZX8, result, result);
    X86_EMIT(encoder->assembler, X86_FORM_NEG, result);
}

static void encode_choice(X86Encoder *encoder, uint8_t condition, bool wide, X86Operand result,
                          X86Operand if_true, X86Operand if_false) {
    if (is_same_register(result, if_true) || if_true.kind == X86_NUMBER) {
        swap(&if_true, &if_false);
        condition ^= 1;
    }
    move(encoder, wide, result, if_false);
    x86_assemble(encoder->assembler, &(X86Instruction){X86_FORM_CMOV, wide, condition, {result, if_true}});
}

static void encode_fused(X86Encoder *encoder, uint32_t opcode, X86Operand result, const X86Operand *sources) {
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

static void encode_direct(X86Encoder *encoder, uint32_t opcode, X86Operand result, X86Operand *sources) {
    const X86Form form = x86_direct_form(opcode);
    if (!form)
        fail(encoder->assembler->context, SPRY_INTERNAL_ERROR, "x86-64: '%s' has no encoding",
             mir_facts(&x86_target, opcode)->name);
    if (!is_register(sources[0]) && mir_facts(&x86_target, opcode)->properties & MIR_COMMUTATIVE)
        swap(&sources[0], &sources[1]);
    X86_EMIT(encoder->assembler, form, result, sources[0], sources[1], sources[2]);
}

static void make_zero(X86Encoder *encoder, X86Operand result) {
    if (x86_is_vector(result.base))
        X86_EMIT(encoder->assembler, X86_FORM_VPXOR128, result, result, result);
    else
        X86_EMIT(encoder->assembler, X86_FORM_XOR, result, result);
}

static void make_ones(X86Encoder *encoder, X86Operand result) {
    X86_EMIT(encoder->assembler, X86_FORM_VPCMPEQD, result, result, result);
}

/* ---- Memory ---- */

static void encode_gather(X86Encoder *encoder, X86Operand result, const X86Operand *sources) {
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
    case X86_VLOAD_HALVES: return X86_FORM_VCVTPH2PS;
    case X86_VLOAD_LOW: return X86_FORM_VBROADCASTI128;
    case X86_VSTORE: return X86_FORM_VSTORE;
    case X86_VSTORE64: return X86_FORM_VSTORE64;
    default: return X86_FORM_NONE;
    }
}

static void store_piece(X86Assembler *assembler, X86Operand address, X86Operand vector, int64_t first,
                        int64_t bytes) {
    if (bytes == sizeof(uint64_t))
        X86_EMIT(assembler, first ? X86_FORM_VSTORE_HIGH64 : X86_FORM_VSTORE64, address, vector);
    else if (bytes == sizeof(uint32_t) && !first)
        X86_EMIT(assembler, X86_FORM_VMOVD, address, vector);
    else
        X86_EMIT(assembler, X86_FORM_VPEXTRB + bytes / 2, address, vector, x86_number(first / bytes));
}

/* False if the instruction has no address. */
static bool encode_access(X86Encoder *encoder, uint32_t opcode, bool wide, X86Operand result,
                          const X86Operand *sources) {
    X86Assembler *const assembler = encoder->assembler;
    const X86Operand address = address_of(sources);
    const X86Operand value = sources[SIMD_AFTER_ADDRESS];
    const X86Operand last = sources[SIMD_AFTER_ADDRESS + 1];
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
    case X86_PREFETCH: X86_EMIT(assembler, X86_FORM_PREFETCHT1, address); return true;
    case X86_VGATHER: encode_gather(encoder, result, sources); return true;
    case X86_VLOAD_HIGH:
        X86_EMIT(assembler, X86_FORM_VINSERTI128, result, value, address, x86_number(1));
        return true;
    case X86_VSTORE_MASKED: X86_EMIT(assembler, X86_FORM_VSTORE_MASKED, address, last, value); return true;
    case X86_VSTORE_PIECE:
        store_piece(assembler, address, value, last.number, sources[SIMD_AFTER_ADDRESS + 2].number);
        return true;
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

/* ---- Instructions and blocks ---- */

/* The dividend may be anywhere but in the two registers that the instruction writes. */
static void encode_division(X86Encoder *encoder, bool wide, const X86Operand *sources) {
    move(encoder, wide, x86_register(X86_RAX), sources[0]);
    make_zero(encoder, x86_register(X86_RDX));
    X86_EMIT_SIZED(encoder->assembler, X86_FORM_DIV, wide, sources[1]);
}

static void swap_mxcsr(X86Assembler *assembler, X86Operand result, X86Operand setting) {
    const X86Operand given = x86_memory(X86_FRAME, SIMD_FRAME_SPARE);
    const X86Operand earlier = x86_memory(X86_FRAME, SIMD_FRAME_SPARE + sizeof(uint32_t));
    X86_EMIT(assembler, X86_FORM_STORE, given, setting);
    X86_EMIT(assembler, X86_FORM_VSTMXCSR, earlier);
    X86_EMIT(assembler, X86_FORM_VLDMXCSR, given);
    X86_EMIT(assembler, X86_FORM_MOV, result, earlier);
}

static void encode_instruction(void *data, const MirInstruction *instruction) {
    X86Encoder *const encoder = data;
    X86Assembler *const assembler = encoder->assembler;
    X86Operand sources[MOST_SOURCES] = {0};
    translate_sources(encoder, instruction, sources);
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
        encode_choice(encoder, compare(encoder, instruction, sources), wide, result, sources[SIMD_IF_TRUE],
                      sources[SIMD_IF_FALSE]);
        break;
    case X86_BROADCAST:
        if (is_register(sources[0]))
            X86_EMIT(assembler, X86_FORM_VMOVD_IN, result, sources[0]);
        X86_EMIT(assembler, X86_FORM_VPBROADCASTD, result, is_register(sources[0]) ? result : sources[0]);
        break;
    case X86_VZERO: make_zero(encoder, result); break;
    case X86_VONES: make_ones(encoder, result); break;
    case X86_DIV: encode_division(encoder, wide, sources); break;
    case X86_POOL:
        X86_EMIT_WIDE(assembler, X86_FORM_LEA, result, x86_at_label(encoder->pool_label, 0));
        break;
    case X86_FENCE:
        if (instruction->flags & MIR_SEQUENTIAL)
            X86_EMIT(assembler, X86_FORM_MFENCE, {0});
        break;
    case X86_SWAP_MXCSR: swap_mxcsr(assembler, result, sources[0]); break;
    default:
        if (x86_is_fused(opcode))
            encode_fused(encoder, opcode, result, sources);
        else if (x86_direct_form(opcode) || !(encode_access(encoder, opcode, wide, result, sources) ||
                                              x86_encode_transfer(encoder, instruction)))
            encode_direct(encoder, opcode, result, sources);
        break;
    }
}

static void start_block(void *data, uint32_t block) {
    const X86Encoder *const encoder = data;

    x86_place_label(encoder->assembler, block);
}

static void jump(void *data, uint32_t block) {
    const X86Encoder *const encoder = data;
    x86_jump_to_label(encoder->assembler, X86_ALWAYS, block);
}

static void branch(void *data, const MirInstruction *terminator, bool is_negated, uint32_t block) {
    X86Encoder *const encoder = data;
    X86Operand sources[MOST_SOURCES] = {0};
    translate_sources(encoder, terminator, sources);
    uint32_t condition = X86_NOT_EQUAL;
    if (terminator->opcode == X86_JUMP_IF)
        condition = compare(encoder, terminator, sources);
    else
        X86_EMIT(encoder->assembler, X86_FORM_VTESTPS, sources[0], sources[0]);
    x86_jump_to_label(encoder->assembler, condition ^ is_negated, block);
}

static CpuCode encode(const CpuEncoding *encoding, const X86Convention *convention) {
    static const CpuWriter writer = {&x86_registers, start_block, encode_instruction, jump, branch};
    const MirFunction *const function = encoding->function;
    X86Assembler assembler = {.context = function->context, .listing = encoding->listing};
    for (uint32_t id = 0; id < function->blocks_by_id.count; id++)
        x86_new_label(&assembler);
    X86Encoder encoder = {&assembler, encoding, convention, .pool_label = x86_new_label(&assembler)};
    if (encoding->listing)
        text_print(function->context, encoding->listing, "    .intel_syntax noprefix\n");
    x86_enter(&encoder);
    cpu_write_blocks(function, &writer, &encoder, encoder.code.counters);
    encoder.code.counters[CPU_COUNT_INSTRUCTIONS] = assembler.instruction_count;
    x86_align(&assembler, SIMD_CACHE_LINE);
    x86_place_label(&assembler, encoder.pool_label);
    x86_append_words(&assembler, function->pool.items, function->pool.count);
    encoder.code.bytes = x86_finish(&assembler);
    for (uint32_t index = 0; index < encoder.code.references.count; index++) {
        CpuReference *const reference = &encoder.code.references.items[index];
        reference->offset = assembler.labels.items[reference->offset] - sizeof(int32_t);
    }
    return encoder.code;
}

#define FROM(first, end) (REGISTER_BIT(end) - REGISTER_BIT(first))
#define ALWAYS_KEPT (REGISTER_BIT(X86_RBX) | REGISTER_BIT(X86_RBP) | FROM(X86_R12, X86_BANK_SIZE))

CpuCode x86_encode(const CpuEncoding *encoding) {
    static const X86Convention system_v = {
        {X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9}, ALWAYS_KEPT, 0};
    return encode(encoding, &system_v);
}

CpuCode x86_encode_for_windows(const CpuEncoding *encoding) {
    static const X86Convention windows = {{X86_RCX, X86_RDX, X86_R8, X86_R9},
                                          ALWAYS_KEPT | FROM(X86_RSI, X86_R8) |
                                              FROM(X86_YMM0 + 6, X86_REGISTER_COUNT),
                                          4 * sizeof(uint64_t)};
    return encode(encoding, &windows);
}
