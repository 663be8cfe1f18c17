/* Searches the input folders and names the outputs. */
#include "cli/plan.h"

#include "cli/files.h"
#include "cli/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A folder that the search must not enter: one it is already in, or the output. */
typedef struct Barred {
    dev_t device;
    ino_t inode;
    const struct Barred *next;
} Barred;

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

static const char *separator_after(const char *folder) {
    return ends_with(folder, "/") ? "" : "/";
}

/* 0 unless the name ends as a module's does. */
static size_t module_extension_length(const char *name) {
    return ends_with(name, ".spv") || ends_with(name, ".spvasm") ? strlen(strrchr(name, '.')) : 0;
}

/* Takes over `output` and `problem`. */
static void add_job(Plan *plan, const char *input, char *output, char *problem) {
    plan->jobs = with_room(plan->jobs, plan->count, sizeof(Job));
    plan->jobs[plan->count++] = (Job){or_exit(strdup(input)), output, problem};
}

/* `name` is the file's path within the output folder, but for its extension. */
static void add_file(Planner *planner, const char *input, const char *name) {
    const int stem_length = (int)(strlen(name) - module_extension_length(name));
    const char *const folder = planner->output;
    char *const output = folder ? new_string("%s%s%.*s%s", folder, separator_after(folder), stem_length, name,
                                             planner->extension)
                                : NULL;
    add_job(&planner->plan, input, output, NULL);
}

/* DT_DIR, DT_REG or another, after following links. A broken link is a file that will fail to open. */
static int kind_of(const struct dirent *entry, const char *path) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    struct stat status;
    return stat(path, &status) == 0 ? (int)IFTODT(status.st_mode) : DT_REG;
}

static bool is_barred(const struct stat *folder, const Barred *barred) {
    while (barred && (barred->device != folder->st_dev || barred->inode != folder->st_ino))
        barred = barred->next;
    return barred != NULL;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_entries(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static void search(Planner *planner, const char *folder, const Barred *barred, bool is_root) {
    struct stat status;
    const bool exists = stat(folder, &status) == 0;
    if (exists && !is_root && is_barred(&status, barred))
        return;
    struct dirent **entries;
    const int count = exists ? scandir(folder, &entries, is_child, compare_entries) : -1;
    if (count < 0) {
        add_job(&planner->plan, folder, NULL, new_string("cannot search: %s", strerror(errno)));
        return;
    }
    const Barred here = {status.st_dev, status.st_ino, barred};
    for (int index = 0; index < count; index++) {
        char *const path = new_string("%s%s%s", folder, separator_after(folder), entries[index]->d_name);
        const int kind = kind_of(entries[index], path);
        if (kind == DT_DIR)
            search(planner, path, &here, false);
        else if (kind == DT_REG && module_extension_length(path))
            add_file(planner, path, path + planner->root_length);
        free(path);
        free(entries[index]);
    }
    free(entries);
}

static void add_folder(Planner *planner, const char *folder) {
    struct stat output = {0};
    const bool output_exists = planner->output && stat(planner->output, &output) == 0;
    const Barred earlier_results = {output.st_dev, output.st_ino, NULL};
    const size_t count_before = planner->plan.count;
    planner->root_length = strlen(folder) + strlen(separator_after(folder));
    search(planner, folder, output_exists ? &earlier_results : NULL, true);
    if (planner->plan.count == count_before)
        add_job(&planner->plan, folder, NULL, new_string("cannot search: no .spv or .spvasm file in it"));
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

Plan make_plan(char *const *inputs, size_t input_count, const char *output, const char *extension) {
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
            add_folder(&planner, input);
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
