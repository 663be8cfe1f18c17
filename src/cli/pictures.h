/* PNG files. Their numbers are taken and given as they are, whatever the file says of gamma. */
#ifndef SPRY_CLI_PICTURES_H
#define SPRY_CLI_PICTURES_H

#include "cli/files.h"

typedef struct {
    uint32_t width, height;
    uint32_t channels; /* grey, with alpha, RGB or RGBA */
    uint32_t bytes;    /* of a sample: 1, or 2 with the high one first */
    uint8_t *samples;  /* by rows; the owner frees them */
} Picture;

/* Each prints the reason, after the path, and returns false if it fails. Decoding gives RGBA. */
bool decode_picture(const char *path, Buffer file, Picture *picture);
bool encode_picture(const char *path, const Picture *picture, Buffer *file);

#endif
