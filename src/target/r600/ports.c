/* Whether a bundle's operands fit the chip's ports, and a clause's constants its cache sets. */
#include "target/r600/ports.h"

#include <string.h>

/* GPR ports that are in use: four bits for each channel in each cycle, with one for each of the registers
 * that the bundle reads in that channel. */
typedef uint64_t Claims;
enum { CLAIM_BITS = 4 };

/* Distinct values, in the order that they were met. */
typedef struct {
    uint32_t count;
    uint32_t values[R600_SLOT_COUNT * R600_MOST_SOURCES];
} Distinct;

/* A slot whose bank swizzle matters. */
typedef struct {
    uint8_t slot;
    uint8_t count;                    /* of its sources */
    uint8_t swizzle_count;            /* those that it may use */
    uint8_t first_cycle;              /* that is free for registers */
    uint8_t timed;                    /* a bit for each source that must wait for that cycle */
    uint16_t gprs[R600_MOST_SOURCES]; /* each source's claim, were it read in cycle 0 */
} Reader;

typedef struct {
    Distinct ports, literals, gprs[R600_CHANNELS];
    Reader readers[R600_SLOT_COUNT];
    uint32_t reader_count;
} Demand;

R600Read r600_read_of(const MirFunction *function, MirOperand operand) {
    switch (operand.kind) {
    case MIR_POOL:
        return (R600Read){
            .kind = R600_SOURCE_CACHE, .buffer = (uint8_t)operand.first, .value = operand.value};
    case MIR_IMMEDIATE:
        return (R600Read){.kind =
                              r600_inline_select(operand.value) ? R600_SOURCE_INLINE : R600_SOURCE_LITERAL,
                          .value = operand.value};
    case MIR_NAME: return (R600Read){.kind = R600_SOURCE_LITERAL};
    case MIR_PHYSICAL:
        if (operand.value >= R600_PV)
            return (R600Read){.kind = operand.value == R600_QUEUE ? R600_SOURCE_QUEUE : R600_SOURCE_PREVIOUS};
        return (R600Read){.kind = R600_SOURCE_GPR,
                          .channel = operand.value % R600_CHANNELS,
                          .value = operand.value / R600_CHANNELS};
    case MIR_VIRTUAL: break;
    default: return (R600Read){.kind = R600_SOURCE_UNKNOWN};
    }
    /* Each element of a column is a GPR, and a column that is read by index is none of them in particular. */
    const uint32_t element = operand.count == 1 ? operand.first % R600_MOST_GPRS : R600_MOST_GPRS;
    return (R600Read){.kind = R600_SOURCE_GPR,
                      .channel = (uint8_t)(r600_channel_of(function, operand) % R600_CHANNELS),
                      .value = (operand.value + 1) * (R600_MOST_GPRS + 1) +
                               (mir_is_tuple(function, operand) ? element : 0)};
}

/* ---- A bundle ---- */

/* The place of a value, which is added if it is new. */
static uint32_t place_of(Distinct *set, uint32_t value) {
    uint32_t place = 0;
    while (place < set->count && set->values[place] != value)
        place++;
    if (place == set->count)
        set->values[set->count++] = value;
    return place;
}

static bool claim_constant_port(const R600Chip *chip, R600PortRule rule, Distinct *ports, R600Read read) {
    const uint32_t part = read.value / chip->constant_port_width;
    const uint32_t place = place_of(ports, part * R600_CONSTANT_BUFFERS + read.buffer);
    if (rule == R600_XY_AND_ZW && place == 1 && ports->values[0] / R600_CONSTANT_BUFFERS % 2 == part % 2)
        return false;
    return place < chip->constant_ports;
}

static bool is_same_gpr(R600Read left, R600Read right) {
    return left.kind == right.kind && left.channel == right.channel && left.value == right.value;
}

static R600Fit add_slot(const R600Chip *chip, R600PortRule rule, const R600Reads *bundle, uint32_t slot,
                        Demand *demand) {
    const R600Read *const reads = bundle->reads[slot];
    const bool is_trans = slot == R600_SLOT_TRANS;
    Reader reader = {.slot = (uint8_t)slot,
                     .count = bundle->counts[slot],
                     .swizzle_count = is_trans ? R600_TRANS_SWIZZLES : R600_VECTOR_SWIZZLES};
    uint32_t constants = 0;
    for (uint32_t index = 0; index < reader.count; index++) {
        const R600Read read = reads[index];
        switch (read.kind) {
        case R600_SOURCE_CACHE:
            if (!claim_constant_port(chip, rule, &demand->ports, read))
                return R600_TOO_MANY_PORTS;
            constants++;
            break;
        case R600_SOURCE_LITERAL:
            if (place_of(&demand->literals, read.value) >= R600_MOST_LITERALS)
                return R600_TOO_MANY_LITERALS;
            constants++;
            break;
        case R600_SOURCE_INLINE: constants++; break;
        case R600_SOURCE_QUEUE: reader.swizzle_count = (uint8_t)chip->queue_swizzles; break;
        case R600_SOURCE_PREVIOUS: reader.timed |= 1U << index; break;
        case R600_SOURCE_GPR:
            if (!is_trans && index == 1 && is_same_gpr(reads[0], read))
                break;
            const uint32_t place = place_of(&demand->gprs[read.channel], read.value);
            if (place >= R600_READ_CYCLES)
                return R600_NO_SWIZZLE;
            reader.gprs[index] = (uint16_t)(1U << (read.channel * CLAIM_BITS + place));
            reader.timed |= 1U << index;
            break;
        default: break;
        }
    }
    if (is_trans && constants > chip->trans_constants)
        return R600_TOO_MANY_IN_TRANS;
    reader.first_cycle = is_trans ? (uint8_t)constants : 0;
    if (reader.timed)
        demand->readers[demand->reader_count++] = reader;
    return R600_FITS;
}

/* Whether some port is claimed for two registers. */
static bool has_clash(Claims claims) {
    const Claims first = claims, second = claims >> 1, third = claims >> 2;
    return ((first & second) | (first & third) | (second & third)) & UINT64_C(0x1111111111111111);
}

/* Backtracks over the readers from `next` on. Swizzles that claim the same ports are tried once. */
static bool choose_swizzles(const R600Chip *chip, const Demand *demand, uint32_t next, Claims taken,
                            uint8_t swizzles[R600_SLOT_COUNT]) {
    if (next == demand->reader_count)
        return true;
    const Reader *const reader = &demand->readers[next];
    Claims tried[R600_VECTOR_SWIZZLES];
    uint32_t tried_count = 0;
    for (uint8_t swizzle = 0; swizzle < reader->swizzle_count; swizzle++) {
        const uint8_t *const cycles =
            reader->slot == R600_SLOT_TRANS ? chip->trans_cycles[swizzle] : chip->vector_cycles[swizzle];
        Claims claims = taken;
        bool is_useless = false;
        for (uint32_t index = 0; index < reader->count; index++) {
            claims |= (Claims)reader->gprs[index] << (cycles[index] * R600_CHANNELS * CLAIM_BITS);
            is_useless |= (reader->timed >> index & 1) && cycles[index] < reader->first_cycle;
        }
        for (uint32_t index = 0; index < tried_count; index++)
            is_useless |= tried[index] == claims;
        if (is_useless || has_clash(claims))
            continue;
        swizzles[reader->slot] = swizzle;
        if (choose_swizzles(chip, demand, next + 1, claims, swizzles))
            return true;
        tried[tried_count++] = claims;
    }
    return false;
}

R600Fit r600_check_reads(const R600Chip *chip, R600PortRule rule, const R600Reads *reads,
                         uint8_t swizzles[R600_SLOT_COUNT]) {
    Demand demand;
    demand.ports.count = demand.literals.count = demand.reader_count = 0;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        demand.gprs[channel].count = 0;
    /* The trans slot has the least choice, so it chooses first. */
    for (uint32_t slot = R600_SLOT_COUNT; slot--;) {
        const R600Fit fit = reads->counts[slot] ? add_slot(chip, rule, reads, slot, &demand) : R600_FITS;
        if (fit != R600_FITS)
            return fit;
    }
    uint8_t chosen[R600_SLOT_COUNT] = {0};
    if (!choose_swizzles(chip, &demand, 0, 0, chosen))
        return R600_NO_SWIZZLE;
    memcpy(swizzles, chosen, sizeof chosen);
    return R600_FITS;
}

uint32_t r600_literals(const R600Reads *reads, uint32_t literals[R600_MOST_LITERALS]) {
    Distinct found = {0};
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++)
        for (uint32_t index = 0; index < reads->counts[slot]; index++)
            if (reads->reads[slot][index].kind == R600_SOURCE_LITERAL && found.count < R600_MOST_LITERALS)
                place_of(&found, reads->reads[slot][index].value);
    memcpy(literals, found.values, found.count * sizeof *literals);
    return found.count;
}

/* ---- A clause ---- */

/* How many of the rising lines, from the first on, one set can lock: two if they are adjacent in a buffer. */
static uint32_t lines_in_set(const uint16_t *lines, uint32_t count) {
    return count > 1 && lines[1] == lines[0] + 1 && lines[1] % R600_CACHE_LINES ? 2 : 1;
}

bool r600_add_line(const R600Chip *chip, R600Lines *lines, uint32_t buffer, uint32_t word) {
    const uint32_t in_buffer = word / (R600_CACHE_LINE * R600_CHANNELS);
    if (buffer >= R600_CONSTANT_BUFFERS || in_buffer >= R600_CACHE_LINES)
        return false;
    const uint16_t line = (uint16_t)(buffer * R600_CACHE_LINES + in_buffer);
    uint32_t place = 0;
    while (place < lines->count && lines->lines[place] < line)
        place++;
    if (place < lines->count && lines->lines[place] == line)
        return true;
    if (lines->count == 2 * chip->cache_sets)
        return false;

    R600Lines more = *lines;
    for (uint32_t index = more.count++; index > place; index--)
        more.lines[index] = more.lines[index - 1];
    more.lines[place] = line;
    uint32_t sets = 0;
    for (uint32_t index = 0; index < more.count; sets++)
        index += lines_in_set(&more.lines[index], more.count - index);
    if (sets > chip->cache_sets)
        return false;
    *lines = more;
    return true;
}

uint32_t r600_lock_lines(const R600Lines *lines, R600Lock locks[R600_MOST_CACHE_SETS]) {
    memset(locks, 0, R600_MOST_CACHE_SETS * sizeof *locks);
    uint32_t sets = 0;
    for (uint32_t index = 0; index < lines->count; sets++) {
        const uint32_t length = lines_in_set(&lines->lines[index], lines->count - index);
        locks[sets] = (R600Lock){.buffer = lines->lines[index] / R600_CACHE_LINES,
                                 .mode = length == 2 ? R600_LOCK_TWO_LINES : R600_LOCK_ONE_LINE,
                                 .line = lines->lines[index] % R600_CACHE_LINES};
        index += length;
    }
    return sets;
}
