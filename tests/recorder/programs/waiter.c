/* Threads that wait in known ways: waiter kinds|rivals
 *
 * Each is named after its way. At its end it prints its name, its CPU time, and for how long the
 * kernel says that it was ready. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MILLISECOND 1000000L

enum {
    ROUNDS = 12,
    WAIT_MS = 60,
};

struct way {
    const char *name;
    void (*wait)(struct way *way);
    void *lock;
    int fd, other_fd; /* what is written to the second ends the wait */
    pthread_t thread;
    sem_t go, done;
};

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, recursive, inheriting, robust;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphore;
static int quiet_pipe[2];
static volatile unsigned sink;
static volatile int running = 1;

/* Not through libc, whose vDSO would use a system call that as-linux-3.18 refuses. */
static struct timespec in_ms(clockid_t clock, long milliseconds)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    long long ns = time.tv_nsec + (long long)milliseconds * MILLISECOND;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

static long long cpu_ns(void)
{
    struct timespec time = in_ms(CLOCK_THREAD_CPUTIME_ID, 0);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void burn(long milliseconds)
{
    for (long long end = cpu_ns() + milliseconds * MILLISECOND; cpu_ns() < end;)
        for (int i = 0; i < 20000; i++)
            sink++;
}

static void report(const char *name)
{
    char text[128] = "0 -1";
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    if (fd >= 0 && read(fd, text, sizeof text - 1) < 0)
        exit(1);
    fprintf(stderr, "<%s> %lld %lld\n", name, cpu_ns(), atoll(strchr(text, ' ')));
}

static void sleep_for(struct way *way)
{
    usleep(WAIT_MS * 1000);
}

static void sleep_until(struct way *way)
{
    struct timespec time = in_ms(CLOCK_MONOTONIC, WAIT_MS);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* By the calendar, and with the time outside the stack. */
static void sleep_until_kept(struct way *way)
{
    static struct timespec time;
    time = in_ms(CLOCK_REALTIME, WAIT_MS);
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL);
}

static void select_nothing(struct way *way)
{
    select(0, NULL, NULL, NULL, &(struct timeval){0, WAIT_MS * 1000L});
}

static void poll_in_vain(struct way *way)
{
    poll(&(struct pollfd){quiet_pipe[0], POLLIN}, 1, WAIT_MS);
}

static void wait_in_vain(struct way *way)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    struct timespec time = in_ms(CLOCK_REALTIME, WAIT_MS);
    pthread_mutex_lock(&guard);
    pthread_cond_timedwait(&never, &guard, &time);
    pthread_mutex_unlock(&guard);
}

static void take(struct way *way)
{
    uint64_t bytes;
    if (read(way->fd, &bytes, sizeof bytes) < 0)
        exit(1);
}

static void take_once(struct way *way)
{
    timerfd_settime(way->fd, 0, &(struct itimerspec){.it_value = {0, WAIT_MS * MILLISECOND}}, NULL);
    take(way);
}

static void take_next(struct way *way)
{
    take(way);
    take(way);
}

static void take_selected(struct way *way)
{
    fd_set fds;
    FD_ZERO(&fds);
    FD_SET(way->fd, &fds);
    select(way->fd + 1, &fds, NULL, NULL, NULL);
    take(way);
}

static void take_epolled(struct way *way)
{
    static int epoll;
    if (!epoll) {
        epoll = epoll_create1(0);
        epoll_ctl(epoll, EPOLL_CTL_ADD, way->fd, &(struct epoll_event){EPOLLIN});
        epoll_ctl(epoll, EPOLL_CTL_ADD, quiet_pipe[0], &(struct epoll_event){EPOLLIN});
    }
    epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
    take(way);
}

static void lock_file(struct way *way)
{
    flock(way->fd, LOCK_EX);
    flock(way->fd, LOCK_UN);
}

static void lock(struct way *way)
{
    pthread_mutex_lock(way->lock);
    pthread_mutex_unlock(way->lock);
}

static void lock_timed(struct way *way)
{
    struct timespec time = in_ms(CLOCK_REALTIME, 100000);
    pthread_mutex_timedlock(way->lock, &time);
    pthread_mutex_unlock(way->lock);
}

static void lock_to_read(struct way *way)
{
    pthread_rwlock_rdlock(&shared);
    pthread_rwlock_unlock(&shared);
}

static int signals;

static void await_signal(struct way *way)
{
    static int seen;
    pthread_mutex_lock(&guard);
    while (signals == seen)
        pthread_cond_wait(&condition, &guard);
    seen = signals;
    pthread_mutex_unlock(&guard);
}

static void await_post(struct way *way)
{
    sem_wait(&semaphore);
}

static void *be_brief(void *unused)
{
    pthread_setname_np(pthread_self(), "brief");
    usleep(WAIT_MS * 1000);
    return NULL;
}

static void join(struct way *way)
{
    pthread_t thread;
    pthread_create(&thread, NULL, be_brief, NULL);
    pthread_join(thread, NULL);
}

static struct way ways[] = {
    {"sleep", sleep_for},
    {"until", sleep_until},
    {"kept", sleep_until_kept},
    {"nothing", select_nothing},
    {"vain-poll", poll_in_vain},
    {"vain-wait", wait_in_vain},
    {"timer", take_next},
    {"one-shot", take_once},
    {"pipe", take},
    {"event", take},
    {"socket", take},
    {"device", take_selected},
    {"epoll", take_epolled},
    {"file", lock_file},
    {"mutex", lock, &plain},
    {"timed", lock_timed, &recursive},
    {"inheriting", lock, &inheriting},
    {"robust", lock, &robust},
    {"reader", lock_to_read},
    {"condition", await_signal},
    {"semaphore", await_post},
    {"join", join},
};

static struct way *way_named(const char *name)
{
    struct way *way = ways;
    while (strcmp(way->name, name) != 0)
        way++;
    return way;
}

static void give_fds(const char *name, int fd, int other_fd)
{
    if (fd < 0 || other_fd < 0)
        exit(1);
    way_named(name)->fd = fd;
    way_named(name)->other_fd = other_fd;
}

static void open_all(const char *file)
{
    int ends[2], timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct timespec period = {0, WAIT_MS * MILLISECOND};
    timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    give_fds("timer", timer, 0);
    give_fds("one-shot", timerfd_create(CLOCK_MONOTONIC, 0), 0);
    if (pipe(quiet_pipe) || pipe(ends))
        exit(1);
    give_fds("pipe", ends[0], ends[1]);
    int event = eventfd(0, 0), other_event = eventfd(0, 0);
    give_fds("event", event, event);
    give_fds("epoll", other_event, other_event);
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(master);
    give_fds("device", master, open(ptsname(master), O_RDWR | O_NOCTTY));
    give_fds("file", open(file, O_RDWR | O_CREAT, 0600), 0);

    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server, (void *)&address, size) || getsockname(server, (void *)&address, &size) ||
        listen(server, 1) || connect(client, (void *)&address, size))
        exit(1);
    give_fds("socket", client, accept(server, NULL, NULL));
    fprintf(stderr, "<port> %d\n", ntohs(address.sin_port));
}

static void make_locks(void)
{
    pthread_mutexattr_t kinds[3];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        pthread_mutexattr_init(&kinds[i]);
    pthread_mutexattr_settype(&kinds[0], PTHREAD_MUTEX_RECURSIVE);
    pthread_mutexattr_setprotocol(&kinds[1], PTHREAD_PRIO_INHERIT);
    pthread_mutexattr_setrobust(&kinds[2], PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&recursive, &kinds[0]);
    pthread_mutex_init(&inheriting, &kinds[1]);
    pthread_mutex_init(&robust, &kinds[2]);
}

#define EACH_WAY(way) for (struct way * (way) = ways; (way) < ways + COUNT_OF(ways); (way)++)

static void *follow_way(void *data)
{
    struct way *way = data;
    pthread_setname_np(pthread_self(), way->name);
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&way->go);
        way->wait(way);
        sem_post(&way->done);
    }
    return NULL;
}

static void hold_all(int file)
{
    flock(file, LOCK_EX);
    pthread_rwlock_wrlock(&shared);
    EACH_WAY(way)
    {
        if (way->lock)
            pthread_mutex_lock(way->lock);
        sem_post(&way->go);
    }
    usleep(2 * WAIT_MS * 1000);
    flock(file, LOCK_UN);
    pthread_rwlock_unlock(&shared);
    sem_post(&semaphore);
    pthread_mutex_lock(&guard);
    signals++;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&guard);
    EACH_WAY(way)
    {
        if (way->lock)
            pthread_mutex_unlock(way->lock);
        if (way->other_fd && write(way->other_fd, &(uint64_t){1}, sizeof(uint64_t)) < 0)
            exit(1);
    }
    EACH_WAY(way)
    sem_wait(&way->done);
}

static void mode_kinds(const char *path)
{
    pthread_setname_np(pthread_self(), "holder");
    pid_t child = fork();
    if (!child) {
        pthread_setname_np(pthread_self(), "stopped");
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(raise(SIGSTOP));
    }
    open_all(path);
    make_locks();
    EACH_WAY(way)
    pthread_create(&way->thread, NULL, follow_way, way);
    int file = open(path, O_RDWR);
    for (int round = 0; round < ROUNDS; round++)
        hold_all(file);
    waitpid(child, NULL, WUNTRACED);
    kill(child, SIGCONT);
    waitpid(child, NULL, 0);
}

static void settle(const char *name, int nice)
{
    pthread_setname_np(pthread_self(), name);
    setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid), nice);
}

static void *hog(void *unused)
{
    settle("hog", 1);
    while (running)
        burn(1);
    report("hog");
    return NULL;
}

/* Its work puts it so far in the scheduler's debt that its next wake-up finds no core. */
static void *be_starved(void *data)
{
    settle("starved", 19);
    for (int round = 0; round < ROUNDS; round++) {
        take(data);
        burn(1);
    }
    report("starved");
    return NULL;
}

static void *be_kept_waiting(void *data)
{
    settle("patient", 0);
    for (int round = 0; round < ROUNDS; round++)
        take(data);
    report("patient");
    return NULL;
}

/* All on one core: a hog, and two threads that a slow producer wakes. */
static void mode_rivals(void)
{
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    struct way consumers[] = {{.fd = eventfd(0, EFD_SEMAPHORE)}, {.fd = eventfd(0, EFD_SEMAPHORE)}};
    pthread_t hog_thread;
    pthread_create(&hog_thread, NULL, hog, NULL);
    pthread_create(&consumers[0].thread, NULL, be_starved, &consumers[0]);
    pthread_create(&consumers[1].thread, NULL, be_kept_waiting, &consumers[1]);
    for (int round = 0; round < ROUNDS; round++) {
        usleep(2 * WAIT_MS * 1000);
        for (size_t i = 0; i < COUNT_OF(consumers); i++)
            eventfd_write(consumers[i].fd, 1);
    }
    running = 0;
    for (size_t i = 0; i < COUNT_OF(consumers); i++)
        pthread_join(consumers[i].thread, NULL);
    pthread_join(hog_thread, NULL);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "kinds") == 0)
        mode_kinds(argv[2]);
    else if (argc == 2 && strcmp(argv[1], "rivals") == 0)
        mode_rivals();
    else
        return 2;
    return 0;
}
