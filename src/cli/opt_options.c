/* Parses the command line of `spry opt`, and describes it. */
#include "cli/opt_options.h"

#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/opt_flags.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: spry opt [-O | -Os | -O0] [OPTION...] IN... -o OUT\n"
    "\n"
    "Optimizes SPIR-V modules, binary or assembly text. IN is a file, - for standard input,\n"
    "or a folder, which is searched to any depth for *.spv and *.spvasm. OUT is a file or -;\n"
    "for a folder or several files it is a folder, and gets the same shape.\n"
    "@FILE stands for the arguments in that file.\n"
    "\n"
    "Optimization:\n"
    "  -O                    optimize for speed (the default)\n"
    "  -Os                   optimize for size\n"
    "  -O0                   only read and write\n"
    "  --passes=A,B          run exactly these passes, in this order\n"
    "  --disable=A,B         leave out these passes\n"
    "  --fast-math           also reassociate floating-point arithmetic\n"
    "  --strict-float        keep every bit of floating-point results\n"
    "  --target-env=NAME     such as vulkan1.2 or spv1.4: the version of assembly text\n"
    "                        (else its '; Version:' comment, else 1.6), a limit for binaries\n"
    "\n"
    "Specialization and interface:\n"
    "  --spec ID=VALUE       freeze this spec constant, or NAME=VALUE; may be repeated\n"
    "  --strip-debug         remove names, sources, lines and debug information\n"
    "  --keep-reflection     the same, but keep the names of the interface\n"
    "  --preserve-bindings   keep unused resources\n"
    "  --legalize-hlsl       and every other flag that 'spry-opt --help' lists\n"
    "\n"
    "Output:\n"
    "  -o OUT                where to write; /dev/null writes nothing\n"
    "  -S                    write assembly text, by default to standard output\n"
    "  --dot                 write the control flow for Graphviz, likewise\n"
    "  -j N                  use N threads (default: all cores); any N gives the same bytes\n"
    "\n"
    "Reports:\n"
    "  --stats[=json]        sizes before and after, and what the passes did, over all files\n"
    "  --time-passes         the time spent in each step\n"
    "  --remarks             what the passes did or why they declined, case by case\n"
    "  --print-before=A,B    print the module before these passes\n"
    "  --print-after=A,B     print the module after these passes\n"
    "  --check               run input and result on made-up inputs; write nothing if they differ\n"
    "  --validate            first hold the input to the rules of 'spry validate'\n"
    "  --verify              check the IR after each pass\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  spry opt blur.spv -o blur.spv              optimize in place\n"
    "  spry opt shaders -o optimized --stats      a whole tree, and what changed\n"
    "  spry opt -S --remarks blur.spv             read the result and the reasons for it\n"
    "  spry opt --dot blur.spv | dot -Tsvg        draw its control flow\n"
    "  glslc -c a.frag -o - | spry opt - -o a.spv\n"
    "\n"
    "Exit status: 0 done; 1 a file failed, and its output is untouched; 2 bad arguments.\n"
    "\n"
    "Passes:\n";

static const Setting known_settings[] = {
    {.option = "--passes", .apply = spry_set_passes},
    {.option = "--disable", .apply = spry_disable_passes},
    {.option = "--print-before", .apply = spry_print_before},
    {.option = "--print-after", .apply = spry_print_after},
    {.option = "--target-env", .apply = spry_set_target_env},
    {0},
};

typedef struct {
    char **next;
    char **end;
} Arguments;

void print_opt_help(void) {
    fputs(help, stdout);
    for (size_t index = 0; spry_pass_name(index); index++)
        printf("  %-21s %s\n", spry_pass_name(index), spry_pass_summary(index));
}

/* Always returns false. */
PRINTF_LIKE(1) static bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *const cause = format_string(format, arguments);
    va_end(arguments);
    print_message("spry: %s; see 'spry opt --help'", cause);
    free(cause);
    return false;
}

static bool is(const char *argument, const char *option) {
    return strcmp(argument, option) == 0;
}

static bool parse_flag(OptOptions *options, const char *argument) {
    if (is(argument, "-O"))
        options->level = SPRY_LEVEL_SPEED;
    else if (is(argument, "-Os"))
        options->level = SPRY_LEVEL_SIZE;
    else if (is(argument, "-O0"))
        options->level = SPRY_LEVEL_NONE;
    else if (is(argument, "--fast-math"))
        options->float_mode = SPRY_FLOAT_FAST;
    else if (is(argument, "--strict-float"))
        options->float_mode = SPRY_FLOAT_STRICT;
    else if (is(argument, "-S"))
        options->format = SPRY_FORMAT_TEXT;
    else if (is(argument, "--dot"))
        options->format = SPRY_FORMAT_DOT;
    else if (is(argument, "--stats"))
        options->statistics = STATISTICS_TABLE;
    else if (is(argument, "--stats=json"))
        options->statistics = STATISTICS_JSON;
    else if (is(argument, "--time-passes"))
        options->reports |= SPRY_REPORT_TIMES;
    else if (is(argument, "--remarks"))
        options->reports |= SPRY_REPORT_REMARKS;
    else if (is(argument, "--check"))
        options->checks = true;
    else if (is(argument, "--verify"))
        options->reports |= SPRY_REPORT_VERIFY;
    else if (is(argument, "--help") || is(argument, "-h"))
        options->action = ACTION_HELP;
    else if (is(argument, "--version"))
        options->action = ACTION_VERSION;
    else
        return false;
    return true;
}

/* The value in "-x VALUE", "-xVALUE", "--name VALUE" or "--name=VALUE": "" if it is missing, and NULL if
 * `argument` is another option. */
static const char *take_value(const char *argument, const char *option, Arguments *arguments) {
    if (!starts_with(argument, option))
        return NULL;
    const char *const rest = argument + strlen(option);
    if (!*rest)
        return arguments->next < arguments->end ? *arguments->next++ : "";
    if (!starts_with(option, "--"))
        return rest;
    return *rest == '=' ? rest + 1 : NULL;
}

static bool parse_thread_count(OptOptions *options, const char *value) {
    options->thread_count = strspn(value, "0123456789") == strlen(value) ? strtoul(value, NULL, 10) : 0;
    return options->thread_count > 0 || complain("-j needs a positive number, not '%s'", value);
}

static bool parse_output(OptOptions *options, const char *value) {
    if (options->output)
        return complain("-o is given twice");
    options->output = is(value, "/dev/stdout") ? "-" : value;
    return *value || complain("-o needs a path");
}

static void add_setting(OptOptions *options, Setting setting) {
    options->settings = with_room(options->settings, options->setting_count, sizeof(Setting));
    options->settings[options->setting_count++] = setting;
}

static bool parse_library_flag(OptOptions *options, const char *argument, Arguments *arguments) {
    const size_t length = strcspn(argument, "=");
    for (size_t index = 0; spry_flag_name(index); index++) {
        if (strlen(spry_flag_name(index)) != length || !starts_with(argument, spry_flag_name(index)))
            continue;
        char *const flag = takes_next_argument(argument) && arguments->next < arguments->end
                               ? new_string("%s=%s", argument, *arguments->next++)
                               : new_string("%s", argument);
        add_setting(options, (Setting){NULL, flag, spry_add_flag});
        return true;
    }
    return complain("unknown option '%s'", argument);
}

static bool parse_option(OptOptions *options, const char *argument, Arguments *arguments) {
    if (parse_flag(options, argument))
        return true;
    const char *value = take_value(argument, "-o", arguments);
    if (value)
        return parse_output(options, value);
    value = take_value(argument, "-j", arguments);
    if (value)
        return parse_thread_count(options, value);
    for (const Setting *known = known_settings; known->option; known++) {
        value = take_value(argument, known->option, arguments);
        if (value) {
            add_setting(options, (Setting){known->option, new_string("%s", value), known->apply});
            return *value || complain("%s needs a value", known->option);
        }
    }
    return parse_library_flag(options, argument, arguments);
}

/* Text from a single file goes to standard output unless told otherwise. */
static bool settle_paths(OptOptions *options) {
    if (options->input_count == 0)
        return complain("no input is given");
    const bool is_single = options->input_count == 1 && !is_folder(options->inputs[0]);
    const bool is_binary = options->format == SPRY_FORMAT_BINARY;
    if (!options->output && (is_binary || !is_single))
        return complain("no output is given: add -o OUT");
    if (!options->output)
        options->output = "-";
    if (is_standard_stream(options->output) && !is_single)
        return complain("standard output takes a single file: give -o a folder");
    if (is_standard_stream(options->output) && is_binary && os_is_terminal(OS_OUTPUT))
        return complain("binary output would garble the terminal: add -S for text");
    return true;
}

bool parse_opt_options(OptOptions *options, int argument_count, char **arguments) {
    *options = (OptOptions){.level = SPRY_LEVEL_SPEED};
    Arguments rest = {arguments, arguments + argument_count};
    bool takes_options = true;
    while (rest.next < rest.end) {
        char *const argument = *rest.next++;
        if (!takes_options || argument[0] != '-' || is_standard_stream(argument)) {
            options->inputs = with_room(options->inputs, options->input_count, sizeof(char *));
            options->inputs[options->input_count++] = argument;
        } else if (is(argument, "--")) {
            takes_options = false;
        } else if (!parse_option(options, argument, &rest)) {
            return false;
        }
    }
    return options->action != ACTION_OPTIMIZE || settle_paths(options);
}

void free_opt_options(OptOptions *options) {
    free(options->inputs);
    for (size_t index = 0; index < options->setting_count; index++)
        free(options->settings[index].value);
    free(options->settings);
}

spry_optimizer *create_optimizer(const OptOptions *options) {
    spry_optimizer *const optimizer = or_exit(spry_optimizer_create());
    spry_set_level(optimizer, options->level);
    spry_set_float_mode(optimizer, options->float_mode);
    spry_set_format(optimizer, options->format);
    spry_set_reports(optimizer, options->reports);
    for (size_t index = 0; index < options->setting_count; index++) {
        const Setting setting = options->settings[index];
        if (setting.apply(optimizer, setting.value) != SPRY_OK) {
            if (setting.option)
                complain("%s=%s: %s", setting.option, setting.value, spry_error(optimizer));
            else
                complain("%s", spry_error(optimizer));
            spry_optimizer_destroy(optimizer);
            return NULL;
        }
    }
    return optimizer;
}
