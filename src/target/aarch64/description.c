/* What shared code is told about AArch64. */
#include <stdio.h>

#include "target/aarch64/aarch64.h"
#include "target/aarch64/encoder.h"

// clang-format off
#define A64_FACTS(enumerator, name, properties, ...) {"a64." name, properties},
#define A64_OTHER_FACTS(enumerator, name, properties) {"a64." name, properties},
static const MirOpcodeFacts opcodes[] = {A64_DIRECT_FORMS(A64_FACTS) A64_ACCESSES(A64_FACTS) A64_OTHER_OPCODES(A64_OTHER_FACTS)};

#define A64_DIRECT_SHAPE(enumerator, ...) [A64_##enumerator] = {A64_FORM_##enumerator, 0},
#define A64_ACCESS_SHAPE(enumerator, name, properties, bits, start, end, kind, size, shift) \
    [A64_##enumerator] = {A64_FORM_##enumerator, 1 << (shift)},
const A64Shape a64_shapes[A64_AFTER_LAST_OPCODE] = {A64_DIRECT_FORMS(A64_DIRECT_SHAPE) A64_ACCESSES(A64_ACCESS_SHAPE)};

#define A64_CONSTRAINTS(enumerator, name, properties, tied, ...) \
    [A64_##enumerator] = {.tied_sources = (tied), .is_early = (tied) != 0, \
                          .is_constant = A64_##enumerator == A64_VZERO || A64_##enumerator == A64_VONES},
static const Constraints constraints[A64_AFTER_LAST_OPCODE] = {
    A64_DIRECT_FORMS(A64_CONSTRAINTS)
    [MIR_CONSTANT] = {.is_constant = true}, [MIR_COPY] = {.memory_sources = 1, .tied_sources = 1},
    [A64_SELECT] = {.tied_sources = 7},
    [A64_ATOMIC_ADD] = {.is_early = true}, [A64_ATOMIC_SWAP] = {.is_early = true}, [A64_ATOMIC_COMPARE] = {.is_early = true},
    [A64_BARRIER] = {.clobbers = ALL_REGISTERS}, [A64_CALL] = {.clobbers = ALL_REGISTERS},
    [A64_INVOKE] = {.clobbers = ALL_REGISTERS},
};
// clang-format on

#define GENERAL ((REGISTER_BIT(A64_SCRATCH) - 1) | (REGISTER_BIT(A64_POOL) - REGISTER_BIT(A64_FIRST_KEPT)))

const RegisterFile a64_registers = {
    {{GENERAL, sizeof(uint64_t)}, {ALL_REGISTERS << A64_V0, A64_VECTOR_BYTES}}, constraints};

static const MirClassFacts classes[] = {{"q", A64_VECTOR_BYTES, A64_BANK_SIZE}};

static void name_physical(uint32_t number, char name[MIR_LONGEST_PHYSICAL_NAME]) {
    snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "%c%u", number < A64_V0 ? 'x' : 'v', number % A64_BANK_SIZE);
}

/* Whatever writes 32 bits of a general register clears the rest. */
static bool clears_above(const MirInstruction *instruction) {
    (void)instruction;
    return true;
}

const MirTarget aarch64_target = {
    .name = "aarch64",
    .opcodes = opcodes,
    .opcode_count = COUNT_OF(opcodes),
    .classes = classes,
    .class_count = COUNT_OF(classes),
    .costs = &cpu_costs,
    .has_opcode = CPU_OPTIONAL_OPCODES,
    .has_doubles = true,
    .has_long_integers = true,
    .has_regions = true,
    .subgroup_size = 2 * A64_LANES,
    .physical_count = A64_REGISTER_COUNT,
    .name_physical = name_physical,
    .general_registers = A64_SCRATCH + A64_POOL - A64_FIRST_KEPT,
    .low_parts = {[MIR_B32] = 8 | 16, [MIR_B64] = 32},
    .has_extending_loads = true,
    .clears_above = clears_above,
};

const CpuTarget aarch64_cpu = {
    .mir = &aarch64_target,
    .simd = {.lanes = A64_LANES,
             .has_opcode = {[SIMD_VLANE] = true,
                            [SIMD_VINSERT] = true,
                            [SIMD_VNOT] = true,
                            [SIMD_VUGT] = true,
                            [SIMD_VSIGNED_BYTE_PRODUCTS] = true,
                            [SIMD_VSUM_PAIR] = true,
                            [SIMD_VFMUL_ADD_LANE] = true,
                            [SIMD_VFNEG] = true,
                            [SIMD_VDNEG] = true,
                            [SIMD_VFABS] = true,
                            [SIMD_VDABS] = true,
                            [SIMD_VUNSIGNED_TO_FLOAT] = true},
             .most_parts = 8,
             .most_instructions = 2400,
             .most_live_vectors = 40},
    .registers = &a64_registers,
    .physicals = {[SIMD_WORKER] = A64_WORKER, [SIMD_FRAME] = A64_FRAME},
    .direct = a64_direct,
    .conditions = {A64_EQ, A64_NE, A64_LO, A64_HS, A64_LS, A64_HI, A64_LT, A64_GE, A64_LE, A64_GT},
    .select = a64_select,
    .selects_repeats = true,
    .encode = a64_encode,
    .float_control = 0,
    .elf_machine = 183,
    .requirements = "AArch64 with NEON",
};
