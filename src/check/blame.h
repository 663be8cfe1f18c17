/* Finds the pass that made a module behave differently. */
#ifndef SPRY_CHECK_BLAME_H
#define SPRY_CHECK_BLAME_H

#include "check/check.h"
#include "opt/optimizer.h"

/* Appends a line that names the first step of the pipeline, run on `input` with `settings`, after which the
 * witness shows a difference. */
void blame_pass(Context *context, const Witness *witness, Words input, Settings settings, Text *report);

#endif
