/* Wraps code in a relocatable ELF file. */
#ifndef SPRY_CODEGEN_CPU_ELF_H
#define SPRY_CODEGEN_CPU_ELF_H

#include "codegen/cpu/cpu.h"

typedef struct {
    const char *name;
    const CpuCode *code; /* or NULL for a word of writable memory, which starts as zero */
    bool is_global;
} CpuSymbol;

/* The file that defines these symbols, the global ones last. Any other that their code names is imported. */
CpuBytes cpu_write_elf(Context *context, uint32_t machine, const CpuSymbol *symbols, uint32_t count);

#endif
