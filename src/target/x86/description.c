/* What shared code is told about x86-64. */
#include "target/x86/abi.h"
#include "target/x86/opcodes.h"

#define X86_FACTS(enumerator, name, properties) {"x86." name, properties},
static const MirOpcodeFacts opcodes[] = {X86_OPCODES(X86_FACTS)};
#undef X86_FACTS

static const MirClassFacts classes[] = {{"ymm", X86_VECTOR_BYTES, 14}};

const MirTarget x86_target = {
    .name = "x86-64",
    .opcodes = opcodes,
    .opcode_count = sizeof opcodes / sizeof opcodes[0],
    .classes = classes,
    .class_count = sizeof classes / sizeof classes[0],
    .has_opcode =
        {
            [MIR_UDIV] = true,
            [MIR_SDIV] = true,
            [MIR_CALL] = true,
            [MIR_HALF_TO_FLOAT] = true,
            [MIR_FLOAT_TO_HALF] = true,
            [MIR_BALLOT] = true,
            [MIR_FIRST_LANE] = true,
            [MIR_SHUFFLE] = true,
            [MIR_IF_ACTIVE] = true,
        },
    .has_doubles = true,
    .has_regions = true,
    .subgroup_size = X86_LANES,
};
