/* The selector and the encoder, as CpuTarget describes them, and what the encoder's two halves share. */
#ifndef SPRY_TARGET_AARCH64_ENCODER_H
#define SPRY_TARGET_AARCH64_ENCODER_H

#include "target/aarch64/assembler.h"

extern const uint16_t a64_direct[SIMD_AFTER_LAST_OPCODE];
void a64_select(SimdBuilder *out, const MirInstruction *instruction);
CpuCode a64_encode(const CpuEncoding *encoding);

typedef struct {
    A64Assembler *assembler; /* a block's label is its id */
    const CpuEncoding *encoding;
    CpuCode code;
    Registers saved;
    bool is_long; /* a conditional branch may not reach */
} A64Encoder;

/* calls.c: the way in, and the instructions that leave a lane group or the function. False for any other. */
void a64_enter(A64Encoder *encoder);
bool a64_encode_transfer(A64Encoder *encoder, const MirInstruction *instruction);

#endif
