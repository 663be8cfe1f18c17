/* Notes in the world what each instruction has been seen to do, for whoever looks for better inputs. */
#include "interp/scalar.h"
#include "ir/tree.h"

static double number_in(Value value) {
    const uint32_t width = value.type->width;
    return value.type->is_float ? decode_real(value.cells->bits, width)
                                : (double)as_signed(value.cells->bits, width);
}

static void note_comparison(const Machine *machine, uint32_t second) {
    const Comparison comparison = {machine->instruction, number_in(argument(machine, 0)),
                                   number_in(argument(machine, second))};
    PUSH(machine->world->context, machine->world->comparisons, comparison);
}

void observe(Machine *machine) {
    const Instruction *const instruction = machine->instruction;
    uint8_t *const seen = &machine->world->seen[instruction->order];
    const bool compares = is_comparison(instruction->opcode);
    const bool is_first = !(*seen & SEEN_RUN);
    if (is_first && machine->active.count && (compares || instruction->opcode == IrSwitch))
        note_comparison(machine, compares);
    *seen |= SEEN_RUN;
    const Slot *const slot = slot_of(machine, instruction);
    if (!slot->cells || !slot->type->cell_count)
        return;
    const bool is_bool = slot->type->width == 1;
    const uint32_t wanted = !is_bool ? SEEN_NONZERO : SEEN_FALSE | SEEN_TRUE | (compares ? SEEN_TIE : 0);
    if ((*seen & wanted) == wanted)
        return;
    FOR_EACH_ACTIVE (machine) {
        const Cell cell = *result_of(machine).cells;
        if (cell.undefined)
            continue;
        *seen |= SEEN_DEFINED | (is_bool ? cell.bits ? SEEN_TRUE : SEEN_FALSE : cell.bits ? SEEN_NONZERO : 0);
        if (compares && argument(machine, 0).cells->bits == argument(machine, 1).cells->bits)
            *seen |= SEEN_TIE;
    }
    if (is_first && machine->active.count && !(*seen & SEEN_DEFINED) && !machine->world->first_undefined)
        machine->world->first_undefined = instruction;
}

void observe_output(const Machine *machine, bool is_defined) {
    if (machine->instruction)
        machine->world->seen[machine->instruction->order] |=
            SEEN_OUTPUT | (is_defined ? SEEN_DEFINED_OUTPUT : 0);
}
