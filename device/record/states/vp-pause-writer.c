/* A pause, from its start to its entries in the stream. One that has a sample takes its thread and
 * times from that, and may imply the turn before it. */
#include "vp-follower-private.h"

#include "vp-time.h"

/* A relative deadline is counted from the switch, which comes a little after the call. */
#define CALL_TO_SWITCH (VP_MILLISECOND / 5)

void vp_pause_begin(struct vp_follower *follower, struct vp_thread *thread, uint64_t time,
                    bool began_earlier)
{
    struct vp_pause *pause = &thread->pause;
    pause->pending = true;
    pause->began_earlier = began_earlier;
    pause->is_explained = pause->is_woken_at_end = false;
    pause->from = time;
    pause->whole_from = began_earlier ? 0 : time;
    pause->unseen_until = began_earlier ? time : pause->unseen_until;
    pause->place = 0;
    pause->cause.kind = VP_REASON_UNKNOWN;
    pause->cause.futex_addr = pause->presumed_at_pc = 0;
    pause->explained_at = pause->deadline_read_at = pause->next_look = 0;
    pause->asleep_at[0] = pause->asleep_at[1] = pause->ready_at = 0;
    pause->holding_count = 0;
    vp_looks_watch(follower, thread);
}

void vp_pause_pay_turn(struct vp_follower *follower, struct vp_thread *thread)
{
    struct vp_pause *pause = &thread->pause;
    if (pause->owes_turn)
        VP_STREAM_PUT(
            follower->parts.tasks->stream, VP_CHUNK_TURNS,
            .turn = {pause->written_until, pause->from, pause->written_thread, pause->turn_cpu});
    pause->owes_turn = false;
}

static void write_holding(struct vp_follower *follower, struct vp_thread *thread,
                          struct vp_holding holding, uint64_t until)
{
    struct vp_tasks *tasks = follower->parts.tasks;
    struct vp_hold_entry hold = {holding.first, vp_tasks_thread_number(tasks, thread),
                                 holding.holder};
    if (holding.first >= until)
        return;
    VP_STREAM_PUT(tasks->stream, VP_CHUNK_HOLDS, .hold = hold);
    hold.time_ns = holding.last = holding.last < until ? holding.last : holding.first;
    if (holding.last != holding.first)
        VP_STREAM_PUT(tasks->stream, VP_CHUNK_HOLDS, .hold = hold);
    thread->pause.written_holding = holding;
}

void vp_pause_hold(struct vp_follower *follower, struct vp_thread *thread, uint32_t holder,
                   uint64_t time)
{
    struct vp_pause *pause = &thread->pause;
    struct vp_holding *latest = &pause->holdings[pause->holding_count - !!pause->holding_count];
    if (pause->holding_count && latest->holder == holder) {
        latest->last = VP_MAX(latest->last, time);
        return;
    }
    if (pause->holding_count == VP_MAX_HOLDINGS) {
        write_holding(follower, thread, pause->holdings[0], UINT64_MAX);
        memmove(pause->holdings, pause->holdings + 1, --pause->holding_count * sizeof *latest);
    }
    pause->holdings[pause->holding_count++] = (struct vp_holding){holder, time, time};
}

/* Only glibc's locks are known to hold a tid there, so any other number must be passed over. */
void vp_pause_hold_by_tid(struct vp_follower *follower, struct vp_thread *thread, int tid,
                          uint64_t time)
{
    struct vp_tasks *tasks = follower->parts.tasks;
    const struct vp_cause *cause = &thread->pause.cause;
    struct vp_thread *holder = tid > 0 ? vp_tasks_find_thread(tasks, tid) : NULL;
    if (holder && !holder->process->is_stranger) {
        if (holder->process == thread->process || cause->is_shared)
            vp_pause_hold(follower, thread, vp_tasks_thread_number(tasks, holder), time);
        return;
    }
    /* Of strangers, only one that has run during the recording is believed. */
    struct vp_stranger *stranger =
        cause->is_shared ? vp_id_table_find(&follower->strangers.table, tid) : NULL;
    if (stranger)
        vp_pause_hold(follower, thread, vp_strangers_number(&follower->strangers, stranger), time);
}

static uint64_t latest_before(const uint64_t times[2], uint64_t end)
{
    return times[0] < end ? times[0] : times[1] < end ? times[1] : 0;
}

/* Sets the entry's bounds on the wake-up, and its flag for a timeout. */
static void bound_wake(const struct vp_follower *follower, const struct vp_pause *pause,
                       struct vp_pause_entry *entry)
{
    const struct vp_cause *cause = &pause->cause;
    uint64_t from = entry->from_ns, to = entry->to_ns;
    uint64_t asleep = latest_before(pause->asleep_at, to);
    uint64_t woken = pause->ready_at && pause->ready_at < to ? pause->ready_at : to;
    bool is_open = entry->flags & VP_PAUSE_OPEN;
    uint64_t deadline = is_open ? cause->deadline : vp_pause_deadline(pause, to);
    deadline = pause->is_explained ? deadline : 0;
    if (deadline && deadline <= woken + (woken == to && !is_open ? CALL_TO_SWITCH : 0)) {
        entry->flags |= VP_PAUSE_TIMED_OUT;
        woken = VP_MIN(woken, deadline + cause->slack_ns);
        asleep = cause->is_timer_alone ? deadline : asleep;
    } else if (is_open && deadline > to && cause->is_timer_alone) {
        asleep = woken;
    } else if (pause->is_woken_at_end && woken == to) {
        asleep = to;
    }
    uint64_t quiet = latest_before(follower->quiet_at, woken);
    asleep = VP_MAX(asleep, quiet);
    entry->woken_by_ns = VP_MAX(from, woken);
    entry->asleep_until_ns = VP_MIN(VP_MAX(from, asleep), entry->woken_by_ns);
}

static bool is_its_sample(const struct vp_pause_entry *entry, const struct vp_sample *wait)
{
    return wait && wait->time == entry->from_ns && wait->period == entry->to_ns - entry->from_ns;
}

/* The wake-up is rounded outwards, to the steps in which it is then stored. */
static void join_sample(struct vp_follower *follower, struct vp_stored_pause *stored)
{
    static const uint64_t MASK = (1 << VP_WAKE_SHIFT) - 1;
    stored->has_sample = true;
    stored->sample = follower->parts.tasks->stream->chunks.counts[VP_CHUNK_SAMPLES] - 1;
    if (stored->ready_ns == VP_ALL_THE_REST)
        return;
    uint64_t rest = stored->ready_ns & MASK;
    stored->ready_ns -= rest;
    if (stored->doubt_ns != VP_ALL_THE_REST)
        stored->doubt_ns = (stored->doubt_ns + rest + MASK) & ~MASK;
    if (stored->doubt_ns >= stored->length_ns - stored->ready_ns)
        stored->doubt_ns = VP_ALL_THE_REST;
}

void vp_pause_write(struct vp_follower *follower, struct vp_thread *thread, uint64_t time,
                    bool is_open, const struct vp_sample *wait)
{
    struct vp_tasks *tasks = follower->parts.tasks;
    struct vp_pause *pause = &thread->pause;
    if (time <= pause->from) {
        vp_pause_pay_turn(follower, thread);
        return;
    }
    /* What a look found after the end belongs to a later pause. */
    if (!is_open && pause->explained_at >= time) {
        pause->is_explained = pause->presumed_at_pc;
        if (pause->is_explained)
            pause->cause = vp_causes_plain(follower->causes, VP_REASON_PREEMPTED);
    }
    if (!pause->is_explained && !is_open)
        follower->unsampled_until = time;
    struct vp_pause_entry entry = {
        pause->from,
        time,
        pause->from,
        pause->from,
        vp_tasks_thread_number(tasks, thread),
        pause->is_explained ? pause->cause.reason
                            : vp_reasons_plain(follower->reasons, VP_REASON_UNKNOWN, NULL),
        (pause->began_earlier ? VP_PAUSE_BEGAN_EARLIER : 0) | (is_open ? VP_PAUSE_OPEN : 0)};
    if (!pause->is_explained || pause->cause.kind != VP_REASON_PREEMPTED)
        bound_wake(follower, pause, &entry);

    struct vp_stored_pause stored = vp_pause_store(&entry);
    if (is_its_sample(&entry, wait)) {
        join_sample(follower, &stored);
        stored.follows_turn = pause->owes_turn && pause->written_thread == entry.thread &&
                              pause->turn_cpu == wait->cpu;
        pause->owes_turn &= !stored.follows_turn;
    }
    vp_pause_pay_turn(follower, thread);
    VP_STREAM_PUT_OFTEN(tasks->stream, VP_CHUNK_PAUSES, pause, stored);

    pause->written_holding.last = 0;
    for (unsigned i = 0; i < pause->holding_count; i++)
        write_holding(follower, thread, pause->holdings[i], time);
    pause->holding_count = 0;
    pause->written_futex_addr = pause->cause.futex_addr;
    pause->written_thread = entry.thread;
    pause->written_until = pause->from = time;
    pause->began_earlier = true;
    pause->next_look = 0;
}
