/* Addresses and range checks.
 *
 * A check compares the index with the last one that fits, which depends only on the region's size, so that
 * hoisting leaves one comparison in a loop. Scalars are checked in 64 bits, where nothing wraps. Vectors are
 * first clamped to INT32_MAX, which is beyond every region. */
#include <stddef.h>

#include "target/x86/select_access.h"

typedef struct {
    X86Address start;
    MirOperand size; /* a b64, or an immediate */
} Region;

static bool is_power_of_two(uint32_t value) {
    return value && !(value & (value - 1));
}

static uint32_t value_count(const MirInstruction *instruction) {
    if (instruction->opcode == MIR_ATOMIC)
        return 1;
    return instruction->opcode == MIR_STORE ? instruction->source_count - MIR_DATA
                                            : instruction->result_count;
}

X86Access x86_access(const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    X86Access access = {instruction, sources[MIR_REGION], .stride = sources[MIR_STRIDE].value,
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
        return (X86Access){instruction, mir_immediate(MIR_REGION_NULL), .bytes = access.bytes,
                           .count = access.count};
    access.displacement = (uint32_t)displacement;
    return access;
}

uint32_t x86_lane_stride(const X86Selector *selector, const X86Access *access) {
    const Shape index = x86_shape(selector, access->index);
    const Shape extra = x86_shape(selector, access->extra);
    const uint64_t stride = (uint64_t)index.stride * access->stride + extra.stride;
    const bool is_regular = lanes_agree(x86_shape(selector, access->region)) && index.kind != SHAPE_VARYING &&
                            extra.kind != SHAPE_VARYING && stride < X86_IRREGULAR &&
                            (!stride || access->displacement < INT32_MAX / 2);
    return is_regular ? (uint32_t)stride : X86_IRREGULAR;
}

/* The size of a region if it is known now, and otherwise none. */
static MirOperand known_size(const MirInterface *interface, MirOperand region) {
    if (mir_is_immediate(region, MIR_REGION_TABLES))
        return mir_immediate(interface->tables.count);
    if (!mir_is_immediate(region, MIR_REGION_SHARED))
        return mir_none();
    for (uint32_t index = 0; index < interface->arguments.count; index++)
        if (interface->arguments.items[index].kind == MIR_ARGUMENT_LOCAL)
            return mir_none();
    return mir_immediate(interface->shared_size);
}

static Region find_region(X86Selector *selector, MirOperand number) {
    const MirOperand worker = mir_physical(X86_WORKER);
    const MirOperand table =
        x86_load_invariant(selector, X86_LOAD64, MIR_B64, x86_at(worker, offsetof(X86Worker, regions)));
    const uint32_t fixed = MIR_FIRST_BINDING + selector->interface->bindings.count;
    X86Address entry = x86_at(table, number.value * (uint32_t)sizeof(X86Region));
    if (number.kind != MIR_IMMEDIATE || number.value >= fixed) {
        const MirOperand count = x86_load_invariant(selector, X86_LOAD32, MIR_B32,
                                                    x86_at(worker, offsetof(X86Worker, region_count)));
        const MirOperand asked = x86_in_register(selector, number, MIR_B32);
        const MirOperand null = x86_in_register(selector, mir_immediate(MIR_REGION_NULL), MIR_B32);
        const MirOperand valid =
            X86_WORD(selector, X86_CMOV, mir_immediate(X86_BELOW), asked, count, asked, null);
        entry = (X86Address){
            table, x86_scale(selector, x86_in_register(selector, valid, MIR_B64), sizeof(X86Region)), 1, 0};
    }
    Region region = {x86_at(worker, X86_WORKER_SHARED), known_size(selector->interface, number)};
    if (!mir_is_immediate(number, MIR_REGION_SHARED))
        region.start = x86_at(x86_load_invariant(selector, X86_LOAD64, MIR_B64, entry), 0);
    if (region.size.kind == MIR_NONE)
        region.size = x86_load_invariant(selector, X86_LOAD64, MIR_B64,
                                         x86_displaced(entry, offsetof(X86Region, size)));
    return region;
}

/* Whether `bytes` from the address of any lane, active or not, are in range. */
static bool always_fits(const X86Selector *selector, const X86Access *access, uint32_t bytes) {
    const MirOperand size = known_size(selector->interface, access->region);
    return size.kind != MIR_NONE && (uint64_t)x86_largest(selector, access->index) * access->stride +
                                            x86_largest(selector, access->extra) + access->displacement +
                                            bytes <=
                                        size.value;
}

/* Whether an active lane needs no check. */
static bool is_trusted(const X86Selector *selector, const X86Access *access) {
    const uint32_t space = access->instruction->sources[MIR_SPACE].value;
    const bool is_buffer = space == MIR_SPACE_GLOBAL || space == MIR_SPACE_UNIFORM;
    return (selector->unchecked && is_buffer) || access->instruction->flags & MIR_INVARIANT ||
           always_fits(selector, access, access->bytes * access->count);
}

/* The last multiple of `unit`, a power of two, at which `bytes` still fit; it may be negative. */
static MirOperand last_position(X86Selector *selector, Region region, uint32_t bytes, uint32_t unit) {
    const uint32_t shift = lowest_one(unit);
    if (region.size.kind == MIR_IMMEDIATE)
        return mir_immediate(region.size.value < bytes ? UINT32_MAX : (region.size.value - bytes) >> shift);
    const MirOperand room = X86_QUAD(selector, X86_SUB, region.size, mir_immediate(bytes));
    return shift ? X86_QUAD(selector, X86_SAR, room, mir_immediate(shift)) : room;
}

/* An index is compared before it is scaled where it can be. */
static uint32_t unit_of(const X86Access *access) {
    return access->extra.kind == MIR_NONE && is_power_of_two(access->stride) ? access->stride : 1;
}

static X86Address indexed(X86Selector *selector, Region region, const X86Access *access,
                          MirOperand position) {
    enum { LARGEST_SCALE = 8 };
    const uint32_t unit = unit_of(access);
    const uint32_t scale = unit < LARGEST_SCALE ? unit : LARGEST_SCALE;
    return (X86Address){region.start.base, x86_scale(selector, position, unit / scale), scale,
                        region.start.displacement + access->displacement};
}

static X86Reach reach(X86Selector *selector, const X86Access *access, const MirOperand scalars[3],
                      uint32_t bytes, bool is_checked) {
    const Region region = find_region(selector, scalars[0]);
    const uint32_t end = access->displacement + bytes;
    if (access->index.kind == MIR_NONE) {
        const MirOperand size =
            region.size.kind == MIR_IMMEDIATE ? x86_in_register(selector, region.size, MIR_B32) : region.size;
        return (X86Reach){x86_displaced(region.start, access->displacement),
                          is_checked,
                          {X86_ABOVE_EQUAL, size, mir_immediate(end)}};
    }
    const uint32_t unit = unit_of(access);
    MirOperand position =
        x86_scale(selector, x86_in_register(selector, scalars[1], MIR_B64), access->stride / unit);
    if (access->extra.kind != MIR_NONE) {
        const MirOperand extra = x86_in_register(selector, scalars[2], MIR_B64);
        position = X86_QUAD(selector, X86_ADD, position, extra);
    }
    const MirOperand last = is_checked ? last_position(selector, region, end, unit) : mir_none();
    return (X86Reach){
        indexed(selector, region, access, position), is_checked, {X86_LESS_EQUAL, position, last}};
}

X86Reach x86_reach_one(X86Selector *selector, const X86Access *access, const MirOperand scalars[3]) {
    return reach(selector, access, scalars, access->bytes * access->count, !is_trusted(selector, access));
}

X86Reach x86_reach_all(X86Selector *selector, const X86Access *access, uint32_t bytes) {
    const MirOperand operands[] = {access->region, access->index, access->extra};
    MirOperand scalars[COUNT_OF(operands)];
    bool is_uniform = true;
    for (uint32_t index = 0; index < COUNT_OF(operands); index++) {
        scalars[index] = x86_scalar(selector, operands[index]);
        is_uniform &= x86_shape(selector, operands[index]).kind <= SHAPE_UNIFORM;
    }
    const bool all_want_it =
        (is_uniform || selector->mask.kind == MIR_NONE) && bytes == access->bytes * access->count;
    const bool is_safe =
        (all_want_it && is_trusted(selector, access)) || always_fits(selector, access, bytes);
    return reach(selector, access, scalars, (X86_LANES - 1) * x86_lane_stride(selector, access) + bytes,
                 !is_safe);
}

static MirOperand at_most(X86Selector *selector, MirOperand vector, uint64_t largest, uint32_t limit) {
    if (largest <= limit)
        return vector;
    const MirOperand limits = x86_splat(selector, limit);
    return X86_VECTOR(selector, X86_VPMINUD, vector, limits);
}

X86Scatter x86_reach_each(X86Selector *selector, const X86Access *access) {
    const Region region = find_region(selector, x86_scalar(selector, access->region));
    const bool is_checked = !is_trusted(selector, access);
    const uint32_t factor = access->stride / unit_of(access);
    uint64_t largest = is_checked ? x86_largest(selector, access->index) : 0;
    MirOperand position = x86_vector(selector, access->index);
    if (factor > 1) {
        position = x86_scale(selector, at_most(selector, position, largest, INT32_MAX / factor + 1), factor);
        largest *= factor;
    }
    if (access->extra.kind != MIR_NONE) {
        const uint32_t largest_extra = is_checked ? x86_largest(selector, access->extra) : 0;
        const MirOperand extra =
            at_most(selector, x86_vector(selector, access->extra), largest_extra, INT32_MAX);
        position = at_most(selector, position, largest, INT32_MAX);
        position = X86_VECTOR(selector, X86_VPADDD, position, extra);
        largest += largest_extra;
    }
    X86Scatter scatter = {indexed(selector, region, access, position), selector->mask};
    if (is_checked) {
        MirOperand last = last_position(
            selector, region, access->displacement + access->bytes * access->count, unit_of(access));
        last.low_bits = last.kind == MIR_VIRTUAL ? 32 : 0;
        last = last.kind == MIR_VIRTUAL ? X86_VECTOR(selector, X86_BROADCAST, last)
                                        : x86_splat(selector, last.value);
        const MirOperand clamped = at_most(selector, position, largest, INT32_MAX);
        const MirOperand beyond = X86_VECTOR(selector, X86_VPCMPGTD, clamped, last);
        scatter.mask = x86_and(selector, selector->mask, x86_not(selector, beyond));
    }
    return scatter;
}

X86Address x86_safe_address(X86Selector *selector, X86Reach reach, uint32_t spare) {
    if (!reach.is_checked)
        return reach.address;
    const X86Address instead = x86_at(mir_physical(X86_WORKER), spare);
    const MirOperand wanted = X86_QUAD(selector, X86_LEA, X86_ADDRESS(reach.address));
    const MirOperand harmless = X86_QUAD(selector, X86_LEA, X86_ADDRESS(instead));
    return x86_at(X86_QUAD(selector, X86_CMOV, X86_COMPARISON(reach.in_range), wanted, harmless), 0);
}

uint32_t x86_scalar_opcode(const X86Access *access) {
    const uint32_t size = lowest_one(access->bytes);
    switch (access->instruction->opcode) {
    case MIR_STORE: return X86_STORE8 + size;
    case MIR_LOAD_SIGNED: return X86_LOAD8_SIGNED + size;
    default: return X86_LOAD8 + size;
    }
}
