/* The public functions, and the path of a run from its beginning to a tally, a ring or stdout. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "vp-zone-table.h"
#include "vp-zone-thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SWITCH (vp_zones_switch_[0])
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, cold))

enum {
    MODES = VP_ZONE_COLLECT | VP_ZONE_PRINT | VP_ZONE_SMOOTH,
    MILLION = 1000000,
    /* How long a program that a recorder launched waits at its end to be found. */
    LINGER_STEP_US = 2000,
    LINGER_STEPS = 1000,
};

static unsigned usual_mode = VP_ZONE_COLLECT;
static uint32_t smoothing_millionths = 950000;
static unsigned copies;
static bool prints_at_exit, awaits_recorder;

static void increment(uint32_t *counter)
{
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

COLD void count_drop(void)
{
    if (VP_LOAD(SWITCH) & VP_ZONES_RECORDED)
        increment(&vp_zone_memory->unrecorded);
    if (VP_LOAD(SWITCH) & VP_ZONES_ENABLED)
        increment(&vp_zone_memory->untallied);
}

HOT uint32_t find_kind(uint32_t *site, const char *name, unsigned options, uint64_t budget_ns)
{
    uint32_t kind = site ? VP_ACQUIRE(*site) : 0;
    if (RARELY(!kind)) {
        kind = vp_zone_memory_kind(name, options, budget_ns);
        if (site)
            VP_RELEASE(*site, kind);
    }
    return kind;
}

/* Ends may have been missed while zones were off, so what began before then is forgotten. */
HOT struct vp_zone_thread *this_thread(void)
{
    struct vp_zone_thread *thread = vp_zone_thread_self;
    if (RARELY(!thread) && !(thread = vp_zone_thread_claim()))
        return NULL;
    uint32_t spell = VP_LOAD(SWITCH) / VP_ZONES_SPELL;
    if (RARELY(thread->spell != spell)) {
        thread->spell = spell;
        thread->depth = thread->dropped = 0;
        VP_STORE(thread->lane->depth, 0);
        VP_RELEASE(thread->lane->spell, spell);
    }
    return thread;
}

/* Returns the frame's token, which is 0 for a zone that ends by name or was dropped. */
HOT uint32_t begin(uint32_t kind, unsigned options, bool by_name)
{
    struct vp_zone_thread *thread = this_thread();
    if (RARELY(!thread || !kind || thread->depth == VP_ZONE_MAX_DEPTH)) {
        if (thread)
            thread->dropped += by_name;
        count_drop();
        return 0;
    }
    unsigned depth = thread->depth++;
    struct vp_zone_frame *frame = &thread->frames[depth];
    struct vp_zone_open_run *run = &thread->lane->runs[depth];
    frame->token = by_name ? 0 : (thread->last_token += 2) | 1;
    frame->kind = (uint16_t)kind;
    frame->options = (uint16_t)options;
    frame->nested = (struct vp_zone_times){0, 0};
    frame->start.wall = vp_zone_now();
    if (options & VP_ZONE_CPU_TIME)
        run->start_cpu = frame->start.cpu = vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID);
    run->start = frame->start.wall;
    run->ends_by_name = by_name;
    /* One fence serves both stores. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    VP_STORE(run->kind, kind);
    VP_STORE(thread->lane->depth, depth + 1);
    return frame->token;
}

HOT void record(struct vp_zone_thread *thread, struct vp_zone_record run)
{
    if (RARELY(!vp_zone_lease_holds(vp_zone_memory, run.start + run.duration))) {
        /* A recorder that was only stalled then marks the gap as a loss. */
        increment(&vp_zone_memory->unrecorded);
        vp_zone_switch_off(&SWITCH, VP_ZONES_RECORDED);
        return;
    }
    struct vp_zone_ring *ring = thread->ring;
    uint32_t head = VP_LOAD(ring->head);
    /* A reader that sees any of the new record must also see the head that gave up the old. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    ring->records[head % VP_ZONE_RING_SIZE] = run;
    VP_RELEASE(ring->head, head + 1);
}

HOT void collect(struct vp_zone_thread *thread, uint32_t kind, uint64_t time, uint64_t nested)
{
    struct vp_zone_region *region = vp_zone_memory;
    if (RARELY(!thread->tallies[kind]) && !vp_zone_thread_claim_tally(thread, kind)) {
        increment(&region->untallied);
        return;
    }
    unsigned index = thread->tallies[kind] - 1U;
    uint32_t epoch = VP_LOAD(region->epoch);
    if (RARELY(region->labels[index].epoch != epoch)) {
        vp_zone_tally_reset(&region->tallies[index]);
        VP_RELEASE(region->labels[index].epoch, epoch);
    }
    uint64_t budget_ns = region->kinds[kind].budget_ns;
    vp_zone_tally_add(&region->tallies[index], time, time > nested ? time - nested : 0,
                      budget_ns && time > budget_ns);
}

COLD void print_run(struct vp_zone_thread *thread, uint32_t kind, uint64_t time, bool smooth,
                    double factor)
{
    int error = errno;
    double ms = 1e-6 * time;
    if (smooth) {
        float *history = &thread->smoothed_ms[kind];
        if (!(factor >= 0 && factor <= 1))
            factor = (double)VP_LOAD(smoothing_millionths) / MILLION;
        ms = *history > 0 ? factor * *history + (1 - factor) * ms : ms;
        *history = (float)ms;
    }
    uint64_t budget_ns = vp_zone_memory->kinds[kind].budget_ns;
    printf("[%d] %s: %s%.4f ms%s\n", (int)thread->tid, vp_zone_memory_name(kind), smooth ? "~" : "",
           ms, budget_ns && time > budget_ns ? ", late" : "");
    fflush(stdout);
    errno = error;
}

HOT void leave_lane(const struct vp_zone_thread *thread, unsigned depth)
{
    struct vp_zone_open_run *runs = thread->lane->runs;
    if (RARELY(depth < thread->depth))
        memmove(&runs[depth], &runs[depth + 1], (thread->depth - depth) * sizeof *runs);
    VP_STORE(thread->lane->depth, thread->depth);
}

/* Ends the frame at `depth`, which need not be the innermost. An open one is only recorded. */
HOT void end(struct vp_zone_thread *thread, unsigned depth, double factor, bool is_open)
{
    const struct vp_zone_frame frame = thread->frames[depth];
    bool by_cpu = frame.options & VP_ZONE_CPU_TIME;
    /* Of a wall-time zone, only the CPU time of those inside it is known. */
    uint64_t cpu =
        by_cpu ? vp_zone_read_clock(CLOCK_THREAD_CPUTIME_ID) - frame.start.cpu : frame.nested.cpu;
    uint64_t wall = vp_zone_now() - frame.start.wall;

    if (RARELY(depth < --thread->depth))
        memmove(&thread->frames[depth], &thread->frames[depth + 1],
                (thread->depth - depth) * sizeof frame);
    if (depth > 0) {
        thread->frames[depth - 1].nested.wall += wall;
        thread->frames[depth - 1].nested.cpu += cpu;
    }

    uint32_t state = VP_ACQUIRE(SWITCH);
    if (state & VP_ZONES_RECORDED)
        record(thread, (struct vp_zone_record){frame.start.wall, wall, (int64_t)cpu, thread->tid,
                                               frame.kind, (uint8_t)depth, is_open});
    leave_lane(thread, depth);
    if (!(state & VP_ZONES_ENABLED) || is_open)
        return;
    unsigned mode = frame.options & MODES ? frame.options : VP_LOAD(usual_mode);
    uint64_t time = by_cpu ? cpu : wall;
    if (mode & VP_ZONE_COLLECT)
        collect(thread, frame.kind, time, by_cpu ? frame.nested.cpu : frame.nested.wall);
    if (mode & (VP_ZONE_PRINT | VP_ZONE_SMOOTH))
        print_run(thread, frame.kind, time, mode & VP_ZONE_SMOOTH, factor);
}

/* For a thread that ends, or ends its process. It has not stalled, so it leaves its lane. */
COLD void abandon_runs(struct vp_zone_thread *thread)
{
    bool is_stale = thread->spell != VP_LOAD(SWITCH) / VP_ZONES_SPELL;
    while (thread->depth) {
        unsigned depth = thread->depth - 1;
        if (thread->lane->runs[depth].kind && !(is_stale && !thread->frames[depth].token))
            end(thread, depth, -1, true);
        else
            thread->depth--;
    }
    VP_STORE(thread->lane->depth, 0);
    VP_RELEASE(thread->lane->tid, 0);
}

/* Says so once in each epoch. A recording alone must not make the program print anything. */
COLD void report_unmatched(const char *name)
{
    if (VP_LOAD(SWITCH) & VP_ZONES_ENABLED &&
        __atomic_fetch_add(&vp_zone_memory->unmatched, 1, __ATOMIC_RELAXED) == 0)
        fprintf(stderr,
                "zones: '%s' ended, but this thread has not begun it since zones came on. "
                "Further such ends are only counted.\n",
                name);
}

uint32_t vp_zone_enter_(uint32_t *site, const char *name, unsigned options, uint64_t budget_ns)
{
    return begin(find_kind(site, name, options, budget_ns), options, false);
}

void vp_zone_leave_(uint32_t token)
{
    struct vp_zone_thread *thread = vp_zone_thread_self;
    for (unsigned depth = thread ? thread->depth : 0; depth--;) {
        if (thread->frames[depth].token == token) {
            end(thread, depth, -1, false);
            return;
        }
    }
}

void vp_zone_begin_(uint32_t *site, const char *name, unsigned options)
{
    begin(find_kind(site, name, options, 0), options, true);
}

void vp_zone_end_(const char *name, double factor)
{
    struct vp_zone_thread *thread = this_thread();
    if (RARELY(!thread))
        return;
    if (RARELY(thread->dropped && thread->depth == VP_ZONE_MAX_DEPTH)) {
        thread->dropped--;
        return;
    }
    for (unsigned depth = thread->depth; depth--;) {
        const struct vp_zone_frame *frame = &thread->frames[depth];
        if (!frame->token && strcmp(vp_zone_memory_name(frame->kind), name) == 0) {
            end(thread, depth, factor, false);
            return;
        }
    }
    if (thread->dropped)
        thread->dropped--;
    else
        report_unmatched(name);
}

static void record_moment(uint32_t *site, const char *name, unsigned options, int64_t value)
{
    if (!(VP_ACQUIRE(SWITCH) & VP_ZONES_RECORDED))
        return;
    struct vp_zone_thread *thread = this_thread();
    uint16_t kind = (uint16_t)find_kind(site, name, options, 0);
    if (thread && kind)
        record(thread,
               (struct vp_zone_record){vp_zone_now(), 0, value, thread->tid, kind, 0, false});
    else
        increment(&vp_zone_memory->unrecorded);
}

void vp_zone_count_(uint32_t *site, const char *name, int64_t value)
{
    record_moment(site, name, VP_ZONE_COUNTER_, value);
}

void vp_zone_trigger_(const char *why)
{
    record_moment(NULL, why, VP_ZONE_TRIGGER_, 0);
}

void vp_zones_enable(void)
{
    if (vp_zone_memory)
        vp_zone_switch_on(&SWITCH, VP_ZONES_ENABLED);
}

void vp_zones_disable(void)
{
    vp_zone_switch_off(&SWITCH, VP_ZONES_ENABLED);
}

void vp_zones_set_mode(unsigned mode)
{
    VP_STORE(usual_mode, mode);
}

void vp_zones_set_smoothing(double factor)
{
    if (factor >= 0 && factor <= 1)
        VP_STORE(smoothing_millionths, (uint32_t)(factor * MILLION));
}

void vp_zones_print(FILE *out)
{
    if (!vp_zone_memory)
        return;
    flockfile(out);
    vp_zone_table_print(vp_zone_memory, out);
    fflush(out);
    funlockfile(out);
}

struct vp_zone_summary vp_zones_summary(const char *name)
{
    return vp_zone_memory ? vp_zone_table_find(vp_zone_memory, name)
                          : (struct vp_zone_summary){.count = 0};
}

void vp_zones_clear(void)
{
    if (vp_zone_memory)
        vp_zone_region_clear(vp_zone_memory);
}

static void obey_mode_variable(const char *value)
{
    prints_at_exit = strcmp(value, "collect") == 0;
    if (strcmp(value, "print") == 0) {
        vp_zones_set_mode(VP_ZONE_PRINT);
    } else if (strcmp(value, "smooth") == 0) {
        vp_zones_set_mode(VP_ZONE_SMOOTH);
    } else if (!prints_at_exit) {
        fprintf(stderr, "zones: VICPROF_ZONES must be collect, print or smooth, not '%s'.\n",
                value);
        return;
    }
    vp_zones_enable();
}

/* Records from the first zone on, before the recorder can have found the process. */
static void expect_recorder(int pid)
{
    awaits_recorder = pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
    if (awaits_recorder) {
        VP_STORE(vp_zone_memory->lease, vp_zone_lease(vp_zone_now()));
        vp_zone_switch_on(&SWITCH, VP_ZONES_RECORDED);
    }
}

static void on_fork_in_child(void)
{
    int error = errno;
    if (vp_zone_memory)
        vp_zone_memory_open();
    vp_zone_threads_forked();
    errno = error;
}

/* Where a process has several copies of this library, all of them must start and stop the one that
 * the loader binds the public functions to. Being weak keeps these calls from being inlined. */
__attribute__((weak, visibility("default"))) void vp_zones_start_(void);
__attribute__((weak, visibility("default"))) void vp_zones_stop_(void);

void vp_zones_start_(void)
{
    if (copies++ || !vp_zone_threads_start(abandon_runs) ||
        pthread_atfork(vp_zone_memory_prepare_fork, NULL, on_fork_in_child))
        return;
    int error = errno;
    vp_zone_memory_open();
    const char *mode = secure_getenv("VICPROF_ZONES");
    const char *recorder = secure_getenv(VP_ZONE_RECORDER_VARIABLE);
    if (mode && *mode)
        obey_mode_variable(mode);
    if (recorder && vp_zone_memory)
        expect_recorder(atoi(recorder));
    errno = error;
}

static bool holds_unseen_records(void)
{
    const struct vp_zone_region *region = vp_zone_memory;
    if (!awaits_recorder || VP_LOAD(region->attached) ||
        !vp_zone_lease_holds(region, vp_zone_now()))
        return false;
    for (uint32_t i = 0; i < VP_LOAD(region->ring_count); i++)
        if (VP_LOAD(region->rings[i].head) || VP_LOAD(region->lanes[i].depth))
            return true;
    return false;
}

void vp_zones_stop_(void)
{
    if (--copies || !vp_zone_memory)
        return;
    if (vp_zone_thread_self)
        abandon_runs(vp_zone_thread_self);
    if (prints_at_exit)
        vp_zones_print(stdout);
    for (int step = 0; step < LINGER_STEPS && holds_unseen_records(); step++)
        usleep(LINGER_STEP_US);
    /* The code that the key would call may be about to be unloaded. */
    vp_zone_threads_stop();
}

/* Before the program's own constructors, which may have zones. */
__attribute__((constructor(101))) static void start(void)
{
    vp_zones_start_();
}

__attribute__((destructor(101))) static void stop(void)
{
    vp_zones_stop_();
}
