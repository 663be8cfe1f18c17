#include "analysis/analyses.h"

void require_analyses(Analyses *analyses, uint32_t wanted, const Module *module, Functions functions) {
    const uint32_t missing = (wanted ? wanted | ANALYSIS_ALIASING : 0) & ~analyses->valid;
    if (missing & ANALYSIS_ALIASING)
        find_aliasing(module);
    if (missing & ANALYSIS_UNIFORMITY)
        find_uniformity(&analyses->uniformity, module, functions);
    if (missing & ANALYSIS_LOOPS)
        find_loops(&analyses->nest, module, functions);
    analyses->valid |= missing;
}
