/* A kernel's words as control-flow instructions, clauses and bundles. This takes them apart and no more:
 * what breaks a hardware rule can still be listed. */
#ifndef SPRY_TARGET_R600_DECODE_H
#define SPRY_TARGET_R600_DECODE_H

#include "target/r600/isa.h"
#include "target/r600/object.h"

typedef struct {
    uint32_t address;
    uint32_t count;
    const R600Alu *instructions;
    const uint8_t *slots; /* where the hardware would send each instruction */
    uint32_t literal_count;
    const uint32_t *literals; /* within the object's text */
} R600DecodedBundle;

/* A control-flow instruction, and the clause that it runs. */
typedef struct {
    R600Control control; /* with the locks of an ALU_EXTENDED before it */
    VECTOR(R600DecodedBundle) bundles;
    const R600Fetch *fetches;
} R600Step;

typedef struct {
    const R600Object *object;
    const R600Kernel *kernel;
    VECTOR(R600Step) steps; /* by address, up to the first with the end bit */
    const char *flaw;       /* why the words cannot be taken apart, or NULL */
    uint32_t flaw_address;
} R600Decoded;

/* LLVM leaves functions that are not kernels unfinished, so a flaw does not make the object invalid. */
R600Decoded r600_decode_kernel(Context *context, const R600Object *object, const R600Kernel *kernel);

/* The word of its constant buffer that a source from the cache names. */
uint32_t r600_cache_word(const R600Control *clause, const R600Source *source);

#endif
