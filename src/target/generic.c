/* What shared code is told about the generic machine. */
#include "target/generic.h"

#include <stdio.h>

enum { REGISTERS = 16 };

static void name_physical(uint32_t number, char name[MIR_LONGEST_PHYSICAL_NAME]) {
    snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "r%u", number);
}

const MirTarget generic_target = {
    .name = "generic",
    .physical_count = REGISTERS,
    .name_physical = name_physical,
    .modifiers = {"neg", "abs"},
    .general_registers = REGISTERS,
    .has_scalar_views = true,
    .low_parts = {[MIR_B16] = 8, [MIR_B32] = 8 | 16, [MIR_B64] = 8 | 16 | 32},
    .has_extending_loads = true,
};
