#include "vp-command.h"

#include "vp-file.h"
#include "vp-memory.h"
#include "vp-time.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_TO_END VP_SECOND
#define END_POLL_TIME (10 * VP_MILLISECOND)

enum {
    EXIT_CANNOT_RUN = 127,
    RELAY_STEP = 64 << 10, /* all that a pipe holds */
    /* Below the backlog at which the stream drops anything of its own. */
    RELAY_BACKLOG = 256 << 10,
};

struct vp_command {
    struct vp_stream *stream;
    const char *name;
    pid_t pid;
    bool detached;
    int gate; /* a byte lets it go; an errno comes back if it cannot execute */
    bool released;

    int output_fd;
    struct vp_outbox own_outbox;
    struct vp_outbox *outbox; /* its own, or the stream's; NULL if nothing is relayed */
    uint32_t last_bytes;
    bool dropped_output;
};

static _Noreturn void run_child(char **argv, int gate, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output >= 0) {
        setsid();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    char go;
    if (read(gate, &go, 1) == 1) {
        execvp(argv[0], argv);
        int error = errno;
        send(gate, &error, sizeof error, MSG_NOSIGNAL);
    }
    _exit(EXIT_CANNOT_RUN);
}

/* Where stderr is the stream's own channel, as with an old adbd, output must go between chunks. */
static void choose_outbox(struct vp_command *command)
{
    struct stat stream, errors;
    command->outbox = vp_stream_outbox(command->stream);
    if (fstat(command->outbox->fd, &stream) || fstat(STDERR_FILENO, &errors) ||
        stream.st_dev != errors.st_dev || stream.st_ino != errors.st_ino) {
        command->outbox = &command->own_outbox;
        vp_outbox_open(command->outbox, STDERR_FILENO);
    }
}

static void report_failure(struct vp_stream *stream, const char *name, int error)
{
    vp_stream_notice(stream, VP_NOTICE_ERROR, "command-failed", "Cannot run '%s': %s. %s", name,
                     strerror(error),
                     error == EACCES ? "Check its mode, and that its file system is not noexec."
                                     : "Check the path on the machine that is recorded.");
}

struct vp_command *vp_command_new(char **argv, bool detached, struct vp_stream *stream)
{
    int gate[2] = {-1, -1}, output[2] = {-1, -1};
    bool ready = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 &&
                 (!detached || pipe2(output, O_CLOEXEC) == 0);
    /* If this were ignored, the command's end would leave no trace. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = ready ? fork() : -1;
    if (pid == 0) {
        close(gate[0]);
        run_child(argv, gate[1], output[1]);
    }
    if (pid < 0) {
        report_failure(stream, argv[0], errno);
        vp_fd_close(&gate[0]);
        vp_fd_close(&output[0]);
    }
    vp_fd_close(&gate[1]);
    vp_fd_close(&output[1]);
    if (pid < 0)
        return NULL;

    struct vp_command *command = VP_NEW(struct vp_command);
    *command = (struct vp_command){stream, argv[0], pid, detached, gate[0], .output_fd = output[0]};
    if (detached) {
        fcntl(command->output_fd, F_SETFL, O_NONBLOCK);
        choose_outbox(command);
    }
    return command;
}

int vp_command_pid(const struct vp_command *command)
{
    return command->pid;
}

bool vp_command_release(struct vp_command *command)
{
    int error = 0;
    if (send(command->gate, "", 1, MSG_NOSIGNAL) < 0 ||
        read(command->gate, &error, sizeof error) < 0)
        error = errno;
    if (error)
        report_failure(command->stream, command->name, error);
    command->released = !error;
    return command->released;
}

int vp_command_output_fd(const struct vp_command *command)
{
    return command->output_fd;
}

/* A command that prints a recording must not be taken for the recorder. */
static void spoil_magic(struct vp_command *command, uint8_t *bytes, size_t size)
{
    static const uint32_t MAGIC = 0x96565046;
    for (size_t i = 0; i < size; i++) {
        command->last_bytes = command->last_bytes << 8 | bytes[i];
        if (command->last_bytes == MAGIC)
            bytes[i] = '?';
    }
}

void vp_command_relay(struct vp_command *command)
{
    struct vp_outbox *outbox = command->outbox;
    if (!outbox)
        return;
    uint8_t bytes[RELAY_STEP];
    ssize_t size = command->output_fd < 0 ? -1 : read(command->output_fd, bytes, sizeof bytes);
    if (size == 0)
        vp_fd_close(&command->output_fd);
    if (size > 0 && vp_outbox_backlog(outbox) > RELAY_BACKLOG) {
        command->dropped_output = true;
    } else if (size > 0) {
        if (outbox != &command->own_outbox)
            spoil_magic(command, bytes, (size_t)size);
        vp_buffer_bytes(&outbox->queue, bytes, (size_t)size);
    }
    vp_outbox_send(outbox);
}

static bool has_ended(struct vp_command *command, int *status)
{
    return waitpid(command->pid, status, WNOHANG) != 0;
}

static void end_command(struct vp_command *command)
{
    int status;
    pid_t whom = command->detached && command->released ? -command->pid : command->pid;
    kill(whom, SIGTERM);
    for (uint64_t waited = 0; waited < TIME_TO_END; waited += END_POLL_TIME) {
        if (has_ended(command, &status))
            return;
        usleep(END_POLL_TIME / 1000);
        vp_command_relay(command);
        vp_stream_keep_alive(command->stream);
    }
    kill(whom, SIGKILL);
}

static void report_status(struct vp_command *command, int status)
{
    if (WIFSIGNALED(status) || WEXITSTATUS(status))
        vp_stream_notice(command->stream, VP_NOTICE_WARNING, "command-status", "'%s' %s %d.",
                         command->name,
                         WIFSIGNALED(status) ? "was ended by signal" : "exited with status",
                         WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

void vp_command_finish(struct vp_command *command)
{
    if (!command)
        return;
    int status = 0;
    if (!has_ended(command, &status))
        end_command(command);
    else if (command->released)
        report_status(command, status);

    vp_command_relay(command);
    if (command->outbox == &command->own_outbox) {
        command->dropped_output |= vp_outbox_backlog(command->outbox) > 0;
        vp_outbox_close(command->outbox);
    }
    if (command->dropped_output)
        vp_stream_notice(command->stream, VP_NOTICE_INFO, "command-output",
                         "Some of the command's output was dropped, as it came faster than the "
                         "link took it. Redirect it to a file to keep it all.");
    vp_fd_close(&command->output_fd);
    vp_fd_close(&command->gate);
    free(command);
}
