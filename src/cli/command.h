/* The subcommands. Each takes the arguments after its name and returns the exit status. */
#ifndef SPRY_CLI_COMMAND_H
#define SPRY_CLI_COMMAND_H

typedef enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 } ExitStatus;

ExitStatus run_opt(int argument_count, char **arguments);
ExitStatus run_validate(int argument_count, char **arguments);
ExitStatus run_module(int argument_count, char **arguments);
ExitStatus run_check(int argument_count, char **arguments);
ExitStatus run_compile(int argument_count, char **arguments);
ExitStatus run_vulkan(int argument_count, char **arguments);
ExitStatus run_dis(int argument_count, char **arguments);
ExitStatus run_mir(int argument_count, char **arguments);

/* Answers --version, which every subcommand takes. */
void print_version(void);

#endif
