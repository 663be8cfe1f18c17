/* The ways into and out of compiled code: the calling convention (AAPCS64), and the ring of frames (see
 * simd/abi.h). */
#include <stddef.h>

#include "codegen/cpu/layout.h"
#include "target/aarch64/encoder.h"

enum { POINTER = sizeof(uint64_t), STACK = A64_ZERO, STACK_ALIGNMENT = 16 };

/* Those that a caller keeps: x19 to x28, the link, and the low halves of v8 to v15. */
#define FROM(first, end) (REGISTER_BIT(end) - REGISTER_BIT(first))
static const Registers kept =
    FROM(A64_FIRST_KEPT, A64_FRAME_POINTER) | REGISTER_BIT(A64_LINK) | FROM(A64_V0 + 8, A64_V0 + 16);

static int32_t saved_bytes(const A64Encoder *encoder) {
    return ((int32_t)count_ones(encoder->saved) * POINTER + STACK_ALIGNMENT - 1) & -STACK_ALIGNMENT;
}

static void keep_registers(const A64Encoder *encoder, A64Opcode general, A64Opcode vector) {
    int32_t offset = 0;
    FOR_EACH_REGISTER (number, encoder->saved) {
        a64_access(encoder->assembler, number < A64_V0 ? general : vector, (int32_t)number, STACK, offset);
        offset += POINTER;
    }
}

/* Links the frames into a ring, in which each is to start at the entry block. */
static void make_ring(const A64Encoder *encoder) {
    enum { FRAME, FOLLOWING, START, FIRST_INDEX };
    A64Assembler *const assembler = encoder->assembler;
    const CpuEncoding *const encoding = encoder->encoding;
    const int32_t last = (int32_t)encoding->frame_count - 1;
    const int32_t again = a64_new_label(assembler);
    A64_EMIT(assembler, A64_FORM_ADR, START, (int32_t)encoding->function->blocks.items[0]->id);
    a64_add_number(assembler, true, FRAME, A64_FRAME, last * (int32_t)encoding->frame_size);
    A64_EMIT_WIDE(assembler, A64_FORM_MOV, FOLLOWING, A64_FRAME);
    a64_move_number(assembler, false, FIRST_INDEX, last * (int32_t)encoding->group_size);
    a64_place_label(assembler, again);
    a64_access(assembler, A64_STR_W, FIRST_INDEX, FRAME, SIMD_FRAME_FIRST_INDEX);
    a64_access(assembler, A64_STR_X, START, FRAME, SIMD_FRAME_RESUME);
    a64_access(assembler, A64_STR_X, FOLLOWING, FRAME, SIMD_FRAME_NEXT);
    a64_access(assembler, A64_STR_X, FRAME, FOLLOWING, SIMD_FRAME_PREVIOUS);
    A64_EMIT_WIDE(assembler, A64_FORM_MOV, FOLLOWING, FRAME);
    a64_add_number(assembler, true, FRAME, FRAME, -(int32_t)encoding->frame_size);
    a64_add_number(assembler, false, FIRST_INDEX, FIRST_INDEX, -(int32_t)encoding->group_size);
    A64_EMIT(assembler, A64_FORM_CMP_NUMBER, FIRST_INDEX, 0);
    A64_EMIT(assembler, A64_FORM_B_IF, A64_GE, again);
}

/* The pool comes just before the entry, so that it is within reach however long the code is. */
void a64_enter(A64Encoder *encoder) {
    A64Assembler *const assembler = encoder->assembler;
    const CpuEncoding *const encoding = encoder->encoding;
    const int32_t entry = a64_new_label(assembler);
    encoder->saved =
        kept & (cpu_written_registers(encoding->function, &a64_registers) | FROM(A64_POOL, A64_ZERO));
    a64_place_label(assembler, entry);
    A64_EMIT(assembler, A64_FORM_SUB_STACK, STACK, STACK, saved_bytes(encoder));
    keep_registers(encoder, A64_STR_X, A64_STR_D);
    if (encoder->code.entry) {
        A64_EMIT(assembler, A64_FORM_ADR, A64_POOL, entry);
        a64_add_number(assembler, true, A64_POOL, A64_POOL, -(int32_t)encoder->code.entry);
    }
    if (encoding->is_launcher) {
        A64_EMIT(assembler, A64_FORM_SUB_STACK, STACK, STACK, (int32_t)encoding->frame_size);
        A64_EMIT(assembler, A64_FORM_ADD_STACK, A64_FRAME, STACK, 0);
        for (int32_t index = 0; index < SIMD_ARGUMENTS; index++)
            a64_access(assembler, A64_STR_X, index, A64_FRAME, SIMD_FRAME_CALL + index * POINTER);
        return;
    }
    A64_EMIT_WIDE(assembler, A64_FORM_MOV, A64_WORKER, 0);
    a64_access(assembler, A64_LDR_X, A64_FRAME, A64_WORKER, offsetof(SimdWorker, frames));
    if (encoding->frame_count > 1)
        make_ring(encoder);
}

static void resume_frame(A64Assembler *assembler) {
    a64_access(assembler, A64_LDR_X, A64_SCRATCH, A64_FRAME, SIMD_FRAME_RESUME);
    A64_EMIT(assembler, A64_FORM_BR, A64_SCRATCH);
}

/* Takes the frame out of the ring and hands on, unless it is the last. */
static void leave_ring(A64Assembler *assembler) {
    enum { PREVIOUS };
    const int32_t last = a64_new_label(assembler);
    a64_access(assembler, A64_LDR_X, PREVIOUS, A64_FRAME, SIMD_FRAME_PREVIOUS);
    A64_EMIT_WIDE(assembler, A64_FORM_CMP, PREVIOUS, A64_FRAME);
    A64_EMIT(assembler, A64_FORM_B_IF, A64_EQ, last);
    a64_access(assembler, A64_LDR_X, A64_FRAME, A64_FRAME, SIMD_FRAME_NEXT);
    a64_access(assembler, A64_STR_X, A64_FRAME, PREVIOUS, SIMD_FRAME_NEXT);
    a64_access(assembler, A64_STR_X, PREVIOUS, A64_FRAME, SIMD_FRAME_PREVIOUS);
    resume_frame(assembler);
    a64_place_label(assembler, last);
}

static void encode_return(const A64Encoder *encoder) {
    A64Assembler *const assembler = encoder->assembler;
    if (encoder->encoding->frame_count > 1)
        leave_ring(assembler);
    if (encoder->encoding->is_launcher) {
        a64_access(assembler, A64_LDR_X, 0, A64_FRAME, SIMD_FRAME_CALL);
        A64_EMIT(assembler, A64_FORM_ADD_STACK, STACK, STACK, (int32_t)encoder->encoding->frame_size);
    }
    keep_registers(encoder, A64_LDR_X, A64_LDR_D);
    A64_EMIT(assembler, A64_FORM_ADD_STACK, STACK, STACK, saved_bytes(encoder));
    A64_EMIT(assembler, A64_FORM_RET, 0);
}

static void encode_barrier(A64Assembler *assembler) {
    const int32_t resume = a64_new_label(assembler);
    A64_EMIT(assembler, A64_FORM_ADR, A64_SCRATCH, resume);
    a64_access(assembler, A64_STR_X, A64_SCRATCH, A64_FRAME, SIMD_FRAME_RESUME);
    a64_access(assembler, A64_LDR_X, A64_FRAME, A64_FRAME, SIMD_FRAME_NEXT);
    resume_frame(assembler);
    a64_place_label(assembler, resume);
}

static void encode_call(A64Assembler *assembler, int32_t import) {
    enum { DOUBLE = sizeof(double) };
    for (int32_t place = SIMD_FRAME_CALL; place < SIMD_FRAME_CALL + A64_LANES * DOUBLE; place += DOUBLE) {
        a64_access(assembler, A64_LDR_D, A64_V0, A64_FRAME, place);
        a64_access(assembler, A64_LDR_D, A64_V0 + 1, A64_FRAME, place + A64_LANES * DOUBLE);
        a64_access(assembler, A64_LDR_X, 0, A64_WORKER, offsetof(SimdWorker, imports));
        a64_access(assembler, A64_LDR_X, 0, 0, import * POINTER);
        A64_EMIT(assembler, A64_FORM_BLR, 0);
        a64_access(assembler, A64_STR_D, A64_V0, A64_FRAME, place);
    }
}

/* The function's address follows its arguments, in the frame and so in the registers. */
static void encode_invoke(A64Assembler *assembler) {
    for (int32_t index = 0; index <= SIMD_ARGUMENTS; index++)
        a64_access(assembler, A64_LDR_X, index, A64_FRAME, SIMD_FRAME_CALL + index * POINTER);
    A64_EMIT(assembler, A64_FORM_BLR, SIMD_ARGUMENTS);
    a64_access(assembler, A64_STR_X, 0, A64_FRAME, SIMD_FRAME_CALL);
}

static void encode_symbol(A64Encoder *encoder, const MirInstruction *instruction) {
    enum { R_AARCH64_ADR_GOT_PAGE = 311, R_AARCH64_LD64_GOT_LO12_NC = 312 };
    A64Assembler *const assembler = encoder->assembler;
    const int32_t result = (int32_t)instruction->results[0].value;
    const char *const name = encoder->encoding->function->names.items[instruction->sources[0].value];
    const uint32_t offset = encoder->code.entry + assembler->size;
    A64_EMIT(assembler, A64_FORM_ADRP, result);
    a64_access(assembler, A64_LDR_X, result, result, 0);
    PUSH(assembler->context, encoder->code.references,
         (CpuReference){name, offset, R_AARCH64_ADR_GOT_PAGE, 0});
    PUSH(assembler->context, encoder->code.references,
         (CpuReference){name, offset + A64_INSTRUCTION_BYTES, R_AARCH64_LD64_GOT_LO12_NC, 0});
}

bool a64_encode_transfer(A64Encoder *encoder, const MirInstruction *instruction) {
    switch (instruction->opcode) {
    case MIR_RETURN: encode_return(encoder); return true;
    case A64_BARRIER:
        if (encoder->encoding->frame_count > 1)
            encode_barrier(encoder->assembler);
        return true;
    case A64_CALL: encode_call(encoder->assembler, (int32_t)instruction->sources[0].value); return true;
    case A64_INVOKE: encode_invoke(encoder->assembler); return true;
    case A64_SYMBOL: encode_symbol(encoder, instruction); return true;
    default: return false;
    }
}
