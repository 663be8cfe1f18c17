#include "edit/editor.h"

#include "edit/edits.h"
#include "ir/read.h"
#include "ir/write.h"
#include "validate/validate.h"

static const char unstructured[] = "its control flow cannot be given the structure that shaders need";

void start_editor(Editor *editor, const Settings *settings, uint32_t options) {
    editor->settings = *settings;
    editor->settings.reports |= options & OPTION_VALIDATE_AFTER_ALL ? SPRY_REPORT_VERIFY : 0;
    editor->options = options;
    editor->run = (Optimizer){.settings = &editor->settings, .context = editor->context};
}

void refuse_edit(const Editor *editor, const char *cause) {
    fail(editor->context, SPRY_UNSUPPORTED, "module: %s cannot be done, because %s", editor->flag, cause);
}

void warn_of_edit(Editor *editor, const char *cause) {
    text_print(editor->context, &editor->run.log, "warning: %s: %s\n", editor->flag, cause);
}

void leave_undone(Editor *editor, const char *cause) {
    text_print(editor->context, &editor->run.log, "warning: %s did nothing, because %s\n", editor->flag,
               cause);
}

static Module *read_timed(Editor *editor, Text *reason) {
    const uint64_t start = clock_now(&editor->run);
    Module *const module = read_module(editor->context, &editor->binary, reason);
    editor->run.nanoseconds[STEP_READ] += clock_now(&editor->run) - start;
    return module;
}

static bool write_timed(Editor *editor, Module *module) {
    const uint64_t start = clock_now(&editor->run);
    Words words;
    if (!write_module(module, &words))
        return false;
    editor->binary = (Binary){.words = words};
    editor->run.nanoseconds[STEP_WRITE] += clock_now(&editor->run) - start;
    return true;
}

Module *open_module(Editor *editor) {
    Text reason = {0};
    Module *const module = read_timed(editor, &reason);
    if (!module)
        refuse_edit(editor, reason.items);
    return module;
}

void close_module(Editor *editor, Module *module) {
    if (!write_timed(editor, module))
        refuse_edit(editor, unstructured);
}

Listing open_listing(Editor *editor) {
    return list_words(editor->context, editor->binary.words);
}

Listing open_flat_listing(Editor *editor) {
    const Listing listing = open_listing(editor);
    if (!find_opcode(&listing, OpDecorationGroup))
        return listing;
    close_module(editor, open_module(editor));
    return open_listing(editor);
}

void close_listing(Editor *editor, const Listing *listing) {
    editor->binary = (Binary){.words = join_listing(listing)};
}

Optimization with_passes(const Editor *editor, PassSet passes, uint32_t drops) {
    Optimization optimization = {.settings = editor->settings, .drops = drops};
    optimization.settings.level = SPRY_LEVEL_SPEED;
    optimization.settings.has_list = false;
    optimization.settings.disabled |= ~passes;
    return optimization;
}

/* Inlining leaves a function that nothing calls any more in no state to be visited. */
static void empty_dead_functions(const Optimizer *run) {
    const Module *const module = run->module;
    for (uint32_t index = 0; index < run->functions.count; index++)
        run->functions.items[index]->definition->flags |= FLAG_MARKED;
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        if (!(function->definition->flags & FLAG_MARKED))
            *function = (Function){.definition = function->definition, .parameters = function->parameters};
        function->definition->flags &= ~FLAG_MARKED;
    }
}

static void run_edits(Editor *editor, Module *module, ModuleEdits edits) {
    for (uint32_t index = 0; index < edits.count; index++)
        edits.items[index](editor, module);
}

static bool try_optimizing(Editor *editor, Module *module, const Optimization *optimization) {
    run_edits(editor, module, optimization->before);
    Optimizer run = {.settings = &optimization->settings, .context = editor->context, .module = module};
    run_pipeline(&run);
    if (run.cannot_write)
        return false;
    if (optimization->after.count)
        empty_dead_functions(&run);
    run_edits(editor, module, optimization->after);
    choose_interface(module, optimization->drops, editor->options);
    if (!optimization->is_unwritten && !write_timed(editor, module))
        return false;
    for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++)
        editor->run.counters[counter] += run.counters[counter];
    for (uint32_t step = 0; step < STEP_COUNT; step++)
        editor->run.nanoseconds[step] += run.nanoseconds[step];
    if (run.log.count)
        text_append(editor->context, &editor->run.log, run.log.items, run.log.count);
    return true;
}

Module *optimize_module(Editor *editor, Optimization *optimization, ModuleSource *source, const void *state) {
    /* Legalizing an exit fails if a pointer or image is live across it. */
    for (;; optimization->settings.disabled |= BOLD_PASSES) {
        Module *const module = source(editor, state);
        if (!module || try_optimizing(editor, module, optimization))
            return module;
        if ((optimization->settings.disabled & BOLD_PASSES) == BOLD_PASSES)
            fail(editor->context, SPRY_UNSUPPORTED, "module: %s", unstructured);
    }
}

static Module *read_if_possible(Editor *editor, const void *state) {
    const Optimization *const optimization = state;
    if (optimization->must_read)
        return open_module(editor);
    Text reason = {0};
    Module *const module = read_timed(editor, &reason);
    if (!module)
        text_print(editor->context, &editor->run.log, "warning: left unchanged, because %s\n", reason.items);
    return module;
}

/* The output must keep every rule that the input kept: Vulkan's if it can, and otherwise SPIR-V's own. */
static void verify_output(const Editor *editor, const Binary *input) {
    ValidatorOptions rules = {.environment = find_target_env("vulkan1.4"), .relaxations = RELAX_SKIP_LAYOUT};
    if (find_complaint(editor->context, input, &rules)) {
        rules.environment = (TargetEnv){0};
        if (find_complaint(editor->context, input, &rules))
            return;
    }
    const char *const complaint = find_complaint(editor->context, &editor->binary, &rules);
    if (complaint)
        fail(editor->context, SPRY_INTERNAL_ERROR, "after writing: %.*s", (int)strcspn(complaint, "\n"),
             complaint);
}

Optimized optimize_words(Editor *editor, Optimization optimization) {
    const Words input = editor->binary.words;
    const Module *const module = optimize_module(editor, &optimization, read_if_possible, &optimization);
    if (module && (optimization.settings.reports & SPRY_REPORT_VERIFY))
        verify_output(editor, &(Binary){.words = input});
    return (Optimized){input, editor->binary.words, optimization.settings};
}

void run_passes(Editor *editor, Module *module, PassSet passes) {
    Optimization optimization = with_passes(editor, passes, 0);
    optimization.settings.disabled = ~passes;
    optimization.settings.print_before = optimization.settings.print_after = 0;
    optimization.settings.obeys_unroll_hints = true;
    Optimizer run = {.settings = &optimization.settings, .context = editor->context, .module = module};
    run_pipeline(&run);
    empty_dead_functions(&run);
}
