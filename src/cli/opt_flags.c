#include "cli/opt_flags.h"

#include <string.h>

bool takes_next_argument(const char *flag) {
    static const char *const flags[] = {"--convert-to-sampled-image",
                                        "--loop-fission",
                                        "--loop-fusion",
                                        "--loop-peeling-threshold",
                                        "--loop-unroll-partial",
                                        "--set-spec-const-default-bits",
                                        "--set-spec-const-default-value",
                                        "--spec"};
    for (size_t index = 0; index < sizeof flags / sizeof *flags; index++)
        if (strcmp(flag, flags[index]) == 0)
            return true;
    return false;
}
