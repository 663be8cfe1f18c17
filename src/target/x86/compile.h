/* The x86-64 back end. */
#ifndef SPRY_TARGET_X86_COMPILE_H
#define SPRY_TARGET_X86_COMPILE_H

#include "codegen/codegen.h"
#include "target/x86/encode.h"

/* Appends the code for a lowered function. It works on any machine. */
X86Routine x86_compile(Codegen *codegen, MirFunction *lowered, const MirInterface *interface,
                       X86Assembler *assembler);

#endif
