/* The command lines of `spry run` and `spry compile`, which have much in common. */
#ifndef SPRY_CLI_RUN_OPTIONS_H
#define SPRY_CLI_RUN_OPTIONS_H

#include "cli/files.h"
#include "spry/spry.h"

enum { LARGEST_VALUE = 16 * 8 }; /* a double16 */

typedef enum {
    INPUT_BINDING, /* numbers: set, binding, element */
    INPUT_IMAGE,   /* the same; it may be a sampler, or both */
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

    bool has_image, has_view; /* which options named it */
    spry_image image;
    spry_sampler sampler;
} Input;

typedef struct {
    const char *module, *entry_point;
    uint64_t local_size[3];
    uint32_t dimensions; /* of the local size; 0 if none is given */
    Input *inputs;
    size_t input_count;
    char **forwarded; /* options for the library */
    size_t forwarded_count;
    bool wants_help, wants_version, wants_statistics, wants_json;

    /* Only for `run`. */
    spry_engine engine;
    uint64_t groups[3], global_offset[3];
    uint64_t repeat, threads, subgroup_size, step_limit; /* each is 0 if not given */
    uint32_t argument_count;
    bool wants_time;

    /* Only for `compile`. */
    const char *target, *output, *header;
    bool wants_listing;
} RunOptions;

/* Whether two buffers have the same IN and the same OUT. */
bool are_one_buffer(const Input *left, const Input *right);

/* Each cuts the arguments up in place, and prints the reason and returns false if they are bad. Call
 * `free_run_options` either way. */
bool parse_run_options(int argument_count, char **arguments, RunOptions *options);
bool parse_compile_options(int argument_count, char **arguments, RunOptions *options);
void free_run_options(RunOptions *options);

void print_run_help(void);
void print_compile_help(void);

#endif
