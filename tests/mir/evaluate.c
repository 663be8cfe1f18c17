/* An evaluator for the few opcodes that generate.c uses. */
#include <stdlib.h>

#include "base/number.h"
#include "random_mir.h"

enum { MOST_CHOICES = 40, MOST_ELEMENTS = 8 };

typedef struct {
    Value elements[MOST_ELEMENTS];
} Tuple;

typedef struct {
    const MirFunction *function;
    Tuple *registers;
    Trace trace;
    uint32_t choices;
} Machine;

static uint32_t width_of(const Machine *machine, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return 32;
    return operand.low_bits ? operand.low_bits : 8U << mir_register(machine->function, operand)->class;
}

static Value cut(Value value, uint32_t width) {
    return (Value){value.bits & value.known & width_mask(width), value.known & width_mask(width)};
}

static Tuple read(const Machine *machine, MirOperand operand) {
    Tuple tuple = {0};
    if (operand.kind == MIR_IMMEDIATE)
        tuple.elements[0] = (Value){operand.value, UINT64_MAX};
    for (uint32_t index = 0;
         operand.kind == MIR_VIRTUAL && index < mir_element_count(machine->function, operand); index++)
        tuple.elements[index] = cut(machine->registers[operand.value].elements[operand.first + index],
                                    width_of(machine, operand));
    return tuple;
}

static void write(Machine *machine, MirOperand operand, const Tuple *tuple) {
    for (uint32_t index = 0; index < mir_element_count(machine->function, operand); index++)
        machine->registers[operand.value].elements[operand.first + index] =
            cut(tuple->elements[index], width_of(machine, operand));
}

static bool is_known(Value value, uint32_t width) {
    return (value.known & width_mask(width)) == width_mask(width);
}

static Value extend(uint64_t bits, uint32_t width, bool is_signed) {
    return (Value){is_signed ? (uint64_t)sign_extend(bits, width) : bits & width_mask(width), UINT64_MAX};
}

static Value compute(Machine *machine, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    if (instruction->opcode == MIR_ATOMIC)
        return (Value){mix(++machine->choices + ((uint64_t)machine->function->frame_size << 8)) & 1,
                       UINT64_MAX};
    if (instruction->opcode == MIR_LOAD || instruction->opcode == MIR_LOAD_SIGNED) {
        const Value address = read(machine, sources[MIR_OFFSET]).elements[0];
        const uint64_t bits = mix((uint32_t)address.bits + ((uint64_t)machine->trace.stored.count << 32) + 1);
        return is_known(address, 32)
                   ? extend(bits, 8 * sources[MIR_BYTES].value, instruction->opcode == MIR_LOAD_SIGNED)
                   : (Value){0};
    }
    const uint32_t width = width_of(machine, sources[0]);
    const Value left = read(machine, sources[0]).elements[0];
    const Value right = read(machine, sources[instruction->source_count - 1]).elements[0];
    if (!is_known(left, width) || !is_known(right, width))
        return (Value){0};
    switch (instruction->opcode) {
    case MIR_SEXT:
    case MIR_ZEXT: return extend(left.bits, width, instruction->opcode == MIR_SEXT);
    case MIR_ADD: return (Value){left.bits + right.bits, UINT64_MAX};
    case MIR_SUB: return (Value){left.bits - right.bits, UINT64_MAX};
    case MIR_AND: return (Value){left.bits & right.bits, UINT64_MAX};
    case MIR_SHR: return (Value){left.bits >> right.bits, UINT64_MAX};
    case MIR_SAR: return (Value){(uint64_t)(sign_extend(left.bits, 32) >> right.bits), UINT64_MAX};
    default: abort();
    }
}

/* An index that is not known makes the whole span undefined, and one past the span touches nothing. */
static Tuple move_field(const Machine *machine, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const bool is_insert = instruction->opcode == MIR_INSERT;
    const uint32_t size =
        mir_element_count(machine->function, is_insert ? sources[MIR_INSERTED] : instruction->results[0]);
    const Value index = read(machine, sources[MIR_INDEX]).elements[0];
    Tuple tuple = read(machine, sources[MIR_TUPLE]);
    Tuple field = is_insert ? read(machine, sources[MIR_INSERTED]) : (Tuple){0};
    Value *const span = &tuple.elements[sources[MIR_FIRST].value];
    if (!is_known(index, 32))
        memset(span, 0, sources[MIR_SPAN].value * sizeof(Value));
    else if (index.bits + size <= sources[MIR_SPAN].value)
        memcpy(is_insert ? span + index.bits : field.elements, is_insert ? field.elements : span + index.bits,
               size * sizeof(Value));
    return is_insert ? tuple : field;
}

static void record(Machine *machine, Values *values, MirOperand operand, uint32_t count) {
    const Tuple tuple = read(machine, operand);
    for (uint32_t index = 0; index < count; index++)
        PUSH(machine->function->context, *values, tuple.elements[index]);
}

/* A copy goes an element at a time, in whichever direction would go wrong if it overlapped its source. */
static void copy(Machine *machine, MirOperand result, MirOperand source) {
    const uint32_t count = mir_element_count(machine->function, result);
    for (uint32_t step = 0; step < count; step++) {
        const uint32_t index = result.first > source.first ? step : count - 1 - step;
        machine->registers[result.value].elements[result.first + index] =
            cut(read(machine, source).elements[index], width_of(machine, result));
    }
}

static void execute(Machine *machine, const MirInstruction *instruction) {
    const MirFunction *const function = machine->function;
    const MirOperand *const sources = instruction->sources;
    Tuple result = {0};
    switch (instruction->opcode) {
    case MIR_STORE:
        record(machine, &machine->trace.stored, sources[MIR_DATA],
               mir_element_count(function, sources[MIR_DATA]));
        return;
    case MIR_DEBUG_VALUE:
        record(machine, &machine->trace.shown[strtol(function->names.items[sources[0].value], NULL, 10)],
               sources[1], MOST_ELEMENTS);
        return;
    case MIR_COPY: copy(machine, instruction->results[0], sources[0]); return;
    case MIR_UNDEF: break;
    case MIR_INSERT:
    case MIR_EXTRACT: result = move_field(machine, instruction); break;
    default: result.elements[0] = compute(machine, instruction);
    }
    write(machine, instruction->results[0], &result);
}

static void enter(Machine *machine, MirLiveness *liveness, const MirBlock *from, const MirBlock *block) {
    const MirFunction *const function = machine->function;
    Tuple values[function->registers.count];
    const uint32_t place = mir_predecessor_index(block, from);
    MIR_FOR_EACH_PHI (phi, block)
        values[phi->results[0].value] = read(machine, phi->sources[place]);
    if (liveness) {
        mir_live_at_start(liveness, block);
        for (uint32_t number = 0; number < function->registers.count; number++) {
            const MirParts *const parts = mir_live_parts(liveness, number);
            for (uint32_t index = 0; index < function->registers.items[number].count; index++)
                if (!mir_parts_overlap(parts, &mir_scalar_parts, index))
                    machine->registers[number].elements[index] = (Value){0};
        }
    }
    MIR_FOR_EACH_PHI (phi, block)
        write(machine, phi->results[0], &values[phi->results[0].value]);
}

Trace evaluate(const MirFunction *function, MirLiveness *liveness) {
    Machine machine = {.function = function,
                       .registers = NEW_ARRAY(function->context, Tuple, function->registers.count)};
    for (const MirBlock *block = function->blocks.items[0];;) {
        for (const MirInstruction *instruction = mir_after_phis(block); instruction->next;
             instruction = instruction->next) {
            execute(&machine, instruction);
            if (machine.choices == MOST_CHOICES)
                return machine.trace;
        }
        const MirOperand *const sources = block->last->sources;
        if (block->last->opcode == MIR_RETURN)
            return machine.trace;
        const uint32_t taken = block->last->opcode == MIR_JUMP               ? 0
                               : read(&machine, sources[0]).elements[0].bits ? 1
                                                                             : 2;
        const MirBlock *const next = mir_block(function, sources[taken]);
        enter(&machine, liveness, block, next);
        block = next;
    }
}
