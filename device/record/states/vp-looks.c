/* Looks at the waits that go on, for what no sample tells: whether the thread has been woken, and
 * who holds its lock. A look costs as much as a switch, so there are few. A wait that only its
 * timer can end needs none, and an old one gets them seldom. And one reading of how many threads
 * can run often shows that none has been woken. */
#include "vp-follower-private.h"

#include "vp-time.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Most waits are over by then. */
#define LEAST_AGE (3 * VP_MILLISECOND / 2)
#define WATCH_AHEAD (250 * VP_MILLISECOND)
/* If a look takes longer, the recorder was put off, and its time is not known. */
#define LONGEST_LOOK (2 * VP_MILLISECOND)
#define FIRST_PRIORITY_INTERVAL VP_MILLISECOND
#define LAST_PRIORITY_INTERVAL (200 * VP_MILLISECOND)

enum {
    /* The next look comes after this part of the wait's age. */
    AGE_SHIFT = 5,
    /* A poll has one look of each sort for every half millisecond since the last. */
    ALLOWANCE_SHIFT = 19,
    MOST_ALLOWANCE = 48,
    /* Where looks are slow, they end after this part of that time; those for states sooner. */
    TIME_SHIFT = 3,
    STATES_TIME_SHIFT = 5,
    /* The count of threads that can run costs as much as a look. For so few waits it is read only
     * at one poll in so many, until it has been of use again. */
    FEW_WAITS = 2,
    POLLS_A_RETRY = 8,
};

enum state {
    STATE_UNKNOWN,
    STATE_ASLEEP,
    STATE_RUNNABLE,
};

/* One poll's looks. */
struct round {
    struct vp_follower *follower;
    uint64_t now; /* after the latest */
    uint64_t began_at, gap;
    bool is_quiet;
    unsigned states, owners, explanations;
};

void vp_looks_watch(struct vp_follower *follower, struct vp_thread *thread)
{
    if (!thread->pause.is_watched && !thread->process->is_kernel_thread) {
        thread->pause.is_watched = true;
        *VP_ARRAY_ADD(follower->watched) = thread->entry.id;
    }
}

/* Returns whether the look that has just ended was quick. */
static bool take_time(struct round *round)
{
    uint64_t before = round->now;
    round->now = vp_clock_now(round->follower->parts.clock);
    return round->now - before < LONGEST_LOOK;
}

static bool allows(const struct round *round, unsigned taken, unsigned time_shift)
{
    return !taken || (taken < VP_MIN(round->gap >> ALLOWANCE_SHIFT, MOST_ALLOWANCE) &&
                      round->now - round->began_at < round->gap >> time_shift);
}

/* The first file is the cheaper, but needs the right to trace. */
static enum state read_state(struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    if (!pause->has_look_fd) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/syscall", thread->entry.id);
        pause->look_fd = open(path, O_RDONLY | O_CLOEXEC);
        pause->has_look_fd = true;
    }
    char first;
    if (pause->look_fd >= 0 && pread(pause->look_fd, &first, 1, 0) == 1)
        return first == 'r' ? STATE_RUNNABLE : STATE_ASLEEP;
    vp_fd_close(&pause->look_fd);
    struct vp_proc_stat stat;
    if (!vp_proc_read_thread_stat(thread->process->entry.id, thread->entry.id, &stat))
        return STATE_UNKNOWN;
    return stat.asleep ? STATE_ASLEEP : STATE_RUNNABLE;
}

static enum state look_at_state(struct round *round, struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    enum state state = read_state(thread);
    round->states++;
    bool is_quick = take_time(round);
    if (state == STATE_RUNNABLE) {
        pause->ready_at = round->now;
    } else if (state == STATE_ASLEEP && is_quick) {
        pause->asleep_at[1] = pause->asleep_at[0];
        pause->asleep_at[0] = round->now;
    }
    return state;
}

/* For a pause without a sample, or with one that left a doubt. */
static void explain(struct round *round, struct vp_thread *thread)
{
    struct vp_follower *follower = round->follower;
    struct vp_pause *pause = &thread->pause;
    struct vp_scene scene = {thread, pause->began_earlier ? 0 : pause->from};
    round->explanations++;
    if (vp_scene_from_proc(follower->scenes, &scene)) {
        vp_causes_find(follower->causes, &scene, round->now, &pause->cause);
        take_time(round);
        pause->is_explained = true;
        pause->explained_at = pause->asleep_at[0] = round->now;
    } else if (look_at_state(round, thread) == STATE_ASLEEP) {
        pause->cause = vp_causes_plain(follower->causes, VP_REASON_UNKNOWN);
        pause->is_explained = true;
        pause->explained_at = round->now;
    }
    pause->cause.is_presumed = false;
}

/* A thread finds itself the owner once it has got the lock, or if it has locked it twice. */
static void look_at_owner(struct round *round, struct vp_thread *thread)
{
    const struct vp_cause *cause = &thread->pause.cause;
    int owner = cause->kind == VP_REASON_JOIN ? cause->owner : vp_causes_read_owner(thread, cause);
    round->owners++;
    if (cause->kind == VP_REASON_MUTEX && round->now < thread->pause.from + WATCH_AHEAD)
        round->follower->lock_seen_at = round->now;
    if (take_time(round) &&
        (owner != thread->entry.id || look_at_state(round, thread) == STATE_ASLEEP))
        vp_pause_hold_by_tid(round->follower, thread, owner, round->now);
}

static bool is_known_runnable(const struct vp_pause *pause)
{
    return pause->ready_at || (pause->is_explained && pause->cause.kind == VP_REASON_PREEMPTED &&
                               !pause->cause.is_presumed);
}

/* A timerfd that seems overdue may have been set anew. */
static bool needs_deadline(const struct vp_cause *cause, uint64_t now)
{
    return cause->unread.runtime_addr ||
           (cause->has_timer_fd &&
            (!cause->is_on_schedule || now > cause->deadline + cause->slack_ns + LEAST_AGE));
}

static bool needs_state(const struct vp_pause *pause, uint64_t now)
{
    const struct vp_cause *cause = &pause->cause;
    return !cause->deadline || (now < cause->deadline && !cause->is_timer_alone);
}

static bool is_due(const struct vp_pause *pause, uint64_t now)
{
    return now >= pause->next_look && now >= pause->from + LEAST_AGE && !is_known_runnable(pause);
}

/* Returns false if it has to wait for the next poll. */
static bool look(struct round *round, struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    struct vp_cause *cause = &pause->cause;
    bool is_new = !pause->is_explained || cause->is_presumed;
    if (is_new && !allows(round, round->explanations, TIME_SHIFT))
        return false;
    if (is_new)
        explain(round, thread);
    if (!pause->is_explained || pause->ready_at)
        return true;
    if (!pause->deadline_read_at && needs_deadline(cause, round->now)) {
        if (!allows(round, round->explanations++, TIME_SHIFT))
            return false;
        pause->first_deadline = cause->deadline;
        vp_causes_read_deadline(round->follower->causes, thread,
                                pause->began_earlier ? 0 : pause->from, cause);
        take_time(round);
        pause->deadline_read_at = round->now;
    }
    if (cause->owner_place || cause->kind == VP_REASON_JOIN) {
        if (!allows(round, round->owners, TIME_SHIFT))
            return false;
        look_at_owner(round, thread);
    }
    if (!is_new && !round->is_quiet && !pause->ready_at && needs_state(pause, round->now)) {
        /* A wait for a lock is rare, and more often decides a verdict. */
        if (!allows(round, round->states, cause->owner_place ? TIME_SHIFT : STATES_TIME_SHIFT))
            return false;
        look_at_state(round, thread);
    }
    return true;
}

/* Whether the kernel counts no more threads that can run than the recorder itself, those that are
 * seen on the cores, and the `known` ones. */
static bool is_quiet(struct round *round, unsigned known)
{
    struct vp_follower *follower = round->follower;
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++)
        known += follower->cores[cpu].tid && follower->cores[cpu].pid != follower->own_pid;
    char text[64] = "";
    ssize_t length = pread(follower->load_fd, text, sizeof text - 1, 0);
    const char *slash = length > 0 ? strchr(text, '/') : NULL;
    const char *count = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    unsigned long running = count ? strtoul(count, NULL, 10) : 0;
    if (!take_time(round) || !running || running > known + 1)
        return false;
    follower->quiet_at[1] = follower->quiet_at[0];
    follower->quiet_at[0] = round->now;
    return true;
}

/* Drops those that need no look soon, and counts the rest. */
static void survey(struct vp_follower *follower, uint64_t now, unsigned *due, unsigned *runnable)
{
    size_t kept = 0;
    VP_ARRAY_EACH (tid, follower->watched) {
        struct vp_thread *thread = vp_tasks_find_thread(follower->parts.tasks, *tid);
        if (!thread || !thread->pause.is_watched)
            continue;
        struct vp_pause *pause = &thread->pause;
        pause->is_watched =
            pause->pending && !thread->sweeps_since_end && pause->next_look < now + WATCH_AHEAD;
        if (!pause->is_watched)
            continue;
        follower->watched.items[kept++] = *tid;
        *runnable += is_known_runnable(pause);
        *due += is_due(pause, now) && (!pause->is_explained || needs_state(pause, now));
    }
    follower->watched.count = kept;
}

void vp_looks_take(struct vp_follower *follower, uint64_t now)
{
    uint64_t gap = now - follower->looked_at;
    if (gap < LEAST_AGE)
        return;
    follower->looked_at = now;
    unsigned due = 0, runnable = 0;
    survey(follower, now, &due, &runnable);
    struct round round = {follower, now, now, gap};
    if (due > FEW_WAITS || (due > 1 && follower->unquiet_polls++ % POLLS_A_RETRY == 0))
        round.is_quiet = is_quiet(&round, runnable);
    if (round.is_quiet)
        follower->unquiet_polls = 0;

    /* The first that is put off comes first the next time. */
    size_t count = follower->watched.count, at = follower->first_watched;
    bool has_put_off = false;
    for (size_t i = 0; i < count; i++, at++) {
        at = at < count ? at : 0;
        struct vp_thread *thread =
            vp_tasks_find_thread(follower->parts.tasks, follower->watched.items[at]);
        struct vp_pause *pause = &thread->pause;
        if (!is_due(pause, now))
            continue;
        if (look(&round, thread)) {
            pause->next_look = now + ((now - pause->from) >> AGE_SHIFT);
        } else if (!has_put_off) {
            has_put_off = true;
            follower->first_watched = at;
        }
    }
}

/* Programs set priorities just after a thread has started, so the first readings come quickly. This
 * call gives the thread's own, not one that a lock has lent it. */
void vp_looks_read_priority(struct vp_follower *follower, struct vp_standing *standing, int tid,
                            uint32_t number, uint64_t time)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t deadline[3];
    } attributes;
    bool is_first = !standing->interval_ns;
    standing->interval_ns = is_first ? FIRST_PRIORITY_INTERVAL
                                     : VP_MIN(2 * standing->interval_ns, LAST_PRIORITY_INTERVAL);
    standing->next_read = time + standing->interval_ns;
    if (syscall(SYS_sched_getattr, tid, &attributes, sizeof attributes, 0))
        return;
    int32_t level = attributes.priority ? (int32_t)attributes.priority : attributes.nice;
    if (!is_first && attributes.policy == standing->policy && level == standing->level)
        return;
    if (standing->policy != UINT32_MAX)
        *standing = (struct vp_standing){time, FIRST_PRIORITY_INTERVAL};
    standing->policy = attributes.policy;
    standing->level = level;
    VP_STREAM_PUT(follower->parts.tasks->stream, VP_CHUNK_PRIORITIES,
                  .priority = {time, number, attributes.policy, level});
}
