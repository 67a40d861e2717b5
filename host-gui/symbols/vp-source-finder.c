#include "vp-source-finder.h"

#include "vp-elf-file.h"
#include "vp-error.h"
#include "vp-file-tree.h"

#include <glib/gstdio.h>

enum {
    MAX_SOURCE_SIZE = 64 << 20
};

/* A path that starts with `from` lies under `to`. Neither ends in a slash. */
typedef struct {
    char *from;
    char *to;
} Mapping;

struct VpSourceFinder {
    GStrv folders;
    GMutex mappings_lock;
    GArray *mappings; /* of Mapping, oldest first */
    GMutex tree_lock; /* apart, so that learning never waits for a scan */
    VpFileTree *tree;
};

static void mapping_clear(gpointer data)
{
    Mapping *mapping = data;
    g_free(mapping->from);
    g_free(mapping->to);
}

/* Takes the strings. */
static void add_mapping(VpSourceFinder *finder, Mapping mapping)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->mappings_lock);
    for (guint i = finder->mappings->len; i--;) {
        const Mapping *old = &g_array_index(finder->mappings, Mapping, i);
        if (g_str_equal(old->from, mapping.from) && g_str_equal(old->to, mapping.to))
            g_array_remove_index(finder->mappings, i);
    }
    g_array_append_val(finder->mappings, mapping);
}

/* "FROM=TO", each escaped as in a URI, since a path may hold any byte. */
static void add_saved_mapping(VpSourceFinder *finder, const char *saved)
{
    const char *equals = strchr(saved, '=');
    if (!equals)
        return;
    Mapping mapping = {g_uri_unescape_segment(saved, equals, NULL),
                       g_uri_unescape_string(equals + 1, NULL)};
    if (mapping.from && mapping.to)
        add_mapping(finder, mapping);
    else
        mapping_clear(&mapping);
}

GStrv vp_source_finder_mappings(VpSourceFinder *finder)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->mappings_lock);
    GStrv saved = g_new0(char *, finder->mappings->len + 1);
    for (guint i = 0; i < finder->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(finder->mappings, Mapping, i);
        g_autofree char *from = g_uri_escape_string(mapping->from, "/", TRUE);
        g_autofree char *to = g_uri_escape_string(mapping->to, "/", TRUE);
        saved[i] = g_strconcat(from, "=", to, NULL);
    }
    return saved;
}

VpSourceFinder *vp_source_finder_new(const char *const *folders, const char *const *mappings)
{
    VpSourceFinder *finder = g_atomic_rc_box_new0(VpSourceFinder);
    finder->folders = folders ? g_strdupv((GStrv)folders) : g_new0(char *, 1);
    finder->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    g_array_set_clear_func(finder->mappings, mapping_clear);
    g_mutex_init(&finder->mappings_lock);
    g_mutex_init(&finder->tree_lock);
    for (; mappings && *mappings; mappings++)
        add_saved_mapping(finder, *mappings);
    return finder;
}

VpSourceFinder *vp_source_finder_ref(VpSourceFinder *finder)
{
    return g_atomic_rc_box_acquire(finder);
}

static void finder_clear(gpointer data)
{
    VpSourceFinder *finder = data;
    g_clear_pointer(&finder->tree, vp_file_tree_free);
    g_array_unref(finder->mappings);
    g_mutex_clear(&finder->mappings_lock);
    g_mutex_clear(&finder->tree_lock);
    g_strfreev(finder->folders);
}

void vp_source_finder_unref(VpSourceFinder *finder)
{
    g_atomic_rc_box_release_full(finder, finder_clear);
}

/* A relative path counts from the root, so that every part follows a slash. */
static char *normalise(const char *compile_path)
{
    return g_canonicalize_filename(compile_path, "/");
}

/* The length of the whole parts that two paths end with, each with its slash. */
static gsize common_suffix(const char *a, const char *b)
{
    gsize length_a = strlen(a);
    gsize length_b = strlen(b);
    gsize common = 0;
    for (gsize n = 1; n <= MIN(length_a, length_b) && a[length_a - n] == b[length_b - n]; n++) {
        if (a[length_a - n] == '/')
            common = n;
    }
    return common;
}

void vp_source_finder_learn(VpSourceFinder *finder, const char *compile_path,
                            const char *local_path)
{
    Mapping mapping = {normalise(compile_path), g_canonicalize_filename(local_path, NULL)};
    gsize common = common_suffix(mapping.from, mapping.to);
    mapping.from[strlen(mapping.from) - common] = '\0';
    mapping.to[strlen(mapping.to) - common] = '\0';
    add_mapping(finder, mapping);
}

static char *find_by_mapping(VpSourceFinder *finder, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->mappings_lock);
    for (guint i = finder->mappings->len; i--;) {
        const Mapping *mapping = &g_array_index(finder->mappings, Mapping, i);
        if (!g_str_has_prefix(path, mapping->from))
            continue;
        const char *rest = path + strlen(mapping->from);
        g_autofree char *local = g_strconcat(mapping->to, rest, NULL);
        if ((*rest == '/' || !*rest) && g_file_test(local, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&local);
    }
    return NULL;
}

static void find_by_suffix(VpSourceFinder *finder, const char *path, gboolean closest,
                           GStrvBuilder *found, GCancellable *cancellable)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&finder->tree_lock);
    if (!finder->tree)
        finder->tree = vp_file_tree_scan((const char *const *)finder->folders, cancellable);
    const GPtrArray *all =
        finder->tree ? g_hash_table_lookup(finder->tree->by_name, basename(path)) : NULL;
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();
    gsize longest = 0;
    for (guint i = 0; all && i < all->len; i++) {
        if (vp_file_starts_with(all->pdata[i], VP_ANNOTATED_FILE_START))
            continue;
        g_ptr_array_add(namesakes, all->pdata[i]);
        longest = MAX(longest, common_suffix(path, all->pdata[i]));
    }
    for (guint i = 0; i < namesakes->len; i++)
        if ((common_suffix(path, namesakes->pdata[i]) == longest) == closest)
            g_strv_builder_add(found, namesakes->pdata[i]);
}

GStrv vp_source_finder_find(VpSourceFinder *finder, const char *compile_path, VpSourcePlace place,
                            GCancellable *cancellable)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autofree char *path = normalise(compile_path);
    g_autofree char *mapped = place == VP_SOURCE_MAPPED ? find_by_mapping(finder, path) : NULL;
    if (mapped)
        g_strv_builder_add(found, mapped);
    else if (place == VP_SOURCE_IN_PLACE && g_file_test(compile_path, G_FILE_TEST_IS_REGULAR))
        g_strv_builder_add(found, compile_path);
    else if (place >= VP_SOURCE_CLOSEST)
        find_by_suffix(finder, path, place == VP_SOURCE_CLOSEST, found, cancellable);
    GStrv paths = g_strv_builder_end(found);
    static const char *const WHERE[VP_SOURCE_PLACE_COUNT] = {
        [VP_SOURCE_MAPPED] = "where others were found",
        [VP_SOURCE_IN_PLACE] = "at its own path",
        [VP_SOURCE_CLOSEST] = "in the source folders",
        [VP_SOURCE_NAMESAKES] = "among namesakes",
    };
    g_debug("Looked for %s %s: %u found", compile_path, WHERE[place], g_strv_length(paths));
    return paths;
}

static GStrv split_lines(const char *bytes, gsize size)
{
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    GPtrArray *lines = g_ptr_array_new();
    /* Compilers count each of LF, CR LF and CR as the end of a line. */
    for (const char *line = text; *line;) {
        gsize length = strcspn(line, "\r\n");
        g_ptr_array_add(lines, g_strndup(line, length));
        line += length;
        line += *line == '\r';
        line += *line == '\n';
    }
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

gboolean vp_source_file_read(VpSourceFile *file, const char *local_path, GError **error)
{
    GStatBuf status = {0};
    if (g_stat(local_path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_SIZE))
        return vp_fail(error, G_IO_ERROR_INVALID_DATA, "%s is not a source file of at most %d MiB",
                       local_path, MAX_SOURCE_SIZE >> 20);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(local_path, &bytes, &size, error))
        return FALSE;
    g_stat(local_path, &status); /* it may have been saved meanwhile */
    *file = (VpSourceFile){split_lines(bytes, size),
                           g_compute_checksum_for_data(G_CHECKSUM_MD5, (guint8 *)bytes, size),
                           vp_modified_unix_ns(&status)};
    return TRUE;
}

void vp_source_file_clear(VpSourceFile *file)
{
    g_strfreev(file->lines);
    g_free(file->md5);
}
