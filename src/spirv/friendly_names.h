/* Readable names for a module's ids, the same that spirv-dis gives. */
#ifndef SPRY_SPIRV_FRIENDLY_NAMES_H
#define SPRY_SPIRV_FRIENDLY_NAMES_H

#include "base/text.h"

/* A zeroed one leaves every id its number. */
typedef struct {
    const char **names; /* distinct, and made of letters, digits and underscores; NULL for none */
    uint32_t count;
} FriendlyNames;

/* Names ids after their OpName, their BuiltIn, or the type or constant that they are. */
FriendlyNames choose_friendly_names(Context *context, const uint32_t *words, uint32_t count);

/* Appends the id's name, or else its number, without a percent sign. */
void print_friendly_name(Context *context, Text *text, const FriendlyNames *names, uint32_t id);

#endif
