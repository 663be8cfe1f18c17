/* The parts of a path, and which file it stands for. */
#ifndef SPRY_CLI_PATHS_H
#define SPRY_CLI_PATHS_H

#include "base/os.h"

/* Whether `path` is "-", which stands for standard input or output. */
bool is_standard_stream(const char *path);

/* Whether it is "/dev/null", on any system, or the system's own name for that. */
bool is_null_device(const char *path);

/* Whether `path` names an existing folder. */
bool is_folder(const char *path);

/* What follows the last separator. */
const char *file_name(const char *path);

/* "/", unless the folder's path ends in a separator. */
const char *separator_after(const char *folder);

/* Where a file is, or would be created. All spellings and symbolic links give equal places. Hard links do
 * not, since a file is replaced by name. */
typedef struct {
    OsIdentity identity; /* of the file, or else of the nearest folder above it that exists */
    char *name;          /* NULL if the identity says it all; the owner frees it */
    bool exists;
    bool is_device; /* or a pipe, where nothing is lost to a second writer */
} Place;

/* "-" stands for `stream`. */
Place find_place(const char *path, OsStream stream);

/* Without asking the system, for paths under one folder that does not exist. */
Place place_by_name(const char *path);

/* Orders places, as strcmp does strings. */
int compare_places(const Place *left, const Place *right);

/* Whether to write `output` would destroy `other`, for which "-" stands for `stream`. */
bool overwrites(const char *output, const char *other, OsStream stream);

#endif
