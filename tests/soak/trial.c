/* Trying programs in a child process. */
#include "soak.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HEADER_WORDS = 5, FORM_COUNT = FORM_FLAGGED + 1, STEP_LIMIT = 20000000, DEADLOCK_SECONDS = 300 };

/* What a child tells its parent. */
typedef struct {
    Outcome outcome;
    Totals totals;
} Shared;

typedef struct {
    const Options *options;
    Shared *shared;
    Program program;
    spry_program *runner;
    spry_checker *checker;
    spry_optimizer *optimizers[FORM_COUNT];
    Binary forms[FORM_COUNT]; /* each empty until it is needed */
    uint32_t expected[MOST_OUTPUT_WORDS];
} Worker;

/* Of all threads. The process's own clock will not do: it moves only in ticks while a timer runs. */
static uint64_t cpu_nanoseconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const uint64_t seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
    return 1000 * (1000000 * seconds + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint32_t count_instructions(Binary binary) {
    uint32_t count = 0;
    bool in_functions = false;
    for (size_t index = HEADER_WORDS; index < binary.count; index += binary.words[index] >> 16) {
        in_functions |= (binary.words[index] & 0xffff) == OpFunction;
        count += in_functions;
    }
    return count;
}

/* ---- Optimizing ---- */

static void add_flag(spry_optimizer *optimizer, const char *flag, char flags[MESSAGE_SIZE]) {
    if (spry_add_flag(optimizer, flag)) {
        fprintf(stderr, "soak: %s\n", spry_error(optimizer));
        exit(2);
    }
    snprintf(flags + strlen(flags), MESSAGE_SIZE - strlen(flags), " %s", flag);
}

/* Something that shapes the code or nothing, and then up to three flags that move or copy it. */
static void choose_flags(spry_optimizer *optimizer, uint64_t random, char flags[MESSAGE_SIZE]) {
    static const char *const openings[] = {NULL, "--ssa-rewrite", "--ssa-rewrite", "-O"};
    static const char *const choices[] = {"--loop-invariant-code-motion",
                                          "--loop-unswitch",
                                          "--loop-peeling",
                                          "--loop-unroll",
                                          "--loop-unroll-partial=2",
                                          "--loop-unroll-partial=3",
                                          "--strength-reduction",
                                          "--code-sink",
                                          "--copy-propagate-arrays",
                                          "--inline-entry-points-exhaustive",
                                          "--merge-return",
                                          "--if-conversion",
                                          "--scalar-replacement"};
    spry_set_level(optimizer, SPRY_LEVEL_NONE);
    *flags = '\0';
    if (openings[random % COUNT_OF(openings)])
        add_flag(optimizer, openings[random % COUNT_OF(openings)], flags);
    random /= COUNT_OF(openings);
    const uint32_t count = 1 + random % 3;
    random /= 3;
    for (uint32_t index = 0; index < count; index++, random /= COUNT_OF(choices))
        add_flag(optimizer, choices[random % COUNT_OF(choices)], flags);
}

void choose_form(spry_optimizer *optimizer, Form form, uint64_t seed, char flags[MESSAGE_SIZE]) {
    size_t pass_count = 0;
    while (spry_pass_name(pass_count))
        pass_count++;
    /* Scrambled, so that no period of seeds keeps to one choice. */
    const uint64_t random = seed * 0x9e3779b97f4a7c15 >> 32;
    const size_t choice = random % (pass_count + 5);
    if (form == FORM_OPTIMIZED) {
        snprintf(flags, MESSAGE_SIZE, "-O");
    } else if (form == FORM_FLAGGED) {
        choose_flags(optimizer, random, flags);
    } else if (choice < pass_count) {
        spry_disable_passes(optimizer, spry_pass_name(choice));
        snprintf(flags, MESSAGE_SIZE, "-O --disable=%s", spry_pass_name(choice));
    } else if (choice < pass_count + 2) {
        const bool is_fast = choice == pass_count;
        spry_set_float_mode(optimizer, is_fast ? SPRY_FLOAT_FAST : SPRY_FLOAT_STRICT);
        snprintf(flags, MESSAGE_SIZE, "-O %s", is_fast ? "--fast-math" : "--strict-float");
    } else {
        spry_set_level(optimizer, SPRY_LEVEL_SIZE);
        snprintf(flags, MESSAGE_SIZE, "-Os");
    }
}

static void sabotage(Sabotage kind, Binary binary) {
    uint32_t *const words = (uint32_t *)binary.words;
    for (size_t index = HEADER_WORDS; kind && index < binary.count; index += words[index] >> 16) {
        if ((words[index] & 0xffff) != OpISub)
            continue;
        words[index] ^= OpISub ^ OpIAdd;
        if (kind == SABOTAGE_CRASH)
            abort();
        for (volatile bool spins = kind == SABOTAGE_HANG; spins;) {
        }
    }
}

static bool make_form(Worker *worker, Form form) {
    Outcome *const outcome = &worker->shared->outcome;
    if (worker->forms[form].words)
        return true;
    spry_optimizer_destroy(worker->optimizers[form]);
    spry_optimizer *const optimizer = worker->optimizers[form] = spry_optimizer_create();
    char flags[MESSAGE_SIZE];
    choose_form(optimizer, form, outcome->seed, flags);
    outcome->in_optimizer = true;
    const Binary input = worker->forms[FORM_GENERATED];
    const spry_status status = spry_optimize(optimizer, input.words, 4 * input.count);
    if (status || *spry_log(optimizer)) {
        snprintf(outcome->message, MESSAGE_SIZE, "%s", (status ? spry_error : spry_log)(optimizer));
        return false;
    }
    size_t size;
    worker->forms[form].words = spry_output(optimizer, &size);
    worker->forms[form].count = size / 4;
    sabotage(worker->options->sabotage, worker->forms[form]);
    outcome->in_optimizer = false;
    return true;
}

/* ---- Running ---- */

static bool run_on_spry(Worker *worker, const Configuration *configuration, Binary binary, uint32_t *output) {
    spry_program *const runner = worker->runner;
    Program *const program = &worker->program;
    const spry_engine engine = configuration->engine;
    const bool interprets = engine == SPRY_ENGINE_INTERPRETER;
    const char *const options[] = {"--verify", configuration->option};
    const bool failed =
        spry_program_set_options(runner, options, 1 + (configuration->option != NULL)) ||
        spry_program_set_threads(runner, 1) ||
        spry_program_compile(runner, engine, binary.words, 4 * binary.count, NULL) ||
        spry_program_bind_buffer(runner, 0, BINDING_INPUT, 0, program->input, sizeof program->input) ||
        spry_program_bind_buffer(runner, 0, BINDING_OUTPUT, 0, output, 4 * program->output_words) ||
        spry_program_bind_buffer(runner, 0, BINDING_UNIFORMS, 0, &program->uniforms,
                                 sizeof program->uniforms) ||
        spry_program_bind_buffer(runner, 0, BINDING_CHOICES, 0, &program->uniforms,
                                 sizeof program->uniforms) ||
        spry_program_bind_buffer(runner, 0, BINDING_CHOICES, 1, &program->push, sizeof program->push) ||
        spry_program_set_push_constants(runner, &program->push, sizeof program->push) ||
        spry_program_set_spec_constant(runner, 0, program->spec_constant) ||
        (interprets && spry_program_set_subgroup_size(runner, SUBGROUP_SIZE)) ||
        (interprets && spry_program_set_step_limit(runner, STEP_LIMIT)) ||
        spry_program_dispatch(runner, program->groups, 1, 1);
    /* A warning is of undefined bits in the output, or of a descriptor that should be marked NonUniform. */
    const char *const complaint = (failed ? spry_program_error : spry_program_log)(runner);
    snprintf(worker->shared->outcome.message, MESSAGE_SIZE, "%s", complaint);
    return !failed && !*complaint;
}

static Verdict compare_with_generated(Worker *worker, Binary binary) {
    char *const message = worker->shared->outcome.message;
    const Binary original = worker->forms[FORM_GENERATED];
    if (!keeps_handles_in_blocks(binary, message) || (HAS_SPIRV_TOOLS && !validate(binary, message)))
        return REFUSED;
    const spry_verdict verdict =
        spry_check(worker->checker, original.words, 4 * original.count, binary.words, 4 * binary.count);
    snprintf(message, MESSAGE_SIZE, "%s", spry_checker_report(worker->checker));
    return verdict == SPRY_VERDICT_SAME ? PASSED : verdict == SPRY_VERDICT_DIFFERENT ? WRONG_RESULT : REFUSED;
}

static Verdict judge(Worker *worker, const Configuration *configuration) {
    char *const message = worker->shared->outcome.message;
    const Program *const program = &worker->program;
    if (!make_form(worker, configuration->form))
        return REFUSED;
    const Binary binary = worker->forms[configuration->form];
    if (configuration->judge == JUDGE_VALIDATOR)
        return validate(binary, message) ? PASSED : REFUSED;
    if (configuration->judge == JUDGE_CHECK)
        return compare_with_generated(worker, binary);
    uint32_t result[MOST_OUTPUT_WORDS];
    uint32_t *const output = configuration == CONFIGURATIONS ? worker->expected : result;
    memcpy(output, program->output, sizeof program->output);
    if (configuration->judge == JUDGE_LAVAPIPE ? !run_on_lavapipe(program, binary, output, message)
                                               : !run_on_spry(worker, configuration, binary, output))
        return REFUSED;
    for (uint32_t index = 0; index < MOST_OUTPUT_WORDS; index++) {
        if (output[index] == worker->expected[index])
            continue;
        snprintf(message, MESSAGE_SIZE, "word %" PRIu32 " is 0x%08" PRIx32 ", not 0x%08" PRIx32, index,
                 output[index], worker->expected[index]);
        return WRONG_RESULT;
    }
    return PASSED;
}

/* The limit is on CPU time, so that a busy machine does not look like a hang. */
static void start_timers(uint32_t milliseconds) {
    const struct itimerval limit = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, NULL);
    alarm(DEADLOCK_SECONDS);
}

static bool try_one(Worker *worker, const Recipe *recipe, const uint32_t *periods) {
    Outcome *const outcome = &worker->shared->outcome;
    Totals *const totals = &worker->shared->totals;
    *outcome = (Outcome){.seed = recipe->seed};
    uint64_t start = cpu_nanoseconds();
    generate_program(recipe, &worker->program);
    totals->generator_nanoseconds += cpu_nanoseconds() - start;
    memset(worker->forms, 0, sizeof worker->forms);
    worker->forms[FORM_GENERATED] = (Binary){worker->program.binary.items, worker->program.binary.count};
    totals->programs++;
    totals->instructions += count_instructions(worker->forms[FORM_GENERATED]);
    for (uint32_t index = 0; index < CONFIGURATION_COUNT && !outcome->verdict; index++) {
        if (index && (!periods[index] || (recipe->seed + index) % periods[index]))
            continue;
        const Judge judge_kind = CONFIGURATIONS[index].judge;
        if (judge_kind != JUDGE_VALIDATOR && worker->program.has_images != (judge_kind == JUDGE_CHECK))
            continue;
        outcome->configuration = index;
        totals->configurations[index].runs++;
        start_timers(worker->options->time_limit_ms);
        start = cpu_nanoseconds();
        outcome->verdict = judge(worker, &CONFIGURATIONS[index]);
        totals->configurations[index].nanoseconds += cpu_nanoseconds() - start;
    }
    return !outcome->verdict;
}

/* ---- Processes ---- */

static Shared *map_shared(void) {
    Shared *const shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        perror("soak: mmap");
        exit(2);
    }
    return shared;
}

/* Returns true in the child. In the parent it returns when the child has ended, and notes a bad end. */
static bool fork_and_wait(Outcome *outcome) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        return true;
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("soak: fork");
        exit(2);
    }
    if (WIFSIGNALED(status)) {
        const bool is_late = WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM;
        outcome->verdict = is_late ? HUNG : CRASHED;
        snprintf(outcome->message, MESSAGE_SIZE, "%s",
                 is_late ? "past the time limit" : strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status)) {
        outcome->verdict = CRASHED;
        snprintf(outcome->message, MESSAGE_SIZE, "exit status %d", WEXITSTATUS(status));
    }
    outcome->message[strcspn(outcome->message, "\n")] = '\0';
    return false;
}

static Outcome finish(Shared *shared) {
    const Outcome outcome = shared->outcome;
    munmap(shared, sizeof *shared);
    return outcome;
}

Outcome try_programs(const Options *options, Recipe recipe, uint64_t count, Totals *totals) {
    Shared *const shared = map_shared();
    shared->totals = *totals;
    shared->outcome.seed = recipe.seed;
    if (fork_and_wait(&shared->outcome)) {
        static Worker worker;
        worker.options = options;
        worker.shared = shared;
        worker.runner = spry_program_create();
        worker.checker = spry_checker_create();
        while (count-- && try_one(&worker, &recipe, options->periods))
            recipe.seed++;
        _exit(0);
    }
    *totals = shared->totals;
    return finish(shared);
}

Outcome try_program(const Options *options, Recipe recipe, uint32_t configuration) {
    Options alone = *options;
    memset(alone.periods, 0, sizeof alone.periods);
    alone.periods[configuration] = 1;
    return try_programs(&alone, recipe, 1, &(Totals){0});
}

Outcome try_lavapipe(void) {
    Shared *const shared = map_shared();
    if (fork_and_wait(&shared->outcome)) {
        shared->outcome.verdict = open_lavapipe(shared->outcome.message) ? PASSED : REFUSED;
        _exit(0);
    }
    return finish(shared);
}
