/* Reads the options of spry_program_set_options. */
#include <ctype.h>

#include "api/program.h"

/* What follows `prefix`, or NULL. */
static const char *after(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static bool is(const char *word, const char *option) {
    return strcmp(word, option) == 0;
}

/* Adds each name to the optimizer's set or the back end's, which takes those before `end`. */
static void add_passes(Context *context, const char *names, PassSet *passes, uint32_t *mir_passes,
                       MirPass end) {
    do {
        const size_t length = strcspn(names, ",");
        const MirPass mir_pass = mir_find_pass(names, length);
        uint32_t pass = 0;
        while (pass < PASS_COUNT && after(names, pass_name(pass)) != names + length)
            pass++;
        if (pass < PASS_COUNT)
            *passes |= PASS_BIT(pass);
        else if (mir_pass < end)
            *mir_passes |= 1U << mir_pass;
        else
            fail(context, SPRY_INVALID_OPTION, "options: unknown pass '%.*s'",
                 (int)(length < LONGEST_NAME ? length : LONGEST_NAME), names);
        names += length;
    } while (*names++);
}

static void set_name(Context *context, const char *name, BuildOptions *options) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    if (!length || name[length] || length > LONGEST_NAME || isdigit((unsigned char)*name))
        fail(context, SPRY_INVALID_OPTION, "options: '%.100s' cannot be a name in C", name);
    memcpy(options->name, name, length + 1);
}

static bool parse_flag(const char *word, BuildOptions *options) {
    Settings *const optimizer = &options->optimizer;
    if (is(word, "-O") || is(word, "-Os") || is(word, "-O0")) {
        optimizer->level = is(word, "-O")    ? SPRY_LEVEL_SPEED
                           : is(word, "-Os") ? SPRY_LEVEL_SIZE
                                             : SPRY_LEVEL_NONE;
        options->has_level = true;
    } else if (is(word, "--fast-math")) {
        optimizer->float_mode = SPRY_FLOAT_FAST;
    } else if (is(word, "--strict-float")) {
        optimizer->float_mode = SPRY_FLOAT_STRICT;
    } else if (is(word, "--remarks")) {
        optimizer->reports |= SPRY_REPORT_REMARKS;
    } else if (is(word, "--verify")) {
        optimizer->reports |= SPRY_REPORT_VERIFY;
    } else if (is(word, "--unchecked")) {
        options->codegen.unchecked = true;
    } else if (is(word, "--aggressive-ext-opt")) {
        options->codegen.aggressive_extensions = true;
    } else if (find_target_option(word)) {
        options->codegen.target_options |= find_target_option(word);
    } else {
        return false;
    }
    return true;
}

static void parse_option(Context *context, const char *word, BuildOptions *options) {
    const char *const value = word + strcspn(word, "=") + 1;
    if (after(word, "--disable="))
        add_passes(context, value, &options->optimizer.disabled, &options->codegen.disabled, MIR_PASS_COUNT);
    else if (after(word, "--print-before="))
        add_passes(context, value, &options->optimizer.print_before, &options->codegen.print_before,
                   MIR_STEP_COUNT);
    else if (after(word, "--print-after="))
        add_passes(context, value, &options->optimizer.print_after, &options->codegen.print_after,
                   MIR_STEP_COUNT);
    else if (after(word, "--name="))
        set_name(context, value, options);
    else if (!parse_flag(word, options))
        fail(context, SPRY_INVALID_OPTION, "options: unknown option '%.100s'", word);
}

void parse_program_options(Context *context, const char *const *words, size_t count, BuildOptions *options) {
    BuildOptions parsed = {.optimizer.level = SPRY_LEVEL_SPEED};
#ifdef SPRY_VERIFY
    parsed.optimizer.reports = SPRY_REPORT_VERIFY;
#endif
    for (size_t index = 0; index < count; index++)
        parse_option(context, words[index], &parsed);
    parsed.codegen.reports = parsed.optimizer.reports;
    *options = parsed;
}
