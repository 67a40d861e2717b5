/* Where a thread has spells, they say when it waited, and no estimate may push a measured wait off
 * its place. So a wait stays as far as a pause with its stack bears it out. All else that waited
 * queues in the time of which the spells say nothing, and in the pauses that have no wait, as if
 * that were one stretch:
 *
 *     spells     |wait|run|        |wait|run|      |wait|
 *     recorded   |wait|      |- estimated -|
 *     fitted     |wait|      |-----|wait|   |---|  |wait|
 *
 * If it adds up to more than that time, it is shortened to fit. */
#include "vp-profile-private.h"

#include "vp-bisect.h"
#include "vp-pauses.h"
#include "vp-states.h"

typedef struct {
    VpSpells spells;    /* that have not been passed */
    guint64 claimed_ns; /* until when waits have been placed on them */
    guint8 *is_claimed; /* by the profile's spells; all lanes share it */
    gboolean has_pauses;
    VP_TABLE(VpSample) loose;
    guint64 squeezed_ns; /* of unsampled waits */
} Lane;

typedef VP_TABLE(VpInterval) Gaps;

/* Adds the parts that stay to the profile, but returns the first. */
static VpSample claim(VpProfile *profile, Lane *lane, VpSample wait)
{
    while (lane->spells.len && lane->spells.at->to_ns <= MAX(wait.time_ns, lane->claimed_ns))
        lane->spells = (VpSpells){lane->spells.at + 1, lane->spells.len - 1};
    guint64 end_ns = wait.time_ns + MIN(wait.period, G_MAXUINT64 - wait.time_ns);
    VpSample first = wait, loose = wait, *last = NULL;
    first.period = 0;
    for (guint32 i = 0; i < lane->spells.len && wait.end != VP_WALK_UNSAMPLED; i++) {
        const VpSpell *spell = &lane->spells.at[i];
        guint64 from_ns = MAX(MAX(spell->from_ns, wait.time_ns), lane->claimed_ns);
        /* A wait that a thread has run in is an estimate, or has lost its end. */
        if (from_ns >= end_ns || spell->state == VP_STATE_RUNNING ||
            (spell->stack != wait.stack && spell->stack != VP_NONE && from_ns > loose.time_ns))
            break;
        VpSample part = wait;
        part.time_ns = from_ns;
        part.period = MIN(spell->to_ns, end_ns) - from_ns;
        part.count = last ? 0 : wait.count;
        if (!last)
            *(last = &first) = part;
        else if (last->time_ns + last->period == from_ns)
            last->period += part.period;
        else {
            guint32 id = vp_table_add(profile->samples, part);
            last = &profile->samples.at[id];
        }
        lane->is_claimed[spell - profile->spells.at] = TRUE;
        lane->claimed_ns = from_ns + part.period;
        loose.time_ns += loose.time_ns == from_ns ? part.period : 0;
        loose.period -= part.period;
        loose.count = 0;
    }
    if (loose.period)
        vp_table_add(lane->loose, loose);
    return first;
}

static void add_gap(Gaps *gaps, const VpProfile *profile, guint64 from_ns, guint64 to_ns)
{
    VpInterval gap = {MAX(from_ns, profile->start_ns), MIN(to_ns, profile->end_ns)};
    if (gap.from_ns < gap.to_ns)
        vp_table_add(*gaps, gap);
}

/* An unsampled wait lies anywhere in its second, unless a loss has placed it, or an earlier fit.
 * That fit may have squeezed the very waits that showed the thread's life. */
static gboolean shows_life(const VpProfile *profile, const VpSample *wait, const GArray *losses)
{
    const VpInterval *at = (const VpInterval *)losses->data;
    guint next = VP_BISECT(i, 0, losses->len, at[i].to_ns <= wait->time_ns);
    return wait->end != VP_WALK_UNSAMPLED || profile->has_placed_unsampled ||
           (next < losses->len && at[next].from_ns <= wait->time_ns);
}

/* Before the first spell and after the last, the thread lived only as far as its waits show. */
static void find_gaps(Gaps *gaps, const VpProfile *profile, const Lane *lane, const GArray *losses)
{
    VpSpells spells = vp_states_spells(profile, lane->loose.at[0].thread, VP_ALL_TIME);
    guint64 at_ns = G_MAXUINT64, end_ns = 0, last_ns = 0;
    for (guint32 i = 0; i < lane->loose.len; i++) {
        const VpSample *wait = &lane->loose.at[i];
        if (!shows_life(profile, wait, losses))
            continue;
        at_ns = MIN(at_ns, wait->time_ns);
        last_ns = MAX(last_ns, wait->time_ns);
        end_ns = MAX(end_ns, wait->time_ns);
        end_ns += MIN(wait->period, G_MAXUINT64 - end_ns);
    }
    for (guint32 i = 0; i < spells.len; i++) {
        add_gap(gaps, profile, at_ns, spells.at[i].from_ns);
        if (spells.at[i].state != VP_STATE_RUNNING &&
            !lane->is_claimed[&spells.at[i] - profile->spells.at])
            add_gap(gaps, profile, spells.at[i].from_ns, spells.at[i].to_ns);
        at_ns = spells.at[i].to_ns;
    }
    if (last_ns >= at_ns)
        add_gap(gaps, profile, at_ns, end_ns);
}

/* Turns the waits' times into how much of the gaps lies before them, without overlap. */
static void queue(Lane *lane, const Gaps *gaps)
{
    guint64 room_ns = 0, sum_ns = 0, before_ns = 0, edge_ns = 0;
    for (guint32 i = 0; i < gaps->len; i++)
        room_ns += gaps->at[i].to_ns - gaps->at[i].from_ns;
    for (guint32 i = 0; i < lane->loose.len; i++)
        sum_ns += MIN(lane->loose.at[i].period, G_MAXUINT64 - sum_ns);
    guint64 left_ns = room_ns;
    for (guint32 i = 0, k = 0; i < lane->loose.len; i++) {
        VpSample *wait = &lane->loose.at[i];
        for (; k < gaps->len && gaps->at[k].to_ns <= wait->time_ns; k++)
            before_ns += gaps->at[k].to_ns - gaps->at[k].from_ns;
        guint64 into_ns =
            k < gaps->len ? wait->time_ns - MIN(wait->time_ns, gaps->at[k].from_ns) : 0;
        guint64 period = sum_ns > room_ns ? vp_scale(wait->period, room_ns, sum_ns) : wait->period;
        period = MIN(period, left_ns);
        left_ns -= period;
        lane->squeezed_ns += wait->end == VP_WALK_UNSAMPLED ? wait->period - period : 0;
        wait->period = period;
        wait->time_ns = MIN(MAX(edge_ns, before_ns + into_ns), room_ns - period);
        edge_ns = wait->time_ns + period;
    }
    for (guint32 i = lane->loose.len; i-- > 0;) {
        VpSample *wait = &lane->loose.at[i];
        room_ns = wait->time_ns = MIN(wait->time_ns, room_ns - wait->period);
    }
}

static void fit_loose(VpProfile *profile, Lane *lane, const GArray *losses)
{
    Gaps gaps = {0};
    find_gaps(&gaps, profile, lane, losses);
    queue(lane, &gaps);
    guint64 before_ns = 0;
    for (guint32 i = 0, k = 0; i < lane->loose.len; i++) {
        VpSample wait = lane->loose.at[i];
        while (wait.period && k < gaps.len) {
            guint64 length_ns = gaps.at[k].to_ns - gaps.at[k].from_ns;
            if (wait.time_ns >= before_ns + length_ns) {
                before_ns += length_ns;
                k++;
                continue;
            }
            VpSample part = wait;
            part.time_ns = gaps.at[k].from_ns + wait.time_ns - before_ns;
            part.period = MIN(wait.period, gaps.at[k].to_ns - part.time_ns);
            vp_profile_add_sample(profile, &part);
            wait.time_ns += part.period;
            wait.period -= part.period;
            wait.count = 0;
        }
    }
    g_free(gaps.at);
}

/* The kernel may charge a thread for less than its turns, as under a hypervisor. That is no wait.
 */
static void correct_balances(VpProfile *profile, const Lane *lanes, guint32 waits)
{
    guint64 all_ns = 0;
    for (guint32 i = 0; i < profile->threads.len; i++)
        all_ns += lanes[i].squeezed_ns;
    for (guint32 i = 0; i < profile->balances.len; i++) {
        VpBalance *balance = &profile->balances.at[i];
        if (balance->event != waits || balance->scope == VP_BALANCE_CORE)
            continue;
        guint64 less_ns = balance->scope == VP_BALANCE_EVENT
                              ? all_ns
                              : lanes[profile->first_names[balance->subject]].squeezed_ns;
        balance->unsampled -= MIN(balance->unsampled, less_ns);
    }
}

gboolean vp_profile_fit_waits(VpProfile *profile)
{
    guint32 waits = vp_profile_wait_event(profile), count = profile->samples.len, kept = 0;
    if (!vp_profile_has_states(profile) || waits == VP_NONE)
        return FALSE;
    g_autofree Lane *lanes = g_new0(Lane, profile->threads.len);
    g_autofree guint8 *is_claimed = g_new0(guint8, profile->spells.len);
    gboolean is_open_ended = !vp_profile_get_info(profile, "end_ns");
    for (guint32 i = 0; i < profile->spells.len; i++) {
        const VpSpell *spell = &profile->spells.at[i];
        Lane *lane = &lanes[profile->first_names[spell->thread]];
        lane->spells = (VpSpells){lane->spells.at ?: spell, lane->spells.len + 1};
        lane->is_claimed = is_claimed;
        lane->has_pauses |= spell->state != VP_STATE_RUNNING;
        if (is_open_ended && spell->state != VP_STATE_RUNNING)
            profile->end_ns = MAX(profile->end_ns, spell->to_ns);
    }

    gboolean moved = FALSE;
    for (guint32 i = 0; i < count; i++) {
        VpSample sample = profile->samples.at[i];
        Lane *lane = &lanes[profile->first_names[sample.thread]];
        if (sample.event == waits && sample.time_ns && sample.period && lane->has_pauses) {
            guint64 time_ns = sample.time_ns;
            sample = claim(profile, lane, sample);
            moved |= sample.time_ns != time_ns;
            if (!sample.period)
                continue;
        }
        profile->samples.at[kept++] = sample;
    }
    g_autoptr(GArray) losses = vp_profile_list_losses(
        profile, 1 << VP_LOSS_LINK | 1 << VP_LOSS_UNWATCHED | 1 << VP_LOSS_STATES);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        if (lanes[i].loose.len)
            fit_loose(profile, &lanes[i], losses);
        g_free(lanes[i].loose.at);
    }
    guint32 added = profile->samples.len - count;
    if (added)
        memmove(&profile->samples.at[kept], &profile->samples.at[count], added * sizeof(VpSample));
    profile->samples.len = kept + added;
    correct_balances(profile, lanes, waits);
    return moved || added;
}
