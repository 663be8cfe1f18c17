/* What `spry opt` and `spry-opt` both know of the library's flags. */
#ifndef SPRY_CLI_OPT_FLAGS_H
#define SPRY_CLI_OPT_FLAGS_H

#include <stdbool.h>

/* Whether this is a flag without its value, which is then the next argument. */
bool takes_next_argument(const char *flag);

#endif
