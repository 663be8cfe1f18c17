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

#include "target/r600/evergreen_opcodes.inc"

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
