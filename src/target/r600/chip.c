/* The tables of Cypress, the Evergreen chip of the Radeon HD 5800 series. */
#include "target/r600/chip.h"

#include "target/r600/isa.h"

#include <stddef.h>

/* ---- Opcodes ---- */

enum {
    ANY = R600_IN_ANY_SLOT,
    VECTOR = R600_IN_VECTOR_SLOT,
    TRANS = R600_IN_TRANS_SLOT,
    FOUR = R600_IN_FOUR_SLOTS,
    DISPUTED = R600_IN_DISPUTED_SLOT
};

#define OP2(name, number, sources, slots) \
    [R600_##name] = {#name, R600_FORMAT_OP2, number, sources, slots, false}
#define OP3(name, number, slots) [R600_##name] = {#name, R600_FORMAT_OP3, number, 3, slots, false}
#define LDS(name, number, sources) \
    [R600_LDS_##name] = {"LDS_" #name, R600_FORMAT_LDS, number, sources, VECTOR, false}
#define LDS_RET(name, number, sources) \
    [R600_LDS_##name##_RET] = {"LDS_" #name "_RET", R600_FORMAT_LDS, number, sources, VECTOR, true}
#define CF(name, number, format) [R600_CF_##name] = {#name, R600_FORMAT_##format, number, 0, ANY, false}
#define RAT(name, number) [R600_RAT_##name] = {#name, R600_FORMAT_RAT, number, 0, ANY, false}
#define RAT_RTN(name, number) [R600_RAT_##name##_RTN] = {#name "_RTN", R600_FORMAT_RAT, number, 0, ANY, true}

static const R600OpcodeInfo evergreen_opcodes[R600_OPCODE_COUNT] = {
    [R600_UNKNOWN] = {.name = "UNKNOWN"},

    OP2(NOP, 0x1A, 0, ANY),
    OP2(MOV, 0x19, 1, ANY),
    OP2(ADD, 0x00, 2, ANY),
    OP2(MUL, 0x01, 2, ANY),
    OP2(MUL_IEEE, 0x02, 2, ANY),
    OP3(MULADD, 0x14, ANY),
    OP3(MULADD_IEEE, 0x18, ANY),
    OP3(FMA, 0x07, VECTOR),
    OP2(MAX, 0x03, 2, ANY),
    OP2(MIN, 0x04, 2, ANY),
    OP2(MAX_DX10, 0x05, 2, ANY),
    OP2(MIN_DX10, 0x06, 2, ANY),
    OP2(FRACT, 0x10, 1, ANY),
    OP2(TRUNC, 0x11, 1, ANY),
    OP2(CEIL, 0x12, 1, ANY),
    OP2(RNDNE, 0x13, 1, ANY),
    OP2(FLOOR, 0x14, 1, ANY),
    OP2(SETE, 0x08, 2, ANY),
    OP2(SETGT, 0x09, 2, ANY),
    OP2(SETGE, 0x0A, 2, ANY),
    OP2(SETNE, 0x0B, 2, ANY),
    OP2(SETE_DX10, 0x0C, 2, ANY),
    OP2(SETGT_DX10, 0x0D, 2, ANY),
    OP2(SETGE_DX10, 0x0E, 2, ANY),
    OP2(SETNE_DX10, 0x0F, 2, ANY),
    OP3(CNDE, 0x19, ANY),
    OP3(CNDGT, 0x1A, ANY),
    OP3(CNDGE, 0x1B, ANY),
    OP2(EXP_IEEE, 0x81, 1, TRANS),
    OP2(LOG_IEEE, 0x83, 1, TRANS),
    OP2(RECIP_IEEE, 0x86, 1, TRANS),
    OP2(RECIPSQRT_IEEE, 0x89, 1, TRANS),
    OP2(SQRT_IEEE, 0x8A, 1, TRANS),
    OP2(SIN, 0x8D, 1, TRANS),
    OP2(COS, 0x8E, 1, TRANS),
    OP2(LOG_CLAMPED, 0x82, 1, TRANS),
    OP2(RECIP_CLAMPED, 0x84, 1, TRANS),
    OP2(RECIPSQRT_CLAMPED, 0x87, 1, TRANS),
    OP2(DOT4, 0xBE, 2, FOUR),
    OP2(DOT4_IEEE, 0xBF, 2, FOUR),
    OP2(CUBE, 0xC0, 2, FOUR),
    OP2(MAX4, 0xC1, 1, FOUR),

    OP2(FLT_TO_INT, 0x50, 1, DISPUTED),
    OP2(FLT_TO_UINT, 0x9A, 1, TRANS),
    OP2(INT_TO_FLT, 0x9B, 1, TRANS),
    OP2(UINT_TO_FLT, 0x9C, 1, TRANS),
    OP2(FLT32_TO_FLT16, 0xA2, 1, VECTOR),
    OP2(FLT16_TO_FLT32, 0xA3, 1, VECTOR),

    OP2(AND_INT, 0x30, 2, ANY),
    OP2(OR_INT, 0x31, 2, ANY),
    OP2(XOR_INT, 0x32, 2, ANY),
    OP2(NOT_INT, 0x33, 1, ANY),
    OP2(ASHR, 0x15, 2, ANY),
    OP2(LSHR, 0x16, 2, ANY),
    OP2(LSHL, 0x17, 2, ANY),
    OP2(ADD_INT, 0x34, 2, ANY),
    OP2(SUB_INT, 0x35, 2, ANY),
    OP2(ADDC_UINT, 0x52, 2, ANY),
    OP2(SUBB_UINT, 0x53, 2, ANY),
    OP2(MAX_INT, 0x36, 2, ANY),
    OP2(MIN_INT, 0x37, 2, ANY),
    OP2(MAX_UINT, 0x38, 2, ANY),
    OP2(MIN_UINT, 0x39, 2, ANY),
    OP2(MULLO_INT, 0x8F, 2, TRANS),
    OP2(MULHI_INT, 0x90, 2, TRANS),
    OP2(MULLO_UINT, 0x91, 2, TRANS),
    OP2(MULHI_UINT, 0x92, 2, TRANS),
    OP2(RECIP_UINT, 0x94, 1, TRANS),
    OP2(MUL_UINT24, 0xB5, 2, VECTOR),
    OP2(MULHI_UINT24, 0xB2, 2, VECTOR),
    OP3(MULADD_UINT24, 0x10, VECTOR),
    OP2(SETE_INT, 0x3A, 2, ANY),
    OP2(SETGT_INT, 0x3B, 2, ANY),
    OP2(SETGE_INT, 0x3C, 2, ANY),
    OP2(SETNE_INT, 0x3D, 2, ANY),
    OP2(SETGT_UINT, 0x3E, 2, ANY),
    OP2(SETGE_UINT, 0x3F, 2, ANY),
    OP3(CNDE_INT, 0x1C, ANY),
    OP3(CNDGT_INT, 0x1D, ANY),
    OP3(CNDGE_INT, 0x1E, ANY),
    OP3(BFE_UINT, 0x04, VECTOR),
    OP3(BFE_INT, 0x05, VECTOR),
    OP3(BFI_INT, 0x06, VECTOR),
    OP2(BFM_INT, 0xA0, 2, VECTOR),
    OP3(BIT_ALIGN_INT, 0x0C, VECTOR),
    OP2(BFREV_INT, 0x51, 1, ANY),
    OP2(BCNT_INT, 0xAA, 1, VECTOR),
    OP2(FFBH_UINT, 0xAB, 1, VECTOR),
    OP2(FFBH_INT, 0xAD, 1, VECTOR),
    OP2(FFBL_INT, 0xAC, 1, VECTOR),

    OP2(PRED_SETE, 0x20, 2, ANY),
    OP2(PRED_SETGT, 0x21, 2, ANY),
    OP2(PRED_SETGE, 0x22, 2, ANY),
    OP2(PRED_SETNE, 0x23, 2, ANY),
    OP2(PRED_SETE_INT, 0x42, 2, ANY),
    OP2(PRED_SETGT_INT, 0x43, 2, ANY),
    OP2(PRED_SETGE_INT, 0x44, 2, ANY),
    OP2(PRED_SETNE_INT, 0x45, 2, ANY),
    OP2(PRED_SETGT_UINT, 0x1E, 2, ANY),
    OP2(PRED_SETGE_UINT, 0x1F, 2, ANY),
    OP2(MOVA_INT, 0xCC, 1, VECTOR),
    OP2(GROUP_BARRIER, 0x54, 0, ANY),

    LDS(ADD, 0x00, 2),
    LDS(SUB, 0x01, 2),
    LDS(MIN_INT, 0x05, 2),
    LDS(MAX_INT, 0x06, 2),
    LDS(MIN_UINT, 0x07, 2),
    LDS(MAX_UINT, 0x08, 2),
    LDS(AND, 0x09, 2),
    LDS(OR, 0x0A, 2),
    LDS(XOR, 0x0B, 2),
    LDS(CMP_STORE, 0x10, 3),
    LDS(WRITE, 0x0D, 2),
    LDS(BYTE_WRITE, 0x12, 2),
    LDS(SHORT_WRITE, 0x13, 2),
    LDS_RET(ADD, 0x20, 2),
    LDS_RET(SUB, 0x21, 2),
    LDS_RET(MIN_INT, 0x25, 2),
    LDS_RET(MAX_INT, 0x26, 2),
    LDS_RET(MIN_UINT, 0x27, 2),
    LDS_RET(MAX_UINT, 0x28, 2),
    LDS_RET(AND, 0x29, 2),
    LDS_RET(OR, 0x2A, 2),
    LDS_RET(XOR, 0x2B, 2),
    LDS_RET(XCHG, 0x2D, 2),
    LDS_RET(CMP_XCHG, 0x30, 3),
    LDS_RET(READ, 0x32, 1),
    LDS_RET(BYTE_READ, 0x36, 1),
    LDS_RET(UBYTE_READ, 0x37, 1),
    LDS_RET(SHORT_READ, 0x38, 1),
    LDS_RET(USHORT_READ, 0x39, 1),

    CF(NOP, 0x00, CF),
    CF(TEX, 0x01, CF),
    CF(VTX, 0x02, CF),
    CF(WAIT_ACK, 0x1A, CF),
    CF(JUMP, 0x0A, CF),
    CF(PUSH, 0x0B, CF),
    CF(ELSE, 0x0D, CF),
    CF(POP, 0x0E, CF),
    CF(LOOP_START_DX10, 0x06, CF),
    CF(LOOP_END, 0x05, CF),
    CF(LOOP_BREAK, 0x09, CF),
    CF(LOOP_CONTINUE, 0x08, CF),
    CF(ALU, 0x08, CF_ALU),
    CF(ALU_PUSH_BEFORE, 0x09, CF_ALU),
    CF(ALU_POP_AFTER, 0x0A, CF_ALU),
    CF(ALU_POP2_AFTER, 0x0B, CF_ALU),
    CF(ALU_EXTENDED, 0x0C, CF_EXTENDED),
    CF(ALU_CONTINUE, 0x0D, CF_ALU),
    CF(ALU_BREAK, 0x0E, CF_ALU),
    CF(ALU_ELSE_AFTER, 0x0F, CF_ALU),
    CF(MEM_RAT, 0x56, CF_RAT),
    CF(MEM_RAT_CACHELESS, 0x57, CF_RAT),
    CF(EXPORT, 0x53, CF_EXPORT),
    CF(EXPORT_DONE, 0x54, CF_EXPORT),

    RAT(STORE_TYPED, 0x01),
    RAT(STORE_RAW, 0x02),
    RAT(MSKOR, 0x11),
    RAT(CMPXCHG, 0x04),
    RAT(ADD, 0x07),
    RAT(SUB, 0x08),
    RAT(MIN_INT, 0x0A),
    RAT(MIN_UINT, 0x0B),
    RAT(MAX_INT, 0x0C),
    RAT(MAX_UINT, 0x0D),
    RAT(AND, 0x0E),
    RAT(OR, 0x0F),
    RAT(XOR, 0x10),
    RAT(INC_UINT, 0x12),
    RAT(DEC_UINT, 0x13),
    RAT_RTN(XCHG, 0x22),
    RAT_RTN(CMPXCHG, 0x24),
    RAT_RTN(ADD, 0x27),
    RAT_RTN(SUB, 0x28),
    RAT_RTN(MIN_INT, 0x2A),
    RAT_RTN(MIN_UINT, 0x2B),
    RAT_RTN(MAX_INT, 0x2C),
    RAT_RTN(MAX_UINT, 0x2D),
    RAT_RTN(AND, 0x2E),
    RAT_RTN(OR, 0x2F),
    RAT_RTN(XOR, 0x30),
    RAT_RTN(INC_UINT, 0x32),
    RAT_RTN(DEC_UINT, 0x33),

    [R600_VTX_FETCH] = {.name = "FETCH", .format = R600_FORMAT_FETCH},
};

/* ---- Layouts: the member, its word, and its highest and lowest bit there ---- */

/* clang-format off */
#define BITS(word, high, low) {word, low, (high) - (low) + 1, 0, 0}
#define ALU(member, word, high, low) {word, low, (high) - (low) + 1, offsetof(R600Alu, member), 0}
#define FETCH(member, word, high, low) {word, low, (high) - (low) + 1, offsetof(R600Fetch, member), 0}
#define FLOW(member, word, high, low) {word, low, (high) - (low) + 1, offsetof(R600Control, member), 0}
#define LDS_OFFSET(shift, word, bit) {word, bit, 1, offsetof(R600Alu, lds_offset), shift}
/* clang-format on */

static const R600Field alu_fields[] = {
    ALU(sources[0].select, 0, 8, 0),
    ALU(sources[0].relative, 0, 9, 9),
    ALU(sources[0].channel, 0, 11, 10),
    ALU(sources[1].select, 0, 21, 13),
    ALU(sources[1].relative, 0, 22, 22),
    ALU(sources[1].channel, 0, 24, 23),
    ALU(index_mode, 0, 28, 26),
    ALU(predicate, 0, 30, 29),
    ALU(last, 0, 31, 31),
    ALU(swizzle, 1, 20, 18),
    ALU(channel, 1, 30, 29),
    {0},
};

static const R600Field arithmetic_fields[] = {
    ALU(sources[0].negate, 0, 12, 12),
    ALU(sources[1].negate, 0, 25, 25),
    ALU(gpr, 1, 27, 21),
    ALU(relative, 1, 28, 28),
    ALU(clamp, 1, 31, 31),
    {0},
};

static const R600Field op2_fields[] = {
    ALU(sources[0].absolute, 1, 0, 0),
    ALU(sources[1].absolute, 1, 1, 1),
    ALU(update_mask, 1, 2, 2),
    ALU(update_predicate, 1, 3, 3),
    ALU(write, 1, 4, 4),
    ALU(output_modifier, 1, 6, 5),
    {0},
};

static const R600Field op3_fields[] = {
    ALU(sources[2].select, 1, 8, 0),
    ALU(sources[2].relative, 1, 9, 9),
    ALU(sources[2].channel, 1, 11, 10),
    ALU(sources[2].negate, 1, 12, 12),
    {0},
};

static const R600Field lds_fields[] = {
    ALU(sources[2].select, 1, 8, 0),
    ALU(sources[2].relative, 1, 9, 9),
    ALU(sources[2].channel, 1, 11, 10),
    LDS_OFFSET(0, 1, 27),
    LDS_OFFSET(1, 1, 12),
    LDS_OFFSET(2, 1, 28),
    LDS_OFFSET(3, 1, 31),
    LDS_OFFSET(4, 0, 12),
    LDS_OFFSET(5, 0, 25),
    {0},
};

static const R600Field fetch_fields[] = {
    FETCH(type, 0, 6, 5),
    FETCH(whole_quad, 0, 7, 7),
    FETCH(buffer, 0, 15, 8),
    FETCH(source_gpr, 0, 22, 16),
    FETCH(source_relative, 0, 23, 23),
    FETCH(source_channel, 0, 25, 24),
    FETCH(mega_fetch_count, 0, 31, 26),
    FETCH(gpr, 1, 6, 0),
    FETCH(relative, 1, 7, 7),
    FETCH(picks[0], 1, 11, 9),
    FETCH(picks[1], 1, 14, 12),
    FETCH(picks[2], 1, 17, 15),
    FETCH(picks[3], 1, 20, 18),
    FETCH(use_resource_format, 1, 21, 21),
    FETCH(data_format, 1, 27, 22),
    FETCH(number_format, 1, 29, 28),
    FETCH(is_signed, 1, 30, 30),
    FETCH(srf_mode, 1, 31, 31),
    FETCH(offset, 2, 15, 0),
    FETCH(endian_swap, 2, 17, 16),
    FETCH(no_stride, 2, 18, 18),
    FETCH(mega_fetch, 2, 19, 19),
    FETCH(alternate_constants, 2, 20, 20),
    FETCH(buffer_index_mode, 2, 22, 21),
    {0},
};

static const R600Field flow_fields[] = {
    FLOW(address, 0, 23, 0),
    FLOW(jump_table, 0, 26, 24),
    FLOW(pop_count, 1, 2, 0),
    FLOW(constant, 1, 7, 3),
    FLOW(condition, 1, 9, 8),
    FLOW(count, 1, 15, 10),
    FLOW(valid_pixel, 1, 20, 20),
    FLOW(end, 1, 21, 21),
    FLOW(whole_quad, 1, 30, 30),
    FLOW(barrier, 1, 31, 31),
    {0},
};

static const R600Field alu_clause_fields[] = {
    FLOW(address, 0, 21, 0),        FLOW(locks[0].buffer, 0, 25, 22), FLOW(locks[1].buffer, 0, 29, 26),
    FLOW(locks[0].mode, 0, 31, 30), FLOW(locks[1].mode, 1, 1, 0),     FLOW(locks[0].line, 1, 9, 2),
    FLOW(locks[1].line, 1, 17, 10), FLOW(count, 1, 24, 18),           FLOW(alternate_constants, 1, 25, 25),
    FLOW(whole_quad, 1, 30, 30),    FLOW(barrier, 1, 31, 31),         {0},
};

static const R600Field extension_fields[] = {
    FLOW(locks[0].index_mode, 0, 5, 4), FLOW(locks[1].index_mode, 0, 7, 6),
    FLOW(locks[2].index_mode, 0, 9, 8), FLOW(locks[3].index_mode, 0, 11, 10),
    FLOW(locks[2].buffer, 0, 25, 22),   FLOW(locks[3].buffer, 0, 29, 26),
    FLOW(locks[2].mode, 0, 31, 30),     FLOW(locks[3].mode, 1, 1, 0),
    FLOW(locks[2].line, 1, 9, 2),       FLOW(locks[3].line, 1, 17, 10),
    FLOW(barrier, 1, 31, 31),           {0},
};

static const R600Field output_fields[] = {
    FLOW(output.type, 0, 14, 13),
    FLOW(output.gpr, 0, 21, 15),
    FLOW(output.relative, 0, 22, 22),
    FLOW(output.index_gpr, 0, 29, 23),
    FLOW(output.element_size, 0, 31, 30),
    FLOW(output.burst, 1, 19, 16),
    FLOW(valid_pixel, 1, 20, 20),
    FLOW(end, 1, 21, 21),
    FLOW(output.mark, 1, 30, 30),
    FLOW(barrier, 1, 31, 31),
    {0},
};

static const R600Field rat_fields[] = {
    FLOW(output.rat, 0, 3, 0),
    FLOW(output.rat_index_mode, 0, 12, 11),
    FLOW(output.array_size, 1, 11, 0),
    FLOW(output.mask, 1, 15, 12),
    {0},
};

static const R600Field export_fields[] = {
    FLOW(output.array_base, 0, 12, 0), FLOW(output.picks[0], 1, 2, 0),  FLOW(output.picks[1], 1, 5, 3),
    FLOW(output.picks[2], 1, 8, 6),    FLOW(output.picks[3], 1, 11, 9), {0},
};

static const R600Layout evergreen_layouts[R600_FORMAT_COUNT] = {
    [R600_FORMAT_OP2] = {BITS(1, 17, 7), {alu_fields, arithmetic_fields, op2_fields}},
    [R600_FORMAT_OP3] = {BITS(1, 17, 13), {alu_fields, arithmetic_fields, op3_fields}},
    [R600_FORMAT_LDS] = {BITS(1, 26, 21), {alu_fields, lds_fields}},
    [R600_FORMAT_CF] = {BITS(1, 29, 22), {flow_fields}},
    [R600_FORMAT_CF_ALU] = {BITS(1, 29, 26), {alu_clause_fields}},
    [R600_FORMAT_CF_EXTENDED] = {BITS(1, 29, 26), {extension_fields}},
    [R600_FORMAT_CF_RAT] = {BITS(1, 29, 22), {output_fields, rat_fields}},
    [R600_FORMAT_CF_EXPORT] = {BITS(1, 29, 22), {output_fields, export_fields}},
    [R600_FORMAT_RAT] = {BITS(0, 9, 4), {NULL}},
    [R600_FORMAT_FETCH] = {BITS(0, 4, 0), {fetch_fields}},
};

const R600Chip r600_cypress = {
    .name = "cypress",
    .elf_flags = 9,
    .opcodes = evergreen_opcodes,
    .layouts = evergreen_layouts,
    .lds_opcode = 0x11,
    .vector_cycles = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}},
    .trans_cycles = {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}},
    .queue_swizzles = 2,
    .constant_ports = 2,
    .constant_port_width = 2,
    .trans_constants = 2,
    .cache_sets = 4,
    .alu_clause_slots = 128,
    .fetch_clause_length = 16,
    .gpr_count = 128,
    .clause_temporaries = 4,
    .lds_bytes = 32768,
    .most_invocations = 1024,
    .stack_entry_elements = 4,
    .stack_spare_elements = 1,
};

const R600Chip *r600_chip_with_flags(uint32_t elf_flags) {
    return elf_flags == r600_cypress.elf_flags ? &r600_cypress : NULL;
}

R600Opcode r600_find_opcode(const R600Chip *chip, R600Format format, uint32_t number) {
    for (uint32_t opcode = 0; opcode < R600_OPCODE_COUNT; opcode++)
        if (chip->opcodes[opcode].number == number && chip->opcodes[opcode].format == format)
            return (R600Opcode)opcode;
    return R600_UNKNOWN;
}
