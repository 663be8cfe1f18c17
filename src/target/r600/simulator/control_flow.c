/* Runs control-flow instructions: the mask of active lanes, its stack, and the clauses. */
#include "target/r600/simulator/machine.h"

/* A jump into or out of a loop has the right depth, and so is caught only as it runs. */
static void require(const R600Machine *machine, bool holds) {
    if (!holds)
        r600_fault(machine, 0, "the stack does not match the control flow");
}

static R600Level *top(const R600Machine *machine, bool is_loop) {
    const R600Wavefront *const wave = machine->wave;
    require(machine, wave->depth && wave->stack[wave->depth - 1].is_loop == is_loop);
    return &wave->stack[wave->depth - 1];
}

static void push(const R600Machine *machine, bool is_loop) {
    R600Wavefront *const wave = machine->wave;
    require(machine, wave->depth < machine->code->kernel->stack_size * machine->chip->stack_entry_elements);
    wave->stack[wave->depth++] = (R600Level){wave->active, is_loop, wave->broken, wave->continued};
    if (is_loop)
        wave->broken = wave->continued = 0;
}

static void pop(const R600Machine *machine, uint32_t count) {
    R600Wavefront *const wave = machine->wave;
    for (; count; count--, wave->depth--)
        wave->active = top(machine, false)->saved & ~(wave->broken | wave->continued);
}

/* Whether it jumped. */
static bool jump_if_idle(const R600Machine *machine, const R600Control *control) {
    if (machine->wave->active)
        return false;
    pop(machine, control->pop_count);
    machine->wave->step = control->address;
    return true;
}

static void end_trip(const R600Machine *machine, const R600Control *control) {
    R600Wavefront *const wave = machine->wave;
    const R600Level *const loop = top(machine, true);
    wave->active |= wave->continued;
    wave->continued = 0;
    if (wave->active) {
        wave->step = control->address;
        return;
    }
    wave->active = loop->saved;
    wave->broken = loop->outer_broken;
    wave->continued = loop->outer_continued;
    wave->depth--;
}

/* The active lanes join `lanes`. Once that leaves none in the trip, the rest of it is skipped. */
static void leave_trip(const R600Machine *machine, const R600Control *control, R600Lanes *lanes) {
    R600Wavefront *const wave = machine->wave;
    *lanes |= wave->active;
    wave->active = 0;
    uint32_t depth = wave->depth;
    while (depth && !wave->stack[depth - 1].is_loop)
        depth--;
    require(machine, depth);
    if (wave->stack[depth - 1].saved & ~(wave->broken | wave->continued))
        return;
    wave->depth = depth;
    wave->step = control->address;
}

/* Stops early at a barrier, from which the next call goes on. */
static void run_alu_clause(R600Machine *machine, const R600Step *step) {
    R600Wavefront *const wave = machine->wave;
    if (step->control.opcode == R600_CF_ALU_PUSH_BEFORE && !wave->bundle)
        push(machine, false);
    while (wave->active && wave->bundle < step->bundles.count) {
        r600_run_bundle(machine, &step->control, &step->bundles.items[wave->bundle++]);
        if (wave->is_at_barrier) {
            wave->step--;
            return;
        }
    }
    wave->active &= ~wave->leaving;
    wave->leaving = 0;
    wave->bundle = wave->queue_head = wave->queue_tail = 0;
    if (step->control.opcode == R600_CF_ALU_POP_AFTER)
        pop(machine, 1);
    else if (step->control.opcode == R600_CF_ALU_POP2_AFTER)
        pop(machine, 2);
}

static void run_fetch_clause(R600Machine *machine, const R600Step *step) {
    r600_spend(machine, step->control.count);
    for (uint32_t index = 0; index < step->control.count; index++) {
        machine->address = step->control.address + index * R600_FETCH_WORDS / R600_SLOT_WORDS;
        r600_run_fetch(machine, &step->fetches[index]);
    }
}

static void run_step(R600Machine *machine, const R600Step *step) {
    R600Wavefront *const wave = machine->wave;
    const R600Control *const control = &step->control;
    switch (control->opcode) {
    case R600_CF_NOP:
    case R600_CF_ALU_EXTENDED: break;
    case R600_CF_TEX:
    case R600_CF_VTX: run_fetch_clause(machine, step); break;
    case R600_CF_MEM_RAT:
    case R600_CF_MEM_RAT_CACHELESS: r600_run_store(machine, &control->output); break;
    case R600_CF_WAIT_ACK:
        if (wave->returned == R600_RETURN_MARKED)
            wave->returned = R600_RETURN_READY;
        break;
    case R600_CF_PUSH:
        if (control->address == wave->step || !jump_if_idle(machine, control))
            push(machine, false);
        break;
    case R600_CF_JUMP: jump_if_idle(machine, control); break;
    case R600_CF_ELSE:
        wave->active = top(machine, false)->saved & ~(wave->active | wave->broken | wave->continued);
        jump_if_idle(machine, control);
        break;
    case R600_CF_POP: pop(machine, control->pop_count); break;
    case R600_CF_LOOP_START_DX10:
        if (!jump_if_idle(machine, control))
            push(machine, true);
        break;
    case R600_CF_LOOP_END: end_trip(machine, control); break;
    case R600_CF_LOOP_BREAK: leave_trip(machine, control, &wave->broken); break;
    case R600_CF_LOOP_CONTINUE: leave_trip(machine, control, &wave->continued); break;
    default: run_alu_clause(machine, step);
    }
}

void r600_run_wavefront(R600Machine *machine) {
    R600Wavefront *const wave = machine->wave;
    wave->is_at_barrier = false;
    while (!wave->is_at_barrier && wave->step < machine->code->steps.count) {
        machine->address = wave->step;
        r600_spend(machine, 1);
        run_step(machine, &machine->code->steps.items[wave->step++]);
    }
    wave->has_ended = !wave->is_at_barrier;
    require(machine, !wave->has_ended || !wave->depth);
}
