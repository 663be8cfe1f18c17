/* The constant cache, fetches, RAT stores and atomics, and LDS. An access outside its buffer is a fault. */
#include "target/r600/simulator/machine.h"

enum { WORD = sizeof(uint32_t) };

static bool holds(const R600Region *region, uint64_t address) {
    return address - region->address < region->size;
}

/* `hint` is tried first, since neighbouring lanes mostly use one buffer. */
static const R600Region *find_global(const R600Machine *machine, const R600Region *hint, uint64_t address) {
    for (uint32_t index = 0; !holds(hint, address) && index < machine->global.count; index++)
        hint = &machine->global.items[index];
    return hint;
}

/* A compiler may widen a read, so only its first byte must be in range. The rest is then zero. */
static uint32_t load(const R600Region *region, uint64_t address, uint32_t size) {
    const uint64_t offset = address - region->address;
    uint32_t value = 0;
    if (size == WORD && region->size - offset >= WORD)
        memcpy(&value, region->bytes + offset, WORD);
    else
        memcpy(&value, region->bytes + offset, region->size - offset < size ? region->size - offset : size);
    return value;
}

static uint32_t extend_sign(uint32_t value, uint32_t size) {
    return size == 1 ? (uint32_t)(int8_t)value : size == 2 ? (uint32_t)(int16_t)value : value;
}

uint32_t r600_read_constant(const R600Machine *machine, uint32_t buffer, uint32_t word, R600Lanes lanes) {
    const R600Region *const region = &machine->constant_buffers[buffer];
    if (holds(region, word * WORD))
        return load(region, word * WORD, WORD);
    if (lanes)
        r600_fault(machine, lowest_one(lanes), "out of range: byte %u of constant buffer %u, which has %u",
                   word * WORD, buffer, region->size);
    return 0;
}

/* ---- Fetches ---- */

R600Shape r600_data_shape(uint32_t data_format) {
    switch (data_format) {
    case R600_DATA_8: return (R600Shape){1, 1};
    case R600_DATA_16: return (R600Shape){1, 2};
    case R600_DATA_32: return (R600Shape){1, WORD};
    case R600_DATA_32_32: return (R600Shape){2, WORD};
    case R600_DATA_32_32_32: return (R600Shape){3, WORD};
    case R600_DATA_32_32_32_32: return (R600Shape){4, WORD};
    default: return (R600Shape){0, 0};
    }
}

static const R600Region *fetch_buffer(const R600Machine *machine, uint32_t buffer) {
    switch (buffer) {
    case R600_BUFFER_TEXT: return &machine->text;
    case R600_BUFFER_ARGUMENTS: return &machine->constant_buffers[0];
    case R600_BUFFER_RETURN: return &machine->returns;
    default: return machine->global.items;
    }
}

void r600_run_fetch(R600Machine *machine, const R600Fetch *fetch) {
    const R600Wavefront *const wave = machine->wave;
    const R600Shape shape = r600_data_shape(fetch->data_format);
    const R600Region *region = fetch_buffer(machine, fetch->buffer);
    FOR_EACH_ACTIVE (lane, wave->active) {
        const uint32_t start = r600_gpr(wave, fetch->source_gpr, fetch->source_channel)[lane] + fetch->offset;
        if (fetch->buffer == R600_BUFFER_GLOBAL)
            region = find_global(machine, region, start);
        if (fetch->buffer == R600_BUFFER_RETURN && wave->returned != R600_RETURN_READY)
            r600_fault(machine, lane, "an atomic's result is fetched before it is acknowledged");
        /* LLVM fetches 16 bits from odd addresses. */
        if (shape.size == WORD && start % WORD)
            r600_fault(machine, lane, "a fetch at 0x%X is not aligned to %u bytes", start, shape.size);
        for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
            const uint32_t pick = fetch->picks[channel];
            const uint64_t address = (uint64_t)start + pick * shape.size;
            uint32_t value = pick == R600_PICK_ONE || pick == R600_SLOT_W;
            if (pick < shape.count && !holds(region, address))
                r600_fault(machine, lane, "out of range: a fetch at 0x%X of buffer %u", (uint32_t)address,
                           fetch->buffer);
            if (pick < shape.count)
                value = load(region, address, shape.size);
            if (pick != R600_PICK_NOTHING)
                r600_gpr(wave, fetch->gpr, channel)[lane] =
                    fetch->is_signed ? extend_sign(value, shape.size) : value;
        }
    }
}

/* ---- What LDS and the RAT have in common ---- */

/* The word that an operation leaves. `other` is what it compares with. */
static uint32_t combine(R600Opcode opcode, uint32_t old, uint32_t value, uint32_t other) {
#define ANY_FORM(name)          \
    case R600_LDS_##name:       \
    case R600_LDS_##name##_RET: \
    case R600_RAT_##name:       \
    case R600_RAT_##name##_RTN
    /* clang-format off */
    switch (opcode) {
    ANY_FORM(ADD): return old + value;
    ANY_FORM(SUB): return old - value;
    ANY_FORM(MIN_INT): return (int32_t)old < (int32_t)value ? old : value;
    ANY_FORM(MAX_INT): return (int32_t)old > (int32_t)value ? old : value;
    ANY_FORM(MIN_UINT): return old < value ? old : value;
    ANY_FORM(MAX_UINT): return old > value ? old : value;
    ANY_FORM(AND): return old & value;
    ANY_FORM(OR): return old | value;
    ANY_FORM(XOR): return old ^ value;
    /* clang-format on */
    case R600_RAT_INC_UINT:
    case R600_RAT_INC_UINT_RTN: return old >= value ? 0 : old + 1;
    case R600_RAT_DEC_UINT:
    case R600_RAT_DEC_UINT_RTN: return old == 0 || old > value ? value : old - 1;
    case R600_LDS_CMP_STORE:
    case R600_LDS_CMP_XCHG_RET:
    case R600_RAT_CMPXCHG:
    case R600_RAT_CMPXCHG_RTN: return old == other ? value : old;
    case R600_RAT_MSKOR: return (old & ~other) | value;
    case R600_LDS_READ_RET:
    case R600_LDS_BYTE_READ_RET:
    case R600_LDS_UBYTE_READ_RET:
    case R600_LDS_SHORT_READ_RET:
    case R600_LDS_USHORT_READ_RET: return old;
    default: return value;
    }
#undef ANY_FORM
}

/* ---- The RAT ---- */

/* Changes a word of global memory, and returns what it held. */
static uint32_t update_word(const R600Machine *machine, uint64_t lane, const R600Region **region,
                            uint64_t word, R600Opcode operation, uint32_t value, uint32_t other) {
    const uint64_t address = word * WORD;
    const uint32_t touched = operation == R600_RAT_MSKOR ? value | other | 1 : UINT32_MAX;
    const uint32_t size = WORD - (31 - highest_one(touched)) / 8;
    const R600Region *const found = *region = find_global(machine, *region, address);
    if (!found->is_writable || !holds(found, address) || !holds(found, address + size - 1))
        r600_fault(machine, lane, "out of range: a store at 0x%llX", (unsigned long long)address);
    const uint32_t old = load(found, address, size);
    const uint32_t changed = combine(operation, old, value, other);
    memcpy(found->bytes + (address - found->address), &changed, size);
    return old;
}

void r600_run_store(R600Machine *machine, const R600Output *output) {
    R600Wavefront *const wave = machine->wave;
    const bool returns = machine->chip->opcodes[output->operation].returns;
    const uint32_t channels = output->operation == R600_RAT_STORE_RAW ? output->mask : 1;
    const R600Region *region = machine->global.items;
    FOR_EACH_ACTIVE (lane, wave->active) {
        const uint64_t word = r600_gpr(wave, output->index_gpr, R600_SLOT_X)[lane];
        const uint32_t other = r600_gpr(wave, output->gpr, R600_SLOT_W)[lane];
        uint32_t old = 0;
        for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
            if (channels >> channel & 1)
                old = update_word(machine, lane, &region, word + channel, output->operation,
                                  r600_gpr(wave, output->gpr, channel)[lane], other);
        /* XCHG returns even a value that nothing fetches, so out of range is no fault here. */
        const uint64_t place = (uint64_t)r600_gpr(wave, output->gpr, R600_SLOT_Y)[lane] * WORD;
        if (returns && holds(&machine->returns, place))
            memcpy(machine->returns.bytes + place, &old, WORD);
    }
    if (returns)
        wave->returned =
            output->mark && output->type == R600_RAT_INDEXED_ACK ? R600_RETURN_MARKED : R600_RETURN_UNMARKED;
}

/* ---- LDS ---- */

static uint32_t lds_size(R600Opcode opcode) {
    switch (opcode) {
    case R600_LDS_BYTE_WRITE:
    case R600_LDS_BYTE_READ_RET:
    case R600_LDS_UBYTE_READ_RET: return 1;
    case R600_LDS_SHORT_WRITE:
    case R600_LDS_SHORT_READ_RET:
    case R600_LDS_USHORT_READ_RET: return 2;
    default: return WORD;
    }
}

void r600_run_lds(R600Machine *machine, R600Opcode opcode, const uint32_t *const *sources, R600Lanes lanes) {
    R600Wavefront *const wave = machine->wave;
    const R600OpcodeInfo *const info = &machine->chip->opcodes[opcode];
    const uint32_t size = lds_size(opcode);
    const bool is_signed = opcode == R600_LDS_BYTE_READ_RET || opcode == R600_LDS_SHORT_READ_RET;
    const uint32_t *const values = sources[info->source_count - 1];
    FOR_EACH_ACTIVE (lane, lanes) {
        const uint32_t address = sources[0][lane];
        if (address % size)
            r600_fault(machine, lane, "%s at %u is not aligned", info->name, address);
        if (!holds(&machine->lds, address))
            r600_fault(machine, lane, "out of range: %s at %u, and LDS has %u bytes", info->name, address,
                       machine->lds.size);
        const uint32_t old = load(&machine->lds, address, size);
        const uint32_t changed = combine(opcode, old, values[lane], sources[1][lane]);
        memcpy(machine->lds.bytes + address, &changed, size);
        if (info->returns)
            wave->queue[wave->queue_tail][lane] = is_signed ? extend_sign(old, size) : old;
    }
    wave->queue_tail += info->returns;
}
