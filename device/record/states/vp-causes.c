#include "vp-causes.h"

#include "vp-peek.h"
#include "vp-system.h"
#include "vp-time.h"

#include <linux/futex.h>

/* By so much the kernel may put off a timer of a thread that is not real-time. */
#define USUAL_SLACK (50 * UINT64_C(1000))
#define MOST_SLACK (100 * VP_MILLISECOND)
#define WIDEST_CLOCK_READING (VP_MILLISECOND / 10)
/* A timer's expiry is known only so well, and one that near the switch may be the one before. */
#define TIMER_MARGIN (VP_MILLISECOND / 10)

enum {
    FUTEX_LOCK_PI_2 = 13,
    /* What glibc's locks hold while threads wait. */
    CONTENDED = 2,
    WRITER_CONTENDED = 3,
    MUTEX_OWNER_OFFSET = 8,
    /* From the futex of a rwlock's writers; that of its readers is one word before. */
    WRITER_OFFSET = sizeof(long) == 4 ? 16 : 12,
    MOST_TIDS = 1 << 22,
    NEAR_THE_CALL = 256,
    CLOCK_COUNT = CLOCK_BOOTTIME + 1,
};

struct vp_causes {
    struct vp_tasks *tasks;
    struct vp_reasons *reasons;
    struct vp_descriptors *descriptors;
    const struct vp_clock *clock;
    uint64_t offsets[CLOCK_COUNT]; /* to the samples' clock; 0 for one that is not followed */
};

struct vp_causes *vp_causes_new(struct vp_tasks *tasks, struct vp_reasons *reasons,
                                const struct vp_clock *clock)
{
    struct vp_causes *causes = VP_NEW(struct vp_causes);
    *causes = (struct vp_causes){tasks, reasons, vp_descriptors_new(reasons), clock};
    return causes;
}

void vp_causes_free(struct vp_causes *causes)
{
    free(causes->descriptors);
    free(causes);
}

void vp_causes_set_clocks(struct vp_causes *causes)
{
    static const clockid_t CLOCKS[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME};
    for (size_t i = 0; i < VP_COUNT_OF(CLOCKS); i++) {
        for (int attempt = 0; attempt < 3; attempt++) {
            uint64_t before = vp_clock_now(causes->clock), time = vp_time_read(CLOCKS[i]);
            uint64_t width = vp_clock_now(causes->clock) - before;
            if (width < WIDEST_CLOCK_READING || !causes->offsets[CLOCKS[i]])
                causes->offsets[CLOCKS[i]] = (before + width / 2 - time) | 1;
            if (width < WIDEST_CLOCK_READING)
                break;
        }
    }
}

void vp_causes_keep(struct vp_causes *causes)
{
    vp_descriptors_keep(causes->descriptors, causes->tasks->stream->history);
}

struct vp_cause vp_causes_plain(struct vp_causes *causes, enum vp_reason_kind kind)
{
    return (struct vp_cause){vp_reasons_plain(causes->reasons, kind, NULL), kind};
}

static bool read_time(const struct vp_scene *scene, const struct vp_timeout *timeout, bool may_peek,
                      uint64_t *time)
{
    /* Of a timespec64's nanoseconds, a 32-bit program sets the lower half only. */
    unsigned long words[4];
    size_t step = timeout->form == VP_TIME_TIMESPEC64 ? sizeof(uint64_t) / sizeof(long) : 1;
    if (!vp_scene_memory(scene, timeout->runtime_addr, words, 2 * step * sizeof(long), may_peek))
        return false;
    *time = (uint64_t)VP_MIN(words[0], UINT32_MAX) * VP_SECOND +
            (uint64_t)words[step] * (timeout->form == VP_TIME_TIMEVAL ? 1000 : 1);
    return true;
}

/* A select or poll may be late by a thousandth of its timeout, and five in a thread that is nice.
 */
static uint32_t slack_of(const struct vp_thread *thread, bool polls, uint64_t length)
{
    const struct vp_standing *standing = &thread->standing;
    if (standing->policy == SCHED_FIFO || standing->policy == SCHED_RR)
        return 0;
    uint64_t slack = polls ? (length >> 10) * (standing->level > 0 ? 5 : 1) : 0;
    return (uint32_t)VP_MAX(USUAL_SLACK, VP_MIN(slack, MOST_SLACK));
}

static void set_deadline(struct vp_causes *causes, const struct vp_scene *scene, uint64_t time,
                         struct vp_cause *cause)
{
    const struct vp_timeout *timeout = &cause->unread;
    uint64_t base = timeout->is_absolute ? causes->offsets[timeout->clock] : scene->time;
    /* One that had long passed, even before the boot, is not the one that it waits for. */
    if (base && (int64_t)(base + time + VP_MILLISECOND - scene->time) > 0 &&
        (!cause->deadline || base + time < cause->deadline)) {
        cause->has_timer_fd &= !cause->is_on_schedule;
        cause->deadline = base + time;
        cause->slack_ns = slack_of(scene->thread, timeout->polls, time);
    }
}

static void find_deadline(struct vp_causes *causes, const struct vp_scene *scene,
                          struct vp_cause *cause)
{
    struct vp_timeout *timeout = &cause->unread;
    unsigned long argument = scene->arguments[scene->call->time_argument];
    uint64_t time;
    timeout->form = scene->call->time_form;
    if (timeout->form == VP_TIME_MILLISECONDS) {
        if ((int)argument > 0)
            set_deadline(causes, scene, (unsigned)argument * VP_MILLISECOND, cause);
    } else if (timeout->form && argument) {
        timeout->runtime_addr = argument;
        if (read_time(scene, timeout, scene->is_present, &time)) {
            timeout->runtime_addr = 0;
            set_deadline(causes, scene, time, cause);
        }
    }
}

void vp_causes_read_deadline(struct vp_causes *causes, struct vp_thread *thread, uint64_t from,
                             struct vp_cause *cause)
{
    struct vp_scene scene = {thread, from};
    struct vp_timer timer;
    uint64_t time;
    if (cause->has_timer_fd &&
        vp_descriptors_read_timer(thread->entry.id, cause->timer_fd, &timer)) {
        time = timer.expiry + causes->offsets[CLOCK_MONOTONIC];
        if (!cause->deadline || cause->is_on_schedule || time < cause->deadline) {
            cause->deadline = time;
            cause->slack_ns = timer.slack_ns;
        }
    }
    if (cause->unread.runtime_addr && read_time(&scene, &cause->unread, true, &time))
        set_deadline(causes, &scene, time, cause);
}

static bool is_sibling(struct vp_causes *causes, const struct vp_thread *thread, uint32_t tid)
{
    const struct vp_thread *other = vp_tasks_find_thread(causes->tasks, (int)tid);
    return other && other != thread && other->process == thread->process;
}

/* A lock's waiter expects 2 or 3 there, but a condition's count passes those too. And musl's
 * conditions wait for a 2 in a frame of their own. */
static bool is_condition(struct vp_causes *causes, const struct vp_scene *scene, uint32_t value)
{
    struct vp_pause *pause = &scene->thread->pause;
    uint64_t address = scene->arguments[0];
    bool counts_up = address == pause->last_futex_addr && pause->last_futex_value < CONTENDED;
    pause->last_futex_addr = address;
    pause->last_futex_value = value;
    uint32_t owner;
    return (value != CONTENDED && value != WRITER_CONTENDED) || counts_up ||
           (address - scene->stack.runtime_addr < NEAR_THE_CALL &&
            vp_scene_memory(scene, address + MUTEX_OWNER_OFFSET, &owner, sizeof owner, false) &&
            !is_sibling(causes, scene->thread, owner));
}

/* What the waiter expects to find in the futex tells what that is. */
static void find_futex(struct vp_causes *causes, const struct vp_scene *scene,
                       struct vp_cause *cause)
{
    unsigned operation = scene->arguments[1], command = operation & FUTEX_CMD_MASK;
    uint32_t value = scene->arguments[2];
    bool inherits = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI_2;
    if (!inherits && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET &&
        command != FUTEX_WAIT_REQUEUE_PI) {
        cause->kind = VP_REASON_CALL;
        return;
    }
    cause->futex_addr = scene->arguments[0];
    cause->is_shared = !(operation & FUTEX_PRIVATE_FLAG);
    cause->unread.is_absolute = command != FUTEX_WAIT;
    cause->unread.clock = operation & FUTEX_CLOCK_REALTIME || command == FUTEX_LOCK_PI
                              ? CLOCK_REALTIME
                              : CLOCK_MONOTONIC;
    find_deadline(causes, scene, cause);
    if (inherits || (value & FUTEX_WAITERS && (value & FUTEX_TID_MASK) - 1 < MOST_TIDS)) {
        cause->kind = VP_REASON_MUTEX;
        cause->owner_place = VP_OWNER_IN_WORD;
        cause->owner = inherits ? 0 : (int)(value & FUTEX_TID_MASK);
    } else if (cause->is_shared && is_sibling(causes, scene->thread, value)) {
        cause->kind = VP_REASON_JOIN;
        cause->owner = (int)value;
    } else if (!is_condition(causes, scene, value)) {
        cause->kind = VP_REASON_MUTEX;
        cause->owner_place = value == CONTENDED ? VP_OWNER_OF_MUTEX : VP_OWNER_OF_RWLOCK;
    }
}

int vp_causes_read_owner(const struct vp_thread *thread, const struct vp_cause *cause)
{
    uint32_t words[WRITER_OFFSET / sizeof(uint32_t) + 2] = {0};
    vp_peek_memory(thread->entry.id, cause->futex_addr, (uint8_t *)words, sizeof words);
    const uint32_t *writer = &words[WRITER_OFFSET / sizeof *words];
    if (cause->owner_place == VP_OWNER_IN_WORD)
        return (int)(words[0] & FUTEX_TID_MASK);
    if (!words[0] || words[0] > WRITER_CONTENDED)
        return 0;
    if (cause->owner_place == VP_OWNER_OF_MUTEX)
        return (int)words[MUTEX_OWNER_OFFSET / sizeof *words];
    return (int)(writer[0] > WRITER_CONTENDED ? writer[0] : writer[1]);
}

bool vp_causes_is_release(const unsigned long arguments[2], uint64_t futex_addr)
{
    unsigned command = arguments[1] & FUTEX_CMD_MASK;
#ifdef __x86_64__
    bool is_result = false;
#else
    /* The call's result has taken the place of its first argument. */
    bool is_result = arguments[0] == (command == FUTEX_WAKE);
#endif
    return (command == FUTEX_WAKE || command == FUTEX_UNLOCK_PI) &&
           (arguments[0] == futex_addr || is_result);
}

static void find_awaited(struct vp_causes *causes, const struct vp_scene *scene, uint64_t time,
                         struct vp_cause *cause)
{
    const struct vp_awaited *awaited = vp_descriptors_find(causes->descriptors, scene, time);
    const struct vp_timer *timer = &awaited->timer;
    cause->reason = awaited->reason;
    cause->kind = awaited->kind;
    cause->is_timer_alone = awaited->kind == VP_REASON_TIMER;
    cause->timer_fd = awaited->timer_fd;
    cause->has_timer_fd = awaited->timer_fd >= 0;
    cause->is_on_schedule = timer->interval && scene->time;
    if (cause->is_on_schedule) {
        uint64_t after = scene->time + VP_MIN(TIMER_MARGIN, timer->interval / 4);
        int64_t ahead = (int64_t)(timer->expiry + causes->offsets[CLOCK_MONOTONIC] - after) %
                        (int64_t)timer->interval;
        cause->deadline = after + (uint64_t)ahead + (ahead < 0 ? timer->interval : 0);
        cause->slack_ns = timer->slack_ns;
    }
}

static void find_call(struct vp_causes *causes, const struct vp_scene *scene, uint64_t time,
                      struct vp_cause *cause)
{
    const struct vp_system_call *call = scene->call;
    const unsigned long *arguments = scene->arguments;
    cause->kind = call->kind;
    cause->unread.polls = call->kind == VP_REASON_POLL;
    if ((call->style == VP_CALL_SELECT && !(int)arguments[0]) ||
        (call->style == VP_CALL_POLL && !(int)arguments[1])) {
        cause->kind = VP_REASON_SLEEP;
    } else if (call->style >= VP_CALL_DESCRIPTOR) {
        find_awaited(causes, scene, time, cause);
        find_deadline(causes, scene, cause);
        return;
    }

    bool has_time = true;
    if (call->style == VP_CALL_CLOCK_SLEEP) {
        cause->unread.is_absolute = arguments[1] & TIMER_ABSTIME;
        cause->unread.clock = (uint8_t)arguments[0];
        cause->kind = cause->unread.is_absolute ? VP_REASON_SLEEP_UNTIL : VP_REASON_SLEEP;
        has_time = (unsigned)arguments[0] < CLOCK_COUNT && causes->offsets[cause->unread.clock];
    }
    cause->is_timer_alone = cause->kind == VP_REASON_SLEEP || cause->kind == VP_REASON_SLEEP_UNTIL;
    if (call->style == VP_CALL_FUTEX)
        find_futex(causes, scene, cause);
    else if (has_time)
        find_deadline(causes, scene, cause);
    cause->reason = vp_reasons_number(causes->reasons, cause->kind, call,
                                      cause->futex_addr ? scene->thread->process->entry.id : 0,
                                      cause->futex_addr, NULL);
}

void vp_causes_find(struct vp_causes *causes, const struct vp_scene *scene, uint64_t time,
                    struct vp_cause *cause)
{
    static const enum vp_reason_kind KINDS[] = {
        [VP_STANCE_PREEMPTED] = VP_REASON_PREEMPTED,
        [VP_STANCE_SEEMS_PREEMPTED] = VP_REASON_PREEMPTED,
        [VP_STANCE_FAULT] = VP_REASON_PAGE_FAULT,
    };
    *cause = (struct vp_cause){.is_presumed = scene->stance == VP_STANCE_SEEMS_PREEMPTED};
    if (scene->stance == VP_STANCE_CALL) {
        find_call(causes, scene, time, cause);
        return;
    }
    cause->kind = KINDS[scene->stance];
    cause->reason =
        vp_reasons_number(causes->reasons, cause->kind, NULL, 0, 0,
                          scene->stance == VP_STANCE_STOPPED ? "stopped by a signal" : NULL);
}
