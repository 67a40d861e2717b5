#include "vp-undo.h"

#include "vp-file.h"
#include "vp-memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Small enough to go through a pipe in one piece. */
struct setting {
    char path[112];
    char original[12];
    int changes; /* 1 before each attempt, and -1 after one that failed */
};

struct vp_undo {
    int fd;
    pid_t pid;
};

/* Steps out of the way of whatever ends the recorder: a signal to its group, a kill by its name or
 * for its memory. And the host must see the end of the stream without waiting for this process. */
static void stand_apart(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "vicprof-undo");
    vp_file_write("/proc/self/oom_score_adj", "0");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
}

static _Noreturn void collect_and_restore(int fd)
{
    VP_ARRAY(struct setting) settings = {0};
    for (struct setting setting; read(fd, &setting, sizeof setting) == sizeof setting;) {
        size_t index = 0;
        while (index < settings.count && strcmp(settings.items[index].path, setting.path) != 0)
            index++;
        if (index < settings.count)
            settings.items[index].changes += setting.changes;
        else
            *VP_ARRAY_ADD(settings) = setting;
    }
    VP_ARRAY_EACH (setting, settings)
        if (setting->changes)
            vp_file_write(setting->path, setting->original);
    _exit(EXIT_SUCCESS);
}

struct vp_undo *vp_undo_new(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return NULL;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        stand_apart();
        collect_and_restore(ends[0]);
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

void vp_undo_finish(struct vp_undo *undo)
{
    if (!undo)
        return;
    close(undo->fd);
    waitpid(undo->pid, NULL, 0);
    free(undo);
}

int vp_undo_set(struct vp_undo *undo, const char *path, const char *value, const char *original)
{
    struct setting setting = {.changes = 1};
    snprintf(setting.path, sizeof setting.path, "%s", path);
    snprintf(setting.original, sizeof setting.original, "%s", original);
    if (write(undo->fd, &setting, sizeof setting) < 0)
        return -errno;
    int error = vp_file_write(path, value);
    setting.changes = -1;
    return error && write(undo->fd, &setting, sizeof setting) < 0 ? -errno : error;
}
