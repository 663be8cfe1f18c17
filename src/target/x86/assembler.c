/* Encodes instructions by the table of forms, and settles the sizes of jumps. */
#include "target/x86/assembler.h"

#define X86_ROW(enumerator, mnemonic, prefix, map, opcode, extension, w, operands) \
    {mnemonic, X86_PREFIX_##prefix, X86_MAP_##map, opcode, extension, w, operands},
const X86Encoding x86_encodings[X86_FORM_COUNT] = {X86_FORMS(X86_ROW)};
#undef X86_ROW

enum { LONGEST_INSTRUCTION = 15, SHORT_JUMP = 2, LONG_JUMP = 5, LONG_BRANCH = 6 };

/* A place in the bytes that depends on where things end up. */
struct X86Mark {
    enum { MARK_LABEL, MARK_JUMP, MARK_PADDING, MARK_REFERENCE } kind;
    uint32_t position;
    uint32_t label;
    uint32_t detail; /* a jump's condition, the alignment, or the bytes between a displacement and the mark */
    uint32_t size;   /* of what it adds */
};

/* An instruction's operands, by where they are encoded. */
typedef struct {
    uint32_t reg, vvvv, in_opcode;
    const X86Operand *rm;
    uint32_t immediate, immediate_size;
    bool w, l;
    bool needs_rex; /* for spl, bpl, sil or dil */
} Fields;

static bool is_vector_kind(char kind) {
    return kind == 'y' || kind == 'x' || kind == 's' || kind == 'l';
}

static bool fits(const X86Operand *operand, char place, char kind) {
    switch (operand->kind) {
    case X86_IN_REGISTER:
        return place != 'I' && kind != 'a' && kind != 'g' &&
               x86_is_vector(operand->base) == is_vector_kind(kind);
    case X86_IN_MEMORY:
        return place == 'M' && (operand->base == X86_NO_REGISTER || !x86_is_vector(operand->base)) &&
               operand->index != X86_RSP &&
               (kind == 'g') == (operand->index != X86_NO_REGISTER && x86_is_vector(operand->index));
    case X86_AT_LABEL: return place == 'M' && kind != 'g';
    case X86_NUMBER: return place == 'I';
    default: return false;
    }
}

static Fields sort_operands(const X86Assembler *assembler, const X86Instruction *instruction) {
    const X86Encoding *const encoding = &x86_encodings[instruction->form];
    Fields fields = {.reg = encoding->extension, .w = encoding->w};
    const X86Operand *operand = instruction->operands;
    for (const char *letters = encoding->operands; *letters; letters += 2, operand++) {
        const char kind = letters[1];
        const uint32_t number = operand->base % X86_BANK_SIZE;
        if (!fits(operand, letters[0], kind))
            fail(assembler->context, SPRY_INTERNAL_ERROR, "x86-64: operand %d does not fit %s",
                 (int)(operand - instruction->operands), encoding->mnemonic);
        fields.w |= kind == 'n' && instruction->is_wide;
        fields.l |= kind == 'y';
        fields.needs_rex |= kind == 'b' && operand->kind == X86_IN_REGISTER && number >= X86_RSP;
        switch (letters[0]) {
        case 'R': fields.reg = number; break;
        case 'V': fields.vvvv = number; break;
        case 'O': fields.in_opcode = number; break;
        case 'M': fields.rm = operand; break;
        default:
            fields.immediate = letters[0] == 'S' ? number << 4 : (uint32_t)operand->number;
            fields.immediate_size = kind == 'd' ? 4 : 1;
            break;
        }
    }
    return fields;
}

static uint8_t *write_number(uint8_t *out, uint32_t number, uint32_t size) {
    for (uint32_t index = 0; index < size; index++)
        *out++ = (uint8_t)(number >> 8 * index);
    return out;
}

/* The fourth bits of the register numbers, as REX has them. */
static uint32_t high_bits(const Fields *fields) {
    const X86Operand *const rm = fields->rm;
    const uint32_t base = !rm                                                       ? fields->in_opcode
                          : rm->kind == X86_AT_LABEL || rm->base == X86_NO_REGISTER ? 0
                                                                                    : rm->base;
    const uint32_t index = rm && rm->kind == X86_IN_MEMORY && rm->index != X86_NO_REGISTER ? rm->index : 0;
    return (fields->reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
}

static uint8_t *write_prefixes(uint8_t *out, const X86Encoding *encoding, const Fields *fields) {
    static const uint8_t legacy[] = {
        [X86_PREFIX_66] = 0x66, [X86_PREFIX_F3] = 0xF3, [X86_PREFIX_LOCK] = 0xF0};
    const uint32_t high = high_bits(fields);
    if (encoding->prefix < X86_PREFIX_VEX) {
        if (encoding->prefix)
            *out++ = legacy[encoding->prefix];
        if (high || fields->w || fields->needs_rex)
            *out++ = (uint8_t)(0x40 | fields->w << 3 | high);
        if (encoding->map)
            *out++ = 0x0F;
        return out;
    }
    const uint32_t last = (~fields->vvvv & 15) << 3 | fields->l << 2 | (encoding->prefix - X86_PREFIX_VEX);
    if (encoding->map == X86_MAP_0F && !fields->w && !(high & 3))
        return write_number(out, 0xC5 | ((~high & 4) << 5 | last) << 8, 2);
    return write_number(
        out, 0xC4 | ((~high & 7) << 5 | encoding->map) << 8 | ((fields->w ? 0x80 : 0) | last) << 16, 3);
}

static uint8_t *write_modrm(uint8_t *out, uint32_t reg, const X86Operand *rm) {
    const uint32_t middle = (reg & 7) << 3;
    const uint32_t base = rm->base & 7;
    if (rm->kind == X86_IN_REGISTER)
        return write_number(out, 0xC0 | middle | base, 1);
    if (rm->kind == X86_AT_LABEL)
        return write_number(write_number(out, middle | X86_RBP, 1), (uint32_t)rm->number, 4);
    if (rm->base == X86_NO_REGISTER) {
        *out++ = (uint8_t)(middle | X86_RSP);
        *out++ = (uint8_t)(lowest_one(rm->scale) << 6 | (rm->index & 7) << 3 | X86_RBP);
        return write_number(out, (uint32_t)rm->number, 4);
    }
    const uint32_t mode = !rm->number && base != X86_RBP ? 0 : rm->number == (int8_t)rm->number ? 1 : 2;
    const bool has_index = rm->index != X86_NO_REGISTER;
    if (has_index || base == X86_RSP) {
        *out++ = (uint8_t)(mode << 6 | middle | X86_RSP);
        *out++ = (uint8_t)((has_index ? lowest_one(rm->scale) << 6 | (rm->index & 7) << 3
                                      : (uint32_t)X86_RSP << 3) |
                           base);
    } else {
        *out++ = (uint8_t)(mode << 6 | middle | base);
    }
    return write_number(out, (uint32_t)rm->number, mode * mode);
}

static void add_mark(X86Assembler *assembler, X86Mark mark) {
    mark.position = assembler->bytes.count;
    PUSH(assembler->context, assembler->marks, mark);
}

void x86_assemble(X86Assembler *assembler, const X86Instruction *instruction) {
    const X86Encoding *const encoding = &x86_encodings[instruction->form];
    const Fields fields = sort_operands(assembler, instruction);
    assembler->instruction_count++;
    RESERVE(assembler->context, assembler->bytes, LONGEST_INSTRUCTION);
    uint8_t *out = write_prefixes(assembler->bytes.items + assembler->bytes.count, encoding, &fields);
    *out++ = (uint8_t)(encoding->opcode + instruction->condition + (fields.in_opcode & 7));
    if (fields.rm)
        out = write_modrm(out, fields.reg, fields.rm);
    else if (fields.reg)
        out = write_modrm(out, fields.reg, &(X86Operand){.kind = X86_IN_REGISTER});
    out = write_number(out, fields.immediate, fields.immediate_size);
    assembler->bytes.count = (uint32_t)(out - assembler->bytes.items);
    if (fields.rm && fields.rm->kind == X86_AT_LABEL)
        add_mark(assembler,
                 (X86Mark){MARK_REFERENCE, .label = fields.rm->label, .detail = fields.immediate_size + 4});
    if (assembler->listing) {
        text_print(assembler->context, assembler->listing, "    ");
        x86_print_instruction(assembler->context, assembler->listing, instruction);
        text_print(assembler->context, assembler->listing, "\n");
    }
}

uint32_t x86_new_label(X86Assembler *assembler) {
    PUSH(assembler->context, assembler->labels, 0);
    return assembler->labels.count - 1;
}

void x86_place_label(X86Assembler *assembler, uint32_t label) {
    add_mark(assembler, (X86Mark){MARK_LABEL, .label = label});
    if (assembler->listing)
        text_print(assembler->context, assembler->listing, ".L%u:\n", label);
}

void x86_jump_to_label(X86Assembler *assembler, uint32_t condition, uint32_t label) {
    assembler->instruction_count++;
    add_mark(assembler, (X86Mark){MARK_JUMP, .label = label, .detail = condition, .size = SHORT_JUMP});
    if (assembler->listing)
        text_print(assembler->context, assembler->listing, "    j%s .L%u\n",
                   condition == X86_ALWAYS ? "mp" : x86_condition_name(condition), label);
}

void x86_align(X86Assembler *assembler, uint32_t bytes) {
    add_mark(assembler, (X86Mark){MARK_PADDING, .detail = bytes});
    if (assembler->listing)
        text_print(assembler->context, assembler->listing, "    .balign %u\n", bytes);
}

void x86_append_words(X86Assembler *assembler, const uint32_t *words, uint32_t count) {
    RESERVE(assembler->context, assembler->bytes, count * sizeof *words);
    for (uint32_t index = 0; index < count; index++) {
        write_number(assembler->bytes.items + assembler->bytes.count, words[index], sizeof *words);
        assembler->bytes.count += sizeof *words;
        if (assembler->listing)
            text_print(assembler->context, assembler->listing, "%s0x%08x%s",
                       index % X86_LANES ? ", " : "    .long ", words[index],
                       (index + 1) % X86_LANES && index + 1 < count ? "" : "\n");
    }
}

/* Gives labels and padding their places, for the jumps' present sizes. Returns the size of the code. */
static uint32_t lay_out(X86Assembler *assembler) {
    uint32_t added = 0;
    for (uint32_t index = 0; index < assembler->marks.count; index++) {
        X86Mark *const mark = &assembler->marks.items[index];
        if (mark->kind == MARK_LABEL)
            assembler->labels.items[mark->label] = mark->position + added;
        else if (mark->kind == MARK_PADDING)
            mark->size = -(mark->position + added) & (mark->detail - 1);
        added += mark->size;
    }
    return assembler->bytes.count + added;
}

/* Lengthens the jumps that do not reach. None ever shrinks, so this settles. */
static bool lengthen_jumps(X86Assembler *assembler) {
    bool changed = false;
    uint32_t added = 0;
    for (uint32_t index = 0; index < assembler->marks.count; index++) {
        X86Mark *const mark = &assembler->marks.items[index];
        added += mark->size;
        if (mark->kind != MARK_JUMP || mark->size != SHORT_JUMP)
            continue;
        const int64_t distance = (int64_t)assembler->labels.items[mark->label] - (mark->position + added);
        if (distance != (int8_t)distance) {
            mark->size = mark->detail == X86_ALWAYS ? LONG_JUMP : LONG_BRANCH;
            changed = true;
        }
    }
    return changed;
}

static void write_jump(uint8_t *out, const X86Mark *jump, uint32_t distance) {
    if (jump->size == SHORT_JUMP)
        write_number(out, (jump->detail == X86_ALWAYS ? 0xEB : 0x70 + jump->detail) | distance << 8, 2);
    else if (jump->size == LONG_JUMP)
        write_number(write_number(out, 0xE9, 1), distance, 4);
    else
        write_number(write_number(out, 0x0F | (0x80 + jump->detail) << 8, 2), distance, 4);
}

static void write_padding(uint8_t *out, uint32_t size) {
    static const char nops[][9] = {"\x90",
                                   "\x66\x90",
                                   "\x0F\x1F\x00",
                                   "\x0F\x1F\x40\x00",
                                   "\x0F\x1F\x44\x00\x00",
                                   "\x66\x0F\x1F\x44\x00\x00",
                                   "\x0F\x1F\x80\x00\x00\x00\x00",
                                   "\x0F\x1F\x84\x00\x00\x00\x00\x00"};
    while (size) {
        const uint32_t length = size < COUNT_OF(nops) ? size : COUNT_OF(nops);
        memcpy(out, nops[length - 1], length);
        out += length;
        size -= length;
    }
}

static void add_to_word(uint8_t *word, uint32_t addend) {
    write_number(word, (word[0] | word[1] << 8 | word[2] << 16 | (uint32_t)word[3] << 24) + addend, 4);
}

CpuBytes x86_finish(X86Assembler *assembler) {
    RESERVE(assembler->context, assembler->bytes, 1);
    uint32_t size = lay_out(assembler);
    while (lengthen_jumps(assembler))
        size = lay_out(assembler);
    const CpuBytes code = {allocate(assembler->context, size), size, size};
    uint8_t *out = code.items;
    uint32_t copied = 0;
    for (uint32_t index = 0; index < assembler->marks.count; index++) {
        const X86Mark *const mark = &assembler->marks.items[index];
        memcpy(out, assembler->bytes.items + copied, mark->position - copied);
        out += mark->position - copied;
        copied = mark->position;
        const uint32_t end = (uint32_t)(out - code.items) + mark->size;
        if (mark->kind == MARK_JUMP)
            write_jump(out, mark, assembler->labels.items[mark->label] - end);
        else if (mark->kind == MARK_REFERENCE)
            add_to_word(out - mark->detail, assembler->labels.items[mark->label] - end);
        else
            write_padding(out, mark->size);
        out += mark->size;
    }
    memcpy(out, assembler->bytes.items + copied, assembler->bytes.count - copied);
    return code;
}
