/* Pointers, and every access to memory: each is checked against the region that its pointer came from. */
#include "interp/scalar.h"
#include "ir/type.h"

/* Regions are aligned to this and at least this far apart, so that a pointer just past one is in no other. */
enum { REGION_GAP = 4096 };

enum { FEWEST_CELLS_IN_IMAGE = 16, LONGEST_WORLD_ARRAY = 1 << 28, MOST_BYTES_IN_WORLD = 64 << 20 };

enum { LARGEST_VARIABLE = 1 << 30 }; /* in bytes, over all its copies */

Cell add_region(Machine *machine, Region region) {
    const uint32_t copies = region.owner == OWNER_INVOCATION ? machine->invocation_count : 1;
    if (region.owner != OWNER_CALLER && region.owner != OWNER_WORLD &&
        region.size > LARGEST_VARIABLE / copies)
        stop(machine, SPRY_UNSUPPORTED, "%s takes over 1 GiB in a workgroup",
             describe(machine, region.variable));
    if (machine->world && region.owner != OWNER_WORLD) {
        machine->variable_bytes += region.size * copies;
        if (machine->variable_bytes > MOST_BYTES_IN_WORLD)
            stop(machine, SPRY_UNSUPPORTED, "its variables take over 64 MiB in a workgroup");
    }
    if (!region.address) {
        const uint64_t limit = machine->pointer_width == 32 ? UINT64_C(1) << 32 : mapping_address(0);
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
    if (!pointer.region && !machine->module->features.kernel)
        pointer.region = machine->address_space;
    for (uint32_t index = 0; !pointer.region && index < machine->regions.count; index++) {
        Region *const region = &machine->regions.items[index];
        if (pointer.bits - region->address > region->size)
            continue;
        pointer.region = index + 1;
        if (!region->undefined && is_mapping(region))
            region->undefined = NEW_ARRAY(machine->context, uint8_t, region->size);
    }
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

static bool is_inside(const Region *region, Cell pointer, uint64_t size) {
    const uint64_t offset = pointer.bits - region->address;
    return !pointer.stray && offset <= region->size && size <= region->size - offset;
}

static const char *describe_stray(const Machine *machine, const Region *region, Cell pointer, uint64_t size) {
    Text text = {0};
    if (pointer.stray)
        text_print(machine->context, &text, "out of range: an index is outside its array in %s",
                   describe(machine, region->variable));
    else
        text_print(machine->context, &text, "out of range: %llu bytes at offset %lld of %s, which has %llu",
                   (unsigned long long)size, (long long)(pointer.bits - region->address),
                   describe(machine, region->variable), (unsigned long long)region->size);
    return text.items;
}

/* The region of an access, which must lie inside it. */
static const Region *checked_region(const Machine *machine, Cell pointer, uint64_t size) {
    const Region *const region = region_of(machine, pointer);
    if (!is_inside(region, pointer, size))
        stop(machine, SPRY_FAULT, "%s", describe_stray(machine, region, pointer, size));
    return region;
}

/* Robustness covers the buffers that descriptors name. */
static bool is_robust(const Machine *machine, const Region *region) {
    return machine->launch->dispatch.has_robust_buffers && region->variable &&
           find_decoration(region->variable, DecorationBinding);
}

static Place place_in(const Machine *machine, const Region *region, uint64_t address) {
    require(machine, region->undefined);
    const uint64_t offset = address - region->address +
                            (region->owner == OWNER_INVOCATION ? region->size * machine->invocation : 0);
    return (Place){region->bytes + offset, region->undefined + offset};
}

static Site site_in(const Region *region, uint64_t address) {
    Site site = region->owner == OWNER_WORLD ? region->site : (Site){.space = SPACE_WORKGROUP};
    site.offset =
        address - (region->owner == OWNER_WORLD || is_workgroup_block(region) ? region->address : 0);
    return site;
}

bool site_of(const Machine *machine, Cell pointer, Site *site) {
    const Region *const region = region_of(machine, pointer);
    *site = site_in(region, pointer.bits);
    return region->owner == OWNER_WORLD;
}

Scalar scalar_at(const Machine *machine, Site site, const Type *type, const Instruction *variable) {
    const Holding kind = type->is_float                 ? HOLDS_FLOAT
                         : type->width == 1             ? HOLDS_BOOL
                         : is_pointer(type->definition) ? HOLDS_POINTER
                                                        : HOLDS_INTEGER;
    return (Scalar){site, (uint8_t)type->memory.size, (uint8_t)kind, .variable = variable,
                    .access = machine->instruction};
}

typedef enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_SET } Access;

static bool is_atomic(const Instruction *instruction) {
    return is_kind(instruction->opcode, KIND_ATOMIC);
}

/* Whether an access, in a world, races with another invocation's. */
static bool races(const Machine *machine, const Region *region, uint64_t address, Value value,
                  Access access) {
    World *const world = machine->world;
    if (!world || !world->race_mode || !machine->instruction || access == ACCESS_SET ||
        (region->owner != OWNER_WORKGROUP && region->owner != OWNER_WORLD))
        return false;
    const Site site = site_in(region, address);
    const uint32_t size = (uint32_t)value.type->memory.size;
    if (world->race_mode == RACES_FIND && access == ACCESS_STORE)
        note_store(world, site, size, machine->invocation, value.cells->bits);
    return world->race_mode == RACES_UNDEFINE && !is_atomic(machine->instruction) &&
           is_race(world, site, size, machine->invocation, access == ACCESS_STORE);
}

static Content load_scalar(const Machine *machine, const Region *region, uint64_t address, const Type *type) {
    if (region->owner != OWNER_WORLD) {
        const Place place = place_in(machine, region, address);
        if (machine->races)
            check_for_race(machine, region, address, type->memory.size, NULL);
        return (Content){get_bytes(place.bytes, type->memory.size),
                         get_bytes(place.undefined, type->memory.size)};
    }
    Scalar scalar = scalar_at(machine, site_in(region, address), type, region->variable);
    note_reach(machine, &scalar, type->is_opaque);
    if (type->is_opaque)
        return (Content){handle_at(scalar.site), 0};
    scalar.is_setting = region->is_setting;
    return read_site(machine->world, &scalar);
}

/* Remembers the current instruction as the one that left undefined bits in these bytes, if they are the
 * caller's. */
static void note_spoiler(const Machine *machine, const Region *region, uint64_t address, uint64_t size) {
    if (region->owner != OWNER_CALLER)
        return;
    Region *const spoiled = &machine->regions.items[region - machine->regions.items];
    if (!spoiled->spoilers)
        spoiled->spoilers =
            NEW_ARRAY(machine->context, const Instruction *, region->size / sizeof(uint32_t) + 1);
    for (uint64_t offset = address - region->address; size--; offset++)
        spoiled->spoilers[offset / sizeof(uint32_t)] = machine->instruction;
}

static void store_scalar(const Machine *machine, const Region *region, uint64_t address, const Type *type,
                         Content content) {
    if (region->owner != OWNER_WORLD) {
        const Place place = place_in(machine, region, address);
        if (machine->races) {
            uint8_t written[sizeof content.bits];
            put_bytes(written, type->memory.size, content.bits);
            check_for_race(machine, region, address, type->memory.size, written);
        }
        if (content.undefined)
            note_spoiler(machine, region, address, type->memory.size);
        put_bytes(place.bytes, type->memory.size, content.bits);
        put_bytes(place.undefined, type->memory.size, content.undefined);
    } else if (!machine->is_helper[machine->invocation]) {
        const Scalar scalar = scalar_at(machine, site_in(region, address), type, region->variable);
        note_reach(machine, &scalar, false);
        write_site(machine->world, &scalar, content);
    }
}

static void transfer_scalar(Machine *machine, const Region *region, uint64_t address, Value value,
                            Access access) {
    const Type *const type = value.type;
    const uint64_t raced =
        races(machine, region, address, value, access) ? low_bits(UINT64_MAX, type->width) : 0;
    if (access == ACCESS_LOAD) {
        const Content content = load_scalar(machine, region, address, type);
        *value.cells =
            (Cell){.bits = low_bits(content.bits, type->width), .undefined = content.undefined | raced};
        if (is_pointer(type->definition))
            *value.cells = find_region(machine, *value.cells);
        return;
    }
    const Content content = {value.cells->bits, value.cells->undefined | raced};
    store_scalar(machine, region, address, type, content);
    if (machine->world && access == ACCESS_STORE &&
        (region->owner == OWNER_WORLD || (region->direction & DIRECTION_OUT)))
        ++*(content.undefined ? &machine->world->undefined_stores : &machine->world->defined_stores);
}

/* Warns of an access that robustness makes harmless. True if it is in its buffer after all, and can be made.
 */
static bool forgive(const Machine *machine, const Region *region, Cell pointer, Value value, Access access) {
    const uint64_t size = value.type->memory.size;
    if (!slot_of(machine, machine->instruction)->has_warned)
        give_warning(machine, "%s",
                     pointer.undefined ? "the address depends on an undefined value"
                                       : describe_stray(machine, region, pointer, size));
    if (access == ACCESS_LOAD)
        *value.cells = make_cell(0, value.type->width, pointer.undefined);
    return !pointer.undefined && is_inside(region, (Cell){.bits = pointer.bits}, size);
}

static void transfer(Machine *machine, const Cell *pointer, Value value, Access access) {
    const Type *const type = value.type;
    if (!type->is_scalar) {
        Cell inner = *pointer;
        for (uint64_t index = 0; type->cell_count && index < type->member_count; index++) {
            const Member member = member_of(type, index);
            const Placement place = place_member(&type->memory, index, pointer->order);
            inner.bits = pointer->bits + place.offset;
            inner.order = place.order;
            transfer(machine, &inner, (Value){value.cells + member.first_cell, member.type}, access);
        }
        return;
    }
    const Region *region = pointer->region ? &machine->regions.items[pointer->region - 1] : NULL;
    if (!region || pointer->undefined || !is_inside(region, *pointer, type->memory.size)) {
        if (access == ACCESS_LOAD && (region || pointer->undefined) && machine->world &&
            machine->world->forgives_loads) {
            machine->world->strayed = true;
            make_undefined(value);
            return;
        }
        if (!region || !is_robust(machine, region) || (pointer->undefined && access != ACCESS_LOAD))
            region = checked_region(machine, *pointer, type->memory.size);
        else if (!forgive(machine, region, *pointer, value, access))
            return;
    }
    transfer_scalar(machine, region, pointer->bits, value, access);
}

void load_value(Machine *machine, Cell pointer, Value value) {
    transfer(machine, &pointer, value, ACCESS_LOAD);
}

void store_value(Machine *machine, Cell pointer, Value value) {
    machine->steps += value.type->cell_count / CELLS_IN_STEP;
    const World *const world = machine->world;
    const uint64_t defined = world ? world->defined_stores : 0,
                   undefined = world ? world->undefined_stores : 0;
    transfer(machine, &pointer, value, ACCESS_STORE);
    if (world && world->defined_stores + world->undefined_stores > defined + undefined)
        observe_output(machine, world->undefined_stores == undefined);
}

void set_variable(Machine *machine, Cell pointer, Value value) {
    transfer(machine, &pointer, value, ACCESS_SET);
}

/* Front ends copy a whole constant table to a variable to read one entry, so its bytes are kept. */
void store_operand(Machine *machine, Cell pointer, const Instruction *operand) {
    const Value value = value_in(machine, operand, machine->invocation);
    const Region *const region = value.type->cell_count >= FEWEST_CELLS_IN_IMAGE && is_constant(operand)
                                     ? region_of(machine, pointer)
                                     : NULL;
    const uint64_t size = value.type->memory.size;
    if (!region || region->owner != OWNER_INVOCATION || region->direction || region->size != size ||
        pointer.order.stride || !is_inside(region, pointer, size)) {
        store_value(machine, pointer, value);
        return;
    }
    Slot *const slot = slot_of(machine, operand);
    const Place place = place_in(machine, region, pointer.bits);
    if (!slot->image) {
        clear_region(machine, region);
        store_value(machine, pointer, value);
        slot->image = allocate(machine->context, 2 * size);
        memcpy(slot->image, place.bytes, size);
        memcpy(slot->image + size, place.undefined, size);
    }
    memcpy(place.bytes, slot->image, size);
    memcpy(place.undefined, slot->image + size, size);
    machine->steps += size / BYTES_IN_STEP;
}

Value scratch_value(Machine *machine, const Type *type) {
    RESERVE(machine->context, machine->scratch, type->cell_count + 1);
    machine->steps += type->cell_count / CELLS_IN_STEP;
    return (Value){machine->scratch.items, type};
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
    const Region *const from = checked_region(machine, source, size), *const to = checked_region(
                                                                          machine, target, size);
    if (from->owner != OWNER_WORLD && to->owner != OWNER_WORLD) {
        const Place old = place_in(machine, from, source.bits), new = place_in(machine, to, target.bits);
        machine->steps += size / BYTES_IN_STEP;
        if (machine->races) {
            check_for_race(machine, from, source.bits, size, NULL);
            check_for_race(machine, to, target.bits, size, old.bytes);
        }
        for (uint64_t offset = 0; to->owner == OWNER_CALLER && offset < size; offset++)
            if (old.undefined[offset])
                note_spoiler(machine, to, target.bits + offset, 1);
        memmove(new.bytes, old.bytes, size);
        memmove(new.undefined, old.undefined, size);
        return;
    }
    /* The world's memory goes by scalars, and bytes have no type to go by. */
    static const Instruction integer = {.opcode = OpTypeInt};
    const uint32_t step = size % sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    const Type type = {&integer, 8 * step, .is_scalar = true, .cell_count = 1, .memory = scalar_layout(step)};
    for (uint64_t offset = 0; offset < size; offset += step) {
        Cell cell;
        count_steps(machine, 1);
        transfer_scalar(machine, from, source.bits + offset, (Value){&cell, &type}, ACCESS_LOAD);
        transfer_scalar(machine, to, target.bits + offset, (Value){&cell, &type}, ACCESS_STORE);
    }
}

static void copy_memory(Machine *machine) {
    const Value source = argument(machine, 1);
    const Value value = scratch_value(machine, target_of(machine, source.type));
    load_value(machine, *source.cells, value);
    store_through(machine, 0, value.cells, value.type->cell_count);
}

/* A pointer type's stride does not count in workgroup memory that has no explicit layout. */
static uint64_t pointer_stride(Machine *machine, Value pointer, const Type *target) {
    const uint32_t *const stride = find_decoration(pointer.type->definition, DecorationArrayStride);
    const uint32_t index = pointer.cells->region;
    const Region *const region = index ? &machine->regions.items[index - 1] : NULL;
    const bool is_implicit = region && region->owner == OWNER_WORKGROUP && !is_workgroup_block(region);
    return stride && !is_implicit ? *stride
                                  : (target ? target : target_of(machine, pointer.type))->memory.size;
}

/* Whether this is an array of buffers, and not an array in one. */
static bool is_descriptor_array(const Machine *machine, Cell pointer, const Type *type) {
    const Region *const region = pointer.region ? &machine->regions.items[pointer.region - 1] : NULL;
    return region && region->descriptors && held_type(region->variable) == type->definition;
}

/* What the first argument points to. An instruction on an untyped pointer names that just before it. */
static const Type *base_type(Machine *machine, bool is_untyped) {
    require(machine, has_argument(machine, 0));
    return is_untyped ? type_of(machine, value_at(machine->instruction, machine->first_argument))
                      : target_of(machine, argument(machine, 0).type);
}

static Cell access_chain(Machine *machine, bool is_untyped, bool has_element) {
    const Value base = argument(machine, is_untyped);
    const Type *type = base_type(machine, is_untyped);
    Cell pointer = base.cells->region ? *base.cells : find_region(machine, *base.cells);
    const uint64_t longest = machine->world ? LONGEST_WORLD_ARRAY : UINT64_MAX;
    for (uint32_t position = 1U + is_untyped; position < argument_count(machine); position++) {
        const Value operand = argument(machine, position);
        const uint64_t index = (uint64_t)as_signed(operand.cells->bits, operand.type->width);
        if (operand.cells->undefined)
            pointer.undefined = UINT64_MAX;
        if (has_element && position == 1U + is_untyped) {
            pointer.bits += index * pointer_stride(machine, base, type);
        } else if (is_descriptor_array(machine, pointer, type)) {
            const Region *const first = &machine->regions.items[pointer.region - 1];
            if (index >= first->descriptors)
                pointer.stray = true;
            else if (first->owner == OWNER_WORLD)
                pointer.bits += index << ELEMENT_SHIFT;
            else
                pointer = (Cell){first[index].address, pointer.undefined, .region = pointer.region + index};
            type = type->element;
        } else {
            require(machine, type->element || index < type->member_count);
            /* A kernel may index past an inner array, as long as it stays in the object. */
            if (!machine->module->features.kernel &&
                index >= (type->member_count ? type->member_count : longest))
                pointer.stray = true;
            const Placement place = place_member(&type->memory, index, pointer.order);
            pointer.bits += place.offset;
            pointer.order = place.order;
            type = member_of(type, index).type;
        }
    }
    pointer.bits = low_bits(pointer.bits, machine->pointer_width);
    return pointer;
}

static uint64_t array_length(Machine *machine, bool is_untyped) {
    const Value pointer = argument(machine, is_untyped);
    const Type *const block = base_type(machine, is_untyped);
    const uint32_t index = literal_argument(machine, 1U + is_untyped);
    require(machine,
            block->members && index < block->member_count && block->members[index].type->memory.stride);
    const Region *const region = region_of(machine, *pointer.cells);
    if (region->owner == OWNER_WORLD) {
        Scalar length = {site_in(region, pointer.cells->bits), sizeof(uint32_t), .is_setting = true,
                         .variable = region->variable};
        Scalar last_byte = {length.site, 1, .variable = region->variable, .access = machine->instruction};
        length.site.space = SPACE_LENGTH;
        const uint64_t count = read_input(machine->world->inputs, &length);
        const uint64_t end =
            block->memory.members[index].offset + count * block->members[index].type->memory.stride;
        last_byte.site.offset += end > UINT32_MAX ? UINT32_MAX : end - !!end;
        note_reach(machine, &last_byte, false);
        return count;
    }
    const uint64_t start = pointer.cells->bits - region->address + block->memory.members[index].offset;
    return start < region->size ? (region->size - start) / block->members[index].type->memory.stride : 0;
}

static Cell pointer_difference(Machine *machine) {
    const Value left = argument(machine, 0);
    const Cell right = *argument(machine, 1).cells;
    const int64_t stride = (int64_t)pointer_stride(machine, left, NULL);
    require(machine, stride);
    return make_cell((uint64_t)((int64_t)(left.cells->bits - right.bits) / stride),
                     result_of(machine).type->width, left.cells->undefined || right.undefined);
}

/* One invocation does it all, at once. The stride is that of the side that is not workgroup memory. */
static void copy_for_group(Machine *machine) {
    enum { TARGET = 1, SOURCE, COUNT, STRIDE };
    if (machine->invocation != machine->active.items[0])
        return;
    const Value target = argument(machine, TARGET);
    const Cell count = *argument(machine, COUNT).cells, stride = *argument(machine, STRIDE).cells;
    if (count.undefined || stride.undefined)
        stop(machine, SPRY_FAULT, "the size depends on an undefined value");
    const Value element = scratch_value(machine, target_of(machine, target.type));
    const bool gathers = storage_class(target.type->definition) == StorageClassWorkgroup;
    Cell to = *target.cells, from = *argument(machine, SOURCE).cells;
    for (uint64_t index = 0; index < count.bits; index++) {
        count_steps(machine, 1);
        load_value(machine, from, element);
        store_value(machine, to, element);
        from.bits += element.type->memory.size * (gathers ? stride.bits : 1);
        to.bits += element.type->memory.size * (gathers ? 1 : stride.bits);
    }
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
    case OpStore:
        store_operand(machine, *argument(machine, 0).cells, value_at(machine->instruction, 1));
        break;
    case OpCopyMemory: copy_memory(machine); break;
    case OpCopyMemorySized:
        if (argument(machine, 2).cells->undefined)
            stop(machine, SPRY_FAULT, "the size depends on an undefined value");
        copy_bytes(machine, *argument(machine, 0).cells, *argument(machine, 1).cells,
                   argument(machine, 2).cells->bits);
        break;
    case OpAccessChain:
    case OpInBoundsAccessChain: *result_of(machine).cells = access_chain(machine, false, false); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: *result_of(machine).cells = access_chain(machine, false, true); break;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
        *result_of(machine).cells = access_chain(machine, true, false);
        break;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
        *result_of(machine).cells = access_chain(machine, true, true);
        break;
    case OpGroupAsyncCopy: copy_for_group(machine); break;
    case OpUntypedArrayLengthKHR:
    case OpArrayLength:
        *result_of(machine).cells =
            make_cell(array_length(machine, opcode != OpArrayLength), result_of(machine).type->width, false);
        break;
    case OpPtrDiff: *result_of(machine).cells = pointer_difference(machine); break;
    default: return run_atomic(machine, opcode);
    }
    return true;
}
