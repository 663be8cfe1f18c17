/* The table of passes, for the pipeline that runs them. */
#ifndef SPRY_OPT_PASSES_H
#define SPRY_OPT_PASSES_H

#include "opt/optimizer.h"

enum { AT_SPEED = 1 << SPRY_LEVEL_SPEED, AT_SIZE = 1 << SPRY_LEVEL_SIZE, AT_BOTH = AT_SPEED | AT_SIZE };

typedef struct {
    const char *name;
    const char *timer; /* its name in the statistics */
    const char *summary;
    /* One of these, or neither for the passes of the walk, which share the other columns of the first. */
    Progress (*run)(Optimizer *optimizer, Function *function);
    Progress (*run_on_module)(Optimizer *optimizer);
    uint8_t levels;   /* at which it runs without being asked for */
    uint8_t subject;  /* Subject, or 0 */
    uint8_t requires; /* Analysis */
    uint8_t keeps;    /* even when it changes something */
    Progress after;   /* what makes it worth running again */

    bool waits; /* until the walk and dead-code have nothing left to do */
} PassRow;

extern const PassRow pass_rows[PASS_COUNT];

/* One round, ended by 0. Each step is a pass that stands alone, or WALK_PASSES. */
extern const PassSet pass_order[];

#endif
