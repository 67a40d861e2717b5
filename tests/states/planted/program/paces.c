#include "planted.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <termios.h>
#include <unistd.h>

enum {
    SILENCE_S = 5, /* after which a loop would give up on its device */
    MOST_QUEUED = 256,
};

void forecast_next_tick(struct loop *loop)
{
    int now = now_us();
    loop->due_us = (loop->pace->rests ? now : loop->due_us + loop->skipped_us) + loop->period_us;
    /* A timer or a device keeps its own time. */
    if (loop->due_us >= now || loop->pace->feed || loop->pace_fds[0])
        return;
    if (loop->lateness == STARTS_AFRESH)
        loop->due_us = now;
    while (loop->lateness == DROPS_TICKS && loop->due_us < now)
        loop->due_us += loop->period_us;
}

/* Several ticks were due, and it has taken them as one. */
static void skip_ticks(struct loop *loop, int taken)
{
    loop->skipped_us = (taken - 1) * loop->period_us;
}

CULPRIT void sleep_to_deadline(struct loop *loop)
{
    struct timespec deadline = clock_time(loop->due_us);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

CULPRIT void sleep_a_period(struct loop *loop)
{
    nanosleep(&(struct timespec){0, loop->period_us * 1000L}, NULL);
}

CULPRIT void sleep_the_rest(struct loop *loop)
{
    int left_us = loop->due_us - now_us();
    if (left_us > 0)
        usleep((unsigned)left_us);
}

static void prepare_timer(struct loop *loop)
{
    struct itimerspec times = {{0, loop->period_us * 1000L}, clock_time(loop->due_us)};
    loop->pace_fds[0] = timerfd_create(CLOCK_MONOTONIC, 0);
    need(timerfd_settime(loop->pace_fds[0], TFD_TIMER_ABSTIME, &times, NULL) == 0, "timerfd");
}

CULPRIT void read_timer(struct loop *loop)
{
    uint64_t expiries;
    need(read(loop->pace_fds[0], &expiries, sizeof expiries) > 0, "reading a timer");
    skip_ticks(loop, (int)expiries);
}

static void prepare_condition(struct loop *loop)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&loop->queue_changed, &attributes);
}

CULPRIT void await_timeout(struct loop *loop)
{
    struct timespec deadline = clock_time(loop->due_us);
    pthread_mutex_lock(&loop->queue_mutex);
    while (pthread_cond_timedwait(&loop->queue_changed, &loop->queue_mutex, &deadline) != ETIMEDOUT)
        continue;
    pthread_mutex_unlock(&loop->queue_mutex);
}

static void signal_item(struct loop *loop)
{
    pthread_mutex_lock(&loop->queue_mutex);
    loop->queued++;
    pthread_cond_signal(&loop->queue_changed);
    pthread_mutex_unlock(&loop->queue_mutex);
}

CULPRIT void await_item(struct loop *loop)
{
    pthread_mutex_lock(&loop->queue_mutex);
    while (!loop->queued)
        pthread_cond_wait(&loop->queue_changed, &loop->queue_mutex);
    int taken = loop->lateness == CATCHES_UP ? 1 : loop->queued;
    loop->queued -= taken;
    pthread_mutex_unlock(&loop->queue_mutex);
    skip_ticks(loop, taken);
}

static void prepare_pipe(struct loop *loop)
{
    need(pipe(loop->pace_fds) == 0, "pipe");
}

static void prepare_terminal(struct loop *loop)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    need(master >= 0 && unlockpt(master) == 0, "posix_openpt");
    int port = open(ptsname(master), O_RDWR | O_NOCTTY);
    struct termios mode;
    need(tcgetattr(port, &mode) == 0, "opening a terminal");
    cfmakeraw(&mode);
    tcsetattr(port, TCSANOW, &mode);
    loop->pace_fds[0] = port;
    loop->pace_fds[1] = master;
}

static void send_byte(struct loop *loop)
{
    need(write(loop->pace_fds[1], "x", 1) == 1, "feeding a loop");
}

static void take_bytes(struct loop *loop)
{
    char bytes[MOST_QUEUED];
    ssize_t taken = read(loop->pace_fds[0], bytes, loop->lateness == CATCHES_UP ? 1 : sizeof bytes);
    need(taken > 0, "reading a device");
    skip_ticks(loop, (int)taken);
}

CULPRIT void select_port(struct loop *loop)
{
    fd_set ports;
    FD_ZERO(&ports);
    FD_SET(loop->pace_fds[0], &ports);
    select(loop->pace_fds[0] + 1, &ports, NULL, NULL, &(struct timeval){SILENCE_S, 0});
    take_bytes(loop);
}

CULPRIT void poll_pipe(struct loop *loop)
{
    poll(&(struct pollfd){loop->pace_fds[0], POLLIN}, 1, -1);
    take_bytes(loop);
}

const struct pace PACES[PACE_COUNT] = {
    [PRODUCER_PACE] = {NAMED(sleep_to_deadline)},
    {NAMED(sleep_a_period), .rests = true},
    {NAMED(sleep_the_rest)},
    {NAMED(read_timer), prepare_timer},
    {NAMED(await_timeout), prepare_condition},
    {NAMED(await_item), prepare_condition, signal_item},
    {NAMED(select_port), prepare_terminal, send_byte},
    {NAMED(poll_pipe), prepare_pipe, send_byte},
};
