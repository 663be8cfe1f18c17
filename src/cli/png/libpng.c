/* PNG files through libpng, whose simpler interface would change the numbers. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/pictures.h"

static void complain(png_structp png, const char *cause) {
    print_message("spry: %s: bad PNG: %s", (const char *)png_get_error_ptr(png), cause);
    png_longjmp(png, 1);
}

static void ignore(png_structp png, const char *warning) {
    (void)png;
    (void)warning;
}

static void take_bytes(png_structp png, png_bytep bytes, size_t size) {
    Buffer *const rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it ends early");
    memcpy(bytes, rest->bytes, size);
    rest->bytes += size;
    rest->size -= size;
}

static void append_bytes(png_structp png, png_bytep bytes, size_t size) {
    Buffer *const file = png_get_io_ptr(png);
    if (file->size + size > file->capacity) {
        file->capacity = 2 * (file->size + size);
        file->bytes = or_exit(realloc(file->bytes, file->capacity));
    }
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static size_t row_size(const Picture *picture) {
    return (size_t)picture->width * picture->channels * picture->bytes;
}

static bool read_rows(png_structp png, png_infop info, Picture *picture) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_info(png, info);
    *picture = (Picture){png_get_image_width(png, info), png_get_image_height(png, info), 4,
                         png_get_bit_depth(png, info) > 8 ? 2 : 1, NULL};
    if ((uint64_t)row_size(picture) * picture->height > INT32_MAX)
        png_error(png, "it would take 2 GiB or more");
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture->samples = or_exit(calloc(picture->height, row_size(picture)));
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t row = 0; row < picture->height; row++)
            png_read_row(png, picture->samples + row * row_size(picture), NULL);
    return true;
}

bool decode_picture(const char *path, Buffer file, Picture *picture) {
    png_structp png = or_exit(png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)path, complain, ignore));
    png_infop info = or_exit(png_create_info_struct(png));
    png_set_read_fn(png, &file, take_bytes);
    const bool worked = read_rows(png, info, picture);
    png_destroy_read_struct(&png, &info, NULL);
    return worked;
}

static bool write_rows(png_structp png, png_infop info, const Picture *picture) {
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_IHDR(png, info, picture->width, picture->height, 8 * (int)picture->bytes,
                 kinds[picture->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (uint32_t row = 0; row < picture->height; row++)
        png_write_row(png, picture->samples + row * row_size(picture));
    png_write_end(png, NULL);
    return true;
}

bool encode_picture(const char *path, const Picture *picture, Buffer *file) {
    png_structp png = or_exit(png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)path, complain, ignore));
    png_infop info = or_exit(png_create_info_struct(png));
    png_set_write_fn(png, file, append_bytes, flush_nothing);
    const bool worked = write_rows(png, info, picture);
    png_destroy_write_struct(&png, &info);
    return worked;
}
