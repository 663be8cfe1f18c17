/* Writes ELF as the System V ABI defines it. */
#include "codegen/cpu/elf.h"

enum { NO_SECTION, TEXT, ZEROS, RELOCATIONS, SYMBOLS, STRINGS, STACK_NOTE, SECTION_COUNT };
enum { HEADER_SIZE = 64, SECTION_HEADER_SIZE = 64, ENTRY_SIZE = 24 /* of a symbol, and of a relocation */ };
enum { PROGBITS = 1, SYMTAB = 2, STRTAB = 3, RELA = 4, NOBITS = 8 };
enum { WRITE_AND_ALLOC = 3, ALLOC_AND_EXECUTE = 6, INFO_LINK = 0x40 };
enum { OBJECT = 1, FUNCTION = 2, GLOBAL = 0x10 };
enum { RELOCATABLE = 1 };

static const struct {
    const char *name;
    uint32_t type, flags, link, info, alignment, entry_size;
} section_facts[SECTION_COUNT] = {
    [NO_SECTION] = {"", 0, 0, 0, 0, 0, 0},
    [TEXT] = {".text", PROGBITS, ALLOC_AND_EXECUTE, 0, 0, SIMD_CACHE_LINE, 0},
    [ZEROS] = {".bss", NOBITS, WRITE_AND_ALLOC, 0, 0, sizeof(uint32_t), 0},
    [RELOCATIONS] = {".rela.text", RELA, INFO_LINK, SYMBOLS, TEXT, 8, ENTRY_SIZE},
    [SYMBOLS] = {".symtab", SYMTAB, 0, STRINGS, 0, 8, ENTRY_SIZE},
    [STRINGS] = {".strtab", STRTAB, 0, 0, 0, 1, 0},
    [STACK_NOTE] = {".note.GNU-stack", PROGBITS, 0, 0, 0, 1, 0}, /* the stack need not be executable */
};

/* Appends numbers, each with as many bytes as the digit for it in `sizes` says. */
static void append_numbers(Context *context, CpuBytes *bytes, const char *sizes, const uint64_t *numbers) {
    for (; *sizes; sizes++, numbers++)
        for (int index = 0; index < *sizes - '0'; index++)
            PUSH(context, *bytes, (uint8_t)(*numbers >> 8 * index));
}

#define APPEND(context, bytes, sizes, ...) \
    append_numbers(context, bytes, sizes, (const uint64_t[]){__VA_ARGS__})

/* Returns where they start. */
static uint32_t append_bytes(Context *context, CpuBytes *bytes, const void *more, size_t size) {
    RESERVE(context, *bytes, size);
    if (size)
        memcpy(bytes->items + bytes->count, more, size);
    bytes->count += size;
    return bytes->count - size;
}

static uint32_t add_string(Context *context, CpuBytes *sections, const char *string) {
    return append_bytes(context, &sections[STRINGS], string, strlen(string) + 1);
}

typedef struct {
    Context *context;
    CpuBytes sections[SECTION_COUNT];
    VECTOR(const char *) names; /* of the symbols */
} Writer;

static void add_symbol(Writer *writer, const char *name, uint32_t info, uint32_t section, uint32_t start) {
    const uint32_t size = writer->sections[section].count - start;
    const uint32_t string = add_string(writer->context, writer->sections, name);
    APPEND(writer->context, &writer->sections[SYMBOLS], "411288", string, info, 0, section, start, size);
    PUSH(writer->context, writer->names, name);
}

/* Returns where its code starts. */
static uint32_t define(Writer *writer, const CpuSymbol *symbol) {
    static const uint8_t zeros[SIMD_CACHE_LINE] = {0};
    const uint32_t binding = symbol->is_global ? GLOBAL : 0;
    CpuBytes *const text = &writer->sections[TEXT];
    if (!symbol->code) {
        add_symbol(writer, symbol->name, binding | OBJECT, ZEROS,
                   append_bytes(writer->context, &writer->sections[ZEROS], zeros, sizeof(uint32_t)));
        return 0;
    }
    append_bytes(writer->context, text, zeros, -text->count % SIMD_CACHE_LINE);
    const uint32_t start =
        append_bytes(writer->context, text, symbol->code->bytes.items, symbol->code->bytes.count);
    add_symbol(writer, symbol->name, binding | FUNCTION, TEXT, start + symbol->code->entry);
    return start;
}

static void add_references(Writer *writer, const CpuCode *code, uint32_t start) {
    for (uint32_t index = 0; index < code->references.count; index++) {
        const CpuReference reference = code->references.items[index];
        uint32_t symbol = 0;
        while (symbol < writer->names.count && strcmp(writer->names.items[symbol], reference.name) != 0)
            symbol++;
        if (symbol == writer->names.count)
            add_symbol(writer, reference.name, GLOBAL, NO_SECTION, 0);
        APPEND(writer->context, &writer->sections[RELOCATIONS], "8448", start + reference.offset,
               reference.type, symbol, (uint64_t)reference.addend);
    }
}

CpuBytes cpu_write_elf(Context *context, uint32_t machine, const CpuSymbol *symbols, uint32_t count) {
    Writer writer = {.context = context};
    CpuBytes *const sections = writer.sections;
    uint32_t *const starts = NEW_ARRAY(context, uint32_t, count);
    uint32_t first_global = 1;
    add_symbol(&writer, "", 0, NO_SECTION, 0);
    for (uint32_t index = 0; index < count; index++) {
        starts[index] = define(&writer, &symbols[index]);
        first_global += !symbols[index].is_global;
    }
    for (uint32_t index = 0; index < count; index++)
        if (symbols[index].code)
            add_references(&writer, symbols[index].code, starts[index]);
    uint32_t names[SECTION_COUNT] = {0};
    for (uint32_t section = TEXT; section < SECTION_COUNT; section++)
        names[section] = add_string(context, sections, section_facts[section].name);

    CpuBytes file = {0};
    static const char identity[16] = "\177ELF\2\1\1"; /* 64 bits, little-endian, version 1 */
    append_bytes(context, &file, identity, sizeof identity);
    APPEND(context, &file, "2248884222222", RELOCATABLE, machine, 1, 0, 0, HEADER_SIZE, 0, HEADER_SIZE, 0, 0,
           SECTION_HEADER_SIZE, SECTION_COUNT, STRINGS);
    uint64_t offset = HEADER_SIZE + SECTION_COUNT * SECTION_HEADER_SIZE;
    for (uint32_t section = 0; section < SECTION_COUNT; section++) {
        APPEND(context, &file, "4488884488", names[section], section_facts[section].type,
               section_facts[section].flags, 0, section ? offset : 0, sections[section].count,
               section_facts[section].link, section == SYMBOLS ? first_global : section_facts[section].info,
               section_facts[section].alignment, section_facts[section].entry_size);
        offset += (sections[section].count + 7) / 8 * 8;
    }
    for (uint32_t section = 0; section < SECTION_COUNT; section++) {
        append_bytes(context, &file, sections[section].items, sections[section].count);
        while (file.count % 8)
            PUSH(context, file, 0);
    }
    return file;
}
