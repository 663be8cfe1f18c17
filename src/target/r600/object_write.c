/* Writes an object as ELF32. */
#include "target/r600/object.h"

#include "target/r600/object_elf.h"

/* The sections' numbers. Symbol 1 stands for the text, and every relocation refers to it. */
enum { STRINGS = 1, TEXT, RELOCATIONS, CONFIG, NOTES, CHECKSUM, SYMBOLS, SECTION_COUNT };
enum { TEXT_SYMBOL = 1, FIRST_GLOBAL_SYMBOL };

typedef struct {
    Context *context;
    ElfSection headers[SECTION_COUNT];
    Text contents[SECTION_COUNT];
} Writer;

static void append(Writer *writer, uint32_t section, const void *bytes, size_t size) {
    if (size)
        text_append(writer->context, &writer->contents[section], bytes, size);
}

static uint32_t add_string(Writer *writer, const char *string) {
    const uint32_t offset = writer->contents[STRINGS].count;
    append(writer, STRINGS, string, strlen(string) + 1);
    return offset;
}

static void declare(Writer *writer, uint32_t section, const char *name, ElfSection header) {
    header.name = add_string(writer, name);
    writer->headers[section] = header;
}

static void declare_sections(Writer *writer) {
    add_string(writer, "");
    declare(writer, STRINGS, ".strtab", (ElfSection){.type = SECTION_STRINGS, .alignment = 1});
    declare(writer, TEXT, TEXT_SECTION,
            (ElfSection){.type = SECTION_BITS,
                         .flags = SECTION_ALLOCATED | SECTION_EXECUTABLE,
                         .alignment = R600_KERNEL_ALIGNMENT});
    declare(writer, RELOCATIONS, ".rel" TEXT_SECTION,
            (ElfSection){.type = SECTION_RELOCATIONS,
                         .flags = SECTION_INFO_IS_LINK,
                         .link = SYMBOLS,
                         .info = TEXT,
                         .alignment = 4,
                         .entry_size = sizeof(ElfRelocation)});
    declare(writer, CONFIG, CONFIG_SECTION, (ElfSection){.type = SECTION_BITS, .alignment = 1});
    declare(writer, NOTES, NOTE_SECTION, (ElfSection){.type = SECTION_NOTE, .alignment = 4});
    declare(writer, CHECKSUM, CHECKSUM_SECTION, (ElfSection){.type = SECTION_NOTE, .alignment = 4});
    declare(writer, SYMBOLS, ".symtab",
            (ElfSection){.type = SECTION_SYMBOLS,
                         .link = STRINGS,
                         .info = FIRST_GLOBAL_SYMBOL,
                         .alignment = 4,
                         .entry_size = sizeof(ElfSymbol)});
    const ElfSymbol locals[FIRST_GLOBAL_SYMBOL] = {[TEXT_SYMBOL] = {.info = SYMBOL_SECTION, .section = TEXT}};
    append(writer, SYMBOLS, locals, sizeof locals);
}

static void add_symbol(Writer *writer, const char *name, uint32_t offset, uint32_t size, uint8_t type) {
    const ElfSymbol symbol = {add_string(writer, name), offset, size, SYMBOL_GLOBAL | type, 0, TEXT};
    append(writer, SYMBOLS, &symbol, sizeof symbol);
}

static void add_note(Writer *writer, const R600Kernel *kernel) {
    const size_t arguments_size = kernel->arguments.count * sizeof(R600Argument);
    const size_t bindings_size = kernel->bindings.count * sizeof(R600Binding);
    const ElfNote note = {
        .owner_size = sizeof NOTE_OWNER,
        .size = (uint32_t)(sizeof note - offsetof(ElfNote, kernel_offset) + arguments_size + bindings_size),
        .type = NOTE_INTERFACE,
        .owner = NOTE_OWNER,
        .kernel_offset = kernel->offset,
        .interface = kernel->interface,
        .local_size = {kernel->local_size[0], kernel->local_size[1], kernel->local_size[2]},
        .push_offset = kernel->push_offset,
        .push_size = kernel->push_size,
        .argument_count = kernel->arguments.count,
        .binding_count = kernel->bindings.count,
    };
    append(writer, NOTES, &note, sizeof note);
    append(writer, NOTES, kernel->arguments.items, arguments_size);
    append(writer, NOTES, kernel->bindings.items, bindings_size);
}

static void add_kernel(Writer *writer, const R600Kernel *kernel) {
    if (kernel->gpr_count > UINT8_MAX || kernel->stack_size > UINT8_MAX)
        fail(writer->context, SPRY_UNSUPPORTED,
             "%.100s: an object cannot declare %u registers and %u stack entries", kernel->name,
             kernel->gpr_count, kernel->stack_size);
    const ElfConfig config = {
        .resources_register = REGISTER_RESOURCES,
        .gpr_count = (uint8_t)kernel->gpr_count,
        .stack_size = (uint8_t)kernel->stack_size,
        .control_register = REGISTER_SHADER_CONTROL,
        .lds_register = REGISTER_LDS,
        .lds_words = kernel->lds_words,
    };
    append(writer, CONFIG, &config, sizeof config);
    add_symbol(writer, kernel->name, kernel->offset, kernel->size, SYMBOL_FUNCTION);
    if (kernel->interface != R600_INTERFACE_LLVM)
        add_note(writer, kernel);
}

static uint32_t align(Context *context, Text *file, uint32_t alignment) {
    static const char zeros[R600_KERNEL_ALIGNMENT];
    text_append(context, file, zeros, -file->count % alignment);
    return file->count;
}

static void lay_out(Writer *writer, const R600Chip *chip, Text *file) {
    ElfHeader header = {
        .identity = ELF_IDENTITY,
        .type = ELF_RELOCATABLE,
        .machine = ELF_AMDGPU,
        .version = 1,
        .flags = chip->elf_flags,
        .size = sizeof header,
        .section_size = sizeof(ElfSection),
        .section_count = SECTION_COUNT,
        .names_section = STRINGS,
    };
    text_append(writer->context, file, (const char *)&header, sizeof header);
    for (uint32_t section = STRINGS; section < SECTION_COUNT; section++) {
        const Text contents = writer->contents[section];
        writer->headers[section].offset = align(writer->context, file, writer->headers[section].alignment);
        writer->headers[section].size = contents.count;
        if (contents.count)
            text_append(writer->context, file, contents.items, contents.count);
    }
    header.sections_offset = align(writer->context, file, 4);
    text_append(writer->context, file, (const char *)writer->headers, sizeof writer->headers);
    memcpy(file->items, &header, sizeof header);
}

void r600_write_object(Context *context, const R600Object *object, Text *file) {
    Writer writer = {.context = context};
    declare_sections(&writer);
    append(&writer, TEXT, object->text.items, object->text.count * sizeof(uint32_t));
    for (uint32_t index = 0; index < object->kernels.count; index++)
        add_kernel(&writer, &object->kernels.items[index]);
    for (uint32_t index = 0; index < object->constants.count; index++) {
        const R600Constant *const constant = &object->constants.items[index];
        add_symbol(&writer, constant->name, constant->offset, constant->size, SYMBOL_OBJECT);
    }
    for (uint32_t index = 0; index < object->relocations.count; index++) {
        const ElfRelocation relocation = {object->relocations.items[index],
                                          TEXT_SYMBOL << 8 | RELOCATION_ABS32};
        append(&writer, RELOCATIONS, &relocation, sizeof relocation);
    }
    const ElfChecksum checksum = r600_checksum_note(object);
    append(&writer, CHECKSUM, &checksum, sizeof checksum);
    lay_out(&writer, object->chip, file);
}
