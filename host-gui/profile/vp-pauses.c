/* The recorder learns of lost records only afterwards, when it may have written a pause in which
 * the thread ran unseen. So nothing is kept of the time in which records were lost. */
#include "vp-pauses.h"

#include "vp-bisect.h"

gboolean vp_pause_clip(VpPause *pause, VpInterval time)
{
    if (pause->from_ns < time.from_ns)
        pause->flags |= VP_PAUSE_BEGAN_EARLIER;
    if (pause->to_ns > time.to_ns)
        pause->flags |= VP_PAUSE_OPEN;
    if (pause->woken_by_ns < time.from_ns || pause->woken_by_ns > time.to_ns)
        pause->flags &= ~VP_PAUSE_TIMED_OUT;
    pause->from_ns = MAX(pause->from_ns, time.from_ns);
    pause->to_ns = MIN(pause->to_ns, time.to_ns);
    if (pause->from_ns >= pause->to_ns)
        return FALSE;
    pause->woken_by_ns = CLAMP(pause->woken_by_ns, pause->from_ns, pause->to_ns);
    pause->asleep_until_ns = CLAMP(pause->asleep_until_ns, pause->from_ns, pause->woken_by_ns);
    return TRUE;
}

gboolean vp_turn_clip(VpTurn *turn, VpInterval time)
{
    turn->from_ns = MAX(turn->from_ns, time.from_ns);
    turn->to_ns = MIN(turn->to_ns, time.to_ns);
    return turn->from_ns < turn->to_ns;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

static gboolean meets_any(const GArray *list, const VpLoss *loss)
{
    const VpInterval *at = (const VpInterval *)list->data;
    guint next = VP_BISECT(i, 0, list->len, at[i].to_ns <= loss->from_ns);
    return next < list->len && at[next].from_ns < loss->to_ns;
}

/* Of the ring's losses, only those that meet `lost_states` unless that is NULL. */
static GArray *list_losses(const VpProfile *profile, guint32 kinds, const GArray *lost_states)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(VpInterval));
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (kinds >> loss->kind & 1 && loss->from_ns < loss->to_ns &&
            (!lost_states || loss->kind != VP_LOSS_RING || meets_any(lost_states, loss)))
            g_array_append_vals(list, &(VpInterval){loss->from_ns, loss->to_ns}, 1);
    }
    g_array_sort(list, compare_starts);
    VpInterval *at = (VpInterval *)list->data;
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
        if (kept && at[i].from_ns <= at[kept - 1].to_ns)
            at[kept - 1].to_ns = MAX(at[kept - 1].to_ns, at[i].to_ns);
        else
            at[kept++] = at[i];
    }
    return g_array_set_size(list, kept);
}

GArray *vp_profile_list_losses(const VpProfile *profile, guint32 kinds)
{
    return list_losses(profile, kinds, NULL);
}

/* The first stretch without a loss that ends after `time_ns`, within the span. */
static VpInterval first_sound(const GArray *losses, VpInterval span, guint64 time_ns)
{
    const VpInterval *at = (const VpInterval *)losses->data;
    guint next = VP_BISECT(i, 0, losses->len, at[i].from_ns <= time_ns);
    return (VpInterval){MAX(span.from_ns, next ? at[next - 1].to_ns : 0),
                        MIN(span.to_ns, next < losses->len ? at[next].from_ns : G_MAXUINT64)};
}

static gboolean join_pause(const VpProfile *profile, VpPause *first, const VpPause *rest)
{
    if (!(first->flags & VP_PAUSE_OPEN) || !(rest->flags & VP_PAUSE_BEGAN_EARLIER) ||
        first->to_ns != rest->from_ns)
        return FALSE;
    if (first->woken_by_ns == first->to_ns)
        first->woken_by_ns = rest->woken_by_ns;
    if (rest->asleep_until_ns > rest->from_ns)
        first->asleep_until_ns = MIN(rest->asleep_until_ns, first->woken_by_ns);
    if (profile->reasons.at[rest->reason].kind != VP_REASON_UNKNOWN)
        first->reason = rest->reason;
    first->to_ns = rest->to_ns;
    first->flags = (first->flags & ~VP_PAUSE_OPEN) | (rest->flags & ~VP_PAUSE_BEGAN_EARLIER);
    return TRUE;
}

static void mend_pauses(VpProfile *profile, const GArray *losses, VpInterval span)
{
    VpPause *at = profile->pauses.at;
    g_autofree guint32 *latest = g_new0(guint32, profile->threads.len); /* plus one */
    guint32 kept = 0;
    gboolean moved = FALSE;
    for (guint32 i = 0; i < profile->pauses.len; i++) {
        VpPause pause = at[i];
        guint32 *before = &latest[profile->first_names[pause.thread]];
        if (!vp_pause_clip(&pause, first_sound(losses, span, pause.from_ns)) ||
            (*before && join_pause(profile, &at[*before - 1], &pause)))
            continue;
        moved |= kept && pause.from_ns < at[kept - 1].from_ns;
        at[kept++] = pause;
        *before = kept;
    }
    profile->pauses.len = kept;
    if (moved)
        qsort(at, kept, sizeof *at, compare_starts);
}

/* A damaged file may have two threads on one core. */
static void mend_turns(VpProfile *profile, const GArray *losses, VpInterval span)
{
    VpTurn *at = profile->turns.at;
    guint32 kept = 0;
    for (guint32 i = 0; i < profile->turns.len; i++) {
        VpTurn turn = at[i], *before = kept && at[kept - 1].cpu == turn.cpu ? &at[kept - 1] : NULL;
        turn.from_ns = MAX(turn.from_ns, before ? before->to_ns : 0);
        if (!vp_turn_clip(&turn, first_sound(losses, span, turn.from_ns)))
            continue;
        if (before && before->thread == turn.thread && before->to_ns == turn.from_ns)
            before->to_ns = turn.to_ns;
        else
            at[kept++] = turn;
    }
    profile->turns.len = kept;
}

void vp_profile_mend_pauses(VpProfile *profile)
{
    /* Switches have rings of their own, whose loss is one of states too. */
    g_autoptr(GArray) lost_states = vp_profile_list_losses(profile, 1 << VP_LOSS_STATES);
    g_autoptr(GArray) losses =
        list_losses(profile, 1 << VP_LOSS_RING | 1 << VP_LOSS_UNWATCHED, lost_states);
    VpInterval span = {0, G_MAXUINT64};
    vp_profile_get_info_number(profile, "start_ns", &span.from_ns);
    vp_profile_get_info_number(profile, "end_ns", &span.to_ns);
    mend_pauses(profile, losses, span);
    mend_turns(profile, losses, span);
}
