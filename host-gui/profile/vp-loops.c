/* A tick is due one period after the start of the one before, or a usual rest after its end if that
 * is later. So an overrun makes one late tick, not two. What a loop has fallen behind and does not
 * catch up are its missed ticks. With a period of 5 ms and ticks that start at
 *
 *     0  5  30  35        the third is 20 ms late, and four are missed;
 *     0  5  20  21  22  25    the third and fourth are 10 and 6 ms late, and none is missed. */
#include "vp-profile-private.h"

#include "vp-loop-ticks.h"

enum {
    CATCHING_UP_PART = 10 /* a tick that follows within this part of the usual rest catches up */
};

/* The ticks of one loop. */
typedef struct {
    VpProfile *profile;
    const VpLosses *losses;
    VpLoop *loop;
    VpZone **ticks;
    VpBeat *beats;
    guint32 count;
    guint64 budget_ns;
    VpPace pace;
    gboolean is_found; /* its waits have told when each was due */
} Track;

static guint64 less(guint64 a, guint64 b)
{
    return a - MIN(a, b);
}

static guint64 periods_in(const Track *track, guint64 time_ns)
{
    guint64 period_ns = track->pace.period_ns;
    return time_ns / period_ns + (time_ns % period_ns > period_ns / 2);
}

static void measure_gaps(Track *track, const VpZoneWatch *watch)
{
    guint64 longest_ns = 0;
    for (guint32 i = 0; i + 1 < track->count; i++) {
        track->beats[i].gap_ns = track->ticks[i + 1]->start_ns - track->ticks[i]->start_ns;
        longest_ns = MAX(longest_ns, track->beats[i].gap_ns);
    }
    const VpZone *last = track->ticks[track->count - 1];
    VpBeat *beat = &track->beats[track->count - 1];
    beat->flags = VP_BEAT_LAST;
    if (last->flags & VP_RUN_OPEN)
        beat->gap_ns = last->duration_ns;
    else if (watch)
        beat->gap_ns = less(watch->until_ns, last->start_ns);
    if (watch && watch->flags & VP_WATCH_HIDES_OPEN_RUNS && beat->gap_ns / 2 > longest_ns)
        beat->flags |= VP_BEAT_MAY_HANG;
}

static VpPace find_pace(const Track *track)
{
    g_autofree VpStep *steps = g_new(VpStep, track->count);
    guint32 count = 0;
    for (guint32 i = 0; i + 1 < track->count; i++)
        if (!(track->ticks[i]->flags & VP_RUN_BEGAN_EARLIER))
            steps[count++] = (VpStep){track->beats[i].gap_ns,
                                      MIN(track->beats[i].gap_ns, track->ticks[i]->duration_ns)};
    return vp_pace_find(steps, count, track->budget_ns);
}

/* Whether lost runs may have been ticks in this time, in which one is accounted for. */
static gboolean doubt(Track *track, guint64 from_ns, guint64 length_ns)
{
    if (!vp_losses_meet(track->losses, from_ns, from_ns + length_ns))
        return FALSE;
    guint64 room = track->loop->is_paced ? less(periods_in(track, length_ns), 1) : 1;
    track->loop->room_for_lost += room;
    return room > 0;
}

static void find_doubts(Track *track)
{
    const VpProfile *profile = track->profile;
    doubt(track, profile->start_ns, less(track->ticks[0]->start_ns, profile->start_ns));
    for (guint32 i = 0; i < track->count; i++) {
        const VpZone *tick = track->ticks[i];
        VpBeat *beat = &track->beats[i];
        guint64 gap_ns = beat->gap_ns ? beat->gap_ns : less(profile->end_ns, tick->start_ns);
        /* None can have been lost while this one ran. */
        guint64 overrun_ns = less(tick->duration_ns, track->pace.period_ns);
        if (!(tick->flags & VP_RUN_OPEN) &&
            doubt(track, tick->start_ns + overrun_ns, less(gap_ns, overrun_ns)))
            beat->flags |= VP_BEAT_IN_DOUBT;
    }
}

/* A gap within the budget is no fault, even where that is longer than the period. */
static guint64 tolerance(const Track *track)
{
    return MAX(track->pace.period_ns / 2, less(track->budget_ns, track->pace.period_ns));
}

/* Of the tick that follows this one; 0 if that is within the tolerance. */
static guint64 delay_after(const Track *track, guint32 i)
{
    const VpBeat *beat = &track->beats[i];
    if (track->is_found)
        return beat->flags & VP_BEAT_STALLED ? beat->gap_ns
               : i + 1 < track->count        ? beat[1].delay_ns
                                             : 0;
    guint64 length_ns = track->ticks[i]->duration_ns, period_ns = track->pace.period_ns;
    /* After an overrun, a loop may wait for its next slot. */
    guint64 rest_ns = length_ns > period_ns ? period_ns : track->pace.rest_ns;
    guint64 delay_ns = less(track->beats[i].gap_ns, MAX(period_ns, length_ns + rest_ns));
    return track->loop->is_paced && delay_ns > tolerance(track) ? delay_ns : 0;
}

static gboolean next_catches_up(const Track *track, guint32 i)
{
    guint64 gap_ns = track->beats[i].gap_ns;
    return i + 1 < track->count && gap_ns < track->pace.period_ns &&
           less(gap_ns, track->ticks[i]->duration_ns) < track->pace.rest_ns / CATCHING_UP_PART;
}

/* Follows the ticks from `first`, which is that far behind, until they rest again. */
static guint64 count_missed(Track *track, guint32 first, guint64 behind_ns)
{
    guint64 period_ns = track->pace.period_ns, left_ns = behind_ns;
    guint32 last = first;
    for (; next_catches_up(track, last); last++)
        left_ns = less(left_ns, period_ns - track->beats[last].gap_ns);
    if (last + 1 < track->count)
        left_ns = less(left_ns, less(period_ns, track->beats[last].gap_ns));
    guint64 missed = periods_in(track, left_ns);
    /* A loop that makes up for all has kept its schedule, so those ticks were due earlier too. */
    gboolean trails = !missed && track->beats[first].delay_ns && !track->is_found;
    for (guint32 i = first; i < last && trails; i++) {
        behind_ns = less(behind_ns, period_ns - track->beats[i].gap_ns);
        track->beats[i + 1].delay_ns = behind_ns > tolerance(track) ? behind_ns : 0;
    }
    return missed;
}

static void judge_starts(Track *track)
{
    for (guint32 i = 0; i < track->count; i++) {
        VpBeat *beat = &track->beats[i];
        if (beat->flags & VP_BEAT_IN_DOUBT || track->ticks[i]->flags & VP_RUN_BEGAN_EARLIER)
            continue;
        guint64 delay_ns = delay_after(track, i);
        guint64 behind_ns = less(beat->gap_ns, track->pace.period_ns);
        if (!behind_ns || !(delay_ns || vp_profile_zone_overrun(track->profile, track->ticks[i])))
            continue;
        if (beat->flags & VP_BEAT_LAST) {
            beat->flags |= delay_ns ? VP_BEAT_STALLED : 0;
            beat->missed = periods_in(track, behind_ns);
        } else if (i + 1 == track->count) {
            beat->missed = periods_in(track, behind_ns); /* the next has another period */
        } else {
            beat[1].delay_ns = delay_ns;
            beat->missed = count_missed(track, i + 1, behind_ns);
        }
    }
}

static void add_loop(Track track, const VpZoneWatch **watches)
{
    VpProfile *profile = track.profile;
    const VpZone *last = track.ticks[track.count - 1];
    track.budget_ns = profile->zone_kinds.at[last->kind].budget_ns;
    track.beats = profile->beats.at + profile->beats.len;
    for (guint32 i = 0; i < track.count; i++) {
        track.ticks[i]->beat = profile->beats.len++;
        track.beats[i].loop = profile->loops.len;
    }
    measure_gaps(&track, watches[profile->first_names[last->thread]]);
    track.pace = find_pace(&track);
    VpLoop loop = {last->kind, last->thread, track.count, track.pace.period_ns,
                   track.pace.rest_ns > 0};
    track.loop = &loop;
    find_doubts(&track);
    if (loop.period_ns)
        judge_starts(&track);
    vp_table_add(profile->loops, loop);
}

void vp_profile_add_found_loop(VpProfile *profile, guint32 kind, const VpFoundLoop *found)
{
    guint32 count = found->ticks.len;
    for (guint32 i = 0; i < count; i++) {
        VpFoundTick tick = found->ticks.at[i];
        tick.beat.loop = profile->loops.len;
        tick.zone.kind = kind;
        tick.zone.beat = vp_table_add(profile->beats, tick.beat);
        vp_table_add(profile->zones, tick.zone);
    }
    g_autofree VpZone **ticks = g_new(VpZone *, count);
    for (guint32 i = 0; i < count; i++)
        ticks[i] = &profile->zones.at[profile->zones.len - count + i];
    VpLoop loop = {kind,
                   ticks[count - 1]->thread,
                   count,
                   found->pace.period_ns,
                   found->pace.period_ns > 0,
                   .may_hide_turns = found->may_hide_turns && found->pace.period_ns};
    Track track = {profile,
                   .loop = &loop,
                   .ticks = ticks,
                   .beats = profile->beats.at + profile->beats.len - count,
                   .count = count,
                   .budget_ns = found->budget_ns,
                   .pace = found->pace,
                   .is_found = TRUE};
    if (loop.period_ns)
        judge_starts(&track);
    vp_table_add(profile->loops, loop);
}

static int compare_loops(const VpProfile *profile, const VpZone *a, const VpZone *b)
{
    return VP_COMPARE(a->kind, b->kind)
               ?: VP_COMPARE(profile->threads.at[a->thread].tid,
                             profile->threads.at[b->thread].tid);
}

static int compare_ticks(gconstpointer a, gconstpointer b, gpointer profile)
{
    return compare_loops(profile, *(VpZone *const *)a, *(VpZone *const *)b);
}

/* By loop, then by start. A tick within one of its own kind is no turn of the loop. */
static GPtrArray *list_ticks(VpProfile *profile)
{
    GPtrArray *ticks = g_ptr_array_new();
    for (guint32 i = 0; i < profile->zones.len; i++) {
        VpZone *zone = &profile->zones.at[i];
        zone->beat = VP_NONE;
        if (profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_TICK)
            g_ptr_array_add(ticks, zone);
    }
    g_ptr_array_sort_with_data(ticks, compare_ticks, profile);
    guint kept = 0;
    for (guint i = 0; i < ticks->len; i++) {
        const VpZone *tick = ticks->pdata[i], *before = kept ? ticks->pdata[kept - 1] : NULL;
        if (!before || compare_loops(profile, before, tick) || tick->depth <= before->depth ||
            tick->start_ns - before->start_ns >= MAX(before->duration_ns, 1))
            ticks->pdata[kept++] = ticks->pdata[i];
    }
    g_ptr_array_set_size(ticks, (int)kept);
    return ticks;
}

void vp_profile_find_loops(VpProfile *profile, const guint64 *budgets)
{
    g_autoptr(GPtrArray) list = list_ticks(profile);
    VpLosses losses = vp_losses_find(profile, FALSE);
    g_autofree const VpZoneWatch **watches = g_new0(const VpZoneWatch *, profile->threads.len);
    for (guint32 i = 0; i < profile->zone_watches.len; i++) {
        VpZoneWatch *watch = &profile->zone_watches.at[i];
        watches[profile->first_names[watch->thread]] = watch;
    }
    profile->beats.at = g_new0(VpBeat, list->len);
    profile->beats.capacity = list->len;
    VpZone **ticks = (VpZone **)list->pdata;
    for (guint from = 0, to = 0; from < list->len; from = to) {
        while (to < list->len && compare_loops(profile, ticks[from], ticks[to]) == 0)
            to++;
        add_loop((Track){profile, &losses, .ticks = ticks + from, .count = to - from}, watches);
    }
    g_free(losses.at);
    vp_profile_search_waits(profile, budgets);
    vp_profile_sort_zones(profile);
}
