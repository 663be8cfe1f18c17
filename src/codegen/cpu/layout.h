/* The last say on jumps, which every encoder leaves to this code. */
#ifndef SPRY_CODEGEN_CPU_LAYOUT_H
#define SPRY_CODEGEN_CPU_LAYOUT_H

#include "codegen/cpu/cpu.h"

/* What an encoder does. Blocks go by their ids. */
typedef struct {
    const RegisterFile *registers;
    void (*start_block)(void *encoder, uint32_t block);
    void (*encode)(void *encoder, const MirInstruction *instruction); /* any but those below */
    void (*jump)(void *encoder, uint32_t block);
    /* Jumps if a terminator would take its first label, or with `is_negated` its second. */
    void (*branch)(void *encoder, const MirInstruction *terminator, bool is_negated, uint32_t block);
} CpuWriter;

/* Hands an allocated function to an encoder, without what does nothing, and adds to the counters all but the
 * instructions and the moves. */
void cpu_write_blocks(const MirFunction *function, const CpuWriter *writer, void *encoder,
                      uint64_t *counters);

/* The registers that an allocated function may write. */
Registers cpu_written_registers(const MirFunction *function, const RegisterFile *file);

#endif
