/* The analyses of a module. A pass says which it requires and which it keeps; one that is not valid is made
 * again when it is next required. */
#ifndef SPRY_ANALYSIS_ANALYSES_H
#define SPRY_ANALYSIS_ANALYSES_H

#include "analysis/alias.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"

typedef enum { ANALYSIS_ALIASING = 1 << 0, ANALYSIS_UNIFORMITY = 1 << 1, ANALYSIS_LOOPS = 1 << 2 } Analysis;

/* When zeroed, none is valid. */
typedef struct {
    uint32_t valid; /* Analysis */
    Uniformity uniformity;
    LoopNest nest;
} Analyses;

/* Makes a set of analyses valid for these functions, with those that they build on. */
void require_analyses(Analyses *analyses, uint32_t wanted, const Module *module, Functions functions);

#endif
