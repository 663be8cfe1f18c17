/* Using libspry: runs a compute shader on all cores, and writes the picture that it draws as a PPM file.
 *
 *     cc -Iinclude examples/render.c build/libspry.a -lm -pthread -o render
 *     ./render examples/rings.comp.spvasm rings.ppm */
#include <spry/spry.h>
#include <stdio.h>

enum { WIDTH = 640, HEIGHT = 360, TILE = 8 /* the shader's local size */, LARGEST_MODULE = 1 << 20 };

static uint8_t pixels[HEIGHT * WIDTH][4];

static bool draw(const char *module, size_t module_size) {
    const uint32_t size[] = {WIDTH, HEIGHT};
    uint32_t set;
    uint32_t binding;
    spry_program *const program = spry_program_create();
    if (!program)
        return false;
    const bool failed = spry_program_compile(program, SPRY_ENGINE_NATIVE, module, module_size, NULL) ||
                        spry_program_find_buffer(program, "picture", &set, &binding) ||
                        spry_program_bind_buffer(program, set, binding, 0, pixels, sizeof pixels) ||
                        spry_program_set_push_constants(program, size, sizeof size) ||
                        spry_program_dispatch(program, WIDTH / TILE, HEIGHT / TILE, 1);
    fputs(spry_program_log(program), stderr);
    if (failed)
        fprintf(stderr, "%s\n", spry_program_error(program));
    spry_program_destroy(program);
    return !failed;
}

static bool write_picture(const char *path) {
    FILE *const file = fopen(path, "wb");
    if (file) {
        fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            fwrite(pixels[pixel], 1, 3, file);
        if (fclose(file) == 0)
            return true;
    }
    perror(path);
    return false;
}

int main(int argument_count, char **arguments) {
    static char module[LARGEST_MODULE];
    if (argument_count != 3) {
        fputs("usage: render MODULE OUT.ppm\n", stderr);
        return 2;
    }
    FILE *const file = fopen(arguments[1], "rb");
    if (!file) {
        perror(arguments[1]);
        return 1;
    }
    const size_t size = fread(module, 1, sizeof module, file);
    fclose(file);
    return draw(module, size) && write_picture(arguments[2]) ? 0 : 1;
}
