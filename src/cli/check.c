/* `spry check`. */
#include "cli/command.h"

#include <stdio.h>

ExitStatus run_check(int argument_count, char **arguments) {
    (void)argument_count;
    (void)arguments;
    fputs("spry: 'check' is not supported\n", stderr);
    return EXIT_USAGE;
}
