/* A job claims the place of its input and that of its output. Sorting brings the claims to a place together.
 */
#include "cli/claims.h"

#include "cli/batch.h"
#include "cli/memory.h"
#include "cli/search.h"

#include <stdlib.h>
#include <string.h>

enum { JOBS_PER_THREAD = 128 };

typedef struct Claim {
    Place place;
    Job *job;
    const struct Claim *input; /* in the claim to an output, that of the same job to its input */
    bool is_dropped;
} Claim;

typedef struct {
    Job *jobs;
    Claim *inputs, *outputs; /* by job */
    bool is_fresh;
} Claims;

static void find_places(void *data, size_t thread, size_t first, size_t count) {
    (void)thread;
    const Claims *const claims = data;
    for (size_t index = first; index < first + count; index++) {
        Job *const job = &claims->jobs[index];
        if (!job->output)
            continue;
        Claim *const input = &claims->inputs[index], *const output = &claims->outputs[index];
        *input = (Claim){.job = job};
        *output = (Claim){.job = job, .input = input};
        if (!claims->is_fresh)
            input->place = find_place(job->input, OS_INPUT);
        output->place = claims->is_fresh ? place_by_name(job->output) : find_place(job->output, OS_OUTPUT);
    }
}

/* By place; outputs before inputs; then by job. */
static int compare_claims(const void *left_pointer, const void *right_pointer) {
    const Claim *const left = *(Claim *const *)left_pointer;
    const Claim *const right = *(Claim *const *)right_pointer;
    const int order = compare_places(&left->place, &right->place);
    if (order || !left->input != !right->input)
        return order ? order : left->input ? -1 : 1;
    return (left->job > right->job) - (left->job < right->job);
}

static bool is_in_place(const Claim *output) {
    return output->input->place.exists && compare_places(&output->place, &output->input->place) == 0;
}

static bool have_one_input(const Claim *left, const Claim *right) {
    return strcmp(left->job->input, right->job->input) == 0 ||
           (left->input->place.exists && compare_places(&left->input->place, &right->input->place) == 0);
}

/* As when a.spvasm and a.spv lie in a folder that is its own output. */
static bool is_source_of(const Claim *source, const Claim *result) {
    return is_in_place(result) &&
           module_extension_length(source->job->input) != module_extension_length(result->job->input);
}

static void refuse(Job *job, const char *role, const Job *other) {
    if (!job->problem)
        job->problem = new_string("cannot write %s: it is also %s%s", job->output, role, other->input);
}

/* `group` has all the claims to one place, and starts with one to an output. */
static void settle_place(Claim **group, size_t count) {
    size_t writer_count = 1, next = 1;
    for (; next < count && group[next]->input; next++) {
        group[next]->is_dropped = have_one_input(group[0], group[next]);
        if (!group[next]->is_dropped)
            group[writer_count++] = group[next];
    }
    if (writer_count == 1) {
        if (is_in_place(group[0]))
            group[0]->job->replaces = REPLACES_OWN_INPUT;
        else if (next < count)
            refuse(group[0]->job, "the input ", group[next]->job);
    } else if (writer_count == 2 && (is_source_of(group[0], group[1]) || is_source_of(group[1], group[0]))) {
        const size_t source = is_in_place(group[0]);
        group[source]->job->replaces = REPLACES_EARLIER_RESULT;
        group[!source]->is_dropped = true;
    } else { /* none has a better claim */
        for (size_t index = 0; index < writer_count; index++)
            refuse(group[index]->job, "the output of ", group[!index]->job);
    }
}

static void settle_places(Claim *claims, size_t claim_count) {
    Claim **const sorted = or_exit(calloc(claim_count + 1, sizeof *sorted));
    size_t count = 0;
    for (Claim *claim = claims; claim < claims + claim_count; claim++)
        if (claim->job && !claim->place.is_device && (claim->input || claim->place.exists))
            sorted[count++] = claim;
    qsort(sorted, count, sizeof *sorted, compare_claims);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_places(&sorted[first]->place, &sorted[end]->place) == 0)
            end++;
        if (sorted[first]->input)
            settle_place(sorted + first, end - first);
    }
    free(sorted);
}

void settle_claims(Plan *plan, bool is_fresh, size_t thread_count) {
    const size_t count = plan->count, useful = is_fresh ? 1 : 1 + count / JOBS_PER_THREAD;
    Claim *const all = or_exit(calloc(2 * count + 1, sizeof *all));
    Claims claims = {plan->jobs, all, all + count, is_fresh};
    run_in_parallel(count, useful < thread_count ? useful : thread_count, find_places, &claims);
    settle_places(all, 2 * count);
    plan->count = 0;
    for (size_t index = 0; index < count; index++) {
        if (claims.outputs[index].is_dropped)
            free_job(&plan->jobs[index]);
        else
            plan->jobs[plan->count++] = plan->jobs[index];
        free(claims.inputs[index].place.name);
        free(claims.outputs[index].place.name);
    }
    free(all);
}

/* Front ends and spirv-as put their number into the header's third word, and Spry keeps it. */
static bool is_assembled(Buffer module) {
    static const uint32_t no_generator = 0;
    return is_binary_module(module) && module.size >= 3 * sizeof no_generator &&
           memcmp(module.bytes + 2 * sizeof no_generator, &no_generator, sizeof no_generator) == 0;
}

bool is_earlier_result(const char *path, Buffer result) {
    Buffer old = {0};
    const bool is_earlier = read_file(path, &old) == 0 &&
                            ((is_assembled(old) && is_assembled(result)) ||
                             (old.size == result.size && memcmp(old.bytes, result.bytes, old.size) == 0));
    free(old.bytes);
    return is_earlier;
}
