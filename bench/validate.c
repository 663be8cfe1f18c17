/* Spry's validator beside that of SPIRV-Tools, in process. validate.py and the tests run this.
 *
 *     measure-validate JOB LIST
 *
 * Each line of the list is an environment, a space and the path of a binary module. Both validators allow the
 * scalar block layout. Each line is answered with two numbers, first Spry's:
 *
 *     verdicts    1 if the module is valid, 0 if not, and -1 if the peer crashed
 *     validate    nanoseconds of CPU time to validate it, the best of a few rounds; 0 if it is refused
 *     optimize    the same for -O with validation
 *
 * The peer does not prepare friendly names for its messages, which is its faster way. */
#include "spry/spry.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WORDS = 1 << 24, ROUNDS = 3 };

typedef struct {
    uint32_t *words;
    size_t count;
    spry_validator *validator;
    spry_optimizer *optimizer;
    spv_target_env environment;
    spv_context context;
    spv_validator_options options;
} Subject;

typedef bool Job(const Subject *subject);

static bool validate_by_spry(const Subject *subject) {
    return spry_validate(subject->validator, subject->words, subject->count * sizeof(uint32_t)) == SPRY_OK;
}

static bool validate_by_peer(const Subject *subject) {
    spv_const_binary_t binary = {subject->words, subject->count};
    return spvValidateWithOptions(subject->context, subject->options, &binary, NULL) == SPV_SUCCESS;
}

static bool optimize_by_spry(const Subject *subject) {
    return spry_optimize(subject->optimizer, subject->words, subject->count * sizeof(uint32_t)) == SPRY_OK;
}

static bool optimize_by_peer(const Subject *subject) {
    spv_optimizer_t *const optimizer = spvOptimizerCreate(subject->environment);
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spv_binary result = NULL;
    spvOptimizerOptionsSetValidatorOptions(options, subject->options);
    spvOptimizerRegisterPerformancePasses(optimizer);
    const spv_result_t status = spvOptimizerRun(optimizer, subject->words, subject->count, &result, options);
    spvBinaryDestroy(result);
    spvOptimizerOptionsDestroy(options);
    spvOptimizerDestroy(optimizer);
    return status == SPV_SUCCESS;
}

static double cpu_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double best_time(Job *job, const Subject *subject, int rounds) {
    double best = 0;
    for (int round = 0; round < rounds; round++) {
        const double start = cpu_nanoseconds();
        if (!job(subject))
            return 0;
        const double time = cpu_nanoseconds() - start;
        best = round == 0 || time < best ? time : best;
    }
    return best;
}

/* In a process of its own, since some damaged modules crash it. */
static int verdict_of_peer(const Subject *subject) {
    const pid_t child = fork();
    if (child == 0)
        _exit(validate_by_peer(subject) ? 2 : 3);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
        return -1;
    return WEXITSTATUS(status) == 2 ? 1 : WEXITSTATUS(status) == 3 ? 0 : -1;
}

static bool load(Subject *subject, const char *environment, const char *path) {
    FILE *const file = fopen(path, "rb");
    if (!file)
        return false;
    subject->count = fread(subject->words, sizeof(uint32_t), MOST_WORDS, file);
    fclose(file);
    char option[64];
    snprintf(option, sizeof option, "--target-env=%s", environment);
    spvContextDestroy(subject->context);
    subject->context =
        spvParseTargetEnv(environment, &subject->environment) ? spvContextCreate(subject->environment) : NULL;
    return subject->context && spry_validator_add_option(subject->validator, option) == SPRY_OK &&
           spry_set_target_env(subject->optimizer, environment) == SPRY_OK;
}

static bool do_nothing(const Subject *subject) {
    return subject;
}

static void answer(const char *job, const Subject *subject) {
    if (strcmp(job, "verdicts") == 0) {
        printf("%d %d\n", validate_by_spry(subject), verdict_of_peer(subject));
        return;
    }
    const bool optimizes = strcmp(job, "optimize") == 0;
    const double own = best_time(optimizes ? optimize_by_spry : validate_by_spry, subject, ROUNDS);
    const double peer = best_time(optimizes ? optimize_by_peer : validate_by_peer, subject, ROUNDS);
    /* Reading the clock is a system call, which can take a tenth of a small module's time. */
    const double idle = best_time(do_nothing, subject, ROUNDS);
    printf("%.0f %.0f\n", own > idle ? own - idle : own, peer > idle ? peer - idle : peer);
}

int main(int argument_count, char **arguments) {
    static uint32_t words[MOST_WORDS];
    FILE *const list = argument_count == 3 ? fopen(arguments[2], "r") : NULL;
    if (!list)
        return EXIT_FAILURE;
    Subject subject = {.words = words,
                       .validator = spry_validator_create(),
                       .optimizer = spry_optimizer_create(),
                       .options = spvValidatorOptionsCreate()};
    spvValidatorOptionsSetScalarBlockLayout(subject.options, true);
    spvValidatorOptionsSetFriendlyNames(subject.options, false);
    bool is_well = subject.validator && subject.optimizer &&
                   spry_validator_add_option(subject.validator, "--scalar-block-layout") == SPRY_OK;
    if (is_well)
        spry_set_level(subject.optimizer, SPRY_LEVEL_NONE);
    for (const char *const *flag = (const char *[]){"--validate", "--scalar-block-layout", "-O", NULL}; *flag;
         flag++)
        is_well = is_well && spry_add_flag(subject.optimizer, *flag) == SPRY_OK;
    for (char environment[32], path[4096];
         is_well && fscanf(list, "%31s %4095[^\n]", environment, path) == 2;) {
        is_well = load(&subject, environment, path);
        if (is_well)
            answer(arguments[1], &subject);
    }
    fclose(list);
    spvContextDestroy(subject.context);
    spvValidatorOptionsDestroy(subject.options);
    spry_validator_destroy(subject.validator);
    spry_optimizer_destroy(subject.optimizer);
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
