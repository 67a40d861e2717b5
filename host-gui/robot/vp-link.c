#include "vp-link.h"

#include "vp-error.h"
#include "vp-printable.h"

void vp_link_free(VpLink *link)
{
    link->class->free(link);
}

/* The shell command that runs `argv` in place of the shell, with every word quoted. */
static char *quote_command(const char *const *argv)
{
    GString *command = g_string_new("exec");
    for (; *argv; argv++) {
        g_autofree char *word = g_shell_quote(*argv);
        g_string_append_printf(command, " %s", word);
    }
    return g_string_free(command, FALSE);
}

VpStream *vp_link_run(VpLink *link, const char *const *argv, gint64 deadline,
                      GCancellable *cancellable, GError **error)
{
    g_autofree char *command = quote_command(argv);
    return link->class->run(link, command, deadline, cancellable, error);
}

GString *vp_link_output(VpLink *link, const char *const *argv, gsize max_size, gint64 deadline,
                        GCancellable *cancellable, GError **error)
{
    deadline = vp_deadline_unless_stalled(deadline);
    g_autoptr(VpStream) stream = vp_link_run(link, argv, deadline, cancellable, error);
    g_autoptr(GString) output = g_string_new(NULL);
    if (!stream || !vp_stream_read_to_end(stream, output, max_size, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&output);
}

/* Which also keeps it from being taken for an option. */
static gboolean check_absolute(const char *path, GError **error)
{
    return path[0] == '/' || vp_fail(error, G_IO_ERROR_NOT_FOUND, "The path is not absolute");
}

static gboolean fail_on_file(GError **error, const char *verb, const char *path)
{
    g_autofree char *shown = vp_printable_line(path, -1);
    g_prefix_error(error, "Cannot %s %s: ", verb, shown);
    return FALSE;
}

gboolean vp_link_push(VpLink *link, GBytes *content, const char *path, gint64 deadline,
                      GCancellable *cancellable, GError **error)
{
    return (check_absolute(path, error) &&
            link->class->push(link, content, path, deadline, cancellable, error)) ||
           fail_on_file(error, "send", path);
}

gboolean vp_link_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                      GCancellable *cancellable, GError **error)
{
    g_debug("Pulling %s", path);
    gboolean whole = check_absolute(path, error) &&
                     link->class->pull(link, path, download, deadline, cancellable, error);
    g_debug("Pulled %" G_GUINT64_FORMAT " bytes of %s: %s", download->size, path,
            whole   ? "whole"
            : error ? (*error)->message
                    : "failed");
    return whole || fail_on_file(error, "fetch", path);
}
