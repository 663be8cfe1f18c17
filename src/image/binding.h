/* The images and samplers of a dispatch, checked against a signature. */
#ifndef SPRY_IMAGE_BINDING_H
#define SPRY_IMAGE_BINDING_H

#include "ir/launch.h"

/* What is bound there, or NULL. The cursor is as for `find_binding`. */
const spry_image_binding *find_image(const spry_dispatch *dispatch, const KernelImage *wanted,
                                     size_t *cursor);

/* What the code gets: an image whose texels are all in its memory and not compressed, or NULL for an empty
 * one; and a sampler, or NULL if it wants none or an optional one is missing. Fails with SPRY_INVALID_OPTION
 * at what is missing or does not fit. But an element of an array may be meant for another variable, and is
 * then empty. */
spry_image_binding bound_image(Context *context, const spry_dispatch *dispatch, const KernelImage *wanted,
                               size_t *cursor);

#endif
