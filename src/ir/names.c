#include "ir/names.h"

#include "ir/type.h"

const char *given_name(Context *context, const Instruction *instruction) {
    for (const Annotation *name = instruction->annotations; name; name = name->next) {
        if (name->opcode != OpName)
            continue;
        char *const copy = NEW_ARRAY(context, char, 4 * name->count + 1);
        for (uint32_t index = 0; index < 4U * name->count; index++)
            copy[index] = (char)(name->operands[index / 4] >> index % 4 * 8);
        return *copy ? copy : NULL;
    }
    return NULL;
}

const char *variable_name(Context *context, const Instruction *variable) {
    const char *const name = given_name(context, variable);
    if (name || variable->opcode != OpVariable || variable->type->opcode != OpTypePointer)
        return name;
    return given_name(context, pointee(variable->type));
}

/* Operand `index`, if it is an instruction with this opcode. */
static const Instruction *operand_if(const Instruction *instruction, uint32_t index, uint32_t opcode) {
    const bool exists = instruction && index < instruction->count && is_value(instruction->operands[index]);
    return exists && value_at(instruction, index)->opcode == opcode ? value_at(instruction, index) : NULL;
}

const Instruction *source_line(const Location *location, uint32_t *line) {
    if (!location)
        return NULL;
    const Instruction *const file = operand_if(location->line, 0, OpString);
    if (file) {
        *line = literal_at(location->line, 1);
        return file;
    }
    const Instruction *const source = operand_if(location->debug_line, FIRST_EXTENDED_ARGUMENT, OpExtInst);
    const Instruction *const start =
        operand_if(location->debug_line, FIRST_EXTENDED_ARGUMENT + 1, OpConstant);
    if (!start)
        return NULL;
    *line = literal_at(start, 0);
    return operand_if(source, FIRST_EXTENDED_ARGUMENT, OpString);
}
