/* What the rest of the API may know of an optimizer's latest run. */
#ifndef SPRY_API_LATEST_H
#define SPRY_API_LATEST_H

#include "opt/optimizer.h"

typedef struct {
    Words input, result; /* which are to do the same; both are empty unless the run succeeded */
    Settings settings;
} LatestRun;

LatestRun latest_run(const spry_optimizer *optimizer);

#endif
