/* Runs the workgroups of a dispatch, and the wavefronts of each from barrier to barrier. */
#include "target/r600/simulator/machine.h"

#include <stdarg.h>
#include <stdio.h>

/* T0 and T1 are filled whether or not the kernel declares them. */
enum { LOCAL_ID_GPR, GROUP_ID_GPR, LEAST_GPRS };

void r600_fault(const R600Machine *machine, uint64_t lane, const char *format, ...) {
    char cause[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(machine->context, SPRY_FAULT, "%.60s: slot %u: %s (invocation %u of workgroup %u,%u,%u)",
         machine->code->kernel->name, machine->address, cause,
         machine->wave->first_invocation + (uint32_t)lane, machine->first_group[0] + machine->group[0],
         machine->first_group[1] + machine->group[1], machine->first_group[2] + machine->group[2]);
}

void r600_spend(R600Machine *machine, uint32_t instructions) {
    const R600Lanes active = machine->wave->active;
    const uint64_t steps = (uint64_t)instructions * (active ? count_ones(active) : 1);
    if (steps > machine->steps_left)
        r600_fault(machine, active ? lowest_one(active) : 0, "the step limit is passed");
    machine->steps_left -= steps;
}

static size_t gpr_bytes(const R600Kernel *kernel) {
    return (kernel->gpr_count < LEAST_GPRS ? LEAST_GPRS : kernel->gpr_count) * R600_CHANNELS *
           sizeof(R600Row);
}

static void create_wavefront(const R600Machine *machine, R600Wavefront *wave, uint32_t first,
                             uint32_t invocations) {
    const R600Kernel *const kernel = machine->code->kernel;
    wave->first_invocation = first;
    wave->width = invocations - first < R600_WAVEFRONT ? invocations - first : R600_WAVEFRONT;
    wave->gprs = allocate(machine->context, gpr_bytes(kernel));
    wave->stack =
        NEW_ARRAY(machine->context, R600Level, kernel->stack_size * machine->chip->stack_entry_elements);
    /* A bundle pushes at most one value, and the clause pops them all. */
    wave->queue = NEW_ARRAY(machine->context, R600Row, machine->chip->alu_clause_slots);
}

static void start_wavefront(const R600Machine *machine, R600Wavefront *wave) {
    const uint32_t *const size = machine->local_size;
    wave->step = 0;
    wave->has_ended = false;
    wave->returned = R600_RETURN_READY;
    wave->active = UINT64_MAX >> (R600_WAVEFRONT - wave->width);
    memset(wave->gprs, R600_POISON, gpr_bytes(machine->code->kernel));
    for (uint32_t lane = 0; lane < wave->width; lane++) {
        uint32_t rest = wave->first_invocation + lane;
        for (uint32_t axis = 0; axis < 3; rest /= size[axis++]) {
            r600_gpr(wave, LOCAL_ID_GPR, axis)[lane] = rest % size[axis];
            r600_gpr(wave, GROUP_ID_GPR, axis)[lane] = machine->first_group[axis] + machine->group[axis];
        }
    }
}

static void run_workgroup(R600Machine *machine, R600Wavefront *waves, uint32_t count) {
    memset(machine->lds.bytes, R600_POISON, machine->lds.size);
    for (uint32_t index = 0; index < count; index++)
        start_wavefront(machine, &waves[index]);
    while (!waves[0].has_ended) {
        for (machine->wave = waves; machine->wave < waves + count; machine->wave++) {
            r600_run_wavefront(machine);
            if (machine->wave->has_ended != waves[0].has_ended)
                r600_fault(machine, 0, "one wavefront ends while another waits at a barrier");
        }
    }
}

void r600_simulate(Context *context, const R600Decoded *code, const Launch *launch) {
    R600Machine machine = {.context = context, .code = code, .chip = code->object->chip};
    r600_bind_launch(&machine, launch);
    if (!launch->dispatch.groups[0] || !launch->dispatch.groups[1] || !launch->dispatch.groups[2])
        return;
    const uint32_t invocations = machine.local_size[0] * machine.local_size[1] * machine.local_size[2];
    const uint32_t count = (invocations + R600_WAVEFRONT - 1) / R600_WAVEFRONT;
    R600Wavefront *const waves = NEW_ARRAY(context, R600Wavefront, count);
    for (uint32_t index = 0; index < count; index++)
        create_wavefront(&machine, &waves[index], index * R600_WAVEFRONT, invocations);
    uint32_t *const group = machine.group;
    for (group[2] = 0; group[2] < launch->dispatch.groups[2]; group[2]++) {
        for (group[1] = 0; group[1] < launch->dispatch.groups[1]; group[1]++) {
            for (group[0] = 0; group[0] < launch->dispatch.groups[0]; group[0]++) {
                machine.steps_left = launch->dispatch.step_limit;
                run_workgroup(&machine, waves, count);
                if (launch->dispatch.executed)
                    *launch->dispatch.executed += launch->dispatch.step_limit - machine.steps_left;
            }
        }
    }
}
