#include "vp-tick-limit.h"

#include "vp-zone-report.h"

#include <math.h>

#define LACKS_ANY_NUMBER (VP_LACKS_THE_END | VP_LACKS(VP_LACK_ZONES_MISSED))

/* What the recording may hide of one kind's runs. */
typedef struct {
    double lost;
    double gaps;     /* that lost ticks may lie in */
    double hanging;  /* ticks that may be open unseen, and over the limit */
    gboolean is_cut; /* one may be open where the recording breaks off */
} Doubts;

/* Takes a number that is not negative, and `next` after it. */
static gboolean take_number(const char **text, char next, double *number)
{
    char *end;
    *number = g_ascii_strtod(*text, &end);
    gboolean found = end != *text && *end == next && isfinite(*number) && *number >= 0;
    *text = end + 1;
    return found;
}

static gboolean is_count(VpLimitKind kind)
{
    return kind == VP_LIMIT_LATE || kind == VP_LIMIT_MISSED;
}

/* These return where the name ends, or NULL. */
static const char *parse_count(const char *text, VpTickLimit *limit)
{
    const char *equals = strrchr(text, '=');
    guint64 count = 0;
    gboolean found =
        equals && g_ascii_string_to_unsigned(equals + 1, 10, 0, G_MAXINT64, &count, NULL);
    limit->limit = (double)count;
    return found ? equals : NULL;
}

static const char *parse_time(const char *text, VpTickLimit *limit)
{
    const char *colon = strrchr(text, ':');
    const char *at = colon && colon[1] == 'p' ? colon + strlen(":p") : NULL;
    gboolean found = at && take_number(&at, '=', &limit->percentile) && limit->percentile <= 100 &&
                     take_number(&at, '\0', &limit->limit);
    return found ? colon : NULL;
}

VpTickLimit *vp_tick_limit_parse(VpLimitKind kind, const char *text, GError **error)
{
    VpTickLimit limit = {kind};
    const char *end = (is_count(kind) ? parse_count : parse_time)(text, &limit);
    if (!end) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "'%s' is no limit on a tick. Write %s", text,
                    is_count(kind) ? "NAME=COUNT, such as 'CozmoEngine=3'"
                                   : "NAME:pPERCENTILE=MS, such as 'CozmoEngine:p99=60'");
        return NULL;
    }
    limit.name = g_utf8_make_valid(text, end - text);
    return g_memdup2(&limit, sizeof limit);
}

void vp_tick_limit_free(VpTickLimit *limit)
{
    g_free(limit->name);
    g_free(limit);
}

static void doubt_loop(Doubts *doubts, const VpSelection *selection, const VpZone *last,
                       const VpEvidence *evidence, double limit_ns)
{
    const VpBeat *beat = &selection->profile->beats.at[last->beat];
    const VpLoop *loop = &selection->profile->loops.at[beat->loop];
    guint64 end_ns = selection->start_ns + selection->duration_ns;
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
        doubts.gaps += evidence->lost_zones && flags & VP_BEAT_IN_DOUBT;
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
    double budget_ns = (double)selection->profile->zone_kinds.at[row->kind].budget_ns;
    Doubts doubts = find_doubts(selection, row->kind, evidence,
                                verdict->kind == VP_LIMIT_TICK ? verdict->limit * 1e6 : budget_ns);
    double more = doubts.lost + (verdict->kind == VP_LIMIT_TICK ? 0 : doubts.gaps);
    verdict->lacks |=
        (more > 0 ? VP_LACKS(VP_LACK_LOST_ZONES) : 0) | (doubts.is_cut ? evidence->cut : 0);
    if (doubts.hanging > 0 && verdict->kind != VP_LIMIT_GAP) {
        more += verdict->kind == VP_LIMIT_MISSED ? INFINITY : doubts.hanging;
        verdict->doubt = "the loop fell silent, and the program's zones library is too old to tell "
                         "whether a tick is still open";
    }
    if (is_count(verdict->kind)) {
        double count = (double)(verdict->kind == VP_LIMIT_LATE ? row->late : row->missed);
        verdict->value += count;
        verdict->most += count + more;
    } else {
        const GArray *values = verdict->kind == VP_LIMIT_TICK ? row->times : row->gaps;
        if (values->len)
            verdict->value = fmax(verdict->value, percentile_with(values, 0, verdict->percentile));
        verdict->most = fmax(verdict->most, percentile_with(values, more, verdict->percentile));
    }
    if (verdict->kind == VP_LIMIT_GAP && !row->gaps->len)
        verdict->doubt = "no thread has two of these ticks in a row";
    if (verdict->kind == VP_LIMIT_MISSED && !row->period_ns) {
        verdict->doubt = "these ticks keep no period";
        verdict->most = INFINITY;
    }
}

gboolean vp_tick_limit_judge(const VpTickLimit *limit, const VpZoneStats *stats,
                             VpVerdicts *verdicts, GError **error)
{
    const VpProfile *profile = stats->selection->profile;
    const VpEvidence *evidence = &verdicts->evidence;
    VpVerdict verdict = {limit->kind, limit->name, .percentile = limit->percentile,
                         .limit = limit->limit, .lacks = evidence->lacks & LACKS_ANY_NUMBER};
    const VpZoneRow *found = NULL;
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        const VpZoneKind *kind = &profile->zone_kinds.at[row->kind];
        if (g_str_equal(kind->name, limit->name) &&
            (limit->kind == VP_LIMIT_TICK || kind->flags & VP_ZONE_IS_TICK)) {
            judge_row(&verdict, row, stats->selection, evidence);
            found = found ? found : row;
        }
    }
    if (!found)
        verdict.lacks |= evidence->lacks & VP_LACKS(VP_LACK_LOST_ZONES);
    if (!found && !verdict.lacks) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "No %s is named '%s'. 'vicprof report --zones' lists them",
                    limit->kind == VP_LIMIT_TICK ? "tick or zone" : "tick", limit->name);
        return FALSE;
    }
    if (!found)
        verdict.doubt = "none of that name was recorded";
    if (!found || verdict.lacks & LACKS_ANY_NUMBER)
        verdict.most = INFINITY;
    if (found && vp_verdict_outcome(&verdict) == VP_OUTCOME_OVER)
        verdict.why = vp_zone_row_word_trouble(found);
    vp_verdicts_add(verdicts, verdict);
    return TRUE;
}
