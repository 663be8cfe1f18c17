#include "specialize/finish.h"

#include "edit/editor.h"
#include "specialize/specialize.h"

static Editor *new_editor(FinishRequest request) {
    Editor *const editor = NEW(request.context, Editor);
    editor->context = request.context;
    editor->binary = load_binary(request.context, request.input, request.size, 0);
    editor->flag = "compiling";
    start_editor(editor, request.settings, 0);
    return editor;
}

typedef struct {
    const SpecValue *values;
    uint32_t count;
} Frozen;

static Module *read_frozen(Editor *editor, const void *state) {
    const Frozen *const frozen = state;
    Module *const module = open_module(editor);
    specialize_module(module, frozen->values, frozen->count, true);
    return module;
}

Module *finish_for_back_end(FinishRequest request, const Costs *costs, const SpecValue *values,
                            uint32_t count) {
    Editor *const editor = new_editor(request);
    Optimization optimization = {.settings = editor->settings, .drops = DROPS_OF_SPRY, .is_unwritten = true};
    optimization.settings.unrolls_freely = true;
    optimization.settings.costs = costs;
    /* These weigh a GPU's registers. The back ends hoist by their own. */
    optimization.settings.disabled |= PASS_BIT(PASS_SPLIT_SUMS) | PASS_BIT(PASS_HOIST_INVARIANTS);
    Module *const module = optimize_module(editor, &optimization, read_frozen, &(Frozen){values, count});
    *request.report = editor->run;
    return module;
}

Binary finish_for_interpreter(FinishRequest request) {
    Editor *const editor = new_editor(request);
    optimize_words(editor, (Optimization){.settings = editor->settings, .drops = DROPS_OF_SPRY});
    *request.report = editor->run;
    return editor->binary;
}
