/* Runs workgroups through the tree.
 *
 * An invocation is either active or waits at one label. A branch or an exit sends the active ones to wait;
 * a region runs each of its blocks for those that wait there, and then goes on with those that wait for it.
 * So invocations meet again as early as the structure allows. */
#include "interp/machine.h"
#include "ir/tree.h"

/* Makes each active invocation the current one in turn. */
#define FOR_EACH_ACTIVE(machine)                                                                          \
    for (uint32_t turn = 0;                                                                               \
         turn < (machine)->active.count && ((machine)->invocation = (machine)->active.items[turn], true); \
         turn++)

static void send_to(Machine *machine, const Instruction *label) {
    slot_of(machine, label)->waiting[machine->invocation / 64] |= UINT64_C(1) << machine->invocation % 64;
}

/* Makes those that wait at a label the active ones. False if there are none. */
static bool wake(Machine *machine, const Instruction *label) {
    uint64_t *const waiting = slot_of(machine, label)->waiting;
    machine->active.count = 0;
    for (uint32_t word = 0; word * 64 < machine->invocation_count; word++)
        for (; waiting[word]; waiting[word] &= waiting[word] - 1)
            machine->active.items[machine->active.count++] =
                word * 64 + (uint32_t)__builtin_ctzll(waiting[word]);
    return machine->active.count;
}

/* All of an exit's arguments are read before any phi is written, since phis may swap. */
static void take_exit(Machine *machine, const Instruction *exit) {
    for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++) {
        const Value value = argument(machine, index);
        for (uint64_t cell = 0; cell < value.type->cell_count; cell++)
            PUSH(machine->context, machine->scratch, value.cells[cell]);
    }
    uint64_t taken = 0;
    FOR_EACH_PHI (phi, exit_label(exit)) {
        const Value value = value_in(machine, phi, machine->invocation);
        require(machine, taken + value.type->cell_count <= machine->scratch.count);
        for (uint64_t cell = 0; cell < value.type->cell_count; cell++)
            value.cells[cell] = machine->scratch.items[taken++];
    }
    machine->scratch.count = 0;
    send_to(machine, exit_label(exit));
}

static void run_block(Machine *machine, const Instruction *block, const Instruction *call);

static void run_region(Machine *machine, const Instruction *region, const Instruction *call) {
    FOR_EACH_ACTIVE (machine) {
        uint32_t chosen = 0;
        if (region->opcode == IrIf || region->opcode == IrSwitch) {
            const Cell condition = *argument(machine, REGION_CONDITION).cells;
            if (condition.undefined)
                stop(machine, SPRY_FAULT, "a branch depends on an undefined value");
            chosen = chosen_block(region, condition.bits);
        }
        send_to(machine, block_at(region, chosen));
    }
    for (bool any_ran = true; any_ran;) {
        any_ran = false;
        FOR_EACH_BLOCK (index, region) {
            if (wake(machine, block_at(region, index))) {
                run_block(machine, block_at(region, index), call);
                any_ran = true;
            }
        }
    }
    wake(machine, region);
}

/* Points a parameter that is passed by value at a copy of what it points to. */
static void copy_parameter(Machine *machine, const Instruction *parameter) {
    const uint32_t copy = slot_of(machine, parameter)->copy;
    if (!copy)
        return;
    const Region *const region = &machine->regions.items[copy - 1];
    Cell *const pointer = value_in(machine, parameter, machine->invocation).cells;
    const Cell target = {.bits = region->address, .region = copy};
    copy_bytes(machine, target, *pointer, region->size);
    *pointer = target;
}

/* `call` is NULL for the entry point, whose parameters are set. */
static void run_function(Machine *machine, const Function *function, const Instruction *call) {
    FOR_EACH_ACTIVE (machine) {
        for (uint32_t index = 0; index < function->parameters.count; index++) {
            const Instruction *const parameter = function->parameters.items[index];
            if (call)
                copy_value(machine, value_in(machine, parameter, machine->invocation),
                           argument(machine, 1 + index));
            copy_parameter(machine, parameter);
        }
        for (uint32_t index = 0; index < function->variables.count; index++) {
            const Instruction *const variable = function->variables.items[index];
            clear_region(machine, &machine->regions.items[value_in(machine, variable, 0).cells->region - 1]);
            initialize_variable(machine, variable);
        }
    }
    const Function *const caller = machine->function;
    machine->function = function;
    run_block(machine, function->body, call);
    machine->function = caller;
    wake(machine, function->definition);
}

/* In lock step a barrier has nothing to wait for. It only has to be reached by all. */
static void check_barrier(Machine *machine) {
    if (argument(machine, 0).cells->bits == ScopeWorkgroup &&
        machine->active.count != machine->invocation_count)
        stop(machine, SPRY_FAULT, "divergent barrier: %u of %u invocations reach it", machine->active.count,
             machine->invocation_count);
}

static bool run_operation(Machine *machine, const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    if (opcode != OpExtInst)
        return run_memory(machine, opcode) || run_composite(machine, opcode) ||
               run_arithmetic(machine, opcode);
    return (instruction->set == SET_GLSL && run_glsl(machine, literal_at(instruction, 1))) ||
           (instruction->set == SET_OPENCL && run_opencl(machine, literal_at(instruction, 1)));
}

static void run_instruction(Machine *machine, const Instruction *instruction, const Instruction *call) {
    switch (instruction->opcode) {
    case IrIf:
    case IrSwitch:
    case IrLoop:
    case IrScope: run_region(machine, instruction, call); break;
    case IrExit:
        FOR_EACH_ACTIVE (machine)
            take_exit(machine, instruction);
        machine->active.count = 0;
        break;
    case OpReturn:
    case OpReturnValue:
        FOR_EACH_ACTIVE (machine) {
            if (call && instruction->opcode == OpReturnValue)
                copy_value(machine, value_in(machine, call, machine->invocation), argument(machine, 0));
            send_to(machine, machine->function->definition);
        }
        machine->active.count = 0;
        break;
    case OpFunctionCall:
        run_function(machine, function_of(machine->module, value_at(instruction, 0)), instruction);
        break;
    case OpUnreachable: stop(machine, SPRY_FAULT, "it was reached");
    case OpControlBarrier: check_barrier(machine); break;
    case OpMemoryBarrier:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpAssumeTrueKHR: break;
    default:
        if (run_collective(machine, instruction->opcode))
            break;
        FOR_EACH_ACTIVE (machine)
            if (!run_operation(machine, instruction))
                stop_unsupported(machine);
    }
}

static void run_block(Machine *machine, const Instruction *block, const Instruction *call) {
    descend(machine);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!machine->active.count)
            break;
        if (instruction->opcode == OpPhi || is_remark(instruction))
            continue;
        machine->instruction = instruction;
        machine->first_argument = instruction->opcode == OpExtInst ? FIRST_EXTENDED_ARGUMENT : 0;
        machine->invocation = machine->active.items[0];
        machine->steps += machine->active.count;
        if (machine->steps > machine->launch->step_limit)
            stop(machine, SPRY_FAULT, "the workgroup did not end within the limit of %llu steps",
                 (unsigned long long)machine->launch->step_limit);
        run_instruction(machine, instruction, call);
    }
    machine->depth--;
}

/* Gives one owner's regions their first values. Some overlap, so all are cleared before any is set. */
static void reset_regions(Machine *machine, Owner owner) {
    for (uint32_t index = 0; index < machine->regions.count; index++)
        if (machine->regions.items[index].owner == owner)
            clear_region(machine, &machine->regions.items[index]);
    for (uint32_t index = 0; index < machine->regions.count; index++) {
        const Region *const region = &machine->regions.items[index];
        if (region->owner == owner && is_global(region->variable))
            initialize_variable(machine, region->variable);
    }
}

static void run_workgroup(Machine *machine, const Function *entry) {
    machine->steps = 0;
    machine->instruction = NULL;
    machine->active.count = machine->invocation_count;
    for (uint32_t index = 0; index < machine->invocation_count; index++)
        machine->active.items[index] = index;
    reset_regions(machine, OWNER_WORKGROUP);
    FOR_EACH_ACTIVE (machine) {
        reset_regions(machine, OWNER_INVOCATION);
        pass_arguments(machine, entry);
    }
    run_function(machine, entry, NULL);
}

static void warn_of_undefined_output(const Machine *machine, const Region *region, Text *log) {
    uint64_t count = 0;
    uint64_t first = 0;
    for (uint64_t offset = 0; offset < region->size; offset++)
        if (region->undefined[offset] && count++ == 0)
            first = offset;
    if (count)
        text_print(machine->context, log,
                   "warning: %llu bytes of %s are undefined, the first at offset %llu\n",
                   (unsigned long long)count, describe(machine, region->variable), (unsigned long long)first);
}

void interpret(Context *context, const Launch *launch, Text *log) {
    Machine machine = {.context = context, .launch = launch, .module = launch->module};
    prepare_machine(&machine);
    reset_regions(&machine, OWNER_DISPATCH);
    const Function *const entry =
        function_of(launch->module, value_at(launch->entry_point, ENTRY_POINT_FUNCTION));
    machine.is_running = true;
    uint32_t *const group = machine.group;
    for (group[2] = 0; group[2] < launch->groups[2]; group[2]++)
        for (group[1] = 0; group[1] < launch->groups[1]; group[1]++)
            for (group[0] = 0; group[0] < launch->groups[0]; group[0]++)
                run_workgroup(&machine, entry);
    for (uint32_t index = 0; index < machine.regions.count; index++)
        if (machine.regions.items[index].owner == OWNER_CALLER)
            warn_of_undefined_output(&machine, &machine.regions.items[index], log);
}
