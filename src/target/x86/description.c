/* What shared code is told about x86-64. */
#include <stdio.h>

#include "target/x86/constants.h"
#include "target/x86/encode.h"
#include "target/x86/operands.h"
#include "target/x86/select.h"
#include "target/x86/x86.h"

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

const MirTarget x86_target = {
    .name = "x86-64",
    .opcodes = opcodes,
    .opcode_count = sizeof opcodes / sizeof opcodes[0],
    .classes = classes,
    .class_count = sizeof classes / sizeof classes[0],
    .costs = &cpu_costs,
    .has_opcode = CPU_OPTIONAL_OPCODES,
    .has_doubles = true,
    .has_long_integers = true,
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

// clang-format off
/* Somewhat more vectors may be live than there are registers: a spill slot is a cheap operand. */
#define X86_CPU(encoder) { \
    .mir = &x86_target, \
    .simd = {.lanes = X86_LANES, .keeps_order = true, \
             .has_opcode = {[SIMD_VGATHER] = true, [SIMD_VSTORE_MASKED] = true, [SIMD_VFMUL_SUB] = true, \
                            [SIMD_VDMUL_SUB] = true, [SIMD_VFNE] = true, [SIMD_VDNE] = true, \
                            [SIMD_VMIXED_BYTE_PRODUCTS] = true, [SIMD_VPAIR_PRODUCTS] = true}, \
             .most_parts = 8, .most_instructions = 1200, .most_live_vectors = 32}, \
    .registers = &x86_registers, \
    .physicals = {[SIMD_WORKER] = X86_WORKER, [SIMD_FRAME] = X86_FRAME}, \
    .direct = x86_direct, \
    .conditions = {X86_EQUAL, X86_NOT_EQUAL, X86_BELOW, X86_ABOVE_EQUAL, X86_BELOW_EQUAL, X86_ABOVE, \
                   X86_LESS, X86_GREATER_EQUAL, X86_LESS_EQUAL, X86_GREATER}, \
    .select = x86_select, \
    .encode = (encoder), \
    .float_control = 0x1F80, \
    .elf_machine = 62, \
    .requirements = "x86-64 with AVX2, FMA, F16C, BMI1 and BMI2"}
// clang-format on

const CpuTarget x86_cpu = X86_CPU(x86_encode);
const CpuTarget x86_windows_cpu = X86_CPU(x86_encode_for_windows);
