/* Before a dispatch: computes the constants and the local size, and gives each value its cells. */
#include "interp/scalar.h"
#include "ir/tree.h"
#include "ir/type.h"

enum { MOST_CELLS = 1 << 24, MOST_CELLS_IN_ALL = 1 << 26, MOST_CELLS_IN_WORLD = 1 << 23 };

/* All values together are bounded too. */
static void count_cells(Machine *machine, uint64_t count) {
    machine->cell_count += count;
    const int most = machine->world ? MOST_CELLS_IN_WORLD : MOST_CELLS_IN_ALL;
    if (machine->cell_count > (uint64_t)most)
        stop(machine, SPRY_UNSUPPORTED, "its values have over %d scalars in a workgroup", most);
    if (machine->world)
        machine->world->steps = machine->cell_count / CELLS_IN_STEP;
}

/* Gives a value one row of cells, or one for each invocation. */
static Value add_cells(Machine *machine, const Instruction *instruction, bool is_shared) {
    Slot *const slot = slot_of(machine, instruction);
    const Type *const type = type_of(machine, instruction->type);
    const uint64_t count = type->cell_count * (is_shared ? 1 : machine->invocation_count);
    if (count > MOST_CELLS)
        stop(machine, SPRY_UNSUPPORTED, "a value has over %d scalars in a workgroup", MOST_CELLS);
    slot->type = type;
    slot->stride = is_shared ? 0 : type->cell_count;
    count_cells(machine, count);
    slot->cells = NEW_ARRAY(machine->context, Cell, count + 1);
    return (Value){slot->cells, type};
}

static void add_mask(Machine *machine, const Instruction *label) {
    slot_of(machine, label)->waiting =
        NEW_ARRAY(machine->context, uint64_t, (machine->invocation_count + 63) / 64);
}

static uint64_t specialized(const Machine *machine, const Instruction *constant, uint64_t bits) {
    const uint32_t *const id = find_decoration(constant, DecorationSpecId);
    for (uint32_t index = 0; id && index < machine->code->specializations.count; index++)
        if (machine->code->specializations.items[index].id == *id)
            return machine->code->specializations.items[index].bits;
    return bits;
}

static void compute_global(Machine *machine, const Instruction *global, Value value) {
    uint32_t opcode = global->opcode;
    switch (opcode) {
    case OpVariable:
    case OpUntypedVariableKHR:
    case OpConstantNull: return;
    case OpUndef: make_undefined(value); return;
    case OpConstantTrue:
    case OpSpecConstantTrue: value.cells->bits = specialized(machine, global, 1) != 0; return;
    case OpConstantFalse:
    case OpSpecConstantFalse: value.cells->bits = specialized(machine, global, 0) != 0; return;
    case OpConstant:
    case OpSpecConstant: {
        const uint64_t high = global->count > 1 ? literal_at(global, 1) : 0;
        const uint64_t bits = specialized(machine, global, high << 32 | literal_at(global, 0));
        *value.cells = make_cell(bits, value.type->width, false);
        return;
    }
    case OpConstantComposite:
    case OpSpecConstantComposite: opcode = OpCompositeConstruct; break;
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: opcode = OpCompositeConstructReplicateEXT; break;
    case OpSpecConstantOp: opcode = literal_at(global, 0); break;
    default: break;
    }
    if (!run_composite(machine, opcode) && !run_arithmetic(machine, opcode) && !run_memory(machine, opcode) &&
        !(machine->world ? run_cooperative(machine, opcode) || run_stand_in(machine, opcode)
                         : run_exact_cooperative(machine, opcode)))
        stop_unsupported(machine);
}

static void prepare_function(Machine *machine, const Function *function);

static void prepare_operands(Machine *machine, const Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const operand = value_at(instruction, index);
        if (operand->opcode == OpFunction &&
            (instruction->opcode == OpFunctionCall || (machine->world && !is_global(instruction))))
            prepare_function(machine, function_of(machine->module, operand));
        else if (is_global(operand) && operand->type && operand->opcode != OpFunction)
            prepare_global(machine, operand);
    }
}

Value prepare_global(Machine *machine, const Instruction *global) {
    if (!slot_of(machine, global)->cells) {
        const Instruction *const user = machine->instruction;
        const uint32_t first_argument = machine->first_argument;
        require(machine, global->type);
        descend(machine);
        const Value value = add_cells(machine, global, true);
        /* A variable's initializer may hold its address. */
        if (is_variable(global))
            *value.cells = place_variable(machine, global);
        prepare_operands(machine, global);
        machine->instruction = global;
        machine->first_argument = global->opcode == OpSpecConstantOp;
        compute_global(machine, global, value);
        machine->instruction = user;
        machine->first_argument = first_argument;
        machine->depth--;
    }
    return value_in(machine, global, 0);
}

static bool is_encoded(const Machine *machine, const Instruction *value) {
    return slot_of(machine, value)->cells && slot_of(machine, value)->type->is_encoded;
}

static void classify(const Machine *machine, const Instruction *instruction) {
    Slot *const slot = slot_of(machine, instruction);
    slot->leeway = (uint8_t)leeway_of(machine, instruction);
    slot->is_encoded = is_encoded(machine, instruction);
    FOR_EACH_VALUE_OPERAND (index, instruction)
        slot->is_encoded |= is_encoded(machine, value_at(instruction, index));
}

static void prepare_block(Machine *machine, const Instruction *block) {
    descend(machine);
    add_mask(machine, block);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_remark(instruction))
            continue;
        machine->instruction = instruction;
        if (instruction->type)
            add_cells(machine, instruction, false);
        prepare_operands(machine, instruction);
        if (machine->world) {
            classify(machine, instruction);
            note_used_outputs(machine, instruction);
        }
        if (!is_region(instruction))
            continue;
        add_mask(machine, instruction);
        FOR_EACH_BLOCK (index, instruction)
            prepare_block(machine, block_at(instruction, index));
    }
    machine->depth--;
}

bool has_attribute(const Instruction *parameter, uint32_t attribute) {
    for (const Annotation *entry = parameter->annotations; entry; entry = entry->next)
        if (entry->opcode == OpDecorate && entry->count > 1 &&
            entry->operands[0] == DecorationFuncParamAttr && entry->operands[1] == attribute)
            return true;
    return false;
}

/* Without recursion, one set of cells and variables serves every call of a function. */
static void prepare_function(Machine *machine, const Function *function) {
    Slot *const slot = slot_of(machine, function->definition);
    if (slot->in_progress)
        stop(machine, SPRY_UNSUPPORTED, "%s is recursive", describe(machine, function->definition));
    if (!function->body)
        stop(machine, SPRY_UNSUPPORTED, "%s is imported, and has no body",
             describe(machine, function->definition));
    if (slot->waiting)
        return;
    const Function *const caller = machine->function;
    machine->function = function;
    machine->instruction = NULL;
    slot->in_progress = true;
    add_mask(machine, function->definition);
    add_cells(machine, function->definition, false);
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        const Instruction *const parameter = function->parameters.items[index];
        const Type *const type = add_cells(machine, parameter, false).type;
        if (!has_attribute(parameter, FunctionParameterAttributeByVal))
            continue;
        const Region copy = {parameter, OWNER_INVOCATION, .size = target_of(machine, type)->memory.size};
        slot_of(machine, parameter)->copy = add_region(machine, copy).region;
    }
    for (uint32_t index = 0; index < function->variables.count; index++)
        prepare_global(machine, function->variables.items[index]);
    prepare_block(machine, function->body);
    slot->in_progress = false;
    machine->function = caller;
}

static void read_execution_mode(Machine *machine, const Instruction *mode) {
    switch (literal_at(mode, 1)) {
    case ExecutionModeLocalSize:
    case ExecutionModeLocalSizeId:
        require(machine, mode->count == 5);
        for (uint32_t axis = 0; axis < 3; axis++)
            machine->local_size[axis] =
                is_value(mode->operands[2 + axis])
                    ? (uint32_t)prepare_global(machine, value_at(mode, 2 + axis)).cells->bits
                    : literal_at(mode, 2 + axis);
        break;
    case ExecutionModeOutputVertices:
        if (machine->model == ExecutionModelTessellationControl && mode->count > 2)
            machine->local_size[0] = literal_at(mode, 2);
        break;
    case ExecutionModeContractionOff: machine->fast_math &= ~(uint32_t)FPFastMathModeAllowContract; break;
    case ExecutionModeSignedZeroInfNanPreserve: machine->fast_math &= ~(uint32_t)FINITE_MATH; break;
    case ExecutionModeFPFastMathDefault:
        require(machine, mode->count == 4 && is_value(mode->operands[3]));
        machine->fast_math = (uint32_t)prepare_global(machine, value_at(mode, 3)).cells->bits;
        break;
    /* In a world, both fall within the leeway. */
    case ExecutionModeDenormFlushToZero:
    case ExecutionModeRoundingModeRTZ:
        if (!machine->world)
            stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support %s",
                 literal_at(mode, 1) == ExecutionModeRoundingModeRTZ ? "RoundingModeRTZ"
                                                                     : "DenormFlushToZero");
        break;
    default: break;
    }
}

/* A stage without workgroups runs one invocation, or a quad of them if they can tell. */
static uint32_t usual_invocation_count(const Machine *machine) {
    const Instructions preamble = machine->module->preamble;
    for (uint32_t index = 0; index < preamble.count; index++) {
        const Instruction *const entry = preamble.items[index];
        if (entry->opcode == OpCapability && literal_at(entry, 0) >= CapabilityGroupNonUniform &&
            literal_at(entry, 0) <= CapabilityGroupNonUniformQuad)
            return QUAD_SIZE;
    }
    return machine->model == ExecutionModelFragment ? QUAD_SIZE : 1;
}

static void choose_local_size(Machine *machine) {
    const Launch *const launch = machine->launch;
    const Module *const module = machine->module;
    uint32_t *const size = machine->local_size;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const mode = module->preamble.items[index];
        if ((mode->opcode == OpExecutionMode || mode->opcode == OpExecutionModeId) &&
            value_at(mode, 0) == value_at(machine->code->entry_point, ENTRY_POINT_FUNCTION))
            read_execution_mode(machine, mode);
    }
    for (uint32_t index = 0; index < module->globals.count; index++) {
        const Instruction *const global = module->globals.items[index];
        const uint32_t *const built_in = find_decoration(global, DecorationBuiltIn);
        if (built_in && *built_in == BuiltInWorkgroupSize && !is_variable(global))
            for (uint32_t axis = 0; axis < 3; axis++)
                size[axis] = (uint32_t)cell_at(prepare_global(machine, global), axis)->bits;
    }
    for (uint32_t axis = 0; machine->world && axis < 3; axis++) {
        if (!size[axis] && machine->model == ExecutionModelKernel)
            size[axis] = (uint32_t)read_launch_input(machine->world->inputs, LAUNCH_LOCAL_SIZE, axis);
        else if (!size[axis] && machine->model != ExecutionModelGLCompute)
            size[axis] = axis ? 1 : usual_invocation_count(machine);
    }
    if (launch->dimensions) {
        if (size[0] && memcmp(size, launch->local_size, sizeof launch->local_size) != 0)
            stop(machine, SPRY_INVALID_OPTION, "it fixes its local size at %u,%u,%u", size[0], size[1],
                 size[2]);
        memcpy(size, launch->local_size, sizeof launch->local_size);
    }
    const double count = (double)size[0] * size[1] * size[2];
    if (count == 0)
        stop(machine, SPRY_INVALID_OPTION, "it has no local size, and none was given");
    if (count > MOST_INVOCATIONS)
        stop(machine, SPRY_UNSUPPORTED, "a workgroup of %u,%u,%u has over %d invocations", size[0], size[1],
             size[2], MOST_INVOCATIONS);
    machine->invocation_count = (uint32_t)count;
}

/* Workgroup blocks overlap, so one that the code never names may still give the others their values. */
static void prepare_workgroup_initializers(Machine *machine) {
    const Instruction *const entry_point = machine->code->entry_point;
    FOR_EACH_VALUE_OPERAND (index, entry_point) {
        const Instruction *const variable = value_at(entry_point, index);
        if (is_variable(variable) && storage_class(variable->type) == StorageClassWorkgroup &&
            initializer_given(variable))
            prepare_global(machine, variable);
    }
}

void prepare_machine(Machine *machine) {
    const Module *const module = machine->module;
    const Launch *const launch = machine->launch;
    machine->slots = NEW_ARRAY(machine->context, Slot, module->next_order);
    machine->pointer_width = 64;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const model = module->preamble.items[index];
        if (model->opcode == OpMemoryModel && literal_at(model, 0) == AddressingModelPhysical32)
            machine->pointer_width = 32;
    }
    machine->fast_math = FPFastMathModeAllowContract;
    if (!module->features.kernel)
        machine->fast_math |= FINITE_MATH | FPFastMathModeAllowRecip | FPFastMathModeAllowReassoc;
    if (machine->signature)
        machine->invocation_count = 1;
    else
        choose_local_size(machine);
    machine->is_helper = NEW_ARRAY(machine->context, bool, machine->invocation_count);
    RESERVE(machine->context, machine->active, machine->invocation_count);

    const Function *const entry =
        function_of(module, value_at(machine->code->entry_point, ENTRY_POINT_FUNCTION));
    prepare_function(machine, entry);
    machine->instruction = NULL;
    prepare_workgroup_initializers(machine);
    for (uint32_t index = 0; index < machine->regions.count; index++)
        machine->watches_descriptors |= is_array_of_descriptors(&machine->regions.items[index]);
    place_arguments(machine, entry);
    if (machine->signature)
        return;
    for (uint32_t index = 0; index < launch->mappings.count; index++) {
        const spry_memory memory = launch->mappings.items[index];
        if (memory.bytes)
            add_region(machine, (Region){.owner = OWNER_CALLER,
                                         .address = mapping_address(index),
                                         .size = memory.size,
                                         .bytes = memory.bytes});
    }
    if (machine->world) {
        const Region everywhere = {.owner = OWNER_WORLD, .size = UINT64_MAX, .site.space = SPACE_ADDRESS};
        PUSH(machine->context, machine->regions, everywhere);
        machine->address_space = machine->regions.count;
    }
    allocate_regions(machine);
}
