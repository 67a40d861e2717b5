/* Keeps what waits cost within a bound, whoever switches and however often.
 *
 * In a storm the events are renewed so that a switch costs next to nothing: the cores sample only a
 * few, and the threads that switch most have no events of their own. Their waits are estimated, as
 * vp-estimates.c tells. A calm thread keeps an event, whose running time then says when each of its
 * waits has ended. That event is not inherited, as a new thread may be part of the storm. */
#include "vp-cpu-private.h"

#include "vp-estimates.h"

#include <inttypes.h>

#define LEAST_LOOK_INTERVAL (20 * VP_MILLISECOND)

enum {
    /* The looks take one part in so many of a core. */
    LOOKS_APART = 50,
    LOOKS_AVERAGED = 16,
};

static uint32_t recent_waits(const struct sampling *sampling, const struct vp_thread *thread)
{
    return thread->storm.window == sampling->tally.window ? thread->storm.waits : 0;
}

/* Gives up the busiest threads until the rest take half of the limit. Returns whether any was. */
static bool give_up_threads(struct sampling *sampling, uint64_t window_ns)
{
    struct vp_tasks *tasks = sampling->context->tasks;
    uint64_t allowed = sampling->storm.limit * window_ns / VP_SECOND / 2 / VP_WAIT_LOAD;
    uint64_t most = 2 * allowed, sum = 0;
    do {
        most /= 2;
        sum = 0;
        VP_EACH_THREAD (thread, tasks)
            sum += recent_waits(sampling, thread) <= most ? recent_waits(sampling, thread) : 0;
    } while (sum > allowed);

    bool any = false;
    VP_EACH_THREAD (thread, tasks) {
        if (recent_waits(sampling, thread) > most && !thread->storm.is_given_up)
            any = thread->storm.is_given_up = true;
    }
    return any;
}

static void tell_of_storm(struct sampling *sampling)
{
    struct vp_context *context = sampling->context;
    if (!sampling->rate.has_estimates)
        vp_stream_writer_notice(
            context->stream, VP_NOTICE_WARNING, "switch-storm",
            "At %.2f s threads switched too often to be followed without slowing them: more "
            "than %" PRIu64 " waits a second, or %" PRIu64 " switches in other programs. During "
            "such a storm the waits of %s are estimated, and their states are unknown.",
            (double)(context->now - context->started_at) / VP_SECOND,
            sampling->storm.limit / (VP_WAIT_LOAD + 1), sampling->storm.limit,
            context->options->whole_system ? "all threads" : "busy and new threads");
    sampling->rate.has_estimates = true;
}

void vp_storms_look(struct sampling *sampling)
{
    uint64_t spent = vp_estimates_look(sampling->ring_reader, &sampling->parts);
    /* A sleeper takes longer to look at, but the next look's time must not depend on what this one
     * found. */
    sampling->look_cost = (sampling->look_cost * (LOOKS_AVERAGED - 1) + spent) / LOOKS_AVERAGED;
    uint64_t interval =
        VP_MAX(LEAST_LOOK_INTERVAL, LOOKS_APART * VP_MAX(sampling->look_cost, spent / 4));
    sampling->next_look = vp_rate_next_look(&sampling->rate, interval);
}

void vp_storms_renewed(struct sampling *sampling)
{
    bool rages = sampling->storm.rages, raged = sampling->next_look != UINT64_MAX;
    if (!rages && !raged)
        return;
    if (raged)
        vp_storms_look(sampling);
    vp_ring_reader_set_storm(sampling->ring_reader, rages);
    sampling->next_look = UINT64_MAX;
    if (rages)
        vp_storms_look(sampling);
    if (raged)
        vp_ring_reader_find_sleepers(sampling->ring_reader, 0);
}

static void calm_down(struct sampling *sampling)
{
    VP_EACH_THREAD (thread, sampling->context->tasks)
        thread->storm.is_given_up = false;
    sampling->targets_storm = false;
    sampling->must_renew = true;
}

void vp_storms_watch(struct sampling *sampling, uint64_t now)
{
    struct vp_tally *tally = &sampling->tally;
    struct vp_storm *storm = &sampling->storm;
    bool raged = storm->rages;
    storm->limit = (uint64_t)((double)sampling->storm_limit / sampling->rate.slowdown);
    enum vp_storm_news news = vp_storm_update(storm, now, tally->followed_load, tally->other_load);
    tally->followed_load = tally->other_load = 0;

    if (news == VP_STORM_TOO_MUCH) {
        bool gave_up = give_up_threads(sampling, now - sampling->window_began_at);
        sampling->targets_storm |= gave_up;
        sampling->must_renew |= gave_up || !raged;
        tell_of_storm(sampling);
    } else if (news == VP_STORM_OVER) {
        calm_down(sampling);
    }
    if (!storm->excess) {
        tally->window++;
        sampling->window_began_at = now;
    }
    if (now >= sampling->next_look)
        vp_storms_look(sampling);
}
