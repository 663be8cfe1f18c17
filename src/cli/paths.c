#include "cli/paths.h"

#include "cli/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

bool is_null_device(const char *path) {
    return strcmp(path, "/dev/null") == 0 || os_is_null_device(path);
}

bool is_folder(const char *path) {
    OsStatus status;
    return !is_standard_stream(path) && os_path_status(path, &status) == 0 && status.kind == OS_FOLDER;
}

const char *file_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !os_is_separator(name[-1]))
        name--;
    return name;
}

const char *separator_after(const char *folder) {
    return *file_name(folder) ? "/" : "";
}

/* Takes over `name`. */
static Place absent_place(OsIdentity folder, char *name) {
    for (char *letter = name; *letter; letter++) {
        if (os_is_separator(*letter))
            *letter = '/';
        else if (os_ignores_case())
            *letter = (char)tolower((unsigned char)*letter);
    }
    return (Place){folder, name, false, false};
}

Place place_by_name(const char *path) {
    return absent_place((OsIdentity){0}, JOIN(path));
}

static Place place_in_folder(const char *path) {
    size_t length = (size_t)(file_name(path) - path);
    char *const folder = length ? copy_string(path, length) : JOIN(".");
    OsStatus status = {0};
    while (os_path_status(folder, &status) != 0 && length) {
        folder[length - 1] = '\0';
        length = (size_t)(file_name(folder) - folder);
        memcpy(folder + length, ".", sizeof ".");
    }
    free(folder);
    return absent_place(status.identity, JOIN(path + length));
}

/* A write through a broken link creates the file that the link names. */
static Place place_behind_links(const char *path) {
    enum { MOST_LINKS = 40 }; /* they may form a circle */
    char *last = JOIN(path), *target;
    for (uint32_t count = 0; count < MOST_LINKS && os_read_link(last, &target) == 0; count++) {
        const bool is_absolute = os_is_separator(target[os_drive_length(target)]);
        char *const next =
            new_string("%.*s%s", is_absolute ? 0 : (int)(file_name(last) - last), last, target);
        free(target);
        free(last);
        last = next;
    }
    const Place place = place_in_folder(last);
    free(last);
    return place;
}

Place find_place(const char *path, OsStream stream) {
    OsStatus status = {.kind = OS_SPECIAL};
    if (is_standard_stream(path))
        os_file_status(os_standard_stream(stream), &status);
    else if (!is_null_device(path) && os_path_status(path, &status) != 0)
        return place_behind_links(path);
    Place place = {status.identity, NULL, true, status.kind == OS_SPECIAL};
    if (status.kind == OS_REGULAR && status.link_count > 1)
        os_resolve(path, &place.name);
    return place;
}

int compare_places(const Place *left, const Place *right) {
    if (left->identity.device != right->identity.device)
        return left->identity.device < right->identity.device ? -1 : 1;
    if (left->identity.number != right->identity.number)
        return left->identity.number < right->identity.number ? -1 : 1;
    return strcmp(left->name ? left->name : "", right->name ? right->name : "");
}

bool overwrites(const char *output, const char *other, OsStream stream) {
    if (stream == OS_OUTPUT && is_standard_stream(output) && is_standard_stream(other))
        return true;
    const Place written = find_place(output, OS_OUTPUT), kept = find_place(other, stream);
    const bool is_same = !written.is_device && compare_places(&written, &kept) == 0;
    free(written.name);
    free(kept.name);
    return is_same;
}
