/* Addresses and range checks.
 *
 * A check compares the index with the last one that fits, which depends only on the region's size, so that
 * hoisting leaves one comparison in a loop. Scalars are checked in 64 bits, where nothing wraps. Vectors are
 * first clamped to INT32_MAX, which is beyond every region. */
#include <stddef.h>

#include "codegen/simd/access.h"
#include "codegen/simd/sum.h"

static bool is_power_of_two(uint32_t value) {
    return value && !(value & (value - 1));
}

static uint32_t value_count(const MirInstruction *instruction) {
    if (instruction->opcode == MIR_ATOMIC)
        return 1;
    return instruction->opcode == MIR_STORE ? instruction->source_count - MIR_DATA
                                            : instruction->result_count;
}

static SimdAccess take_apart(const MirInstruction *instruction, MirOperand element, MirOperand offset) {
    const MirOperand *const sources = instruction->sources;
    SimdAccess access = {instruction,
                         {sources[MIR_REGION]},
                         .stride = sources[MIR_STRIDE].value,
                         .bytes = sources[MIR_BYTES].value,
                         .count = value_count(instruction)};
    uint64_t displacement = 0;
    if (element.kind == MIR_VIRTUAL && access.stride)
        access.operands[SIMD_ELEMENT] = element;
    else
        displacement = (uint64_t)element.value * access.stride;
    if (offset.kind != MIR_VIRTUAL) {
        displacement += offset.value;
    } else if (access.operands[SIMD_ELEMENT].kind == MIR_NONE) {
        access.operands[SIMD_ELEMENT] = offset;
        access.stride = 1;
    } else {
        access.operands[SIMD_EXTRA] = offset;
    }
    if (displacement + (uint64_t)access.bytes * access.count > INT32_MAX || access.stride > INT32_MAX)
        return (SimdAccess){
            instruction, {mir_immediate(MIR_REGION_NULL)}, .bytes = access.bytes, .count = access.count};
    access.displacement = (uint32_t)displacement;
    return access;
}

SimdAccess simd_access(const MirInstruction *instruction) {
    return take_apart(instruction, instruction->sources[MIR_ELEMENT], instruction->sources[MIR_OFFSET]);
}

SimdAccess simd_likely_access(const Simd *simd, const MirInstruction *instruction) {
    if (!instruction->number)
        return simd_access(instruction);
    const SimdLikely *const likely = simd->likely.items[instruction->number - 1];
    SimdAccess access = take_apart(instruction, likely->element, likely->offset);
    access.likely = likely;
    return access;
}

bool simd_is_agreed(const Simd *simd, const SimdAccess *access) {
    for (uint32_t operand = 0; operand < SIMD_ADDRESS_OPERANDS; operand++)
        if (!lanes_agree(simd_shape(simd, access->operands[operand])))
            return false;
    return true;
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

bool simd_always_fits(const Simd *simd, const SimdAccess *access) {
    const MirOperand size = known_size(simd->interface, access->operands[SIMD_REGION]);
    return size.kind != MIR_NONE &&
           (uint64_t)simd_largest(simd, access->operands[SIMD_ELEMENT]) * access->stride +
                   simd_largest(simd, access->operands[SIMD_EXTRA]) + access->displacement +
                   simd_access_size(access) <=
               size.value;
}

bool simd_is_trusted(const Simd *simd, const SimdAccess *access) {
    const uint32_t space = access->instruction->sources[MIR_SPACE].value;
    const bool is_buffer = space == MIR_SPACE_GLOBAL || space == MIR_SPACE_UNIFORM;
    return (simd->unchecked && is_buffer) || access->instruction->flags & MIR_INVARIANT ||
           simd_always_fits(simd, access);
}

/* The last multiple of `unit`, a power of two, at which `bytes` still fit; it may be negative. */
static MirOperand last_position(Simd *simd, SimdExtent region, uint32_t bytes, uint32_t unit) {
    const uint32_t shift = lowest_one(unit);
    if (region.size.kind == MIR_IMMEDIATE)
        return mir_immediate(region.size.value < bytes ? UINT32_MAX : (region.size.value - bytes) >> shift);
    const MirOperand room = EMIT_LONG(simd->out, MIR_SUB, region.size, mir_immediate(bytes));
    return shift ? EMIT_LONG(simd->out, MIR_SAR, room, mir_immediate(shift)) : room;
}

static bool is_absent(MirOperand operand) {
    return operand.kind == MIR_NONE || mir_is_immediate(operand, 0);
}

/* An element is compared before it is scaled where it can be. */
static uint32_t unit_of(const SimdAccess *access, const MirOperand operands[SIMD_ADDRESS_OPERANDS]) {
    return is_absent(operands[SIMD_EXTRA]) && is_power_of_two(access->stride) ? access->stride : 1;
}

static SimdAddress indexed(Simd *simd, SimdExtent region, const SimdAccess *access, MirOperand position,
                           uint32_t unit) {
    enum { LARGEST_SCALE = 8 };
    const uint32_t scale = unit < LARGEST_SCALE ? unit : LARGEST_SCALE;
    return (SimdAddress){region.start.base, simd_scale(simd->out, position, unit / scale), scale,
                         region.start.displacement + access->displacement};
}

SimdReach simd_reach(Simd *simd, const SimdAccess *access, const MirOperand scalars[SIMD_ADDRESS_OPERANDS],
                     uint32_t bytes, bool is_checked) {
    SimdBuilder *const out = simd->out;
    const SimdExtent region = simd_find_region(simd, scalars[SIMD_REGION]);
    const uint32_t end = access->displacement + bytes, unit = unit_of(access, scalars);
    MirOperand position = mir_none();
    if (!is_absent(scalars[SIMD_ELEMENT]))
        position =
            simd_scale(out, simd_in_register(out, scalars[SIMD_ELEMENT], MIR_B64), access->stride / unit);
    if (!is_absent(scalars[SIMD_EXTRA])) {
        const MirOperand extra = simd_in_register(out, scalars[SIMD_EXTRA], MIR_B64);
        position = position.kind == MIR_NONE ? extra : EMIT_LONG(out, MIR_ADD, position, extra);
    }
    if (position.kind == MIR_NONE)
        return (SimdReach){
            simd_displaced(region.start, access->displacement),
            is_checked,
            {SIMD_ABOVE_EQUAL, simd_in_register(out, region.size, MIR_B32), mir_immediate(end)}};
    const MirOperand last = is_checked ? last_position(simd, region, end, unit) : mir_none();
    return (SimdReach){
        indexed(simd, region, access, position, unit), is_checked, {SIMD_LESS_EQUAL, position, last}};
}

/* A part may have no active lane, but the lane group has one. */
SimdReach simd_reach_agreed(Simd *simd, const SimdAccess *access) {
    SimdAccess base = *access;
    const bool fits = simd_always_fits(simd, access);
    MirOperand scalars[SIMD_ADDRESS_OPERANDS];
    bool is_wanted = true;
    for (uint32_t index = 0; index < SIMD_ADDRESS_OPERANDS; index++) {
        const MirOperand operand = access->operands[index];
        uint32_t constant = 0;
        scalars[index] = fits && index != SIMD_REGION
                             ? simd_lane_without_constant(simd, operand, 0, &constant)
                             : simd_scalar(simd, operand);
        base.displacement += constant * (index == SIMD_ELEMENT ? access->stride : 1);
        is_wanted &= simd_shape(simd, operand).kind <= SHAPE_UNIFORM || !simd_is_masked(simd);
    }
    return simd_reach(simd, &base, scalars, simd_access_size(access),
                      !fits && !(is_wanted && simd_is_trusted(simd, access)));
}

static MirOperand at_most(Simd *simd, MirOperand vector, uint64_t largest, uint32_t limit) {
    if (largest <= limit)
        return vector;
    return simd_with_word(simd->out, SIMD_VUMIN, vector, limit);
}

SimdScatter simd_reach_each(Simd *simd, const SimdAccess *access,
                            const MirOperand operands[SIMD_ADDRESS_OPERANDS], uint32_t bytes,
                            bool is_checked) {
    SimdBuilder *const out = simd->out;
    const SimdExtent region = simd_find_region(simd, operands[SIMD_REGION]);
    const uint32_t unit = unit_of(access, operands), factor = access->stride / unit;
    uint64_t largest = is_checked ? simd_largest(simd, access->operands[SIMD_ELEMENT]) : 0;
    MirOperand position = operands[SIMD_ELEMENT];
    if (position.kind != MIR_NONE && factor > 1) {
        position = simd_scale(out, at_most(simd, position, largest, INT32_MAX / factor + 1), factor);
        largest *= factor;
    }
    if (operands[SIMD_EXTRA].kind != MIR_NONE) {
        const uint32_t largest_extra = is_checked ? simd_largest(simd, access->operands[SIMD_EXTRA]) : 0;
        const MirOperand extra = at_most(simd, operands[SIMD_EXTRA], largest_extra, INT32_MAX);
        position = position.kind == MIR_NONE
                       ? extra
                       : EMIT_VECTOR(out, SIMD_VADD, at_most(simd, position, largest, INT32_MAX), extra);
        largest += largest_extra;
    }
    position = position.kind == MIR_NONE ? simd_splat(out, 0) : position;
    SimdScatter scatter = {.address = indexed(simd, region, access, position, unit)};
    if (is_checked) {
        MirOperand last = last_position(simd, region, access->displacement + bytes, unit);
        last.low_bits = last.kind == MIR_VIRTUAL ? 32 : 0;
        last =
            last.kind == MIR_VIRTUAL ? EMIT_VECTOR(out, SIMD_VBROADCAST, last) : simd_splat(out, last.value);
        scatter.mask =
            simd_not(out, EMIT_VECTOR(out, SIMD_VSGT, at_most(simd, position, largest, INT32_MAX), last));
    }
    return scatter;
}

SimdScatter simd_reach_active(Simd *simd, const SimdAccess *access) {
    MirOperand operands[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, access->operands[SIMD_REGION])};
    for (uint32_t index = SIMD_ELEMENT; index < SIMD_ADDRESS_OPERANDS; index++)
        if (access->operands[index].kind != MIR_NONE)
            operands[index] = simd_vector(simd, access->operands[index]);
    SimdScatter scatter =
        simd_reach_each(simd, access, operands, simd_access_size(access), !simd_is_trusted(simd, access));
    const MirOperand active = simd_mask(simd);
    scatter.mask = scatter.mask.kind == MIR_NONE ? active : simd_and(simd->out, active, scatter.mask);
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
