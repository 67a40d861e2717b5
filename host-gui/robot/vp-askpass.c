#include "vp-askpass.h"

#include "vp-paths.h"
#include "vp-printable.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Open for both directions, so that neither end ever waits to open it. */
static gboolean fifo_open(VpFifo *fifo, const char *folder, const char *name, GError **error)
{
    fifo->path = g_build_filename(folder, name, NULL);
    fifo->fd = mkfifo(fifo->path, 0600) ? -1 : open(fifo->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fifo->fd < 0)
        g_set_error(error, G_IO_ERROR, g_io_error_from_errno(errno), "Cannot make %s: %s",
                    fifo->path, g_strerror(errno));
    return fifo->fd >= 0;
}

static void fifo_close(VpFifo *fifo)
{
    if (!fifo->path)
        return;
    unlink(fifo->path);
    if (fifo->fd >= 0)
        close(fifo->fd);
    g_free(fifo->path);
}

VpAskpass *vp_askpass_new(const char *folder, GError **error)
{
    g_autoptr(VpAskpass) self = g_new0(VpAskpass, 1);
    g_autofree char *script = vp_path_of_helper("ssh-askpass", "host-gui/robot", error);
    if (!script || !fifo_open(&self->question, folder, "question", error) ||
        !fifo_open(&self->answer, folder, "answer", error))
        return NULL;
    char **environment = g_environ_setenv(g_get_environ(), "SSH_ASKPASS", script, TRUE);
    environment = g_environ_setenv(environment, "SSH_ASKPASS_REQUIRE", "force", TRUE);
    self->environment = g_environ_setenv(environment, "VP_ASKPASS_FOLDER", folder, TRUE);
    return g_steal_pointer(&self);
}

void vp_askpass_free(VpAskpass *self)
{
    fifo_close(&self->question);
    fifo_close(&self->answer);
    g_strfreev(self->environment);
    g_free(self->declined_key);
    g_free(self);
}

/* An empty line declines. */
static const char *choose_answer(VpAskpass *self, const char *question,
                                 const VpConnectOptions *options)
{
    g_autoptr(GRegex) new_host =
        g_regex_new("^The authenticity of host '([^ ']+).*? (\\S+) key fingerprint is:? "
                    "([A-Z0-9]+:[A-Za-z0-9+/:]+)",
                    0, 0, NULL);
    g_autofree char *line = vp_printable_line(question, -1);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(new_host, line, 0, &match))
        return "\n";
    g_autofree char *host = g_match_info_fetch(match, 1);
    g_autofree char *fingerprint = g_match_info_expand_references(match, "\\2 \\3", NULL);
    if (options->confirm_host_key &&
        options->confirm_host_key(host, fingerprint, options->user_data))
        return "yes\n";
    g_free(self->declined_key);
    self->declined_key = g_steal_pointer(&fingerprint);
    return "no\n";
}

void vp_askpass_answer(VpAskpass *self, const VpConnectOptions *options)
{
    /* ssh's questions are short enough to be written, and so read, in one piece. */
    char question[PIPE_BUF + 1] = "";
    if (read(self->question.fd, question, PIPE_BUF) <= 0)
        return;
    const char *answer = choose_answer(self, question, options);
    if (write(self->answer.fd, answer, strlen(answer)) < 0)
        g_warning("Cannot answer ssh: %s", g_strerror(errno));
}
