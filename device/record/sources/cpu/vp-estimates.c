/* How long a thread has waited is known: the time that has passed, less its CPU time. Only where
 * must be estimated. To take each Nth switch would give a rare long sleep to the many short waits
 * around it, so it is done by time:
 *
 *     the thread   ##_#_##_#_#____________________#_#_##_#_#_#      # runs, _ waits
 *     looks        |         |         |         |         |
 *                      (1)       (2)       (2)        (1)
 *
 * A look that finds the thread asleep gives that place all the time since the last look (2). What
 * is then left over was spent in waits too short to be looked at, or ready. It goes to the next
 * switch that a core happens to sample (1). Either way it is taken from one account, so the total
 * stays right. */
#include "vp-estimates.h"

#include "vp-time.h"

/* By chance the looks find more sleep than there was, until later ones find less. */
#define MOST_OVERDRAFT ((int64_t)(150 * VP_MILLISECOND))

/* Takes up to `length` from the account, for a wait that ends at the last look. */
static bool draw(struct vp_estimate *estimate, int64_t length, struct vp_sample *sample)
{
    length = VP_MIN(length, (int64_t)vp_growth(estimate->written_until, estimate->looked_at));
    if (length <= 0)
        return false;
    estimate->owed_ns -= length;
    estimate->written_until = estimate->looked_at;
    sample->period = (uint64_t)length;
    sample->time = estimate->looked_at - sample->period;
    return true;
}

bool vp_estimates_claim(struct vp_thread *thread, struct vp_sample *sample)
{
    return draw(&thread->estimate, thread->estimate.owed_ns, sample);
}

/* False unless it slept all the while that its stack was read. */
static bool peek_steadily(const struct vp_ring_reader_parts *parts, struct vp_thread *thread,
                          struct vp_sample *sample)
{
    int pid = thread->process->entry.id, tid = thread->entry.id;
    uint64_t switches = vp_proc_read_switches(pid, tid);
    vp_unwinder_peek(parts->unwinder, thread, parts->clock, sample);
    struct vp_proc_stat stat;
    return vp_proc_read_thread_stat(pid, tid, &stat) && stat.asleep &&
           vp_proc_read_switches(pid, tid) == switches;
}

static void look(struct vp_ring_reader *reader, const struct vp_ring_reader_parts *parts,
                 struct vp_thread *thread)
{
    struct vp_estimate *estimate = &thread->estimate;
    struct vp_proc_stat stat;
    if (!vp_proc_read_thread_stat(thread->process->entry.id, thread->entry.id, &stat) ||
        stat.is_exiting)
        return;
    uint64_t now = vp_clock_now(parts->clock), cpu_ns = stat.user_ns + stat.system_ns;
    /* One that was born in the storm has had no wait recorded. */
    if (!estimate->looked_at && thread->books.born_at > parts->tally->storm_began_at)
        *estimate = (struct vp_estimate){thread->books.born_at, 0, thread->books.born_at};
    else if (!estimate->looked_at)
        *estimate = (struct vp_estimate){now, cpu_ns, now};
    int64_t passed = (int64_t)vp_growth(estimate->looked_at, now);
    estimate->owed_ns += passed - (int64_t)vp_growth(estimate->cpu_ns, cpu_ns);
    estimate->looked_at = now;
    estimate->cpu_ns = cpu_ns;

    struct vp_sample sample = {.time = now, .event = (unsigned)parts->choice->wait_event};
    if (passed && stat.asleep && peek_steadily(parts, thread, &sample) &&
        draw(estimate, VP_MIN(passed, estimate->owed_ns + MOST_OVERDRAFT), &sample))
        vp_ring_reader_add_sample(reader, thread, &sample);
}

uint64_t vp_estimates_look(struct vp_ring_reader *reader, const struct vp_ring_reader_parts *parts)
{
    uint64_t spent = 0;
    VP_EACH_THREAD (thread, parts->tasks) {
        if (thread->storm.is_followed || !vp_ring_reader_can_wait(reader, thread))
            continue;
        uint64_t began = vp_time_used();
        look(reader, parts, thread);
        spent += vp_growth(began, vp_time_used());
        vp_ring_reader_drain(reader);
    }
    return spent;
}
