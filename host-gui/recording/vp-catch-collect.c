/* A catch is on the robot, here, or both at every moment, so a kill loses none:
 *
 *     pull it → pull its binaries → write it beside its place → sync → rename → sync → remove it
 * there
 *
 * One that is collected twice has the same name, and replaces itself. */
#include "vp-catches.h"

#include "vp-document-private.h"
#include "vp-error.h"
#include "vp-fetch.h"
#include "vp-output.h"
#include "vp-perf-symfs.h"
#include "vp-vprof-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

enum {
    MAX_CATCH_SIZE = 1 << 30
};

static gboolean fail_to_write(const char *path, GError **error)
{
    int code = errno;
    g_autofree char *name = g_filename_display_name(path);
    return vp_fail(error, g_io_error_from_errno(code), "Cannot write to %s: %s", name,
                   g_strerror(code));
}

gboolean vp_collecting_check(const VpCollecting *how, GError **error)
{
    return (g_mkdir_with_parents(how->folder, 0777) == 0 && g_access(how->folder, W_OK) == 0) ||
           fail_to_write(how->folder, error);
}

/* Some file systems cannot sync a folder. */
static gboolean sync_to_disk(const char *path, GError **error)
{
    int fd = g_open(path, O_RDONLY | O_CLOEXEC, 0);
    gboolean synced =
        (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || fail_to_write(path, error);
    if (fd >= 0)
        close(fd);
    return synced;
}

static GBytes *pull(VpRobot *robot, const VpWaitingCatch *waiting, GCancellable *cancellable,
                    GError **error)
{
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    VpDownload download = {memory, MIN(waiting->size, MAX_CATCH_SIZE)};
    if (!vp_robot_pull(robot, waiting->path, &download, VP_NO_DEADLINE, cancellable, error))
        return NULL;
    if (download.size != waiting->size)
        return vp_fail_null(error, G_IO_ERROR_PARTIAL_INPUT, "Only a part of it arrived");
    g_output_stream_close(memory, NULL, NULL);
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

static GBytes *add_address(GBytes *content, const VpRobot *robot)
{
    g_auto(VpVprofWriter) writer = {0};
    vp_buffer_bytes(&writer.chunks, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    vp_vprof_write_info(&writer, "robot", vp_robot_get_address(robot));
    return vp_vprof_writer_steal(&writer);
}

/* Without a document, or with a damaged one, the bytes are kept as they are. */
static gboolean store(const VpCollecting *how, const char *path, const VpDocument *document,
                      GBytes *content, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".part", NULL);
    g_unlink(draft);
    gboolean is_sound =
        document && !vp_profile_has_notice(vp_document_get_profile(document), "damaged");
    return (is_sound ? vp_document_write(document, draft, NULL, NULL, error)
                     : vp_output_place_bytes(draft, content, NULL, error)) &&
           sync_to_disk(draft, error) &&
           (g_rename(draft, path) == 0 || fail_to_write(path, error)) &&
           sync_to_disk(how->folder, error);
}

static void warn(const VpCollecting *how, const VpWaitingCatch *waiting, const char *problem)
{
    g_autofree char *message = g_strdup_printf("%s: %s", waiting->name, problem);
    how->warn(message, how->data);
}

/* Fails only where trying again may bring more. */
static gboolean get_binaries(const VpCollecting *how, VpRobot *robot, guint32 watch_pid,
                             const VpWaitingCatch *waiting, VpDocument *document,
                             GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) problem = NULL;
    guint arrived = 0;
    if (!vp_fetch_binaries(document, robot, watch_pid, &(VpOpenOptions){how->symbol_folders},
                           &arrived, cancellable, &problem)) {
        if (g_cancellable_is_cancelled(cancellable) ||
            !vp_robot_answers(robot, VP_NO_DEADLINE, cancellable)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return FALSE;
        }
        warn(how, waiting, problem->message);
        g_clear_error(&problem);
    }
    g_autoptr(VpSelection) selection = vp_selection_new_all(vp_document_get_profile(document));
    VpSymfsResult result;
    if (how->binary_cache &&
        !vp_perf_symfs_write(selection, how->binary_cache, FALSE, &result, cancellable, &problem))
        warn(how, waiting, problem->message);
    return TRUE;
}

static gboolean has_gone(VpRobot *robot, const VpWaitingCatch *waiting, GCancellable *cancellable)
{
    g_autoptr(VpWatchStatus) status = vp_watch_ask(robot, VP_WATCH_STATUS, cancellable, NULL);
    for (guint i = 0; status && i < status->catches->len; i++)
        if (g_str_equal(g_array_index(status->catches, VpWaitingCatch, i).name, waiting->name))
            return FALSE;
    return status != NULL;
}

gboolean vp_catch_collect(const VpCollecting *how, VpRobot *robot, const VpWatchStatus *status,
                          const VpWaitingCatch *waiting, GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GBytes) content = pull(robot, waiting, cancellable, &problem);
    if (!content && has_gone(robot, waiting, cancellable))
        return TRUE;
    if (!content) {
        g_propagate_prefixed_error(error, g_steal_pointer(&problem),
                                   "%s stays on the robot: ", waiting->name);
        return FALSE;
    }
    g_autofree char *path = g_build_filename(how->folder, waiting->name, NULL);
    g_autoptr(GBytes) with_address = add_address(content, robot);
    g_autoptr(VpDocument) document =
        vp_document_open_bytes(path, with_address, &(VpOpenOptions){how->symbol_folders}, NULL);
    if (!document || !vp_document_get_profile(document)->triggers.len)
        warn(how, waiting, "It is damaged, and is kept as it is.");
    gboolean is_whole =
        !document || how->no_collect ||
        get_binaries(how, robot, status->pid, waiting, document, cancellable, &problem);
    if (!store(how, path, document, content, error))
        return FALSE;

    const VpProfile *profile = document ? vp_document_get_profile(document) : NULL;
    g_autoptr(VpCatch) caught = profile ? vp_catch_new(path, profile) : NULL;
    if (caught)
        how->arrived(caught, profile, how->data);
    if (is_whole)
        return vp_watch_remove_catch(robot, waiting->name, cancellable, error);
    g_propagate_prefixed_error(error, g_steal_pointer(&problem),
                               "%s lacks some names, and stays on the robot too. ", waiting->name);
    return FALSE;
}

gboolean vp_catches_collect(const VpCollecting *how, VpRobot *robot, const VpWatchStatus *status,
                            GCancellable *cancellable, GError **error)
{
    gboolean done = !status->catches->len || vp_collecting_check(how, error);
    for (guint i = 0; done && i < status->catches->len; i++)
        done =
            vp_catch_collect(how, robot, status, &g_array_index(status->catches, VpWaitingCatch, i),
                             cancellable, error);
    return done;
}
