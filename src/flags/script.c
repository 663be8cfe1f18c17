/* Runs a script: first the spec constants that it assigns, then its steps in order. The pipeline of the level
 * comes after the last step that prepares for it, or else before the first. */
#include "flags/script.h"

#include "base/os.h"
#include "ir/read.h"
#include "legalize/legalize.h"
#include "specialize/spec_table.h"

#include <stdlib.h>

static double processor_milliseconds(void) {
    return (double)os_thread_nanoseconds() * 1e-6;
}

static void check_words(Editor *editor) {
    Text reason = {0};
    read_module(editor->context, &editor->binary, &reason);
}

static void print_words(Editor *editor, const char *when, const char *subject) {
    if (!(editor->options & OPTION_PRINT_ALL))
        return;
    text_print(editor->context, &editor->run.log, "; %s %s\n", when, subject);
    disassemble(editor->context, editor->binary.words.items, editor->binary.words.count, &editor->run.log);
}

static void add_once(Context *context, ModuleEdits *edits, ModuleEdit *edit) {
    for (uint32_t index = 0; index < edits->count; index++)
        if (edits->items[index] == edit)
            return;
    if (edit)
        PUSH(context, *edits, edit);
}

/* A decimal ratio in hundredths, from 1 to 200. strtod would read it by the locale. */
static uint32_t percent_in(const char *ratio) {
    const char *const point = strchr(ratio, '.');
    uint32_t percent = strtoul(ratio, NULL, 10) > 1 ? 200 : (uint32_t)strtoul(ratio, NULL, 10) * 100;
    if (point && point[1])
        percent += (point[1] - '0') * 10U + (point[2] ? point[2] - '0' : 0);
    return percent ? percent : 1;
}

/* Runs the optimizing steps from `first` on as one, and returns the step after them. */
static uint32_t optimize_together(Editor *editor, const Step *steps, uint32_t first, uint32_t end) {
    PassSet passes = 0;
    PassSet requested = 0;
    uint32_t drops = 0;
    bool favours_size = false;
    bool obeys_hints = false;
    ModuleEdits before = {0};
    ModuleEdits after = {0};
    uint32_t narrowing_percent = 0;
    for (; first < end && steps[first].flag->kind == KIND_OPTIMIZES; first++) {
        passes |= steps[first].flag->passes;
        requested |= steps[first].flag->requested;
        if ((steps[first].flag->passes & PASS_BIT(PASS_NARROW_LOADS)) && *steps[first].argument)
            narrowing_percent = percent_in(steps[first].argument);
        drops |= steps[first].flag->bits;
        favours_size |= steps[first].flag->favours_size;
        obeys_hints |= steps[first].flag->obeys_unroll_hints;
        add_once(editor->context, &before, steps[first].flag->before);
        add_once(editor->context, &after, steps[first].flag->after);
    }
    if (editor->owes_legalization)
        legalize_if_needed(editor);
    editor->owes_legalization = false;
    Optimization optimization = with_passes(editor, passes, drops);
    optimization.settings.level = favours_size ? SPRY_LEVEL_SIZE : SPRY_LEVEL_SPEED;
    optimization.settings.requested = requested;
    optimization.settings.obeys_unroll_hints = obeys_hints;
    optimization.before = before;
    optimization.after = after;
    optimization.settings.narrowing_percent = narrowing_percent;
    editor->optimized = optimize_words(editor, optimization);
    return first;
}

/* For a step that reads the module, what a later repair does to make it readable cannot wait. Returns whether
 * there is such a repair, and so whether expose_interpolation must follow. */
static bool repair_early(Editor *editor, const Step *steps, uint32_t first, uint32_t end) {
    bool has_repair = false;
    for (uint32_t index = first; index < end; index++) {
        const Flag *const flag = steps[index].flag;
        if (flag->kind != KIND_REPAIRS)
            continue;
        editor->flag = flag->name;
        if (!has_repair)
            hide_interpolation(editor, false);
        has_repair = true;
        if (flag->edit == legalize_hlsl)
            repair_types(editor);
        else if (flag->edit == fix_storage_classes)
            fix_storage_classes(editor);
    }
    return has_repair;
}

static void run_edit(Editor *editor, const Step *steps, uint32_t place, uint32_t end) {
    const Flag *const flag = steps[place].flag;
    const bool has_repair = flag->precedes_repairs && repair_early(editor, steps, place, end);
    editor->flag = flag->name;
    flag->edit(editor);
    if (has_repair)
        expose_interpolation(editor);
}

static void run_steps(Editor *editor, const Step *steps, uint32_t first, uint32_t end) {
    while (first < end) {
        const Step step = steps[first];
        if (step.flag->kind == KIND_OPTIMIZES && !step.flag->passes) {
            first++;
            continue;
        }
        editor->flag = step.flag->name;
        editor->argument = step.argument;
        print_words(editor, "before", editor->flag);
        const double start = editor->options & OPTION_TIME_REPORT ? processor_milliseconds() : 0;
        if (step.flag->kind == KIND_OPTIMIZES) {
            first = optimize_together(editor, steps, first, end);
        } else {
            run_edit(editor, steps, first++, end);
        }
        if (editor->options & OPTION_TIME_REPORT)
            text_print(editor->context, &editor->run.log, "; time of %s: %.3f ms\n", editor->flag,
                       processor_milliseconds() - start);
        if (editor->options & OPTION_VALIDATE_AFTER_ALL)
            check_words(editor);
    }
}

static void assign_spec_constants(Editor *editor, const Script *script) {
    const bool has_repair = repair_early(editor, script->steps.items, 0, script->steps.count);
    editor->flag = "--spec";
    Module *const module = open_module(editor);
    const SpecTable table = list_spec_constants(editor->context, module);
    SpecValue *const values = NEW_ARRAY(editor->context, SpecValue, script->assignments.count);
    for (uint32_t index = 0; index < script->assignments.count; index++)
        values[index] = parse_assignment(editor->context, &table, script->assignments.items[index]);
    specialize_module(module, values, script->assignments.count, false);
    close_module(editor, module);
    if (has_repair)
        expose_interpolation(editor);
}

static ValidatorOptions rules_of(const Script *script) {
    ValidatorOptions rules = script->rules;
    for (uint32_t index = 0; index < script->steps.count; index++)
        if (script->steps.items[index].flag->edit == legalize_hlsl)
            rules.relaxations |= RELAX_BEFORE_LEGALIZATION | RELAX_LOGICAL_POINTER;
    return rules;
}

/* Returns whether the input is invalid, but has a step that may repair it. */
static bool validate_input(Editor *editor, const Script *script, const ValidatorOptions *rules) {
    if (!(script->options & OPTION_VALIDATE) || (script->options & OPTION_SKIP_VALIDATION))
        return false;
    for (uint32_t index = 0; index < script->steps.count; index++)
        if (script->steps.items[index].flag->kind == KIND_REPAIRS)
            return !is_valid_module(editor->context, &editor->binary, rules);
    validate_module(editor->context, &editor->binary, rules, NULL);
    return false;
}

/* Bad input is to be refused with its own place, and even by steps that would not notice it. */
static bool needs_check(const Script *script, bool starts_by_reading) {
    if (starts_by_reading || (script->options & OPTION_SKIP_VALIDATION))
        return false;
    bool is_leading = true; /* all steps so far optimize, and run as one */
    for (uint32_t index = 0; index < script->steps.count; index++) {
        const Flag *const flag = script->steps.items[index].flag;
        is_leading &= flag->kind == KIND_OPTIMIZES;
        if (flag->kind == KIND_REPAIRS || (is_leading && flag->passes))
            return false;
    }
    return true;
}

/* In spirv-opt, any list of passes that inlines and promotes also legalizes, and front ends rely on that. */
static bool implies_legalization(const Script *script) {
    PassSet passes = 0;
    for (uint32_t index = 0; index < script->steps.count; index++) {
        if (script->steps.items[index].flag->edit == legalize_hlsl)
            return false;
        passes |= script->steps.items[index].flag->passes;
    }
    return (passes & PASS_BIT(PASS_INLINE)) && (passes & PASS_BIT(PASS_PROMOTE));
}

void run_script(Editor *editor, const Script *script, const Settings *settings) {
    const Step *const steps = script->steps.items;
    const uint32_t count = script->steps.count;
    start_editor(editor, settings, script->options);
    editor->owes_legalization = implies_legalization(script);
    for (uint32_t index = 0; index < count; index++)
        if (steps[index].flag->set)
            steps[index].flag->set(&editor->settings, steps[index].argument);
    const Binary input = editor->binary;
    const ValidatorOptions rules = rules_of(script);
    const bool awaits_repair = validate_input(editor, script, &rules);

    const bool has_pipeline = settings->has_list || settings->level != SPRY_LEVEL_NONE || !count;
    uint32_t place = has_pipeline ? count : 0;
    while (place && steps[place - 1].flag->kind != KIND_PREPARES &&
           steps[place - 1].flag->kind != KIND_REPAIRS)
        place--;
    if (script->assignments.count)
        assign_spec_constants(editor, script);
    else if (needs_check(script, has_pipeline && !place))
        check_words(editor);
    run_steps(editor, steps, 0, place);
    Optimized by_level = {0};
    if (has_pipeline) {
        print_words(editor, "before", "the level's passes");
        by_level =
            optimize_words(editor, (Optimization){.settings = editor->settings, .drops = DROPS_OF_SPRY});
    }
    run_steps(editor, steps, place, count);
    editor->optimized = has_pipeline ? by_level : editor->optimized;
    print_words(editor, "after", "the last step");
    if (awaits_repair && !is_valid_module(editor->context, &editor->binary, &rules))
        validate_module(editor->context, &input, &rules, NULL);

    const uint32_t limit = script->id_bound ? script->id_bound : LARGEST_ID_BOUND;
    if (editor->binary.words.items[3] > limit)
        fail(editor->context, SPRY_UNSUPPORTED, "module: the result's id bound %u is over the limit of %u",
             editor->binary.words.items[3], limit);
}
