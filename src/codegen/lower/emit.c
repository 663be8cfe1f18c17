/* Registers, instructions, variables and blocks, and the way out for what cannot be lowered. */
#include "codegen/lower/emit.h"

#include <stdarg.h>
#include <stdio.h>

#include "ir/module.h"
#include "ir/names.h"

enum { MOST_REGISTERS = 1 << 21, LONGEST_NAME = 100 };

void reject(const Emitter *out, spry_status status, const char *format, ...) {
    char cause[sizeof out->context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const Instruction *const source = out->source;
    const char *const name = source ? grammar_opcode_name(source->opcode) : NULL;
    if (!name)
        fail(out->context, status, "module: %s", cause);
    uint32_t line = 0;
    const Instruction *const file = source->location ? source_line(source->location, &line) : NULL;
    if (!file)
        fail(out->context, status, "module: %s: %s", name, cause);
    char path[LONGEST_NAME];
    string_at(file, 0, path, sizeof path);
    fail(out->context, status, "%s:%u: %s: %s", path, line, name, cause);
}

void reject_instruction(const Emitter *out) {
    if (out->source->opcode != OpExtInst)
        reject(out, SPRY_UNSUPPORTED, "%s does not support this instruction", out->target->name);
    char set[LONGEST_NAME];
    string_at(value_at(out->source, 0), 0, set, sizeof set);
    reject(out, SPRY_UNSUPPORTED, "%s does not support instruction %u of %s", out->target->name,
           literal_at(out->source, 1), set);
}

MirOperand emit_register(Emitter *out, uint32_t class, uint32_t count) {
    if (out->ones.count == MOST_REGISTERS)
        reject(out, SPRY_UNSUPPORTED, "the code needs over %d values", MOST_REGISTERS);
    PUSH(out->context, out->ones, UINT32_MAX);
    return mir_new_register(out->function, class, count);
}

MirInstruction *emit_instruction(Emitter *out, uint32_t opcode, const MirOperand *results,
                                 uint32_t result_count, const MirOperand *sources, uint32_t source_count) {
    MirInstruction *const instruction =
        mir_new_instruction(out->function, opcode, result_count, source_count);
    for (uint32_t index = 0; index < result_count; index++)
        instruction->results[index] = results[index];
    for (uint32_t index = 0; index < source_count; index++)
        instruction->sources[index] = sources[index];
    instruction->line = out->line;
    if (out->is_exact && (opcode == MIR_FADD || opcode == MIR_FSUB || opcode == MIR_FMUL))
        instruction->flags = MIR_EXACT;
    if (opcode == MIR_HALF_TO_FLOAT || opcode == MIR_FLOAT_TO_HALF) {
        instruction->flags = out->keeps_precision ? 0 : MIR_EXACT;
        out->has_halves = true;
    }
    mir_insert(out->function, out->block, NULL, instruction);
    return instruction;
}

MirOperand emit_value(Emitter *out, uint32_t opcode, uint32_t class, const MirOperand *sources,
                      uint32_t count) {
    const MirOperand result = emit_register(out, class, 1);
    emit_instruction(out, opcode, &result, 1, sources, count);
    return result;
}

uint32_t operand_class(const Emitter *out, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return MIR_B32;
    return operand.low_bits ? class_of_width(operand.low_bits) : mir_register(out->function, operand)->class;
}

MirOperand emit_truncation(const Emitter *out, MirOperand value, uint32_t width) {
    if (value.kind == MIR_IMMEDIATE)
        return mir_immediate(value.value & UINT32_MAX >> (32 - width));
    if (operand_class(out, value) != class_of_width(width))
        value.low_bits = (uint8_t)width;
    return value;
}

MirOperand emit_variable(Emitter *out, uint32_t count) {
    const MirOperand variable = emit_register(out, MIR_B32, count);
    PUSH(out->context, out->variables, variable);
    return variable;
}

MirOperand emit_read(Emitter *out, MirOperand variable) {
    const MirOperand value = emit_register(out, MIR_B32, mir_register(out->function, variable)->count);
    emit_instruction(out, MIR_COPY, &value, 1, &variable, 1);
    return value;
}

void emit_write(Emitter *out, MirOperand variable, MirOperand value) {
    emit_instruction(out, MIR_COPY, &variable, 1, &value, 1);
}

void start_block(Emitter *out, MirBlock *block) {
    mir_place_block(out->function, block);
    block->loop = out->loop;
    out->block = block;
}

static void end_block(Emitter *out, uint32_t opcode, const MirOperand *sources, uint32_t count) {
    emit_instruction(out, opcode, NULL, 0, sources, count);
    mir_add_edges(out->function, out->block);
    out->block = NULL;
}

void emit_jump(Emitter *out, const MirBlock *target) {
    end_block(out, MIR_JUMP, (MirOperand[]){mir_label(target)}, 1);
}

void emit_branch(Emitter *out, MirOperand condition, MirBlock *arms[2]) {
    arms[0] = mir_new_block(out->function);
    arms[1] = mir_new_block(out->function);
    const MirInstruction *const negation = defined_by(out, condition, MIR_XOR);
    const bool swaps = negation && mir_is_immediate(negation->sources[1], UINT32_MAX);
    const MirOperand sources[] = {swaps ? negation->sources[0] : condition, mir_label(arms[swaps]),
                                  mir_label(arms[!swaps])};
    end_block(out, MIR_BRANCH, sources, COUNT_OF(sources));
}

MirBlock *start_loop(Emitter *out) {
    MirBlock *const header = mir_new_block(out->function);
    emit_jump(out, header);
    header->outer = out->loop;
    out->loop = header;
    start_block(out, header);
    return header;
}

EmittedLoop open_loop(Emitter *out) {
    MirBlock *const header = start_loop(out);
    return (EmittedLoop){header, mir_new_block(out->function)};
}

void leave_loop_if(Emitter *out, EmittedLoop loop, MirOperand condition) {
    MirBlock *arms[2];
    emit_branch(out, condition, arms);
    start_block(out, arms[0]);
    emit_jump(out, loop.after);
    start_block(out, arms[1]);
}

void close_loop(Emitter *out, EmittedLoop loop) {
    emit_jump(out, loop.header);
    out->loop = loop.header->outer;
    start_block(out, loop.after);
}

EmittedLoop open_counted_loop(Emitter *out, MirOperand first, MirOperand end, MirOperand step,
                              MirOperand *counter) {
    const MirOperand variable = emit_variable(out, 1);
    emit_write(out, variable, first);
    const EmittedLoop loop = open_loop(out);
    *counter = emit_read(out, variable);
    leave_loop_if(out, loop, binary(out, MIR_ULE, end, *counter));
    emit_write(out, variable, binary(out, MIR_ADD, *counter, step));
    return loop;
}
