/* The public API: settings, and one module's way from bytes to bytes. */
#include <stdio.h>
#include <stdlib.h>

#include "api/latest.h"
#include "api/optimizer.h"

const char *spry_version(void) {
    return SPRY_VERSION;
}

const char *spry_pass_name(size_t index) {
    return index < PASS_COUNT ? pass_name((Pass)index) : NULL;
}

const char *spry_pass_summary(size_t index) {
    return index < PASS_COUNT ? pass_summary((Pass)index) : NULL;
}

const char *spry_flag_name(size_t index) {
    return flag_at(index) ? flag_at(index)->name : NULL;
}

const char *spry_flag_summary(size_t index) {
    return flag_at(index) ? flag_at(index)->summary : NULL;
}

spry_optimizer *spry_optimizer_create(void) {
    spry_optimizer *const optimizer = calloc(1, sizeof *optimizer);
    if (optimizer) {
        spry_set_level(optimizer, SPRY_LEVEL_SPEED);
        spry_set_reports(optimizer, 0);
    }
    return optimizer;
}

void spry_optimizer_destroy(spry_optimizer *optimizer) {
    if (!optimizer)
        return;
    context_free(&optimizer->context);
    context_free(&optimizer->script_context);
    free(optimizer);
}

void spry_set_level(spry_optimizer *optimizer, spry_level level) {
    optimizer->settings.level = level;
}

void spry_set_float_mode(spry_optimizer *optimizer, spry_float_mode mode) {
    optimizer->settings.float_mode = mode;
}

void spry_set_format(spry_optimizer *optimizer, spry_format format) {
    optimizer->format = format;
}

void spry_set_reports(spry_optimizer *optimizer, uint32_t reports) {
#ifdef SPRY_VERIFY
    reports |= SPRY_REPORT_VERIFY;
#endif
    optimizer->settings.reports = reports;
}

static spry_status refuse_option(spry_optimizer *optimizer, const char *cause, const char *text,
                                 size_t length) {
    enum { LONGEST_QUOTE = 100 };
    snprintf(optimizer->context.error, sizeof optimizer->context.error, "%s '%.*s'", cause,
             (int)(length < LONGEST_QUOTE ? length : LONGEST_QUOTE), text);
    return SPRY_INVALID_OPTION;
}

spry_status spry_set_target_env(spry_optimizer *optimizer, const char *name) {
    const uint32_t version = target_env_version(name);
    if (!version)
        return refuse_option(optimizer, "unknown target environment", name, strlen(name));
    optimizer->newest_version = version;
    optimizer->script.rules.environment = find_target_env(name);
    return SPRY_OK;
}

/* Reads names into the list of `parsed`. */
static spry_status parse_passes(spry_optimizer *optimizer, const char *names, Settings *parsed) {
    parsed->list_length = 0;
    for (const char *name = names; *name;) {
        const size_t length = strcspn(name, ",");
        uint32_t pass = 0;
        while (pass < PASS_COUNT &&
               (strlen(pass_name(pass)) != length || strncmp(pass_name(pass), name, length) != 0))
            pass++;
        if (pass == PASS_COUNT)
            return refuse_option(optimizer, "unknown pass", name, length);
        if (parsed->list_length == MOST_LISTED_PASSES)
            return refuse_option(optimizer, "too many passes, from", name, length);
        parsed->list[parsed->list_length++] = (uint8_t)pass;
        name += length + (name[length] == ',');
    }
    return SPRY_OK;
}

spry_status spry_set_passes(spry_optimizer *optimizer, const char *names) {
    Settings settings = optimizer->settings;
    const spry_status status = parse_passes(optimizer, names, &settings);
    settings.has_list = true;
    if (status == SPRY_OK)
        optimizer->settings = settings;
    return status;
}

static spry_status add_passes(spry_optimizer *optimizer, const char *names, PassSet *set) {
    Settings parsed;
    const spry_status status = parse_passes(optimizer, names, &parsed);
    for (uint32_t index = 0; status == SPRY_OK && index < parsed.list_length; index++)
        *set |= PASS_BIT(parsed.list[index]);
    return status;
}

spry_status spry_disable_passes(spry_optimizer *optimizer, const char *names) {
    return add_passes(optimizer, names, &optimizer->settings.disabled);
}

spry_status spry_print_before(spry_optimizer *optimizer, const char *names) {
    return add_passes(optimizer, names, &optimizer->settings.print_before);
}

spry_status spry_print_after(spry_optimizer *optimizer, const char *names) {
    return add_passes(optimizer, names, &optimizer->settings.print_after);
}

spry_status spry_add_flag(spry_optimizer *optimizer, const char *flag) {
    Context *const context = &optimizer->script_context;
    if (setjmp(context->on_failure)) {
        memcpy(optimizer->context.error, context->error, sizeof context->error);
        return context->status;
    }
    add_flag(context, &optimizer->script, flag);
    return SPRY_OK;
}

void start_api_run(spry_optimizer *optimizer) {
    context_reset(&optimizer->context);
    optimizer->editor = (Editor){.context = &optimizer->context};
    optimizer->input = (Words){0};
    optimizer->output = NULL;
    optimizer->output_size = 0;
}

void edit_input(spry_optimizer *optimizer, const Script *script, const Settings *settings, const void *input,
                size_t size) {
    Editor *const editor = &optimizer->editor;
    const Binary binary = editor->binary = load_binary_within(
        editor->context, input, size, optimizer->newest_version, optimizer->script.id_bound);
    const uint32_t version = binary.words.items[1];
    if (optimizer->newest_version && version > optimizer->newest_version)
        fail(editor->context, SPRY_INVALID_INPUT, "module: SPIR-V 1.%u is too new for the target environment",
             version >> 8 & 0xFF);
    optimizer->input = binary.words;
    run_script(editor, script, settings);
    if (settings->print_before || settings->print_after) {
        /* Printing legalizes the module on the way, so the result comes from a run that does not print. */
        const Text log = editor->run.log;
        Settings quiet = *settings;
        quiet.print_before = quiet.print_after = 0;
        editor->binary = binary;
        run_script(editor, script, &quiet);
        editor->run.log = log;
    }
}

void format_output(spry_optimizer *optimizer) {
    const Words result = optimizer->editor.binary.words;
    Text text = {0};
    if (optimizer->format == SPRY_FORMAT_TEXT)
        disassemble(&optimizer->context, result.items, result.count, &text);
    else if (optimizer->format == SPRY_FORMAT_DOT)
        draw_control_flow(&optimizer->context, result.items, result.count, &text);
    optimizer->output = text.items ? (const void *)text.items : result.items;
    optimizer->output_size = text.items ? text.count : result.count * sizeof(uint32_t);
}

spry_status spry_optimize(spry_optimizer *optimizer, const void *input, size_t size) {
    start_api_run(optimizer);
    if (setjmp(optimizer->context.on_failure) == 0) {
        edit_input(optimizer, &optimizer->script, &optimizer->settings, input, size);
        format_output(optimizer);
    }
    return optimizer->context.status;
}

LatestRun latest_run(const spry_optimizer *optimizer) {
    const Editor *const editor = &optimizer->editor;
    if (!optimizer->output)
        return (LatestRun){.settings = optimizer->settings};
    if (!editor->optimized.input.count)
        return (LatestRun){editor->binary.words, editor->binary.words, optimizer->settings};
    return (LatestRun){editor->optimized.input, editor->optimized.result, editor->optimized.settings};
}

const void *spry_output(const spry_optimizer *optimizer, size_t *size) {
    if (size)
        *size = optimizer->output_size;
    return optimizer->output;
}

const char *spry_error(const spry_optimizer *optimizer) {
    return optimizer->context.error;
}

const char *spry_log(const spry_optimizer *optimizer) {
    return optimizer->editor.run.log.count ? optimizer->editor.run.log.items : "";
}

Figures measure_words(Words words) {
    Figures figures = {.of[FIGURE_BYTES] = words.count * sizeof(uint32_t)};
    bool in_function = false;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words.count && words.items[position] >> 16;
         position += words.items[position] >> 16) {
        const uint32_t opcode = words.items[position] & 0xFFFF;
        in_function |= opcode == OpFunction;
        figures.of[FIGURE_INSTRUCTIONS] += in_function;
        figures.of[FIGURE_BRANCHES] += opcode == OpBranchConditional || opcode == OpSwitch;
        in_function &= opcode != OpFunctionEnd;
    }
    return figures;
}

static Figures latest_figures(const spry_optimizer *optimizer, bool of_input) {
    if (!optimizer->output)
        return (Figures){0};
    if (!of_input)
        return measure_words(optimizer->editor.binary.words);
    return optimizer->input.count ? measure_words(optimizer->input) : optimizer->prepared_input;
}

bool spry_statistic(const spry_optimizer *optimizer, size_t index, const char **name, uint64_t *value) {
    static const char *const sizes[] = {"input.bytes",  "input.instructions",  "input.branches",
                                        "output.bytes", "output.instructions", "output.branches"};
    enum { FIRST_COUNTER = COUNT_OF(sizes), FIRST_STEP = FIRST_COUNTER + COUNTER_COUNT };
    if (index < FIRST_COUNTER) {
        *name = sizes[index];
        *value = latest_figures(optimizer, index < FIGURE_COUNT).of[index % FIGURE_COUNT];
    } else if (index < FIRST_STEP) {
        *name = counter_name((Counter)(index - FIRST_COUNTER));
        *value = optimizer->editor.run.counters[index - FIRST_COUNTER];
    } else if (index < FIRST_STEP + STEP_COUNT && (optimizer->settings.reports & SPRY_REPORT_TIMES)) {
        *name = step_name((uint32_t)(index - FIRST_STEP));
        *value = optimizer->editor.run.nanoseconds[index - FIRST_STEP];
    } else {
        return false;
    }
    return true;
}
