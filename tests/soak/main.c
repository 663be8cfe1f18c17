/* soak: tries generated programs on Spry and its judges. docs/testing.md is the manual. */
#include "soak.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_SIZE = 250, PROGRESS_PERIOD = 10000, LARGEST_SIZE = 200 };

static const char USAGE[] = "usage: soak [OPTION VALUE]...\n"
                            "  --seed N             the first program (0)\n"
                            "  --count N            how many (1000, or no limit with --seconds)\n"
                            "  --seconds N          stop after the batch that passes this time\n"
                            "  --on NAME[/N],...    the configurations, each on one seed in N\n"
                            "  --size N             about so many statements in a program (24)\n"
                            "  --features MASK      the features that programs may use (all)\n"
                            "  --folder PATH        where findings go (soak-findings)\n"
                            "  --most-findings N    stop after so many (10)\n"
                            "  --time-limit MS      CPU time after which one run has hung (10000)\n"
                            "  --shrink-seconds N   the time to spend on shrinking one finding (120)\n"
                            "  --write PATH         write the programs to PATH/SEED, and run nothing\n"
                            "  --sabotage KIND      fake an optimizer's bug: result, crash or hang\n"
                            "configurations:";

static _Noreturn void usage(const char *problem, const char *word) {
    FILE *const stream = problem ? stderr : stdout;
    if (problem)
        fprintf(stream, "soak: %s '%s'\n", problem, word);
    fputs(USAGE, stream);
    for (uint32_t index = 0; index < CONFIGURATION_COUNT; index++)
        fprintf(stream, " %s", CONFIGURATIONS[index].name);
    fputc('\n', stream);
    exit(problem ? 2 : 0);
}

static uint64_t number(const char *text, uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    const uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    if (*text < '0' || *text > '9' || *end || errno || value < least || value > most)
        usage("bad number", text);
    return value;
}

static void parse_configurations(char *list, Options *options) {
    for (char *name; (name = strsep(&list, ","));) {
        char *period = name;
        strsep(&period, "/");
        uint32_t index = 0;
        while (index < CONFIGURATION_COUNT && strcmp(CONFIGURATIONS[index].name, name) != 0)
            index++;
        if (index == CONFIGURATION_COUNT)
            usage("unknown configuration", name);
        options->periods[index] = period ? number(period, 1, UINT32_MAX) : 1;
    }
}

static Sabotage parse_sabotage(const char *name) {
    static const char *const names[] = {"none", "result", "crash", "hang"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (strcmp(name, names[index]) == 0)
            return index;
    usage("unknown sabotage", name);
}

/* Why a configuration cannot be tried here, or NULL. */
static const char *obstacle(const Configuration *configuration) {
    static Outcome lavapipe;
    static bool has_tried;
    if (configuration->judge == JUDGE_VALIDATOR && !HAS_SPIRV_TOOLS)
        return "built without SPIRV-Tools";
    if (configuration->judge != JUDGE_LAVAPIPE)
        return NULL;
    if (!has_tried)
        lavapipe = try_lavapipe();
    has_tried = true;
    return lavapipe.verdict ? lavapipe.message : NULL;
}

/* A configuration that cannot be tried is an error if it was named, and is otherwise skipped. */
static void settle_configurations(Options *options, bool were_named, bool will_run) {
    bool takes_images = false;
    for (uint32_t index = 0; index < CONFIGURATION_COUNT; index++) {
        const Configuration *const configuration = &CONFIGURATIONS[index];
        if (!were_named)
            options->periods[index] = configuration->default_period;
        const char *const reason = will_run && options->periods[index] ? obstacle(configuration) : NULL;
        if (reason) {
            fprintf(stderr, "soak: cannot try %s: %s\n", configuration->name, reason);
            if (were_named)
                exit(2);
            options->periods[index] = 0;
        }
        if (options->periods[index])
            options->recipe.features &= ~configuration->lacks;
        takes_images |= options->periods[index] && configuration->judge == JUDGE_CHECK;
    }
    if (!takes_images)
        options->recipe.features &= ~FEATURE_IMAGES;
}

/* Returns the value of --write, or NULL. */
static const char *parse_options(char **arguments, Options *options) {
    const char *write_to = NULL;
    bool were_named = false;
    for (; *arguments; arguments += 2) {
        const char *const name = arguments[0];
        char *const value = arguments[1];
        if (strcmp(name, "--help") == 0)
            usage(NULL, NULL);
        else if (!value)
            usage("no value for", name);
        else if (strcmp(name, "--seed") == 0)
            options->recipe.seed = number(value, 0, INT64_MAX);
        else if (strcmp(name, "--count") == 0)
            options->count = number(value, 1, INT64_MAX);
        else if (strcmp(name, "--seconds") == 0)
            options->seconds = number(value, 1, UINT32_MAX);
        else if (strcmp(name, "--size") == 0)
            options->recipe.size = number(value, 1, LARGEST_SIZE);
        else if (strcmp(name, "--features") == 0)
            options->recipe.features = number(value, 0, ALL_FEATURES);
        else if (strcmp(name, "--folder") == 0)
            options->folder = value;
        else if (strcmp(name, "--most-findings") == 0)
            options->most_findings = number(value, 1, UINT32_MAX);
        else if (strcmp(name, "--time-limit") == 0)
            options->time_limit_ms = number(value, 1, UINT32_MAX);
        else if (strcmp(name, "--shrink-seconds") == 0)
            options->shrink_seconds = number(value, 0, UINT32_MAX);
        else if (strcmp(name, "--write") == 0)
            write_to = value;
        else if (strcmp(name, "--sabotage") == 0)
            options->sabotage = parse_sabotage(value);
        else if (strcmp(name, "--on") == 0)
            parse_configurations(value, options);
        else
            usage("unknown option", name);
        were_named |= strcmp(name, "--on") == 0;
    }
    if (!options->count)
        options->count = options->seconds && !write_to ? INT64_MAX : 1000;
    settle_configurations(options, were_named, !write_to);
    return write_to;
}

static void write_programs(const Options *options, const char *root) {
    static Program program;
    Recipe recipe = options->recipe;
    for (uint64_t left = options->count; left; left--, recipe.seed++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%" PRIu64, root, recipe.seed);
        generate_program(&recipe, &program);
        save_program(&program, folder);
    }
}

static void print_row(const char *name, uint64_t runs, uint64_t nanoseconds) {
    if (runs)
        printf("%-24s %9" PRIu64 " %9.2f\n", name, runs, (double)nanoseconds / 1e6 / (double)runs);
}

static void print_totals(const Totals *totals) {
    printf("%-24s %9s %9s\n", "", "programs", "CPU ms");
    print_row("generated", totals->programs, totals->generator_nanoseconds);
    for (uint32_t index = 0; index < CONFIGURATION_COUNT; index++)
        print_row(CONFIGURATIONS[index].name, totals->configurations[index].runs,
                  totals->configurations[index].nanoseconds);
}

static bool soak(const Options *options) {
    const double deadline = wall_seconds() + options->seconds;
    Totals totals = {0};
    uint32_t findings = 0, foreign = 0;
    uint64_t done = 0;
    for (bool goes_on = true; goes_on;) {
        Recipe recipe = options->recipe;
        recipe.seed += done;
        const uint64_t batch = BATCH_SIZE - done % BATCH_SIZE, left = options->count - done;
        const Outcome outcome = try_programs(options, recipe, batch < left ? batch : left, &totals);
        done = outcome.seed + 1 - options->recipe.seed;
        if (outcome.verdict)
            ++*(report_failure(options, outcome) ? &findings : &foreign);
        goes_on = done < options->count && findings < options->most_findings &&
                  (!options->seconds || wall_seconds() < deadline);
        if (goes_on && done % PROGRESS_PERIOD)
            continue;
        print_totals(&totals);
        printf("seeds %" PRIu64 " to %" PRIu64 ", %" PRIu64 " instructions in the mean: %" PRIu32
               " findings, and %" PRIu32 " of lavapipe's own\n",
               options->recipe.seed, outcome.seed, totals.instructions / done, findings, foreign);
    }
    return findings == 0;
}

int main(int argument_count, char **arguments) {
    Options options = {{.features = ALL_FEATURES, .size = 24},
                       .most_findings = 10,
                       .time_limit_ms = 10000,
                       .shrink_seconds = 120,
                       .folder = "soak-findings"};
    const char *const write_to = parse_options(arguments + (argument_count > 0), &options);
    if (!write_to)
        return soak(&options) ? 0 : 1;
    write_programs(&options, write_to);
    return 0;
}
