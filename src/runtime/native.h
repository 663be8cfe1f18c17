/* Running compiled code on this machine's processors. */
#ifndef SPRY_RUNTIME_NATIVE_H
#define SPRY_RUNTIME_NATIVE_H

#include "interp/interpreter.h"
#include "runtime/pages.h"
#include "runtime/pool.h"
#include "target/host.h"

typedef struct {
    Pages pages;
    CpuRoutine routine;
    const MirInterface *interface;
} NativeCode;

/* Runs every workgroup, on at most so many threads. Whatever fails does so before any has run. */
void run_natively(Context *context, const NativeCode *code, const Launch *launch, Pool **pool,
                  uint32_t threads);

#endif
