/* The `spry` command: picks the subcommand. */
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/start.h"
#include "spry/spry.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *summary;
    ExitStatus (*run)(int argument_count, char **arguments);
} Subcommand;

static const Subcommand subcommands[] = {
    {"opt", "optimize SPIR-V modules", run_opt},
    {"validate", "check modules by the rules of SPIR-V and Vulkan", run_validate},
    {"run", "run a compute shader or an OpenCL kernel", run_module},
    {"check", "compare what two modules do", run_check},
    {"compile", "compile a module to an object file", run_compile},
    {"vulkan", "run a program with Spry as its Vulkan driver", run_vulkan},
    {"dis", "disassemble an Evergreen object file", run_dis},
    {"mir", "run back-end passes on machine IR text", run_mir},
    {0},
};

void print_version(void) {
    printf("spry %s\n", spry_version());
}

static void print_help(FILE *stream) {
    fputs("Spry, a small, fast SPIR-V compiler.\n\n"
          "usage: spry COMMAND [ARGUMENT...]\n"
          "       spry --help | --version\n\n"
          "Commands:\n",
          stream);
    for (const Subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        fprintf(stream, "  %-10s%s\n", subcommand->name, subcommand->summary);
    fputs("\nAn argument @FILE stands for the arguments in that file.\n"
          "\nExamples:\n"
          "  spry opt shader.spv -o better.spv\n"
          "  spry opt --help\n",
          stream);
}

static ExitStatus dispatch(const char *name, int argument_count, char **arguments) {
    for (const Subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        if (strcmp(name, subcommand->name) == 0)
            return subcommand->run(argument_count, arguments);
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (strcmp(name, "--version") == 0) {
        print_version();
        return EXIT_DONE;
    }
    print_message("spry: unknown command '%s'; see 'spry --help'", name);
    return EXIT_USAGE;
}

static int run(int argument_count, char **arguments) {
    if (argument_count)
        return (int)dispatch(arguments[0], argument_count - 1, arguments + 1);
    print_help(stderr);
    return EXIT_USAGE;
}

const CommandMain command_main = {"spry: ", EXIT_USAGE, run};
