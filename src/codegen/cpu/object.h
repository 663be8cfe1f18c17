/* Object files that a C program links and calls, and their headers. */
#ifndef SPRY_CODEGEN_CPU_OBJECT_H
#define SPRY_CODEGEN_CPU_OBJECT_H

#include "codegen/cpu/cpu.h"

typedef struct {
    const CpuTarget *target;
    const char *name; /* starts the symbols; what C does not allow in one becomes `_` */
    const MirInterface *interface;
    uint32_t dimensions;
} CpuLauncher;

/* What the launching functions return. */
enum { CPU_LAUNCHED, CPU_UNFIT_ARGUMENT, CPU_NO_MEMORY, CPU_UNFIT_PROCESSOR };

/* An ELF file with the routine and the launching functions. */
CpuBytes cpu_write_object(Codegen *codegen, const CpuLauncher *launcher, const CpuRoutine *routine);

/* Appends their declarations, with the struct that they take. It has, in order: a pointer and a size for each
 * binding; a pointer to the push constants, if there are any; and for each argument of a kernel a pointer to
 * a value, a pointer and a size, or the size of local memory. */
void cpu_write_header(Context *context, const CpuLauncher *launcher, Text *text);

/* A name as C allows it, followed by `suffix`. */
const char *cpu_symbol_name(Context *context, const char *name, const char *suffix);

#endif
