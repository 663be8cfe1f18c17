#include "runtime/addresses.h"

#include <stdlib.h>

enum { BUFFER_SIZE_BITS = 40, MOST_SLOTS = 1 << 24 };

bool can_be_buffer(spry_memory memory) {
    return (memory.bytes || !memory.size) && !((uint64_t)memory.size >> BUFFER_SIZE_BITS);
}

/* ---- Slots. All of this needs the lock. ---- */

/* The address just past the end is still the mapping's own. */
static uint32_t slots_needed(spry_memory memory) {
    return (uint32_t)((uint64_t)memory.size >> SLOT_SHIFT) + 1;
}

/* The slot at which a mapping with this address starts, or `space->count`. */
static uint32_t first_slot(const AddressSpace *space, uint64_t address) {
    const uint64_t index = (address >> SLOT_SHIFT) - FIRST_MAPPED_SLOT;
    const bool is_mapped = index < space->count && address == mapping_address((uint32_t)index) &&
                           space->slots[index].use == SLOT_FIRST;
    return is_mapped ? (uint32_t)index : space->count;
}

static void set_slot(AddressSpace *space, uint32_t index, AddressSlot slot) {
    space->slots[index] = slot;
    space->changes[space->version++ % space->capacity] = index;
}

/* A view finds that the capacity has changed, and so needs none of the earlier log. */
static bool reserve_slots(AddressSpace *space, uint32_t count) {
    if (count <= space->capacity)
        return true;
    const uint32_t capacity = 2 * count;
    AddressSlot *const slots = count <= MOST_SLOTS ? realloc(space->slots, capacity * sizeof *slots) : NULL;
    if (!slots)
        return false;
    space->slots = slots;
    uint32_t *const changes = realloc(space->changes, capacity * sizeof *changes);
    if (!changes)
        return false;
    space->changes = changes;
    space->capacity = capacity;
    return true;
}

/* The first of so many free slots in a row. Those past the last are all free. */
static uint32_t find_free_slots(const AddressSpace *space, uint32_t count) {
    if (count == 1)
        return space->first_free ? space->first_free - 1 : space->count;
    uint32_t first = 0;
    for (uint32_t index = 0; index < space->count && index < first + count; index++)
        if (space->slots[index].use != SLOT_FREE)
            first = index + 1;
    return first;
}

/* Takes the slots from `first` up to `end` off the list of free ones. */
static void unlist_slots(AddressSpace *space, uint32_t first, uint32_t end) {
    uint32_t *link = &space->first_free;
    for (uint32_t left = (end < space->count ? end : space->count) - first; left;) {
        AddressSlot *const slot = &space->slots[*link - 1];
        if (*link > first && *link <= end) {
            *link = slot->next_free;
            left--;
        } else {
            link = &slot->next_free;
        }
    }
}

/* ---- Mappings ---- */

spry_status map_memory(AddressSpace *space, spry_memory memory, uint64_t *address) {
    if (!can_be_buffer(memory))
        return SPRY_INVALID_OPTION;
    os_lock(space->lock);
    const uint32_t first = find_free_slots(space, slots_needed(memory));
    const uint32_t end = first + slots_needed(memory);
    const bool has_room = reserve_slots(space, end);
    if (has_room) {
        unlist_slots(space, first, end);
        set_slot(space, first, (AddressSlot){memory, .use = SLOT_FIRST});
        for (uint32_t index = first + 1; index < end; index++)
            set_slot(space, index, (AddressSlot){.use = SLOT_LATER});
        space->count = end > space->count ? end : space->count;
        *address = mapping_address(first);
    }
    os_unlock(space->lock);
    return has_room ? SPRY_OK : SPRY_OUT_OF_MEMORY;
}

void unmap_memory(AddressSpace *space, uint64_t address) {
    os_lock(space->lock);
    const uint32_t first = first_slot(space, address);
    for (uint32_t index = first;
         index < space->count && (index == first || space->slots[index].use == SLOT_LATER); index++) {
        set_slot(space, index, (AddressSlot){.use = SLOT_FREE, .next_free = space->first_free});
        space->first_free = index + 1;
    }
    os_unlock(space->lock);
}

spry_status remap_memory(AddressSpace *space, spry_memory memory, uint64_t *address) {
    const uint64_t earlier = *address;
    os_lock(space->lock);
    const uint32_t first = first_slot(space, earlier);
    const bool fits =
        first < space->count && slots_needed(memory) <= slots_needed(space->slots[first].memory);
    if (fits)
        set_slot(space, first, (AddressSlot){memory, .use = SLOT_FIRST});
    os_unlock(space->lock);
    const spry_status status = fits ? SPRY_OK : map_memory(space, memory, address);
    if (*address != earlier)
        unmap_memory(space, earlier);
    return status;
}

void free_address_space(AddressSpace *space) {
    os_destroy_lock(space->lock);
    free(space->changes);
    free(space->slots);
}

/* ---- Views ---- */

static SimdRegion empty_region(void) {
    static const uint8_t readable[SIMD_CACHE_LINE];
    return (SimdRegion){(uintptr_t)readable, 0};
}

static void copy_slot(AddressView *view, const AddressSpace *space, uint32_t index) {
    const AddressSlot *const slot = &space->slots[index];
    const SimdRegion too_large = {(uintptr_t)view->regions, 0};
    SimdRegion *const region = &view->regions[FIRST_MAPPED_SLOT + index];
    view->large_count -= region->base == too_large.base;
    *region = slot->use == SLOT_LATER || slot->memory.size > INT32_MAX ? too_large
              : slot->memory.bytes ? (SimdRegion){(uintptr_t)slot->memory.bytes, slot->memory.size}
                                   : empty_region();
    view->large_count += region->base == too_large.base;
    view->mappings[index] = slot->memory;
}

/* It shows no slots afterwards. */
static bool resize_view(AddressView *view, uint32_t capacity) {
    free_view(view);
    view->mappings = malloc(capacity * sizeof *view->mappings);
    view->regions = calloc(FIRST_MAPPED_SLOT + capacity, sizeof *view->regions);
    if (!view->mappings || !view->regions)
        return false;
    for (uint32_t index = 0; index < FIRST_MAPPED_SLOT + capacity; index++)
        view->regions[index] = empty_region();
    view->capacity = capacity;
    return true;
}

/* All slots are copied only after as many changes, or once their number has doubled. */
bool update_view(AddressView *view, AddressSpace *space) {
    os_lock(space->lock);
    const bool fits = view->capacity == space->capacity;
    const bool has_room = fits || resize_view(view, space->capacity);
    if (has_room) {
        if (fits && space->version - view->version <= space->count)
            for (uint64_t change = view->version; change < space->version; change++)
                copy_slot(view, space, space->changes[change % space->capacity]);
        else
            for (uint32_t index = 0; index < space->count; index++)
                copy_slot(view, space, index);
        view->count = space->count;
        view->version = space->version;
    }
    os_unlock(space->lock);
    return has_room;
}

void free_view(AddressView *view) {
    free(view->mappings);
    free(view->regions);
    *view = (AddressView){0};
}
