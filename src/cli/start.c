#include "cli/start.h"

#include "base/os.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/interruptions.h"
#include "cli/memory.h"
#include "cli/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The command gets a list of its own, which it may reorder. */
static int run_on(ArgumentList list) {
    char **const arguments = or_exit(calloc(list.count + 1, sizeof *arguments));
    for (size_t index = 0; index < list.count; index++)
        arguments[index] = list.items[index];
    const int status = command_main.run((int)list.count, arguments);
    free(arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    print_message("%s<stdout>: cannot write: %s", command_main.prefix, strerror(errno));
    return EXIT_FAILED;
}

int OS_MAIN(int count, OsCharacter **given) {
    char **const arguments = or_exit(os_start_command(count, given));
    catch_interruptions();
    ArgumentList list = {0};
    char *const problem = add_arguments(&list, arguments + 1, count ? (size_t)count - 1 : 0);
    if (problem)
        print_message("%s%s", command_main.prefix, problem);
    const int status = problem ? command_main.usage_status : run_on(list);
    free(problem);
    free_arguments(&list);
    return status;
}
