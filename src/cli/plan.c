/* Names the output of each input. */
#include "cli/plan.h"

#include "cli/files.h"
#include "cli/memory.h"
#include "cli/search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Plan plan;
    const char *output; /* NULL: nothing is written */
    const char *extension;
    size_t root_length; /* of the input folder's path, with its slash */
} Planner;

bool is_folder(const char *path) {
    struct stat status;
    return !is_standard_stream(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Takes over `output` and `problem`. */
static void add_job(Plan *plan, const char *input, char *output, char *problem) {
    plan->jobs = with_room(plan->jobs, plan->count, sizeof(Job));
    plan->jobs[plan->count++] = (Job){or_exit(strdup(input)), output, problem};
}

/* `name` is the file's path within the output folder, but for its extension. */
static void add_file(Planner *planner, const char *input, const char *name) {
    char *output = NULL;
    if (planner->output) {
        char *const stem = or_exit(strndup(name, strlen(name) - module_extension_length(name)));
        output = JOIN(planner->output, separator_after(planner->output), stem, planner->extension);
        free(stem);
    }
    add_job(&planner->plan, input, output, NULL);
}

static void add_found(void *data, const char *path, int error) {
    Planner *const planner = data;
    if (error)
        add_job(&planner->plan, path, NULL, JOIN("cannot search: ", strerror(error)));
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

static int compare_outputs(const void *left_pointer, const void *right_pointer) {
    const Job *const left = *(Job *const *)left_pointer;
    const Job *const right = *(Job *const *)right_pointer;
    const int order = strcmp(left->output, right->output);
    return order ? order : (left > right) - (left < right);
}

static void refuse_collision(Job *job, const Job *other) {
    if (!job->problem)
        job->problem = new_string("cannot write %s: it is also the output of %s", job->output, other->input);
}

/* Jobs that share an output all fail: none has a better claim to it. */
static void refuse_collisions(Plan *plan) {
    Job **const sorted = or_exit(calloc(plan->count + 1, sizeof *sorted));
    size_t count = 0;
    for (size_t index = 0; index < plan->count; index++)
        if (plan->jobs[index].output)
            sorted[count++] = &plan->jobs[index];
    qsort(sorted, count, sizeof *sorted, compare_outputs);
    for (size_t index = 1; index < count; index++) {
        if (strcmp(sorted[index - 1]->output, sorted[index]->output) == 0) {
            refuse_collision(sorted[index - 1], sorted[index]);
            refuse_collision(sorted[index], sorted[index - 1]);
        }
    }
    free(sorted);
}

Plan make_plan(char *const *inputs, size_t input_count, const char *output, const char *extension,
               size_t thread_count) {
    Planner planner = {.output = strcmp(output, "/dev/null") == 0 ? NULL : output, .extension = extension};
    Plan *const plan = &planner.plan;
    plan->fills_folder =
        input_count > 1 || is_folder(inputs[0]) || is_folder(output) || ends_with(output, "/");
    for (size_t index = 0; index < input_count; index++) {
        const char *const input = inputs[index];
        const char *const slash = strrchr(input, '/');
        if (!plan->fills_folder)
            add_job(plan, input, planner.output ? or_exit(strdup(output)) : NULL, NULL);
        else if (is_standard_stream(input) && planner.output)
            add_job(plan, input, NULL, new_string("cannot write into %s: the input has no name", output));
        else if (is_folder(input))
            add_folder(&planner, input, thread_count);
        else
            add_file(&planner, input, slash ? slash + 1 : input);
    }
    refuse_collisions(plan);
    return *plan;
}

void free_plan(Plan *plan) {
    for (size_t index = 0; index < plan->count; index++) {
        free(plan->jobs[index].input);
        free(plan->jobs[index].output);
        free(plan->jobs[index].problem);
    }
    free(plan->jobs);
}
