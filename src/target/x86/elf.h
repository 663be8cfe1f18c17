/* Wraps code in a relocatable ELF file. */
#ifndef SPRY_TARGET_X86_ELF_H
#define SPRY_TARGET_X86_ELF_H

#include "target/x86/assembler.h"

typedef struct {
    const char *name;
    uint32_t label;
} X86Symbol;

typedef struct {
    X86Symbol routine;         /* a local function, named for profilers */
    VECTOR(X86Symbol) exports; /* global functions */
    VECTOR(X86Symbol) imports; /* each label follows a displacement that is to reach the symbol's address */
} X86Elf;

/* Finishes the assembler, and returns the file. */
X86Bytes x86_write_elf(X86Assembler *assembler, const X86Elf *elf);

#endif
