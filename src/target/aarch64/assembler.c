/* Encodes and prints instructions by the table of forms. */
#include "target/aarch64/assembler.h"

// clang-format off
#define A64_DIRECT_ROW(enumerator, name, properties, tied, bits, text) {bits, text},
#define A64_ACCESS_ROWS(enumerator, name, properties, bits, start, end, kind, size, shift) \
    {bits, start end " %d" kind ", [%np, #" size "]"}, \
    {(bits) - 0x1000000, start "u" end " %d" kind ", [%np, #9]"}, \
    {(bits) - 0x1000000 + 0x206800, start end " %d" kind ", [%np, %mx]"}, \
    {(bits) - 0x1000000 + 0x207800, start end " %d" kind ", [%np, %mx, lsl " #shift "]"},
#define A64_OTHER_ROW(enumerator, bits, text) {bits, text},
const A64Encoding a64_encodings[A64_FORM_COUNT] = {
    {0, "@b:"}, A64_DIRECT_FORMS(A64_DIRECT_ROW) A64_ACCESSES(A64_ACCESS_ROWS) A64_OTHER_FORMS(A64_OTHER_ROW)};
// clang-format on

/* ---- Gathering instructions ---- */

static const struct {
    A64Form one, pair;
    int32_t bytes;
    bool is_load;
} pairs[] = {{A64_FORM_LDR_X, A64_FORM_LDP_X, 8, true},  {A64_FORM_STR_X, A64_FORM_STP_X, 8, false},
             {A64_FORM_LDR_D, A64_FORM_LDP_D, 8, true},  {A64_FORM_STR_D, A64_FORM_STP_D, 8, false},
             {A64_FORM_LDR_Q, A64_FORM_LDP_Q, 16, true}, {A64_FORM_STR_Q, A64_FORM_STP_Q, 16, false}};

static bool join_pair(A64Instruction *first, const A64Instruction *second) {
    enum { VALUE, BASE, OFFSET, FURTHEST_PAIR = 63 };
    const int32_t *const one = first->operands;
    const int32_t *const other = second->operands;
    for (uint32_t row = 0; first->form == second->form && row < COUNT_OF(pairs); row++) {
        if (first->form != pairs[row].one || one[BASE] != other[BASE] ||
            one[OFFSET] + pairs[row].bytes != other[OFFSET] ||
            one[OFFSET] > FURTHEST_PAIR * pairs[row].bytes ||
            (pairs[row].is_load && (one[VALUE] == other[VALUE] || one[VALUE] == one[BASE])))
            continue;
        const A64Instruction pair = {
            pairs[row].pair, false, {one[VALUE], other[VALUE], one[BASE], one[OFFSET]}};
        *first = pair;
        return true;
    }
    return false;
}

void a64_assemble(A64Assembler *assembler, A64Instruction instruction) {
    if (assembler->instructions.count && join_pair(&LAST(assembler->instructions), &instruction))
        return;
    PUSH(assembler->context, assembler->instructions, instruction);
    assembler->size += instruction.form == A64_FORM_LABEL ? 0 : A64_INSTRUCTION_BYTES;
}

int32_t a64_new_label(A64Assembler *assembler) {
    return (int32_t)assembler->label_count++;
}

void a64_place_label(A64Assembler *assembler, int32_t label) {
    A64_EMIT(assembler, A64_FORM_LABEL, label);
}

void a64_move_number(A64Assembler *assembler, bool is_wide, int32_t result, int32_t number) {
    const int32_t low = number & UINT16_MAX;
    const int32_t high = (int32_t)((uint32_t)number >> 16);
    if (!low && !(is_wide && number < 0)) {
        A64_EMIT(assembler, A64_FORM_MOVZ, result, high, high ? 16 : 0);
        return;
    }
    A64_EMIT_SIZED(assembler, number < 0 ? A64_FORM_MOVN : A64_FORM_MOVZ, is_wide, result,
                   number < 0 ? UINT16_MAX - low : low, 0);
    if (high != (number < 0 ? UINT16_MAX : 0))
        A64_EMIT_SIZED(assembler, A64_FORM_MOVK, is_wide, result, high, 16);
}

void a64_add_number(A64Assembler *assembler, bool is_wide, int32_t result, int32_t source, int32_t number) {
    if (number >= 0 && number <= A64_LARGEST_NUMBER) {
        A64_EMIT_SIZED(assembler, A64_FORM_ADD_NUMBER, is_wide, result, source, number);
    } else if (number < 0 && number >= -A64_LARGEST_NUMBER) {
        A64_EMIT_SIZED(assembler, A64_FORM_SUB_NUMBER, is_wide, result, source, -number);
    } else {
        a64_move_number(assembler, is_wide, A64_SCRATCH, number);
        A64_EMIT_SIZED(assembler, A64_FORM_ADD, is_wide, result, source, A64_SCRATCH);
    }
}

void a64_access(A64Assembler *assembler, A64Opcode opcode, int32_t value, int32_t base,
                int32_t displacement) {
    enum { FURTHEST_UNSCALED = 255 };
    const A64Shape shape = a64_shapes[opcode];
    if (displacement >= 0 && displacement % shape.bytes == 0 &&
        displacement / shape.bytes <= A64_LARGEST_NUMBER) {
        A64_EMIT(assembler, shape.form + A64_SCALED, value, base, displacement);
    } else if (displacement >= -FURTHEST_UNSCALED && displacement <= FURTHEST_UNSCALED) {
        A64_EMIT(assembler, shape.form + A64_UNSCALED, value, base, displacement);
    } else {
        a64_move_number(assembler, true, A64_SCRATCH, displacement);
        A64_EMIT(assembler, shape.form + A64_INDEXED, value, base, A64_SCRATCH);
    }
}

/* ---- Encoding ---- */

enum { NO_MASK = -1 };

static uint64_t mask_bits(int32_t number, bool is_wide) {
    return is_wide ? (uint64_t)(int64_t)number : (uint32_t)number * UINT64_C(0x100000001);
}

/* A mask repeats an element of 2 to 64 bits, which is a run of ones turned to the right. Returns N:immr:imms.
 */
static int32_t encode_mask(uint64_t bits) {
    if (!bits || bits == UINT64_MAX)
        return NO_MASK;
    uint32_t size = 64;
    while (size > 2 && bits == (bits >> size / 2 | bits << (64 - size / 2)))
        size /= 2;
    const uint64_t starts = bits & ~(bits << 1 | bits >> 63);
    if (count_ones(starts) != 64 / size)
        return NO_MASK;
    const uint32_t ones = count_ones(bits) / (64 / size);
    return (int32_t)((size == 64 ? 1U << 12 : 0) | (size - lowest_one(starts)) % size << 6 |
                     (-2 * size & 63) | (ones - 1));
}

bool a64_is_mask(int32_t number, bool is_wide) {
    return encode_mask(mask_bits(number, is_wide)) != NO_MASK;
}

/* A field holds `number / unit + bias`, which is at least `least` and below `end`. */
typedef struct {
    int32_t least, end, unit, bias;
    uint32_t bits, place;
} Field;

// clang-format off
static const Field number_fields[128] = {
    ['u'] = {0, 4096, 1, 0, 12, 10}, ['1'] = {0, 4096, 1, 0, 12, 10}, ['2'] = {0, 4096, 2, 0, 12, 10},
    ['4'] = {0, 4096, 4, 0, 12, 10}, ['8'] = {0, 4096, 8, 0, 12, 10}, ['q'] = {0, 4096, 16, 0, 12, 10},
    ['9'] = {-256, 256, 1, 0, 9, 12}, ['p'] = {-64, 64, 8, 0, 7, 15}, ['P'] = {-64, 64, 16, 0, 7, 15},
    ['h'] = {0, 65536, 1, 0, 16, 5}, ['H'] = {0, 2, 16, 0, 2, 21},
    ['r'] = {0, 64, 1, 0, 6, 16}, ['s'] = {0, 64, 1, 0, 6, 10}, ['l'] = {0, 8192, 1, 0, 13, 10},
    ['L'] = {32, 64, 1, 32, 7, 16}, ['R'] = {32, 64, -1, 64, 7, 16}, ['e'] = {0, 4, 1, 0, 2, 19},
    ['c'] = {0, 14, 1, 0, 4, 12}, ['C'] = {0, 14, 1, 0, 4, 0},
};
static const Field near_label = {-(1 << 18), 1 << 18, 4, 0, 19, 5}, far_label = {-(1 << 25), 1 << 25, 4, 0, 26, 0};
// clang-format on

static uint32_t fill(Context *context, const A64Instruction *instruction, Field field, int32_t number) {
    const int32_t held = number / field.unit + field.bias;
    if (number % field.unit || held < field.least || held >= field.end)
        fail(context, SPRY_INTERNAL_ERROR, "aarch64: %d does not fit '%s'", number,
             a64_encodings[instruction->form].text);
    return ((uint32_t)held & ((1U << field.bits) - 1)) << field.place;
}

static uint32_t encode_register(Context *context, const A64Instruction *instruction, const char *letters,
                                int32_t number) {
    const uint32_t place = letters[0] == 'd' ? 0 : letters[0] == 'n' ? 5 : letters[0] == 'a' ? 10 : 16;
    const bool is_general = letters[1] == 'w' || letters[1] == 'x' || letters[1] == 'r' || letters[1] == 'p';
    return fill(context, instruction, (Field){0, A64_BANK_SIZE, 1, is_general ? 0 : -A64_V0, 5, place},
                number) |
           (letters[1] == 'r' && instruction->is_wide ? 1U << 31 : 0);
}

static uint32_t encode_number(Context *context, const A64Instruction *instruction, char letter,
                              int32_t number) {
    enum { WORD_LANES = 1 << 18, WIDE_FIELD = 1 << 22 };
    if (letter == 'E') /* its two bits lie apart */
        return fill(context, instruction, (Field){0, 2, 1, 0, 1, 11}, number / 2) | (uint32_t)(number % 2)
                                                                                        << 21;
    if (letter == 'l')
        number = encode_mask(mask_bits(number, instruction->is_wide));
    return fill(context, instruction, number_fields[(uint8_t)letter], number) |
           (letter == 'e' ? WORD_LANES : 0) | (letter == 'r' && instruction->is_wide ? WIDE_FIELD : 0);
}

static uint32_t encode(Context *context, const A64Instruction *instruction, const uint32_t *labels,
                       uint32_t offset) {
    uint32_t word = a64_encodings[instruction->form].bits;
    const int32_t *operand = instruction->operands;
    for (const char *next = a64_encodings[instruction->form].text; *next; next++) {
        if (*next == '%')
            word |= encode_register(context, instruction, next + 1, *operand++);
        else if (*next == '#')
            word |= encode_number(context, instruction, next[1], *operand++);
        else if (*next == '@') /* an `adr` of an instruction has zeros in its two low bits */
            word |= fill(context, instruction, next[1] == 'b' ? far_label : near_label,
                         (int32_t)(labels[*operand++] - offset));
    }
    return word;
}

/* ---- Text ---- */

static void print_register(Context *context, Text *text, char kind, bool is_wide, int32_t number) {
    const char *const letter = kind == 'p' ? "x" : kind != 'r' ? &kind : is_wide ? "x" : "w";
    if (number != A64_ZERO)
        text_print(context, text, "%c%d", *letter, number % A64_BANK_SIZE);
    else if (kind == 'p')
        text_print(context, text, "sp");
    else
        text_print(context, text, "%czr", *letter);
}

static void print_number(Context *context, Text *text, char letter, bool is_wide, int32_t number) {
    static const char conditions[][3] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                         "vc", "hi", "ls", "ge", "lt", "gt", "le"};
    if (letter == 'c' || letter == 'C')
        text_print(context, text, "%s", conditions[number]);
    else if (letter == 'l')
        text_print(context, text, "0x%s%x", is_wide && number < 0 ? "ffffffff" : "", (uint32_t)number);
    else
        text_print(context, text, "%d", number);
}

static void print(Context *context, Text *text, const A64Instruction *instruction) {
    const int32_t *operand = instruction->operands;
    text_print(context, text, instruction->form == A64_FORM_LABEL ? "" : "    ");
    for (const char *next = a64_encodings[instruction->form].text; *next; next++) {
        if (*next == '%') {
            next += 2;
            print_register(context, text, *next, instruction->is_wide, *operand++);
        } else if (*next == '#') {
            print_number(context, text, *++next, instruction->is_wide, *operand++);
        } else if (*next == '@') {
            next++;
            text_print(context, text, ".L%d", *operand++);
        } else {
            text_append(context, text, next, 1);
        }
    }
    text_print(context, text, "\n");
}

void a64_append_words(Context *context, const uint32_t *words, uint32_t count, CpuBytes *bytes,
                      Text *listing) {
    RESERVE(context, *bytes, count * sizeof *words);
    for (uint32_t index = 0; index < count; index++) {
        for (uint32_t shift = 0; shift < 32; shift += 8)
            bytes->items[bytes->count++] = (uint8_t)(words[index] >> shift);
        if (listing)
            text_print(context, listing, "%s0x%08x%s", index % A64_LANES ? ", " : "    .long ", words[index],
                       (index + 1) % A64_LANES && index + 1 < count ? "" : "\n");
    }
}

void a64_finish(const A64Assembler *assembler, CpuBytes *bytes, Text *listing) {
    Context *const context = assembler->context;
    const A64Instruction *const first = assembler->instructions.items;
    uint32_t *const labels = NEW_ARRAY(context, uint32_t, assembler->label_count);
    uint32_t offset = bytes->count;
    for (const A64Instruction *instruction = first; instruction < first + assembler->instructions.count;
         instruction++) {
        if (instruction->form == A64_FORM_LABEL)
            labels[instruction->operands[0]] = offset;
        else
            offset += A64_INSTRUCTION_BYTES;
    }
    RESERVE(context, *bytes, assembler->size);
    for (const A64Instruction *instruction = first; instruction < first + assembler->instructions.count;
         instruction++) {
        if (instruction->form != A64_FORM_LABEL)
            a64_append_words(context, &(uint32_t){encode(context, instruction, labels, bytes->count)}, 1,
                             bytes, NULL);
        if (listing)
            print(context, listing, instruction);
    }
}
