#include "planted.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVICTED_SIZE = 1 << 16,
    SETTLING_SHARE = 12, /* of a period: one in so many */
};

bool has_pager;

static struct {
    size_t size;
    char *remote, *evicted;
    int fault_fd, file_fd;
    int remote_delay_us;
} pages;

#define COMPUTING_STEP(name, thirds)                                                               \
    CULPRIT void name(struct loop *loop, int extra_us)                                             \
    {                                                                                              \
        int usual_us = (thirds)*pick(loop->random, loop->work_us / 4, loop->work_us * 5 / 12);     \
        int until_us = running_us() + usual_us + extra_us;                                         \
        COMPUTE_WHILE(running_us() < until_us);                                                    \
    }
COMPUTING_STEP(filter_scan, 1)
COMPUTING_STEP(match_features, 1)
COMPUTING_STEP(update_grid, 1)
COMPUTING_STEP(rebuild_index, 0)
COMPUTING_STEP(pack_history, 0)

#define LOCKING_STEP(name, number)                                                                 \
    CULPRIT void name(struct loop *loop, int extra_us)                                             \
    {                                                                                              \
        pthread_mutex_lock(&loop->mutexes[number]);                                                \
        pthread_mutex_unlock(&loop->mutexes[number]);                                              \
    }
LOCKING_STEP(read_pose, 0)
LOCKING_STEP(read_route, 1)

/* A request says how long its answer is to take. */
#define ASKING_STEP(name)                                                                          \
    CULPRIT void name(struct loop *loop, int extra_us)                                             \
    {                                                                                              \
        int delay_us = extra_us ?: loop->period_us / 25;                                           \
        if (extra_us || loop->asks)                                                                \
            need(write(loop->request_fd, &delay_us, sizeof delay_us) > 0 &&                        \
                     read(loop->reply_fd, &delay_us, sizeof delay_us) > 0,                         \
                 #name);                                                                           \
    }
ASKING_STEP(ask_sensor)
ASKING_STEP(fetch_tile)

static void serve(void *data)
{
    const struct loop *loop = data;
    for (int delay_us; read(loop->server_fds[0], &delay_us, sizeof delay_us) > 0;) {
        usleep((unsigned)delay_us);
        need(write(loop->server_fds[1], &delay_us, sizeof delay_us) > 0, "answering");
    }
}

void start_server(struct loop *loop)
{
    int requests[2] = {0}, replies[2] = {0};
    bool by_socket = pick(loop->random, 0, 1);
    need(pipe(requests) == 0 &&
             (by_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, replies) : pipe(replies)) == 0,
         "connecting a server");
    loop->request_fd = requests[1];
    loop->reply_fd = replies[0];
    loop->server_fds[0] = requests[0];
    loop->server_fds[1] = replies[1];
    start_thread("server", ROLE_SERVER, loop->priority, serve, loop);
}

CULPRIT void settle(struct loop *loop, int extra_us)
{
    if (extra_us || loop->settles)
        usleep((unsigned)(extra_us ?: loop->period_us / SETTLING_SHARE));
}

CULPRIT void back_off(struct loop *loop, int extra_us)
{
    poll(NULL, 0, extra_us / 1000 + 1);
}

CULPRIT void retry_slowly(struct loop *loop, int extra_us)
{
    for (int tries = pick(loop->random, 1, 4), i = 0; i < tries; i++)
        nanosleep(&(struct timespec){0, extra_us / tries * 1000L}, NULL);
}

CULPRIT void touch_remote_page(struct loop *loop, int extra_us)
{
    __atomic_store_n(&pages.remote_delay_us, extra_us, __ATOMIC_SEQ_CST);
    madvise(pages.remote, pages.size, MADV_DONTNEED);
    (void)*(volatile char *)pages.remote;
}

CULPRIT void touch_evicted_page(struct loop *loop, int extra_us)
{
    for (int until_us = now_us() + extra_us; now_us() < until_us;) {
        madvise(pages.evicted, EVICTED_SIZE, MADV_DONTNEED);
        posix_fadvise(pages.file_fd, 0, 0, POSIX_FADV_DONTNEED);
        (void)*(volatile char *)&pages.evicted[EVICTED_SIZE / 2];
    }
}

static void supply_pages(void *unused)
{
    struct uffd_msg message;
    for (int left_us; (left_us = end_us - now_us()) > 0;) {
        poll(&(struct pollfd){pages.fault_fd, POLLIN}, 1, left_us / 1000 + 1);
        if (read(pages.fault_fd, &message, sizeof message) <= 0)
            continue;
        usleep((unsigned)__atomic_load_n(&pages.remote_delay_us, __ATOMIC_SEQ_CST));
        ioctl(pages.fault_fd, UFFDIO_ZEROPAGE,
              &(struct uffdio_zeropage){{(uintptr_t)pages.remote, pages.size}});
    }
    close(pages.fault_fd);
}

void start_pager(void)
{
    pages.size = (size_t)getpagesize();
    pages.remote = mmap(NULL, pages.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages.fault_fd = (int)syscall(SYS_userfaultfd, O_NONBLOCK);
    struct uffdio_register range = {{(uintptr_t)pages.remote, pages.size},
                                    UFFDIO_REGISTER_MODE_MISSING};
    has_pager = ioctl(pages.fault_fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0 &&
                ioctl(pages.fault_fd, UFFDIO_REGISTER, &range) == 0;
    if (has_pager)
        start_thread("pager", ROLE_SERVER, PRIORITY_USUAL, supply_pages, NULL);
}

void prepare_evicted_page(const char *file_on_disk)
{
    static char content[EVICTED_SIZE];
    pages.file_fd = open(file_on_disk, O_RDWR | O_CREAT | O_TRUNC, 0600);
    need(write(pages.file_fd, content, sizeof content) == sizeof content &&
             fsync(pages.file_fd) == 0 && unlink(file_on_disk) == 0,
         file_on_disk);
    pages.evicted = mmap(NULL, EVICTED_SIZE, PROT_READ, MAP_SHARED, pages.file_fd, 0);
    need(pages.evicted != MAP_FAILED, "mmap");
    madvise(pages.evicted, EVICTED_SIZE, MADV_RANDOM);
}

const struct step STEPS[STEP_COUNT] = {
    [STEP_FILTER] = {NAMED(filter_scan)},
    [STEP_READ_POSE] = {NAMED(read_pose)},
    [STEP_MATCH] = {NAMED(match_features)},
    [STEP_ASK] = {NAMED(ask_sensor)},
    [STEP_SETTLE] = {NAMED(settle)},
    [STEP_READ_ROUTE] = {NAMED(read_route)},
    [STEP_UPDATE] = {NAMED(update_grid)},
    [STEP_REBUILD] = {NAMED(rebuild_index)},
    [STEP_PACK] = {NAMED(pack_history)},
    [STEP_FETCH] = {NAMED(fetch_tile)},
    [STEP_BACK_OFF] = {NAMED(back_off)},
    [STEP_RETRY] = {NAMED(retry_slowly)},
    [STEP_TOUCH_REMOTE] = {NAMED(touch_remote_page)},
    [STEP_TOUCH_EVICTED] = {NAMED(touch_evicted_page)},
};
