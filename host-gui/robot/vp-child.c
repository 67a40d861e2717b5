#include "vp-child.h"

#include "vp-command.h"
#include "vp-error.h"
#include "vp-socket-stream.h"

#include <gio/gfiledescriptorbased.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SSH_OWN_FAILURE = 255,
    EXIT_CHECK_US = 1000,
};

typedef struct {
    VpStream stream;
    gboolean is_ssh;
    GSubprocess *process;
    VpStream *input; /* a socket, since writing to a pipe can raise SIGPIPE */
    int output_fd;   /* -1 at its end; the process object closes both */
    int stderr_fd;
    GString *stderr_tail;
    gboolean command_has_ended;
    VpChildFreed freed;
    gpointer freed_data;
} Child;

static gboolean take_stderr(Child *self)
{
    char text[4096];
    GPollFD fd = {self->stderr_fd, G_IO_IN, 0};
    if (g_poll(&fd, 1, 0) <= 0)
        return FALSE;
    gssize count = TEMP_FAILURE_RETRY(read(self->stderr_fd, text, sizeof text));
    if (count > 0)
        vp_command_note_stderr(self->stderr_tail, text, (gsize)count);
    else
        self->stderr_fd = -1;
    return count > 0;
}

gboolean vp_child_is_running(const VpStream *child)
{
    return g_subprocess_get_identifier(((const Child *)child)->process) != NULL;
}

static gssize read_exit(Child *self, gint64 deadline, GCancellable *cancellable, GError **error)
{
    for (;;) {
        gboolean exited = !vp_child_is_running(&self->stream);
        gboolean said_more = take_stderr(self);
        if (exited && !said_more)
            break;
        if (!vp_deadline_check(deadline, cancellable, error))
            return -1;
        if (!said_more)
            g_usleep(EXIT_CHECK_US);
    }
    g_subprocess_wait(self->process, NULL, NULL);
    int status = g_subprocess_get_if_exited(self->process)
                     ? g_subprocess_get_exit_status(self->process)
                     : 128 + g_subprocess_get_term_sig(self->process);
    if (status != SSH_OWN_FAILURE || !self->is_ssh) {
        self->command_has_ended = !self->is_ssh || g_subprocess_get_if_exited(self->process);
        return vp_command_end(status, self->stderr_tail, error);
    }
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED,
                        "The SSH connection was lost, or the command was killed");
    return -1;
}

static gssize child_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    Child *self = (Child *)stream;
    while (self->output_fd >= 0) {
        GPollFD fds[] = {{self->output_fd, G_IO_IN, 0}, {self->stderr_fd, G_IO_IN, 0}};
        if (!vp_deadline_poll(fds, G_N_ELEMENTS(fds), deadline, cancellable, error))
            return -1;
        if (fds[1].revents)
            take_stderr(self);
        if (fds[0].revents) {
            gssize count = TEMP_FAILURE_RETRY(read(self->output_fd, buffer, size));
            if (count > 0)
                return count;
            self->output_fd = -1;
        } else if (!vp_deadline_check(deadline, cancellable, error)) {
            return -1;
        }
    }
    return read_exit(self, deadline, cancellable, error);
}

static gboolean child_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                            GCancellable *cancellable, GError **error)
{
    return vp_stream_write(((Child *)stream)->input, bytes, size, deadline, cancellable, error);
}

void vp_child_close_input(VpStream *child)
{
    g_clear_pointer(&((Child *)child)->input, vp_stream_free);
}

void vp_child_notify_when_freed(VpStream *child, VpChildFreed freed, gpointer data)
{
    Child *self = (Child *)child;
    self->freed = freed;
    self->freed_data = data;
}

static void child_free(VpStream *stream)
{
    Child *self = (Child *)stream;
    vp_child_close_input(stream);
    g_subprocess_send_signal(self->process, SIGTERM);
    g_object_unref(self->process);
    g_string_free(self->stderr_tail, TRUE);
    if (self->freed)
        self->freed(self->command_has_ended, self->freed_data);
    g_free(self);
}

/* Runs between fork and exec. GIO ignores SIGPIPE, which the child would inherit. */
static void detach(gpointer unused)
{
    setsid();
    signal(SIGPIPE, SIG_DFL);
}

static int fd_of_pipe(GInputStream *pipe)
{
    return g_file_descriptor_based_get_fd(G_FILE_DESCRIPTOR_BASED(pipe));
}

VpStream *vp_child_spawn(const char *const *argv, char **environment, gboolean is_ssh,
                         GError **error)
{
    static const VpStreamClass class = {child_read, child_write, child_free};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return vp_fail_null(error, g_io_error_from_errno(errno), "Cannot start %s: %s", argv[0],
                            g_strerror(errno));
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_take_stdin_fd(launcher, ends[1]);
    g_subprocess_launcher_set_environ(launcher, environment);
    g_subprocess_launcher_set_child_setup(launcher, detach, NULL, NULL);
    g_autoptr(GSocket) input = g_socket_new_from_fd(ends[0], error);
    GSubprocess *process = input ? g_subprocess_launcher_spawnv(launcher, argv, error) : NULL;
    if (!process)
        return NULL;

    Child *self = g_new(Child, 1);
    *self = (Child){
        .stream = {&class},
        .is_ssh = is_ssh,
        .process = process,
        .input = vp_socket_stream_new(input),
        .output_fd = fd_of_pipe(g_subprocess_get_stdout_pipe(process)),
        .stderr_fd = fd_of_pipe(g_subprocess_get_stderr_pipe(process)),
        .stderr_tail = g_string_new(NULL),
    };
    return &self->stream;
}
