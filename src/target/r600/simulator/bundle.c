/* Runs one bundle: reads all of its sources, computes, and only then writes. */
#include "target/r600/simulator/machine.h"

#define SIGN_BIT 0x80000000U

typedef struct {
    R600Machine *machine;
    R600Wavefront *wave;
    const R600Control *clause;
    const R600DecodedBundle *bundle;
    R600Lanes enabled[R600_SLOT_COUNT];
    const uint32_t *sources[R600_SLOT_COUNT][R600_MOST_SOURCES];
    R600Row copies[R600_SLOT_COUNT][R600_MOST_SOURCES]; /* for sources that are not a row as it stands */
} Issue;

static R600Lanes enabled_lanes(const R600Wavefront *wave, const R600Alu *alu) {
    if (alu->predicate == R600_ALWAYS)
        return wave->active;
    return wave->active & (alu->predicate == R600_IF_SET ? wave->predicate : ~wave->predicate);
}

static uint32_t *indexed_word(const Issue *issue, uint32_t base, uint32_t channel, uint64_t lane) {
    const uint32_t gpr = base + issue->wave->index[lane];
    const uint32_t count = issue->machine->code->kernel->gpr_count;
    if (gpr >= count)
        r600_fault(issue->machine, lane, "T[%u+AR] is T%d, beyond the %u registers that the kernel declares",
                   base, (int32_t)gpr, count);
    return &r600_gpr(issue->wave, gpr, channel)[lane];
}

static const uint32_t *repeat(const Issue *issue, uint32_t value, uint32_t *row) {
    const uint32_t width = issue->wave->width;
    for (uint32_t lane = 0; lane < width; lane++)
        row[lane] = value;
    return row;
}

static const uint32_t *select_row(const Issue *issue, const R600Source *source, R600Lanes lanes,
                                  uint32_t *copy) {
    R600Wavefront *const wave = issue->wave;
    switch (r600_source_kind(source->select)) {
    case R600_SOURCE_GPR:
        if (!source->relative)
            return r600_gpr(wave, source->select, source->channel);
        repeat(issue, 0, copy);
        FOR_EACH_ACTIVE (lane, lanes)
            copy[lane] = *indexed_word(issue, source->select, source->channel, lane);
        return copy;
    case R600_SOURCE_CACHE: {
        const uint32_t buffer = issue->clause->locks[r600_cache_set(source->select)].buffer;
        return repeat(
            issue, r600_read_constant(issue->machine, buffer, r600_cache_word(issue->clause, source), lanes),
            copy);
    }
    case R600_SOURCE_INLINE: return repeat(issue, r600_inline_value(source->select), copy);
    case R600_SOURCE_LITERAL: return repeat(issue, issue->bundle->literals[source->channel], copy);
    case R600_SOURCE_PREVIOUS:
        return wave
            ->results[!wave->turn][source->select == R600_SELECT_PS ? R600_SLOT_TRANS : source->channel];
    default: return wave->queue[wave->queue_head];
    }
}

/* Returns how many values they pop. */
static uint32_t read_sources(Issue *issue, const R600Alu *alu, uint32_t slot) {
    const uint32_t count = issue->machine->chip->opcodes[alu->opcode].source_count;
    uint32_t pops = 0;
    issue->enabled[slot] = enabled_lanes(issue->wave, alu);
    for (uint32_t index = 0; index < count; index++) {
        const R600Source *const source = &alu->sources[index];
        uint32_t *const copy = issue->copies[slot][index];
        const uint32_t *row = select_row(issue, source, issue->enabled[slot], copy);
        if (source->absolute || source->negate) {
            for (uint32_t lane = 0; lane < issue->wave->width; lane++)
                copy[lane] =
                    (row[lane] & ~(source->absolute ? SIGN_BIT : 0)) ^ (source->negate ? SIGN_BIT : 0);
            row = copy;
        }
        issue->sources[slot][index] = row;
        pops += source->select == R600_SELECT_QUEUE_A_POP;
    }
    /* So that every operation may name three. */
    for (uint32_t index = count; index < R600_MOST_SOURCES; index++)
        issue->sources[slot][index] = issue->wave->index;
    return pops;
}

static void compute(Issue *issue, const R600Alu *alu, uint32_t slot) {
    R600Wavefront *const wave = issue->wave;
    const R600OpcodeInfo *const info = &issue->machine->chip->opcodes[alu->opcode];
    R600Row *const results = wave->results[wave->turn];
    if (info->format == R600_FORMAT_LDS)
        r600_run_lds(issue->machine, alu->opcode, issue->sources[slot], issue->enabled[slot]);
    else if (alu->opcode == R600_GROUP_BARRIER)
        wave->is_at_barrier = true;
    else if (info->slots != R600_IN_FOUR_SLOTS)
        r600_compute(alu->opcode, issue->sources[slot], wave->width, results[slot]);
    else if (slot == R600_SLOT_X)
        r600_compute_four(alu->opcode, issue->sources, wave->width, results);
}

static void copy_lanes(const R600Wavefront *wave, uint32_t *to, const uint32_t *from, R600Lanes lanes) {
    if (lanes == UINT64_MAX >> (R600_WAVEFRONT - wave->width)) {
        memcpy(to, from, wave->width * sizeof *to);
        return;
    }
    FOR_EACH_ACTIVE (lane, lanes)
        to[lane] = from[lane];
}

static void update_masks(R600Wavefront *wave, const R600Alu *alu, const uint32_t *result, R600Lanes lanes) {
    R600Lanes holding = 0;
    FOR_EACH_ACTIVE (lane, lanes)
        holding |= (R600Lanes)!result[lane] << lane;
    if (alu->update_predicate)
        wave->predicate = (wave->predicate & ~lanes) | holding;
    if (alu->update_mask)
        wave->leaving = lanes & ~holding;
}

static void write_result(const Issue *issue, const R600Alu *alu, uint32_t slot) {
    R600Wavefront *const wave = issue->wave;
    uint32_t *const result = wave->results[wave->turn][slot];
    const R600Lanes lanes = issue->enabled[slot];
    if (alu->update_mask || alu->update_predicate)
        update_masks(wave, alu, result, lanes);
    if (alu->opcode == R600_MOVA_INT)
        copy_lanes(wave, wave->index, result, lanes);
    if (alu->clamp || alu->output_modifier)
        r600_modify_result(alu, wave->width, result);
    if (alu->write && alu->relative) {
        FOR_EACH_ACTIVE (lane, lanes)
            *indexed_word(issue, alu->gpr, alu->channel, lane) = result[lane];
    } else if (alu->write) {
        copy_lanes(wave, r600_gpr(wave, alu->gpr, alu->channel), result, lanes);
    }
}

/* LLVM lets a vector slot and the trans slot write one dead register. Which of them wins is not known. */
static void poison_double_write(const Issue *issue) {
    const R600DecodedBundle *const bundle = issue->bundle;
    const R600Alu *const last = &bundle->instructions[bundle->count - 1];
    for (const R600Alu *alu = bundle->instructions; last->write && alu < last; alu++) {
        if (!alu->write || alu->gpr != last->gpr || alu->channel != last->channel || alu->relative ||
            last->relative)
            continue;
        FOR_EACH_ACTIVE (lane, issue->enabled[alu->channel] & issue->enabled[R600_SLOT_TRANS])
            memset(&r600_gpr(issue->wave, alu->gpr, alu->channel)[lane], R600_POISON, sizeof(uint32_t));
    }
}

void r600_run_bundle(R600Machine *machine, const R600Control *clause, const R600DecodedBundle *bundle) {
    Issue issue; /* too large to clear for each bundle */
    issue.machine = machine;
    issue.wave = machine->wave;
    issue.clause = clause;
    issue.bundle = bundle;
    memset(issue.enabled, 0, sizeof issue.enabled);
    machine->address = bundle->address;
    r600_spend(machine, bundle->count);
    const uint32_t count = bundle->count;
    uint32_t pops = 0;
    for (uint32_t index = 0; index < count; index++)
        pops += read_sources(&issue, &bundle->instructions[index], bundle->slots[index]);
    for (uint32_t index = 0; index < count; index++)
        compute(&issue, &bundle->instructions[index], bundle->slots[index]);
    for (uint32_t index = 0; index < count; index++)
        write_result(&issue, &bundle->instructions[index], bundle->slots[index]);
    poison_double_write(&issue);
    issue.wave->queue_head += pops;
    issue.wave->turn = !issue.wave->turn;
}
