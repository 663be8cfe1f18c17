/* What Khronos's grammar says about each instruction. */
#ifndef SPRY_SPIRV_GRAMMAR_H
#define SPRY_SPIRV_GRAMMAR_H

#include <stdbool.h>
#include <stdint.h>

#include "spirv/generated/enums.h"

enum { SPIRV_MAGIC = 0x07230203, SPIRV_HEADER_WORDS = 5, ANY_NUMBER = 255 };

/* A module's version word. */
#define SPIRV_VERSION(major, minor) ((uint32_t)(major) << 16 | (uint32_t)(minor) << 8)

typedef enum {
    OPCODE_HAS_TYPE = 1,
    OPCODE_HAS_RESULT = 2,
    OPCODE_IS_SIMPLE = 4, /* its operands are `leading_ids` ids, then only numbers and plain enumerants */
    OPCODE_IS_TYPE = 8,   /* its name starts with OpType */
    OPCODE_EXISTS = 16
} OpcodeFlag;

/* Here an operand is one word after the type and the result. */
typedef struct {
    uint8_t flags;
    uint8_t fewest_operands;
    uint8_t most_operands; /* or ANY_NUMBER */
    uint8_t leading_ids;   /* or ANY_NUMBER */
} OpcodeInfo;

typedef enum {
    GRAMMAR_MATCHES,
    GRAMMAR_UNKNOWN,
    GRAMMAR_MALFORMED,
    GRAMMAR_SWALLOWS /* unknown, and what the grammar lacks reads as the first word of an instruction */
} GrammarMatch;

/* The parts of grammar_opcode: nearly every instruction has a low opcode. */
enum { CORE_OPCODE_COUNT = 448 };
extern const OpcodeInfo core_opcode_infos[CORE_OPCODE_COUNT];
const OpcodeInfo *look_up_opcode(uint32_t opcode);

/* NULL for an opcode that the grammar lacks. Takes constant time. */
static inline const OpcodeInfo *grammar_opcode(uint32_t opcode) {
    return opcode < CORE_OPCODE_COUNT && core_opcode_infos[opcode].flags ? &core_opcode_infos[opcode]
                                                                         : look_up_opcode(opcode);
}

/* Such as "OpIAdd"; NULL for an opcode that the grammar lacks. */
const char *grammar_opcode_name(uint32_t opcode);

/* The set that an OpExtInstImport names. Sets without a grammar are SET_OTHER_NON_SEMANTIC or SET_UNKNOWN. */
ExtendedSet grammar_extended_set(const char *name);

/* Sets `is_id[i]` for each of an instruction's operands. `set` matters to OpExtInst alone. OpSwitch is
 * taken to have 32-bit cases. GRAMMAR_UNKNOWN means that an enumerant or extended instruction which the
 * grammar lacks hides which of the following operands are ids. */
GrammarMatch grammar_find_ids(uint32_t opcode, ExtendedSet set, const uint32_t *operands, uint32_t count,
                              bool *is_id);

#endif
