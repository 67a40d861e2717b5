#include "vp-shell-link.h"

#include "vp-child.h"
#include "vp-command.h"

enum {
    BUFFER_SIZE = 65536
};

gboolean vp_shell_link_push(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    const char *argv[] = {"sh", "-c", "umask 077; exec cat >\"$1\"", "sh", path, NULL};
    g_autoptr(VpStream) cat = vp_link_run(link, argv, deadline, cancellable, error);
    if (!cat)
        return FALSE;
    g_autoptr(GError) failure = NULL;
    gboolean written = vp_stream_write_steadily(cat, content, deadline, cancellable, &failure);
    vp_child_close_input(cat);

    /* If cat stopped reading, its own reason is the better one. */
    if (!g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
        g_autoptr(GString) output = g_string_new(NULL);
        if (!vp_stream_read_to_end(cat, output, BUFFER_SIZE, vp_deadline_unless_stalled(deadline),
                                   cancellable, error))
            return FALSE;
    }
    if (!written)
        g_propagate_error(error, g_steal_pointer(&failure));
    return written;
}

gboolean vp_shell_link_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    const char *argv[] = {"cat", path, NULL};
    g_autoptr(VpStream) cat = vp_link_run(link, argv, deadline, cancellable, error);
    if (!cat)
        return FALSE;
    g_autofree char *buffer = g_malloc(BUFFER_SIZE);
    g_autoptr(GError) failure = NULL;
    gssize count;
    while ((count = vp_stream_read(cat, buffer, BUFFER_SIZE, vp_deadline_unless_stalled(deadline),
                                   cancellable, &failure)) > 0) {
        if (!vp_deadline_check(deadline, cancellable, error) ||
            !vp_download_append(download, buffer, (gsize)count, cancellable, error))
            return FALSE;
    }
    if (failure && failure->domain == VP_COMMAND_ERROR)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, failure->message);
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return count == 0;
}

static VpStream *local_run(VpLink *link, const char *command, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    return vp_child_spawn(argv, NULL, FALSE, error);
}

static void local_free(VpLink *link)
{
    g_free(link);
}

VpLink *vp_shell_link_new_local(void)
{
    static const VpLinkClass class = {local_run, vp_shell_link_push, vp_shell_link_pull,
                                      local_free};
    VpLink *link = g_new(VpLink, 1);
    link->class = &class;
    return link;
}
