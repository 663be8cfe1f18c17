/* Writes ELF as the System V ABI and its AMD64 supplement define it. */
#include "target/x86/elf.h"

enum { NO_SECTION, TEXT, RELOCATIONS, SYMBOLS, STRINGS, STACK_NOTE, SECTION_COUNT };
enum { HEADER_SIZE = 64, SECTION_HEADER_SIZE = 64, ENTRY_SIZE = 24 /* of a symbol, and of a relocation */ };
enum { PROGBITS = 1, SYMTAB = 2, STRTAB = 3, RELA = 4 };
enum { ALLOC_AND_EXECUTE = 6, INFO_LINK = 0x40 };
enum { LOCAL_FUNCTION = 0x02, GLOBAL_FUNCTION = 0x12, GLOBAL = 0x10, FIRST_GLOBAL = 2 };
enum { RELOCATABLE = 1, MACHINE_X86_64 = 62, R_X86_64_GOTPCREL = 9 };

static const struct {
    const char *name;
    uint32_t type, flags, link, info, alignment, entry_size;
} section_facts[SECTION_COUNT] = {
    [NO_SECTION] = {"", 0, 0, 0, 0, 0, 0},
    [TEXT] = {".text", PROGBITS, ALLOC_AND_EXECUTE, 0, 0, X86_CACHE_LINE, 0},
    [RELOCATIONS] = {".rela.text", RELA, INFO_LINK, SYMBOLS, TEXT, 8, ENTRY_SIZE},
    [SYMBOLS] = {".symtab", SYMTAB, 0, STRINGS, FIRST_GLOBAL, 8, ENTRY_SIZE},
    [STRINGS] = {".strtab", STRTAB, 0, 0, 0, 1, 0},
    [STACK_NOTE] = {".note.GNU-stack", PROGBITS, 0, 0, 0, 1, 0}, /* the stack need not be executable */
};

/* Appends numbers, each with as many bytes as the digit for it in `sizes` says. */
static void append_numbers(Context *context, X86Bytes *bytes, const char *sizes, const uint64_t *numbers) {
    for (; *sizes; sizes++, numbers++)
        for (int index = 0; index < *sizes - '0'; index++)
            PUSH(context, *bytes, (uint8_t)(*numbers >> 8 * index));
}

#define APPEND(context, bytes, sizes, ...) \
    append_numbers(context, bytes, sizes, (const uint64_t[]){__VA_ARGS__})

/* Returns where they start. */
static uint32_t append_bytes(Context *context, X86Bytes *bytes, const void *more, size_t size) {
    RESERVE(context, *bytes, size);
    if (size)
        memcpy(bytes->items + bytes->count, more, size);
    bytes->count += size;
    return bytes->count - size;
}

static uint32_t add_string(Context *context, X86Bytes *sections, const char *string) {
    return append_bytes(context, &sections[STRINGS], string, strlen(string) + 1);
}

static uint32_t add_symbol(Context *context, X86Bytes *sections, const char *name, uint32_t info,
                           uint32_t start, uint32_t end) {
    const uint32_t section = end ? TEXT : NO_SECTION;
    APPEND(context, &sections[SYMBOLS], "411288", add_string(context, sections, name), info, 0, section,
           start, end - start);
    return sections[SYMBOLS].count / ENTRY_SIZE - 1;
}

static void add_symbols(const X86Assembler *assembler, const X86Elf *elf, X86Bytes *sections) {
    Context *const context = assembler->context;
    const uint32_t *const offsets = assembler->labels.items;
    add_symbol(context, sections, "", 0, 0, 0);
    add_symbol(context, sections, elf->routine.name, LOCAL_FUNCTION, offsets[elf->routine.label],
               offsets[elf->exports.items[0].label]);
    for (uint32_t index = 0; index < elf->exports.count; index++)
        add_symbol(context, sections, elf->exports.items[index].name, GLOBAL_FUNCTION,
                   offsets[elf->exports.items[index].label], sections[TEXT].count);
    uint32_t *const symbols = NEW_ARRAY(context, uint32_t, elf->imports.count);
    for (uint32_t index = 0; index < elf->imports.count; index++) {
        const X86Symbol import = elf->imports.items[index];
        uint32_t first = 0;
        while (strcmp(elf->imports.items[first].name, import.name) != 0)
            first++;
        symbols[index] =
            first < index ? symbols[first] : add_symbol(context, sections, import.name, GLOBAL, 0, 0);
        APPEND(context, &sections[RELOCATIONS], "8448", offsets[import.label] - 4, R_X86_64_GOTPCREL,
               symbols[index], (uint64_t)-4);
    }
}

X86Bytes x86_write_elf(X86Assembler *assembler, const X86Elf *elf) {
    Context *const context = assembler->context;
    X86Bytes sections[SECTION_COUNT] = {[TEXT] = x86_finish(assembler)};
    add_symbols(assembler, elf, sections);
    uint32_t names[SECTION_COUNT] = {0};
    for (uint32_t section = TEXT; section < SECTION_COUNT; section++)
        names[section] = add_string(context, sections, section_facts[section].name);

    X86Bytes file = {0};
    static const char identity[16] = "\177ELF\2\1\1"; /* 64 bits, little-endian, version 1 */
    append_bytes(context, &file, identity, sizeof identity);
    APPEND(context, &file, "2248884222222", RELOCATABLE, MACHINE_X86_64, 1, 0, 0, HEADER_SIZE, 0, HEADER_SIZE,
           0, 0, SECTION_HEADER_SIZE, SECTION_COUNT, STRINGS);
    uint64_t offset = HEADER_SIZE + SECTION_COUNT * SECTION_HEADER_SIZE;
    for (uint32_t section = 0; section < SECTION_COUNT; section++) {
        APPEND(context, &file, "4488884488", names[section], section_facts[section].type,
               section_facts[section].flags, 0, section ? offset : 0, sections[section].count,
               section_facts[section].link, section_facts[section].info, section_facts[section].alignment,
               section_facts[section].entry_size);
        offset += (sections[section].count + 7) / 8 * 8;
    }
    for (uint32_t section = 0; section < SECTION_COUNT; section++) {
        append_bytes(context, &file, sections[section].items, sections[section].count);
        while (file.count % 8)
            PUSH(context, file, 0);
    }
    return file;
}
