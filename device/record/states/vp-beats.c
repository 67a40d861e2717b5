/* Gives the pauses that could pace a loop to their thread's pulse. */
#include "vp-follower-private.h"

static bool may_pace(const struct vp_pause *pause)
{
    static const unsigned KINDS = 1 << VP_REASON_SLEEP | 1 << VP_REASON_SLEEP_UNTIL |
                                  1 << VP_REASON_TIMER | 1 << VP_REASON_CONDITION |
                                  1 << VP_REASON_DEVICE | 1 << VP_REASON_PIPE |
                                  1 << VP_REASON_SOCKET | 1 << VP_REASON_POLL;
    return pause->whole_from && pause->is_explained && KINDS >> pause->cause.kind & 1;
}

/* Where switches have no stacks, the reason must do. */
static struct vp_rest rest_of(const struct vp_pause *pause, uint64_t time)
{
    return (struct vp_rest){(pause->place ?: pause->cause.reason) * 2 + 1, pause->whole_from, time,
                            vp_pause_deadline(pause, time)};
}

void vp_beats_wake(struct vp_follower *follower, struct vp_thread *thread, uint64_t time)
{
    struct vp_triggers *triggers = follower->parts.triggers;
    struct vp_pause *pause = &thread->pause;
    if (may_pace(pause) && time > pause->whole_from && !thread->process->is_kernel_thread &&
        vp_triggers_pulse(triggers, thread))
        vp_triggers_late(triggers, VP_TRIGGER_LATE, thread,
                         vp_pulse_wake(thread->pulse, rest_of(pause, time), pause->unseen_until));
}

/* A thread that waits for others to end has left its loop. */
void vp_beats_check(struct vp_follower *follower, struct vp_thread *thread, uint64_t now)
{
    const struct vp_pause *pause = &thread->pause;
    if (!thread->pulse || thread->pulse->is_marked ||
        (pause->pending && pause->cause.kind == VP_REASON_JOIN))
        return;
    struct vp_rest rest = {.to = now};
    if (pause->pending && may_pace(pause))
        rest = rest_of(pause, VP_MAX(now, pause->deadline_read_at + 1));
    vp_triggers_late(follower->parts.triggers, VP_TRIGGER_STALL, thread,
                     vp_pulse_check(thread->pulse, rest, pause->unseen_until));
}
