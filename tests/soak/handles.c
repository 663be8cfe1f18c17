/* A rule of SPIR-V (2.16.1) that spirv-val does not check: a loaded image or sampler stays in its block. */
#include "judges.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOUND_WORD = 3, HEADER_WORDS = 5, IS_HANDLE_TYPE = 1 };

/* Of the instructions that generated programs can come to have: how many operands, after the result, may be
 * handles. */
static uint32_t handle_operands(uint32_t opcode, uint32_t length) {
    switch (opcode) {
    case OpImage:
    case OpImageFetch:
    case OpImageSampleExplicitLod:
    case OpCopyObject: return 1;
    case OpSampledImage:
    case OpSelect:
    case OpPhi: return length - 3;
    default: return 0;
    }
}

bool keeps_handles_in_blocks(Binary binary, char message[MESSAGE_SIZE]) {
    /* For each id: IS_HANDLE_TYPE, the place of the block that a handle must stay in, or 0. */
    size_t *const homes = calloc(binary.words[BOUND_WORD], sizeof *homes);
    if (!homes)
        abort();
    uint32_t stray = 0;
    for (size_t at = HEADER_WORDS, block = 0; at < binary.count && !stray; at += binary.words[at] >> 16) {
        const uint32_t *const words = binary.words + at, opcode = words[0] & 0xffff;
        for (uint32_t index = 3; index < 3 + handle_operands(opcode, words[0] >> 16); index++)
            if (homes[words[index]] && homes[words[index]] != block)
                stray = words[index];
        if (opcode == OpLabel)
            block = at;
        else if (opcode == OpTypeImage || opcode == OpTypeSampler || opcode == OpTypeSampledImage)
            homes[words[1]] = IS_HANDLE_TYPE;
        else if ((opcode == OpLoad || opcode == OpSampledImage || opcode == OpCopyObject) && homes[words[1]])
            homes[words[2]] = block;
    }
    free(homes);
    if (stray)
        snprintf(message, MESSAGE_SIZE, "%%%" PRIu32 ", an image or a sampler, is used outside its block",
                 stray);
    return !stray;
}
