/* The `spry` command: picks the subcommand. */
#include "cli/command.h"
#include "spry/spry.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *summary;
    ExitStatus (*run)(int argument_count, char **arguments);
} Subcommand;

static const Subcommand subcommands[] = {
    {"opt", "optimize SPIR-V modules", run_opt},
    {"run", "run a compute shader or an OpenCL kernel", run_module},
    {"check", "compare what two modules do", run_check},
    {"compile", "compile a module to an object file", run_compile},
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
        fprintf(stream, "  %-9s%s\n", subcommand->name, subcommand->summary);
    fputs("\nExamples:\n"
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
    fprintf(stderr, "spry: unknown command '%s'; see 'spry --help'\n", name);
    return EXIT_USAGE;
}

int main(int argument_count, char **arguments) {
    if (argument_count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    /* Past the limit on file size a write should fail, and be undone, rather than end the process. */
    signal(SIGXFSZ, SIG_IGN);
    const ExitStatus status = dispatch(arguments[1], argument_count - 2, arguments + 2);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "spry: <stdout>: cannot write: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    return (int)status;
}
