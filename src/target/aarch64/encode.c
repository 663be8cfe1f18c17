/* Turns each allocated instruction into the machine's: chooses forms, moves a tied source into its result,
 * and puts comparisons before their readers. */
#include "codegen/cpu/layout.h"
#include "target/aarch64/aarch64.h"
#include "target/aarch64/encoder.h"

enum { MOST_SOURCES = 5, NEAR_BYTES = 1 << 20, FAR_BYTES = 1 << 27 };

/* An instruction's operands as numbers. */
typedef struct {
    const MirInstruction *instruction;
    bool wide; /* the result has 64 bits */
    int32_t result, sources[MOST_SOURCES];
} Operands;

static Operands operands_of(const MirInstruction *instruction) {
    Operands operands = {.instruction = instruction};
    MIR_FOR_EACH_RESULT (result, instruction) {
        operands.wide = !result->low_bits;
        operands.result = (int32_t)result->value;
    }
    for (uint32_t index = 0; index < instruction->source_count && index < MOST_SOURCES; index++)
        operands.sources[index] = (int32_t)instruction->sources[index].value;
    return operands;
}

static bool is_number(const Operands *operands, uint32_t source) {
    return operands->instruction->sources[source].kind == MIR_IMMEDIATE;
}

/* ---- Moves and arithmetic ---- */

static void move(A64Encoder *encoder, bool wide, int32_t to, int32_t from) {
    if (to == from)
        return;
    encoder->code.counters[CPU_COUNT_MOVES]++;
    if (to >= A64_V0)
        A64_EMIT(encoder->assembler, A64_FORM_VORR, to, from, from);
    else
        A64_EMIT_SIZED(encoder->assembler, A64_FORM_MOV, wide, to, from);
}

static void encode_copy(A64Encoder *encoder, const Operands *operands) {
    A64Assembler *const assembler = encoder->assembler;
    const int32_t to = operands->result;
    const int32_t from = operands->sources[0];
    const MirOperandKind kind = operands->instruction->sources[0].kind;
    if (operands->instruction->results[0].kind == MIR_SLOT)
        a64_access(assembler, from >= A64_V0 ? A64_STR_Q : A64_STR_X, from, A64_FRAME, to);
    else if (kind == MIR_SLOT)
        a64_access(assembler,
                   to >= A64_V0     ? A64_LDR_Q
                   : operands->wide ? A64_LDR_X
                                    : A64_LDR_W,
                   to, A64_FRAME, from);
    else if (kind == MIR_POOL)
        a64_access(assembler, A64_LDR_Q, to, A64_POOL, from * SIMD_WORD_BYTES);
    else if (kind == MIR_IMMEDIATE)
        a64_move_number(assembler, operands->wide, to, from);
    else
        move(encoder, operands->wide, to, from);
}

static void encode_binary(A64Assembler *assembler, A64Form form, const Operands *operands) {
    const int32_t *const sources = operands->sources;
    if (is_number(operands, 1) && (form == A64_FORM_ADD || form == A64_FORM_SUB))
        a64_add_number(assembler, operands->wide, operands->result, sources[0],
                       form == A64_FORM_ADD ? sources[1] : -sources[1]);
    else
        A64_EMIT_SIZED(assembler, form + is_number(operands, 1), operands->wide, operands->result, sources[0],
                       sources[1]);
}

/* By an immediate, it is a move of a bit field. */
static void encode_shift(A64Assembler *assembler, A64Form form, const Operands *operands) {
    const int32_t *const sources = operands->sources;
    const int32_t last = operands->wide ? 63 : 31;
    const int32_t count = sources[1] & last;
    if (!is_number(operands, 1))
        A64_EMIT_SIZED(assembler, form, operands->wide, operands->result, sources[0], sources[1]);
    else if (form == A64_FORM_LSLV)
        A64_EMIT_SIZED(assembler, A64_FORM_UBFM, operands->wide, operands->result, sources[0], -count & last,
                       last - count);
    else
        A64_EMIT_SIZED(assembler, form == A64_FORM_LSRV ? A64_FORM_UBFM : A64_FORM_SBFM, operands->wide,
                       operands->result, sources[0], count, last);
}

/* Sets the flags, and returns the condition on them. */
static int32_t compare(A64Assembler *assembler, const Operands *operands) {
    const bool wide = !operands->instruction->sources[SIMD_LEFT].low_bits;
    const int32_t left = operands->sources[SIMD_LEFT];
    const int32_t right = operands->sources[SIMD_RIGHT];
    if (is_number(operands, SIMD_RIGHT) && right < 0)
        A64_EMIT_SIZED(assembler, A64_FORM_CMN_NUMBER, wide, left, -right);
    else
        A64_EMIT_SIZED(assembler, A64_FORM_CMP + is_number(operands, SIMD_RIGHT), wide, left, right);
    return operands->sources[SIMD_CONDITION];
}

/* One of three forms keeps each source in the result. */
static void encode_select(A64Encoder *encoder, int32_t result, int32_t mask, int32_t if_set,
                          int32_t if_clear) {
    if (result == if_clear) {
        A64_EMIT(encoder->assembler, A64_FORM_BIT, result, if_set, mask);
    } else if (result == if_set) {
        A64_EMIT(encoder->assembler, A64_FORM_BIF, result, if_clear, mask);
    } else {
        move(encoder, false, result, mask);
        A64_EMIT(encoder->assembler, A64_FORM_BSL, result, if_set, if_clear);
    }
}

static void encode_direct(A64Encoder *encoder, const Operands *operands) {
    const MirInstruction *const instruction = operands->instruction;
    const int32_t *const sources = operands->sources;
    if (!instruction->result_count) {
        A64_EMIT(encoder->assembler, a64_shapes[instruction->opcode].form, sources[0]);
        return;
    }
    if (a64_registers.constraints[instruction->opcode].tied_sources)
        move(encoder, false, operands->result, sources[instruction->source_count - 1]);
    A64_EMIT_SIZED(encoder->assembler, a64_shapes[instruction->opcode].form, operands->wide, operands->result,
                   sources[0], sources[1], sources[2]);
}

/* ---- Memory ---- */

static void encode_address(A64Assembler *assembler, const Operands *operands) {
    const SimdAddress address = simd_address_of(operands->instruction);
    const int32_t displacement = (int32_t)address.displacement;
    int32_t base = operands->sources[SIMD_BASE];
    if (address.index.kind != MIR_NONE) {
        A64_EMIT_WIDE(assembler, A64_FORM_ADD_SHIFTED, operands->result, base, operands->sources[SIMD_INDEX],
                      (int32_t)lowest_one(address.scale));
        base = operands->result;
    }
    if (displacement || base != operands->result)
        a64_add_number(assembler, true, operands->result, base, displacement);
}

static void encode_access(A64Assembler *assembler, const Operands *operands) {
    const MirInstruction *const instruction = operands->instruction;
    const int32_t *const sources = operands->sources;
    const int32_t value = instruction->result_count ? operands->result : sources[SIMD_AFTER_ADDRESS];
    if (instruction->sources[SIMD_INDEX].kind == MIR_NONE)
        a64_access(assembler, instruction->opcode, value, sources[SIMD_BASE], sources[SIMD_DISPLACEMENT]);
    else
        A64_EMIT(assembler,
                 a64_shapes[instruction->opcode].form +
                     (sources[SIMD_SCALE] == 1 ? A64_INDEXED : A64_SHIFTED),
                 value, sources[SIMD_BASE], sources[SIMD_INDEX]);
}

/* Returns the register that is to be stored; or jumps to `done` if nothing is. */
static int32_t update(A64Assembler *assembler, const Operands *operands, int32_t done) {
    switch (operands->instruction->opcode) {
    case A64_ATOMIC_ADD:
        A64_EMIT_SIZED(assembler, A64_FORM_ADD, operands->wide, A64_SCRATCH, operands->result,
                       operands->sources[1]);
        return A64_SCRATCH;
    case A64_ATOMIC_COMPARE:
        A64_EMIT_SIZED(assembler, A64_FORM_CMP, operands->wide, operands->result, operands->sources[1]);
        A64_EMIT(assembler, A64_FORM_B_IF, A64_NE, done);
        return operands->sources[2];
    default: return operands->sources[1];
    }
}

/* An exclusive access faults unless it is aligned. Only a wrong program has such an address, and it gets a
 * plain one. */
static void encode_atomic(A64Assembler *assembler, const Operands *operands) {
    const bool wide = operands->wide;
    const int32_t address = operands->sources[0];
    const int32_t again = a64_new_label(assembler);
    const int32_t done = a64_new_label(assembler);
    A64_EMIT(assembler, A64_FORM_TST_NUMBER, address, wide ? 7 : 3);
    A64_EMIT(assembler, A64_FORM_B_IF, A64_EQ, again);
    a64_access(assembler, wide ? A64_LDR_X : A64_LDR_W, operands->result, address, 0);
    a64_access(assembler, wide ? A64_STR_X : A64_STR_W, update(assembler, operands, done), address, 0);
    A64_EMIT(assembler, A64_FORM_B, done);
    a64_place_label(assembler, again);
    A64_EMIT(assembler, wide ? A64_FORM_LDXR_X : A64_FORM_LDXR_W, operands->result, address);
    const int32_t updated = update(assembler, operands, done);
    A64_EMIT(assembler, wide ? A64_FORM_STXR_X : A64_FORM_STXR_W, A64_STATUS, updated, address);
    A64_EMIT(assembler, A64_FORM_CBNZ, A64_STATUS, again);
    a64_place_label(assembler, done);
}

/* ---- Instructions and blocks ---- */

static void encode_instruction(void *data, const MirInstruction *instruction) {
    A64Encoder *const encoder = data;
    A64Assembler *const assembler = encoder->assembler;
    const Operands operands = operands_of(instruction);
    const int32_t result = operands.result;
    const int32_t *const sources = operands.sources;
    switch (instruction->opcode) {
    case MIR_COPY:
    case MIR_CONSTANT: encode_copy(encoder, &operands); break;
    case MIR_SEXT: A64_EMIT(assembler, A64_FORM_SXTW, result, sources[0]); break;
    case MIR_ZEXT: A64_EMIT(assembler, A64_FORM_MOV, result, sources[0]); break;
    case A64_ADD: encode_binary(assembler, A64_FORM_ADD, &operands); break;
    case A64_SUB: encode_binary(assembler, A64_FORM_SUB, &operands); break;
    case A64_AND: encode_binary(assembler, A64_FORM_AND, &operands); break;
    case A64_ORR: encode_binary(assembler, A64_FORM_ORR, &operands); break;
    case A64_EOR: encode_binary(assembler, A64_FORM_EOR, &operands); break;
    case A64_LSL: encode_shift(assembler, A64_FORM_LSLV, &operands); break;
    case A64_LSR: encode_shift(assembler, A64_FORM_LSRV, &operands); break;
    case A64_ASR: encode_shift(assembler, A64_FORM_ASRV, &operands); break;
    case A64_POOL_ADDRESS: A64_EMIT_WIDE(assembler, A64_FORM_MOV, result, A64_POOL); break;
    case A64_ADDRESS: encode_address(assembler, &operands); break;
    case A64_SET:
        A64_EMIT(assembler, A64_FORM_CSINV, result, A64_ZERO, A64_ZERO, compare(assembler, &operands) ^ 1);
        break;
    case A64_CSEL:
        A64_EMIT_SIZED(assembler, A64_FORM_CSEL, operands.wide, result, sources[SIMD_IF_TRUE],
                       sources[SIMD_IF_FALSE], compare(assembler, &operands));
        break;
    case A64_SELECT: encode_select(encoder, result, sources[0], sources[1], sources[2]); break;
    case A64_ATOMIC_ADD:
    case A64_ATOMIC_SWAP:
    case A64_ATOMIC_COMPARE: encode_atomic(assembler, &operands); break;
    case A64_SWAP_FPCR:
        A64_EMIT(assembler, A64_FORM_MOV, A64_SCRATCH, sources[0]);
        A64_EMIT(assembler, A64_FORM_MRS_FPCR, result);
        A64_EMIT(assembler, A64_FORM_MSR_FPCR, A64_SCRATCH);
        break;
    default:
        if (a64_shapes[instruction->opcode].bytes)
            encode_access(assembler, &operands);
        else if (a64_shapes[instruction->opcode].form)
            encode_direct(encoder, &operands);
        else if (!a64_encode_transfer(encoder, instruction))
            fail(assembler->context, SPRY_INTERNAL_ERROR, "aarch64: '%s' has no encoding",
                 mir_facts(&aarch64_target, instruction->opcode)->name);
        break;
    }
}

static void start_block(void *data, uint32_t block) {
    const A64Encoder *const encoder = data;

    a64_place_label(encoder->assembler, (int32_t)block);
}

static void jump(void *data, uint32_t block) {
    const A64Encoder *const encoder = data;
    A64_EMIT(encoder->assembler, A64_FORM_B, (int32_t)block);
}

static void branch_near(A64Assembler *assembler, const MirInstruction *terminator, bool is_negated,
                        int32_t label) {
    const Operands operands = operands_of(terminator);
    const int32_t condition = operands.sources[SIMD_CONDITION] ^ is_negated;
    if (mir_is_immediate(terminator->sources[SIMD_RIGHT], 0) && (condition == A64_EQ || condition == A64_NE))
        A64_EMIT_SIZED(assembler, condition == A64_EQ ? A64_FORM_CBZ : A64_FORM_CBNZ,
                       !terminator->sources[SIMD_LEFT].low_bits, operands.sources[SIMD_LEFT], label);
    else
        A64_EMIT(assembler, A64_FORM_B_IF, compare(assembler, &operands) ^ is_negated, label);
}

static void branch(void *data, const MirInstruction *terminator, bool is_negated, uint32_t block) {
    const A64Encoder *const encoder = data;
    if (!encoder->is_long) {
        branch_near(encoder->assembler, terminator, is_negated, (int32_t)block);
        return;
    }
    const int32_t after = a64_new_label(encoder->assembler);
    branch_near(encoder->assembler, terminator, !is_negated, after);
    jump(data, block);
    a64_place_label(encoder->assembler, after);
}

static CpuCode gather_instructions(A64Assembler *assembler, const CpuEncoding *encoding, bool is_long) {
    static const CpuWriter writer = {&a64_registers, start_block, encode_instruction, jump, branch};
    const MirFunction *const function = encoding->function;
    *assembler = (A64Assembler){.context = function->context, .label_count = function->blocks_by_id.count};
    A64Encoder encoder = {assembler, encoding, .code.entry = function->pool.count * SIMD_WORD_BYTES,
                          .is_long = is_long};
    a64_enter(&encoder);
    cpu_write_blocks(function, &writer, &encoder, encoder.code.counters);
    encoder.code.counters[CPU_COUNT_INSTRUCTIONS] = assembler->size / A64_INSTRUCTION_BYTES;
    return encoder.code;
}

CpuCode a64_encode(const CpuEncoding *encoding) {
    const MirFunction *const function = encoding->function;
    A64Assembler assembler;
    CpuCode code = gather_instructions(&assembler, encoding, false);
    if (assembler.size >= NEAR_BYTES)
        code = gather_instructions(&assembler, encoding, true);
    if (assembler.size >= FAR_BYTES)
        fail(function->context, SPRY_UNSUPPORTED, "module: its code takes over %d MiB", FAR_BYTES >> 20);
    a64_append_words(function->context, function->pool.items, function->pool.count, &code.bytes,
                     encoding->listing);
    a64_finish(&assembler, &code.bytes, encoding->listing);
    return code;
}
