/* What shared code is told about x86-64. */
#include <stdio.h>

#include "analysis/cost.h"
#include "target/x86/abi.h"
#include "target/x86/constants.h"
#include "target/x86/opcodes.h"

#define X86_FACTS(enumerator, name, properties) {"x86." name, properties},
static const MirOpcodeFacts opcodes[] = {X86_OPCODES(X86_FACTS)};
#undef X86_FACTS

static const MirClassFacts classes[] = {{"ymm", X86_VECTOR_BYTES, X86_BANK_SIZE}};

static void name_physical(uint32_t number, char name[MIR_LONGEST_PHYSICAL_NAME]) {
    static const char names[][4] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"};
    if (number < X86_R8)
        snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "%s", names[number]);
    else
        snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "%s%u", x86_is_vector(number) ? "ymm" : "r",
                 number % X86_BANK_SIZE);
}

/* Whatever writes 32 bits of a general register clears the rest. */
static bool clears_above(const MirInstruction *instruction) {
    return instruction->opcode != X86_CMPXCHG;
}

static uint32_t extending_load(const MirInstruction *load, bool is_signed) {
    switch (load->opcode) {
    case X86_LOAD8:
    case X86_LOAD16: return load->opcode;
    case X86_LOAD8_SIGNED:
    case X86_LOAD16_SIGNED: return is_signed ? load->opcode : 0;
    case X86_LOAD32: return is_signed ? 0 : X86_LOAD32;
    default: return 0;
    }
}

/* The phis of a divergent branch are blends anyway. */
static const Costs costs = {.work = {[WORK_SIMPLE] = 1,
                                     [WORK_LOGIC] = 1,
                                     [WORK_MULTIPLY] = 1,
                                     [WORK_RECIPROCAL] = 2,
                                     [WORK_DIVIDE] = 2,
                                     [WORK_ACCESS] = 1,
                                     [WORK_SAMPLE] = COST_OF_SAMPLE},
                            .divergent_arm = 8,
                            .uniform_arm = 4,
                            .joins_conditions = true};

const MirTarget x86_target = {
    .name = "x86-64",
    .opcodes = opcodes,
    .opcode_count = sizeof opcodes / sizeof opcodes[0],
    .classes = classes,
    .class_count = sizeof classes / sizeof classes[0],
    .costs = &costs,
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
    .physical_count = X86_REGISTER_COUNT,
    .name_physical = name_physical,
    .general_registers = X86_BANK_SIZE - 3, /* not the stack pointer, X86_WORKER or X86_FRAME */
    .low_parts = {[MIR_B32] = 8 | 16, [MIR_B64] = 32},
    .has_extending_loads = true,
    .clears_above = clears_above,
    .extending_load = extending_load,
    .constant_rules = &x86_constant_rules,
};
