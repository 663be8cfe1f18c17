/* Names the output of each input. */
#include "cli/plan.h"

#include "cli/claims.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/search.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Plan plan;
    const char *output; /* NULL: nothing is written */
    const char *extension;
    size_t root_length; /* of the input folder's path, with its slash */
} Planner;

/* Takes over `output` and `problem`. */
static void add_job(Plan *plan, const char *input, char *output, char *problem) {
    plan->jobs = with_room(plan->jobs, plan->count, sizeof(Job));
    plan->jobs[plan->count++] = (Job){JOIN(input), output, problem, REPLACES_NO_INPUT};
}

/* `name` is the file's path within the output folder, but for its extension. A.SPV keeps its spelling. */
static void add_file(Planner *planner, const char *input, const char *name) {
    char *output = NULL;
    if (planner->output) {
        const bool keeps_name = has_extension(name, planner->extension);
        char *const stem = copy_string(name, strlen(name) - (keeps_name ? 0 : module_extension_length(name)));
        output = JOIN(planner->output, separator_after(planner->output), stem,
                      keeps_name ? "" : planner->extension);
        free(stem);
    }
    add_job(&planner->plan, input, output, NULL);
}

static void add_found(void *data, const char *path, int error) {
    Planner *const planner = data;
    if (error)
        add_job(&planner->plan, path, NULL, JOIN("cannot search: ", describe_file_error(error)));
    else
        add_file(planner, path, path + planner->root_length);
}

/* Earlier results may lie in the output folder, so that is not searched. */
static void add_folder(Planner *planner, const char *folder, size_t thread_count) {
    const size_t count_before = planner->plan.count;
    planner->root_length = strlen(folder) + strlen(separator_after(folder));
    search_folder(folder, planner->output, thread_count, add_found, planner);
    if (planner->plan.count == count_before)
        add_job(&planner->plan, folder, NULL, JOIN("cannot search: no .spv or .spvasm file in it"));
}

Plan make_plan(char *const *inputs, size_t input_count, const char *output, const char *extension,
               size_t thread_count) {
    Planner planner = {.output = is_null_device(output) ? NULL : output, .extension = extension};
    Plan *const plan = &planner.plan;
    const bool has_folder = is_folder(output);
    plan->fills_folder = input_count > 1 || is_folder(inputs[0]) || has_folder || !*file_name(output);
    for (size_t index = 0; index < input_count; index++) {
        const char *const input = inputs[index];
        if (!plan->fills_folder)
            add_job(plan, input, planner.output ? JOIN(output) : NULL, NULL);
        else if (is_standard_stream(input) && planner.output)
            add_job(plan, input, NULL, new_string("cannot write into %s: the input has no name", output));
        else if (is_folder(input))
            add_folder(&planner, input, thread_count);
        else
            add_file(&planner, input, file_name(input));
    }
    settle_claims(plan, plan->fills_folder && !has_folder, thread_count);
    return *plan;
}

void free_job(Job *job) {
    free(job->input);
    free(job->output);
    free(job->problem);
}

void free_plan(Plan *plan) {
    for (size_t index = 0; index < plan->count; index++)
        free_job(&plan->jobs[index]);
    free(plan->jobs);
}
