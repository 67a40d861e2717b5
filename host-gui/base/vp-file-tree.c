#include "vp-file-tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>

typedef struct {
    VpFileTree *tree;
    GQueue folders;
    GHashTable *seen;
} Scan;

static void add_file(VpFileTree *tree, char *path)
{
    g_ptr_array_add(tree->paths, path);
    GPtrArray *paths = g_hash_table_lookup(tree->by_name, basename(path));
    if (!paths) {
        paths = g_ptr_array_new();
        g_hash_table_insert(tree->by_name, (gpointer)basename(path), paths);
    }
    g_ptr_array_add(paths, path);
}

/* A sysroot may link to the kernel's own file systems, which are endless and hold no binaries. */
static gboolean is_worth_entering(Scan *scan, const char *folder)
{
    struct stat status;
    struct statfs system;
    if (stat(folder, &status) != 0 || statfs(folder, &system) != 0 ||
        system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC)
        return FALSE;
    return g_hash_table_add(
        scan->seen, g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
}

static int is_wanted(const struct dirent *entry)
{
    static const char *const unwanted[] = {".", "..", ".git", NULL};
    return !g_strv_contains(unwanted, entry->d_name);
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void read_folder(Scan *scan, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_wanted, compare_names);
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        unsigned type = entries[i]->d_type;
        struct stat status;
        if ((type == DT_LNK || type == DT_UNKNOWN) && stat(path, &status) == 0)
            type = IFTODT(status.st_mode);
        if (type == DT_REG)
            add_file(scan->tree, g_steal_pointer(&path));
        else if (type == DT_DIR)
            g_queue_push_tail(&scan->folders, g_steal_pointer(&path));
        free(entries[i]);
    }
    free(entries);
}

VpFileTree *vp_file_tree_scan(const char *const *folders, GCancellable *cancellable)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Scan scan = {g_new(VpFileTree, 1), G_QUEUE_INIT, seen};
    scan.tree->paths = g_ptr_array_new_with_free_func(g_free);
    scan.tree->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (; *folders; folders++) {
        for (char *folder = g_strdup(*folders); folder; folder = g_queue_pop_head(&scan.folders)) {
            if (!g_cancellable_is_cancelled(cancellable) && is_worth_entering(&scan, folder))
                read_folder(&scan, folder);
            g_free(folder);
        }
    }
    if (g_cancellable_is_cancelled(cancellable))
        g_clear_pointer(&scan.tree, vp_file_tree_free);
    return scan.tree;
}

void vp_file_tree_free(VpFileTree *tree)
{
    g_hash_table_unref(tree->by_name);
    g_ptr_array_unref(tree->paths);
    g_free(tree);
}

gboolean vp_file_starts_with(const char *path, const char *start)
{
    gsize size = strlen(start);
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return FALSE;
    g_autofree char *head = g_malloc(size);
    gboolean starts = read(fd, head, size) == (gssize)size && memcmp(head, start, size) == 0;
    close(fd);
    return starts;
}
