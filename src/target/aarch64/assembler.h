/* Machine instructions to bytes, and to a listing that the GNU assembler takes. */
#ifndef SPRY_TARGET_AARCH64_ASSEMBLER_H
#define SPRY_TARGET_AARCH64_ASSEMBLER_H

#include "codegen/cpu/cpu.h"
#include "target/aarch64/opcodes.h"

enum { A64_MOST_OPERANDS = 4, A64_INSTRUCTION_BYTES = 4, A64_LARGEST_NUMBER = 4095 };

typedef struct {
    A64Form form;
    bool is_wide; /* a register of the kind `r` has 64 bits */
    int32_t
        operands[A64_MOST_OPERANDS]; /* physical registers, numbers and labels, as the template has them */
} A64Instruction;

/* Zero all but the first field to begin. */
typedef struct {
    Context *context;
    VECTOR(A64Instruction) instructions;
    uint32_t label_count;
    uint32_t size; /* in bytes */
} A64Assembler;

typedef struct {
    uint32_t bits;
    const char *text;
} A64Encoding;

extern const A64Encoding a64_encodings[A64_FORM_COUNT];

/* Appends an instruction. Two accesses of neighbouring memory may become one of a pair. */
void a64_assemble(A64Assembler *assembler, A64Instruction instruction);

/* Shorthands for it: with a choice of width, with 64 bits, and with 32 bits or no choice. */
#define A64_EMIT_SIZED(assembler, form, is_wide, ...) \
    a64_assemble(assembler, (A64Instruction){form, is_wide, {__VA_ARGS__}})
#define A64_EMIT_WIDE(assembler, form, ...) A64_EMIT_SIZED(assembler, form, true, __VA_ARGS__)
#define A64_EMIT(assembler, form, ...) A64_EMIT_SIZED(assembler, form, false, __VA_ARGS__)

/* Labels are numbered from 0, and each is placed once. */
int32_t a64_new_label(A64Assembler *assembler);
void a64_place_label(A64Assembler *assembler, int32_t label);

/* Whether `and`, `orr` and `eor` can hold a number, which is signed if they are wide. */
bool a64_is_mask(int32_t number, bool is_wide);

/* These take as many instructions as their numbers need, and the last two may use A64_SCRATCH. */
void a64_move_number(A64Assembler *assembler, bool is_wide, int32_t result, int32_t number);
void a64_add_number(A64Assembler *assembler, bool is_wide, int32_t result, int32_t source, int32_t number);
void a64_access(A64Assembler *assembler, A64Opcode opcode, int32_t value, int32_t base, int32_t displacement);

/* Appends the code to `bytes`, and its text to `listing` unless that is NULL. An operand that does not fit
 * its field is an internal error. */
void a64_finish(const A64Assembler *assembler, CpuBytes *bytes, Text *listing);

/* Appends data likewise. */
void a64_append_words(Context *context, const uint32_t *words, uint32_t count, CpuBytes *bytes,
                      Text *listing);

#endif
