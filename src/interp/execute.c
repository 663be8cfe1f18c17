/* Runs workgroups through the tree.
 *
 * An invocation is either active or waits at one label. A branch or an exit sends the active ones to wait;
 * a region runs each of its blocks for those that wait there, and then goes on with those that wait for it.
 * So invocations meet again as early as the structure allows. */
#include "interp/scalar.h"
#include "ir/tree.h"

static void send_to(Machine *machine, const Instruction *label) {
    slot_of(machine, label)->waiting[machine->invocation / 64] |= UINT64_C(1) << machine->invocation % 64;
}

/* Makes those that wait at a label the active ones. False if there are none. */
static bool wake(Machine *machine, const Instruction *label) {
    uint64_t *const waiting = slot_of(machine, label)->waiting;
    machine->active.count = 0;
    for (uint32_t word = 0; word * 64 < machine->invocation_count; word++)
        for (; waiting[word]; waiting[word] &= waiting[word] - 1)
            machine->active.items[machine->active.count++] = word * 64 + lowest_one(waiting[word]);
    return machine->active.count;
}

/* All of an exit's arguments are read before any phi is written, since phis may swap. */
static void pass_to_phis(Machine *machine, const Instruction *exit) {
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
}

static void run_block(Machine *machine, const Instruction *block);

static void run_region(Machine *machine, const Instruction *region) {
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
    const bool reverses = machine->world && machine->world->reverses_arms && region->opcode != IrLoop;
    for (bool any_ran = true; any_ran;) {
        any_ran = false;
        FOR_EACH_BLOCK (index, region) {
            const Instruction *const block =
                block_at(region, reverses ? block_count(region) - 1 - index : index);
            if (wake(machine, block)) {
                run_block(machine, block);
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

void run_function(Machine *machine, const Function *function) {
    FOR_EACH_ACTIVE (machine) {
        for (uint32_t index = 0; index < function->parameters.count; index++)
            copy_parameter(machine, function->parameters.items[index]);
        for (uint32_t index = 0; index < function->variables.count; index++) {
            const Cell pointer = *value_in(machine, function->variables.items[index], 0).cells;
            clear_region(machine, &machine->regions.items[pointer.region - 1]);
            initialize_variable(machine, &machine->regions.items[pointer.region - 1]);
        }
    }
    const Function *const caller = machine->function;
    const Instruction *const call = machine->instruction;
    machine->function = function;
    run_block(machine, function->body);
    machine->function = caller;
    machine->instruction = call;
    machine->first_argument = 0;
    wake(machine, function->definition);
}

static void run_call(Machine *machine, const Function *callee) {
    FOR_EACH_ACTIVE (machine)
        for (uint32_t index = 0; index < callee->parameters.count; index++)
            copy_value(machine, value_in(machine, callee->parameters.items[index], machine->invocation),
                       argument(machine, 1 + index));
    run_function(machine, callee);
    FOR_EACH_ACTIVE (machine)
        copy_value(machine, result_of(machine), value_in(machine, callee->definition, machine->invocation));
}

/* In lock step a barrier has nothing to wait for. It only has to be reached by all. */
static void check_barrier(Machine *machine) {
    if (argument(machine, 0).cells->bits == ScopeWorkgroup &&
        machine->active.count != machine->invocation_count)
        stop(machine, SPRY_FAULT, "divergent barrier: %u of %u invocations reach it", machine->active.count,
             machine->invocation_count);
    if (machine->world)
        machine->world->barriers++;
    if (machine->races)
        order_accesses(machine);
}

typedef bool Runner(Machine *machine, uint32_t operation);

/* Does the current instruction for all active invocations, if it is of the runner's kind. */
static inline bool run_each(Machine *machine, Runner *runner, uint32_t operation) {
    FOR_EACH_ACTIVE (machine)
        if (!runner(machine, operation))
            return false;
    return true;
}

static bool run_modelled(Machine *machine, const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const bool computes = !slot_of(machine, instruction)->is_encoded;
    if (opcode == OpExtInst)
        return computes &&
               ((instruction->set == SET_GLSL && run_each(machine, run_glsl, literal_at(instruction, 1))) ||
                (instruction->set == SET_OPENCL &&
                 run_each(machine, run_opencl, literal_at(instruction, 1))));
    return run_each(machine, run_memory, opcode) || run_each(machine, run_composite, opcode) ||
           (computes && run_each(machine, run_arithmetic, opcode)) || run_collective(machine, opcode);
}

static void run_operation(Machine *machine, const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    if (machine->watches_descriptors)
        check_descriptors(machine);
    if (run_shortcut(machine, opcode) || run_modelled(machine, instruction))
        return;
    if (!machine->world) {
        if (!run_exact_cooperative(machine, opcode) && !run_each(machine, run_image, opcode))
            stop_unsupported(machine);
        return;
    }
    if (opcode == OpKill || opcode == OpTerminateInvocation) {
        FOR_EACH_ACTIVE (machine)
            discard_fragment(machine);
    } else if (!run_each(machine, run_fragment, opcode) && !run_cooperative(machine, opcode)) {
        run_each(machine, run_stand_in, opcode);
    }
    if (leaves_function(opcode))
        machine->active.count = 0;
}

static void run_instruction(Machine *machine, const Instruction *instruction) {
    switch (instruction->opcode) {
    case IrIf:
    case IrSwitch:
    case IrLoop:
    case IrScope:
        if (machine->world)
            observe(machine);
        run_region(machine, instruction);
        return;
    case IrExit:
        FOR_EACH_ACTIVE (machine) {
            if (instruction->count > FIRST_ARGUMENT)
                pass_to_phis(machine, instruction);
            send_to(machine, exit_label(instruction));
        }
        machine->active.count = 0;
        return;
    case OpReturn:
    case OpReturnValue:
        FOR_EACH_ACTIVE (machine) {
            const Instruction *const function = machine->function->definition;
            if (instruction->opcode == OpReturnValue)
                copy_value(machine, value_in(machine, function, machine->invocation), argument(machine, 0));
            send_to(machine, function);
        }
        machine->active.count = 0;
        return;
    case OpFunctionCall: run_call(machine, function_of(machine->module, value_at(instruction, 0))); break;
    case OpUnreachable: stop(machine, SPRY_FAULT, "it was reached");
    case OpControlBarrier:
    case OpGroupWaitEvents: check_barrier(machine); break;
    case OpMemoryBarrier:
        if (machine->races)
            order_accesses(machine);
        break;
    case OpNop:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpAssumeTrueKHR: break;
    default: run_operation(machine, instruction);
    }
    if (machine->world)
        observe(machine);
}

void count_steps(Machine *machine, uint64_t count) {
    World *const world = machine->world;
    uint64_t steps = machine->steps += count;
    if (world) {
        steps += STEPS_FOR_SITE *
                 ((uint64_t)world->outputs.count + world->inputs->chosen.count - machine->earlier_inputs);
        world->steps = steps;
        world->ran_out_of_steps = steps > machine->launch->dispatch.step_limit;
    }
    if (steps > machine->launch->dispatch.step_limit)
        stop(machine, SPRY_FAULT, "the workgroup did not end within the limit of %llu steps",
             (unsigned long long)machine->launch->dispatch.step_limit);
}

static void run_block(Machine *machine, const Instruction *block) {
    descend(machine);
    if (machine->world)
        machine->world->seen[block->order] = SEEN_RUN;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!machine->active.count)
            break;
        if (instruction->opcode == OpPhi || is_remark(instruction))
            continue;
        const Slot *const slot = slot_of(machine, instruction);
        machine->instruction = instruction;
        machine->first_argument = instruction->opcode == OpExtInst ? FIRST_EXTENDED_ARGUMENT : 0;
        machine->invocation = machine->active.items[0];
        machine->leeway = slot->leeway;
        count_steps(machine, machine->active.count * (1 + slot->stride / CELLS_IN_STEP));
        run_instruction(machine, instruction);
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
            initialize_variable(machine, region);
    }
}

static void run_workgroup(Machine *machine, const Function *entry) {
    machine->steps = machine->world ? machine->cell_count / CELLS_IN_STEP : 0;
    machine->invocation = 0;
    machine->instruction = NULL;
    machine->active.count = machine->invocation_count;
    for (uint32_t index = 0; index < machine->invocation_count; index++)
        machine->active.items[index] = index;
    if (machine->races)
        settle_accesses(machine);
    reset_regions(machine, OWNER_WORKGROUP);
    FOR_EACH_ACTIVE (machine) {
        reset_regions(machine, OWNER_INVOCATION);
        pass_arguments(machine, entry);
    }
    run_function(machine, entry);
}

static void run_in_world(Machine *machine, const Function *entry) {
    World *const world = machine->world;
    world->keeps_special_floats =
        world->float_rules == FLOAT_RULES_STRICT ||
        (world->float_rules != FLOAT_RULES_FAST && !(machine->fast_math & FPFastMathModeNSZ));
    run_workgroup(machine, entry);
    machine->invocation = 0;
    send_outputs(machine, OWNER_WORKGROUP, 0);
    /* These stages have handed on all that counts. */
    if (machine->model == ExecutionModelGeometry || machine->model == ExecutionModelIntersectionKHR)
        return;
    for (; machine->invocation < machine->invocation_count; machine->invocation++)
        if (!machine->is_helper[machine->invocation])
            send_outputs(machine, OWNER_INVOCATION, 0);
}

static void warn_of_undefined_output(const Machine *machine, const Region *region, Text *log) {
    uint64_t count = 0;
    uint64_t first = 0;
    for (uint64_t offset = 0; offset < region->size; offset++)
        if (region->undefined[offset] && region->spoilers[offset / sizeof(uint32_t)] && count++ == 0)
            first = offset;
    if (count)
        text_print(machine->context, log,
                   "warning: %llu bytes of %s are undefined, the first at offset %llu, from %s\n",
                   (unsigned long long)count, describe(machine, region->variable), (unsigned long long)first,
                   describe_earlier_place(machine, region->spoilers[first / sizeof(uint32_t)]));
}

static Machine new_machine(Context *context, const Interpreted *code, const Launch *launch, Text *log) {
    return (Machine){.context = context,
                     .code = code,
                     .launch = launch,
                     .module = code->module,
                     .world = code->world,
                     .log = log,
                     .model = literal_at(code->entry_point, ENTRY_POINT_MODEL)};
}

Signature interpreted_signature(Context *context, const Interpreted *code) {
    static const Launch nothing = {0};
    Signature signature = {0};
    Text log = {0};
    Machine machine = new_machine(context, code, &nothing, &log);
    machine.signature = &signature;
    prepare_machine(&machine);
    return signature;
}

void interpret(Context *context, const Interpreted *code, const Launch *launch, Text *log) {
    Machine machine = new_machine(context, code, launch, log);
    machine.earlier_inputs = machine.world ? machine.world->inputs->chosen.count : 0;
    prepare_machine(&machine);
    reset_regions(&machine, OWNER_DISPATCH);
    const Function *const entry =
        function_of(code->module, value_at(code->entry_point, ENTRY_POINT_FUNCTION));
    machine.is_running = true;
    if (machine.world) {
        run_in_world(&machine, entry);
        return;
    }
    uint32_t *const group = machine.group;
    for (group[2] = 0; group[2] < launch->dispatch.groups[2]; group[2]++)
        for (group[1] = 0; group[1] < launch->dispatch.groups[1]; group[1]++)
            for (group[0] = 0; group[0] < launch->dispatch.groups[0]; group[0]++)
                run_workgroup(&machine, entry);
    for (uint32_t index = 0; index < machine.regions.count; index++)
        if (machine.regions.items[index].spoilers)
            warn_of_undefined_output(&machine, &machine.regions.items[index], log);
}
