/* Assembly text to words, in one pass that the grammar steers. */
#include "spirv/assemble.h"

#include <stdarg.h>
#include <stdio.h>

#include "spirv/id_facts.h"
#include "spirv/lexer.h"

enum { LARGEST_FIELD = 0xffff /* of an opcode or a word count */ };

typedef struct {
    Span name;
    uint32_t line; /* of the definition, or else of the first use */
    bool is_defined;
} Symbol;

typedef struct {
    Context *context;
    Lexer lexer;
    Token token; /* the next one, not yet consumed */
    Binary binary;
    NameTable ids;
    VECTOR(Symbol) symbols; /* by id */
    IdFacts facts;
    uint32_t fixed_bound;
    bool has_raw_instructions; /* which may define any id */
    uint32_t unlisted;         /* the first word of the first instruction that `binary.lines` lacks */

    /* The instruction being assembled. */
    Token opcode;
    uint32_t start;
    OperandWalk walk;
} Assembler;

PRINTF_LIKE(3)
static _Noreturn void reject(const Assembler *assembler, uint32_t line, const char *format, ...) {
    char cause[sizeof assembler->context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(assembler->context, SPRY_INVALID_INPUT, "line %u: %s", line, cause);
}

static const char *shown(const Assembler *assembler, Token token) {
    return excerpt_of(assembler->context, token.text);
}

static bool ends_instruction(const Assembler *assembler) {
    const Token *const token = &assembler->token;
    return token->kind == TOKEN_END || token->kind == TOKEN_OPCODE || token->kind == TOKEN_RESULT ||
           (token->kind == TOKEN_IMMEDIATE && token->starts_line && assembler->fixed_bound);
}

/* Fails because the next token is not the operand that `wanted` describes. */
static _Noreturn void reject_operand(const Assembler *assembler, const char *wanted) {
    const char *const opcode = shown(assembler, assembler->opcode);
    if (ends_instruction(assembler))
        reject(assembler, assembler->opcode.line, "%s lacks an operand: expected %s", opcode, wanted);
    reject(assembler, assembler->token.line, "%s expects %s, not '%s'", opcode, wanted,
           shown(assembler, assembler->token));
}

static Token consume(Assembler *assembler) {
    const Token token = assembler->token;
    assembler->token = next_token(&assembler->lexer);
    return token;
}

static void emit(Assembler *assembler, uint32_t word) {
    PUSH(assembler->context, assembler->binary.words, word);
}

static Span after_first(Span text) {
    return (Span){text.start + 1, text.size - 1};
}

static bool parse_word(const Assembler *assembler, Span text, uint32_t *word) {
    uint64_t bits = 0;
    const bool parsed = parse_literal(assembler->context, text, LITERAL_WORD, &bits);
    *word = (uint32_t)bits;
    return parsed;
}

static void add_symbol(Assembler *assembler, Symbol symbol) {
    if (assembler->symbols.count == LARGEST_ID_BOUND)
        reject(assembler, symbol.line, "more ids than SPIR-V's limit of %d", LARGEST_ID_BOUND);
    PUSH(assembler->context, assembler->symbols, symbol);
    PUSH(assembler->context, assembler->facts, (IdFact){0});
}

static bool is_id_name(Span name) {
    for (uint32_t i = 0; i < name.size; i++) {
        if ((uint8_t)name.start[i] < ' ' || name.start[i] == '%')
            return false;
    }
    return name.size > 0;
}

static uint32_t id_of(Assembler *assembler, Token token) {
    const Span name = after_first(token.text);
    uint32_t *const id = name_table_entry(assembler->context, &assembler->ids, name);
    if (*id)
        return *id;
    if (!is_id_name(name))
        reject(assembler, token.line, "'%s' is not a valid id", shown(assembler, token));
    const Symbol symbol = {token.text, token.line, false};
    if (name.start[0] >= '1' && parse_word(assembler, name, id) && *id < assembler->fixed_bound) {
        assembler->symbols.items[*id] = symbol;
    } else {
        *id = assembler->symbols.count;
        add_symbol(assembler, symbol);
    }
    return *id;
}

static void assemble_id(Assembler *assembler) {
    if (assembler->token.kind != TOKEN_ID)
        reject_operand(assembler, "an id");
    emit(assembler, id_of(assembler, consume(assembler)));
}

static void assemble_result(Assembler *assembler, Token result) {
    const uint32_t id = id_of(assembler, result);
    Symbol *const symbol = &assembler->symbols.items[id];
    if (symbol->is_defined)
        reject(assembler, result.line, "%s is already defined on line %u", shown(assembler, result),
               symbol->line);
    *symbol = (Symbol){result.text, result.line, true};
    emit(assembler, id);
}

static void assemble_string(Assembler *assembler) {
    if (assembler->token.kind != TOKEN_STRING)
        reject_operand(assembler, "a string in quotes");
    const Span text = consume(assembler).text;
    uint32_t word = 0;
    uint32_t shift = 0;
    for (uint32_t i = 1; i < text.size - 1; i++) {
        i += text.start[i] == '\\';
        word |= (uint32_t)(uint8_t)text.start[i] << shift;
        shift += 8;
        if (shift == 32) {
            emit(assembler, word);
            word = shift = 0;
        }
    }
    emit(assembler, word);
}

static void assemble_number(Assembler *assembler, LiteralType type) {
    uint64_t bits = 0;
    if (!parse_literal(assembler->context, assembler->token.text, type, &bits)) {
        Text wanted = {0};
        if (literal_is_integer(type))
            text_print(assembler->context, &wanted, "%s %u-bit integer",
                       type.kind == LITERAL_SIGNED ? "a signed" : "an unsigned", type.width);
        else
            text_print(assembler->context, &wanted, "a float that fits %u bits", type.width);
        reject_operand(assembler, wanted.items);
    }
    consume(assembler);
    emit(assembler, (uint32_t)bits);
    if (literal_word_count(type) == 2)
        emit(assembler, (uint32_t)(bits >> 32));
}

static void assemble_literal(Assembler *assembler, OperandRule rule) {
    const uint32_t *const instruction = &assembler->binary.words.items[assembler->start];
    const LiteralType type = operand_literal_type(&assembler->facts, rule, instruction);
    if (type.kind == LITERAL_NONE)
        reject(assembler, assembler->opcode.line,
               "%s needs %s, defined before it, whose literals Spry can read",
               shown(assembler, assembler->opcode),
               rule.kind == OPERAND_CASE ? "an integer selector" : "a scalar integer or float type");
    assemble_number(assembler, type);
}

/* One token where the grammar has no say, so that its spelling alone gives its type. */
static void assemble_raw_operand(Assembler *assembler) {
    const Span text = assembler->token.text;
    uint32_t word = 0;
    switch (assembler->token.kind) {
    case TOKEN_ID: assemble_id(assembler); break;
    case TOKEN_STRING: assemble_string(assembler); break;
    case TOKEN_IMMEDIATE:
        if (!parse_word(assembler, after_first(text), &word))
            reject(assembler, assembler->token.line, "'%s' is not an unsigned 32-bit word",
                   shown(assembler, assembler->token));
        consume(assembler);
        emit(assembler, word);
        break;
    default:
        if (memchr(text.start, '.', text.size))
            assemble_number(assembler, LITERAL_FLOAT32);
        else
            assemble_number(assembler,
                            text.start[0] == '-' ? (LiteralType){LITERAL_SIGNED, 32} : LITERAL_WORD);
    }
}

static uint32_t enumerant_value(const Assembler *assembler, uint32_t group, Span name) {
    const Entry *const entry = entry_with_name(group, name.start, name.size);
    if (!entry && ends_instruction(assembler))
        reject_operand(assembler, group_name(group));
    if (!entry)
        reject(assembler, assembler->token.line, "unknown %s '%s' in %s", group_name(group),
               excerpt_of(assembler->context, name), shown(assembler, assembler->opcode));
    return entry->value;
}

static uint32_t mask_value(const Assembler *assembler, uint32_t group, Span text) {
    for (uint32_t mask = 0;;) {
        const char *const bar = memchr(text.start, '|', text.size);
        const uint32_t size = bar ? (uint32_t)(bar - text.start) : text.size;
        mask |= enumerant_value(assembler, group, (Span){text.start, size});
        if (!bar)
            return mask;
        text = (Span){bar + 1, text.size - size - 1};
    }
}

/* OpSpecConstantOp names its operation without the "Op". */
static uint32_t operation_value(const Assembler *assembler, Span text) {
    Text name = {0};
    text_append(assembler->context, &name, "Op", 2);
    text_append(assembler->context, &name, text.start, text.size);
    const Entry *const entry = entry_with_name(OPCODE_GROUP, name.items, name.count);
    if (!entry)
        reject_operand(assembler, "an operation such as IAdd");
    return entry->value;
}

static uint32_t extended_value(const Assembler *assembler, ExtendedSet set, Span text) {
    const Entry *const entry = extended_entry_with_name(set, text.start, text.size);
    uint32_t number = 0;
    if (!entry && !parse_word(assembler, text, &number))
        reject_operand(assembler, set > SET_OTHER_NON_SEMANTIC
                                      ? "an instruction of the set that it names"
                                      : "an instruction's number, since its set is not a known import");
    return entry ? entry->value : number;
}

/* An operand that decides which others follow. Returns false if the grammar cannot tell which. */
static bool assemble_choice(Assembler *assembler, OperandRule rule) {
    const Span text = assembler->token.text;
    const ExtendedSet set = (ExtendedSet)id_fact(&assembler->facts, LAST(assembler->binary.words)).set;
    uint32_t word = 0;
    switch (rule.kind) {
    case OPERAND_ENUM: word = enumerant_value(assembler, rule.group, text); break;
    case OPERAND_MASK: word = mask_value(assembler, rule.group, text); break;
    case OPERAND_OPCODE: word = operation_value(assembler, text); break;
    default: word = extended_value(assembler, set, text);
    }
    consume(assembler);
    emit(assembler, word);
    return walk_enter(&assembler->walk, rule, set, word);
}

/* Returns false where the grammar stops applying: at a raw word, or after an instruction that it lacks. */
static bool assemble_operands(Assembler *assembler) {
    for (;;) {
        if (ends_instruction(assembler) && walk_can_end(&assembler->walk))
            return true;
        const OperandRule rule = walk_next(&assembler->walk);
        if (rule.kind == OPERAND_END)
            return true;
        if (assembler->token.kind == TOKEN_IMMEDIATE)
            return false;
        switch (rule.kind) {
        case OPERAND_ID: assemble_id(assembler); break;
        case OPERAND_STRING: assemble_string(assembler); break;
        case OPERAND_INTEGER:
        case OPERAND_FLOAT:
        case OPERAND_CONSTANT:
        case OPERAND_CASE: assemble_literal(assembler, rule); break;
        default:
            if (!assemble_choice(assembler, rule))
                return false;
        }
    }
}

/* Gives `line` to each instruction that has been started since the last call. */
static void list_instructions(Assembler *assembler, uint32_t line) {
    Binary *const binary = &assembler->binary;
    while (assembler->unlisted < binary->words.count) {
        const uint32_t size = encoded_size(&binary->words.items[assembler->unlisted]);
        PUSH(assembler->context, binary->lines, line);
        assembler->unlisted += size ? size : 1;
    }
}

/* Words up to the next opcode, which may make any number of instructions. */
static void assemble_raw_instructions(Assembler *assembler) {
    assembler->has_raw_instructions = true;
    do {
        const uint32_t line = assembler->token.line;
        assemble_raw_operand(assembler);
        list_instructions(assembler, line);
    } while (!ends_instruction(assembler));
}

static void skip_punctuation(Assembler *assembler, const char *mark) {
    if (assembler->token.text.size != 1 || assembler->token.text.start[0] != mark[0])
        reject_operand(assembler, "(OPCODE, WORD_COUNT)");
    consume(assembler);
}

static uint32_t field_after(Assembler *assembler, const char *mark) {
    skip_punctuation(assembler, mark);
    uint32_t field = 0;
    if (!parse_word(assembler, assembler->token.text, &field) || field > LARGEST_FIELD)
        reject_operand(assembler, "an unsigned 16-bit integer");
    consume(assembler);
    return field;
}

/* OpUnknown(OPCODE, WORD_COUNT) OPERANDS */
static void assemble_unknown_instruction(Assembler *assembler) {
    assembler->has_raw_instructions = true;
    const uint32_t opcode = field_after(assembler, "(");
    const uint32_t size = field_after(assembler, ",");
    skip_punctuation(assembler, ")");
    emit(assembler, size << 16 | opcode);
    while (assembler->binary.words.count - assembler->start < size && !ends_instruction(assembler))
        assemble_raw_operand(assembler);
    if (assembler->binary.words.count - assembler->start != size)
        reject(assembler, assembler->opcode.line, "OpUnknown's operands do not make %u words", size);
}

/* `result` is a TOKEN_RESULT if the instruction has one. */
static void assemble_known_instruction(Assembler *assembler, const Entry *entry, Token result) {
    const Token opcode = assembler->opcode;
    const uint32_t flags = grammar_opcode(entry->value)->flags;
    if (flags & OPCODE_HAS_RESULT && result.kind != TOKEN_RESULT)
        reject(assembler, opcode.line, "%s needs a result: write '%%name = ' before it", entry_name(entry));
    if (!(flags & OPCODE_HAS_RESULT) && result.kind == TOKEN_RESULT)
        reject(assembler, opcode.line, "%s has no result to call %s", entry_name(entry),
               shown(assembler, result));

    emit(assembler, entry->value);
    const bool has_raw_type = flags & OPCODE_HAS_TYPE && assembler->token.kind == TOKEN_IMMEDIATE;
    if (has_raw_type)
        assemble_raw_operand(assembler);
    else if (flags & OPCODE_HAS_TYPE)
        assemble_id(assembler);
    if (flags & OPCODE_HAS_RESULT)
        assemble_result(assembler, result);
    walk_start(&assembler->walk, entry);
    if (has_raw_type || !assemble_operands(assembler)) {
        while (!ends_instruction(assembler))
            assemble_raw_operand(assembler);
    }
    const Token next = assembler->token;
    if (!ends_instruction(assembler) && next.kind != TOKEN_IMMEDIATE && !next.starts_line)
        reject(assembler, next.line, "%s has too many operands, from '%s' on", entry_name(entry),
               shown(assembler, next));

    const uint32_t size = assembler->binary.words.count - assembler->start;
    if (size > LARGEST_FIELD)
        reject(assembler, opcode.line, "%s takes %u words, over the limit of %d", entry_name(entry), size,
               LARGEST_FIELD);
    uint32_t *const instruction = &assembler->binary.words.items[assembler->start];
    instruction[0] |= size << 16;
    learn_id_facts(assembler->context, &assembler->facts, instruction);
}

static void assemble_instruction(Assembler *assembler) {
    assembler->start = assembler->binary.words.count;
    assembler->opcode = assembler->token;
    if (assembler->token.kind == TOKEN_IMMEDIATE) {
        assemble_raw_instructions(assembler);
        return;
    }
    const Token first = consume(assembler);
    if (first.kind == TOKEN_RESULT && assembler->token.kind == TOKEN_END)
        reject(assembler, first.line, "the text ends after '%s ='", shown(assembler, first));
    const Token opcode = first.kind == TOKEN_RESULT ? consume(assembler) : first;
    assembler->opcode = opcode;
    if (opcode.kind != TOKEN_OPCODE)
        reject(assembler, opcode.line, "expected an instruction, not '%s'", shown(assembler, opcode));
    const Entry *const entry = entry_with_name(OPCODE_GROUP, opcode.text.start, opcode.text.size);
    if (entry)
        assemble_known_instruction(assembler, entry, first);
    else if (strcmp(shown(assembler, opcode), "OpUnknown") != 0)
        reject(assembler, opcode.line, "unknown opcode '%s'", shown(assembler, opcode));
    else if (first.kind == TOKEN_RESULT)
        reject(assembler, opcode.line, "OpUnknown takes its result among its operands");
    else
        assemble_unknown_instruction(assembler);
    list_instructions(assembler, first.line);
}

static void check_definitions(const Assembler *assembler) {
    for (uint32_t id = 1; id < assembler->symbols.count; id++) {
        const Symbol symbol = assembler->symbols.items[id];
        if (symbol.line && !symbol.is_defined)
            reject(assembler, symbol.line, "%s is used but never defined",
                   excerpt_of(assembler->context, symbol.name));
    }
}

Binary assemble_text(Context *context, Span text, uint32_t version, uint32_t fixed_bound) {
    Assembler assembler = {
        .context = context,
        .lexer = {context, text.start, text.start + text.size, 0},
        .fixed_bound = fixed_bound,
        .unlisted = SPIRV_HEADER_WORDS,
    };
    const uint32_t header[SPIRV_HEADER_WORDS] = {SPIRV_MAGIC, version};
    for (uint32_t i = 0; i < SPIRV_HEADER_WORDS; i++)
        emit(&assembler, header[i]);
    do
        add_symbol(&assembler, (Symbol){0});
    while (assembler.symbols.count < fixed_bound);

    consume(&assembler);
    while (assembler.token.kind != TOKEN_END)
        assemble_instruction(&assembler);
    if (!assembler.has_raw_instructions)
        check_definitions(&assembler);
    assembler.binary.words.items[3] = assembler.symbols.count;
    return assembler.binary;
}
