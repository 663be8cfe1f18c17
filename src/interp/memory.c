/* Pointers, and every access to memory: each is checked against the region that its pointer came from. */
#include "interp/scalar.h"
#include "ir/type.h"

/* Regions are aligned to this and at least this far apart, so that a pointer just past one is in no other. */
enum { REGION_GAP = 4096 };

enum { LARGEST_VARIABLE = 1 << 30 }; /* in bytes, over all its copies */

Cell add_region(Machine *machine, Region region) {
    const uint32_t copies = region.owner == OWNER_INVOCATION ? machine->invocation_count : 1;
    if (region.owner != OWNER_CALLER && region.size > LARGEST_VARIABLE / copies)
        stop(machine, SPRY_UNSUPPORTED, "%s takes over 1 GiB in a workgroup",
             describe(machine, region.variable));
    if (!region.address) {
        const uint64_t limit = UINT64_C(1) << (machine->pointer_width == 32 ? 32 : MAPPING_SHIFT);
        region.address = machine->next_address + REGION_GAP;
        if (region.address + region.size >= limit)
            stop(machine, SPRY_UNSUPPORTED, "%s does not fit the address space",
                 describe(machine, region.variable));
        machine->next_address = (region.address + region.size + REGION_GAP - 1) / REGION_GAP * REGION_GAP;
    }
    PUSH(machine->context, machine->regions, region);
    return (Cell){.bits = region.address, .region = machine->regions.count};
}

/* A pointer that went through memory or an integer belongs to the region that holds its address. */
static Cell find_region(const Machine *machine, Cell pointer) {
    for (uint32_t index = 0; !pointer.region && index < machine->regions.count; index++)
        if (pointer.bits - machine->regions.items[index].address <= machine->regions.items[index].size)
            pointer.region = index + 1;
    return pointer;
}

static const Region *region_of(const Machine *machine, Cell pointer) {
    if (pointer.undefined)
        stop(machine, SPRY_FAULT, "the address depends on an undefined value");
    pointer = find_region(machine, pointer);
    if (!pointer.region)
        stop(machine, SPRY_FAULT, "out of range: address 0x%llx is in no buffer or variable",
             (unsigned long long)pointer.bits);
    return &machine->regions.items[pointer.region - 1];
}

typedef struct {
    uint8_t *bytes;
    uint8_t *undefined;
} Place;

static Place locate(const Machine *machine, Cell pointer, uint64_t size) {
    const Region *const region = region_of(machine, pointer);
    uint64_t offset = pointer.bits - region->address;
    require(machine, region->undefined);
    if (pointer.stray)
        stop(machine, SPRY_FAULT, "out of range: an index is outside its array in %s",
             describe(machine, region->variable));
    if (offset > region->size || size > region->size - offset)
        stop(machine, SPRY_FAULT, "out of range: %llu bytes at offset %lld of %s, which has %llu",
             (unsigned long long)size, (long long)offset, describe(machine, region->variable),
             (unsigned long long)region->size);
    offset += region->owner == OWNER_INVOCATION ? region->size * machine->invocation : 0;
    return (Place){region->bytes + offset, region->undefined + offset};
}

/* Memory is little-endian. */
static void transfer(Machine *machine, Cell pointer, Value value, bool is_store) {
    const Type *const type = value.type;
    if (!type->is_scalar) {
        for (uint64_t index = 0; type->cell_count && index < type->member_count; index++) {
            const Member member = member_of(type, index, pointer.layout);
            Cell inner = pointer;
            inner.bits += member.offset;
            inner.layout = member.layout;
            transfer(machine, inner, (Value){value.cells + member.first_cell, member.type}, is_store);
        }
        return;
    }
    const Place place = locate(machine, pointer, type->size);
    Cell cell = is_store ? *value.cells : (Cell){0};
    for (uint32_t index = 0; index < type->size; index++) {
        if (is_store) {
            place.bytes[index] = (uint8_t)(cell.bits >> 8 * index);
            place.undefined[index] = (uint8_t)(cell.undefined >> 8 * index);
        } else {
            cell.bits |= (uint64_t)place.bytes[index] << 8 * index;
            cell.undefined |= (uint64_t)place.undefined[index] << 8 * index;
        }
    }
    if (!is_store)
        *value.cells = is_pointer(type->definition) ? find_region(machine, cell) : cell;
}

void load_value(Machine *machine, Cell pointer, Value value) {
    transfer(machine, pointer, value, false);
}

void store_value(Machine *machine, Cell pointer, Value value) {
    transfer(machine, pointer, value, true);
}

void store_through(Machine *machine, uint32_t index, Cell *cells, uint64_t count) {
    const Value pointer = argument(machine, index);
    const Type *const type = target_of(machine, pointer.type);
    require(machine, type->cell_count == count);
    store_value(machine, *pointer.cells, (Value){cells, type});
}

void copy_bytes(Machine *machine, Cell target, Cell source, uint64_t size) {
    if (!size)
        return;
    const Place from = locate(machine, source, size);
    const Place to = locate(machine, target, size);
    memmove(to.bytes, from.bytes, size);
    memmove(to.undefined, from.undefined, size);
}

static void copy_memory(Machine *machine) {
    const Value source = argument(machine, 1);
    const Type *const type = target_of(machine, source.type);
    RESERVE(machine->context, machine->scratch, type->cell_count + 1);
    load_value(machine, *source.cells, (Value){machine->scratch.items, type});
    store_through(machine, 0, machine->scratch.items, type->cell_count);
}

/* A pointer type's stride does not count in workgroup memory that has no explicit layout. */
static uint64_t pointer_stride(Machine *machine, Value pointer) {
    const uint32_t *const stride = find_decoration(pointer.type->definition, DecorationArrayStride);
    const uint32_t index = pointer.cells->region;
    const Region *const region = index ? &machine->regions.items[index - 1] : NULL;
    const bool is_implicit = region && region->owner == OWNER_WORKGROUP && !is_workgroup_block(region);
    return stride && !is_implicit ? *stride : target_of(machine, pointer.type)->size;
}

/* Whether this is an array of buffers, and not an array in one. */
static bool is_descriptor_array(const Machine *machine, Cell pointer, const Type *type) {
    const Region *const region = pointer.region ? &machine->regions.items[pointer.region - 1] : NULL;
    return region && region->descriptors && pointee(region->variable->type) == type->definition;
}

static Cell access_chain(Machine *machine, bool has_element) {
    const Value base = argument(machine, 0);
    const Type *type = target_of(machine, base.type);
    Cell pointer = find_region(machine, *base.cells);
    for (uint32_t position = 1; position < argument_count(machine); position++) {
        const Value operand = argument(machine, position);
        const uint64_t index = (uint64_t)as_signed(operand.cells->bits, operand.type->width);
        if (operand.cells->undefined)
            pointer.undefined = UINT64_MAX;
        if (has_element && position == 1) {
            pointer.bits += index * pointer_stride(machine, base);
        } else if (is_descriptor_array(machine, pointer, type)) {
            if (index < machine->regions.items[pointer.region - 1].descriptors)
                pointer.region += index;
            else
                pointer.stray = true;
            pointer.bits = machine->regions.items[pointer.region - 1].address;
            type = type->element;
        } else {
            require(machine, type->element || index < type->member_count);
            /* A kernel may index past an inner array, as long as it stays in the object. */
            if (!machine->module->features.physical_addressing && type->member_count &&
                index >= type->member_count)
                pointer.stray = true;
            const Member member = member_of(type, index, pointer.layout);
            pointer.bits += member.offset;
            pointer.layout = member.layout;
            type = member.type;
        }
    }
    pointer.bits = low_bits(pointer.bits, machine->pointer_width);
    return pointer;
}

static uint64_t array_length(Machine *machine) {
    const Value pointer = argument(machine, 0);
    const Type *const block = target_of(machine, pointer.type);
    const uint32_t index = literal_argument(machine, 1);
    require(machine, block->members && index < block->member_count && block->members[index].type->stride);
    const Region *const region = region_of(machine, *pointer.cells);
    const uint64_t start = pointer.cells->bits - region->address + block->members[index].offset;
    return start < region->size ? (region->size - start) / block->members[index].type->stride : 0;
}

static Cell pointer_difference(Machine *machine) {
    const Value left = argument(machine, 0);
    const Cell right = *argument(machine, 1).cells;
    const int64_t stride = (int64_t)pointer_stride(machine, left);
    require(machine, stride);
    return make_cell((uint64_t)((int64_t)(left.cells->bits - right.bits) / stride),
                     result_of(machine).type->width, left.cells->undefined || right.undefined);
}

/* Invocations take turns, so a load and a store are atomic together. */
static void update_atomically(Machine *machine, Reduction reduction, Cell operand) {
    const Value old = result_of(machine);
    const Cell pointer = *argument(machine, 0).cells;
    require(machine, old.type->is_scalar);
    load_value(machine, pointer, old);
    Cell updated = reduce_pair(reduction, old.type, *old.cells, operand);
    store_value(machine, pointer, (Value){&updated, old.type});
}

static void compare_and_exchange(Machine *machine) {
    enum { VALUE = 4, COMPARATOR };
    const Value old = result_of(machine);
    const Cell pointer = *argument(machine, 0).cells;
    const Cell comparator = *argument(machine, COMPARATOR).cells;
    load_value(machine, pointer, old);
    Cell updated = old.cells->bits == comparator.bits ? *argument(machine, VALUE).cells : *old.cells;
    if (old.cells->undefined || comparator.undefined)
        updated.undefined = UINT64_MAX;
    store_through(machine, 0, &updated, 1);
}

static bool run_atomic(Machine *machine, uint32_t opcode) {
    enum { VALUE = 3 };
    Reduction reduction;
    switch (opcode) {
    case OpAtomicIIncrement: update_atomically(machine, REDUCE_ADD, (Cell){.bits = 1}); return true;
    case OpAtomicIDecrement: update_atomically(machine, REDUCE_SUBTRACT, (Cell){.bits = 1}); return true;
    case OpAtomicCompareExchange:
    case OpAtomicCompareExchangeWeak: compare_and_exchange(machine); return true;
    case OpAtomicStore:
        store_value(machine, *argument(machine, 0).cells, argument(machine, VALUE));
        return true;
    case OpAtomicExchange: reduction = REDUCE_REPLACE; break;
    case OpAtomicIAdd:
    case OpAtomicFAddEXT: reduction = REDUCE_ADD; break;
    case OpAtomicISub: reduction = REDUCE_SUBTRACT; break;
    case OpAtomicSMin: reduction = REDUCE_SIGNED_MIN; break;
    case OpAtomicSMax: reduction = REDUCE_SIGNED_MAX; break;
    case OpAtomicUMin:
    case OpAtomicFMinEXT: reduction = REDUCE_MIN; break;
    case OpAtomicUMax:
    case OpAtomicFMaxEXT: reduction = REDUCE_MAX; break;
    case OpAtomicAnd: reduction = REDUCE_AND; break;
    case OpAtomicOr: reduction = REDUCE_OR; break;
    case OpAtomicXor: reduction = REDUCE_XOR; break;
    default: return false;
    }
    update_atomically(machine, reduction, *argument(machine, VALUE).cells);
    return true;
}

bool run_memory(Machine *machine, uint32_t opcode) {
    switch (opcode) {
    case OpLoad:
    case OpAtomicLoad: load_value(machine, *argument(machine, 0).cells, result_of(machine)); break;
    case OpStore: store_value(machine, *argument(machine, 0).cells, argument(machine, 1)); break;
    case OpCopyMemory: copy_memory(machine); break;
    case OpCopyMemorySized:
        if (argument(machine, 2).cells->undefined)
            stop(machine, SPRY_FAULT, "the size depends on an undefined value");
        copy_bytes(machine, *argument(machine, 0).cells, *argument(machine, 1).cells,
                   argument(machine, 2).cells->bits);
        break;
    case OpAccessChain:
    case OpInBoundsAccessChain: *result_of(machine).cells = access_chain(machine, false); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: *result_of(machine).cells = access_chain(machine, true); break;
    case OpArrayLength:
        *result_of(machine).cells = make_cell(array_length(machine), result_of(machine).type->width, false);
        break;
    case OpPtrDiff: *result_of(machine).cells = pointer_difference(machine); break;
    default: return run_atomic(machine, opcode);
    }
    return true;
}
