/* For a build without libpng. */
#include "cli/messages.h"
#include "cli/pictures.h"

static bool refuse(const char *path) {
    print_message("spry: %s: this spry was built without libpng, and takes only raw texels", path);
    return false;
}

bool decode_picture(const char *path, Buffer file, Picture *picture) {
    (void)file;
    (void)picture;
    return refuse(path);
}

bool encode_picture(const char *path, const Picture *picture, Buffer *file) {
    (void)picture;
    (void)file;
    return refuse(path);
}
