/* What the two halves of the writer share. While a module is written, `number` is an instruction's new id. */
#ifndef SPRY_IR_WRITER_H
#define SPRY_IR_WRITER_H

#include "ir/descriptor.h"
#include "ir/write.h"

typedef struct {
    Module *module;
    Context *context; /* scratch */
    Words code;       /* the section being written */
    Words names;
    Words decorations;
    VECTOR(const Annotation *) annotations; /* of one instruction, to be written oldest first */
    Instructions wanted;                    /* globals that have an id */
    uint32_t next_id;
    Location location; /* in force at the end of `code` */
} Writer;

/* The id of an instruction. A global gets one, and is thereby wanted, when first asked. */
uint32_t want(Writer *writer, Instruction *global);
static ALWAYS_INLINE uint32_t id_of(Writer *writer, Instruction *instruction) {
    return LIKELY(instruction->number) ? instruction->number : want(writer, instruction);
}

/* Appends an instruction of `count` words after the first to a section, and returns those for filling. */
static inline uint32_t *append_words(Writer *writer, Words *section, uint32_t opcode, uint32_t count) {
    if (count >= UINT16_MAX)
        fail(writer->context, SPRY_UNSUPPORTED, "module: an instruction would be too long for SPIR-V");
    RESERVE(writer->context, *section, count + 1);
    uint32_t *const words = section->items + section->count;
    section->count += count + 1;
    words[0] = (count + 1) << 16 | opcode;
    return words + 1;
}

/* SPIR-V wants an image or a sampler to be loaded, and joined with the other, in the block that uses it. So
 * such an instruction is written again in each of those, unless legalize gives it FLAG_MARKED as a phi's
 * argument. */
static inline bool is_written_with_users(const Instruction *value) {
    return value->type && is_image_or_sampler(value->type) &&
           (value->opcode == OpLoad ? storage_class(value_at(value, 0)->type) == StorageClassUniformConstant
                                    : has_trait(value->opcode, FOLLOWS_HANDLE));
}

/* Writes the names and decorations of an instruction that has its id. */
void write_annotations(Writer *writer, const Instruction *instruction);

/* Appends an instruction to `code`, and writes its annotations. A local one gets a new id. */
void write_instruction(Writer *writer, Instruction *instruction);

/* Appends a construct, or a shuffle of mixed lengths, as inserts. False if it wrote nothing. */
bool write_by_members(Writer *writer, Instruction *instruction);

/* Puts a location in force: all of it, or outside blocks its OpLine alone. NULL is no location. */
void write_location(Writer *writer, const Location *location, bool in_block);

/* Appends a legalized function to `code`. */
void write_function(Writer *writer, const Function *function);

#endif
