#include "vp-output.h"

#include "vp-error.h"
#include "vp-inputs.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    BUFFER_SIZE = 64 * 1024,
};

struct VpOutput {
    char *name;      /* as given, for messages */
    char *target;    /* the file to replace, or NULL where we write directly */
    char *temporary; /* until committed */
    GList link;      /* in `unfinished`, meanwhile */
    int fd;
    GOutputStream *stream;
    VpOutputKeeper keeper; /* may be NULL */
    const char *remedy;    /* for any error; NULL where the user chose the place */
};

static VpOutputKeeper usual_keeper;

G_LOCK_DEFINE_STATIC(unfinished);
static GQueue unfinished; /* the outputs that have a temporary file */

void vp_output_abandon_all(void)
{
    G_LOCK(unfinished);
    for (const GList *link = unfinished.head; link; link = link->next)
        unlink(((VpOutput *)link->data)->temporary);
    G_UNLOCK(unfinished);
}

static void forget_temporary(VpOutput *output)
{
    G_LOCK(unfinished);
    g_queue_unlink(&unfinished, &output->link);
    G_UNLOCK(unfinished);
    g_clear_pointer(&output->temporary, g_free);
}

void vp_output_set_keeper(VpOutputKeeper keeper)
{
    usual_keeper = keeper;
}

static const char *usual_remedy(int code)
{
    if (code == ENOENT)
        return ". Create its folder, or choose another place";
    if (code == EACCES || code == EPERM || code == EROFS || code == ENOSPC)
        return ". Choose another place";
    return code == EISDIR ? ". Name a file" : "";
}

static gboolean fail(const char *path, int code, const char *remedy, GError **error)
{
    return vp_fail(error, g_io_error_from_errno(code), "Cannot write %s: %s%s", path,
                   g_strerror(code), remedy ?: usual_remedy(code));
}

static gboolean is_standard_output(const char *path)
{
    return g_str_equal(path, "-");
}

/* Where the links lead, whether a file is there or not. NULL for a path such as /dev/stdout, which
 * ends in one of /proc's links: that stands for an open file, which a rename would not reach. */
static char *follow_links(const char *path)
{
    g_autofree char *current = g_strdup(path);
    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *link = g_file_read_link(current, NULL);
        if (!link)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        struct statfs system;
        if (statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return g_steal_pointer(&current);
}

static gboolean spare(const char *path, gboolean spares_programs, GError **error)
{
    const char *role = vp_inputs_role_of(path);
    if (!role && spares_programs && !is_standard_output(path) && vp_file_starts_with(path, ELFMAG))
        role = "a program";
    if (role)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                    "Will not write over %s: it is %s. Choose another name",
                    is_standard_output(path) ? "standard output" : path, role);
    return !role;
}

/* Refuses what cannot be written, and gives the file to replace, or NULL to write directly. */
static gboolean find_target(const char *path, char **target, GError **error)
{
    *target = NULL;
    if (is_standard_output(path))
        return TRUE;
    struct stat status;
    gboolean exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return fail(path, errno, NULL, error);
    if (exists ? S_ISDIR(status.st_mode) : g_str_has_suffix(path, "/"))
        return fail(path, EISDIR, NULL, error);
    if (exists && access(path, W_OK) != 0)
        return fail(path, errno, NULL, error);
    if (!exists || S_ISREG(status.st_mode))
        *target = follow_links(path);
    return TRUE;
}

static int open_directly(const char *path)
{
    /* Sharing the descriptor keeps its position, and works for a socket, which cannot be opened. */
    struct stat ours, theirs;
    if (is_standard_output(path) || (fstat(STDOUT_FILENO, &ours) == 0 && stat(path, &theirs) == 0 &&
                                     ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static int open_beside_target(VpOutput *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *temporary = g_build_filename(folder, ".vicprof-XXXXXX", NULL);
    gboolean is_own = output->remedy != NULL;
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, is_own ? 0600 : 0666);
    if (fd < 0)
        return fd;
    output->temporary = g_steal_pointer(&temporary);
    output->link.data = output;
    G_LOCK(unfinished);
    g_queue_push_tail_link(&unfinished, &output->link);
    G_UNLOCK(unfinished);
    struct stat status;
    if (!is_own && stat(output->target, &status) == 0)
        fchmod(fd, status.st_mode & 0777); /* some file systems have no modes */
    return fd;
}

/* Takes `target`. */
static VpOutput *open_output(const char *path, char *target, VpOutputKeeper keeper,
                             const char *remedy, GError **error)
{
    g_autoptr(VpOutput) output = g_new(VpOutput, 1);
    *output = (VpOutput){g_strdup(is_standard_output(path) ? "standard output" : path), target,
                         .keeper = keeper, .remedy = remedy};
    output->fd = output->target ? open_beside_target(output) : open_directly(path);
    if (output->fd < 0) {
        fail(output->name, errno, output->remedy, error);
        return NULL;
    }
    g_autoptr(GOutputStream) raw = g_unix_output_stream_new(output->fd, FALSE);
    output->stream = g_buffered_output_stream_new_sized(raw, BUFFER_SIZE);
    return g_steal_pointer(&output);
}

VpOutput *vp_output_open(const char *path, GError **error)
{
    char *target;
    if (!spare(path, TRUE, error) || !find_target(path, &target, error))
        return NULL;
    return open_output(path, target, usual_keeper, NULL, error);
}

VpOutput *vp_output_open_own(const char *path, const char *remedy, GError **error)
{
    return open_output(path, g_strdup(path), NULL, remedy, error);
}

void vp_output_free(VpOutput *output)
{
    if (output->stream) {
        /* Without flushing, which could block on a pipe. */
        g_autoptr(GCancellable) cancelled = g_cancellable_new();
        g_cancellable_cancel(cancelled);
        g_output_stream_close(output->stream, cancelled, NULL);
        g_object_unref(output->stream);
    }
    if (output->fd >= 0)
        close(output->fd);
    if (output->temporary) {
        unlink(output->temporary);
        forget_temporary(output);
    }
    g_free(output->target);
    g_free(output->name);
    g_free(output);
}

GOutputStream *vp_output_get_stream(VpOutput *output)
{
    return output->stream;
}

void vp_output_explain(const VpOutput *output, GError **error)
{
    g_prefix_error(error, "Cannot write %s: ", output->name);
}

static gboolean flush(VpOutput *output, GCancellable *cancellable, GError **error)
{
    if (g_output_stream_flush(output->stream, cancellable, error))
        return TRUE;
    vp_output_explain(output, error);
    return FALSE;
}

const char *vp_output_flush_draft(VpOutput *output, GError **error)
{
    return flush(output, NULL, error) ? output->temporary : NULL;
}

gboolean vp_output_commit(VpOutput *output, GCancellable *cancellable, GError **error)
{
    if (g_cancellable_set_error_if_cancelled(cancellable, error) ||
        !flush(output, cancellable, error))
        return FALSE;
    if (!output->target)
        return TRUE;
    /* A crash must not leave an empty file in the place of a whole one. */
    gboolean replaces = g_file_test(output->target, G_FILE_TEST_EXISTS);
    if (replaces && fdatasync(output->fd) != 0)
        return fail(output->name, errno, output->remedy, error);
    if (replaces && output->keeper && !output->keeper(output->target, output->temporary, error))
        return FALSE;
    if (rename(output->temporary, output->target) != 0)
        return fail(output->name, errno, output->remedy, error);
    g_debug("Wrote %s", output->target);
    forget_temporary(output);
    return TRUE;
}

static gboolean write_and_commit(VpOutput *output, const void *bytes, gsize size,
                                 GCancellable *cancellable, GError **error)
{
    if (!size || g_output_stream_write_all(output->stream, bytes, size, NULL, cancellable, error))
        return vp_output_commit(output, cancellable, error);
    vp_output_explain(output, error);
    return FALSE;
}

gboolean vp_output_write_text(const char *path, const GString *text, GError **error)
{
    g_autoptr(VpOutput) output = vp_output_open(path, error);
    return output && write_and_commit(output, text->str, text->len, NULL, error);
}

char *vp_output_name_aside(const char *path, guint generation)
{
    for (guint n = 1;; n++) {
        g_autofree char *name =
            n == 1 ? g_strconcat(path, ".old", NULL) : g_strdup_printf("%s.old.%u", path, n);
        struct stat status;
        gboolean usable =
            lstat(name, &status) != 0 || (S_ISREG(status.st_mode) && !vp_inputs_role_of(name));
        if (usable && --generation == 0)
            return g_steal_pointer(&name);
    }
}

char *vp_output_move_aside(const char *path, const char *aside, GError **error)
{
    if (rename(path, aside) == 0)
        return g_strdup(aside);
    fail(aside, errno, NULL, error);
    return NULL;
}

static gboolean keep_as_old(const char *path, const char *replacement, GError **error)
{
    g_autofree char *aside = vp_output_name_aside(path, 1);
    g_autofree char *moved = vp_output_move_aside(path, aside, error);
    return moved != NULL;
}

static GBytes *map_file(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

gboolean vp_output_place_bytes(const char *path, GBytes *bytes, GCancellable *cancellable,
                               GError **error)
{
    g_autoptr(GBytes) there =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? map_file(path, NULL) : NULL;
    if (there && g_bytes_equal(there, bytes))
        return TRUE;
    char *target;
    if (!spare(path, FALSE, error) || !find_target(path, &target, error))
        return FALSE;
    g_autoptr(VpOutput) output = open_output(path, target, keep_as_old, NULL, error);
    return output && write_and_commit(output, g_bytes_get_data(bytes, NULL),
                                      g_bytes_get_size(bytes), cancellable, error);
}

gboolean vp_output_place_file(const char *path, const char *source, GCancellable *cancellable,
                              GError **error)
{
    if (vp_is_same_file(path, source))
        return TRUE;
    g_autoptr(GBytes) bytes = map_file(source, error);
    return bytes && vp_output_place_bytes(path, bytes, cancellable, error);
}

gboolean vp_output_check(const char *path, GError **error)
{
    g_autofree char *target = NULL;
    if (!spare(path, TRUE, error) || !find_target(path, &target, error))
        return FALSE;
    if (!target)
        return TRUE;
    g_autoptr(VpOutput) output = vp_output_open(path, error);
    return output != NULL;
}
