/* A core tells only of switch-outs, so a turn is known when it ends: it began with the switch-out
 * before. A thread's pause lasts from its own switch-out to the start of its next turn.
 *
 *     core 0   ...A|B B B B|idle|A A|...      A's pause is from the first bar to the third
 *
 * So turns and pauses fit together exactly, whether or not a sample gives the pause its reason. */
#include "vp-follower-private.h"

#include "vp-time.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

/* A lock's holder can be read only while the wait lasts. */
#define POLL_INTERVAL (5 * VP_MILLISECOND)
/* A watch has that pace only for a while after a long wait for a lock. */
#define WATCH_POLL_INTERVAL (50 * VP_MILLISECOND)
#define WATCH_ALERT_TIME (50 * VP_MILLISECOND)
/* After so long a turn is written without waiting for the pause that would imply it. */
#define LONGEST_DEBT (100 * VP_MILLISECOND)

enum {
    TICKS_A_SWEEP = 5
};

struct vp_follower *vp_follower_new(struct vp_follower_parts parts)
{
    struct vp_follower *follower =
        vp_alloc(1, sizeof *follower + parts.cpu_count * sizeof *follower->cores);
    struct vp_reasons *reasons = vp_reasons_new(parts.tasks->stream);
    *follower = (struct vp_follower){
        parts,
        getpid(),
        .from = UINT64_MAX,
        .reasons = reasons,
        .causes = vp_causes_new(parts.tasks, reasons, parts.clock),
        .scenes = vp_scene_reader_new(parts.kernel, parts.tasks->binaries),
        .strangers.stream = parts.tasks->stream,
        .load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
    };
    return follower;
}

void vp_follower_free(struct vp_follower *follower)
{
    if (!follower)
        return;
    vp_fd_close(&follower->load_fd);
    free(follower->watched.items);
    vp_strangers_clear(&follower->strangers);
    free(follower->scenes);
    vp_causes_free(follower->causes);
    free(follower->reasons);
    free(follower);
}

static bool is_following(const struct vp_follower *follower)
{
    return follower->from != UINT64_MAX;
}

static void note_loss(struct vp_follower *follower, uint64_t until)
{
    if (follower->lost_since && until > follower->lost_since) {
        vp_sample_writer_lose(follower->parts.samples, VP_LOSS_STATES, follower->lost_since, until,
                              1);
        follower->lost_since = until;
    }
}

/* A thread that runs has a pause too, which its next record shows to be empty. */
void vp_follower_start(struct vp_follower *follower, uint64_t time)
{
    note_loss(follower, time);
    follower->lost_since = follower->in_storm ? time : 0;
    follower->from = time;
    vp_causes_set_clocks(follower->causes);
    vp_strangers_doubt(&follower->strangers);
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++)
        follower->cores[cpu] = (struct core){.since = time};
    VP_EACH_THREAD (thread, follower->parts.tasks) {
        thread->pause.pending = false;
        thread->pause.written_until = 0;
        if (vp_follower_has_pauses(follower, thread))
            vp_pause_begin(follower, thread, time, true);
    }
}

void vp_follower_settle(struct vp_follower *follower)
{
    if (is_following(follower) && follower->unsampled_until > follower->from + VP_SLOW_CHANGE)
        vp_sample_writer_lose(follower->parts.samples, VP_LOSS_STATES, follower->from,
                              follower->unsampled_until, 1);
}

void vp_follower_stop(struct vp_follower *follower, uint64_t time)
{
    vp_follower_cut(follower, time);
    follower->from = UINT64_MAX;
    follower->lost_since = time;
}

void vp_follower_miss(struct vp_follower *follower, uint64_t time)
{
    if (!is_following(follower))
        return;
    vp_follower_stop(follower, time);
    vp_follower_start(follower, vp_clock_now(follower->parts.clock));
}

/* The thread's number in the stream, with its priority written. `thread` may be an earlier one with
 * that tid, or NULL. */
static uint32_t name_runner(struct vp_follower *follower, int pid, int tid,
                            struct vp_thread *thread, uint64_t time)
{
    struct vp_standing *standing;
    uint32_t number;
    if (thread && thread->process->entry.id == pid && !thread->process->is_stranger) {
        standing = &thread->standing;
        number = vp_tasks_thread_number(follower->parts.tasks, thread);
    } else {
        struct vp_stranger *stranger = vp_strangers_find(&follower->strangers, pid, tid);
        standing = &stranger->standing;
        number = vp_strangers_number(&follower->strangers, stranger);
    }
    if (time >= standing->next_read && tid > 0)
        vp_looks_read_priority(follower, standing, tid, number, time);
    return number;
}

/* A command is still a copy of the recorder until it executes, and must not get that name. */
static void end_turn(struct vp_follower *follower, unsigned cpu, int pid, int tid,
                     struct vp_thread *thread, uint64_t time, bool pause_follows)
{
    struct core *core = &follower->cores[cpu];
    if (time <= core->since)
        return;
    if (tid && !(thread && thread->process->before_exec)) {
        uint32_t number = name_runner(follower, pid, tid, thread, time);
        struct vp_pause *pause = pause_follows ? &thread->pause : NULL;
        if (pause && pause->written_until == core->since && pause->written_thread == number) {
            pause->owes_turn = true;
            pause->turn_cpu = cpu;
        } else {
            VP_STREAM_PUT_OFTEN(follower->parts.tasks->stream, VP_CHUNK_TURNS, turn,
                                (struct vp_turn_entry){core->since, time, number, cpu});
        }
    }
    core->since = time;
}

void vp_follower_cut(struct vp_follower *follower, uint64_t time)
{
    note_loss(follower, time);
    if (!is_following(follower))
        return;
    VP_EACH_THREAD (thread, follower->parts.tasks) {
        if (thread->pause.pending && !thread->sweeps_since_end)
            vp_pause_write(follower, thread, time, true, NULL);
        thread->pause.written_until = 0;
    }
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++) {
        const struct core *core = &follower->cores[cpu];
        end_turn(follower, cpu, core->pid, core->tid,
                 vp_tasks_find_thread(follower->parts.tasks, core->tid), time, false);
    }
}

void vp_follower_keep(struct vp_follower *follower)
{
    struct vp_tasks *tasks = follower->parts.tasks;
    vp_reasons_keep(follower->reasons);
    vp_causes_keep(follower->causes);
    vp_strangers_keep(&follower->strangers);
    VP_EACH_THREAD (thread, tasks) {
        vp_standing_forget(&thread->standing);
        vp_history_keep(tasks->stream->history, VP_CHUNK_REASONS, thread->pause.cause.reason);
    }
}

void vp_follower_see(struct vp_follower *follower, const struct vp_record *record, int pid, int tid)
{
    struct core *core = &follower->cores[record->cpu];
    if (tid > 0 && tid != core->left_tid && record->time >= follower->from && !follower->in_storm) {
        core->pid = pid;
        core->tid = tid;
    }
}

/* A thread that takes the core from one that was releasing its futex was woken by that one. If the
 * releaser had only just got the lock, its own holder had it for most of the wait. */
static void credit_waker(struct vp_follower *follower, const struct core *core,
                         struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    struct vp_thread *waker = vp_tasks_find_thread(follower->parts.tasks, core->left_tid);
    if (!waker || waker->process != thread->process || core->since <= pause->from + 1 ||
        !vp_causes_is_release(core->waker_arguments, pause->cause.futex_addr))
        return;
    pause->is_woken_at_end = true;
    if (pause->cause.kind != VP_REASON_MUTEX)
        return;
    const struct vp_pause *before = &waker->pause;
    if (before->written_futex_addr == pause->cause.futex_addr &&
        before->written_until > pause->from) {
        if (before->written_holding.last > pause->from)
            vp_pause_hold(follower, thread, before->written_holding.holder,
                          before->written_holding.last);
        else if (!pause->holding_count)
            return;
    }
    vp_pause_hold_by_tid(follower, thread, waker->entry.id, core->since - 1);
}

void vp_follower_resume(struct vp_follower *follower, const struct vp_record *record,
                        struct vp_thread *thread, const struct vp_sample *wait)
{
    const struct core *core = &follower->cores[record->cpu];
    if (!thread->pause.pending || thread->entry.id == core->left_tid ||
        record->time < follower->from)
        return;
    if (core->has_waker && thread->pause.cause.futex_addr)
        credit_waker(follower, core, thread);
    vp_pause_write(follower, thread, core->since, false, wait);
    if (follower->parts.triggers)
        vp_beats_wake(follower, thread, core->since);
    thread->pause.pending = false;
}

uint64_t vp_follower_switch(struct vp_follower *follower, const struct vp_record *record, int pid,
                            int tid, struct vp_thread *thread)
{
    struct core *core = &follower->cores[record->cpu];
    if (record->time < follower->from)
        return record->time;
    if (tid > 0 && tid == core->left_tid)
        return core->left_at;
    int left_tid = tid;
    /* A thread that has ended has lost its id: Linux 3.18 gives it the idle thread's. */
    if (tid <= 0 && core->tid) {
        left_tid = -1;
        pid = core->pid;
        tid = core->tid;
        thread = vp_tasks_find_thread(follower->parts.tasks, tid);
    }
    bool pauses = thread && thread->process->entry.id == pid && left_tid > 0 &&
                  vp_follower_has_pauses(follower, thread);
    end_turn(follower, record->cpu, pid, tid, thread, record->time, pauses);
    if (pauses)
        vp_pause_begin(follower, thread, core->since, false);
    core->left_tid = left_tid;
    core->left_at = record->time;
    core->tid = 0;
    core->has_waker = false;
    return record->time;
}

void vp_follower_forget_switch(struct vp_follower *follower, unsigned cpu)
{
    follower->cores[cpu].left_tid = 0;
}

void vp_follower_explain(struct vp_follower *follower, const struct vp_record *record,
                         const uint64_t *ip, struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    if (!pause->pending || record->time < follower->from)
        return;
    const struct vp_scene *scene =
        vp_scene_from_sample(follower->scenes, thread, pause->from, ip, record->body);
    vp_causes_find(follower->causes, scene, record->time, &pause->cause);
    pause->is_explained = true;
    pause->presumed_at_pc = pause->cause.is_presumed ? scene->pc : 0;
    if (pause->cause.owner)
        vp_pause_hold_by_tid(follower, thread, pause->cause.owner, pause->from);
    if (pause->cause.kind == VP_REASON_PREEMPTED && scene->stance != VP_STANCE_CALL &&
        scene->has_arguments) {
        struct core *core = &follower->cores[record->cpu];
        core->has_waker = true;
        memcpy(core->waker_arguments, scene->arguments, sizeof core->waker_arguments);
    }
}

void vp_follower_end_fault(struct vp_follower *follower, struct vp_thread *thread, uint64_t pc)
{
    struct vp_pause *pause = &thread->pause;
    if (pause->pending && pause->presumed_at_pc == pc) {
        pause->cause = vp_causes_plain(follower->causes, VP_REASON_PAGE_FAULT);
        pause->explained_at = 0;
    }
}

void vp_follower_take_task(struct vp_follower *follower, const struct vp_record *record)
{
    if (!is_following(follower))
        return;
    vp_strangers_take(&follower->strangers, record->type, record->body);
    if (record->type == PERF_RECORD_EXIT) {
        struct vp_reader body = record->body;
        int pid = (int)vp_reader_u64(&body); /* with its parent's */
        vp_follower_see(follower, record, pid, (int)vp_reader_u32(&body));
    }
}

void vp_follower_add_thread(struct vp_follower *follower, struct vp_thread *thread, uint64_t time)
{
    if (!is_following(follower) || !vp_follower_has_pauses(follower, thread))
        return;
    vp_pause_begin(follower, thread, VP_MAX(time, follower->from), time < follower->from);
    thread->pause.is_explained = time >= follower->from;
    if (thread->pause.is_explained)
        thread->pause.cause = vp_causes_plain(follower->causes, VP_REASON_PREEMPTED);
}

static bool is_on_core(const struct vp_follower *follower, int tid)
{
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++)
        if (follower->cores[cpu].tid == tid)
            return true;
    return false;
}

/* Takes up the threads that /proc has told of, and the pauses whose next look has come near. */
static void tick(struct vp_follower *follower, uint64_t now)
{
    vp_causes_set_clocks(follower->causes);
    if (++follower->ticks % TICKS_A_SWEEP == 0)
        vp_strangers_sweep(&follower->strangers);
    VP_EACH_THREAD (thread, follower->parts.tasks) {
        if (!vp_follower_has_pauses(follower, thread))
            continue;
        if (!thread->pause.pending && !is_on_core(follower, thread->entry.id))
            vp_pause_begin(follower, thread, now, true);
        vp_beats_check(follower, thread, now);
        if (!thread->pause.pending)
            continue;
        if (now > thread->pause.from + LONGEST_DEBT)
            vp_pause_pay_turn(follower, thread);
        vp_looks_watch(follower, thread);
    }
}

void vp_follower_set_storm(struct vp_follower *follower, bool rages, uint64_t time)
{
    note_loss(follower, time);
    follower->in_storm = rages;
    if (!is_following(follower))
        return;
    follower->lost_since = rages ? time : 0;
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++) {
        struct core *core = &follower->cores[cpu];
        struct vp_thread *thread = vp_tasks_find_thread(follower->parts.tasks, core->tid);
        if (!core->tid || !thread || !vp_follower_has_pauses(follower, thread)) {
            end_turn(follower, cpu, core->pid, core->tid, thread, time, false);
            *core = (struct core){.since = rages ? 0 : time};
        }
    }
    vp_strangers_doubt(&follower->strangers);
    VP_EACH_THREAD (thread, follower->parts.tasks) {
        if (thread->pause.pending && !thread->sweeps_since_end &&
            !vp_follower_has_pauses(follower, thread)) {
            vp_pause_write(follower, thread, time, true, NULL);
            thread->pause.pending = false;
        }
    }
    tick(follower, time);
}

uint64_t vp_follower_switch_in(struct vp_follower *follower, struct vp_thread *thread, unsigned cpu,
                               uint64_t time)
{
    struct core *core = &follower->cores[cpu];
    if (!is_following(follower))
        return time;
    if (core->tid != thread->entry.id)
        *core = (struct core){.since = VP_MAX(VP_MAX(time, core->left_at),
                                              VP_MAX(follower->from, thread->pause.from)),
                              .pid = thread->process->entry.id,
                              .tid = thread->entry.id};
    return core->since;
}

uint64_t vp_follower_poll(struct vp_follower *follower, uint64_t now, bool is_tick)
{
    bool exact = !vp_sample_writer_congested(follower->parts.samples);
    if (exact != is_following(follower))
        (exact ? vp_follower_start : vp_follower_stop)(follower, now);
    note_loss(follower, now);
    if (!exact)
        return VP_SECOND;
    if (is_tick)
        tick(follower, now);
    vp_looks_take(follower, now);
    /* A thread may have its priority only for as long as it keeps the core. */
    for (unsigned cpu = 0; cpu < follower->parts.cpu_count; cpu++) {
        const struct core *core = &follower->cores[cpu];
        struct vp_thread *thread =
            core->tid ? vp_tasks_find_thread(follower->parts.tasks, core->tid) : NULL;
        if (thread && thread->defined && now >= thread->standing.next_read)
            vp_looks_read_priority(follower, &thread->standing, core->tid, thread->number, now);
    }
    return follower->parts.triggers && now > follower->lock_seen_at + WATCH_ALERT_TIME
               ? WATCH_POLL_INTERVAL
               : POLL_INTERVAL;
}
