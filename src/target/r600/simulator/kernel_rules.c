/* The rules of a whole kernel: its declared resources, its control flow, its fetches and its stores. */
#include "target/r600/simulator/machine.h"
#include "target/r600/simulator/rules.h"

#include <stdarg.h>
#include <stdio.h>

void r600_refuse(const R600Checker *checker, const char *format, ...) {
    char cause[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail(checker->context, SPRY_INVALID_INPUT, "%.100s: slot %u: %s", checker->kernel->name, checker->address,
         cause);
}

void r600_decline_if(const R600Checker *checker, bool is_used, const char *feature) {
    if (is_used)
        fail(checker->context, SPRY_UNSUPPORTED, "%.100s: slot %u: %s is not simulated",
             checker->kernel->name, checker->address, feature);
}

void r600_check_gpr(const R600Checker *checker, uint32_t gpr) {
    if (gpr >= checker->kernel->gpr_count)
        r600_refuse(checker, "T%u is beyond the %u registers that the kernel declares", gpr,
                    checker->kernel->gpr_count);
}

/* ---- Memory ---- */

static void check_fetch(const R600Checker *checker, const R600Fetch *fetch) {
    r600_decline_if(checker, fetch->opcode != R600_VTX_FETCH || fetch->type != R600_FETCH_NO_INDEX_OFFSET,
                    "a fetch of a texture or of vertex data");
    r600_decline_if(checker, fetch->relative || fetch->source_relative || fetch->buffer_index_mode,
                    "an indexed fetch");
    r600_decline_if(checker,
                    !r600_data_shape(fetch->data_format).count || fetch->use_resource_format ||
                        fetch->number_format != R600_NUMBER_INTEGER || fetch->endian_swap || fetch->no_stride,
                    "a fetch of this format");
    if (fetch->buffer < R600_BUFFER_GLOBAL || fetch->buffer > R600_BUFFER_RETURN)
        r600_refuse(checker, "nothing is bound to fetch buffer %u", fetch->buffer);
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        if (fetch->picks[channel] > R600_PICK_ONE && fetch->picks[channel] != R600_PICK_NOTHING)
            r600_refuse(checker, "a fetch's select %u is reserved", fetch->picks[channel]);
    r600_check_gpr(checker, fetch->source_gpr);
    r600_check_gpr(checker, fetch->gpr);
}

static void check_fetch_clause(R600Checker *checker, const R600Step *step) {
    const R600Control *const clause = &step->control;
    if (clause->count > checker->chip->fetch_clause_length)
        r600_refuse(checker, "a fetch clause holds %u fetches, not %u", checker->chip->fetch_clause_length,
                    clause->count);
    if (clause->address % 2)
        r600_refuse(checker, "a fetch clause must start at an even slot");
    for (uint32_t index = 0; index < clause->count; index++) {
        checker->address = clause->address + index * R600_FETCH_WORDS / R600_SLOT_WORDS;
        check_fetch(checker, &step->fetches[index]);
    }
}

static void check_store(const R600Checker *checker, const R600Output *output) {
    r600_decline_if(checker, output->operation == R600_UNKNOWN, "an unknown RAT operation");
    r600_decline_if(checker, output->rat || output->rat_index_mode, "a RAT other than 0");
    r600_decline_if(checker, output->relative || output->burst, "a store from several or from indexed GPRs");
    r600_decline_if(checker, output->type != R600_RAT_INDEXED && output->type != R600_RAT_INDEXED_ACK,
                    "a store without an index");
    r600_decline_if(
        checker, checker->kernel->interface == R600_INTERFACE_LLVM && output->operation >= R600_RAT_CMPXCHG,
        "a global atomic from LLVM, which gives bytes where the RAT counts words,");
    r600_check_gpr(checker, output->gpr);
    r600_check_gpr(checker, output->index_gpr);
}

/* ---- Control flow ---- */

/* The stack as it is when no jump is taken. */
typedef struct {
    Words openers; /* the address of each push and loop */
    uint32_t loops;
} Nesting;

static bool is_loop(const R600Decoded *code, uint32_t address) {
    return code->steps.items[address].control.opcode == R600_CF_LOOP_START_DX10;
}

static void open_level(const R600Checker *checker, const R600Decoded *code, Nesting *nesting) {
    const R600Chip *const chip = checker->chip;
    PUSH(checker->context, nesting->openers, checker->address);
    nesting->loops += is_loop(code, checker->address);
    const uint32_t pushes = nesting->openers.count - nesting->loops;
    const uint32_t elements = pushes ? pushes + chip->stack_spare_elements : 0;
    const uint32_t entries =
        nesting->loops + (elements + chip->stack_entry_elements - 1) / chip->stack_entry_elements;
    if (entries > checker->kernel->stack_size)
        r600_refuse(checker, "the stack needs %u entries, and the kernel declares %u", entries,
                    checker->kernel->stack_size);
}

static void pop_levels(const R600Checker *checker, const R600Decoded *code, Nesting *nesting,
                       uint32_t count) {
    for (; count; count--)
        if (!nesting->openers.count || is_loop(code, POP(nesting->openers)))
            r600_refuse(checker, "a pop has no push");
}

static void close_loop(const R600Checker *checker, const R600Decoded *code, Nesting *nesting,
                       const R600Control *end) {
    if (!nesting->openers.count || !is_loop(code, LAST(nesting->openers)))
        r600_refuse(checker, "LOOP_END has no LOOP_START, or a push in the loop has no pop");
    const uint32_t start = POP(nesting->openers);
    nesting->loops--;
    if (end->address != start + 1 || code->steps.items[start].control.address != checker->address + 1)
        r600_refuse(checker, "LOOP_START and LOOP_END must each point just past the other");
}

static void check_loop_exit(const R600Checker *checker, const R600Decoded *code, const Nesting *nesting,
                            const R600Control *exit) {
    uint32_t level = nesting->openers.count;
    while (level && !is_loop(code, nesting->openers.items[level - 1]))
        level--;
    if (!level || exit->address + 1 != code->steps.items[nesting->openers.items[level - 1]].control.address)
        r600_refuse(checker, "a break or a continue must point at the LOOP_END of its loop");
}

static void check_control(const R600Checker *checker, const R600Decoded *code, Nesting *nesting) {
    const R600Control *const control = &code->steps.items[checker->address].control;
    r600_decline_if(checker, control->condition, "a condition on a control-flow instruction");
    switch (control->opcode) {
    case R600_CF_NOP:
    case R600_CF_TEX:
    case R600_CF_VTX:
    case R600_CF_WAIT_ACK:
    case R600_CF_ALU:
    case R600_CF_JUMP:
    case R600_CF_ELSE: break;
    case R600_CF_PUSH:
    case R600_CF_ALU_PUSH_BEFORE:
    case R600_CF_LOOP_START_DX10: open_level(checker, code, nesting); break;
    case R600_CF_POP: pop_levels(checker, code, nesting, control->pop_count); break;
    case R600_CF_ALU_POP_AFTER: pop_levels(checker, code, nesting, 1); break;
    case R600_CF_ALU_POP2_AFTER: pop_levels(checker, code, nesting, 2); break;
    case R600_CF_LOOP_END: close_loop(checker, code, nesting, control); break;
    case R600_CF_LOOP_BREAK:
    case R600_CF_LOOP_CONTINUE: check_loop_exit(checker, code, nesting, control); break;
    case R600_CF_MEM_RAT:
    case R600_CF_MEM_RAT_CACHELESS: check_store(checker, &control->output); break;
    case R600_CF_ALU_EXTENDED:
        if (!code->steps.items[checker->address + 1].bundles.count)
            r600_refuse(checker, "ALU_EXTENDED must come before an ALU clause");
        break;
    case R600_UNKNOWN: r600_decline_if(checker, true, "an unknown control-flow opcode"); break;
    default: r600_decline_if(checker, true, checker->chip->opcodes[control->opcode].name);
    }
    if (control->opcode == R600_CF_ELSE && (!nesting->openers.count || is_loop(code, LAST(nesting->openers))))
        r600_refuse(checker, "ELSE has no push");
}

/* A jump goes forward, and must leave the stack as it would be had the wavefront walked there. */
static void check_jumps(R600Checker *checker, const R600Decoded *code, const uint32_t *depths) {
    for (uint32_t address = 0; address < code->steps.count; address++) {
        const R600Control *const control = &code->steps.items[address].control;
        if (control->opcode != R600_CF_JUMP && control->opcode != R600_CF_ELSE &&
            control->opcode != R600_CF_PUSH)
            continue;
        checker->address = address;
        if (control->address <= address || control->address >= code->steps.count)
            r600_refuse(checker, "a jump must go forward, to a control-flow instruction");
        if (code->steps.items[control->address - 1].control.opcode == R600_CF_ALU_EXTENDED)
            r600_refuse(checker, "a jump goes between ALU_EXTENDED and its clause");
        const bool is_next = control->opcode == R600_CF_PUSH && control->address == address + 1;
        if (!is_next && depths[address] != depths[control->address] + control->pop_count)
            r600_refuse(checker, "a jump pops %u, from a depth of %u to one of %u", control->pop_count,
                        depths[address], depths[control->address]);
    }
}

const R600Decoded *r600_check_kernel(Context *context, const R600Object *object, const R600Kernel *kernel) {
    R600Decoded *const code = NEW(context, R600Decoded);
    *code = r600_decode_kernel(context, object, kernel);
    R600Checker checker = {context, object->chip, kernel, code->flaw_address};
    if (code->flaw)
        r600_refuse(&checker, "%s", code->flaw);
    if (kernel->gpr_count > object->chip->gpr_count)
        r600_refuse(&checker, "the kernel declares %u registers, and the chip has %u", kernel->gpr_count,
                    object->chip->gpr_count);
    if (kernel->lds_words > object->chip->lds_bytes / sizeof(uint32_t))
        r600_refuse(&checker, "the kernel declares more LDS than the chip's %u bytes",
                    object->chip->lds_bytes);
    Nesting nesting = {0};
    uint32_t *const depths = NEW_ARRAY(context, uint32_t, code->steps.count);
    for (uint32_t address = 0; address < code->steps.count; address++) {
        const R600Step *const step = &code->steps.items[address];
        checker.address = address;
        depths[address] = nesting.openers.count;
        check_control(&checker, code, &nesting);
        if (step->fetches)
            check_fetch_clause(&checker, step);
        else if (step->bundles.count)
            r600_check_alu_clause(&checker, step);
    }
    if (nesting.openers.count) {
        checker.address = LAST(nesting.openers);
        r600_refuse(&checker, "a push or a loop is still open when the kernel ends");
    }
    check_jumps(&checker, code, depths);
    return code;
}
