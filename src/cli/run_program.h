/* What `spry run` and `spry compile` both do with a program. */
#ifndef SPRY_CLI_RUN_PROGRAM_H
#define SPRY_CLI_RUN_PROGRAM_H

#include "cli/command.h"
#include "cli/run_options.h"

#include <stdio.h>

/* It gets a program that has its options, and the module's bytes. It says why if it returns false. */
typedef bool ProgramWork(spry_program *program, const RunOptions *options, Buffer module);

/* Answers --help or --version, or else does the work. */
ExitStatus carry_out(const RunOptions *options, void (*print_help)(void), ProgramWork *work);

/* Gives the program its module, spec constants and range. */
spry_status load_program(spry_program *program, spry_engine engine, const RunOptions *options, Buffer module);

/* Says what went wrong if `error`, an errno value, is not 0. */
bool file_worked(const char *path, const char *verb, int error);

/* Always returns false. */
bool print_failure(const spry_program *program, const RunOptions *options);

void print_log(const spry_program *program, const RunOptions *options);

/* If the options ask for them. */
void print_program_statistics(FILE *stream, const spry_program *program, const RunOptions *options);

#endif
