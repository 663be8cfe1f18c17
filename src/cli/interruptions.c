#include "cli/interruptions.h"

#include "base/compiler.h"
#include "base/os.h"

/* One counter has the number of holders in its low half, and that of interruptions in its high half. */
#define HOLDER UINT64_C(1)
#define INTERRUPTION (UINT64_C(1) << 32)

static SharedCounter state;
static volatile int latest_cause;

static void interrupt(int cause) {
    latest_cause = cause;
    if (fetch_and_add(&state, INTERRUPTION) % INTERRUPTION == 0)
        os_end_by_interruption(cause);
}

void catch_interruptions(void) {
    os_catch_interruptions(interrupt);
}

bool hold_interruptions(void) {
    if (fetch_and_add(&state, HOLDER) < INTERRUPTION)
        return true;
    release_interruptions();
    return false;
}

void release_interruptions(void) {
    const uint64_t earlier = fetch_and_add(&state, 0 - HOLDER);
    if (earlier > INTERRUPTION && earlier % INTERRUPTION == HOLDER)
        os_end_by_interruption(latest_cause);
}
