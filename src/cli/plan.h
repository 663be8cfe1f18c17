/* Turns the paths on a command line into a list of jobs, each from one file to one file. */
#ifndef SPRY_CLI_PLAN_H
#define SPRY_CLI_PLAN_H

#include <stdbool.h>
#include <stddef.h>

/* Whether a job's output is one of the run's inputs. */
typedef enum {
    REPLACES_NO_INPUT,
    REPLACES_OWN_INPUT,     /* which must be of the same kind */
    REPLACES_EARLIER_RESULT /* another input, which must prove to be one */
} Replaces;

typedef struct {
    char *input;
    char *output;  /* NULL: the result is not wanted */
    char *problem; /* why the job cannot be done, or NULL */
    Replaces replaces;
} Job;

typedef struct {
    Job *jobs; /* in the order of the inputs; those of a folder, by name */
    size_t count;
    bool fills_folder;
} Plan;

/* A single file goes to `output` itself, unless that names a folder. Otherwise each file goes into the
 * folder `output`, under its path within its input folder, and its name ends in `extension`. */
Plan make_plan(char *const *inputs, size_t input_count, const char *output, const char *extension,
               size_t thread_count);

void free_job(Job *job);
void free_plan(Plan *plan);

#endif
