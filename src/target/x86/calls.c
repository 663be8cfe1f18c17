/* The ways into and out of compiled code: the calling conventions, and the ring of frames (see simd/abi.h).
 *
 * Frames are not on the stack, of which a routine takes under 300 bytes and a launcher under a page. So no
 * guard page can be stepped over, and Windows needs no probe. */
#include <stddef.h>

#include "codegen/cpu/layout.h"
#include "target/x86/encoder.h"
#include "target/x86/operands.h"

enum { POINTER = sizeof(uint64_t), STACK_ALIGNMENT = 16, KEPT_VECTOR_BYTES = 16 };

static const Registers general = REGISTER_BIT(X86_BANK_SIZE) - 1;

static X86Operand in_frame(int64_t offset) {
    return x86_memory(X86_FRAME, offset);
}

/* What is below the saved general registers: the shadow space, then the saved vectors or a launcher's frame.
 */
static uint32_t stack_bytes(const X86Encoder *encoder) {
    const uint32_t pushed = POINTER * (1 + count_ones(encoder->saved & general));
    return encoder->convention->shadow_bytes + KEPT_VECTOR_BYTES * count_ones(encoder->saved & ~general) +
           (encoder->encoding->is_launcher ? encoder->encoding->frame_size : 0) + pushed % STACK_ALIGNMENT;
}

static void move_stack(const X86Encoder *encoder, X86Form form) {
    if (stack_bytes(encoder))
        X86_EMIT_WIDE(encoder->assembler, form, x86_register(X86_RSP), x86_number(stack_bytes(encoder)));
}

static void keep_vectors(const X86Encoder *encoder, bool restores) {
    X86Operand place = x86_memory(X86_RSP, encoder->convention->shadow_bytes);
    FOR_EACH_REGISTER (number, encoder->saved & ~general) {
        if (restores)
            X86_EMIT(encoder->assembler, X86_FORM_VMOVUPS128, x86_register(number), place);
        else
            X86_EMIT(encoder->assembler, X86_FORM_VSTORE128, place, x86_register(number));
        place.number += KEPT_VECTOR_BYTES;
    }
}

/* Links the frames into a ring, in which each is to start at the entry block. */
static void make_ring(const X86Encoder *encoder) {
    X86Assembler *const assembler = encoder->assembler;
    const CpuEncoding *const encoding = encoder->encoding;
    const X86Operand frame = x86_register(X86_RAX);
    const X86Operand following = x86_register(X86_R8);
    const X86Operand first_index = x86_register(X86_RCX);
    const int64_t last = encoding->frame_count - 1;
    const uint32_t again = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, x86_register(X86_RDX),
                  x86_at_label(encoding->function->blocks.items[0]->id, 0));
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, frame, in_frame(last * encoding->frame_size));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, following, x86_register(X86_FRAME));
    X86_EMIT(assembler, X86_FORM_MOV_NUMBER, first_index, x86_number(last * encoding->group_size));
    x86_place_label(assembler, again);
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(X86_RAX, SIMD_FRAME_FIRST_INDEX), first_index);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, SIMD_FRAME_RESUME), x86_register(X86_RDX));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, SIMD_FRAME_NEXT), following);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_R8, SIMD_FRAME_PREVIOUS), frame);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, following, frame);
    X86_EMIT_WIDE(assembler, X86_FORM_SUB_WORD, frame, x86_number(encoding->frame_size));
    X86_EMIT(assembler, X86_FORM_SUB_BYTE, first_index, x86_number(encoding->group_size));
    x86_jump_to_label(assembler, X86_ABOVE_EQUAL, again);
}

void x86_enter(X86Encoder *encoder) {
    X86Assembler *const assembler = encoder->assembler;
    const CpuEncoding *const encoding = encoder->encoding;
    const uint8_t *const arguments = encoder->convention->arguments;
    encoder->saved = encoder->convention->kept & (cpu_written_registers(encoding->function, &x86_registers) |
                                                  REGISTER_BIT(X86_WORKER) | REGISTER_BIT(X86_FRAME));
    FOR_EACH_REGISTER (number, encoder->saved & general)
        X86_EMIT(assembler, X86_FORM_PUSH, x86_register(number));
    move_stack(encoder, X86_FORM_SUB_WORD);
    keep_vectors(encoder, false);
    if (encoding->is_launcher) {
        X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_FRAME), x86_register(X86_RSP));
        for (uint32_t index = 0; index < SIMD_ARGUMENTS; index++)
            X86_EMIT_WIDE(assembler, X86_FORM_STORE, in_frame(SIMD_FRAME_CALL + index * POINTER),
                          x86_register(arguments[index]));
        return;
    }
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_WORKER), x86_register(arguments[0]));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_FRAME),
                  x86_memory(X86_WORKER, offsetof(SimdWorker, frames)));
    if (encoding->frame_count > 1)
        make_ring(encoder);
}

/* Takes the frame out of the ring and hands on, unless it is the last. */
static void leave_ring(X86Assembler *assembler) {
    const uint32_t last = x86_new_label(assembler);
    const X86Operand frame = x86_register(X86_FRAME);
    const X86Operand previous = x86_register(X86_RAX);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, previous, in_frame(SIMD_FRAME_PREVIOUS));
    X86_EMIT_WIDE(assembler, X86_FORM_CMP, previous, frame);
    x86_jump_to_label(assembler, X86_EQUAL, last);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, frame, in_frame(SIMD_FRAME_NEXT));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(X86_RAX, SIMD_FRAME_NEXT), frame);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, in_frame(SIMD_FRAME_PREVIOUS), previous);
    X86_EMIT(assembler, X86_FORM_JMP, in_frame(SIMD_FRAME_RESUME));
    x86_place_label(assembler, last);
}

static void encode_return(const X86Encoder *encoder) {
    X86Assembler *const assembler = encoder->assembler;
    if (encoder->encoding->frame_count > 1)
        leave_ring(assembler);
    if (encoder->encoding->is_launcher)
        X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_RAX), in_frame(SIMD_FRAME_CALL));
    else
        X86_EMIT(assembler, X86_FORM_VZEROUPPER, {0});
    keep_vectors(encoder, true);
    move_stack(encoder, X86_FORM_ADD_WORD);
    for (uint32_t number = X86_BANK_SIZE; number--;)
        if (encoder->saved & REGISTER_BIT(number))
            X86_EMIT(assembler, X86_FORM_POP, x86_register(number));
    X86_EMIT(assembler, X86_FORM_RET, {0});
}

static void encode_barrier(X86Assembler *assembler) {
    const uint32_t resume = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, x86_register(X86_RAX), x86_at_label(resume, 0));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, in_frame(SIMD_FRAME_RESUME), x86_register(X86_RAX));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(X86_FRAME), in_frame(SIMD_FRAME_NEXT));
    X86_EMIT(assembler, X86_FORM_JMP, in_frame(SIMD_FRAME_RESUME));
    x86_place_label(assembler, resume);
}

/* Both conventions pass two doubles alike. The lane is counted in the frame. */
static void encode_call(X86Assembler *assembler, int64_t import) {
    const X86Operand rax = x86_register(X86_RAX);
    const X86Operand lane = in_frame(SIMD_FRAME_SPARE);
    const X86Operand first = x86_indexed(X86_FRAME, X86_RAX, sizeof(double), SIMD_FRAME_CALL);
    const X86Operand second =
        x86_indexed(X86_FRAME, X86_RAX, sizeof(double), SIMD_FRAME_CALL + X86_LANES * sizeof(double));
    const uint32_t again = x86_new_label(assembler);
    X86_EMIT(assembler, X86_FORM_VZEROUPPER, {0});
    X86_EMIT(assembler, X86_FORM_XOR, rax, rax);
    x86_place_label(assembler, again);
    X86_EMIT(assembler, X86_FORM_STORE, lane, rax);
    X86_EMIT(assembler, X86_FORM_VMOVQ, x86_register(X86_YMM0), first);
    X86_EMIT(assembler, X86_FORM_VMOVQ, x86_register(X86_YMM0 + 1), second);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, rax, x86_memory(X86_WORKER, offsetof(SimdWorker, imports)));
    X86_EMIT(assembler, X86_FORM_CALL, x86_memory(X86_RAX, import * POINTER));
    X86_EMIT(assembler, X86_FORM_MOV, rax, lane);
    X86_EMIT(assembler, X86_FORM_VSTORE64, first, x86_register(X86_YMM0));
    X86_EMIT(assembler, X86_FORM_ADD_BYTE, rax, x86_number(1));
    X86_EMIT(assembler, X86_FORM_CMP_BYTE, rax, x86_number(X86_LANES));
    x86_jump_to_label(assembler, X86_BELOW, again);
}

static void encode_invoke(const X86Encoder *encoder) {
    for (uint32_t index = 0; index < SIMD_ARGUMENTS; index++)
        X86_EMIT_WIDE(encoder->assembler, X86_FORM_MOV, x86_register(encoder->convention->arguments[index]),
                      in_frame(SIMD_FRAME_CALL + index * POINTER));
    X86_EMIT(encoder->assembler, X86_FORM_CALL, in_frame(SIMD_FRAME_CALLEE));
    X86_EMIT_WIDE(encoder->assembler, X86_FORM_STORE, in_frame(SIMD_FRAME_CALL), x86_register(X86_RAX));
}

/* Runs `cpuid` or `xgetbv` with a number in eax and 0 in ecx, and jumps unless a register then has all the
 * bits. */
static void require_bits(X86Assembler *assembler, X86Form form, uint32_t leaf, uint32_t answer, uint32_t bits,
                         uint32_t lacking) {
    X86_EMIT(assembler, X86_FORM_MOV_NUMBER, x86_register(X86_RAX), x86_number(leaf));
    X86_EMIT(assembler, X86_FORM_XOR, x86_register(X86_RCX), x86_register(X86_RCX));
    X86_EMIT(assembler, form, {0});
    X86_EMIT(assembler, X86_FORM_AND_WORD, x86_register(answer), x86_number(bits));
    X86_EMIT(assembler, X86_FORM_CMP_WORD, x86_register(answer), x86_number(bits));
    x86_jump_to_label(assembler, X86_NOT_EQUAL, lacking);
}

/* A processor with XSAVE has the leaves up to 13, so leaf 7 is there. A launcher has no worker to lose. */
static void encode_probe(X86Assembler *assembler) {
    enum {
        FMA = 1 << 12,
        OSXSAVE = 1 << 27,
        AVX = 1 << 28,
        F16C = 1 << 29,
        BMI1 = 1 << 3,
        AVX2 = 1 << 5,
        BMI2 = 1 << 8
    };
    enum { SYSTEM_SAVES_VECTORS = 6, BASIC_LEAF = 1, EXTENDED_LEAF = 7 };
    const uint32_t lacking = x86_new_label(assembler);
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, in_frame(SIMD_FRAME_CALL), x86_number(0));
    require_bits(assembler, X86_FORM_CPUID, BASIC_LEAF, X86_RCX, FMA | OSXSAVE | AVX | F16C, lacking);
    require_bits(assembler, X86_FORM_XGETBV, 0, X86_RAX, SYSTEM_SAVES_VECTORS, lacking);
    require_bits(assembler, X86_FORM_CPUID, EXTENDED_LEAF, X86_RBX, BMI1 | AVX2 | BMI2, lacking);
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, in_frame(SIMD_FRAME_CALL), x86_number(1));
    x86_place_label(assembler, lacking);
}

static void encode_symbol(X86Encoder *encoder, const MirInstruction *instruction) {
    enum { R_X86_64_GOTPCREL = 9 };
    X86Assembler *const assembler = encoder->assembler;
    const uint32_t after = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, x86_register(instruction->results[0].value),
                  x86_at_label(after, 0));
    x86_place_label(assembler, after);
    const char *const name = encoder->encoding->function->names.items[instruction->sources[0].value];
    PUSH(assembler->context, encoder->code.references,
         (CpuReference){name, after, R_X86_64_GOTPCREL, -(int32_t)sizeof(int32_t)});
}

bool x86_encode_transfer(X86Encoder *encoder, const MirInstruction *instruction) {
    switch (instruction->opcode) {
    case MIR_RETURN: encode_return(encoder); return true;
    case X86_BARRIER:
        if (encoder->encoding->frame_count > 1)
            encode_barrier(encoder->assembler);
        return true;
    case X86_CALL: encode_call(encoder->assembler, instruction->sources[0].value); return true;
    case X86_INVOKE: encode_invoke(encoder); return true;
    case X86_PROBE: encode_probe(encoder->assembler); return true;
    case X86_SYMBOL: encode_symbol(encoder, instruction); return true;
    default: return false;
    }
}
