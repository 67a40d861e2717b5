/* The regular files under some folders, by name. Links are followed, each folder once. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GPtrArray *paths;    /* by folder, nearer the top first, then by name */
    GHashTable *by_name; /* a GPtrArray of those paths for each last part */
} VpFileTree;

/* NULL if cancelled. */
VpFileTree *vp_file_tree_scan(const char *const *folders, GCancellable *cancellable);
void vp_file_tree_free(VpFileTree *tree);

/* Whether a regular file starts with these bytes. */
gboolean vp_file_starts_with(const char *path, const char *start);
