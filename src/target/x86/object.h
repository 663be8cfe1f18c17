/* Object files that a C program links and calls, and their headers. */
#ifndef SPRY_TARGET_X86_OBJECT_H
#define SPRY_TARGET_X86_OBJECT_H

#include "target/x86/encode.h"

typedef struct {
    const char *name; /* starts the symbols; what C does not allow in one becomes `_` */
    const MirInterface *interface;
    uint32_t dimensions;
} X86Launcher;

/* What the launching functions return. */
enum { X86_LAUNCHED, X86_UNFIT_ARGUMENT, X86_NO_MEMORY };

/* Adds the launching functions to an assembler that holds the routine, and returns an ELF file. */
X86Bytes x86_write_object(X86Assembler *assembler, const X86Routine *routine, const X86Launcher *launcher);

/* Appends their declarations, with the struct that they take. It has, in order: a pointer and a size for each
 * binding; a pointer to the push constants, if there are any; and for each argument of a kernel a pointer to
 * a value, a pointer and a size, or the size of local memory. */
void x86_write_header(Context *context, const X86Launcher *launcher, Text *text);

/* A name as C allows it, followed by `suffix`. */
const char *x86_symbol_name(Context *context, const char *name, const char *suffix);

#endif
