/* The public API: settings, and one module's way from bytes to bytes. */
#include <stdio.h>
#include <stdlib.h>

#include "ir/read.h"
#include "ir/write.h"
#include "opt/optimizer.h"

struct spry_optimizer {
    Context context;
    Settings settings;
    spry_format format;
    uint32_t newest_version; /* that the target environment accepts, or 0 */

    /* The latest run. */
    Optimizer run;
    Words input;
    Words result;
    const void *output;
    size_t output_size;
};

const char *spry_version(void) {
    return SPRY_VERSION;
}

const char *spry_pass_name(size_t index) {
    return index < PASS_COUNT ? pass_name((Pass)index) : NULL;
}

const char *spry_pass_summary(size_t index) {
    return index < PASS_COUNT ? pass_summary((Pass)index) : NULL;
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
    if (optimizer)
        context_free(&optimizer->context);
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

/* Reads, optimizes and writes. False if the result breaks the rules of structured control flow past repair.
 */
static bool try_settings(spry_optimizer *optimizer, const Binary *binary, const Settings *settings) {
    Optimizer *const run = &optimizer->run;
    *run = (Optimizer){.settings = settings, .context = &optimizer->context};
    Text reason = {0};
    const uint64_t before_reading = clock_now(run);
    run->module = read_module(run->context, binary, &reason);
    run->nanoseconds[STEP_READ] = clock_now(run) - before_reading;
    if (!run->module) {
        text_print(run->context, &run->log, "warning: left unchanged, because %s\n", reason.items);
        optimizer->result = binary->words;
        return true;
    }
    run_pipeline(run);
    const uint64_t before_writing = clock_now(run);
    const bool is_written = !run->cannot_write && write_module(run->module, &optimizer->result);
    run->nanoseconds[STEP_WRITE] = clock_now(run) - before_writing;
    return is_written;
}

static void optimize_binary(spry_optimizer *optimizer, const Binary *binary, Settings settings) {
    if (try_settings(optimizer, binary, &settings))
        return;
    /* Only these make exits that need legalizing, which fails if a pointer or image is live across one. */
    settings.disabled |= PASS_BIT(PASS_INLINE) | PASS_BIT(PASS_UNROLL) | PASS_BIT(PASS_FOLD_BRANCHES);
    if (!try_settings(optimizer, binary, &settings))
        fail(&optimizer->context, SPRY_UNSUPPORTED,
             "module: its control flow cannot be given the structure that shaders need");
}

static void optimize_input(spry_optimizer *optimizer, const void *input, size_t size) {
    Context *const context = &optimizer->context;
    const Binary binary = load_binary(context, input, size, optimizer->newest_version);
    const uint32_t version = binary.words.items[1];
    if (optimizer->newest_version && version > optimizer->newest_version)
        fail(context, SPRY_INVALID_INPUT, "module: SPIR-V 1.%u is too new for the target environment",
             version >> 8 & 0xFF);
    optimizer->input = binary.words;
    optimize_binary(optimizer, &binary, optimizer->settings);
    if (optimizer->settings.print_before || optimizer->settings.print_after) {
        /* Printing legalizes the module on the way, so the result comes from a run that does not print. */
        const Text log = optimizer->run.log;
        Settings quiet = optimizer->settings;
        quiet.print_before = quiet.print_after = 0;
        optimize_binary(optimizer, &binary, quiet);
        optimizer->run.log = log;
    }

    Text text = {0};
    if (optimizer->format == SPRY_FORMAT_TEXT)
        disassemble(context, optimizer->result.items, optimizer->result.count, &text);
    else if (optimizer->format == SPRY_FORMAT_DOT)
        draw_control_flow(context, optimizer->result.items, optimizer->result.count, &text);
    optimizer->output = text.items ? (const void *)text.items : optimizer->result.items;
    optimizer->output_size = text.items ? text.count : optimizer->result.count * sizeof(uint32_t);
}

spry_status spry_optimize(spry_optimizer *optimizer, const void *input, size_t size) {
    context_reset(&optimizer->context);
    optimizer->run = (Optimizer){0};
    optimizer->output = NULL;
    optimizer->output_size = 0;
    if (setjmp(optimizer->context.on_failure) == 0)
        optimize_input(optimizer, input, size);
    return optimizer->context.status;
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
    return optimizer->run.log.count ? optimizer->run.log.items : "";
}

/* Figure 0, 1 or 2 of a module: its bytes, its instructions in functions, or its branches. */
static uint64_t measure(Words words, size_t figure) {
    if (figure == 0)
        return words.count * sizeof(uint32_t);
    uint64_t count = 0;
    bool in_function = false;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words.count && words.items[position] >> 16;
         position += words.items[position] >> 16) {
        const uint32_t opcode = words.items[position] & 0xFFFF;
        in_function |= opcode == OpFunction;
        count += figure == 1 ? in_function : opcode == OpBranchConditional || opcode == OpSwitch;
        in_function &= opcode != OpFunctionEnd;
    }
    return count;
}

bool spry_statistic(const spry_optimizer *optimizer, size_t index, const char **name, uint64_t *value) {
    static const char *const sizes[] = {"input.bytes",  "input.instructions",  "input.branches",
                                        "output.bytes", "output.instructions", "output.branches"};
    enum {
        FIGURES = COUNT_OF(sizes) / 2,
        FIRST_COUNTER = COUNT_OF(sizes),
        FIRST_STEP = FIRST_COUNTER + COUNTER_COUNT
    };
    if (index < FIRST_COUNTER) {
        *name = sizes[index];
        *value = optimizer->output
                     ? measure(index < FIGURES ? optimizer->input : optimizer->result, index % FIGURES)
                     : 0;
    } else if (index < FIRST_STEP) {
        *name = counter_name((Counter)(index - FIRST_COUNTER));
        *value = optimizer->run.counters[index - FIRST_COUNTER];
    } else if (index < FIRST_STEP + STEP_COUNT && (optimizer->settings.reports & SPRY_REPORT_TIMES)) {
        *name = step_name((uint32_t)(index - FIRST_STEP));
        *value = optimizer->run.nanoseconds[index - FIRST_STEP];
    } else {
        return false;
    }
    return true;
}
