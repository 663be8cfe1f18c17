/* Finds data races on workgroup memory: two invocations touch a byte, one of them writes, not both are
 * atomic, and neither access happens before the other.
 *
 * Accesses are stamped with a time that moves on at each release. All up to `settled` happen before anything
 * that is still to come, so a workgroup's barrier only moves that mark. What subgroups' barriers and atomics
 * order beyond it is kept in vector clocks, which most shaders never need. */
#include "interp/machine.h"

enum { WORD_BYTES = 4, BYTE_MASKS = 1 << WORD_BYTES, MOST_REPORTS = 16 };

/* For each invocation, the time up to which its accesses are ordered. */
typedef struct {
    uint64_t *times;
    uint64_t latest;
} Clock;

typedef struct {
    Clock known;    /* what happens before its next access */
    Clock released; /* what it knew at its latest release */
    uint64_t release_time;
    Clock offered; /* what its atomics have read, and its next acquire will know */
} View;

typedef enum { USE_READ, USE_WRITE, USE_ATOMIC_READ, USE_ATOMIC_WRITE, USE_COUNT } Use;

typedef struct {
    const Instruction *instruction;
    uint64_t time;
    uint16_t invocation;
    uint8_t bytes; /* a bit for each of the word's */
} Touch;

typedef VECTOR(Touch) Touches; /* in the order of time */

struct WordHistory {
    Touches touches[USE_COUNT];
    Clock clock; /* what atomic writes have released */
};

struct Races {
    uint64_t now, settled;
    View *views;
    Clock meeting;   /* at a barrier */
    Clock elsewhere; /* stands for every atomic variable outside workgroup memory */
    bool *has_later; /* by invocation and bytes; false between calls of `drop_superseded` */
    VECTOR(const Instruction *) reported;
};

void watch_for_races(Machine *machine, Region *region, uint64_t size) {
    Context *const context = machine->context;
    region->history = NEW_ARRAY(context, WordHistory *, size / WORD_BYTES + 1);
    if (machine->races)
        return;
    machine->races = NEW(context, Races);
    machine->races->views = NEW_ARRAY(context, View, machine->invocation_count);
    machine->races->has_later = NEW_ARRAY(context, bool, machine->invocation_count *BYTE_MASKS);
}

void settle_accesses(Machine *machine) {
    machine->races->settled = machine->races->now++;
}

/* ---- Order ---- */

static void advance(const Machine *machine, Clock *clock, uint32_t invocation, uint64_t time) {
    if (time <= machine->races->settled)
        return;
    if (!clock->times)
        clock->times = NEW_ARRAY(machine->context, uint64_t, machine->invocation_count);
    if (time > clock->times[invocation])
        clock->times[invocation] = time;
    if (time > clock->latest)
        clock->latest = time;
}

static void join(const Machine *machine, Clock *clock, const Clock *other) {
    if (other->latest > machine->races->settled)
        for (uint32_t invocation = 0; invocation < machine->invocation_count; invocation++)
            advance(machine, clock, invocation, other->times[invocation]);
}

static void forget(const Machine *machine, Clock *clock) {
    if (clock->latest > machine->races->settled)
        memset(clock->times, 0, machine->invocation_count * sizeof *clock->times);
    clock->latest = 0;
}

static void join_released(const Machine *machine, Clock *clock, uint32_t invocation) {
    const View *const view = &machine->races->views[invocation];
    join(machine, clock, &view->released);
    advance(machine, clock, invocation, view->release_time);
}

static void acquire(const Machine *machine) {
    View *const view = &machine->races->views[machine->invocation];
    join(machine, &view->known, &view->offered);
}

static void release(const Machine *machine) {
    View *const view = &machine->races->views[machine->invocation];
    join(machine, &view->released, &view->known);
    view->release_time = machine->races->now++;
}

static void fence(Machine *machine, uint64_t semantics) {
    FOR_EACH_ACTIVE (machine) {
        if (!(semantics & MemorySemanticsRelease))
            acquire(machine);
        if (!(semantics & MemorySemanticsAcquire))
            release(machine);
    }
}

/* The active invocations of each group of `size` learn what the others have released. */
static void meet(const Machine *machine, uint32_t size) {
    Races *const races = machine->races;
    const Words active = machine->active;
    for (uint32_t start = 0, end = 0; start < active.count; start = end) {
        forget(machine, &races->meeting);
        for (; end < active.count && active.items[end] / size == active.items[start] / size; end++)
            join_released(machine, &races->meeting, active.items[end]);
        for (uint32_t member = start; member < end; member++)
            join(machine, &races->views[active.items[member]].known, &races->meeting);
    }
}

/* Before Vulkan's memory model, GLSL's `barrier()` could come with no semantics, and still ordered. */
static bool has_implied_semantics(const Machine *machine) {
    const Instructions preamble = machine->module->preamble;
    for (uint32_t index = 0; index < preamble.count; index++)
        if (preamble.items[index]->opcode == OpMemoryModel)
            return literal_at(preamble.items[index], 1) == MemoryModelGLSL450;
    return false;
}

static void order_at_control_barrier(Machine *machine) {
    enum { EXECUTION, MEMORY, SEMANTICS };
    const uint64_t semantics = argument(machine, SEMANTICS).cells->bits;
    const uint64_t memory = argument(machine, MEMORY).cells->bits;
    const bool is_fence = semantics
                              ? (semantics & MemorySemanticsWorkgroupMemory) && memory != ScopeInvocation
                              : has_implied_semantics(machine);
    const bool is_whole =
        argument(machine, EXECUTION).cells->bits == ScopeWorkgroup && !(is_fence && memory == ScopeSubgroup);
    if (is_fence && is_whole) {
        settle_accesses(machine);
        return;
    }
    if (is_fence)
        fence(machine, semantics);
    meet(machine, is_whole ? machine->invocation_count : machine->code->subgroup_size);
}

void order_accesses(Machine *machine) {
    if (machine->instruction->opcode == OpControlBarrier)
        order_at_control_barrier(machine);
    else if (machine->instruction->opcode == OpGroupWaitEvents)
        settle_accesses(machine);
    else if (argument(machine, 1).cells->bits & MemorySemanticsWorkgroupMemory)
        fence(machine, argument(machine, 1).cells->bits);
}

/* An atomic write hands on what its invocation has released, and a read takes that. */
static void pass_order(const Machine *machine, Clock *clock, Use use) {
    enum { SEMANTICS = 2, BOTH = MemorySemanticsAcquireRelease | MemorySemanticsSequentiallyConsistent };
    const uint64_t semantics = argument(machine, SEMANTICS).cells->bits;
    if (use == USE_ATOMIC_READ) {
        join(machine, &machine->races->views[machine->invocation].offered, clock);
        if (semantics & (MemorySemanticsAcquire | BOTH))
            acquire(machine);
    } else {
        if (semantics & (MemorySemanticsRelease | BOTH))
            release(machine);
        join_released(machine, clock, machine->invocation);
    }
}

/* ---- Accesses ---- */

static bool writes(Use use) {
    return use == USE_WRITE || use == USE_ATOMIC_WRITE;
}

static bool is_atomic_use(Use use) {
    return use == USE_ATOMIC_READ || use == USE_ATOMIC_WRITE;
}

static bool is_on_same_line(const Instruction *left, const Instruction *right) {
    uint32_t left_line, right_line;
    const Instruction *const file = source_line(left->location, &left_line);
    return left == right ||
           (file && file == source_line(right->location, &right_line) && left_line == right_line);
}

static void report(const Machine *machine, const Region *region, uint64_t offset, Use use,
                   const Touch *earlier, Use earlier_use) {
    Races *const races = machine->races;
    for (uint32_t index = 0; index < races->reported.count; index++)
        if (is_on_same_line(races->reported.items[index], machine->instruction))
            return;
    if (races->reported.count == MOST_REPORTS)
        return;
    PUSH(machine->context, races->reported, machine->instruction);
    text_print(machine->context, machine->log,
               "warning: %s: data race at offset %llu of %s: invocation %u %s what invocation %u %s at %s, "
               "with no barrier between (workgroup %u,%u,%u)\n",
               describe_place(machine), (unsigned long long)offset, describe(machine, region->variable),
               machine->invocation, writes(use) ? "overwrites" : "reads", earlier->invocation,
               writes(earlier_use) ? "wrote" : "read", describe_earlier_place(machine, earlier->instruction),
               machine->group[0], machine->group[1], machine->group[2]);
}

/* The latest touch of any of these bytes that does not happen before the current access, or NULL. */
static const Touch *find_unordered(const Machine *machine, const Touches *touches, uint32_t bytes) {
    const uint64_t *const known = machine->races->views[machine->invocation].known.times;
    for (uint32_t index = touches->count; bytes && index--;) {
        const Touch *const touch = &touches->items[index];
        if (touch->time <= machine->races->settled)
            break;
        if ((touch->bytes & bytes) && touch->invocation != machine->invocation &&
            !(known && touch->time <= known[touch->invocation]))
            return touch;
    }
    return NULL;
}

/* Of one invocation's touches of the same bytes, only the latest can matter. */
static void drop_superseded(const Races *races, Touches *touches) {
    uint32_t first = touches->count;
    for (uint32_t index = touches->count; index-- && touches->items[index].time > races->settled;) {
        const Touch touch = touches->items[index];
        bool *const has_later = &races->has_later[touch.invocation * BYTE_MASKS + touch.bytes];
        if (!*has_later)
            touches->items[--first] = touch;
        *has_later = true;
    }
    touches->count -= first;
    for (uint32_t index = 0; index < touches->count; index++) {
        const Touch touch = touches->items[index] = touches->items[first + index];
        races->has_later[touch.invocation * BYTE_MASKS + touch.bytes] = false;
    }
}

static void add_touch(const Machine *machine, Touches *touches, uint32_t bytes) {
    if (touches->count == touches->capacity) {
        drop_superseded(machine->races, touches);
        RESERVE(machine->context, *touches, 2 * touches->count);
    }
    PUSH(machine->context, *touches,
         (Touch){machine->instruction, machine->races->now, (uint16_t)machine->invocation, (uint8_t)bytes});
}

/* Writes that leave a byte the same in either order do not race: only the `changed` bytes count there. */
static void touch_word(const Machine *machine, const Region *region, uint64_t offset, Use use, uint32_t bytes,
                       uint32_t changed) {
    WordHistory **const word = &region->history[offset / WORD_BYTES];
    if (!*word)
        *word = NEW(machine->context, WordHistory);
    for (Use other = 0; other < USE_COUNT; other++) {
        if ((!writes(use) && !writes(other)) || (is_atomic_use(use) && is_atomic_use(other)))
            continue;
        const Touch *const earlier =
            find_unordered(machine, &(*word)->touches[other], writes(use) && writes(other) ? changed : bytes);
        if (earlier)
            report(machine, region, offset, use, earlier, other);
    }
    add_touch(machine, &(*word)->touches[use], bytes);
}

void check_for_race(const Machine *machine, const Region *region, uint64_t address, uint64_t size,
                    const uint8_t *written) {
    if (!machine->instruction)
        return;
    const uint32_t opcode = machine->instruction->opcode;
    const Use use = is_kind(opcode, KIND_ATOMIC) ? written ? USE_ATOMIC_WRITE : USE_ATOMIC_READ
                    : written                    ? USE_WRITE
                                                 : USE_READ;
    const uint64_t start = address - region->address;
    if (!region->history) {
        if (is_atomic_use(use))
            pass_order(machine, &machine->races->elsewhere, use);
        return;
    }
    /* A comparison that fails stores nothing. */
    if (written && (opcode == OpAtomicCompareExchange || opcode == OpAtomicCompareExchangeWeak) &&
        result_of(machine).cells->bits != argument(machine, argument_count(machine) - 1).cells->bits)
        return;
    for (uint64_t offset = start; offset < start + size;) {
        const uint64_t first = offset;
        uint32_t bytes = 0, changed = 0;
        do {
            bytes |= 1U << offset % WORD_BYTES;
            if (written && written[offset - start] != region->bytes[offset])
                changed |= 1U << offset % WORD_BYTES;
        } while (++offset < start + size && offset % WORD_BYTES);
        touch_word(machine, region, first, use, bytes, changed);
    }
    if (is_atomic_use(use))
        pass_order(machine, &region->history[start / WORD_BYTES]->clock, use);
}
