/* What only fragment shaders do: derivatives in a quad, and becoming a helper. */
#include "interp/scalar.h"
#include "ir/type.h"

#include <math.h>

bool quad_is_whole(const Machine *machine) {
    const uint32_t first = machine->invocation / QUAD_SIZE * QUAD_SIZE;
    for (uint32_t index = 0; index + QUAD_SIZE <= machine->active.count; index++)
        if (machine->active.items[index] == first)
            return machine->active.items[index + QUAD_SIZE - 1] == first + QUAD_SIZE - 1;
    return false;
}

/* The fragments of a quad are numbered row by row. A coarse derivative is taken at the first. */
double quad_difference(const Machine *machine, uint32_t operand, uint64_t cell, uint32_t axis, bool is_fine,
                       bool *undefined) {
    const Instruction *const source = value_at(machine->instruction, operand);
    const uint32_t stride = axis + 1;
    const uint32_t from = machine->invocation & ~(is_fine ? stride : QUAD_SIZE - 1U);
    const Value before = value_in(machine, source, from), after = value_in(machine, source, from + stride);
    const Cell a = *cell_at(before, cell), b = *cell_at(after, cell);
    *undefined |= a.undefined || b.undefined;
    return real_operand(machine, b.bits, after.type->width) -
           real_operand(machine, a.bits, before.type->width);
}

static void take_derivative(const Machine *machine, uint32_t opcode) {
    const Value result = result_of(machine);
    const bool is_along_y = opcode == OpDPdy || opcode == OpDPdyFine || opcode == OpDPdyCoarse;
    const bool is_width = opcode == OpFwidth || opcode == OpFwidthFine || opcode == OpFwidthCoarse;
    const bool is_fine = opcode != OpDPdxCoarse && opcode != OpDPdyCoarse && opcode != OpFwidthCoarse;
    require(machine, result.type->is_float && argument(machine, 0).type == result.type);
    make_undefined(result);
    for (uint64_t index = 0; quad_is_whole(machine) && index < result.type->cell_count; index++) {
        bool undefined = false;
        double value = quad_difference(machine, 0, index, is_along_y, is_fine, &undefined);
        if (is_width)
            value = fabs(value) + fabs(quad_difference(machine, 0, index, 1, is_fine, &undefined));
        result.cells[index] = real_result(machine, value, result.type->width, undefined, true);
    }
}

void discard_fragment(Machine *machine) {
    if (!machine->is_helper[machine->invocation])
        begin_effect(machine, 0, OpKill);
    machine->is_helper[machine->invocation] = true;
    for (uint32_t index = 0; index < machine->regions.count; index++) {
        const Region *const region = &machine->regions.items[index];
        const uint32_t *const built_in =
            region->direction == DIRECTION_IN ? find_decoration(region->variable, DecorationBuiltIn) : NULL;
        if (built_in && *built_in == BuiltInHelperInvocation)
            receive_input(machine, region);
    }
}

bool run_fragment(Machine *machine, uint32_t opcode) {
    if (is_kind(opcode, KIND_DERIVATIVE))
        take_derivative(machine, opcode);
    else if (opcode == OpDemoteToHelperInvocation)
        discard_fragment(machine);
    else if (opcode == OpIsHelperInvocationEXT)
        *result_of(machine).cells = make_cell(machine->is_helper[machine->invocation], 1, false);
    else
        return false;
    return true;
}
