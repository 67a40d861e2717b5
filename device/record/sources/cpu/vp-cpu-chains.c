/* On ARM a wait's kernel chain is a quarter of what the wait costs, so it is spared where it can
 * be.
 *
 * Where the scheduler is reached by a jump, as in the robot's kernel, a switch's address is already
 * in its caller. ARM's unwinder then starts with the wrong stack, and finds nothing more.
 *
 * Other kernels give it up once waits take about 5% of a core, a third of what makes a storm,
 * unless the user has asked for the kernel's code; a watch does so from the start. Registers, looks
 * and the cores' major faults then tell a preemption from a wait. */
#include "vp-cpu-private.h"

#define WINDOW (200 * VP_MILLISECOND)

enum {
    PARTS_OF_STORM = 3
};

static void drop_chains(struct sampling *sampling)
{
    struct vp_event *waits = &sampling->choice.events[sampling->choice.wait_event];
    waits->needs_no_chain = waits->needs_faults = true;
    sampling->may_drop_chains = false;
}

void vp_chains_prepare(struct sampling *sampling)
{
    struct vp_event_choice *choice = &sampling->choice;
    if (VP_NATIVE_ARCH != VP_ARCH_ARM || choice->wait_event < 0)
        return;
    struct vp_event *waits = &choice->events[choice->wait_event];
    waits->needs_no_chain = strstr(vp_kernel_name(sampling->kernel, choice->nap_ip), "nanosleep");
    sampling->may_drop_chains = !waits->needs_no_chain && !waits->peeked;
    for (size_t i = 0; i < choice->count; i++)
        sampling->may_drop_chains &= choice->events[i].off_cpu || !choice->events[i].kernel;
    if (sampling->may_drop_chains && sampling->context->post)
        drop_chains(sampling);
}

void vp_chains_watch(struct sampling *sampling, uint64_t now)
{
    uint64_t watched = now - sampling->chains_watched_at;
    if (!sampling->may_drop_chains || watched < WINDOW)
        return;
    uint64_t load = sampling->tally.waits * (VP_WAIT_LOAD + 2);
    bool is_first = !sampling->chains_watched_at;
    sampling->chains_watched_at = now;
    sampling->tally.waits = 0;
    if (is_first || load * PARTS_OF_STORM <= sampling->storm_limit * watched / VP_SECOND)
        return;

    drop_chains(sampling);
    sampling->must_renew = true;
    vp_stream_writer_notice(
        sampling->context->stream, VP_NOTICE_INFO, "wait-chains",
        "From %.2f s on, waits lack the kernel's callers, as threads switched so often that those "
        "would have slowed them. To keep them, record an event without :u.",
        (double)(now - sampling->context->started_at) / VP_SECOND);
}
