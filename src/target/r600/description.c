/* What shared code is told about Evergreen, and the questions that machine.h answers. */
#include <stdio.h>

#include "analysis/cost.h"
#include "target/r600/constants.h"
#include "target/r600/isa.h"
#include "target/r600/machine.h"

#define HAS_EFFECT(opcode) ((opcode) >= R600_PRED_SETE && (opcode) <= R600_GROUP_BARRIER)
#define ALU(opcode, name) [opcode] = {name, HAS_EFFECT(opcode) ? MIR_WRITES : MIR_PURE}
#define OP2(name, number, sources, slots) ALU(R600_##name, #name)
#define OP3(name, number, slots) ALU(R600_##name, #name)
#define LDS(name, number, sources) [R600_LDS_##name] = {"LDS_" #name, MIR_WRITES}
#define LDS_RET(name, number, sources) \
    [R600_LDS_##name##_RET] = {"LDS_" #name "_RET", (sources) == 1 ? MIR_READS : MIR_WRITES}
#define CF(name, number, format) [R600_CF_##name] = {"CF_" #name, MIR_WRITES}
#define RAT(name, number) [R600_RAT_##name] = {"RAT_" #name, MIR_WRITES}
#define RAT_RTN(name, number) [R600_RAT_##name##_RTN] = {"RAT_" #name "_RTN", MIR_WRITES}

static const MirOpcodeFacts opcodes[R600_MIR_OPCODE_COUNT] = {
    [R600_UNKNOWN] = {"UNKNOWN", MIR_WRITES},
#include "target/r600/evergreen_opcodes.inc"
    [R600_VTX_FETCH] = {"FETCH", MIR_READS},
    [R600_CUBE_OF] = {"cube", MIR_PURE},
    [R600_INPUT] = {"input", MIR_READS},
    [R600_PRIVATE_LOAD] = {"private_load", MIR_READS},
    [R600_PRIVATE_STORE] = {"private_store", MIR_WRITES},
    [R600_NEW_CLAUSE] = {"new_clause", MIR_WRITES},
    [R600_ARRIVE] = {"arrive", MIR_WRITES},
};

static const MirClassFacts classes[R600_CHANNELS] = {{"x", 4, 0}, {"y", 4, 0}, {"z", 4, 0}, {"w", 4, 0}};

static void name_physical(uint32_t number, char name[MIR_LONGEST_PHYSICAL_NAME]) {
    static const char *const others[] = {"PV.x", "PV.y", "PV.z", "PV.w", "PS", "OQAP", "AR"};
    if (number < R600_PV)
        snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "T%u.%s", number / R600_CHANNELS,
                 classes[number % R600_CHANNELS].name);
    else
        snprintf(name, MIR_LONGEST_PHYSICAL_NAME, "%s", others[number - R600_PV]);
}

/* Any branch ends a clause, and a bundle has five slots. */
static const Costs costs = {.work = {[WORK_SIMPLE] = 1,
                                     [WORK_LOGIC] = 1,
                                     [WORK_SELECT] = 1,
                                     [WORK_MULTIPLY] = 2,
                                     [WORK_RECIPROCAL] = 3,
                                     [WORK_DIVIDE] = 6,
                                     [WORK_ACCESS] = 1,
                                     [WORK_SAMPLE] = COST_OF_SAMPLE},
                            .divergent_arm = 16,
                            .uniform_arm = 16,
                            .joins_conditions = true};

const R600Target r600_cypress_target = {
    .chip = &r600_cypress,
    .mir =
        {
            .name = "r600",
            .opcodes = opcodes,
            .opcode_count = COUNT_OF(opcodes),
            .classes = classes,
            .class_count = COUNT_OF(classes),
            .costs = &costs,
            .has_opcode =
                {
                    [MIR_UDIV] = true,
                    [MIR_CARRY] = true,
                    [MIR_BORROW] = true,
                    [MIR_FUNNEL] = true,
                    [MIR_COUNT_BITS] = true,
                    [MIR_REVERSE_BITS] = true,
                    [MIR_LEADING_ZEROS] = true,
                    [MIR_TRAILING_ZEROS] = true,
                    [MIR_FMIN_NUMBER] = true,
                    [MIR_FMAX_NUMBER] = true,
                    [MIR_RSQRT] = true,
                    [MIR_EXP2] = true,
                    [MIR_LOG2] = true,
                    [MIR_SIN] = true,
                    [MIR_COS] = true,
                    [MIR_DOT4] = true,
                    [MIR_HALF_TO_FLOAT] = true,
                    [MIR_FLOAT_TO_HALF] = true,
                },
            .physical_count = R600_PHYSICAL_COUNT,
            .name_physical = name_physical,
            .modifiers = {"neg", "abs", "clamp", "trans"},
            .has_scalar_views = true,
            .low_parts = {[MIR_B32] = 8 | 16},
            .has_extending_loads = true,
            .constant_rules = &r600_constant_rules,
        },
};

R600Opcode r600_opcode_of(const MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    if (opcode == MIR_COPY || opcode == MIR_CONSTANT || r600_is_indexed(instruction))
        return R600_MOV;
    return opcode - MIR_FIRST_TARGET_OPCODE < R600_OPCODE_COUNT ? opcode - MIR_FIRST_TARGET_OPCODE
                                                                : R600_UNKNOWN;
}

bool r600_is_alu(const R600Chip *chip, const MirInstruction *instruction) {
    const uint32_t format = chip->opcodes[r600_opcode_of(instruction)].format;
    return format == R600_FORMAT_OP2 || format == R600_FORMAT_OP3 || format == R600_FORMAT_LDS;
}

uint32_t r600_channel_of(const MirFunction *function, MirOperand operand) {
    if (operand.kind == MIR_PHYSICAL)
        return operand.value < R600_PV ? operand.value % R600_CHANNELS : R600_NO_CHANNEL;
    if (operand.kind != MIR_VIRTUAL)
        return R600_NO_CHANNEL;
    const MirRegister *const named = mir_register(function, operand);
    if (named->class >= R600_CLASS_X)
        return named->class - R600_CLASS_X;
    return operand.count == 1 && named->count <= R600_CHANNELS ? operand.first : R600_NO_CHANNEL;
}

uint32_t r600_slot_of(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand result = instruction->results[0];
    if (result.modifiers & R600_TRANS)
        return R600_SLOT_TRANS;
    if (result.kind == MIR_PHYSICAL && result.value >= R600_PV && result.value <= R600_PS)
        return result.value - R600_PV;
    const uint32_t channel = r600_channel_of(function, result);
    return channel == R600_NO_CHANNEL ? R600_SLOT_COUNT : channel;
}

MirOperand *r600_alu_sources(const MirInstruction *instruction, uint32_t *count) {
    *count = r600_is_indexed(instruction) ? 1 : instruction->source_count;
    return instruction->sources + (instruction->opcode == MIR_INSERT ? MIR_INSERTED : 0);
}

uint32_t r600_inline_select(uint32_t bits) {
    for (uint32_t select = R600_SELECT_ZERO; select <= R600_SELECT_HALF; select++)
        if (r600_inline_value(select) == bits)
            return select;
    return 0;
}
