/* probe_spry interp|native CASE... runs cases through the API. Without arguments it lists the formats. */
#include <stdio.h>
#include <string.h>

#include "cases.h"
#include "spry/spry.h"

static spry_program *program;
static spry_engine engine;

static bool run(const Case *given) {
    const Header *const header = &given->header;
    spry_image image = {spry_format_numbered(header->format),
                        {given->texels, header->texels_size},
                        header->size[0],
                        header->size[1],
                        header->size[2],
                        header->layers,
                        header->samples,
                        .level_count = header->levels};
    spry_sampler sampler = {
        header->magnify,        header->minify,
        header->between_levels, {header->address[0], header->address[1], header->address[2]},
        header->border,         header->comparison,
        header->unnormalized,   header->lod_bias,
        header->min_lod,        header->max_lod};
    for (int channel = 0; channel < 4; channel++)
        image.swizzle[channel] = header->swizzle[channel];
    insist(spry_image_lay_out(&image) == header->texels_size, "the image has another size");
    const bool failed = spry_program_compile(program, engine, given->module, header->module_size, NULL) ||
                        spry_program_bind_image(program, &(spry_image_binding){0, 0, 0, &image, &sampler}) ||
                        spry_program_bind_buffer(program, 0, 1, 0, given->queries, header->queries_size) ||
                        spry_program_bind_buffer(program, 0, 2, 0, given->results, header->results_size) ||
                        spry_program_dispatch(program, header->groups, 1, 1);
    insist(!failed, spry_program_error(program));
    insist(!strstr(spry_program_log(program), "undefined"), spry_program_log(program));
    return true;
}

static void list_formats(void) {
    const spry_texel_format *format;
    for (size_t index = 0; (format = spry_format_at(index)); index++) {
        printf("%s %u %u %u %u %u", format->name, format->number, format->features, format->bytes,
               format->block, format->numeric);
        for (int channel = 0; channel < 4; channel++)
            printf(" %u %u", format->channels[channel].first_bit, format->channels[channel].bits);
        puts("");
    }
}

int main(int count, char **arguments) {
    if (count < 2) {
        list_formats();
        return 0;
    }
    engine = strcmp(arguments[1], "interp") == 0 ? SPRY_ENGINE_INTERPRETER : SPRY_ENGINE_NATIVE;
    program = spry_program_create();
    insist(program && !spry_program_set_options(program, (const char *[]){"--verify"}, 1), "no program");
    run_cases(arguments[1], count - 2, arguments + 2, run);
    spry_program_destroy(program);
    return 0;
}
