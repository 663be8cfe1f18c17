/* The command line of `spry run`. */
#ifndef SPRY_CLI_RUN_OPTIONS_H
#define SPRY_CLI_RUN_OPTIONS_H

#include "cli/files.h"

#include <stdint.h>

enum { LARGEST_VALUE = 16 * 8 }; /* a double16 */

typedef enum {
    INPUT_BINDING, /* numbers: set, binding, element */
    INPUT_PUSH,
    INPUT_ADDRESS, /* numbers: where in the push constants its address goes */
    INPUT_SPEC,    /* numbers: id, bits */
    INPUT_VALUE,   /* numbers: the argument's index, and its size unless a file holds it */
    INPUT_GLOBAL,  /* numbers: the argument's index */
    INPUT_LOCAL    /* numbers: the argument's index and size */
} InputKind;

/* One thing that the module is given. */
typedef struct {
    InputKind kind;
    uint64_t numbers[3];
    const char *in, *out; /* either path may be NULL */
    uint8_t value[LARGEST_VALUE];
    Buffer original, memory; /* the file, and the copy that a dispatch changes */
} Input;

typedef struct {
    const char *module, *entry_point;
    uint64_t groups[3], local_size[3], global_offset[3];
    uint32_t dimensions;                        /* of the local size; 0 if none is given */
    uint64_t repeat, subgroup_size, step_limit; /* the last two are 0 if not given */
    Input *inputs;                              /* the owner frees them */
    size_t input_count;
    uint32_t argument_count;
    bool wants_help, wants_version;
} RunOptions;

/* Cuts the arguments up in place. Prints the reason and returns false if they are bad. */
bool parse_run_options(int argument_count, char **arguments, RunOptions *options);

void print_run_help(void);

#endif
