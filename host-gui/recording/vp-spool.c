#include "vp-spool.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/statvfs.h>

struct VpSpool {
    char *path;
    int fd;
    _Atomic gsize size;
};

#define FOLDER "unsaved"

static char *state_folder(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "victor-profiler", name, NULL);
}

static void fail_to_keep(const char *folder, GError **error)
{
    int code = errno;
    g_set_error(error, G_IO_ERROR, g_io_error_from_errno(code),
                "Cannot keep the recording in %s: %s. Set XDG_STATE_HOME to a writable folder.",
                folder, g_strerror(code));
}

char *vp_state_make_folder(const char *name, GError **error)
{
    g_autofree char *folder = state_folder(name);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    fail_to_keep(folder, error);
    return NULL;
}

static VpSpool *spool_for(const char *path, int fd)
{
    VpSpool *spool = g_new0(VpSpool, 1);
    spool->path = g_strdup(path);
    spool->fd = fd;
    return spool;
}

VpSpool *vp_spool_new(GError **error)
{
    g_autofree char *folder = vp_state_make_folder(FOLDER, error);
    if (!folder)
        return NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "%Y-%m-%d-%H%M%S-XXXXXX.vprof");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_to_keep(folder, error);
        return NULL;
    }
    flock(fd, LOCK_EX);
    return spool_for(path, fd);
}

VpSpool *vp_spool_adopt(const char *path)
{
    g_autofree char *folder = state_folder(FOLDER);
    g_autoptr(GFile) home = g_file_new_for_path(folder);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    int fd = g_file_has_parent(file, home) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    g_autoptr(VpSpool) spool = spool_for(path, fd);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 ? g_steal_pointer(&spool) : NULL;
}

void vp_spool_free(VpSpool *spool)
{
    /* A mapping of the file would keep the lock alive past close(). */
    flock(spool->fd, LOCK_UN);
    close(spool->fd);
    g_free(spool->path);
    g_free(spool);
}

void vp_spool_discard(VpSpool *spool)
{
    g_unlink(spool->path);
    vp_spool_free(spool);
}

const char *vp_spool_path(const VpSpool *spool)
{
    return spool->path;
}

guint64 vp_spool_free_space(const VpSpool *spool)
{
    struct statvfs disk;
    if (fstatvfs(spool->fd, &disk) != 0 || !disk.f_blocks)
        return G_MAXUINT64;
    return (guint64)disk.f_bavail * disk.f_frsize;
}

void vp_spool_truncate(VpSpool *spool, gsize size)
{
    if (ftruncate(spool->fd, (off_t)size) == 0)
        spool->size = size;
}

gboolean vp_spool_append(VpSpool *spool, const void *bytes, gsize size, GError **error)
{
    g_autoptr(GOutputStream) stream = g_unix_output_stream_new(spool->fd, FALSE);
    if (!size || g_output_stream_write_all(stream, bytes, size, NULL, NULL, error)) {
        spool->size += size;
        return TRUE;
    }
    vp_spool_truncate(spool, spool->size);
    g_prefix_error(error, "%s: ", spool->path);
    return FALSE;
}

GBytes *vp_spool_read(VpSpool *spool, gsize offset, GError **error)
{
    gsize size = spool->size;
    if (offset == size)
        return g_bytes_new(NULL, 0);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(spool->fd, FALSE, error);
    if (!file)
        return NULL;
    g_autoptr(GBytes) all = g_mapped_file_get_bytes(file);
    return g_bytes_new_from_bytes(all, offset, size - offset);
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

GStrv vp_state_list_recordings(const char *folder_name)
{
    g_autofree char *folder = state_folder(folder_name);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        if (g_str_has_suffix(name, ".vprof"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, newest_first);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

GStrv vp_spool_list_left_behind(void)
{
    g_auto(GStrv) all = vp_state_list_recordings(FOLDER);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **path = all; *path; path++) {
        g_autoptr(VpSpool) spool = vp_spool_adopt(*path);
        if (spool)
            g_strv_builder_add(paths, *path);
    }
    return g_strv_builder_end(paths);
}
