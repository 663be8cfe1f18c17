/* What the two halves of the encoder share. */
#ifndef SPRY_TARGET_X86_ENCODER_H
#define SPRY_TARGET_X86_ENCODER_H

#include "codegen/cpu/cpu.h"
#include "target/x86/assembler.h"

typedef struct {
    uint8_t arguments[SIMD_ARGUMENTS]; /* on Windows only the first four, and no launcher is made for it */
    Registers kept;                    /* for the caller; of a vector, only its low half */
    uint32_t shadow_bytes;             /* above the return address, which a callee may use */
} X86Convention;

typedef struct {
    X86Assembler *assembler;
    const CpuEncoding *encoding;
    const X86Convention *convention;
    CpuCode code;        /* until it is finished, each reference has a label for an offset */
    uint32_t pool_label; /* a block's is its id */
    Registers saved;
} X86Encoder;

/* calls.c: the way in, and the instructions that leave a lane group or the function. False for any other. */
void x86_enter(X86Encoder *encoder);
bool x86_encode_transfer(X86Encoder *encoder, const MirInstruction *instruction);

#endif
