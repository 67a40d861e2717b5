/* On Linux 3.18 the threads that have inherited an event keep it when it is closed, and unless it
 * was disabled it goes on counting, sampling and taking turns on the counters. Here the judge's own
 * descriptor keeps it, until the process that opened it ends. */
#include "stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A mute event still counts. */
#define ENDLESS_PERIOD (UINT64_C(1) << 62)

enum {
    FORKS_SIZE = 2 * 4096
};

struct event {
    struct event *next;
    pid_t owner;
    int their_fd; /* -1 once they have closed it */
    int fd;
    int cpu;
    bool hardware, inherited, disabled;
    struct perf_event_mmap_page *forks; /* NULL if it is taken for granted that there are heirs */
};

static struct event *events;

/* The vendor's kernel does not bring a running event up to date for a reader if it excludes
 * idleness. That of a core runs all the time. */
static bool is_stale(const struct request *request)
{
    return request->attr.exclude_idle && request->tid == -1;
}

bool is_held(const struct request *request)
{
    return request->attr.type != PERF_TYPE_SOFTWARE || request->attr.inherit || is_stale(request);
}

static void destroy(struct event **link)
{
    struct event *event = *link;
    *link = event->next;
    close(event->fd);
    if (event->forks)
        munmap(event->forks, FORKS_SIZE);
    if (event->hardware)
        counters_release();
    free(event);
}

static struct event **find(pid_t owner, int their_fd)
{
    struct event **link = &events;
    while (*link && ((*link)->owner != owner || (*link)->their_fd != their_fd))
        link = &(*link)->next;
    return link;
}

static int free_fd_of(pid_t owner, bool stale)
{
    for (int fd = stale ? FIRST_HELD_FD : FIRST_FRESH_FD;; fd++) {
        char path[48];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", owner, fd);
        if (!*find(owner, fd) && access(path, F_OK) != 0)
            return fd;
    }
}

static int hand_over(int listener, const struct seccomp_notif *question, int fd, bool stale)
{
    struct seccomp_notif_addfd gift = {
        .id = question->id,
        .flags = SECCOMP_ADDFD_FLAG_SETFD,
        .srcfd = (uint32_t)fd,
        .newfd = (uint32_t)free_fd_of((pid_t)question->pid, stale),
        .newfd_flags = O_CLOEXEC,
    };
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0)
        return errno == EBADF ? -EMFILE : -errno;
    return (int)gift.newfd;
}

/* A ring that stays empty until the thread starts another, or ends. */
static struct perf_event_mmap_page *watch_forks(pid_t tid)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .size = ATTR_SIZE, .config = PERF_COUNT_SW_DUMMY, .task = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, 0);
    void *ring = mmap(NULL, FORKS_SIZE, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    return ring == MAP_FAILED ? NULL : ring;
}

int events_open(int listener, const struct seccomp_notif *question, struct request request)
{
    bool hardware = request.attr.type != PERF_TYPE_SOFTWARE;
    int error = hardware ? counters_reserve() : 0;
    if (error)
        return error;
    if (hardware && !counters_interrupt_on(request.cpu)) {
        request.attr.freq = 0;
        request.attr.sample_period = ENDLESS_PERIOD;
    }

    pid_t owner = (pid_t)question->pid;
    int fd = (int)syscall(SYS_perf_event_open, &request.attr, request.tid ? request.tid : owner,
                          request.cpu, -1, request.flags);
    int their_fd = fd < 0 ? -errno : hand_over(listener, question, fd, is_stale(&request));
    struct event *event = malloc(sizeof *event);
    if (!event)
        abort();
    *event =
        (struct event){events, owner, their_fd, fd, request.cpu, hardware, request.attr.inherit};
    if (hardware && event->inherited)
        event->forks = watch_forks(request.tid);
    events = event;
    if (their_fd < 0)
        destroy(&events);
    return their_fd;
}

void events_disable(pid_t owner, int fd)
{
    for (struct event *event = events; event; event = event->next) {
        if (event->owner == owner && (fd < 0 || event->their_fd == fd)) {
            ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
            event->disabled = true;
        }
    }
}

bool events_is_stale(pid_t owner, int fd)
{
    const struct event *event = *find(owner, fd);
    return event && !event->disabled;
}

void events_close(pid_t owner, int fd)
{
    struct event **link = find(owner, fd), *event = *link;
    if (!event)
        return;
    event->their_fd = -1;
    bool has_heirs = event->inherited && (!event->forks || event->forks->data_head);
    if (!has_heirs || (event->disabled && !event->hardware))
        destroy(link);
    else if (!event->disabled)
        fputs("Linux 3.18 would leave an inherited event running after its close\n", stderr);
}

void events_end_with(pid_t owner)
{
    for (struct event **link = &events; *link;) {
        if ((*link)->owner == owner)
            destroy(link);
        else
            link = &(*link)->next;
    }
}

void events_mute_core(int cpu)
{
    for (struct event *event = events; event; event = event->next)
        if (event->hardware && event->cpu == cpu)
            ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}
