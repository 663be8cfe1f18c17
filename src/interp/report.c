/* Says where the machine is, and what things are called. */
#include "interp/machine.h"
#include "ir/type.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_DEPTH = 2048, LONGEST_NAME = 80 };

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

const char *describe(const Machine *machine, const Instruction *instruction) {
    if (!instruction)
        return "mapped memory";
    Text text = {0};
    const char *const name = variable_name(machine->context, instruction);
    if (name) {
        text_print(machine->context, &text, "'%.*s'", LONGEST_NAME, name);
    } else {
        /* Whatever is described was read from the input, so it has an id. */
        uint32_t id = 1;
        while (machine->module->input_ids[id] != instruction)
            id++;
        text_print(machine->context, &text, "%%%u", id);
    }
    return text.items;
}

/* Operand `index`, if it is an instruction with this opcode. */
static const Instruction *operand_if(const Instruction *instruction, uint32_t index, uint32_t opcode) {
    const bool exists = instruction && index < instruction->count && is_value(instruction->operands[index]);
    return exists && value_at(instruction, index)->opcode == opcode ? value_at(instruction, index) : NULL;
}

static bool print_source_line(Context *context, Text *text, const Location *location) {
    if (!location)
        return false;
    const Instruction *file = operand_if(location->line, 0, OpString);
    uint32_t line = file ? literal_at(location->line, 1) : 0;
    const Instruction *const start =
        operand_if(location->debug_line, FIRST_EXTENDED_ARGUMENT + 1, OpConstant);
    if (!file && start) {
        const Instruction *const source =
            operand_if(location->debug_line, FIRST_EXTENDED_ARGUMENT, OpExtInst);
        file = operand_if(source, FIRST_EXTENDED_ARGUMENT, OpString);
        line = literal_at(start, 0);
    }
    if (!file)
        return false;
    char name[2 * LONGEST_NAME];
    string_at(file, 0, name, sizeof name);
    text_print(context, text, "%s:%u", name, line);
    return true;
}

void stop(const Machine *machine, spry_status status, const char *format, ...) {
    Context *const context = machine->context;
    char cause[sizeof context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const Instruction *const instruction = machine->instruction;
    Text text = {0};
    if (!instruction || !print_source_line(context, &text, instruction->location)) {
        if (machine->function)
            text_print(context, &text, "function %s", describe(machine, machine->function->definition));
        else
            text_print(context, &text, "module");
    }
    if (instruction && grammar_opcode_name(instruction->opcode))
        text_print(context, &text, ": %s", grammar_opcode_name(instruction->opcode));
    text_print(context, &text, ": %s", cause);
    if (machine->is_running && status == SPRY_FAULT)
        text_print(context, &text, " (invocation %u of workgroup %u,%u,%u)", machine->invocation,
                   machine->group[0], machine->group[1], machine->group[2]);
    fail(context, status, "%s", text.items);
}

void stop_unsupported(const Machine *machine) {
    const Instruction *const instruction = machine->instruction;
    if (instruction->opcode == OpExtInst) {
        char set[LONGEST_NAME];
        string_at(value_at(instruction, 0), 0, set, sizeof set);
        stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support instruction %u of %s",
             literal_at(instruction, 1), set);
    }
    stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support this instruction");
}

void descend(Machine *machine) {
    if (++machine->depth > MOST_DEPTH)
        stop(machine, SPRY_UNSUPPORTED, "types, constants, calls or control flow nest over %d deep",
             MOST_DEPTH);
}
