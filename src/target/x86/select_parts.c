/* How many vectors of invocations to run side by side. */
#include "target/x86/selector.h"

uint32_t x86_choose_parts(const MirFunction *lowered, const MirInterface *interface) {
    (void)lowered;
    (void)interface;
    return 1;
}
