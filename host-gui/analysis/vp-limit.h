/* Limits on shares, on the heap and on ticks, and the verdicts on a selection that is held to them.
 */
#pragma once

#include "vp-evidence.h"
#include "vp-zone-stats.h"

typedef enum {
    VP_LIMIT_SHARE,  /* in percent, from "PATTERN=PERCENT" */
    VP_LIMIT_HEAP,   /* in bytes, from "PATTERN=BYTES" */
    VP_LIMIT_TICK,   /* in milliseconds, from "NAME:pPERCENTILE=MS" */
    VP_LIMIT_GAP,    /* likewise */
    VP_LIMIT_LATE,   /* a count, from "NAME=COUNT" */
    VP_LIMIT_MISSED, /* likewise */
    VP_LIMIT_KIND_COUNT
} VpLimitKind;

typedef struct {
    VpLimitKind kind;
    char *subject;     /* the pattern, or the tick's name; it may hold '=' and ':' */
    GRegex *pattern;   /* on the demangled name; NULL for a tick */
    double percentile; /* of a time; else NAN */
    double budget;
    gboolean is_in_code; /* the pattern is known to match a function, perhaps without samples */
} VpLimit;

VpLimit *vp_limit_parse(VpLimitKind kind, const char *text, GError **error);
void vp_limit_free(VpLimit *limit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpLimit, vp_limit_free)

/* Whether it is on the whole heap. */
static inline gboolean vp_limit_is_on_all(const VpLimit *limit)
{
    return limit->kind == VP_LIMIT_HEAP && g_str_equal(limit->subject, "*");
}

static inline gboolean vp_limit_is_time(const VpLimit *limit)
{
    return limit->kind == VP_LIMIT_TICK || limit->kind == VP_LIMIT_GAP;
}

typedef enum {
    VP_OUTCOME_OK,
    VP_OUTCOME_UNKNOWN, /* within the limit, but what is missing could put it over */
    VP_OUTCOME_OVER,
} VpOutcome;

/* Borrows from the limit, the profile and the zones' statistics. */
typedef struct {
    const VpLimit *limit;
    const char *function; /* of a pattern; NULL for all that match */
    const VpZoneRow *row; /* of a tick or zone, if one of that name ran */
    double value;
    double most;       /* that the value can have been; may be infinite */
    VpLacks lacks;     /* why that is more */
    const char *doubt; /* another reason, as a clause; or NULL */
    double excess;     /* by which sampling may have put the value too high */
} VpVerdict;

static inline VpOutcome vp_verdict_outcome(const VpVerdict *verdict)
{
    return verdict->value - verdict->excess > verdict->limit->budget ? VP_OUTCOME_OVER
           : verdict->most > verdict->limit->budget                  ? VP_OUTCOME_UNKNOWN
                                                                     : VP_OUTCOME_OK;
}

/* Start it with the selection's evidence alone. */
typedef struct {
    VpEvidence evidence;
    VpEvidence heap_evidence; /* likewise, of the selection that limits on the heap go by */
    VP_TABLE(VpVerdict) all;
} VpVerdicts;

void vp_verdicts_clear(VpVerdicts *verdicts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpVerdicts, vp_verdicts_clear)
gboolean vp_verdicts_pass(const VpVerdicts *verdicts);

/* Adds a verdict for each function that is over, or else for the one that comes nearest. With
 * `together`, all samples with any of them count as one. FALSE if no function matches, and the
 * missing evidence cannot be why. */
gboolean vp_budget_judge(const VpLimit *limit, const VpSelection *selection, gboolean together,
                         VpVerdicts *verdicts, GError **error);

/* Adds a verdict. Where kinds share the name, it is on the worst time, or on the sum of the counts.
 * FALSE if nothing of that name ran, and the missing evidence cannot be why. */
gboolean vp_tick_limit_judge(const VpLimit *limit, const VpZoneStats *stats, VpVerdicts *verdicts,
                             GError **error);
