/* Cooperative matrices. The elements are dealt out to the invocations of the scope in turn, column by column,
 * as in native code.
 *
 * Loads, stores, products and functions of each element are as specified. A tensor layout is only a hash of
 * what made it, so a load through one is a stand-in, which still calls its decoding function. */
#include "interp/scalar.h"
#include "ir/type.h"

/* The lowest bits of a tensor layout hold the last dimension of its blocks. */
enum { BLOCK_SIZE_BITS = 16, MOST_BLOCKS = 256 };

static const Type *matrix_type(const Machine *machine, Value matrix) {
    require(machine, matrix.type->rows);
    return matrix.type;
}

static bool is_element(const Type *type, uint64_t element) {
    return element < (uint64_t)type->rows * type->columns;
}

/* Which element the current invocation has in a cell, counted row by row. It may be past the last. */
static uint64_t element_in(const Machine *machine, const Type *type, uint64_t cell) {
    const uint64_t turn = cell * type->holders + machine->invocation % type->holders;
    return is_element(type, turn) ? turn % type->rows * type->columns + turn / type->rows : turn;
}

static Cell element_of(const Machine *machine, uint32_t operand, const Type *type, uint64_t row,
                       uint64_t column) {
    const uint64_t turn = column * type->rows + row;
    const uint64_t holder = machine->invocation - machine->invocation % type->holders + turn % type->holders;
    if (holder >= machine->invocation_count)
        stop(machine, SPRY_FAULT, "a cooperative matrix is in a subgroup that is not full");
    return value_in(machine, value_at(machine->instruction, operand), (uint32_t)holder)
        .cells[turn / type->holders];
}

/* The stride counts in what the pointer points to. */
static void transfer_matrix(Machine *machine, bool is_store) {
    const Value pointer = argument(machine, 0), matrix = is_store ? argument(machine, 1) : result_of(machine);
    const Type *const type = matrix_type(machine, matrix);
    const bool by_columns =
        argument(machine, 1 + is_store).cells->bits == CooperativeMatrixLayoutColumnMajorKHR;
    const Cell stride =
        has_argument(machine, 2 + is_store) ? *argument(machine, 2 + is_store).cells : (Cell){0};
    for (uint64_t cell = 0; cell < type->cell_count; cell++) {
        const uint64_t element = element_in(machine, type, cell);
        const uint64_t row = element / type->columns, column = element % type->columns;
        Cell place = *pointer.cells;
        place.bits +=
            (by_columns ? column : row) * stride.bits * target_of(machine, pointer.type)->memory.size +
            (by_columns ? row : column) * type->element->memory.size;
        place.undefined |= stride.undefined;
        if (is_element(type, element))
            (is_store ? store_value : load_value)(machine, place, part_of(machine, matrix, cell));
        else if (!is_store)
            matrix.cells[cell] = (Cell){0};
    }
}

/* A float of an encoding that the interpreter lacks counts as a small multiple of its bits. */
static double real_element(const Machine *machine, Cell cell, const Type *type) {
    return type->is_float ? real_operand(machine, cell.bits, type->width)
                          : (double)cell.bits / (double)low_bits(UINT64_MAX, type->width);
}

static uint64_t integer_element(Cell cell, const Type *type, bool is_signed) {
    return is_signed ? (uint64_t)as_signed(cell.bits, type->width) : cell.bits;
}

/* With saturation, a product that does not fit by itself leaves the sum undefined. */
static Cell accumulate(uint64_t product, uint64_t term, uint32_t width, uint32_t flags, bool undefined) {
    const uint64_t sum = low_bits(product + term, width), ones = low_bits(UINT64_MAX, width);
    if (!(flags & CooperativeMatrixOperandsSaturatingAccumulationKHR))
        return make_cell(sum, width, undefined);
    if (!(flags & CooperativeMatrixOperandsMatrixResultSignedComponentsKHR))
        return make_cell(sum < low_bits(term, width) ? ones : sum, width, undefined || product > ones);
    const bool passes_end = as_signed((sum ^ product) & (sum ^ term) & ones, width) < 0;
    const uint64_t end = ones / 2 + (as_signed(term & ones, width) < 0);
    return make_cell(passes_end ? end : sum, width,
                     undefined || as_signed(product & ones, width) != (int64_t)product);
}

static void multiply_and_add(Machine *machine) {
    enum { LEFT, RIGHT, ADDEND, FLAGS };
    const Value result = result_of(machine), addend = argument(machine, ADDEND);
    const Type *const type = matrix_type(machine, result);
    const Type *const left = matrix_type(machine, argument(machine, LEFT));
    const Type *const right = matrix_type(machine, argument(machine, RIGHT));
    const uint32_t flags = argument_count(machine) > FLAGS ? literal_argument(machine, FLAGS) : 0;
    if (left->rows != type->rows || right->columns != type->columns || left->columns != right->rows)
        stop(machine, SPRY_FAULT, "the sizes of the matrices do not fit");
    machine->steps += type->cell_count * left->columns / 2;
    for (uint64_t cell = 0; cell < type->cell_count; cell++) {
        const uint64_t element = element_in(machine, type, cell);
        const Cell start = *cell_at(addend, cell);
        double real = real_element(machine, start, addend.type);
        uint64_t integer = 0;
        bool undefined = start.undefined;
        for (uint32_t step = 0; is_element(type, element) && step < left->columns; step++) {
            const Cell a = element_of(machine, LEFT, left, element / type->columns, step);
            const Cell b = element_of(machine, RIGHT, right, step, element % type->columns);
            undefined |= a.undefined || b.undefined;
            real += real_element(machine, a, left) * real_element(machine, b, right);
            integer += integer_element(a, left, flags & CooperativeMatrixOperandsMatrixASignedComponentsKHR) *
                       integer_element(b, right, flags & CooperativeMatrixOperandsMatrixBSignedComponentsKHR);
        }
        const uint64_t term =
            integer_element(start, addend.type, flags & CooperativeMatrixOperandsMatrixCSignedComponentsKHR);
        result.cells[cell] = type->is_float ? real_result(machine, real, type->width, undefined, true)
                                            : accumulate(integer, term, type->width, flags, undefined);
    }
}

static Value parameter_of(const Machine *machine, const Function *function, uint32_t index) {
    require(machine, index < function->parameters.count);
    return value_in(machine, function->parameters.items[index], machine->invocation);
}

/* The first operand that is a function, or NULL. */
static const Function *function_operand(const Machine *machine) {
    FOR_EACH_VALUE_OPERAND (index, machine->instruction)
        if (value_at(machine->instruction, index)->opcode == OpFunction)
            return function_of(machine->module, value_at(machine->instruction, index));
    return NULL;
}

static void pass_element(Machine *machine, const Function *function, uint64_t cell) {
    enum { ROW, COLUMN, ELEMENT, FIRST_EXTRA = 2 };
    const Value matrix = argument(machine, 0);
    const uint64_t element = element_in(machine, matrix_type(machine, matrix), cell);
    *parameter_of(machine, function, ROW).cells =
        (Cell){.bits = element / matrix.type->columns % matrix.type->rows};
    *parameter_of(machine, function, COLUMN).cells = (Cell){.bits = element % matrix.type->columns};
    *parameter_of(machine, function, ELEMENT).cells = *cell_at(matrix, cell);
    for (uint32_t index = FIRST_EXTRA; index < argument_count(machine); index++)
        copy_value(machine, parameter_of(machine, function, index + 1), argument(machine, index));
}

/* Of the operands of a load through a tensor layout, only the pointer and the layouts count. */
static Digest digest_tensor(Machine *machine) {
    Site site = {0};
    const Cell pointer = *argument(machine, 0).cells;
    Digest digest = {.undefined = pointer.undefined};
    if (!pointer.undefined && site_of(machine, pointer, &site))
        digest.key = hash_site(site);
    FOR_EACH_VALUE_OPERAND (index, machine->instruction) {
        const Slot *const slot = slot_of(machine, value_at(machine->instruction, index));
        if (slot->cells && slot->type->is_opaque) {
            digest.key = mix_bits(digest.key, argument(machine, index).cells->bits);
            digest.undefined |= argument(machine, index).cells->undefined != 0;
        }
    }
    return digest;
}

static void pass_block(Machine *machine, const Function *function, uint64_t cell) {
    enum { POINTER, BLOCK, PLACE_IN_BLOCK, LAYOUT = 2 };
    const Digest digest = digest_tensor(machine);
    const Type *const type = result_of(machine).type;
    const uint64_t hash = mix_bits(digest.key, element_in(machine, type, cell));
    const uint64_t block_size = low_bits(argument(machine, LAYOUT).cells->bits, BLOCK_SIZE_BITS);
    const Value pointer = parameter_of(machine, function, POINTER);
    const uint64_t offset = hash % MOST_BLOCKS * target_of(machine, pointer.type)->memory.size;
    *pointer.cells = make_cell((digest.key >> 40 << 24) + offset, 64, digest.undefined);
    for (uint32_t index = BLOCK; index <= PLACE_IN_BLOCK; index++) {
        const Value coordinates = parameter_of(machine, function, index);
        for (uint64_t axis = 0; axis < coordinates.type->cell_count; axis++) {
            const bool is_last = axis + 1 == coordinates.type->cell_count;
            const uint64_t size = index == BLOCK ? (type->rows < type->columns ? type->rows : type->columns)
                                  : is_last && block_size ? block_size
                                                          : 1;
            coordinates.cells[axis] = (Cell){.bits = mix_bits(hash, axis) % size};
        }
    }
}

/* Fills each cell of the result with what a function returns. */
static void call_for_each_cell(Machine *machine, void (*pass)(Machine *, const Function *, uint64_t)) {
    const Function *const function = function_operand(machine);
    require(machine, function);
    const Type *const type = matrix_type(machine, result_of(machine));
    for (uint64_t cell = 0; cell < type->cell_count && machine->active.count; cell++) {
        FOR_EACH_ACTIVE (machine)
            pass(machine, function, cell);
        run_function(machine, function);
        FOR_EACH_ACTIVE (machine)
            result_of(machine).cells[cell] =
                *value_in(machine, function->definition, machine->invocation).cells;
    }
}

static void load_tensor(Machine *machine) {
    const Value result = result_of(machine);
    const Type *const type = matrix_type(machine, result);
    const Digest digest = digest_tensor(machine);
    for (uint64_t cell = 0; cell < type->cell_count; cell++)
        result.cells[cell] = made_up_scalar(machine, &digest, type->element, element_in(machine, type, cell));
}

static void derive_layout(Machine *machine, uint32_t opcode) {
    run_stand_in(machine, opcode);
    const uint32_t source = opcode == OpTensorLayoutSetBlockSizeNV ? argument_count(machine) - 1 : 0;
    const uint64_t block_size = opcode == OpCreateTensorLayoutNV ? 1 : argument(machine, source).cells->bits;
    Cell *const layout = result_of(machine).cells;
    layout->bits = layout->bits << BLOCK_SIZE_BITS | low_bits(block_size, BLOCK_SIZE_BITS);
}

static const Type *measured_type(Machine *machine) {
    require(machine, has_argument(machine, 0));
    const Instruction *const operand = value_at(machine->instruction, machine->first_argument);
    return type_of(machine, operand->type ? operand->type : operand);
}

static bool run_for_invocation(Machine *machine, uint32_t opcode) {
    switch (opcode) {
    case OpCooperativeMatrixLoadKHR: transfer_matrix(machine, false); break;
    case OpCooperativeMatrixStoreKHR: transfer_matrix(machine, true); break;
    case OpCooperativeMatrixMulAddKHR: multiply_and_add(machine); break;
    case OpCooperativeMatrixLoadTensorNV: load_tensor(machine); break;
    case OpCooperativeMatrixLengthKHR:
    case OpCooperativeMatrixLengthNV:
        result_of(machine).cells->bits = measured_type(machine)->cell_count;
        break;
    default:
        if (!is_kind(opcode, KIND_TENSOR) || machine->instruction->type->opcode != OpTypeTensorLayoutNV)
            return false;
        derive_layout(machine, opcode);
    }
    return true;
}

/* Stops unless the holders of each matrix are all active, or none is. */
static void require_all_holders(Machine *machine, uint32_t opcode) {
    const Instruction *const instruction = machine->instruction;
    const Type *const type = type_of(
        machine, (opcode == OpCooperativeMatrixStoreKHR ? value_at(instruction, 1) : instruction)->type);
    require(machine, type->rows);
    const Words active = machine->active;
    for (uint32_t first = 0; first < active.count; first += type->holders) {
        const uint32_t last = first + type->holders - 1;
        machine->invocation = active.items[first];
        if (machine->invocation % type->holders || last >= active.count ||
            active.items[last] != machine->invocation + type->holders - 1)
            stop(machine, SPRY_FAULT, "not all of the %u invocations that hold a cooperative matrix are here",
                 type->holders);
    }
}

bool run_exact_cooperative(Machine *machine, uint32_t opcode) {
    if (opcode == OpCooperativeMatrixLoadKHR || opcode == OpCooperativeMatrixStoreKHR ||
        opcode == OpCooperativeMatrixMulAddKHR) {
        require(machine, machine->is_running);
        require_all_holders(machine, opcode);
    } else if (opcode != OpCooperativeMatrixLengthKHR) {
        return false;
    }
    return run_cooperative(machine, opcode);
}

bool run_cooperative(Machine *machine, uint32_t opcode) {
    if (opcode == OpCooperativeMatrixPerElementOpNV)
        call_for_each_cell(machine, pass_element);
    else if (opcode == OpCooperativeMatrixLoadTensorNV && function_operand(machine))
        call_for_each_cell(machine, pass_block);
    else if (!machine->is_running)
        return run_for_invocation(machine, opcode);
    else
        FOR_EACH_ACTIVE (machine)
            if (!run_for_invocation(machine, opcode))
                return false;
    return true;
}
