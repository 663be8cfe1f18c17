/* Addresses and range checks.
 *
 * A check compares the index with the last one that fits, which depends only on the region's size, so that
 * hoisting leaves one comparison in a loop. Scalars are checked in 64 bits, where nothing wraps. Vectors are
 * first clamped to INT32_MAX, which is beyond every region. */
#include <stddef.h>

#include "codegen/simd/access.h"

static bool is_power_of_two(uint32_t value) {
    return value && !(value & (value - 1));
}

static uint32_t value_count(const MirInstruction *instruction) {
    if (instruction->opcode == MIR_ATOMIC)
        return 1;
    return instruction->opcode == MIR_STORE ? instruction->source_count - MIR_DATA
                                            : instruction->result_count;
}

SimdAccess simd_access(const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    SimdAccess access = {instruction, sources[MIR_REGION], .stride = sources[MIR_STRIDE].value,
                         .bytes = sources[MIR_BYTES].value, .count = value_count(instruction)};
    uint64_t displacement = 0;
    if (sources[MIR_ELEMENT].kind == MIR_VIRTUAL && access.stride)
        access.index = sources[MIR_ELEMENT];
    else
        displacement = (uint64_t)sources[MIR_ELEMENT].value * access.stride;
    if (sources[MIR_OFFSET].kind != MIR_VIRTUAL) {
        displacement += sources[MIR_OFFSET].value;
    } else if (access.index.kind == MIR_NONE) {
        access.index = sources[MIR_OFFSET];
        access.stride = 1;
    } else {
        access.extra = sources[MIR_OFFSET];
    }
    if (displacement + (uint64_t)access.bytes * access.count > INT32_MAX || access.stride > INT32_MAX)
        return (SimdAccess){instruction, mir_immediate(MIR_REGION_NULL), .bytes = access.bytes,
                            .count = access.count};
    access.displacement = (uint32_t)displacement;
    return access;
}

uint32_t simd_lane_stride(const Simd *simd, const SimdAccess *access) {
    const Shape index = simd_shape(simd, access->index);
    const Shape extra = simd_shape(simd, access->extra);
    const uint64_t stride = (uint64_t)index.stride * access->stride + extra.stride;
    const bool is_regular = lanes_agree(simd_shape(simd, access->region)) && index.kind != SHAPE_VARYING &&
                            extra.kind != SHAPE_VARYING && stride < SIMD_IRREGULAR &&
                            (!stride || access->displacement < INT32_MAX / 2);
    return is_regular ? (uint32_t)stride : SIMD_IRREGULAR;
}

bool simd_spans_parts(const Simd *simd, const SimdAccess *access) {
    return simd_group_shape(simd, access->region).kind <= SHAPE_UNIFORM &&
           simd_group_shape(simd, access->index).kind != SHAPE_VARYING &&
           simd_group_shape(simd, access->extra).kind != SHAPE_VARYING;
}

/* The size of a region if it is known now, and otherwise none. */
static MirOperand known_size(const MirInterface *interface, MirOperand region) {
    if (mir_is_immediate(region, MIR_REGION_TABLES))
        return mir_immediate(interface->tables.count);
    if (!mir_is_immediate(region, MIR_REGION_SHARED))
        return mir_none();
    for (uint32_t index = 0; index < interface->signature.arguments.count; index++)
        if (interface->signature.arguments.items[index].kind == SPRY_ARGUMENT_LOCAL)
            return mir_none();
    return mir_immediate(interface->shared_size);
}

static MirOperand worker_field(Simd *simd, uint32_t class, uint32_t offset) {
    return simd_load_invariant(simd->out, class == MIR_B64 ? SIMD_LOAD64 : SIMD_LOAD32, class,
                               simd_at(mir_physical(SIMD_WORKER), offset));
}

/* Only the store stays in a loop. */
static void note_large_mapping(Simd *simd, SimdAddress entry, MirOperand mappings) {
    SimdBuilder *const out = simd->out;
    const MirOperand base = simd_load_invariant(out, SIMD_LOAD64, MIR_B64, entry);
    const MirOperand flag =
        EMIT_LONG(out, MIR_COPY, mir_immediate(offsetof(SimdWorker, has_met_large_mapping)));
    const MirOperand sink = EMIT_LONG(out, MIR_COPY, mir_immediate(offsetof(SimdWorker, sink)));
    const SimdAddress place = {
        mir_physical(SIMD_WORKER),
        EMIT_LONG(out, SIMD_CHOOSE, mir_immediate(SIMD_EQUAL), base, mappings, flag, sink), 1, 0};
    EMIT_EFFECT(out, SIMD_STORE32, ADDRESS_SOURCES(place), simd_in_register(out, mir_immediate(1), MIR_B32));
}

/* The SimdRegion for a number that may be any. */
static SimdAddress checked_entry(Simd *simd, MirOperand table, MirOperand number) {
    SimdBuilder *const out = simd->out;
    MirOperand count = worker_field(simd, MIR_B32, offsetof(SimdWorker, region_count));
    const MirOperand asked = simd_in_register(out, number, MIR_B32);
    MirOperand mappings = mir_none();
    if (simd->interface->uses_addresses) {
        mappings = worker_field(simd, MIR_B64, offsetof(SimdWorker, mappings));
        table = EMIT_LONG(out, SIMD_CHOOSE, mir_immediate(SIMD_BELOW), asked, count, table, mappings);
        count = worker_field(simd, MIR_B32, offsetof(SimdWorker, mapping_count));
    }
    const MirOperand null = simd_in_register(out, mir_immediate(MIR_REGION_NULL), MIR_B32);
    const MirOperand valid =
        EMIT_WORD(out, SIMD_CHOOSE, mir_immediate(SIMD_BELOW), asked, count, asked, null);
    const SimdAddress entry = {
        table, simd_scale(out, simd_in_register(out, valid, MIR_B64), sizeof(SimdRegion)), 1, 0};
    if (simd->interface->uses_addresses && !simd->interface->is_kernel)
        note_large_mapping(simd, entry, mappings);
    return entry;
}

SimdExtent simd_find_region(Simd *simd, MirOperand number) {
    const MirOperand worker = mir_physical(SIMD_WORKER);
    const MirOperand table = worker_field(simd, MIR_B64, offsetof(SimdWorker, regions));
    const uint32_t fixed = MIR_FIRST_BINDING + simd->interface->signature.bindings.count;
    const SimdAddress entry = number.kind == MIR_IMMEDIATE && number.value < fixed
                                  ? simd_at(table, number.value * (uint32_t)sizeof(SimdRegion))
                                  : checked_entry(simd, table, number);
    SimdExtent region = {simd_at(worker, SIMD_WORKER_SHARED), known_size(simd->interface, number)};
    if (!mir_is_immediate(number, MIR_REGION_SHARED))
        region.start = simd_at(simd_load_invariant(simd->out, SIMD_LOAD64, MIR_B64, entry), 0);
    if (region.size.kind == MIR_NONE)
        region.size = simd_load_invariant(simd->out, SIMD_LOAD64, MIR_B64,
                                          simd_displaced(entry, offsetof(SimdRegion, size)));
    return region;
}

/* Whether `bytes` from the address of any lane, active or not, are in range. */
static bool always_fits(const Simd *simd, const SimdAccess *access, uint32_t bytes) {
    const MirOperand size = known_size(simd->interface, access->region);
    return size.kind != MIR_NONE && (uint64_t)simd_largest(simd, access->index) * access->stride +
                                            simd_largest(simd, access->extra) + access->displacement +
                                            bytes <=
                                        size.value;
}

/* Whether an active lane needs no check. */
static bool is_trusted(const Simd *simd, const SimdAccess *access) {
    const uint32_t space = access->instruction->sources[MIR_SPACE].value;
    const bool is_buffer = space == MIR_SPACE_GLOBAL || space == MIR_SPACE_UNIFORM;
    return (simd->unchecked && is_buffer) || access->instruction->flags & MIR_INVARIANT ||
           always_fits(simd, access, access->bytes * access->count);
}

/* The last multiple of `unit`, a power of two, at which `bytes` still fit; it may be negative. */
static MirOperand last_position(Simd *simd, SimdExtent region, uint32_t bytes, uint32_t unit) {
    const uint32_t shift = lowest_one(unit);
    if (region.size.kind == MIR_IMMEDIATE)
        return mir_immediate(region.size.value < bytes ? UINT32_MAX : (region.size.value - bytes) >> shift);
    const MirOperand room = EMIT_LONG(simd->out, MIR_SUB, region.size, mir_immediate(bytes));
    return shift ? EMIT_LONG(simd->out, MIR_SAR, room, mir_immediate(shift)) : room;
}

/* An index is compared before it is scaled where it can be. */
static uint32_t unit_of(const SimdAccess *access) {
    return access->extra.kind == MIR_NONE && is_power_of_two(access->stride) ? access->stride : 1;
}

static SimdAddress indexed(Simd *simd, SimdExtent region, const SimdAccess *access, MirOperand position) {
    enum { LARGEST_SCALE = 8 };
    const uint32_t unit = unit_of(access);
    const uint32_t scale = unit < LARGEST_SCALE ? unit : LARGEST_SCALE;
    return (SimdAddress){region.start.base, simd_scale(simd->out, position, unit / scale), scale,
                         region.start.displacement + access->displacement};
}

static SimdReach reach(Simd *simd, const SimdAccess *access, const MirOperand scalars[3], uint32_t bytes,
                       bool is_checked) {
    const SimdExtent region = simd_find_region(simd, scalars[0]);
    const uint32_t end = access->displacement + bytes;
    if (access->index.kind == MIR_NONE) {
        const MirOperand size = region.size.kind == MIR_IMMEDIATE
                                    ? simd_in_register(simd->out, region.size, MIR_B32)
                                    : region.size;
        return (SimdReach){simd_displaced(region.start, access->displacement),
                           is_checked,
                           {SIMD_ABOVE_EQUAL, size, mir_immediate(end)}};
    }
    const uint32_t unit = unit_of(access);
    MirOperand position =
        simd_scale(simd->out, simd_in_register(simd->out, scalars[1], MIR_B64), access->stride / unit);
    if (access->extra.kind != MIR_NONE) {
        const MirOperand extra = simd_in_register(simd->out, scalars[2], MIR_B64);
        position = EMIT_LONG(simd->out, MIR_ADD, position, extra);
    }
    const MirOperand last = is_checked ? last_position(simd, region, end, unit) : mir_none();
    return (SimdReach){
        indexed(simd, region, access, position), is_checked, {SIMD_LESS_EQUAL, position, last}};
}

SimdReach simd_reach_one(Simd *simd, const SimdAccess *access, const MirOperand scalars[3]) {
    return reach(simd, access, scalars, access->bytes * access->count, !is_trusted(simd, access));
}

SimdReach simd_reach_first(Simd *simd, const SimdAccess *access) {
    const SimdAccess first = {access->instruction, access->region, .displacement = access->displacement};
    const uint32_t bytes = access->bytes * access->count;
    return reach(simd, &first, (MirOperand[3]){simd_scalar(simd, access->region)}, bytes,
                 !always_fits(simd, &first, bytes));
}

SimdReach simd_reach_all(Simd *simd, const SimdAccess *access, uint32_t bytes, uint32_t parts) {
    const MirOperand operands[] = {access->region, access->index, access->extra};
    MirOperand scalars[COUNT_OF(operands)];
    bool is_uniform = true;
    for (uint32_t index = 0; index < COUNT_OF(operands); index++) {
        scalars[index] = simd_scalar(simd, operands[index]);
        is_uniform &= simd_shape(simd, operands[index]).kind <= SHAPE_UNIFORM;
    }
    const bool all_want_it = (is_uniform || !simd_is_masked(simd)) && bytes == access->bytes * access->count;
    const bool is_safe = (all_want_it && is_trusted(simd, access)) || always_fits(simd, access, bytes);
    return reach(simd, access, scalars, (parts * simd->lanes - 1) * simd_lane_stride(simd, access) + bytes,
                 !is_safe);
}

static MirOperand at_most(Simd *simd, MirOperand vector, uint64_t largest, uint32_t limit) {
    if (largest <= limit)
        return vector;
    return simd_with_word(simd->out, SIMD_VUMIN, vector, limit);
}

SimdScatter simd_reach_each(Simd *simd, const SimdAccess *access) {
    const SimdExtent region = simd_find_region(simd, simd_scalar(simd, access->region));
    const bool is_checked = !is_trusted(simd, access);
    const uint32_t factor = access->stride / unit_of(access);
    uint64_t largest = is_checked ? simd_largest(simd, access->index) : 0;
    MirOperand position = simd_vector(simd, access->index);
    if (factor > 1) {
        position = simd_scale(simd->out, at_most(simd, position, largest, INT32_MAX / factor + 1), factor);
        largest *= factor;
    }
    if (access->extra.kind != MIR_NONE) {
        const uint32_t largest_extra = is_checked ? simd_largest(simd, access->extra) : 0;
        const MirOperand extra = at_most(simd, simd_vector(simd, access->extra), largest_extra, INT32_MAX);
        position = at_most(simd, position, largest, INT32_MAX);
        position = EMIT_VECTOR(simd->out, SIMD_VADD, position, extra);
        largest += largest_extra;
    }
    SimdScatter scatter = {.address = indexed(simd, region, access, position)};
    scatter.mask = simd_mask(simd);
    if (is_checked) {
        MirOperand last = last_position(simd, region, access->displacement + access->bytes * access->count,
                                        unit_of(access));
        last.low_bits = last.kind == MIR_VIRTUAL ? 32 : 0;
        last = last.kind == MIR_VIRTUAL ? EMIT_VECTOR(simd->out, SIMD_VBROADCAST, last)
                                        : simd_splat(simd->out, last.value);
        const MirOperand clamped = at_most(simd, position, largest, INT32_MAX);
        const MirOperand beyond = EMIT_VECTOR(simd->out, SIMD_VSGT, clamped, last);
        scatter.mask = simd_and(simd->out, scatter.mask, simd_not(simd->out, beyond));
    }
    return scatter;
}

SimdAddress simd_safe_address(Simd *simd, SimdReach reach, uint32_t spare) {
    if (!reach.is_checked)
        return reach.address;
    const SimdAddress instead = simd_at(mir_physical(SIMD_WORKER), spare);
    const MirOperand wanted = EMIT_LONG(simd->out, SIMD_ADDRESS, ADDRESS_SOURCES(reach.address));
    const MirOperand harmless = EMIT_LONG(simd->out, SIMD_ADDRESS, ADDRESS_SOURCES(instead));
    return simd_at(EMIT_LONG(simd->out, SIMD_CHOOSE, COMPARISON_SOURCES(reach.in_range), wanted, harmless),
                   0);
}

uint32_t simd_scalar_opcode(const SimdAccess *access) {
    const uint32_t size = lowest_one(access->bytes);
    switch (access->instruction->opcode) {
    case MIR_STORE: return SIMD_STORE8 + size;
    case MIR_LOAD_SIGNED: return SIMD_LOAD8_SIGNED + size;
    default: return SIMD_LOAD8 + size;
    }
}
