/* Listing a folder takes as long as optimizing a small module, so all those of one depth are listed together.
 */
#include "cli/search.h"

#include "cli/batch.h"
#include "cli/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Fewer folders do not repay a thread. */
enum { FOLDERS_PER_THREAD = 8 };

/* A module or a folder. */
typedef struct Node {
    char *path;
    const struct Node *parent; /* that of the root is the barred folder, if there is one */
    bool is_folder;
    bool is_root;
    int error;
    dev_t device;
    ino_t inode;
    struct Node *children;
    size_t child_count;
} Node;

typedef struct {
    Node **items;
    size_t count;
} Level;

size_t module_extension_length(const char *name) {
    return ends_with(name, ".spv") || ends_with(name, ".spvasm") ? strlen(strrchr(name, '.')) : 0;
}

const char *separator_after(const char *folder) {
    return ends_with(folder, "/") ? "" : "/";
}

/* DT_DIR, DT_REG or another, after following links. A broken link is a file that will fail to open. */
static int kind_of(const struct dirent *entry, const char *path) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type;
    struct stat status;
    return stat(path, &status) == 0 ? (int)IFTODT(status.st_mode) : DT_REG;
}

static bool identify(Node *folder, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    folder->device = status.st_dev;
    folder->inode = status.st_ino;
    return true;
}

static bool is_barred(const Node *folder) {
    const Node *outer = folder->is_root ? NULL : folder->parent;
    while (outer && (outer->device != folder->device || outer->inode != folder->inode))
        outer = outer->parent;
    return outer != NULL;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_entries(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

static void list_folder(Node *folder) {
    const bool exists = identify(folder, folder->path);
    if (exists && is_barred(folder))
        return;
    struct dirent **entries;
    const int count = exists ? scandir(folder->path, &entries, is_child, compare_entries) : -1;
    if (count < 0) {
        folder->error = errno;
        return;
    }
    folder->children = or_exit(calloc((size_t)count + 1, sizeof(Node)));
    for (int index = 0; index < count; index++) {
        char *const path = JOIN(folder->path, separator_after(folder->path), entries[index]->d_name);
        const int kind = kind_of(entries[index], path);
        if (kind == DT_DIR || (kind == DT_REG && module_extension_length(path)))
            folder->children[folder->child_count++] = (Node){path, folder, .is_folder = kind == DT_DIR};
        else
            free(path);
        free(entries[index]);
    }
    free(entries);
}

static void list_folders(void *level, size_t thread, size_t first, size_t count) {
    (void)thread;
    for (size_t index = first; index < first + count; index++)
        list_folder(((const Level *)level)->items[index]);
}

static void add_to_level(Level *level, Node *folder) {
    level->items = with_room(level->items, level->count, sizeof(Node *));
    level->items[level->count++] = folder;
}

static Level level_below(Level level) {
    Level below = {0};
    for (size_t index = 0; index < level.count; index++)
        for (size_t child = 0; child < level.items[index]->child_count; child++)
            if (level.items[index]->children[child].is_folder)
                add_to_level(&below, &level.items[index]->children[child]);
    free(level.items);
    return below;
}

static void report_and_free(const Node *node, Found *found, void *data) {
    if (!node->is_folder || node->error)
        found(data, node->path, node->error);
    for (size_t index = 0; index < node->child_count; index++)
        report_and_free(&node->children[index], found, data);
    free(node->children);
    free(node->path);
}

void search_folder(const char *folder, const char *barred, size_t thread_count, Found *found, void *data) {
    Node outside = {0};
    Node root = {JOIN(folder), barred && identify(&outside, barred) ? &outside : NULL, .is_folder = true,
                 .is_root = true};
    Level level = {0};
    for (add_to_level(&level, &root); level.count; level = level_below(level)) {
        const size_t useful = 1 + level.count / FOLDERS_PER_THREAD;
        run_in_parallel(level.count, useful < thread_count ? useful : thread_count, list_folders, &level);
    }
    report_and_free(&root, found, data);
}
