/* Translates instructions between structs and words, by walking a chip's field tables. */
#include "target/r600/isa.h"

#include "base/context.h"

_Static_assert(sizeof(R600Opcode) == sizeof(uint32_t) && sizeof(R600Control) <= UINT8_MAX,
               "a field names its member by an offset of one byte");

/* ---- Selects ---- */

R600SourceKind r600_source_kind(uint32_t select) {
    if (select < R600_SELECT_CACHE_0)
        return R600_SOURCE_GPR;
    if (select < R600_SELECT_CACHE_1 + R600_CACHE_SET_SELECTS ||
        (select >= R600_SELECT_CACHE_2 && select < R600_SELECT_CACHE_3 + R600_CACHE_SET_SELECTS))
        return R600_SOURCE_CACHE;
    if (select >= R600_SELECT_ZERO && select <= R600_SELECT_HALF)
        return R600_SOURCE_INLINE;
    switch (select) {
    case R600_SELECT_LITERAL: return R600_SOURCE_LITERAL;
    case R600_SELECT_PV:
    case R600_SELECT_PS: return R600_SOURCE_PREVIOUS;
    case R600_SELECT_QUEUE_A:
    case R600_SELECT_QUEUE_A_POP: return R600_SOURCE_QUEUE;
    default: return R600_SOURCE_UNKNOWN;
    }
}

uint32_t r600_cache_select(uint32_t set) {
    return (set < 2 ? R600_SELECT_CACHE_0 : R600_SELECT_CACHE_2) + set % 2 * R600_CACHE_SET_SELECTS;
}

uint32_t r600_cache_set(uint32_t select) {
    return (select < R600_SELECT_CACHE_2 ? 0 : 2) + select / R600_CACHE_SET_SELECTS % 2;
}

uint32_t r600_inline_value(uint32_t select) {
    static const uint32_t values[] = {0, 0x3F800000, 1, UINT32_MAX, 0x3F000000};
    return values[select - R600_SELECT_ZERO];
}

bool r600_runs_alu_clause(const R600Chip *chip, R600Opcode opcode) {
    return chip->opcodes[opcode].format == R600_FORMAT_CF_ALU;
}

bool r600_runs_fetch_clause(R600Opcode opcode) {
    return opcode == R600_CF_TEX || opcode == R600_CF_VTX;
}

/* ---- Fields ---- */

static uint32_t field_mask(R600Field field) {
    return (1U << field.width) - 1;
}

static uint32_t get_field(const uint32_t *words, R600Field field) {
    return words[field.word] >> field.low & field_mask(field);
}

static void put_field(uint32_t *words, R600Field field, uint32_t value) {
    words[field.word] |= (value & field_mask(field)) << field.low;
}

static uint32_t *member_of(void *instruction, R600Field field) {
    return (uint32_t *)instruction + field.member / sizeof(uint32_t);
}

static void unpack(const R600Layout *layout, const uint32_t *words, void *instruction) {
    for (size_t list = 0; list < COUNT_OF(layout->fields) && layout->fields[list]; list++)
        for (const R600Field *field = layout->fields[list]; field->width; field++)
            *member_of(instruction, *field) |= get_field(words, *field) << field->shift;
}

/* Moves the bits out of `instruction`, so that whatever stays in a member did not fit. */
static bool pack(const R600Chip *chip, R600Opcode opcode, void *instruction, uint32_t *words) {
    const R600OpcodeInfo *const info = &chip->opcodes[opcode];
    const R600Layout *const layout = &chip->layouts[info->format];
    put_field(words, layout->opcode, info->number);
    for (size_t list = 0; list < COUNT_OF(layout->fields) && layout->fields[list]; list++) {
        for (const R600Field *field = layout->fields[list]; field->width; field++) {
            uint32_t *const member = member_of(instruction, *field);
            put_field(words, *field, *member >> field->shift);
            *member &= ~(field_mask(*field) << field->shift);
        }
    }
    uint32_t left = 0;
    for (size_t list = 0; list < COUNT_OF(layout->fields) && layout->fields[list]; list++)
        for (const R600Field *field = layout->fields[list]; field->width; field++)
            left |= *member_of(instruction, *field);
    return info->format != R600_FORMAT_NONE && !left;
}

static R600Opcode opcode_in(const R600Chip *chip, R600Format format, const uint32_t *words) {
    return r600_find_opcode(chip, format, get_field(words, chip->layouts[format].opcode));
}

/* ---- Instructions ---- */

bool r600_encode_alu(const R600Chip *chip, const R600Alu *alu, uint32_t *words) {
    R600Alu copy = *alu;
    memset(words, 0, R600_SLOT_WORDS * sizeof *words);
    if (chip->opcodes[alu->opcode].format == R600_FORMAT_LDS)
        put_field(words, chip->layouts[R600_FORMAT_OP3].opcode, chip->lds_opcode);
    return pack(chip, alu->opcode, &copy, words);
}

R600Alu r600_decode_alu(const R600Chip *chip, const uint32_t *words) {
    /* The op3 numbers start at 4, and no op2 number reaches into their upper bits. */
    const uint32_t op3 = get_field(words, chip->layouts[R600_FORMAT_OP3].opcode);
    const R600Format format = op3 < 4                   ? R600_FORMAT_OP2
                              : op3 == chip->lds_opcode ? R600_FORMAT_LDS
                                                        : R600_FORMAT_OP3;
    R600Alu alu = {.opcode = opcode_in(chip, format, words), .write = format == R600_FORMAT_OP3};
    unpack(&chip->layouts[format], words, &alu);
    return alu;
}

bool r600_encode_fetch(const R600Chip *chip, const R600Fetch *fetch, uint32_t *words) {
    R600Fetch copy = *fetch;
    memset(words, 0, R600_FETCH_WORDS * sizeof *words);
    return pack(chip, fetch->opcode, &copy, words);
}

R600Fetch r600_decode_fetch(const R600Chip *chip, const uint32_t *words) {
    R600Fetch fetch = {.opcode = opcode_in(chip, R600_FORMAT_FETCH, words)};
    unpack(&chip->layouts[R600_FORMAT_FETCH], words, &fetch);
    return fetch;
}

static bool runs_clause(const R600Chip *chip, R600Opcode opcode) {
    return r600_runs_alu_clause(chip, opcode) || r600_runs_fetch_clause(opcode);
}

bool r600_encode_control(const R600Chip *chip, const R600Control *control, uint32_t *words) {
    R600Control copy = *control;
    copy.count -= runs_clause(chip, control->opcode);
    memset(words, 0, R600_SLOT_WORDS * sizeof *words);
    return pack(chip, control->opcode, &copy, words) &&
           (chip->opcodes[control->opcode].format != R600_FORMAT_CF_RAT ||
            pack(chip, control->output.operation, &copy, words));
}

R600Control r600_decode_control(const R600Chip *chip, const uint32_t *words) {
    /* The numbers are so chosen that words match in at most one of these formats. */
    R600Control control = {0};
    for (R600Format format = R600_FORMAT_CF; !control.opcode && format <= R600_FORMAT_CF_EXPORT; format++)
        control.opcode = opcode_in(chip, format, words);
    const R600Format format = control.opcode ? chip->opcodes[control.opcode].format : R600_FORMAT_CF;
    unpack(&chip->layouts[format], words, &control);
    control.count += runs_clause(chip, control.opcode);
    if (format == R600_FORMAT_CF_RAT)
        control.output.operation = opcode_in(chip, R600_FORMAT_RAT, words);
    return control;
}
