#include "vp-binary-cache.h"

#include "vp-error.h"
#include "vp-identity.h"

#include <errno.h>
#include <glib/gstdio.h>

#define REMEDY ". Check the folder, or set XDG_CACHE_HOME to another"

static char *path_in_cache(const char *name)
{
    return g_build_filename(g_get_user_cache_dir(), "victor-profiler", "binaries", name, NULL);
}

static gboolean fail(GError **error, const char *action, const char *path)
{
    int code = errno;
    return vp_fail(error, g_io_error_from_errno(code), "Cannot %s %s: %s" REMEDY, action, path,
                   g_strerror(code));
}

char *vp_binary_cache_path(const VpIdentity *identity)
{
    g_autofree char *name = NULL;
    if (vp_identity_has_build_id(identity))
        name = vp_build_id_key(identity->build_id);
    else if (identity->size)
        name = g_strdup_printf("%" G_GUINT64_FORMAT "-%08x", identity->size, identity->crc);
    return name ? path_in_cache(name) : NULL;
}

static gboolean refuse(const VpIdentity *identity, const char *reason, GError **error)
{
    g_debug("Refused the robot's %s: %s", identity->path, reason);
    return vp_fail(error, G_IO_ERROR_INVALID_DATA,
                   "The robot's %s is not the file that ran: %s. Put that file in a symbol folder",
                   identity->path, reason);
}

VpOutput *vp_binary_cache_begin(const VpIdentity *identity, GError **error)
{
    g_autofree char *folder = path_in_cache(NULL);
    g_autofree char *path = vp_binary_cache_path(identity);
    if (!path)
        refuse(identity, "the recording does not identify it", error);
    else if (g_mkdir_with_parents(folder, 0700) != 0)
        fail(error, "write to", folder);
    else
        return vp_output_open_own(path, REMEDY, error);
    return NULL;
}

/* A build id lies at the start of a file, so it also matches one that was cut short. */
static gboolean is_whole(const VpElfFile *file)
{
    GElf_Ehdr header;
    for (guint i = 0; i < file->segments->len; i++) {
        const VpExtent *segment = &g_array_index(file->segments, VpExtent, i);
        if (segment->size && segment->file_offset + segment->size > file->size)
            return FALSE;
    }
    return gelf_getehdr(file->elf, &header) &&
           header.e_shoff + (guint64)header.e_shnum * header.e_shentsize <= file->size;
}

static char *why_refused(const char *pulled_path, const VpIdentity *identity)
{
    g_autoptr(VpElfFile) file = vp_elf_file_open(pulled_path, NULL);
    if (!file)
        return g_strdup("it is not an ELF file");
    return is_whole(file) ? vp_identity_mismatch(identity, file) : g_strdup("it is cut short");
}

gboolean vp_binary_cache_adopt(VpOutput *pulled, const VpIdentity *identity, GError **error)
{
    const char *draft = vp_output_flush_draft(pulled, error);
    if (!draft)
        return FALSE;
    g_autofree char *reason = why_refused(draft, identity);
    return reason ? refuse(identity, reason, error) : vp_output_commit(pulled, NULL, error);
}

gboolean vp_binary_cache_empty(guint64 *freed_bytes, GError **error)
{
    *freed_bytes = 0;
    g_autofree char *folder = path_in_cache(NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = path_in_cache(name);
        GStatBuf status;
        if (g_lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
            continue;
        if (g_unlink(path) != 0 && errno != ENOENT)
            return fail(error, "remove", path);
        *freed_bytes += (guint64)status.st_size;
    }
    return files != NULL;
}
