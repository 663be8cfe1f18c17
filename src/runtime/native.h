/* Running x86-64 code on this machine's processors. */
#ifndef SPRY_RUNTIME_NATIVE_H
#define SPRY_RUNTIME_NATIVE_H

#include "interp/interpreter.h"
#include "runtime/pages.h"
#include "runtime/pool.h"
#include "target/x86/encode.h"

typedef struct {
    Pages pages;
    uint32_t entry; /* the routine's offset in them */
    X86Routine routine;
    const MirInterface *interface;
} NativeCode;

/* Whether the processor and the system have AVX2, FMA, F16C, BMI1 and BMI2. */
bool can_run_natively(void);

/* Runs every workgroup, on at most so many threads. Whatever fails does so before any has run. */
void run_natively(Context *context, const NativeCode *code, const Launch *launch, Pool **pool,
                  uint32_t threads);

#endif
