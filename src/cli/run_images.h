/* The images of `spry run`: the words that describe them, and their files. */
#ifndef SPRY_CLI_RUN_IMAGES_H
#define SPRY_CLI_RUN_IMAGES_H

#include "cli/run_options.h"

/* Each takes in one word of `--view` or `--sampler`, or returns false. */
bool parse_view_word(const char *word, spry_image *image);
bool parse_sampler_word(const char *word, spry_sampler *sampler);

/* Gives each image its format, its size and its memory, and turns the file that was read into its texels.
 * These two print the reason and return false if they fail. */
bool prepare_images(const spry_program *program, const RunOptions *options);

/* Writes an image to its OUT file. */
bool write_image(const Input *input);

#endif
