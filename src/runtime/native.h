/* What the files of the native engine share. */
#ifndef SPRY_RUNTIME_NATIVE_H
#define SPRY_RUNTIME_NATIVE_H

#include "runtime/kernel.h"

/* A wide load may read so far past the end of what is Spry's own. */
enum { REGION_PADDING = SIMD_CACHE_LINE };

/* What a kernel keeps of a CpuRoutine and its MirInterface. */
typedef struct {
    void (*run_workgroup)(SimdWorker *worker);
    void (*const *imports)(void);
    spry_memory tables;
    uint32_t local_size[3];
    uint32_t arguments_size, shared_size, private_size;
    uint64_t frames_size;
    MirTiling tiling;
    bool has_short_pointers;
    bool notes_large_mappings; /* in SimdWorker.has_met_large_mapping */
} NativeCode;

typedef VECTOR(SimdRegion) Regions;

/* Every region of a run but the mappings, as codegen/interface.h numbers them. The shared and the private one
 * have their sizes, but no memory: each thread needs its own. Fails at what is missing or does not fit. */
Regions gather_regions(const Run *run);

/* Runs every workgroup. Whatever fails does so before any has run, but for an access to a large mapping. */
void run_natively(Run *run);

#endif
