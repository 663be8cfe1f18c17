/* The public API for prepared modules. */
#include "api/optimizer.h"
#include "specialize/prepared.h"

#include <stdlib.h>

struct spry_prepared {
    Context context;
    Prepared module;
    Figures figures;
};

void spry_prepared_destroy(spry_prepared *prepared) {
    if (prepared)
        context_free(&prepared->context);
    free(prepared);
}

/* Fills `prepared` from the optimizer's latest run. */
static spry_status keep_run(spry_optimizer *optimizer, spry_prepared *prepared) {
    if (setjmp(prepared->context.on_failure))
        return prepared->context.status;
    prepared->module = prepare_module(&prepared->context, &optimizer->editor);
    prepared->figures = measure_words(prepared->module.words);
    return SPRY_OK;
}

spry_status spry_prepare(spry_optimizer *optimizer, const void *input, size_t size,
                         spry_prepared **prepared) {
    Context *const context = &optimizer->context;
    *prepared = NULL;
    start_api_run(optimizer);
    if (setjmp(context->on_failure)) {
        spry_prepared_destroy(*prepared);
        *prepared = NULL;
        return context->status;
    }
    /* A constant that turns out unused must still take a value. */
    Script script = optimizer->script;
    script.options |= OPTION_PRESERVE_SPEC_CONSTANTS;
    Settings settings = optimizer->settings;
    settings.defers_unrolling = true;
    edit_input(optimizer, &script, &settings, input, size);
    *prepared = calloc(1, sizeof **prepared);
    if (!*prepared)
        fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
    if (keep_run(optimizer, *prepared) != SPRY_OK)
        fail(context, (*prepared)->context.status, "%s", (*prepared)->context.error);
    format_output(optimizer);
    return SPRY_OK;
}

spry_status spry_specialize(spry_optimizer *optimizer, const spry_prepared *prepared,
                            const spry_spec_value *values, size_t count) {
    Context *const context = &optimizer->context;
    start_api_run(optimizer);
    if (setjmp(context->on_failure))
        return context->status;
    if (count > UINT32_MAX)
        fail(context, SPRY_INVALID_OPTION, "too many values");
    SpecValue *const given = NEW_ARRAY(context, SpecValue, count);
    for (size_t index = 0; index < count; index++)
        given[index] = (SpecValue){values[index].id, values[index].bits};
    optimizer->prepared_input = prepared->figures;
    specialize_prepared(&optimizer->editor, &prepared->module, given, (uint32_t)count);
    format_output(optimizer);
    return SPRY_OK;
}

spry_status spry_parse_spec_value(spry_optimizer *optimizer, const spry_prepared *prepared, const char *text,
                                  spry_spec_value *value) {
    start_api_run(optimizer);
    if (setjmp(optimizer->context.on_failure))
        return optimizer->context.status;
    const SpecValue parsed = parse_assignment(&optimizer->context, &prepared->module.constants, text);
    *value = (spry_spec_value){parsed.id, parsed.bits};
    return SPRY_OK;
}
