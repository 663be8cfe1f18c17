/* `spry opt`, in process. One optimizer serves every module, as its header advises. */
#include "measure.h"
#include "spry/spry.h"

#include <string.h>

static spry_optimizer *optimizer;

bool run_optimizer(Words input, bool for_size, Words *output) {
    if (!optimizer)
        optimizer = spry_optimizer_create();
    if (!optimizer)
        return false;
    spry_set_level(optimizer, for_size ? SPRY_LEVEL_SIZE : SPRY_LEVEL_SPEED);
    if (spry_optimize(optimizer, input.words, input.count * sizeof(uint32_t)) != SPRY_OK)
        return false;
    size_t size;
    output->words = spry_output(optimizer, &size);
    output->count = size / sizeof(uint32_t);
    /* A module passed through unread must not count as a fast one. */
    return !strstr(spry_log(optimizer), "warning: ");
}

const char *latest_error(void) {
    if (!optimizer)
        return "out of memory";
    return *spry_error(optimizer) ? spry_error(optimizer) : spry_log(optimizer);
}
