/* Instructions that move scalars about without computing on them, and so keep track of each undefined bit. */
#include "interp/machine.h"

/* The part of a composite that the literals from argument `first` on lead to. */
static Value follow_indices(const Machine *machine, Value value, uint32_t first) {
    for (uint32_t index = first; index < argument_count(machine); index++)
        value = part_of(machine, value, literal_argument(machine, index));
    return value;
}

static void construct(const Machine *machine, Value result) {
    uint64_t filled = 0;
    for (uint32_t index = 0; index < argument_count(machine); index++) {
        const Value part = argument(machine, index);
        require(machine, filled + part.type->cell_count <= result.type->cell_count);
        copy_value(machine, (Value){result.cells + filled, part.type}, part);
        filled += part.type->cell_count;
    }
}

static void replicate(const Machine *machine, Value result) {
    for (uint64_t index = 0; index < result.type->member_count; index++)
        copy_value(machine, part_of(machine, result, index), argument(machine, 0));
}

static void shuffle(const Machine *machine, Value result) {
    const Value left = argument(machine, 0), right = argument(machine, 1);
    for (uint32_t index = 0; index < result.type->cell_count; index++) {
        const uint32_t source = literal_argument(machine, 2 + index);
        result.cells[index] = source == UINT32_MAX ? make_cell(0, result.type->width, true)
                              : source < left.type->cell_count
                                  ? left.cells[source]
                                  : *cell_at(right, source - left.type->cell_count);
    }
}

static void select_cells(const Machine *machine, Value result) {
    const Value condition = argument(machine, 0), if_true = argument(machine, 1),
                if_false = argument(machine, 2);
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        const Cell choice = *cell_at(condition, index), a = *cell_at(if_true, index),
                   b = *cell_at(if_false, index);
        result.cells[index] = choice.bits ? a : b;
        if (choice.undefined)
            result.cells[index].undefined = a.undefined | b.undefined | (a.bits ^ b.bits);
    }
}

static void cast_bits(const Machine *machine, Value result) {
    const Value source = argument(machine, 0);
    const uint32_t from = source.type->width, to = result.type->width;
    require(machine, from && to && from * source.type->cell_count == to * result.type->cell_count);
    if (from == to) {
        copy_value(machine, result, source);
        return;
    }
    const uint32_t piece = from < to ? from : to;
    memset(result.cells, 0, result.type->cell_count * sizeof(Cell));
    for (uint64_t bit = 0; bit < to * result.type->cell_count; bit += piece) {
        const Cell cell = source.cells[bit / from];
        result.cells[bit / to].bits |= low_bits(cell.bits >> bit % from, piece) << bit % to;
        result.cells[bit / to].undefined |= low_bits(cell.undefined >> bit % from, piece) << bit % to;
    }
}

static void transpose(const Machine *machine, Value result) {
    const Value source = argument(machine, 0);
    const uint64_t rows = source.type->member_count;
    require(machine, rows);
    for (uint64_t index = 0; index < result.type->cell_count; index++)
        result.cells[index] = *cell_at(source, index % rows * result.type->member_count + index / rows);
}

/* OpAny looks for a true component and OpAll for a false one. One that is defined settles the answer. */
static Cell look_for(Value vector, bool wanted) {
    bool undefined = false;
    for (uint64_t index = 0; index < vector.type->cell_count; index++) {
        if (!vector.cells[index].undefined && vector.cells[index].bits == wanted)
            return make_cell(wanted, 1, false);
        undefined |= vector.cells[index].undefined != 0;
    }
    return make_cell(!wanted, 1, undefined);
}

static void access_dynamically(const Machine *machine, Value result, bool inserts) {
    const Value vector = argument(machine, 0);
    const Cell index = *argument(machine, inserts ? 2 : 1).cells;
    if (index.undefined || index.bits >= vector.type->cell_count) {
        make_undefined(result);
    } else if (inserts) {
        copy_value(machine, result, vector);
        result.cells[index.bits] = *argument(machine, 1).cells;
    } else {
        *result.cells = vector.cells[index.bits];
    }
}

bool run_composite(Machine *machine, uint32_t opcode) {
    if (!machine->instruction->type)
        return false;
    const Value result = result_of(machine);
    switch (opcode) {
    case OpCopyObject:
    case OpCopyLogical:
    case OpExpectKHR:
    case OpPtrCastToGeneric:
    case OpGenericCastToPtr: copy_value(machine, result, argument(machine, 0)); break;
    case OpUndef: make_undefined(result); break;
    case OpCompositeConstruct: (result.type->rows ? replicate : construct)(machine, result); break;
    case OpCompositeConstructReplicateEXT: replicate(machine, result); break;
    case OpCompositeExtract:
        copy_value(machine, result, follow_indices(machine, argument(machine, 0), 1));
        break;
    case OpCompositeInsert:
        copy_value(machine, result, argument(machine, 1));
        copy_value(machine, follow_indices(machine, result, 2), argument(machine, 0));
        break;
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: access_dynamically(machine, result, opcode == OpVectorInsertDynamic); break;
    case OpVectorShuffle: shuffle(machine, result); break;
    case OpSelect: select_cells(machine, result); break;
    case OpBitcast: cast_bits(machine, result); break;
    case OpTranspose: transpose(machine, result); break;
    case OpAny:
    case OpAll: *result.cells = look_for(argument(machine, 0), opcode == OpAny); break;
    default: return false;
    }
    return true;
}
