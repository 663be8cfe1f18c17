/* Keeps the jobs of a plan from destroying each other's files, or their own. */
#ifndef SPRY_CLI_CLAIMS_H
#define SPRY_CLI_CLAIMS_H

#include "cli/files.h"
#include "cli/plan.h"

/* Gives a problem to each job that would lose another's input or output, drops those that repeat another, and
 * sets what each replaces. `is_fresh` says that the folder of all outputs does not exist. */
void settle_claims(Plan *plan, bool is_fresh, size_t thread_count);

/* Whether the file at `path` is no loss if this result replaces it: it is the same, or both are binaries that
 * Spry has assembled from text. */
bool is_earlier_result(const char *path, Buffer result);

#endif
