/* Runs the assembler, the disassembler or the graph writer alone, from standard input to standard output.
 *
 * Usage: assemble binary|text|graph [TARGET_ENV] */
#include <stdio.h>

#include "spirv/assembly.h"

static void convert(Context *context, const char *form, uint32_t version) {
    Text input = {0};
    char buffer[4096];
    while (!feof(stdin) && !ferror(stdin))
        text_append(context, &input, buffer, fread(buffer, 1, sizeof buffer, stdin));
    const Words words = load_binary(context, input.items, input.count, version).words;
    Text output = {0};
    if (strcmp(form, "text") == 0)
        disassemble(context, words.items, words.count, &output);
    else if (strcmp(form, "graph") == 0)
        draw_control_flow(context, words.items, words.count, &output);
    else
        text_append(context, &output, (const char *)words.items, words.count * sizeof *words.items);
    fwrite(output.items, 1, output.count, stdout);
}

int main(int argc, char **argv) {
    if (argc < 2 || (argc > 2 && !target_env_version(argv[2]))) {
        fputs("usage: assemble binary|text|graph [TARGET_ENV]\n", stderr);
        return 2;
    }
    static Context context;
    if (setjmp(context.on_failure))
        fprintf(stderr, "%s\n", context.error);
    else
        convert(&context, argv[1], argc > 2 ? target_env_version(argv[2]) : 0);
    context_free(&context);
    return context.status != SPRY_OK;
}
