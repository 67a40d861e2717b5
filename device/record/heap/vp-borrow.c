#include "vp-borrow.h"

#include "vp-borrow-machine.h"
#include "vp-time.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* After this the thread is let go between two calls, and borrowed again a little later. */
#define LONG_ENOUGH VP_MILLISECOND

enum {
    PAUSE_US = 2000,
    TIME_LIMIT_US = 500000,
    MAX_TRIES = 64,
    SLEEP_LOOKS = 4,
    MAX_THREADS = 8,
    AT_CALL = SIGTRAP | 0x80,
    STACK_SIZE = 64 << 10,
};

struct vp_borrow {
    const struct vp_remote *remote;
    const uintptr_t *places;
    int tids[MAX_THREADS]; /* the best first */
    size_t tid_count, tries;
    int (*job)(struct vp_borrow *borrow, void *data);
    void *data;
    int result;
    uint64_t *longest_ns;
    bool is_busy;

    int tid; /* that is held, or 0 */
    uint64_t since;
    bool is_pinned, has_left;
    enum plan plan;
    struct registers found, home, away;
    uint64_t deferred; /* the signals that we have blocked, a bit each */
};

static bool move_registers(int tid, int request, struct registers *registers)
{
    return ptrace(request, tid, NT_PRSTATUS, &(struct iovec){registers, sizeof *registers}) == 0;
}

/* Returns AT_CALL, a signal that is on its way to the thread, 0 for any other stop, or -ESRCH. */
static int await_stop(int tid)
{
    int status;
    if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
        return -ESRCH;
    return status >> 16 ? 0 : WSTOPSIG(status);
}

static void change_mask(const struct vp_borrow *borrow, uint64_t blocked, uint64_t unblocked)
{
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, borrow->tid, sizeof mask, &mask) == 0)
        ptrace(PTRACE_SETSIGMASK, borrow->tid, sizeof mask,
               &(uint64_t){(mask | blocked) & ~unblocked});
}

static bool is_fault(int tid, int signal)
{
    siginfo_t info;
    return (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGSYS) &&
           ptrace(PTRACE_GETSIGINFO, tid, 0, &info) == 0 && info.si_code > 0;
}

/* Returns AT_CALL, a negative errno, or a signal that has come before the thread has run any code
 * of ours. A later one must wait until the thread is back in its own call, which it is to
 * interrupt. The kernel queues a signal again that it finds blocked. From then on the tracer must
 * not die. */
static int go_to_call(struct vp_borrow *borrow)
{
    for (long signal = 0;;) {
        int stop =
            ptrace(PTRACE_SYSCALL, borrow->tid, 0, signal) ? -ESRCH : await_stop(borrow->tid);
        if (stop < 0 || stop == AT_CALL)
            return stop;
        if (stop && is_fault(borrow->tid, stop))
            return -EFAULT;
        if (stop && !borrow->has_left)
            return stop;
        if ((signal = stop) && stop != SIGSTOP) {
            setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
            borrow->deferred |= UINT64_C(1) << (stop - 1);
            change_mask(borrow, borrow->deferred, 0);
        }
    }
}

static void limit_time(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = TIME_LIMIT_US}, NULL);
}

/* Before Linux 4.7, a thread whose last tracer was killed still stops at its calls. */
static int interrupt(int tid)
{
    int stop = ptrace(PTRACE_INTERRUPT, tid, 0, 0) ? -ESRCH : await_stop(tid);
    if (stop != AT_CALL)
        return stop;
    return ptrace(PTRACE_INTERRUPT, tid, 0, 0) || ptrace(PTRACE_CONT, tid, 0, 0) ? -ESRCH
                                                                                 : await_stop(tid);
}

static void let_go(struct vp_borrow *borrow, int stop)
{
    if (borrow->deferred)
        change_mask(borrow, 0, borrow->deferred);
    ptrace(PTRACE_DETACH, borrow->tid, 0, (long)(stop == AT_CALL || stop < 0 ? 0 : stop));
    *borrow->longest_ns = VP_MAX(*borrow->longest_ns, vp_time_now() - borrow->since);
    if (borrow->deferred)
        limit_time();
    borrow->tid = 0;
    borrow->deferred = 0;
}

/* One that has not left is still in the kernel's hands, which takes its call up again. Any other is
 * seen into its call. On ARM a call leaves its number's register alone, and the program may count
 * on that, so once the kernel has read that of restart_syscall(), the old one is put back. */
static void send_home(struct vp_borrow *borrow, int stop)
{
    struct registers *home = borrow->has_left ? &borrow->home : &borrow->found;
    move_registers(borrow->tid, PTRACE_SETREGSET, home);
    bool needs_company =
        borrow->plan == INTO_ITS_CALL || (borrow->plan == INTO_FRAIL_CALL && borrow->deferred);
    if (borrow->has_left && needs_company && (stop = go_to_call(borrow)) == AT_CALL &&
        (int)NUMBER_AT != RESULT_AT && move_registers(borrow->tid, PTRACE_GETREGSET, home)) {
        home->at[NUMBER_AT] = borrow->found.at[NUMBER_AT];
        move_registers(borrow->tid, PTRACE_SETREGSET, home);
    }
    let_go(borrow, stop);
}

/* "running", or the call's number, six arguments, sp and pc; or "-1", sp and pc. */
static struct sleep read_sleep(int tid, long *number)
{
    char text[256], *at = text;
    uintptr_t words[8] = {0};
    vp_file_read(text, sizeof text, "/proc/%d/syscall", tid);
    *number = strtol(text, &at, 10);
    for (size_t i = 0; i < VP_COUNT_OF(words); i++)
        words[i] = strtoul(at, &at, 16);
    return (struct sleep){words[7], words[0]};
}

/* On ARM a call that the stop ends can be made again only if it was seen before. So a thread that
 * runs, as one does that was just let go, gets a moment to fall asleep, unless that was in vain. */
static void await_sleep(struct vp_borrow *borrow, int tid)
{
    long number;
    for (int i = 1; !borrow->is_busy && !read_sleep(tid, &number).pc; i++) {
        borrow->is_busy = i == SLEEP_LOOKS;
        usleep(PAUSE_US);
    }
}

/* Until the registers are set, nothing has changed for the thread. */
static bool prepare_way_home(struct vp_borrow *borrow)
{
    uint8_t code[sizeof CODE];
    const uintptr_t *place = borrow->places;
    while (*place && !make_code(code, *place, &borrow->home))
        place++;
    uintptr_t frame[VP_COUNT_OF(SAVED) + 1];
    for (size_t i = 0; i < VP_COUNT_OF(SAVED); i++)
        frame[i] = borrow->home.at[SAVED[i]];
    borrow->away = borrow->home;
    frame[VP_COUNT_OF(SAVED)] = leave_home(&borrow->away, *place);
    borrow->away.at[SP_AT] -= GAP + sizeof frame;
    return *place && vp_remote_write(borrow->remote, *place, code, sizeof code) &&
           vp_remote_write(borrow->remote, borrow->away.at[SP_AT], frame, sizeof frame);
}

/* Returns 0, -EAGAIN if another moment or thread may do, or another negative errno. */
static int take_thread(struct vp_borrow *borrow, int tid)
{
    await_sleep(borrow, tid);
    if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD))
        return errno == ESRCH ? -EAGAIN : -errno;
    long number;
    struct sleep sleep = read_sleep(tid, &number);
    borrow->tid = tid;
    int stop = interrupt(tid);
    borrow->since = vp_time_now();
    borrow->has_left = false;
    if (!stop && move_registers(tid, PTRACE_GETREGSET, &borrow->found)) {
        borrow->home = borrow->found;
        borrow->plan = plan_return(borrow->remote, sleep, &borrow->home);
        if (borrow->plan != NO_WAY && prepare_way_home(borrow))
            return 0;
    }
    let_go(borrow, stop);
    return -EAGAIN;
}

/* Stays with a thread for a few tries, as most fail for the moment. */
static int hold_thread(struct vp_borrow *borrow)
{
    if (borrow->tid && !borrow->is_pinned &&
        (borrow->deferred || vp_time_now() - borrow->since > LONG_ENOUGH)) {
        send_home(borrow, AT_CALL);
        usleep(PAUSE_US);
    }
    while (!borrow->tid && borrow->tries < MAX_TRIES) {
        int error = take_thread(borrow, borrow->tids[borrow->tries / 4 % borrow->tid_count]);
        if (error != -EAGAIN)
            return error;
        borrow->tries++;
        usleep(PAUSE_US);
    }
    return borrow->tid ? 0 : -EAGAIN;
}

intptr_t vp_borrow_call(struct vp_borrow *borrow, uintptr_t number, const uintptr_t arguments[6],
                        const char *text)
{
    for (int error; !(error = hold_thread(borrow)) || error != -EAGAIN; borrow->tries++) {
        if (error)
            return error;
        struct registers registers = borrow->away;
        registers.at[NUMBER_AT] = number;
        for (size_t i = 0; i < VP_COUNT_OF(ARGUMENTS_AT); i++)
            registers.at[ARGUMENTS_AT[i]] = arguments[i];
        if (text) {
            uintptr_t at = registers.at[ARGUMENTS_AT[0]] = borrow->home.at[SP_AT] - GAP;
            vp_remote_write(borrow->remote, at, text, strnlen(text, VP_BORROW_TEXT_SIZE - 1) + 1);
        }
        int stop =
            move_registers(borrow->tid, PTRACE_SETREGSET, &registers) ? go_to_call(borrow) : -ESRCH;
        borrow->has_left |= stop == AT_CALL || stop == -EFAULT;
        if (stop == AT_CALL && (stop = go_to_call(borrow)) == AT_CALL &&
            move_registers(borrow->tid, PTRACE_GETREGSET, &registers))
            return (intptr_t)registers.at[RESULT_AT];
        send_home(borrow, stop);
        if (stop == -EFAULT || borrow->is_pinned)
            return stop < 0 ? stop : -ESRCH;
    }
    return -ETIME;
}

void vp_borrow_pin(struct vp_borrow *borrow, bool is_pinned)
{
    borrow->is_pinned = is_pinned;
}

/* The robot's kernel does not tell the number of the call, but does tell where it sleeps. */
static bool waits_in_epoll(int tid)
{
    long number;
    char channel[64];
    struct registers timed = {0};
    timed.at[ARGUMENTS_AT[3]] = 1;
    read_sleep(tid, &number);
    vp_file_read(channel, sizeof channel, "/proc/%d/wchan", tid);
    return times_out_early((uintptr_t)number, &timed) || strstr(channel, "epoll") ||
           strstr(channel, "ep_poll");
}

/* Lower is better. One that sleeps loses nothing, unless the stop would end its call. */
static int rank_thread(int pid, int tid)
{
    struct vp_proc_stat stat;
    if (!vp_proc_read_thread_stat(pid, tid, &stat) || stat.main_thread_ended || stat.is_exiting)
        return INT_MAX;
    int by_state = stat.is_blocked_hard ? 3 : !stat.asleep ? 1 : waits_in_epoll(tid) ? 2 : 0;
    return 8 * vp_proc_is_real_time(tid) + 2 * by_state + (stat.nice > 0);
}

static void choose_threads(struct vp_borrow *borrow)
{
    int ranks[MAX_THREADS];
    vp_id_array tids = vp_proc_list_threads(borrow->remote->pid);
    VP_ARRAY_EACH (tid, tids) {
        int rank = rank_thread(borrow->remote->pid, *tid);
        size_t at = VP_MIN(borrow->tid_count, MAX_THREADS - 1);
        if (rank == INT_MAX || (borrow->tid_count == MAX_THREADS && rank >= ranks[at]))
            continue;
        for (borrow->tid_count = at + 1; at && ranks[at - 1] > rank; at--) {
            ranks[at] = ranks[at - 1];
            borrow->tids[at] = borrow->tids[at - 1];
        }
        ranks[at] = rank;
        borrow->tids[at] = *tid;
    }
    free(tids.items);
}

/* The least real-time priority, where it is allowed, keeps other programs from coming between. Its
 * own name and session keep it from a kill that is meant for the recorder. */
static int run_job(void *data)
{
    struct vp_borrow *borrow = data;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    limit_time();
    setsid();
    prctl(PR_SET_NAME, "vicprof-attach");
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1});
    int result = borrow->job(borrow, borrow->data);
    if (borrow->tid)
        send_home(borrow, AT_CALL);
    borrow->result = result;
    return 0;
}

int vp_borrow_run(const struct vp_remote *remote, const uintptr_t *places,
                  int (*job)(struct vp_borrow *borrow, void *data), void *data,
                  uint64_t *longest_ns)
{
    struct vp_borrow borrow = {remote, places, .job = job, data, -ETIME, longest_ns};
    choose_threads(&borrow);
    if (!borrow.tid_count)
        return -ESRCH;
    VP_AUTO_FREE char *stack = vp_alloc(STACK_SIZE, 1);
    pid_t tracer =
        clone(run_job, stack + STACK_SIZE, CLONE_VM | CLONE_FILES | CLONE_VFORK, &borrow);
    if (tracer < 0)
        return -errno;
    waitpid(tracer, NULL, __WALL);
    return borrow.result;
}
