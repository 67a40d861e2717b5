#include "vp-undo.h"

#include "vp-alloc.h"
#include "vp-file.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_POLL_US = 5000,
    RETRY_US = 200000,
};

enum request {
    REQUEST_ACT,
    REQUEST_UNDO,
};

struct vp_undo {
    int fd;
    pid_t pid;
};

static void mask_signals(int how)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(how, &all, NULL);
}

/* Steps out of the way of whatever ends the recorder: a signal to its group, a kill by its name or
 * for its memory. And the host must see the end of the stream without waiting for this process. */
static void stand_apart(void)
{
    mask_signals(SIG_BLOCK);
    setsid();
    prctl(PR_SET_NAME, "vicprof-undo");
    vp_file_write("/proc/self/oom_score_adj", "0");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
}

static bool put(int fd, int number)
{
    return send(fd, &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

static bool get(int fd, int *number)
{
    return TEMP_FAILURE_RETRY(read(fd, number, sizeof *number)) == sizeof *number;
}

static _Noreturn void serve(int fd, pid_t recorder, struct vp_undo_job job)
{
    int request = REQUEST_ACT;
    while (get(fd, &request) && request == REQUEST_ACT)
        put(fd, job.act(job.state));
    /* A dying process closes its files one by one, and gives up its children only after that. */
    while (request != REQUEST_UNDO && getppid() == recorder)
        usleep(EXIT_POLL_US);

    bool undone = job.undo(job.state);
    put(fd, undone);
    if (!undone) {
        /* A shutdown must not wait for us. */
        signal(SIGTERM, SIG_DFL);
        mask_signals(SIG_UNBLOCK);
    }
    for (; !undone; undone = job.undo(job.state))
        usleep(RETRY_US);
    _exit(EXIT_SUCCESS);
}

struct vp_undo *vp_undo_new(struct vp_undo_job job)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return NULL;
    pid_t recorder = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[1]);
        stand_apart();
        serve(ends[0], recorder, job);
    }
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return NULL;
    }
    struct vp_undo *undo = VP_NEW(struct vp_undo);
    *undo = (struct vp_undo){ends[1], pid};
    return undo;
}

static int ask(const struct vp_undo *undo, enum request request)
{
    int answer;
    return put(undo->fd, request) && get(undo->fd, &answer) ? answer : -EPIPE;
}

int vp_undo_act(struct vp_undo *undo)
{
    return ask(undo, REQUEST_ACT);
}

bool vp_undo_finish(struct vp_undo *undo)
{
    if (!undo)
        return true;
    bool ended = ask(undo, REQUEST_UNDO) != 0;
    close(undo->fd);
    if (ended)
        waitpid(undo->pid, NULL, 0);
    free(undo);
    return ended;
}
