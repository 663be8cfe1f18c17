/* The parts of ELF32 that the reader and the writer of objects share. Like the rest of Spry, they take the
 * host to be little-endian. */
#ifndef SPRY_TARGET_R600_OBJECT_ELF_H
#define SPRY_TARGET_R600_OBJECT_ELF_H

#include "target/r600/object.h"

#define ELF_MAGIC "\177ELF"
#define ELF_IDENTITY ELF_MAGIC "\1\1\1" /* 32 bits, little-endian, version 1 */
#define TEXT_SECTION ".text"
#define CONFIG_SECTION ".AMDGPU.config"
#define NOTE_SECTION ".note.spry"
#define CHECKSUM_SECTION ".note.spry.checksum"
#define NOTE_OWNER "Spry"

enum { ELF_RELOCATABLE = 1, ELF_AMDGPU = 224, RELOCATION_ABS32 = 6, NOTE_INTERFACE = 1, NOTE_CHECKSUM = 2 };
enum {
    SECTION_BITS = 1,
    SECTION_SYMBOLS = 2,
    SECTION_STRINGS = 3,
    SECTION_NOTE = 7,
    SECTION_RELOCATIONS = 9
};
enum { SECTION_ALLOCATED = 2, SECTION_EXECUTABLE = 4, SECTION_INFO_IS_LINK = 0x40 };
enum {
    SYMBOL_OBJECT = 1,
    SYMBOL_FUNCTION = 2,
    SYMBOL_SECTION = 3,
    SYMBOL_TYPE_MASK = 15,
    SYMBOL_GLOBAL = 16
};
enum { REGISTER_RESOURCES = 0x288D4, REGISTER_SHADER_CONTROL = 0x2880C, REGISTER_LDS = 0x288E8 };

typedef struct {
    char identity[16];
    uint16_t type, machine;
    uint32_t version, entry, segments_offset, sections_offset, flags;
    uint16_t size, segment_size, segment_count, section_size, section_count, names_section;
} ElfHeader;

typedef struct {
    uint32_t name, type, flags, address, offset, size, link, info, alignment, entry_size;
} ElfSection;

typedef struct {
    uint32_t name, value, size;
    uint8_t info, other;
    uint16_t section;
} ElfSymbol;

typedef struct {
    uint32_t offset;
    uint32_t info; /* the symbol, above a byte of type */
} ElfRelocation;

/* One kernel's part of .AMDGPU.config. */
typedef struct {
    uint32_t resources_register;
    uint8_t gpr_count, stack_size;
    uint16_t other_resources;
    uint32_t control_register, control;
    uint32_t lds_register, lds_words;
} ElfConfig;

/* One kernel's note. Its arguments and then its bindings follow, as object.h declares them. */
typedef struct {
    uint32_t owner_size, size, type;
    char owner[8];
    uint32_t kernel_offset, interface;
    uint32_t local_size[3];
    uint32_t push_offset, push_size;
    uint32_t argument_count, binding_count;
} ElfNote;

typedef struct {
    uint32_t owner_size, size, type;
    char owner[8];
    uint32_t checksum;
} ElfChecksum;

/* All of CHECKSUM_SECTION. It covers what is read from the file and not the file's bytes, so that tools may
 * rearrange those. Stored objects depend on it: docs/evergreen.md defines it. */
ElfChecksum r600_checksum_note(const R600Object *object);

#endif
