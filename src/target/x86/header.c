/* Writes the C header of an object file. */
#include <ctype.h>

#include "target/x86/object.h"

const char *x86_symbol_name(Context *context, const char *name, const char *suffix) {
    Text text = {0};
    text_print(context, &text, "%s%s%s", isdigit((unsigned char)*name) ? "_" : "", name, suffix);
    for (char *letter = text.items; *letter; letter++)
        if (!isalnum((unsigned char)*letter) || (unsigned char)*letter > 'z')
            *letter = '_';
    return text.items;
}

typedef struct {
    Context *context;
    Text *text;
    Text taken; /* names that a field may not have, each between spaces */
} Fields;

static const char keywords[] =
    " alignas alignof and asm auto bool break case catch char class const constexpr continue default delete do "
    "double else enum explicit export extern false float for friend goto if inline int long mutable namespace new "
    "not nullptr operator or private protected public register restrict return short signed size_t sizeof static "
    "struct switch template this throw true try typedef typename typeof union unsigned using virtual void "
    "volatile while xor ";

/* Prints the type and a name that no other field has. */
static void start_field(Fields *fields, const char *type, const char *name) {
    Text spaced = {0};
    text_print(fields->context, &spaced, " %s ", x86_symbol_name(fields->context, name, ""));
    while (strstr(fields->taken.items, spaced.items)) {
        LAST(spaced) = '_';
        text_print(fields->context, &spaced, " ");
    }
    text_append(fields->context, &fields->taken, spaced.items, spaced.count);
    text_print(fields->context, fields->text, "    %s%.*s;", type, (int)spaced.count - 2, spaced.items + 1);
}

static void write_binding(Fields *fields, const char *buffer_type, const MirBinding *binding) {
    Text name = {0};
    if (binding->name && *binding->name)
        text_print(fields->context, &name, "%s", binding->name);
    else
        text_print(fields->context, &name, "binding_%u_%u", binding->set, binding->binding);
    if (binding->element)
        text_print(fields->context, &name, "_%u", binding->element);
    start_field(fields, buffer_type, name.items);
    text_print(fields->context, fields->text, " /* set %u, binding %u; at least %u bytes */\n", binding->set,
               binding->binding, binding->least_size);
}

static void write_argument(Fields *fields, const char *buffer_type, const MirArgument *argument,
                           uint32_t index) {
    Text name = {0};
    text_print(fields->context, &name, "argument_%u", index);
    const char *const types[] = {[MIR_ARGUMENT_VALUE] = "const void *",
                                 [MIR_ARGUMENT_BUFFER] = buffer_type,
                                 [MIR_ARGUMENT_LOCAL] = "size_t "};
    start_field(fields, types[argument->kind],
                argument->name && *argument->name ? argument->name : name.items);
    if (argument->kind == MIR_ARGUMENT_VALUE)
        text_print(fields->context, fields->text, " /* points to a value of %u bytes */\n", argument->size);
    else
        text_print(fields->context, fields->text,
                   argument->kind == MIR_ARGUMENT_LOCAL ? " /* bytes of local memory */\n" : "\n");
}

static void write_fields(Context *context, const char *name, const MirInterface *interface, Text *text) {
    Fields fields = {context, text, {0}};
    Text buffer_type = {0};
    text_print(context, &fields.taken, "%s", keywords);
    text_print(context, &buffer_type, "%s_buffer ", name);
    for (uint32_t index = 0; index < interface->bindings.count; index++)
        write_binding(&fields, buffer_type.items, &interface->bindings.items[index]);
    if (interface->push_size) {
        start_field(&fields, "const void *", "push_constants");
        text_print(context, text, " /* %u bytes */\n", interface->push_size);
    }
    for (uint32_t index = 0; index < interface->arguments.count; index++)
        write_argument(&fields, buffer_type.items, &interface->arguments.items[index], index);
    if (!interface->bindings.count && !interface->push_size && !interface->arguments.count)
        text_print(context, text, "    char unused;\n");
}

void x86_write_header(Context *context, const X86Launcher *launcher, Text *text) {
    const char *const name = x86_symbol_name(context, launcher->name, "");
    const uint32_t *const size = launcher->interface->local_size;
    text_print(context, text,
               "/* Written by Spry. Link the object with -lm. It needs AVX2, FMA, F16C, BMI1 and BMI2. */\n"
               "#ifndef SPRY_OBJECT_%s_H\n#define SPRY_OBJECT_%s_H\n\n"
               "#include <stddef.h>\n#include <stdint.h>\n\n"
               "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
               name, name);
    text_print(context, text,
               "enum { %s_local_size_x = %u, %s_local_size_y = %u, %s_local_size_z = %u };\n\n", name,
               size[0], name, size[1], name, size[2]);
    text_print(context, text,
               "typedef struct {\n    void *bytes;\n    size_t size; /* under 2 GiB */\n} %s_buffer;\n\n"
               "typedef struct {\n",
               name);
    write_fields(context, name, launcher->interface, text);
    text_print(
        context, text,
        "} %s_arguments;\n\n"
        "/* Runs x * y * z workgroups on this thread. Returns %d when they are done; or, before any has run,\n"
        " * %d if a size does not fit and %d if memory ran out. */\n"
        "int %s_dispatch(const %s_arguments *arguments, uint32_t x, uint32_t y, uint32_t z);\n\n",
        name, X86_LAUNCHED, X86_UNFIT_ARGUMENT, X86_NO_MEMORY, name, name);
    text_print(
        context, text,
        "/* Runs up to `count` of them, from number `first`, with x counting fastest. Threads may each run a\n"
        " * part at the same time. */\n"
        "int %s_dispatch_part(const %s_arguments *arguments, uint32_t x, uint32_t y, uint32_t z,\n"
        "    uint64_t first, uint64_t count);\n\n"
        "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
        name, name);
}
