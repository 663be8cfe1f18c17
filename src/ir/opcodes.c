#include "ir/opcodes.h"

#define FIELDS(kind, effect, work, traits) \
    { KIND_##kind, EFFECT_##effect, WORK_##work, traits }

const OpcodeRow core_opcode_rows[CORE_OPCODE_COUNT] = {
#define ROW(opcode, ...) [opcode] = FIELDS(__VA_ARGS__),
#define EXT(...)
#include "ir/opcode_rows.inc"
#undef ROW
#undef EXT
};

OpcodeRow look_up_row(uint32_t opcode) {
    switch (opcode) {
#define ROW(...)
#define EXT(opcode, ...) \
    case opcode:         \
        return (OpcodeRow)FIELDS(__VA_ARGS__);
#include "ir/opcode_rows.inc" // NOLINT(bugprone-branch-clone): rows may be alike
    default: return (OpcodeRow){0};
    }
}
