#include "edit/prepared.h"

Prepared prepare_module(Context *context, Editor *editor, Words input) {
    Prepared prepared = {.settings = editor->settings, .options = editor->options};
    (void)input;
    const Words words = editor->binary.words;
    RESERVE(context, prepared.words, words.count);
    memcpy(prepared.words.items, words.items, words.count * sizeof(uint32_t));
    prepared.words.count = words.count;
    prepared.constants = list_spec_constants(context, open_module(editor));
    return prepared;
}

void specialize_prepared(Editor *editor, const Prepared *prepared, const SpecValue *values, uint32_t count) {
    editor->binary = (Binary){.words = prepared->words};
    editor->settings = prepared->settings;
    editor->run.settings = &editor->settings;
    Module *const module = open_module(editor);
    specialize_module(module, values, count, false);
    optimize_module(editor, module, &(Optimization){.settings = editor->settings, .drops = DROPS_OF_SPRY});
}
