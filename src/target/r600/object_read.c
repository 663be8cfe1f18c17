/* Reads an ELF32 object, LLVM's or Spry's, and trusts nothing in it. */
#include "base/text.h"
#include "target/r600/object.h"

#include "target/r600/object_elf.h"

#include <stdlib.h>

typedef struct {
    const char *bytes;
    size_t size;
} Bytes;

typedef struct {
    Context *context;
    Bytes file;
    ElfHeader header;
    uint32_t text_section;
    Bytes text, symbols, symbol_names;
    R600Object *object;
} Reader;

static void require(const Reader *reader, bool holds, const char *complaint) {
    if (!holds)
        fail(reader->context, SPRY_INVALID_INPUT, "object: %s", complaint);
}

static Bytes slice(const Reader *reader, Bytes whole, uint64_t offset, uint64_t size, const char *what) {
    if (offset > whole.size || size > whole.size - offset)
        fail(reader->context, SPRY_INVALID_INPUT, "object: %s is out of range", what);
    return (Bytes){whole.bytes + offset, (size_t)size};
}

static void copy_out(const Reader *reader, Bytes whole, uint64_t offset, void *copy, size_t size,
                     const char *what) {
    memcpy(copy, slice(reader, whole, offset, size, what).bytes, size);
}

static const char *string_in(const Reader *reader, Bytes strings, uint32_t offset) {
    require(reader, offset < strings.size && memchr(strings.bytes + offset, 0, strings.size - offset),
            "a name is out of range");
    return strings.bytes + offset;
}

/* ---- Sections ---- */

static ElfSection section_at(const Reader *reader, uint32_t index) {
    ElfSection section;
    require(reader, index < reader->header.section_count, "a section's number is out of range");
    copy_out(reader, reader->file, reader->header.sections_offset + (uint64_t)index * sizeof section,
             &section, sizeof section, "a section header");
    return section;
}

/* Section 0 stands for one that is absent, and is empty. */
static Bytes contents_of(const Reader *reader, uint32_t index) {
    const ElfSection section = index ? section_at(reader, index) : (ElfSection){0};
    return slice(reader, reader->file, section.offset, section.size, "a section");
}

static uint32_t find_section(const Reader *reader, const char *name) {
    const Bytes names = contents_of(reader, reader->header.names_section);
    for (uint32_t index = 1; index < reader->header.section_count; index++)
        if (strcmp(string_in(reader, names, section_at(reader, index).name), name) == 0)
            return index;
    return 0;
}

static void read_header(Reader *reader) {
    ElfHeader *const header = &reader->header;
    require(reader, r600_is_object(reader->file.bytes, reader->file.size), "it is not an ELF file");
    copy_out(reader, reader->file, 0, header, sizeof *header, "the ELF header");
    require(reader,
            memcmp(header->identity, ELF_IDENTITY, strlen(ELF_IDENTITY)) == 0 &&
                header->machine == ELF_AMDGPU,
            "it is not a 32-bit ELF file for an AMD GPU");
    require(reader, header->type == ELF_RELOCATABLE && header->section_size == sizeof(ElfSection),
            "it is not a relocatable file");
    reader->object->chip = r600_chip_with_flags(header->flags);
    if (!reader->object->chip)
        fail(reader->context, SPRY_UNSUPPORTED,
             "object: it is for chip 0x%X, and only %s (0x%X) is supported", header->flags, r600_cypress.name,
             r600_cypress.elf_flags);
}

static void read_text(Reader *reader) {
    reader->text_section = find_section(reader, TEXT_SECTION);
    require(reader, reader->text_section, "it has no " TEXT_SECTION);
    reader->text = contents_of(reader, reader->text_section);
    const uint32_t count = (uint32_t)((reader->text.size + 3) / 4);
    reader->object->text = (Words){NEW_ARRAY(reader->context, uint32_t, count), count, count};
    memcpy(reader->object->text.items, reader->text.bytes, reader->text.size);
}

/* ---- Symbols ---- */

static ElfSymbol symbol_at(const Reader *reader, uint32_t index) {
    ElfSymbol symbol;
    copy_out(reader, reader->symbols, (uint64_t)index * sizeof symbol, &symbol, sizeof symbol, "a symbol");
    return symbol;
}

/* A copy that is safe to print. */
static const char *name_of(const Reader *reader, ElfSymbol symbol) {
    enum { LONGEST_NAME = 4096 };
    const char *const name = string_in(reader, reader->symbol_names, symbol.name);
    require(reader, strlen(name) <= LONGEST_NAME, "a name is too long");
    return printable(reader->context, name);
}

static int compare_offsets(const void *left, const void *right) {
    const uint32_t first = ((const R600Kernel *)left)->offset;
    const uint32_t second = ((const R600Kernel *)right)->offset;
    return (first > second) - (first < second);
}

static void read_symbols(Reader *reader) {
    R600Object *const object = reader->object;
    const uint32_t table = find_section(reader, ".symtab");
    require(reader, table, "it has no symbols");
    reader->symbols = contents_of(reader, table);
    reader->symbol_names = contents_of(reader, section_at(reader, table).link);
    for (uint32_t index = 0; index < reader->symbols.size / sizeof(ElfSymbol); index++) {
        const ElfSymbol symbol = symbol_at(reader, index);
        const uint32_t type = symbol.info & SYMBOL_TYPE_MASK;
        if (symbol.section != reader->text_section || (type != SYMBOL_FUNCTION && type != SYMBOL_OBJECT))
            continue;
        slice(reader, reader->text, symbol.value, symbol.size, "a kernel or a constant");
        const char *const name = name_of(reader, symbol);
        if (type == SYMBOL_OBJECT)
            PUSH(reader->context, object->constants, (R600Constant){name, symbol.value, symbol.size});
        else
            PUSH(reader->context, object->kernels,
                 (R600Kernel){.name = name, .offset = symbol.value, .size = symbol.size});
    }
    if (object->kernels.count)
        qsort(object->kernels.items, object->kernels.count, sizeof(R600Kernel), compare_offsets);
}

static void read_configs(const Reader *reader) {
    const Bytes configs = contents_of(reader, find_section(reader, CONFIG_SECTION));
    require(reader, configs.size == reader->object->kernels.count * sizeof(ElfConfig),
            CONFIG_SECTION " does not have one entry for each kernel");
    uint32_t end = 0;
    for (uint32_t index = 0; index < reader->object->kernels.count; index++) {
        R600Kernel *const kernel = &reader->object->kernels.items[index];
        require(reader, kernel->offset % R600_KERNEL_ALIGNMENT == 0, "a kernel is not aligned to 256 bytes");
        require(reader, kernel->offset >= end, "two kernels overlap");
        end = kernel->offset + kernel->size;
        ElfConfig config;
        copy_out(reader, configs, index * sizeof config, &config, sizeof config, CONFIG_SECTION);
        require(reader,
                config.resources_register == REGISTER_RESOURCES && config.lds_register == REGISTER_LDS,
                CONFIG_SECTION " does not describe a compute kernel");
        kernel->gpr_count = config.gpr_count;
        kernel->stack_size = config.stack_size;
        kernel->lds_words = config.lds_words;
    }
}

static void apply_relocations(const Reader *reader) {
    const Bytes relocations = contents_of(reader, find_section(reader, ".rel" TEXT_SECTION));
    for (size_t offset = 0; offset < relocations.size; offset += sizeof(ElfRelocation)) {
        ElfRelocation relocation;
        copy_out(reader, relocations, offset, &relocation, sizeof relocation, "a relocation");
        slice(reader, reader->text, relocation.offset, sizeof(uint32_t), "a relocated word");
        require(reader, (relocation.info & UINT8_MAX) == RELOCATION_ABS32 && relocation.offset % 4 == 0,
                "a relocation is not an aligned R_AMDGPU_ABS32");
        const ElfSymbol symbol = symbol_at(reader, relocation.info >> 8);
        if (symbol.section != reader->text_section)
            fail(reader->context, SPRY_UNSUPPORTED,
                 "object: it refers to '%.100s', which is not in " TEXT_SECTION, name_of(reader, symbol));
        reader->object->text.items[relocation.offset / 4] += symbol.value;
        PUSH(reader->context, reader->object->relocations, relocation.offset);
    }
}

/* ---- Notes ---- */

static void require_place(const Reader *reader, uint32_t offset, uint32_t size) {
    require(reader, offset >= R600_ABI_ARGUMENTS && (uint64_t)offset + size <= R600_CONSTANT_BUFFER_BYTES,
            "a note puts an input outside its part of constant buffer 0");
}

static void read_inputs(const Reader *reader, R600Kernel *kernel, const ElfNote *note, Bytes inputs) {
    size_t offset = 0;
    for (uint32_t index = 0; index < note->argument_count; index++, offset += sizeof(R600Argument)) {
        R600Argument argument;
        copy_out(reader, inputs, offset, &argument, sizeof argument, "a note's argument");
        require(reader,
                argument.kind == R600_ARGUMENT_VALUE ||
                    (argument.kind <= R600_ARGUMENT_LOCAL && argument.size == 4),
                "a note has an unknown kind of argument");
        require_place(reader, argument.offset, argument.size);
        PUSH(reader->context, kernel->arguments, argument);
    }
    for (uint32_t index = 0; index < note->binding_count; index++, offset += sizeof(R600Binding)) {
        R600Binding binding;
        copy_out(reader, inputs, offset, &binding, sizeof binding, "a note's binding");
        require(reader, binding.constant_buffer < R600_CONSTANT_BUFFERS,
                "a note names an unknown constant buffer");
        if (binding.address_offset)
            require_place(reader, binding.address_offset, 4);
        if (binding.size_offset)
            require_place(reader, binding.size_offset, 4);
        PUSH(reader->context, kernel->bindings, binding);
    }
}

static void read_note(const Reader *reader, const ElfNote *note, Bytes inputs) {
    const R600Kernel key = {.offset = note->kernel_offset};
    R600Kernel *const kernel = reader->object->kernels.count
                                   ? bsearch(&key, reader->object->kernels.items,
                                             reader->object->kernels.count, sizeof key, compare_offsets)
                                   : NULL;
    if (!kernel || kernel->interface != R600_INTERFACE_LLVM)
        fail(reader->context, SPRY_INVALID_INPUT, "object: a note has no kernel of its own");
    require(reader, note->interface == R600_INTERFACE_KERNEL || note->interface == R600_INTERFACE_SHADER,
            "a note has an unknown interface");
    if (note->push_size)
        require_place(reader, note->push_offset, note->push_size);
    kernel->interface = (R600Interface)note->interface;
    memcpy(kernel->local_size, note->local_size, sizeof kernel->local_size);
    kernel->push_offset = note->push_offset;
    kernel->push_size = note->push_size;
    read_inputs(reader, kernel, note, inputs);
}

static void read_notes(const Reader *reader) {
    const Bytes notes = contents_of(reader, find_section(reader, NOTE_SECTION));
    for (size_t offset = 0; offset < notes.size;) {
        ElfNote note;
        copy_out(reader, notes, offset, &note, sizeof note, "a note");
        require(reader, note.type == NOTE_INTERFACE && memcmp(note.owner, NOTE_OWNER, sizeof NOTE_OWNER) == 0,
                NOTE_SECTION " holds an unknown note");
        const uint64_t inputs_size = (uint64_t)note.size + offsetof(ElfNote, kernel_offset) - sizeof note;
        const Bytes inputs = slice(reader, notes, offset + sizeof note, inputs_size, "a note");
        read_note(reader, &note, inputs);
        offset += sizeof note + inputs.size;
    }
}

/* LLVM's objects have none, nor do those of Spry 0.1.0. */
static void compare_checksum(const Reader *reader) {
    const uint32_t section = find_section(reader, CHECKSUM_SECTION);
    if (!section)
        return;
    const Bytes stored = contents_of(reader, section);
    const ElfChecksum computed = r600_checksum_note(reader->object);
    require(reader, stored.size == sizeof computed && memcmp(stored.bytes, &computed, sizeof computed) == 0,
            "it is damaged: its checksum does not match");
}

bool r600_is_object(const void *bytes, size_t size) {
    return size >= strlen(ELF_MAGIC) && memcmp(bytes, ELF_MAGIC, strlen(ELF_MAGIC)) == 0;
}

R600Object *r600_read_object(Context *context, const void *bytes, size_t size) {
    Reader reader = {.context = context, .file = {bytes, size}, .object = NEW(context, R600Object)};
    read_header(&reader);
    read_text(&reader);
    read_symbols(&reader);
    read_configs(&reader);
    apply_relocations(&reader);
    read_notes(&reader);
    compare_checksum(&reader);
    return reader.object;
}

const R600Kernel *r600_find_kernel(Context *context, const R600Object *object, const char *name) {
    if (!name && object->kernels.count == 1)
        return object->kernels.items;
    const char *const wanted = name ? printable(context, name) : "main";
    for (uint32_t index = 0; index < object->kernels.count; index++)
        if (strcmp(object->kernels.items[index].name, wanted) == 0)
            return &object->kernels.items[index];
    fail(context, SPRY_INVALID_OPTION, "object: none of its %u kernels is named '%.100s'",
         object->kernels.count, wanted);
}
