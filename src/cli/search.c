/* Listing a folder takes as long as optimizing a small module, so all those of one depth are listed together.
 */
#include "cli/search.h"

#include "cli/batch.h"
#include "cli/memory.h"
#include "cli/paths.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Fewer folders do not repay a thread. */
enum { FOLDERS_PER_THREAD = 8 };

/* A module or a folder. */
typedef struct Node {
    char *path;
    const struct Node *parent; /* that of the root is the barred folder, if there is one */
    bool is_folder;
    bool is_root;
    int error;
    OsIdentity identity;
    struct Node *children;
    size_t child_count;
} Node;

typedef struct {
    Node **items;
    size_t count;
} Level;

bool has_extension(const char *name, const char *extension) {
    const char *own = strrchr(name, '.');
    while (own && *own && tolower((unsigned char)*own) == *extension)
        own++, extension++;
    return own && !*own && !*extension;
}

size_t module_extension_length(const char *name) {
    return has_extension(name, ".spv") || has_extension(name, ".spvasm") ? strlen(strrchr(name, '.')) : 0;
}

static int identify(Node *folder, const char *path) {
    OsStatus status = {0};
    const int error = os_path_status(path, &status);
    folder->identity = status.identity;
    return error;
}

static bool is_barred(const Node *folder) {
    const Node *outer = folder->is_root ? NULL : folder->parent;
    while (outer && !os_is_same_file(outer->identity, folder->identity))
        outer = outer->parent;
    return outer != NULL;
}

static void add_child(void *data, const char *name, OsKind kind) {
    Node *const folder = data;
    if (kind != OS_FOLDER && (kind != OS_REGULAR || !module_extension_length(name)))
        return;
    folder->children = with_room(folder->children, folder->child_count, sizeof(Node));
    folder->children[folder->child_count++] = (Node){JOIN(folder->path, separator_after(folder->path), name),
                                                     folder, .is_folder = kind == OS_FOLDER};
}

static int compare_nodes(const void *left, const void *right) {
    return strcmp(((const Node *)left)->path, ((const Node *)right)->path);
}

static void list_folder(Node *folder) {
    folder->error = identify(folder, folder->path);
    if (!folder->error && !is_barred(folder))
        folder->error = os_list_folder(folder->path, add_child, folder);
    if (folder->children)
        qsort(folder->children, folder->child_count, sizeof(Node), compare_nodes);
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
    Node root = {JOIN(folder), barred && identify(&outside, barred) == 0 ? &outside : NULL, .is_folder = true,
                 .is_root = true};
    Level level = {0};
    for (add_to_level(&level, &root); level.count; level = level_below(level)) {
        const size_t useful = 1 + level.count / FOLDERS_PER_THREAD;
        run_in_parallel(level.count, useful < thread_count ? useful : thread_count, list_folders, &level);
    }
    report_and_free(&root, found, data);
}
