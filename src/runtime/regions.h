/* From what the caller has bound to the memory that lowered code expects (codegen/interface.h). */
#ifndef SPRY_RUNTIME_REGIONS_H
#define SPRY_RUNTIME_REGIONS_H

#include "codegen/interface.h"
#include "interp/interpreter.h"

/* Mapped memory number N is region FIRST_MAPPED_REGION + N, so its address is known before compiling. */
enum { FIRST_MAPPED_REGION = 1024 };

typedef VECTOR(Span) Regions;

/* Every region of a launch. The shared and the private one have their sizes, but no memory: each thread needs
 * its own. Fails, with the name, at what is missing or does not fit. */
Regions gather_regions(Context *context, const MirInterface *interface, const Launch *launch);

#endif
