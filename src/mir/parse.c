/* Reading machine IR from text, a line at a time. */
#include <stdarg.h>
#include <stdio.h>

#include "mir/graph.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "spirv/name_table.h"

enum { MOST_ELEMENTS = 1 << 24, LONGEST_QUOTE = 60 };

typedef struct {
    Context *context;
    const MirTarget *const *targets;
    MirFunction *function;
    MirSpelling *spelling;
    const char *cursor, *line_end;
    uint32_t line;
    NameTable opcodes, physicals, registers, labels; /* each holds a number plus 1 */
    Words register_lines, block_lines;               /* of the first mention, or of a block's label */
    VECTOR(MirOperand) operands;
    VECTOR(MirBlock **) origins; /* for each phi in order, the block that each source is from */
    bool marks_loops;
} Parser;

static _Noreturn void refuse(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
static _Noreturn void refuse(Parser *parser, const char *format, ...) {
    char cause[sizeof parser->context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(parser->context, SPRY_INVALID_INPUT, "line %u: %s", parser->line, cause);
}

#define QUOTE(span) (int)((span).size < LONGEST_QUOTE ? (span).size : LONGEST_QUOTE), (span).start

/* ---- Words and numbers ---- */

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static uint32_t digit_value(char character) {
    const char lower = (char)(character | ' ');
    return is_digit(character)            ? character - '0'
           : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10
                                          : UINT8_MAX;
}

static bool is_in_name(char character) {
    return is_digit(character) || character == '_' || ((character | ' ') >= 'a' && (character | ' ') <= 'z');
}

static bool is_word(Span span, const char *word) {
    return word && strlen(word) == span.size && memcmp(word, span.start, span.size) == 0;
}

/* The next character after any blanks, or a newline at a comment or the end of the line. */
static char peek(Parser *parser) {
    while (parser->cursor < parser->line_end &&
           (*parser->cursor == ' ' || *parser->cursor == '\t' || *parser->cursor == '\r'))
        parser->cursor++;
    return parser->cursor == parser->line_end || *parser->cursor == ';' ? '\n' : *parser->cursor;
}

/* Passes `text` if it comes next. A word must be whole. */
static bool accept(Parser *parser, const char *text) {
    const size_t size = strlen(text);
    if (peek(parser) == '\n' || (size_t)(parser->line_end - parser->cursor) < size ||
        memcmp(parser->cursor, text, size) != 0)
        return false;
    const char *const after = parser->cursor + size;
    if (is_in_name(text[size - 1]) && after < parser->line_end && is_in_name(*after))
        return false;
    parser->cursor = after;
    return true;
}

static void expect(Parser *parser, const char *text) {
    if (!accept(parser, text))
        refuse(parser, "expected '%s'", text);
}

/* A name, which may also hold the characters of `extra`. */
static Span read_name(Parser *parser, const char *extra, const char *what) {
    peek(parser);
    Span name = {parser->cursor, 0};
    while (parser->cursor < parser->line_end &&
           (is_in_name(*parser->cursor) || (*parser->cursor && strchr(extra, *parser->cursor))))
        parser->cursor++;
    name.size = (uint32_t)(parser->cursor - name.start);
    if (!name.size)
        refuse(parser, "expected %s", what);
    return name;
}

/* Whether a name is `prefix` and then a number of 32 bits. */
static bool is_numbered(Span name, const char *prefix, uint32_t base, uint32_t *number) {
    const size_t skipped = strlen(prefix);
    if (name.size <= skipped || memcmp(name.start, prefix, skipped) != 0)
        return false;
    uint64_t value = 0;
    for (size_t index = skipped; index < name.size; index++) {
        value = value * base + digit_value(name.start[index]);
        if (digit_value(name.start[index]) >= base || value > UINT32_MAX)
            return false;
    }
    *number = (uint32_t)value;
    return true;
}

static uint32_t read_number(Parser *parser) {
    const bool is_negative = accept(parser, "-");
    const Span digits = read_name(parser, "", "a number");
    uint32_t number = 0;
    if ((!is_numbered(digits, "0x", 16, &number) && !is_numbered(digits, "", 10, &number)) ||
        (is_negative && number > 1U << 31))
        refuse(parser, "'%.*s' is not a number of 32 bits", QUOTE(digits));
    return is_negative ? -number : number;
}

static const char *keep(Parser *parser, Span name) {
    return memcpy(allocate_zeroed(parser->context, name.size + 1), name.start, name.size);
}

static void add_spelling(Parser *parser, MirNames *names, const char *prefix, Span name) {
    const char *const kept = keep(parser, name);
    PUSH(parser->context, names->names, kept);
    uint32_t number = 0;
    if (is_numbered(name, prefix, 10, &number) && number >= names->first_number && number < INT32_MAX)
        names->first_number = number + 1;
}

/* ---- Operands ---- */

static MirBlock *block_named(Parser *parser, Span name) {
    uint32_t *const entry = name_table_entry(parser->context, &parser->labels, name);
    if (!*entry) {
        *entry = mir_new_block(parser->function)->id + 1;
        add_spelling(parser, &parser->spelling->blocks, "b", name);
        PUSH(parser->context, parser->block_lines, parser->line);
    }
    return parser->function->blocks_by_id.items[*entry - 1];
}

static MirBlock *read_label(Parser *parser) {
    return block_named(parser, read_name(parser, "", "a label"));
}

static MirRegister read_class(Parser *parser) {
    const MirTarget *const target = parser->function->target;
    const Span name = read_name(parser, "", "a class");
    for (uint32_t class = 0; class < MIR_FIRST_TARGET_CLASS + target->class_count; class ++) {
        const char *const spelled = mir_class_facts(target, class)->name;
        const uint32_t size = (uint32_t)strlen(spelled);
        uint32_t count = 1;
        if (name.size < size || memcmp(name.start, spelled, size) != 0 ||
            (name.size > size && !is_numbered((Span){name.start + size, name.size - size}, "x", 10, &count)))
            continue;
        if (count == 0 || count > MOST_ELEMENTS)
            refuse(parser, "a register has 1 to %d elements", MOST_ELEMENTS);
        return (MirRegister){
            .class = (uint8_t) class, .count = count, .is_uniform = accept(parser, ":uniform")};
    }
    refuse(parser, "unknown class '%.*s'", QUOTE(name));
}

static MirOperand read_virtual(Parser *parser) {
    const Span name = read_name(parser, "", "a register's name");
    uint32_t *const entry = name_table_entry(parser->context, &parser->registers, name);
    if (!*entry) {
        *entry = mir_new_register(parser->function, MIR_B32, 0).value + 1;
        add_spelling(parser, &parser->spelling->registers, "", name);
        PUSH(parser->context, parser->register_lines, parser->line);
    }
    const MirOperand operand = mir_virtual(*entry - 1);
    if (accept(parser, ":")) {
        MirRegister declared = read_class(parser);
        MirRegister *const known = mir_register(parser->function, operand);
        if (known->count && (known->count != declared.count || !mir_same_kind(known, &declared)))
            refuse(parser, "%%%.*s has two classes", QUOTE(name));
        declared.definition = known->definition;
        *known = declared;
    }
    return operand;
}

static MirOperand read_physical(Parser *parser) {
    Span name = read_name(parser, ".", "a register's name");
    for (uint32_t size = 0; size + strlen(".low") < name.size; size++)
        if (memcmp(name.start + size, ".low", strlen(".low")) == 0)
            name.size = size;
    parser->cursor = name.start + name.size;
    uint32_t number = *name_table_entry(parser->context, &parser->physicals, name);
    if (number)
        return mir_physical(number - 1);
    if (!is_numbered(name, "", 10, &number))
        refuse(parser, "unknown register $%.*s", QUOTE(name));
    return mir_physical(number);
}

static MirOperand read_string(Parser *parser) {
    Text text = {0};
    for (; parser->cursor < parser->line_end && *parser->cursor != '"'; parser->cursor++) {
        uint32_t code = (unsigned char)*parser->cursor;
        if (code == '\\') {
            if (parser->line_end - parser->cursor < 3 ||
                !is_numbered((Span){parser->cursor + 1, 2}, "", 16, &code))
                refuse(parser, "expected two hexadecimal digits after '\\'");
            parser->cursor += 2;
        }
        text_append(parser->context, &text, &(char){(char)code}, 1);
    }
    expect(parser, "\"");
    PUSH(parser->context, parser->function->names, text.items ? text.items : "");
    return (MirOperand){.kind = MIR_NAME, .value = parser->function->names.count - 1};
}

/* Reads "FIRST]" or "FIRST..LAST]", and returns how many that is. */
static uint32_t read_range(Parser *parser, uint32_t *first) {
    *first = read_number(parser);
    const uint32_t last = accept(parser, "..") ? read_number(parser) : *first;
    if (last < *first || last - *first >= MOST_ELEMENTS)
        refuse(parser, "a range is empty or too long");
    expect(parser, "]");
    return last - *first + 1;
}

static MirOperand read_part(Parser *parser, MirOperand operand) {
    if (accept(parser, "["))
        operand.count = read_range(parser, &operand.first);
    operand.low_bits = accept(parser, ".low8")    ? 8
                       : accept(parser, ".low16") ? 16
                       : accept(parser, ".low32") ? 32
                                                  : 0;
    return operand;
}

/* What starts with a name and a bracket: a constant or a spill slot. */
static MirOperand read_indexed(Parser *parser, Span name) {
    MirOperand operand = {.kind = MIR_POOL};
    if (is_numbered(name, "c", 10, &operand.first)) {
        const uint32_t count = read_range(parser, &operand.value);
        operand.count = count > 1 ? count : 0;
        return operand;
    }
    if (!is_word(name, "slot"))
        refuse(parser, "'%.*s' is neither a constant buffer nor 'slot'", QUOTE(name));
    operand = (MirOperand){.kind = MIR_SLOT, .value = read_number(parser)};
    expect(parser, "]");
    return read_part(parser, operand);
}

static uint32_t modifier_named(Parser *parser, Span name) {
    uint32_t bit = 0;
    while (bit < MIR_MODIFIER_BITS && !is_word(name, parser->function->target->modifiers[bit]))
        bit++;
    if (bit == MIR_MODIFIER_BITS && (!is_numbered(name, "m", 10, &bit) || bit >= MIR_MODIFIER_BITS))
        refuse(parser, "unknown modifier '%.*s'", QUOTE(name));
    return 1U << bit;
}

static MirOperand read_operand(Parser *parser, uint32_t modifiers) {
    MirOperand operand = mir_none();
    if (accept(parser, "%")) {
        operand = read_part(parser, read_virtual(parser));
    } else if (accept(parser, "$")) {
        operand = read_part(parser, read_physical(parser));
    } else if (accept(parser, "*")) {
        operand = read_part(parser, (MirOperand){.kind = MIR_ADDRESSED});
    } else if (accept(parser, "\"")) {
        operand = read_string(parser);
    } else if (peek(parser) == '-' || is_digit(peek(parser))) {
        operand = mir_immediate(read_number(parser));
    } else if (!accept(parser, "_")) {
        const Span name = read_name(parser, "", "an operand");
        if (accept(parser, "(")) {
            const uint32_t modifier = modifier_named(parser, name);
            if (modifier <= modifiers)
                refuse(parser, "modifier '%.*s' is repeated or out of order", QUOTE(name));
            operand = read_operand(parser, modifiers | modifier);
            expect(parser, ")");
            return operand;
        }
        operand = accept(parser, "[") ? read_indexed(parser, name) : mir_label(block_named(parser, name));
    }
    operand.modifiers = (uint8_t)modifiers;
    return operand;
}

/* ---- Lines ---- */

/* Adds a list of operands, and for a phi's the blocks that they are from. Returns how many there are. */
static uint32_t read_operands(Parser *parser, MirBlocks *origins) {
    uint32_t count = 0;
    do {
        const MirOperand operand = read_operand(parser, 0);
        PUSH(parser->context, parser->operands, operand);
        if (origins) {
            expect(parser, "from");
            MirBlock *const origin = read_label(parser);
            PUSH(parser->context, *origins, origin);
        }
        if (++count > UINT16_MAX)
            refuse(parser, "too many operands");
    } while (accept(parser, ","));
    return count;
}

static bool has_results(const Parser *parser) {
    const char *next = parser->cursor;
    while (next < parser->line_end && *next != '=' && *next != '"' && *next != ';')
        next++;
    return next < parser->line_end && *next == '=';
}

static void read_flags(Parser *parser, MirInstruction *instruction) {
    while (accept(parser, "!")) {
        const Span name = read_name(parser, "", "a flag");
        if (is_word(name, "line")) {
            instruction->line = read_number(parser);
            parser->spelling->has_own_lines = false;
            continue;
        }
        uint32_t bit = 0;
        while (!is_word(name, mir_flag_names[bit]))
            if (++bit == MIR_FLAG_BITS)
                refuse(parser, "unknown flag '%.*s'", QUOTE(name));
        instruction->flags |= 1U << bit;
    }
}

/* The instruction's `number` becomes its line in the text. */
static void read_instruction(Parser *parser) {
    MirFunction *const function = parser->function;
    if (!function->blocks.count)
        refuse(parser, "expected a label, such as 'entry:', before the first instruction");
    MirBlock *const block = LAST(function->blocks);
    if (accept(parser, "||")) {
        if (!block->last)
            refuse(parser, "a block starts in the middle of a bundle");
        block->last->flags |= MIR_BUNDLED;
    }
    parser->operands.count = 0;
    const uint32_t result_count = has_results(parser) ? read_operands(parser, NULL) : 0;
    if (result_count)
        expect(parser, "=");
    const Span name = read_name(parser, ".", "an opcode");
    const uint32_t entry = *name_table_entry(parser->context, &parser->opcodes, name);
    if (!entry)
        refuse(parser, "unknown opcode '%.*s' for target %s", QUOTE(name), function->target->name);
    const bool is_phi = entry - 1 == MIR_PHI;
    MirBlocks origins = {0};
    const bool has_sources = is_phi || (peek(parser) != '\n' && peek(parser) != '!');
    const uint32_t source_count = has_sources ? read_operands(parser, is_phi ? &origins : NULL) : 0;
    if (is_phi)
        PUSH(parser->context, parser->origins, origins.items);

    MirInstruction *const instruction = mir_new_instruction(function, entry - 1, result_count, source_count);
    for (uint32_t index = 0; index < parser->operands.count; index++)
        instruction->results[index] = parser->operands.items[index];
    instruction->number = parser->line;
    read_flags(parser, instruction);
    mir_insert(function, block, NULL, instruction);
}

static void add_name(Parser *parser, NameTable *table, const char *name, uint32_t number) {
    uint32_t *const entry = name_table_entry(parser->context, table, (Span){name, (uint32_t)strlen(name)});
    if (!*entry)
        *entry = number + 1;
}

static void learn_target(Parser *parser) {
    const MirTarget *const target = parser->function->target;
    for (uint32_t opcode = 0; opcode < MIR_FIRST_TARGET_OPCODE + target->opcode_count; opcode++)
        add_name(parser, &parser->opcodes, mir_facts(target, opcode)->name, opcode);
    for (uint32_t number = 0; target->name_physical && number < target->physical_count; number++) {
        char *const name = allocate_zeroed(parser->context, MIR_LONGEST_PHYSICAL_NAME);
        target->name_physical(number, name);
        add_name(parser, &parser->physicals, name, number);
    }
}

static bool is_placed(const MirFunction *function, const MirBlock *block) {
    return block->index < function->blocks.count && function->blocks.items[block->index] == block;
}

static bool read_block(Parser *parser) {
    const char *const start = parser->cursor;
    if (!is_in_name(peek(parser)) || is_digit(peek(parser)))
        return false;
    const Span name = read_name(parser, "", "a label");
    if (!accept(parser, ":")) {
        parser->cursor = start;
        return false;
    }
    if (!parser->function->blocks.count)
        learn_target(parser);
    MirBlock *const block = block_named(parser, name);
    if (is_placed(parser->function, block))
        refuse(parser, "a second block is named '%.*s'", QUOTE(name));
    mir_place_block(parser->function, block);
    parser->block_lines.items[block->id] = parser->line;
    block->is_cold = accept(parser, "cold");
    block->loop = accept(parser, "loop") ? block : NULL;
    if (accept(parser, "in"))
        *(block->loop ? &block->outer : &block->loop) = read_label(parser);
    parser->marks_loops |= block->loop != NULL;
    return true;
}

static bool read_heading(Parser *parser) {
    MirFunction *const function = parser->function;
    if (function->blocks.count)
        return false;
    if (accept(parser, "target")) {
        const Span name = read_name(parser, "-", "a target");
        const MirTarget *const *target = parser->targets;
        while (!is_word(name, (*target)->name))
            if (!*++target)
                refuse(parser, "unknown target '%.*s'", QUOTE(name));
        function->target = *target;
    } else if (accept(parser, "form")) {
        const Span name = read_name(parser, "-", "a form");
        for (function->form = MIR_SSA; !is_word(name, mir_form_names[function->form]); function->form++)
            if (function->form == MIR_NO_SSA)
                refuse(parser, "unknown form '%.*s'", QUOTE(name));
    } else if (accept(parser, "lanes")) {
        function->lanes = read_number(parser);
    } else if (accept(parser, "frame")) {
        function->frame_size = read_number(parser);
    } else if (accept(parser, "pool")) {
        do {
            const uint32_t word = read_number(parser);
            PUSH(parser->context, function->pool, word);
        } while (accept(parser, ","));
    } else {
        return false;
    }
    return true;
}

/* ---- The whole function ---- */

static void check_names(Parser *parser) {
    const MirFunction *const function = parser->function;
    if (!function->blocks.count)
        refuse(parser, "expected a block");
    for (uint32_t number = 0; number < function->registers.count; number++) {
        parser->line = parser->register_lines.items[number];
        if (!function->registers.items[number].count)
            refuse(parser, "%%%s has no class", parser->spelling->registers.names.items[number]);
    }
    for (uint32_t id = 0; id < function->blocks_by_id.count; id++) {
        parser->line = parser->block_lines.items[id];
        if (!is_placed(function, function->blocks_by_id.items[id]))
            refuse(parser, "no block is named '%s'", parser->spelling->blocks.names.items[id]);
        if (!function->blocks_by_id.items[id]->first)
            refuse(parser, "a block is empty");
    }
}

/* Puts a phi's sources in the order of the predecessors. The first phi of a block sets that order. `places`
 * is by block id, and all zeros before and after. */
static void order_sources(Parser *parser, MirInstruction *phi, MirBlock *const *origins, uint32_t *places) {
    MirBlocks *const predecessors = &phi->block->predecessors;
    parser->line = phi->number;
    for (uint32_t place = 0; place < predecessors->count; place++)
        places[predecessors->items[place]->id] = place + 1;
    parser->operands.count = 0;
    MIR_FOR_EACH_SOURCE (source, phi)
        PUSH(parser->context, parser->operands, *source);
    for (uint32_t index = 0; index < phi->source_count; index++) {
        uint32_t *const place = &places[origins[index]->id];
        if (phi->source_count != predecessors->count || !*place)
            refuse(parser, "a phi needs one source from each predecessor");
        if (phi->previous)
            phi->sources[*place - 1] = parser->operands.items[index];
        else
            predecessors->items[index] = origins[index];
        *place = 0;
    }
}

static void link_blocks(Parser *parser) {
    MirFunction *const function = parser->function;
    MIR_FOR_EACH_BLOCK (block, function)
        mir_add_edges(function, block);
    uint32_t *const places = NEW_ARRAY(parser->context, uint32_t, function->blocks_by_id.count);
    uint32_t phi_count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_PHI)
                order_sources(parser, instruction, parser->origins.items[phi_count++], places);
            if (parser->spelling->has_own_lines)
                instruction->line = instruction->number;
        }
}

static void check_function(Parser *parser) {
    MirFunction *const function = parser->function;
    const MirFault fault = mir_find_fault(function);
    if (fault.cause) {
        parser->line =
            fault.instruction ? fault.instruction->number : parser->block_lines.items[fault.block->id];
        refuse(parser, "%s", fault.cause);
    }
    const MirDominance *const tree = mir_dominance(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        parser->line = parser->block_lines.items[block->id];
        if (block->index && !tree[block->id].parent)
            refuse(parser, "a block cannot be reached");
    }
    if (!parser->marks_loops)
        mir_mark_loops(function, tree);
}

MirFunction *mir_parse(Context *context, const MirTarget *const *targets, const char *name, const char *text,
                       size_t size) {
    Parser parser = {.context = context,
                     .targets = targets,
                     .function = mir_new_function(context, targets[0]),
                     .spelling = NEW(context, MirSpelling)};
    parser.spelling->has_own_lines = true;
    parser.function->spelling = parser.spelling;
    RESERVE(context, parser.register_lines, 1);
    RESERVE(context, parser.block_lines, 1);
    RESERVE(context, parser.origins, 1);
    size_t start = 0;
    do {
        size_t end = start;
        while (end < size && text[end] != '\n')
            end++;
        parser.line++;
        parser.cursor = size ? text + start : text;
        parser.line_end = size ? text + end : text;
        if (peek(&parser) != '\n' && !read_block(&parser) && !read_heading(&parser))
            read_instruction(&parser);
        if (peek(&parser) != '\n')
            refuse(&parser, "expected the end of the line");
        start = end + 1;
    } while (start < size);
    check_names(&parser);
    link_blocks(&parser);
    check_function(&parser);
    parser.function->source_name = name;
    return parser.function;
}
