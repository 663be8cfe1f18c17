/* Finds out what form the input has, and turns it into words. */
#include "base/encoding.h"
#include "spirv/assemble.h"
#include "spirv/id_facts.h"
#include "spirv/lexer.h"

enum { NEWEST_MINOR_VERSION = 6, SNIFFED_BYTES = 64 };

/* A file that is given by mistake, known by a piece of its content. */
typedef struct {
    const char *mark;
    const char *advice;
} Mistake;

static const char LLVM_BITCODE[] = "LLVM bitcode, not SPIR-V; translate it with llvm-spirv";
static const char LLVM_TEXT[] = "LLVM IR, not SPIR-V; translate it with llvm-as and llvm-spirv";
static const char GLSL[] = "GLSL, not SPIR-V; compile it with glslangValidator -V or glslc";
static const char HLSL[] = "HLSL or Slang, not SPIR-V; compile it with dxc -spirv or slangc -target spirv";
static const char WGSL[] = "WGSL, not SPIR-V; compile it with naga or tint";
static const char OPENCL[] = "OpenCL C, not SPIR-V; compile it with clang -target spir64 and llvm-spirv";

/* These marks start the file. */
static const Mistake binary_mistakes[] = {
    {"BC\xc0\xde", LLVM_BITCODE},
    {"\xde\xc0\x17\x0b", LLVM_BITCODE},
    {"DXBC", "a DirectX shader, not SPIR-V; compile its source with dxc -spirv"},
};

/* These stand anywhere, and the first that does decides. */
static const Mistake source_mistakes[] = {
    {"#version", GLSL},
    {"target triple", LLVM_TEXT},
    {"source_filename", LLVM_TEXT},
    {"@compute", WGSL},
    {"@vertex", WGSL},
    {"@fragment", WGSL},
    {"@group(", WGSL},
    {"SV_", HLSL},
    {"numthreads", HLSL},
    {"cbuffer", HLSL},
    {"__kernel", OPENCL},
    {"kernel void", OPENCL},
    {"gl_", GLSL},
    {"layout(", GLSL},
    {"layout (", GLSL},
    {"float4 main", HLSL},
    {"void main", GLSL},
};

static bool has_prefix(Span text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static Span without_first(Span text, size_t count) {
    return (Span){text.start + count, text.size - (uint32_t)count};
}

static bool contains(Span text, const char *piece) {
    while (text.size && !has_prefix(text, piece))
        text = without_first(text, 1);
    return text.size > 0;
}

static bool is_known_version(uint32_t version) {
    return (version & ~0xff00U) == SPIRV_VERSION(1, 0) && version <= SPIRV_VERSION(1, NEWEST_MINOR_VERSION);
}

static Binary load_words(Context *context, Span input, bool is_swapped, uint32_t largest_bound) {
    if (input.size < SPIRV_HEADER_WORDS * sizeof(uint32_t))
        fail(context, SPRY_INVALID_INPUT, "module: the header is cut short after %u bytes", input.size);
    if (input.size % sizeof(uint32_t))
        fail(context, SPRY_INVALID_INPUT, "module: %u bytes are not a whole number of words", input.size);
    const uint32_t count = input.size / sizeof(uint32_t);
    uint32_t *const words = memcpy(allocate(context, input.size), input.start, input.size);
    for (uint32_t i = 0; is_swapped && i < count; i++)
        words[i] = swap_bytes(words[i]);
    if (words[1] & 0xff0000ff)
        fail(context, SPRY_INVALID_INPUT, "word 1: 0x%08x is not a SPIR-V version", words[1]);
    if (!is_known_version(words[1]))
        fail(context, SPRY_UNSUPPORTED, "word 1: SPIR-V %u.%u is not supported, only 1.0 to 1.%d",
             words[1] >> 16, words[1] >> 8 & 0xff, NEWEST_MINOR_VERSION);
    if (words[3] > LARGEST_ID_BOUND && words[3] > largest_bound)
        fail(context, SPRY_UNSUPPORTED, "word 3: the id bound %u is over SPIR-V's limit of %d", words[3],
             LARGEST_ID_BOUND);
    return (Binary){.words = {words, count, count}};
}

/* The first byte that text would not have, or NULL. */
static const char *find_stray_byte(Span text) {
    for (uint32_t i = 0; i < text.size && i < SNIFFED_BYTES && text.start[i] != '"'; i++) {
        if (!is_text_byte(text.start[i]))
            return text.start + i;
    }
    return memchr(text.start, '\0', text.size);
}

static uint32_t line_of(Span text, const char *place) {
    uint32_t line = 1;
    for (const char *byte = text.start; byte < place; byte++)
        line += *byte == '\n';
    return line;
}

/* The input as UTF-8 with plain line ends. */
static Span as_text(Context *context, Span input) {
    for (size_t i = 0; i < COUNT_OF(binary_mistakes); i++) {
        if (has_prefix(input, binary_mistakes[i].mark))
            fail(context, SPRY_INVALID_INPUT, "module: this is %s", binary_mistakes[i].advice);
    }
    const Text decoded = decode_text(context, input.start, input.size, "module");
    const Span text = {decoded.items, decoded.count};
    const char *const stray = find_stray_byte(text);
    if (stray && (has_prefix(text, ";") || has_prefix(text, "Op") || line_of(text, stray) > 2))
        fail(context, SPRY_INVALID_INPUT, "line %u: the text has the control character 0x%02x",
             line_of(text, stray), (uint8_t)*stray);
    if (stray || !text.size)
        fail(context, SPRY_INVALID_INPUT, "module: neither a SPIR-V binary nor assembly text; it starts '%s'",
             excerpt_of(context, (Span){input.start, input.size < 4 ? input.size : 4}));
    return text;
}

static Span without_blanks(Span text) {
    while (has_prefix(text, " ") || has_prefix(text, "\t"))
        text = without_first(text, 1);
    return text;
}

/* Finds the comment "; KEY VALUE" among `comments`. The token's line is 0 if there is none. */
static Token header_field(Context *context, Span comments, const char *key) {
    for (uint32_t line = 1;; line++) {
        const char *const end = memchr(comments.start, '\n', comments.size);
        if (!end)
            return (Token){0};
        Span rest = without_blanks((Span){comments.start, (uint32_t)(end - comments.start)});
        if (has_prefix(rest, ";"))
            rest = without_blanks(without_first(rest, 1));
        if (has_prefix(rest, key))
            return next_token(&(Lexer){context, rest.start + strlen(key), end, line - 1});
        comments = without_first(comments, (size_t)(end + 1 - comments.start));
    }
}

static uint32_t commented_version(Context *context, Span comments) {
    const Token field = header_field(context, comments, "Version:");
    if (!field.line)
        return SPIRV_VERSION(1, NEWEST_MINOR_VERSION);
    const bool is_well_formed = field.text.size == 3 && has_prefix(field.text, "1.");
    const uint32_t version = is_well_formed ? SPIRV_VERSION(1, (uint8_t)(field.text.start[2] - '0')) : 0;
    if (!is_known_version(version))
        fail(context, SPRY_UNSUPPORTED, "line %u: SPIR-V version '%s' is not supported, only 1.0 to 1.%d",
             field.line, excerpt_of(context, field.text), NEWEST_MINOR_VERSION);
    return version;
}

static uint32_t commented_fixed_bound(Context *context, Span comments) {
    const Token field = header_field(context, comments, FIXED_IDS_COMMENT);
    uint64_t bound = 0;
    if (field.line && (!parse_literal(context, field.text, LITERAL_WORD, &bound) || bound > LARGEST_ID_BOUND))
        fail(context, SPRY_INVALID_INPUT, "line %u: '%s' is not an id bound", field.line,
             excerpt_of(context, field.text));
    return (uint32_t)bound;
}

static Binary load_text(Context *context, Span text, uint32_t version) {
    const Token first = next_token(&(Lexer){context, text.start, text.start + text.size, 0});
    if (first.kind == TOKEN_END)
        fail(context, SPRY_INVALID_INPUT, "module: the text holds no instructions");
    const bool may_be_source = first.kind == TOKEN_WORD && !contains(text, "OpMemoryModel");
    for (size_t i = 0; may_be_source && i < COUNT_OF(source_mistakes); i++) {
        if (contains(text, source_mistakes[i].mark))
            fail(context, SPRY_INVALID_INPUT, "module: this looks like %s", source_mistakes[i].advice);
    }
    const Span comments = {text.start, (uint32_t)(first.text.start - text.start)};
    if (!version)
        version = commented_version(context, comments);
    return assemble_text(context, text, version, commented_fixed_bound(context, comments));
}

Binary load_binary_within(Context *context, const void *input, size_t size, uint32_t version,
                          uint32_t largest_bound) {
    if (!size)
        fail(context, SPRY_INVALID_INPUT, "module: the input is empty");
    if (size > LARGEST_TEXT)
        fail(context, SPRY_UNSUPPORTED, "module: an input of 1 GiB or more is not supported");
    const Span bytes = {input, (uint32_t)size};
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, input, sizeof magic);
    if (magic == SPIRV_MAGIC || swap_bytes(magic) == SPIRV_MAGIC)
        return load_words(context, bytes, magic != SPIRV_MAGIC, largest_bound);
    return load_text(context, as_text(context, bytes), version);
}

Binary load_binary(Context *context, const void *input, size_t size, uint32_t version) {
    return load_binary_within(context, input, size, version, LARGEST_ID_BOUND);
}
