/* The public API for machine IR text. */
#include "spry/mir.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "codegen/codegen.h"
#include "mir/text.h"
#include "target/targets.h"

enum { MOST_PASSES = 64, LONGEST_NAME = 100 };

typedef struct {
    CodegenSettings settings;
    uint8_t passes[MOST_PASSES];
    uint32_t pass_count;
    bool compiles;
} Options;

static const Options default_options = {.settings.reports = SPRY_REPORT_VERIFY};

struct spry_mir {
    Context context;
    Options options;
    Codegen run;
    Text output;
};

spry_mir *spry_mir_create(void) {
    spry_mir *const mir = calloc(1, sizeof *mir);
    if (mir)
        mir->options = default_options;
    return mir;
}

void spry_mir_destroy(spry_mir *mir) {
    if (mir)
        context_free(&mir->context);
    free(mir);
}

static spry_status refuse_option(spry_mir *mir, const char *cause, const char *text, size_t length) {
    snprintf(mir->context.error, sizeof mir->context.error, "%s '%.*s'", cause,
             (int)(length < LONGEST_NAME ? length : LONGEST_NAME), text);
    return SPRY_INVALID_OPTION;
}

/* Adds passes to a set, or with NULL to the list of those that run. */
static spry_status add_passes(spry_mir *mir, Options *options, const char *names, uint32_t *set) {
    for (const char *name = names; *name;) {
        const size_t length = strcspn(name, ",");
        const MirPass pass = mir_find_pass(name, length);
        if (pass >= MIR_PASS_COUNT || (!set && options->pass_count == MOST_PASSES))
            return refuse_option(mir, pass >= MIR_PASS_COUNT ? "unknown pass" : "too many passes, from", name,
                                 length);
        if (set)
            *set |= 1U << pass;
        else
            options->passes[options->pass_count++] = (uint8_t)pass;
        name += length + (name[length] == ',');
    }
    return SPRY_OK;
}

static spry_status add_option(spry_mir *mir, Options *options, const char *option) {
    CodegenSettings *const settings = &options->settings;
    const struct {
        const char *prefix;
        uint32_t *set;
    } lists[] = {{"--passes=", NULL},
                 {"--disable=", &settings->disabled},
                 {"--print-before=", &settings->print_before},
                 {"--print-after=", &settings->print_after}};
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        if (strncmp(option, lists[index].prefix, strlen(lists[index].prefix)) == 0)
            return add_passes(mir, options, option + strlen(lists[index].prefix), lists[index].set);
    if (strcmp(option, "--remarks") == 0)
        settings->reports |= SPRY_REPORT_REMARKS;
    else if (strcmp(option, "--aggressive-ext-opt") == 0)
        settings->aggressive_extensions = true;
    else if (strcmp(option, "--compile") == 0)
        options->compiles = true;
    else if (find_target_option(option))
        settings->target_options |= find_target_option(option);
    else
        return refuse_option(mir, "unknown option", option, strlen(option));
    return SPRY_OK;
}

spry_status spry_mir_set_options(spry_mir *mir, const char *const *options, size_t count) {
    Options parsed = default_options;
    mir->context.error[0] = '\0';
    for (size_t index = 0; index < count; index++)
        if (add_option(mir, &parsed, options[index]) != SPRY_OK)
            return SPRY_INVALID_OPTION;
    mir->options = parsed;
    return SPRY_OK;
}

static void run_passes(spry_mir *mir, const char *name, const char *text, size_t size) {
    if (size > LARGEST_TEXT)
        fail(&mir->context, SPRY_UNSUPPORTED, "text: an input of 1 GiB or more is not supported");
    const Text decoded = decode_text(&mir->context, text, size, "text");
    MirFunction *const function = mir_parse(&mir->context, text_targets, name, decoded.items, decoded.count);
    for (uint32_t index = 0; index < mir->options.pass_count; index++)
        run_mir_pass(&mir->run, function, (MirPass)mir->options.passes[index]);
    Text output = {0};
    if (mir->options.compiles)
        compile_text(&mir->run, function, &output);
    else
        mir_print(function, &output);
    mir->output = output;
}

spry_status spry_mir_run(spry_mir *mir, const char *name, const char *text, size_t size) {
    context_reset(&mir->context);
    mir->run = (Codegen){.context = &mir->context, .settings = &mir->options.settings};
    mir->output = (Text){0};
    if (setjmp(mir->context.on_failure) == 0)
        run_passes(mir, name, text, size);
    return mir->context.status;
}

const char *spry_mir_output(const spry_mir *mir) {
    return mir->output.count ? mir->output.items : "";
}

const char *spry_mir_error(const spry_mir *mir) {
    return mir->context.error;
}

const char *spry_mir_log(const spry_mir *mir) {
    return mir->run.log.count ? mir->run.log.items : "";
}

bool spry_mir_statistic(const spry_mir *mir, size_t index, const char **name, uint64_t *value) {
    if (index >= MIR_COUNTER_COUNT)
        return false;
    *name = mir_counter_name((MirCounter)index);
    *value = mir->run.counters[index];
    return true;
}
