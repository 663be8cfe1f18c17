/* Writes the C header of an object file. */
#include <ctype.h>

#include "codegen/cpu/object.h"

const char *cpu_symbol_name(Context *context, const char *name, const char *suffix) {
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

/* The keywords of C and C++; and the macros that compilers, the C library or <windows.h> define in lower
 * case, or as one short word. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return "
    "co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do "
    "double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable "
    "namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using "
    "virtual void volatile while xor xor_eq "
    "complex errno far i386 imaginary interface linux math_errhandling near noreturn small stderr stdin stdout "
    "unix BUFSIZ EDOM EILSEQ EOF ERANGE HUGE_VAL HUGE_VALF I INFINITY NAN NDEBUG NULL TRUE FALSE ";

static bool has_suffix(const char *name, const char *suffix) {
    return strlen(name) >= strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

/* Whether the name has the shape of the types and limits in <stdint.h>, or of a header's guard. */
static bool has_reserved_shape(const char *name) {
    return has_suffix(name, "_t") || has_suffix(name, "_MIN") || has_suffix(name, "_MAX") ||
           has_suffix(name, "_WIDTH") || (has_suffix(name, "_H") && strstr(name, "SPRY_OBJECT_") == name);
}

/* Prints the type and a name that no other field has. One that starts as the compiler's own names do gets a
 * prefix, and any other that is taken gets underscores at its end. */
static void start_field(Fields *fields, const char *type, const char *given) {
    const char *const name = cpu_symbol_name(fields->context, given, "");
    const bool is_compilers = name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
    Text spaced = {0};
    text_print(fields->context, &spaced, " %s%s%s ", is_compilers ? "field" : "", name,
               has_reserved_shape(name) ? "_" : "");
    while (strstr(fields->taken.items, spaced.items)) {
        LAST(spaced) = '_';
        text_print(fields->context, &spaced, " ");
    }
    text_append(fields->context, &fields->taken, spaced.items, spaced.count);
    text_print(fields->context, fields->text, "    %s%.*s;", type, (int)spaced.count - 2, spaced.items + 1);
}

static void write_binding(Fields *fields, const char *buffer_type, const KernelBinding *binding) {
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

static void write_argument(Fields *fields, const char *buffer_type, const KernelArgument *argument,
                           uint32_t index) {
    Text name = {0};
    text_print(fields->context, &name, "argument_%u", index);
    const char *const types[] = {[SPRY_ARGUMENT_VALUE] = "const void *",
                                 [SPRY_ARGUMENT_BUFFER] = buffer_type,
                                 [SPRY_ARGUMENT_LOCAL] = "size_t "};
    start_field(fields, types[argument->kind],
                argument->name && *argument->name ? argument->name : name.items);
    if (argument->kind == SPRY_ARGUMENT_VALUE)
        text_print(fields->context, fields->text, " /* points to a value of %u bytes */\n", argument->size);
    else
        text_print(fields->context, fields->text,
                   argument->kind == SPRY_ARGUMENT_LOCAL ? " /* bytes of local memory */\n" : "\n");
}

static void write_fields(Context *context, const char *name, const MirInterface *interface, Text *text) {
    Fields fields = {context, text, {0}};
    Text buffer_type = {0};
    text_print(context, &buffer_type, "%s_buffer ", name);
    text_print(context, &fields.taken, "%s%s", reserved_words, buffer_type.items);
    for (uint32_t index = 0; index < interface->signature.bindings.count; index++)
        write_binding(&fields, buffer_type.items, &interface->signature.bindings.items[index]);
    if (interface->signature.push_size) {
        start_field(&fields, "const void *", "push_constants");
        text_print(context, text, " /* %u bytes */\n", interface->signature.push_size);
    }
    for (uint32_t index = 0; index < interface->signature.arguments.count; index++)
        write_argument(&fields, buffer_type.items, &interface->signature.arguments.items[index], index);
    if (!interface->signature.bindings.count && !interface->signature.push_size &&
        !interface->signature.arguments.count)
        text_print(context, text, "    char unused;\n");
}

void cpu_write_header(Context *context, const CpuLauncher *launcher, Text *text) {
    const char *const name = cpu_symbol_name(context, launcher->name, "");
    const uint32_t *const size = launcher->interface->local_size;
    text_print(context, text,
               "/* Written by Spry. Link the object with -lm. It needs %s. */\n"
               "#ifndef SPRY_OBJECT_%s_H\n#define SPRY_OBJECT_%s_H\n\n"
               "#include <stddef.h>\n#include <stdint.h>\n\n"
               "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
               launcher->target->requirements, name, name);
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
        " * %d if a size does not fit, %d if memory ran out and %d if the processor cannot run them. */\n"
        "int %s_dispatch(const %s_arguments *arguments, uint32_t x, uint32_t y, uint32_t z);\n\n",
        name, CPU_LAUNCHED, CPU_UNFIT_ARGUMENT, CPU_NO_MEMORY, CPU_UNFIT_PROCESSOR, name, name);
    text_print(
        context, text,
        "/* Runs up to `count` of them, from number `first`, with x counting fastest. Threads may each run a\n"
        " * part at the same time. */\n"
        "int %s_dispatch_part(const %s_arguments *arguments, uint32_t x, uint32_t y, uint32_t z,\n"
        "    uint64_t first, uint64_t count);\n\n"
        "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
        name, name);
}
