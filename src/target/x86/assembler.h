/* Machine instructions to bytes, and to a listing that the GNU assembler takes. */
#ifndef SPRY_TARGET_X86_ASSEMBLER_H
#define SPRY_TARGET_X86_ASSEMBLER_H

#include "base/text.h"
#include "codegen/cpu/cpu.h"
#include "target/x86/forms.h"
#include "target/x86/opcodes.h"

typedef enum {
    X86_NO_OPERAND,
    X86_IN_REGISTER,
    X86_IN_MEMORY,
    X86_AT_LABEL, /* memory, relative to the instruction */
    X86_NUMBER
} X86OperandKind;

enum { X86_NO_REGISTER = 0xFF };

typedef struct {
    uint8_t kind;   /* X86OperandKind */
    uint8_t base;   /* or the register itself; with an index it may be X86_NO_REGISTER */
    uint8_t index;  /* or X86_NO_REGISTER */
    uint8_t scale;  /* 1, 2, 4 or 8 */
    int32_t number; /* or the displacement */
    uint32_t label;
} X86Operand;

typedef struct {
    X86Form form;
    bool is_wide;      /* an operand of the kind `n` has 64 bits */
    uint8_t condition; /* an X86Condition, for the forms that take one */
    X86Operand operands[X86_MOST_OPERANDS];
} X86Instruction;

typedef struct X86Mark X86Mark;

/* Zero all but the first two fields to begin. */
typedef struct {
    Context *context;
    Text *listing;  /* or NULL */
    CpuBytes bytes; /* without jumps and padding, whose sizes are not yet known */
    VECTOR(X86Mark) marks;
    uint32_t instruction_count;
    Words labels; /* after x86_finish, the offset of each */
} X86Assembler;

static inline X86Operand x86_register(uint32_t number) {
    return (X86Operand){.kind = X86_IN_REGISTER, .base = (uint8_t)number};
}
static inline X86Operand x86_number(int64_t number) {
    return (X86Operand){.kind = X86_NUMBER, .number = (int32_t)number};
}
static inline X86Operand x86_indexed(uint32_t base, uint32_t index, uint32_t scale, int64_t displacement) {
    return (X86Operand){X86_IN_MEMORY,  (uint8_t)base,         (uint8_t)index,
                        (uint8_t)scale, (int32_t)displacement, 0};
}
static inline X86Operand x86_memory(uint32_t base, int64_t displacement) {
    return x86_indexed(base, X86_NO_REGISTER, 1, displacement);
}
static inline X86Operand x86_at_label(uint32_t label, int64_t displacement) {
    return (X86Operand){.kind = X86_AT_LABEL, .number = (int32_t)displacement, .label = label};
}

/* Appends an instruction. Operands that do not fit the form are an internal error. */
void x86_assemble(X86Assembler *assembler, const X86Instruction *instruction);

/* Shorthands for it: with a choice of width, with 64 bits, and with 32 bits or no choice. */
#define X86_EMIT_SIZED(assembler, form, is_wide, ...) \
    x86_assemble(assembler, &(X86Instruction){form, is_wide, 0, {__VA_ARGS__}})
#define X86_EMIT_WIDE(assembler, form, ...) X86_EMIT_SIZED(assembler, form, true, __VA_ARGS__)
#define X86_EMIT(assembler, form, ...) X86_EMIT_SIZED(assembler, form, false, __VA_ARGS__)

/* Labels are numbered from 0, and each is placed once. */
uint32_t x86_new_label(X86Assembler *assembler);
void x86_place_label(X86Assembler *assembler, uint32_t label);

/* The shortest jump that reaches, on an X86Condition or X86_ALWAYS. */
enum { X86_ALWAYS = 16 };
void x86_jump_to_label(X86Assembler *assembler, uint32_t condition, uint32_t label);

/* Pads with instructions that do nothing, up to a multiple of a power of two of at most 64. */
void x86_align(X86Assembler *assembler, uint32_t bytes);

/* Appends data. */
void x86_append_words(X86Assembler *assembler, const uint32_t *words, uint32_t count);

/* The finished code, which runs at any address that is a multiple of 64. */
CpuBytes x86_finish(X86Assembler *assembler);

/* Appends an instruction's text, without indentation or a newline. */
void x86_print_instruction(Context *context, Text *text, const X86Instruction *instruction);

/* What follows "j", "set" or "cmov". */
const char *x86_condition_name(uint32_t condition);

#endif
