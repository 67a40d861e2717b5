#include "vp-launch.h"

#include "vp-alloc.h"
#include "vp-assignment.h"
#include "vp-family.h"
#include "vp-file.h"
#include "vp-time.h"
#include "vp-zone-region.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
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
    /* Of output alone. Below the backlog at which the stream drops anything of its own. */
    RELAY_BACKLOG = 256 << 10,
};

struct vp_launch {
    struct vp_stream_writer *stream;
    const char *name;
    pid_t pid;
    bool detached;
    int gate; /* a byte lets it go; an errno comes back if it cannot execute */
    bool released;
    uint64_t started; /* by vp_family_now() */

    int output_fd;
    struct vp_buffer own_bytes;
    struct vp_send_queue own_queue;
    struct vp_send_queue *queue; /* its own, or the stream's; NULL if nothing is relayed */
    size_t unsent;               /* at most this much output waits in the queue, */
    uint64_t all_sent_at;        /* until its total_sent reaches this */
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

/* Output goes between the stream's chunks for a host, and where stderr is that channel anyway. */
static void choose_queue(struct vp_launch *launch, bool for_host)
{
    struct stat output, errors;
    launch->queue = &launch->stream->queue;
    if (for_host)
        return;
    if (fstat(launch->queue->fd, &output) || fstat(STDERR_FILENO, &errors) ||
        output.st_dev != errors.st_dev || output.st_ino != errors.st_ino) {
        launch->queue = &launch->own_queue;
        vp_send_queue_open(launch->queue, STDERR_FILENO, &launch->own_bytes);
    }
}

static void report_failure(struct vp_stream_writer *stream, const char *name, int error)
{
    int shown = (int)vp_length_before_value(name);
    vp_stream_writer_notice(
        stream, VP_NOTICE_ERROR, "command-failed", "Cannot run '%.*s%s': %s. %s", shown, name,
        name[shown] ? "…" : "", strerror(error),
        error == EACCES ? "Check its mode, and that its file system is not noexec."
                        : "Check the path on the machine that is recorded.");
}

struct vp_launch *vp_launch_new(const struct vp_record_request *options,
                                struct vp_stream_writer *stream)
{
    char **argv = (char **)options->command;
    bool detached = !options->output;
    int gate[2] = {-1, -1}, output[2] = {-1, -1};
    bool ready = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 &&
                 (!detached || pipe2(output, O_CLOEXEC) == 0);
    /* Has the command record its zones from its start. */
    char own_pid[16];
    snprintf(own_pid, sizeof own_pid, "%d", getpid());
    setenv(VP_ZONE_RECORDER_VARIABLE, own_pid, true);
    /* If this were ignored, the command's end would leave no trace. */
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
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

    struct vp_launch *launch = VP_NEW(struct vp_launch);
    *launch = (struct vp_launch){stream, argv[0], pid, detached, gate[0], .output_fd = output[0]};
    if (detached) {
        fcntl(launch->output_fd, F_SETFL, O_NONBLOCK);
        choose_queue(launch, options->heartbeat);
    }
    return launch;
}

int vp_launch_pid(const struct vp_launch *launch)
{
    return launch->pid;
}

bool vp_launch_release(struct vp_launch *launch)
{
    int error = 0;
    launch->started = vp_family_now();
    if (send(launch->gate, "", 1, MSG_NOSIGNAL) < 0 || read(launch->gate, &error, sizeof error) < 0)
        error = errno;
    if (error)
        report_failure(launch->stream, launch->name, error);
    launch->released = !error;
    return launch->released;
}

static size_t count_unsent(const struct vp_launch *launch)
{
    return launch->queue->total_sent < launch->all_sent_at ? launch->unsent : 0;
}

/* A command that prints faster than the link carries waits, as it would under ssh. A stream that
 * stalls ends the recording, but nothing would release a command whose stderr nobody reads. */
static bool must_wait(const struct vp_launch *launch)
{
    return launch->queue != &launch->own_queue && count_unsent(launch) > RELAY_BACKLOG;
}

int vp_launch_output_fd(const struct vp_launch *launch)
{
    return launch->output_fd < 0 || must_wait(launch) ? -1 : launch->output_fd;
}

/* A command that prints a recording must not be taken for the recorder. */
static void spoil_magic(struct vp_launch *launch, uint8_t *bytes, size_t size)
{
    static const uint32_t MAGIC = 0x96565046;
    for (size_t i = 0; i < size; i++) {
        launch->last_bytes = launch->last_bytes << 8 | bytes[i];
        if (launch->last_bytes == MAGIC)
            bytes[i] = '?';
    }
}

/* Returns how many bytes it read. */
static size_t relay_step(struct vp_launch *launch)
{
    struct vp_send_queue *queue = launch->queue;
    uint8_t bytes[RELAY_STEP];
    ssize_t result = read(launch->output_fd, bytes, sizeof bytes);
    if (result == 0)
        vp_fd_close(&launch->output_fd);
    if (result <= 0)
        return 0;
    size_t size = (size_t)result;
    if (queue != &launch->own_queue) {
        spoil_magic(launch, bytes, size);
    } else if (vp_send_queue_backlog(queue) > RELAY_BACKLOG) {
        launch->dropped_output = true;
        return size;
    }
    vp_buffer_bytes(queue->pending, bytes, size);
    launch->unsent = count_unsent(launch) + size;
    launch->all_sent_at = queue->total_sent + vp_send_queue_backlog(queue);
    return size;
}

void vp_launch_relay(struct vp_launch *launch)
{
    if (vp_launch_output_fd(launch) >= 0)
        relay_step(launch);
    if (launch->queue)
        vp_send_queue_send(launch->queue);
}

/* What the pipe holds now, however full the link is. A process that got away may write for ever. */
static void relay_last_words(struct vp_launch *launch)
{
    int left = 0;
    if (launch->output_fd >= 0)
        ioctl(launch->output_fd, FIONREAD, &left);
    for (size_t size; left > 0 && (size = relay_step(launch));)
        left -= (int)size;
    if (launch->queue)
        vp_send_queue_send(launch->queue);
}

void vp_launch_reap(struct vp_launch *launch, struct vp_tasks *tasks)
{
    VP_EACH_THREAD (thread, tasks) {
        int pid = thread->entry.id;
        if (pid > 0 && pid != launch->pid && pid == thread->process->entry.id &&
            thread->books.closed && !thread->process->books.gone)
            waitpid(pid, NULL, WNOHANG);
    }
}

/* Returns whether any was left. The command itself is not waited for, so its id stays its own. */
static bool signal_living(struct vp_launch *launch, struct vp_tasks *tasks, int signal)
{
    struct vp_proc_stat stat;
    bool runs = vp_proc_read_stat(launch->pid, &stat) && !stat.ended;
    pid_t group = launch->detached && launch->released ? launch->pid : 0;
    if (group || runs)
        kill(group ? -group : launch->pid, signal);
    if (launch->released)
        vp_family_search(&(struct vp_family){launch->started}, tasks, false);
    vp_id_array pids = vp_family_list_living(tasks, true);
    VP_ARRAY_EACH (pid, pids)
        if (*pid != launch->pid && (!group || getpgid(*pid) != group))
            kill(*pid, signal);
    free(pids.items);
    return runs || pids.count;
}

/* Returns whether there were any to end. */
static bool end_all(struct vp_launch *launch, struct vp_tasks *tasks)
{
    /* Asked first, since one that is signalled may be gone before it is counted. */
    bool any_at_first = signal_living(launch, tasks, 0);
    bool any = signal_living(launch, tasks, SIGTERM);
    for (uint64_t waited = 0; any && waited < TIME_TO_END; waited += END_POLL_TIME) {
        usleep(END_POLL_TIME / 1000);
        vp_launch_relay(launch);
        vp_stream_writer_keep_alive(launch->stream);
        any = signal_living(launch, tasks, 0);
    }
    if (any)
        signal_living(launch, tasks, SIGKILL);
    return any_at_first;
}

static void report_failed_end(struct vp_launch *launch, int status)
{
    bool signalled = WIFSIGNALED(status);
    int number = signalled ? WTERMSIG(status) : WEXITSTATUS(status);
    char text[24];
    snprintf(text, sizeof text, "%s %d", signalled ? "signal" : "exit", number);
    vp_stream_writer_info(launch->stream, "command_end", text);
    vp_stream_writer_notice(launch->stream, VP_NOTICE_WARNING, "command-status", "'%s' %s %d.",
                            launch->name, signalled ? "was ended by signal" : "exited with status",
                            number);
}

static void end_and_report(struct vp_launch *launch, struct vp_tasks *tasks)
{
    struct vp_proc_stat stat;
    bool ended_by_itself = vp_proc_read_stat(launch->pid, &stat) && stat.ended;
    bool stopped = end_all(launch, tasks);
    relay_last_words(launch);
    int status = 0;
    waitpid(launch->pid, &status, WNOHANG);
    if (!launch->released)
        return;
    /* On a shared terminal, the Ctrl-C that stops the recording reaches the command too. */
    bool interrupted = !launch->detached && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    if (ended_by_itself && status && !interrupted)
        report_failed_end(launch, status);
    else
        vp_stream_writer_info(launch->stream, "command_end",
                              stopped || interrupted || !ended_by_itself ? "stopped" : "exit 0");
}

void vp_launch_finish(struct vp_launch *launch, struct vp_tasks *tasks)
{
    if (!launch)
        return;
    end_and_report(launch, tasks);
    if (launch->queue == &launch->own_queue) {
        launch->dropped_output |= vp_send_queue_backlog(launch->queue) > 0;
        vp_send_queue_close(launch->queue);
        vp_buffer_clear(&launch->own_bytes);
    }
    if (launch->dropped_output)
        vp_stream_writer_notice(launch->stream, VP_NOTICE_INFO, "command-output",
                                "Some of the command's output was dropped, as it came faster than "
                                "stderr took it. Redirect it to a file to keep it all.");
    vp_fd_close(&launch->output_fd);
    vp_fd_close(&launch->gate);
    free(launch);
}
