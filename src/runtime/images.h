/* From the images and samplers that are bound to what native code expects (codegen/descriptors.h). */
#ifndef SPRY_RUNTIME_IMAGES_H
#define SPRY_RUNTIME_IMAGES_H

#include "runtime/kernel.h"

/* Checks what is bound, sets `run->images`, and adds their states to the premises. */
void receive_images(Run *run, Words *premises);

/* Writes the descriptor of what is bound, whose texels are in this region. */
void write_descriptor(const KernelImage *wanted, const spry_image_binding *bound, uint32_t region,
                      uint8_t *arguments);

#endif
