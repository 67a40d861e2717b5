#include "vp-symbol-folders.h"

#include "vp-file-tree.h"
#include "vp-identity.h"

struct VpSymbolFolders {
    GStrv roots;
    GMutex lock; /* for making the next two, which then do not change */
    VpFileTree *tree;
    GHashTable *by_content; /* a GPtrArray of paths for each build id key and size key */
};

static void add_root(GStrvBuilder *roots, const char *folder)
{
    if (folder && g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
        g_strv_builder_add(roots, absolute);
    }
}

VpSymbolFolders *vp_symbol_folders_new(const char *const *given)
{
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    for (; given && *given; given++)
        add_root(roots, *given);
    add_root(roots, g_getenv("ANKI_PROFILE_SYMBOLCACHE"));
    add_root(roots, g_getenv("ANKI_PROFILE_BINARYCACHE"));
    add_root(roots, "_build/vicos/Release");
    add_root(roots, "symbol_cache");
    add_root(roots, "binary_cache");

    VpSymbolFolders *folders = g_new0(VpSymbolFolders, 1);
    folders->roots = g_strv_builder_end(roots);
    g_mutex_init(&folders->lock);
    return folders;
}

void vp_symbol_folders_free(VpSymbolFolders *folders)
{
    g_clear_pointer(&folders->by_content, g_hash_table_unref);
    g_clear_pointer(&folders->tree, vp_file_tree_free);
    g_mutex_clear(&folders->lock);
    g_strfreev(folders->roots);
    g_free(folders);
}

const char *const *vp_symbol_folders_roots(const VpSymbolFolders *folders)
{
    return (const char *const *)folders->roots;
}

static gboolean ensure_tree(VpSymbolFolders *folders, GCancellable *cancellable)
{
    if (!folders->tree)
        folders->tree = vp_file_tree_scan(vp_symbol_folders_roots(folders), cancellable);
    return folders->tree != NULL;
}

const GPtrArray *vp_symbol_folders_named(VpSymbolFolders *folders, const char *name,
                                         GCancellable *cancellable)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&folders->lock);
    return ensure_tree(folders, cancellable) ? g_hash_table_lookup(folders->tree->by_name, name)
                                             : NULL;
}

/* Most of a build tree, and not worth opening. */
static gboolean is_source_or_object(const char *path)
{
    static const char *const endings[] = {".o", ".dwo", ".d",   ".a",     ".c",    ".cc",  ".cpp",
                                          ".h", ".hpp", ".txt", ".cmake", ".json", ".png", NULL};
    const char *dot = strrchr(path, '.');
    return dot && g_strv_contains(endings, dot);
}

static char *size_key(guint64 size)
{
    return g_strdup_printf("size %" G_GUINT64_FORMAT, size);
}

static void add_to_index(GHashTable *index, char *path)
{
    g_autoptr(VpElfFile) file = is_source_or_object(path) ? NULL : vp_elf_file_open(path, NULL);
    if (!file)
        return;
    g_autofree char *key = *file->build_id ? vp_build_id_key(file->build_id) : size_key(file->size);
    GPtrArray *paths = g_hash_table_lookup(index, key);
    if (!paths) {
        paths = g_ptr_array_new();
        g_hash_table_insert(index, g_steal_pointer(&key), paths);
    }
    g_ptr_array_add(paths, path);
}

static GHashTable *index_by_content(const VpFileTree *tree, GCancellable *cancellable)
{
    g_autoptr(GHashTable) index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < tree->paths->len; i++) {
        if (g_cancellable_is_cancelled(cancellable))
            return NULL;
        add_to_index(index, tree->paths->pdata[i]);
    }
    return g_steal_pointer(&index);
}

const GPtrArray *vp_symbol_folders_like(VpSymbolFolders *folders, const VpIdentity *identity,
                                        GCancellable *cancellable)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&folders->lock);
    if (!folders->by_content && ensure_tree(folders, cancellable))
        folders->by_content = index_by_content(folders->tree, cancellable);
    g_autofree char *key = vp_identity_has_build_id(identity) ? vp_build_id_key(identity->build_id)
                                                              : size_key(identity->size);
    return folders->by_content ? g_hash_table_lookup(folders->by_content, key) : NULL;
}
