#include "cli/run_images.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/pictures.h"
#include "cli/run_program.h"

/* ---- Words ---- */

/* Up to `most` positive numbers with an x between them. */
static bool parse_sizes(const char *text, uint32_t *const *sizes, uint32_t most) {
    for (uint32_t index = 0; index < most && isdigit((unsigned char)*text); index++) {
        char *end;
        const unsigned long long size = strtoull(text, &end, 10);
        *sizes[index] = (uint32_t)size;
        if (!size || size > UINT32_MAX || *end != 'x')
            return size && size <= UINT32_MAX && !*end;
        text = end + 1;
    }
    return false;
}

bool parse_view_word(const char *word, spry_image *image) {
    const char *const equals = strchr(word, '=');
    uint32_t *const count = starts_with(word, "layers=")   ? &image->layers
                            : starts_with(word, "levels=") ? &image->level_count
                                                           : NULL;
    if (equals)
        return count && parse_sizes(equals + 1, &count, 1);
    if (isdigit((unsigned char)*word))
        return parse_sizes(word, (uint32_t *[]){&image->width, &image->height, &image->depth}, 3);
    image->format = spry_format_named(word);
    return image->format && !image->format->plane_count;
}

/* The word's place in a list that ends with NULL, or else -1. */
static int place_among(const char *word, const char *const *words) {
    for (int place = 0; words[place]; place++)
        if (strcmp(word, words[place]) == 0)
            return place;
    return -1;
}

bool parse_sampler_word(const char *word, spry_sampler *sampler) {
    static const char *const filters[] = {"nearest", "linear", NULL};
    static const char *const modes[] = {"repeat", "mirror", "clamp", "border", "mirror-once", NULL};
    static const char *const borders[] = {"transparent", "black", "white", NULL};
    static const char *const comparisons[] = {
        "never",  "less", "equal", "less-or-equal", "greater", "not-equal", "greater-or-equal",
        "always", NULL};
    if (place_among(word, filters) >= 0)
        sampler->magnify = sampler->minify = sampler->between_levels = place_among(word, filters);
    else if (place_among(word, modes) >= 0)
        sampler->address[0] = sampler->address[1] = sampler->address[2] = place_among(word, modes);
    else if (place_among(word, borders) >= 0)
        sampler->border = place_among(word, borders);
    else if (place_among(word, comparisons) >= 0)
        sampler->comparison = place_among(word, comparisons);
    else if (strcmp(word, "unnormalized") == 0)
        sampler->unnormalized = true;
    else
        return false;
    return true;
}

/* ---- Between pictures and texels ---- */

static bool is_of_integers(const spry_texel_format *format) {
    return format->numeric == SPRY_NUMERIC_UINT || format->numeric == SPRY_NUMERIC_SINT;
}

/* A picture's numbers are as sRGB encodes them already. */
static spry_texel_format without_transfer(const spry_texel_format *format) {
    spry_texel_format plain = *format;
    plain.numeric = plain.numeric == SPRY_NUMERIC_SRGB ? SPRY_NUMERIC_UNORM : plain.numeric;
    return plain;
}

static uint32_t largest_sample(const Picture *picture) {
    return picture->bytes == 1 ? UINT8_MAX : UINT16_MAX;
}

static void picture_to_texels(const Picture *picture, const spry_texel_format *format, char *texel) {
    const spry_texel_format plain = without_transfer(format);
    const uint8_t *sample = picture->samples;
    for (size_t left = (size_t)picture->width * picture->height; left; left--, texel += format->bytes) {
        spry_color color;
        for (uint32_t channel = 0; channel < 4; channel++, sample += picture->bytes) {
            color.words[channel] = picture->bytes == 1 ? sample[0] : (uint32_t)sample[0] << 8 | sample[1];
            if (!is_of_integers(format))
                color.floats[channel] = (float)color.words[channel] / (float)largest_sample(picture);
            else if (format->channels[channel].bits < 8 * picture->bytes &&
                     color.words[channel] >> format->channels[channel].bits)
                color.words[channel] = (1U << format->channels[channel].bits) - 1;
        }
        spry_pack_texel(&plain, &color, texel);
    }
}

static uint32_t slices_of(const spry_image *image) {
    return (image->depth ? image->depth : 1) * (image->layers ? image->layers : 1);
}

static Picture texels_to_picture(const spry_image *image) {
    const spry_texel_format plain = without_transfer(image->format);
    Picture picture = {image->width, image->height * slices_of(image),
                       plain.channels[3].bits   ? 4
                       : plain.channels[1].bits ? 3
                                                : 1,
                       plain.channels[0].bits > 8 ? 2 : 1, NULL};
    const size_t count = (size_t)picture.width * picture.height;
    const double largest = largest_sample(&picture);
    uint8_t *sample = picture.samples = or_exit(calloc(count, (size_t)picture.channels * picture.bytes));
    for (size_t index = 0; index < count; index++) {
        spry_color color;
        spry_unpack_texel(&plain, (const char *)image->memory.bytes + index * plain.bytes, &color);
        for (uint32_t channel = 0; channel < picture.channels; channel++) {
            const double value = plain.numeric == SPRY_NUMERIC_UINT   ? (double)color.words[channel]
                                 : plain.numeric == SPRY_NUMERIC_SINT ? (double)color.integers[channel]
                                                                      : color.floats[channel] * largest;
            const long number = lround(fmin(fmax(value, 0), largest));
            for (uint32_t byte = picture.bytes; byte--;)
                *sample++ = (uint8_t)(number >> 8 * byte);
        }
    }
    return picture;
}

/* ---- Files ---- */

/* Always returns false. */
static bool refuse(const Input *input, const char *cause) {
    print_message("spry: image %u:%u: %s", (unsigned)input->numbers[0], (unsigned)input->numbers[1], cause);
    return false;
}

/* In either case. `path` may be NULL. */
static bool has_ending(const char *path, const char *ending) {
    const size_t length = path ? strlen(path) : 0, count = strlen(ending);
    for (size_t index = 0; index < count; index++)
        if (length < count || tolower((unsigned char)path[length - count + index]) != ending[index])
            return false;
    return true;
}

static bool names_picture(const char *path) {
    return has_ending(path, ".png");
}

/* Such a file would pass for raw texels, and one that is written would not open. */
static bool refuse_other_picture(const char *path) {
    static const char *const endings[] = {".avif", ".bmp", ".dds", ".exr",  ".gif",  ".hdr", ".heic",
                                          ".jpeg", ".jpg", ".jxl", ".ktx",  ".ktx2", ".pfm", ".pgm",
                                          ".ppm",  ".tga", ".tif", ".tiff", ".webp"};
    for (size_t index = 0; index < sizeof endings / sizeof *endings; index++)
        if (has_ending(path, endings[index])) {
            print_message("spry: %s: an image is a PNG file or raw texels, and not a %s file", path,
                          endings[index]);
            return true;
        }
    return false;
}

static bool holds_picture(const Input *input) {
    static const char signature[] = "\x89PNG\r\n\x1a\n";
    return names_picture(input->in) || (input->original.size >= sizeof signature - 1 &&
                                        memcmp(input->original.bytes, signature, sizeof signature - 1) == 0);
}

/* Settles what `--view` left open. `picture` has no samples unless the file is one. */
static bool settle_size(Input *input, const Picture *picture, const spry_image *model) {
    spry_image *const image = &input->image;
    if (!image->width && picture->samples) {
        image->width = picture->width;
        image->height = picture->height / (slices_of(image) ? slices_of(image) : 1);
    } else if (!image->width && input->in) {
        image->width = (uint32_t)(input->original.size / image->format->bytes);
    } else if (!image->width && model) {
        image->width = model->width;
        image->height = model->height;
    }
    image->height = image->height ? image->height : 1;
    image->memory.size = spry_image_lay_out(image);
    if (!image->width)
        return refuse(input, "it has no size; give one with --view");
    if (!image->memory.size || image->memory.size > INT32_MAX)
        return refuse(input, "it is too large");
    if ((picture->samples || names_picture(input->out)) &&
        (image->level_count > 1 || image->format->block > 1))
        return refuse(input, "a PNG holds neither levels nor compressed blocks");
    if (picture->samples &&
        (picture->width != image->width || picture->height != image->height * slices_of(image)))
        return refuse(input, "its PNG is not as large as its layers, one below the other");
    if (!picture->samples && input->in && input->original.size != image->memory.size) {
        print_message("spry: %s: it has %zu bytes, and its image of %s takes %zu", input->in,
                      input->original.size, image->format->name, image->memory.size);
        return false;
    }
    return true;
}

static bool prepare_image(const spry_program *program, Input *input, const Picture *picture,
                          const spry_image *model) {
    spry_image *const image = &input->image;
    if (!image->format)
        image->format =
            spry_program_image_format(program, (uint32_t)input->numbers[0], (uint32_t)input->numbers[1]);
    if (!image->format)
        image->format = spry_format_named(picture->bytes == 2 ? "rgba16" : "rgba8");
    if (!settle_size(input, picture, model))
        return false;
    const size_t size = image->memory.size;
    if (picture->samples || !input->in) {
        free(input->original.bytes);
        input->original = (Buffer){or_exit(calloc(size, 1)), size, size};
    }
    if (picture->samples)
        picture_to_texels(picture, image->format, input->original.bytes);
    input->memory = (Buffer){or_exit(realloc(input->memory.bytes, size)), size, size};
    image->memory.bytes = input->memory.bytes;
    return true;
}

static bool load_image(const spry_program *program, Input *input, const spry_image *model) {
    if ((!holds_picture(input) && refuse_other_picture(input->in)) || refuse_other_picture(input->out))
        return false;
    Picture picture = {0};
    const bool worked = (!holds_picture(input) || decode_picture(input->in, input->original, &picture)) &&
                        prepare_image(program, input, &picture, model);
    free(picture.samples);
    return worked;
}

/* Those with a file come first, since the first of them gives its size to those without. */
bool prepare_images(const spry_program *program, const RunOptions *options) {
    const spry_image *model = NULL;
    for (uint32_t round = 0; round < 2; round++)
        for (size_t index = 0; index < options->input_count; index++) {
            Input *const input = &options->inputs[index];
            if (input->kind != INPUT_IMAGE || !input->has_image || (input->in != NULL) != (round == 0))
                continue;
            if (!load_image(program, input, model))
                return false;
            model = model ? model : &input->image;
        }
    return true;
}

bool write_image(const Input *input) {
    if (!names_picture(input->out))
        return file_worked(input->out, "write",
                           write_file(input->out, input->memory.bytes, input->memory.size));
    const Picture picture = texels_to_picture(&input->image);
    Buffer file = {0};
    const bool worked = encode_picture(input->out, &picture, &file) &&
                        file_worked(input->out, "write", write_file(input->out, file.bytes, file.size));
    free(picture.samples);
    free(file.bytes);
    return worked;
}
