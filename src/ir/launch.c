#include "ir/launch.h"

#include "base/text.h"

/* " 'NAME'" after `lead`, or nothing. */
static const char *quoted(Context *context, const char *lead, const char *name) {
    Text text = {0};
    if (name)
        text_print(context, &text, "%s '%.100s'", lead, name);
    return name ? text.items : "";
}

/* As `spry run` spells it. */
static const char *place_of(Context *context, const KernelBinding *binding) {
    Text text = {0};
    text_print(context, &text, "%u:%u", binding->set, binding->binding);
    if (binding->element)
        text_print(context, &text, ".%u", binding->element);
    return text.items;
}

const spry_binding *find_binding(const spry_dispatch *dispatch, const KernelBinding *wanted, size_t *cursor) {
    for (size_t left = dispatch->binding_count; left; left--) {
        const spry_binding *const bound = &dispatch->bindings[*cursor];
        *cursor = *cursor + 1 < dispatch->binding_count ? *cursor + 1 : 0;
        if (bound->set == wanted->set && bound->binding == wanted->binding &&
            bound->element == wanted->element)
            return bound;
    }
    return NULL;
}

spry_memory bound_memory(Context *context, const spry_dispatch *dispatch, const KernelBinding *wanted,
                         size_t *cursor) {
    const spry_binding *const bound = find_binding(dispatch, wanted, cursor);
    if (!bound && wanted->is_optional)
        return (spry_memory){0};
    if (!bound || (!bound->memory.bytes && bound->memory.size))
        fail(context, SPRY_INVALID_OPTION, "variable%s: no buffer is bound at %s",
             quoted(context, "", wanted->name), place_of(context, wanted));
    if (bound->memory.size < wanted->least_size && !dispatch->takes_short_buffers)
        fail(context, SPRY_INVALID_OPTION, "variable%s: it needs %u bytes, and was given %zu at %s",
             quoted(context, "", wanted->name), wanted->least_size, bound->memory.size,
             place_of(context, wanted));
    return bound->memory;
}

static bool is_given(spry_argument argument) {
    return argument.kind == SPRY_ARGUMENT_LOCAL ||
           ((argument.kind == SPRY_ARGUMENT_VALUE || argument.kind == SPRY_ARGUMENT_BUFFER) &&
            (argument.memory.bytes || !argument.memory.size));
}

spry_memory given_argument(Context *context, const spry_dispatch *dispatch, uint32_t index,
                           const KernelArgument *wanted) {
    static const char *const kinds[] = {"nothing", "a value", "a buffer", "local memory"};
    const spry_argument given = index < dispatch->argument_count && is_given(dispatch->arguments[index])
                                    ? dispatch->arguments[index]
                                    : (spry_argument){0};
    if (!given.kind || given.kind != wanted->kind)
        fail(context, SPRY_INVALID_OPTION, "argument %u%s: it needs %s, and was given %s", index,
             quoted(context, ",", wanted->name), kinds[wanted->kind], kinds[given.kind]);
    if (given.kind == SPRY_ARGUMENT_VALUE && given.memory.size != wanted->size)
        fail(context, SPRY_INVALID_OPTION, "argument %u%s: it needs %u bytes, and was given %zu", index,
             quoted(context, ",", wanted->name), wanted->size, given.memory.size);
    return given.memory;
}

const void *pushed_constants(Context *context, const spry_dispatch *dispatch, uint32_t size) {
    if (dispatch->push_size < size)
        fail(context, SPRY_INVALID_OPTION, "push constants: they need %u bytes, and were given %zu", size,
             dispatch->push_size);
    return dispatch->push_constants;
}

uint32_t count_arguments(Context *context, const spry_dispatch *dispatch, uint32_t most) {
    size_t count = dispatch->argument_count;
    while (count && dispatch->arguments[count - 1].kind == SPRY_ARGUMENT_MISSING)
        count--;
    if (count > most)
        fail(context, SPRY_INVALID_OPTION, "argument %zu: the entry point takes only %u", count - 1, most);
    return (uint32_t)count;
}
