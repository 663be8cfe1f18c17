/* Shortcuts for the commonest instructions, which are decoded once for all active invocations.
 *
 * Each handles only the plain case, with everything defined and in range, and hands any other invocation to
 * the general code, which alone says what an instruction means. */
#include "interp/scalar.h"

#include <math.h>

/* Where a value is in every invocation. */
typedef struct {
    Cell *cells;
    uint64_t stride;
    const Type *type;
} Row;

static inline Row row_of(const Machine *machine, const Instruction *value) {
    const Slot *const slot = slot_of(machine, value);
    require(machine, slot->cells);
    return (Row){slot->cells, slot->stride, slot->type};
}

static inline Cell *cells_in(Row row, uint32_t invocation) {
    return row.cells + row.stride * invocation;
}

#define FOR_EACH_INVOCATION(invocation, machine)                       \
    for (uint32_t turn = 0, end = (machine)->active.count, invocation; \
         turn < end && ((invocation) = (machine)->active.items[turn], true); turn++)

static void run_generally(Machine *machine, bool (*runner)(Machine *, uint32_t), uint32_t invocation) {
    machine->invocation = invocation;
    runner(machine, machine->instruction->opcode);
}

/* A scalar or vector of 16- or 32-bit numbers, in memory that the machine has bytes for. */
static ALWAYS_INLINE bool move_plainly(const Machine *machine, const Cell *pointer, Cell *cells,
                                       uint64_t count, uint32_t size, uint32_t invocation, bool is_store) {
    if (!pointer->region || pointer->stray || pointer->undefined || pointer->order.is_row_major)
        return false;
    const Region *const region = &machine->regions.items[pointer->region - 1];
    const uint64_t offset = pointer->bits - region->address;
    if (!region->undefined || region->history || (is_store && region->direction) || offset > region->size ||
        count * size > region->size - offset)
        return false;
    const uint64_t start = offset + (region->owner == OWNER_INVOCATION ? region->size * invocation : 0);
    uint8_t *const bytes = region->bytes + start, *const undefined = region->undefined + start;
    for (uint64_t index = 0; index < count; index++) {
        if (is_store) {
            if (cells[index].undefined && region->owner == OWNER_CALLER)
                return false;
            put_bytes(bytes + index * size, size, cells[index].bits);
            put_bytes(undefined + index * size, size, cells[index].undefined);
        } else {
            cells[index] = (Cell){.bits = get_bytes(bytes + index * size, size),
                                  .undefined = get_bytes(undefined + index * size, size)};
        }
    }
    return true;
}

static ALWAYS_INLINE bool load_or_store(Machine *machine, bool is_store) {
    const Instruction *const instruction = machine->instruction;
    const Row pointer = row_of(machine, value_at(instruction, 0));
    const Row value = row_of(machine, is_store ? value_at(instruction, 1) : instruction);
    const uint32_t opcode = value.type->definition->opcode, width = value.type->width;
    const uint64_t count = value.type->cell_count;
    if ((opcode != OpTypeInt && opcode != OpTypeFloat && opcode != OpTypeVector) ||
        (width != 16 && width != 32) || (count > 1 && value.type->memory.stride != width / 8) ||
        (machine->world && machine->world->race_mode))
        return false;
    FOR_EACH_INVOCATION(invocation, machine) {
        const Cell *const place = cells_in(pointer, invocation);
        Cell *const cells = cells_in(value, invocation);
        if (!(width == 32 ? move_plainly(machine, place, cells, count, 4, invocation, is_store)
                          : move_plainly(machine, place, cells, count, 2, invocation, is_store)))
            run_generally(machine, run_memory, invocation);
    }
    return true;
}

/* A chain through arrays of known length and vectors, from a variable that is not a buffer. */
static bool index_variable(Machine *machine) {
    enum { MOST_INDICES = 3 };
    const Instruction *const chain = machine->instruction;
    const Row base = row_of(machine, value_at(chain, 0)), result = row_of(machine, chain);
    const uint32_t count = chain->count - 1U;
    if (value_at(chain, 0)->opcode != OpVariable || count > MOST_INDICES ||
        machine->regions.items[base.cells->region - 1].descriptors)
        return false;
    Row indices[MOST_INDICES];
    const Type *types[MOST_INDICES + 1] = {target_of(machine, base.type)};
    for (uint32_t level = 0; level < count; level++) {
        indices[level] = row_of(machine, value_at(chain, 1 + level));
        types[level + 1] = types[level]->element;
        if (!types[level + 1] || indices[level].type->width < 32 || types[level]->member_count > INT32_MAX)
            return false;
    }
    FOR_EACH_INVOCATION(invocation, machine) {
        Cell pointer = *base.cells;
        bool is_plain = true;
        for (uint32_t level = 0; level < count; level++) {
            const Cell *const index = cells_in(indices[level], invocation);
            is_plain &= !index->undefined && index->bits < types[level]->member_count;
            pointer.bits += index->bits * types[level]->memory.stride;
        }
        *cells_in(result, invocation) = pointer;
        if (!is_plain)
            run_generally(machine, run_memory, invocation);
    }
    return true;
}

static inline bool compute_integer(uint32_t opcode, uint32_t a, uint32_t b, uint32_t *result) {
    switch (opcode) {
    case OpIAdd: *result = a + b; return true;
    case OpISub: *result = a - b; return true;
    case OpIMul: *result = a * b; return true;
    case OpUDiv: *result = b ? a / b : 0; return b;
    case OpUMod: *result = b ? a % b : 0; return b;
    case OpBitwiseAnd: *result = a & b; return true;
    case OpBitwiseOr: *result = a | b; return true;
    case OpShiftLeftLogical: *result = a << b % 32; return b < 32;
    case OpShiftRightLogical: *result = a >> b % 32; return b < 32;
    case OpIEqual: *result = a == b; return true;
    case OpULessThan: *result = a < b; return true;
    case OpSLessThan: *result = (int32_t)a < (int32_t)b; return true;
    default: return false;
    }
}

static bool run_integer(Machine *machine, uint32_t opcode) {
    const Instruction *const instruction = machine->instruction;
    const Row left = row_of(machine, value_at(instruction, 0)),
              right = row_of(machine, value_at(instruction, 1));
    const Row result = row_of(machine, instruction);
    if (!left.type->is_scalar || left.type->width != 32 || right.type->width != 32)
        return false;
    FOR_EACH_INVOCATION(invocation, machine) {
        const Cell *const a = cells_in(left, invocation), *const b = cells_in(right, invocation);
        uint32_t bits;
        if (!a->undefined && !b->undefined &&
            compute_integer(opcode, (uint32_t)a->bits, (uint32_t)b->bits, &bits))
            *cells_in(result, invocation) = (Cell){.bits = bits};
        else
            run_generally(machine, run_arithmetic, invocation);
    }
    return true;
}

static bool run_float(Machine *machine, uint32_t opcode) {
    const Instruction *const instruction = machine->instruction;
    const Row left = row_of(machine, value_at(instruction, 0)),
              right = row_of(machine, value_at(instruction, 1));
    const Row result = row_of(machine, instruction);
    const uint64_t count = result.type->cell_count, step = right.type->cell_count == count;
    if (!result.type->is_float || result.type->width != 32 || left.type->cell_count != count ||
        (machine->world && machine->world->noise_seed))
        return false;
    FOR_EACH_INVOCATION(invocation, machine) {
        const Cell *const a = cells_in(left, invocation), *const b = cells_in(right, invocation);
        bool is_plain = true;
        for (uint64_t index = 0; index < count; index++) {
            const double x = decode_real(a[index].bits, 32), y = decode_real(b[index * step].bits, 32);
            const double value = opcode == OpFAdd ? x + y : opcode == OpFSub ? x - y : x * y;
            is_plain &= fabs(value) < 0x1p127;
            cells_in(result, invocation)[index] =
                make_cell(encode_real(value, 32), 32, a[index].undefined || b[index * step].undefined);
        }
        if (!is_plain)
            run_generally(machine, run_arithmetic, invocation);
    }
    return true;
}

bool run_shortcut(Machine *machine, uint32_t opcode) {
    switch (opcode) {
    case OpLoad: return load_or_store(machine, false);
    case OpStore: return load_or_store(machine, true);
    case OpAccessChain: return index_variable(machine);
    case OpIAdd:
    case OpISub:
    case OpIMul:
    case OpUDiv:
    case OpUMod:
    case OpBitwiseAnd:
    case OpBitwiseOr:
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpIEqual:
    case OpULessThan:
    case OpSLessThan: return run_integer(machine, opcode);
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpVectorTimesScalar: return run_float(machine, opcode);
    default: return false;
    }
}
