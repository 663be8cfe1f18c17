/* OpenCL drivers read kernels with llvm-spirv, whose version 15 crashes on two valid instructions that
 * folding makes: a construct from values that are not constant, and a shuffle of vectors of different
 * lengths. In a kernel, these are written as one insert for each member. So is a construct in a shader that
 * translatable.c has marked. */
#include "ir/constant.h"
#include "ir/type.h"
#include "ir/writer.h"

static Instruction *write_extract(Writer *writer, const Instruction *vector, uint32_t lane) {
    Instruction *const extract =
        new_instruction(writer->module, OpCompositeExtract, lane_type(vector->type), 2);
    set_value(extract, 0, vector);
    extract->operands[1] = literal_operand(lane);
    write_instruction(writer, extract);
    return extract;
}

static Instruction *write_insert(Writer *writer, const Instruction *composite, uint32_t index,
                                 const Instruction *member) {
    Instruction *const insert = new_instruction(writer->module, OpCompositeInsert, composite->type, 3);
    set_value(insert, 0, member);
    set_value(insert, 1, composite);
    insert->operands[2] = literal_operand(index);
    write_instruction(writer, insert);
    return insert;
}

static Instruction *write_construct(Writer *writer, const Instruction *construct) {
    Instruction *result = undefined_value(writer->module, construct->type);
    uint32_t index = 0;
    for (uint32_t operand = 0; operand < construct->count; operand++) {
        const Instruction *const part = value_at(construct, operand);
        if (is_vector(construct->type) && is_vector(part->type))
            for (uint32_t lane = 0; lane < lane_count(part->type); lane++)
                result = write_insert(writer, result, index++, write_extract(writer, part, lane));
        else
            result = write_insert(writer, result, index++, part);
    }
    return result;
}

/* A lane that is undefined may as well be the first. */
static Instruction *write_shuffle(Writer *writer, const Instruction *shuffle) {
    Instruction *result = undefined_value(writer->module, shuffle->type);
    const uint32_t left_count = lane_count(value_at(shuffle, 0)->type);
    for (uint32_t index = 2; index < shuffle->count; index++) {
        const uint32_t lane = literal_at(shuffle, index) == UINT32_MAX ? 0 : literal_at(shuffle, index);
        const Instruction *const member =
            lane < left_count ? write_extract(writer, value_at(shuffle, 0), lane)
                              : write_extract(writer, value_at(shuffle, 1), lane - left_count);
        result = write_insert(writer, result, index - 2, member);
    }
    return result;
}

static bool mixes_lengths(const Instruction *shuffle) {
    const Instruction *const left = value_at(shuffle, 0)->type;
    const Instruction *const right = value_at(shuffle, 1)->type;
    return left != right && is_vector(left) && is_vector(right);
}

bool write_by_members(Writer *writer, Instruction *instruction) {
    const bool is_construct = instruction->opcode == OpCompositeConstruct;
    if (!is_construct && !(instruction->opcode == OpVectorShuffle && mixes_lengths(instruction)))
        return false;
    if (!member_count(instruction->type))
        return false;
    instruction->number = (is_construct ? write_construct : write_shuffle)(writer, instruction)->number;
    write_annotations(writer, instruction);
    return true;
}
