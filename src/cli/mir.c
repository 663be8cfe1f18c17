/* `spry mir`. */
#include "cli/command.h"

#include <stdio.h>

ExitStatus run_mir(int argument_count, char **arguments) {
    (void)argument_count;
    (void)arguments;
    fputs("spry: 'mir' is not supported\n", stderr);
    return EXIT_USAGE;
}
