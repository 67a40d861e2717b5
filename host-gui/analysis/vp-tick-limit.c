/* Each run that the recording may hide counts as late, and as longer than any that it has. So with
 * 1 lost beside 99 recorded, p99 is at most the longest recorded, and p100 has no bound. */
#include "vp-limit.h"
#include "vp-loops.h"
#include "vp-states.h"

#include <math.h>

#define LACKS_ANY_NUMBER (VP_LACKS_THE_END | VP_LACKS(VP_LACK_ZONES_MISSED))

/* What the recording may hide of one kind's runs. */
typedef struct {
    double lost;
    double gaps;     /* that lost ticks may lie in */
    double hanging;  /* ticks that may be open unseen, and over the limit */
    gboolean is_cut; /* one may be open where the recording breaks off */
} Doubts;

static void doubt_loop(Doubts *doubts, const VpSelection *selection, const VpZone *last,
                       const VpEvidence *evidence, double limit_ns)
{
    const VpBeat *beat = &selection->profile->beats.at[last->beat];
    const VpLoop *loop = &selection->profile->loops.at[beat->loop];
    guint64 end_ns = selection->start_ns + selection->duration_ns;
    if (vp_profile_kind_is_found(selection->profile, loop->kind) && evidence->lost_states_ns)
        doubts->lost += loop->period_ns
                            ? ceil(evidence->lost_states_ns / (double)loop->period_ns) + 1
                            : INFINITY;
    if (evidence->lost_zones && loop->room_for_lost)
        doubts->lost += (double)(loop->is_paced ? loop->room_for_lost : evidence->lost_zones);
    doubts->is_cut |= evidence->cut && last->start_ns < end_ns;
    doubts->hanging += beat->flags & VP_BEAT_MAY_HANG && last->start_ns <= end_ns &&
                       (double)beat->gap_ns - (double)last->duration_ns > limit_ns;
}

static Doubts find_doubts(const VpSelection *selection, guint32 kind, const VpEvidence *evidence,
                          double limit_ns)
{
    const VpProfile *profile = selection->profile;
    if (!(profile->zone_kinds.at[kind].flags & VP_ZONE_IS_TICK))
        return (Doubts){(double)evidence->lost_zones, .is_cut = evidence->cut != 0};
    Doubts doubts = {0};
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        guint32 flags = vp_profile_zone_beat(profile, zone).flags;
        if (zone->kind != kind ||
            !vp_filter_admits_thread(selection->filter, &profile->threads.at[zone->thread]))
            continue;
        doubts.gaps += evidence->lost_zones && !vp_profile_kind_is_found(profile, kind) &&
                       flags & VP_BEAT_IN_DOUBT;
        if (flags & VP_BEAT_LAST)
            doubt_loop(&doubts, selection, zone, evidence, limit_ns);
    }
    return doubts;
}

/* In milliseconds, with so many more values that are longer than any. */
static double percentile_with(const GArray *values, double more, double percent)
{
    guint64 count = values->len + (guint64)fmin(more, 1e15);
    guint64 rank = count ? vp_percentile_rank(count, percent) : 0;
    return rank < values->len ? (double)g_array_index(values, guint64, rank) / 1e6 : INFINITY;
}

static void judge_row(VpVerdict *verdict, const VpZoneRow *row, const VpSelection *selection,
                      const VpEvidence *evidence)
{
    const VpLimit *limit = verdict->limit;
    double budget_ns = (double)selection->profile->zone_kinds.at[row->kind].budget_ns;
    Doubts doubts = find_doubts(selection, row->kind, evidence,
                                limit->kind == VP_LIMIT_TICK ? limit->budget * 1e6 : budget_ns);
    double more = doubts.lost + (limit->kind == VP_LIMIT_TICK ? 0 : doubts.gaps);
    VpLack loss = vp_profile_kind_is_found(selection->profile, row->kind) ? VP_LACK_LOST_STATES
                                                                          : VP_LACK_LOST_ZONES;
    verdict->lacks |= (more > 0 ? VP_LACKS(loss) : 0) | (doubts.is_cut ? evidence->cut : 0);
    if (doubts.hanging > 0 && limit->kind != VP_LIMIT_GAP) {
        more += limit->kind == VP_LIMIT_MISSED ? INFINITY : doubts.hanging;
        verdict->doubt = "the loop fell silent, and the program's zones library is too old to tell "
                         "whether a tick is still open";
    }
    if (!vp_limit_is_time(limit)) {
        double count = (double)(limit->kind == VP_LIMIT_LATE ? row->late : row->missed);
        verdict->value += count;
        verdict->most += count + more;
    } else {
        const GArray *values = limit->kind == VP_LIMIT_TICK ? row->times : row->gaps;
        if (values->len)
            verdict->value = fmax(verdict->value, percentile_with(values, 0, limit->percentile));
        verdict->most = fmax(verdict->most, percentile_with(values, more, limit->percentile));
    }
    if (limit->kind == VP_LIMIT_GAP && !row->gaps->len)
        verdict->doubt = "no thread has two of these ticks in a row";
    if (limit->kind == VP_LIMIT_MISSED && !row->period_ns) {
        verdict->doubt = "these ticks keep no period";
        verdict->most = INFINITY;
    }
}

gboolean vp_tick_limit_judge(const VpLimit *limit, const VpZoneStats *stats, VpVerdicts *verdicts,
                             GError **error)
{
    const VpProfile *profile = stats->selection->profile;
    const VpEvidence *evidence = &verdicts->evidence;
    VpVerdict verdict = {limit, .lacks = evidence->lacks & LACKS_ANY_NUMBER};
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        const VpZoneKind *kind = &profile->zone_kinds.at[row->kind];
        if (vp_profile_kind_has_name(profile, row->kind, limit->subject) &&
            (limit->kind == VP_LIMIT_TICK || kind->flags & VP_ZONE_IS_TICK)) {
            judge_row(&verdict, row, stats->selection, evidence);
            verdict.row = verdict.row ?: row;
        }
    }
    if (!verdict.row)
        verdict.lacks |= evidence->lacks & VP_LACKS_RUNS;
    if (!verdict.row && !verdict.lacks) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "No %s is named '%s'. 'vicprof report --zones' lists them%s",
                    limit->kind == VP_LIMIT_TICK ? "tick or zone" : "tick", limit->subject,
                    vp_profile_has_states(profile) ? "; a thread without a rhythm needs a --budget"
                                                   : "");
        return FALSE;
    }
    if (!verdict.row)
        verdict.doubt = "none of that name was recorded";
    if (!verdict.row || verdict.lacks & LACKS_ANY_NUMBER)
        verdict.most = INFINITY;
    vp_table_add(verdicts->all, verdict);
    return TRUE;
}
