/* A module: its global sections, its functions, and the facts that hold throughout it. */
#ifndef SPRY_IR_MODULE_H
#define SPRY_IR_MODULE_H

#include "ir/instruction.h"
#include "ir/value_table.h"

typedef struct {
    Instruction *definition; /* OpFunction */
    Instructions parameters;
    Instructions variables;
    Instruction *body; /* a block, or NULL for an import */
    bool is_entry_point;
    void *data; /* free for the running pass */
} Function;

typedef VECTOR(Function *) Functions;

/* What the capabilities, execution modes and decorations allow or demand. */
typedef struct {
    bool structured; /* Shader: the output needs merge instructions, and obeys their rules */
    bool kernel;
    bool physical_addressing;
    bool variable_pointers;
    bool variable_storage_buffer_pointers;
    bool int8, int16, float16; /* arithmetic, and not just storage */
    bool aliased_workgroup_memory;
    bool has_linkage; /* something has LinkageAttributes */
    bool has_id_decorations;
    bool has_float_modes; /* something has FPFastMathMode */
    bool has_relaxed_members;
    bool has_undefined_pointers;  /* that a pass has made */
    bool has_volatile;            /* something is Volatile or Coherent */
    bool has_copies_or_lifetimes; /* OpCopyMemory or OpLifetime*, that promotion has yet to look at */
    bool exact_floats;            /* Invariant, or a float control that asks for special values to be kept */
    bool custom_floats;           /* a rounding or denormal mode that differs from the host's */
} Features;

typedef struct {
    Context *context;
    uint32_t version;
    uint32_t generator;
    Features features;
    Instructions preamble;  /* all that comes before the types, except names and decorations */
    Instructions globals;   /* types, constants, variables and debug information, in order of definition */
    Instructions variables; /* the variables among the globals */
    Instructions trailer;   /* global instructions that follow a function */
    Functions functions;
    Instruction **input_ids; /* what each id of the input defines; annotations refer to these */
    ValueTable unique;       /* constants, and the types that are asked for by content */
    uint32_t next_order;
} Module;

/* An OpFunction has one operand more than in SPIR-V: its place in `functions`. */
enum { FUNCTION_CONTROL, FUNCTION_TYPE, FUNCTION_INDEX };
static inline Function *function_of(const Module *module, const Instruction *definition) {
    return module->functions.items[literal_at(definition, FUNCTION_INDEX)];
}

/* Fails unless SPIR-V can hold an instruction of so many operands. */
static inline void check_operand_count(const Module *module, uint32_t count) {
    if (count > MOST_OPERANDS)
        fail(module->context, SPRY_UNSUPPORTED, "module: an instruction needs over %d operands",
             MOST_OPERANDS);
}

/* Room for operands that are to take the place of an instruction's own. */
static inline Operand *new_operands(const Module *module, uint32_t count) {
    check_operand_count(module, count);
    return allocate(module->context, count * sizeof(Operand));
}

/* A new instruction, in no list, with EFFECT_CONTROL. The caller sets its operands. */
static ALWAYS_INLINE Instruction *new_instruction(Module *module, uint32_t opcode, Instruction *type,
                                                  uint32_t count) {
    check_operand_count(module, count);
    Instruction *const instruction = allocate(module->context, sizeof(Instruction) + count * sizeof(Operand));
    *instruction = (Instruction){.opcode = (uint16_t)opcode,
                                 .count = (uint16_t)count,
                                 .effect = EFFECT_CONTROL,
                                 .order = module->next_order++,
                                 .type = type,
                                 .operands = (Operand *)(instruction + 1)};
    return instruction;
}

/* Frees, where that is easy, an instruction that was made with `count` operands and has not been used. */
static inline void discard_instruction(const Module *module, Instruction *instruction, uint32_t count) {
    give_back(module->context, instruction, sizeof(Instruction) + count * sizeof(Operand));
}

/* A new instruction, in no list, with the operands, decorations and location of `original`. */
Instruction *copy_instruction(Module *module, const Instruction *original);

/* Gives an instruction one more operand. */
void append_operand(Module *module, Instruction *instruction, Operand operand);

/* The module's one global that equals `draft`, which is copied if there is none yet. */
Instruction *intern_global(Module *module, const Instruction *draft);

/* The decoration that each of the lowest flags of an instruction stands for. */
enum { DECORATION_FLAG_COUNT = 5 };
extern const uint32_t flag_decorations[DECORATION_FLAG_COUNT];

/* The operands that follow `decoration` on an instruction, or NULL if it lacks that decoration. */
const uint32_t *find_decoration(const Instruction *instruction, uint32_t decoration);
const uint32_t *find_member_decoration(const Instruction *type, uint32_t member, uint32_t decoration);

/* Whether two instructions differ in nothing but names and locations. */
bool same_instruction(const Instruction *left, const Instruction *right);

/* Copies the string that starts at operand `first`, cut to fit, and returns the operand after it. */
uint32_t string_at(const Instruction *instruction, uint32_t first, char *buffer, size_t size);

#endif
