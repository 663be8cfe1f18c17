/* The steps of legalization that concern images alone, in their order. */
#ifndef SPRY_LEGALIZE_IMAGES_H
#define SPRY_LEGALIZE_IMAGES_H

#include "edit/editor.h"

/* Makes each texel pointer into a local load that local, which can then be promoted. */
void load_texel_images(Module *module);

/* Takes out the casts, and makes ConstOffset of each Offset that has become a constant. */
ModuleEdit finish_images;

#endif
