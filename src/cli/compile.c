/* `spry compile`. */
#include "cli/command.h"

#include <stdio.h>

ExitStatus run_compile(int argument_count, char **arguments) {
    (void)argument_count;
    (void)arguments;
    fputs("spry: 'compile' is not supported\n", stderr);
    return EXIT_USAGE;
}
