/* Says where the machine is, and what things are called. */
#include "interp/machine.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_DEPTH = 2048, LONGEST_NAME = 80 };

const char *describe(const Machine *machine, const Instruction *instruction) {
    if (!instruction)
        return "mapped memory";
    Text text = {0};
    const char *const name = variable_name(machine->context, instruction);
    if (name) {
        text_print(machine->context, &text, "'%.*s'", LONGEST_NAME, printable(machine->context, name));
    } else {
        /* Whatever is described was read from the input, so it has an id. */
        uint32_t id = 1;
        while (machine->module->input_ids[id] != instruction)
            id++;
        text_print(machine->context, &text, "%%%u", id);
    }
    return text.items;
}

bool print_source_line(Context *context, Text *text, const Location *location) {
    uint32_t line;
    const Instruction *const file = source_line(location, &line);
    if (!file)
        return false;
    char name[2 * LONGEST_NAME];
    string_at(file, 0, name, sizeof name);
    text_print(context, text, "%s:%u", make_printable(name), line);
    return true;
}

const char *describe_place(const Machine *machine) {
    Context *const context = machine->context;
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
    return text.items;
}

const char *describe_earlier_place(const Machine *machine, const Instruction *instruction) {
    Text text = {0};
    if (!print_source_line(machine->context, &text, instruction->location))
        text_print(machine->context, &text, "an %s", grammar_opcode_name(instruction->opcode));
    return text.items;
}

static const char *in_place(const Machine *machine, bool names_invocation, const char *format,
                            va_list arguments) {
    Context *const context = machine->context;
    char cause[sizeof context->error];
    vsnprintf(cause, sizeof cause, format, arguments);
    Text text = {0};
    text_print(context, &text, "%s: %s", describe_place(machine), cause);
    if (names_invocation && machine->world)
        text_print(context, &text, " (invocation %u)", machine->invocation);
    else if (names_invocation)
        text_print(context, &text, " (invocation %u of workgroup %u,%u,%u)", machine->invocation,
                   machine->group[0], machine->group[1], machine->group[2]);
    return text.items;
}

void stop(const Machine *machine, spry_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *const line =
        in_place(machine, machine->is_running && status == SPRY_FAULT, format, arguments);
    va_end(arguments);
    fail(machine->context, status, "%s", line);
}

void give_warning(const Machine *machine, const char *format, ...) {
    Slot *const slot = slot_of(machine, machine->instruction);
    if (slot->has_warned)
        return;
    slot->has_warned = true;
    va_list arguments;
    va_start(arguments, format);
    const char *const line = in_place(machine, true, format, arguments);
    va_end(arguments);
    text_print(machine->context, machine->log, "warning: %s\n", line);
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
