/* From allocated machine IR to machine instructions. */
#ifndef SPRY_TARGET_X86_ENCODE_H
#define SPRY_TARGET_X86_ENCODE_H

#include "codegen/interface.h"
#include "target/x86/assembler.h"

/* What the final code holds. */
typedef enum {
    X86_COUNT_INSTRUCTIONS,
    X86_COUNT_MOVES, /* from register to register, with those that two-address forms need */
    X86_COUNT_SPILLS,
    X86_COUNT_RELOADS, /* whether by themselves or as an operand */
    X86_COUNT_CONSTANT_LOADS,
    X86_COUNT_EXTENSIONS,
    X86_COUNTER_COUNT
} X86Counter;

const char *x86_counter_name(X86Counter counter);

/* The function `run_workgroup` of abi.h. */
typedef struct {
    uint32_t label;        /* of its first instruction */
    uint32_t frame_size;   /* a multiple of 64 */
    uint32_t frame_count;  /* that the worker must have */
    uint32_t private_size; /* of MIR_REGION_PRIVATE, for whole lane groups */
    uint64_t counters[X86_COUNTER_COUNT];
} X86Routine;

/* Appends the function, and after it its pool of constants. A lane group has `lanes` invocations. */
X86Routine x86_encode(X86Assembler *assembler, const MirFunction *function, const MirInterface *interface,
                      uint32_t lanes);

/* Save and restore the registers that a C caller keeps, leaving the stack aligned for a call. */
void x86_enter(X86Assembler *assembler);
void x86_leave(X86Assembler *assembler);

#endif
