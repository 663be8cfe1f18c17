/* The tests' VkAllocationCallbacks. */
#include <stdatomic.h>

#include "harness.h"

_Thread_local bool is_own_thread;

/* It stands just before the memory, so a block that goes to the wrong allocator does not pass. */
typedef struct {
    void *block;
    size_t size;
} Header;

static atomic_size_t live;
static atomic_llong successes_left = INT64_MAX;
static atomic_bool has_failed, fails_again;

size_t live_allocations(void) {
    return live;
}

void fail_allocation(size_t successes, bool stays_short) {
    fails_again = stays_short;
    has_failed = false;
    successes_left = (long long)successes;
}

bool stop_failing(void) {
    successes_left = INT64_MAX;
    return has_failed;
}

/* The counters are relaxed, or they would order the driver's threads for ThreadSanitizer. */
bool may_allocate(void) {
    const long long left = atomic_fetch_sub_explicit(&successes_left, 1, memory_order_relaxed);
    const bool fails = left == 0 || (left < 0 && fails_again);
    if (fails)
        has_failed = true;
    return !fails;
}

static void *allocate(void *data, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    (void)data, (void)scope;
    EXPECT(is_own_thread || !is_spry);
    EXPECT(alignment && !(alignment & (alignment - 1)));
    const size_t lead = alignment > sizeof(Header) ? alignment : sizeof(Header);
    void *block;
    if (!may_allocate() || posix_memalign(&block, lead, lead + size))
        return NULL;
    Header *const header = (Header *)((char *)block + lead) - 1;
    *header = (Header){block, size};
    atomic_fetch_add_explicit(&live, 1, memory_order_relaxed);
    return memset(header + 1, 0xA5, size);
}

static void release(void *data, void *memory) {
    (void)data;
    if (!memory)
        return;
    EXPECT(is_own_thread || !is_spry);
    atomic_fetch_sub_explicit(&live, 1, memory_order_relaxed);
    free(((Header *)memory - 1)->block);
}

static void *resize(void *data, void *memory, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    void *const moved = size ? allocate(data, size, alignment, scope) : NULL;
    if (moved && memory) {
        const size_t old_size = ((Header *)memory - 1)->size;
        memcpy(moved, memory, size < old_size ? size : old_size);
    }
    if (moved || !size)
        release(data, memory);
    return moved;
}

const VkAllocationCallbacks *const allocator =
    &(const VkAllocationCallbacks){NULL, allocate, resize, release};
