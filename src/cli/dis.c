/* `spry dis`. */
#include "cli/command.h"

#include <stdio.h>

ExitStatus run_dis(int argument_count, char **arguments) {
    (void)argument_count;
    (void)arguments;
    fputs("spry: 'dis' is not supported\n", stderr);
    return EXIT_USAGE;
}
