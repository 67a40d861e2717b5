/* The verdicts of `check`, as text and as JSON. */
#pragma once

#include "vp-evidence.h"

typedef enum {
    VP_LIMIT_SHARE,  /* in percent */
    VP_LIMIT_TICK,   /* in milliseconds */
    VP_LIMIT_GAP,    /* likewise */
    VP_LIMIT_LATE,   /* a count */
    VP_LIMIT_MISSED, /* likewise */
    VP_LIMIT_KIND_COUNT
} VpLimitKind;

typedef enum {
    VP_OUTCOME_OK,
    VP_OUTCOME_UNKNOWN, /* within the limit, but what is missing could put it over */
    VP_OUTCOME_OVER,
} VpOutcome;

/* Borrows its strings from the limit and the profile, but for `why`. */
typedef struct {
    VpLimitKind kind;
    const char *subject;  /* the pattern, or the tick's name */
    const char *function; /* of a share; NULL for all that match */
    double percentile;
    double limit;
    double value;
    double most;       /* that the value can have been; may be infinite */
    VpLacks lacks;     /* why that is more */
    const char *doubt; /* another reason, as a clause; or NULL */
    char *why;         /* may be NULL */
} VpVerdict;

static inline VpOutcome vp_verdict_outcome(const VpVerdict *verdict)
{
    return verdict->value > verdict->limit  ? VP_OUTCOME_OVER
           : verdict->most > verdict->limit ? VP_OUTCOME_UNKNOWN
                                            : VP_OUTCOME_OK;
}

typedef struct {
    VpEvidence evidence;
    GArray *all; /* of VpVerdict */
} VpVerdicts;

VpVerdicts *vp_verdicts_new(const VpSelection *selection);
void vp_verdicts_free(VpVerdicts *verdicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpVerdicts, vp_verdicts_free)

/* Takes its `why`, and words one for an unknown outcome. */
void vp_verdicts_add(VpVerdicts *verdicts, VpVerdict verdict);

/* A table for each kind of limit. */
void vp_verdicts_append_text(GString *out, const VpVerdicts *verdicts);
void vp_verdicts_append_json(GString *out, const VpVerdicts *verdicts);
/* FALSE unless all are ok. The error sums up the others. */
gboolean vp_verdicts_pass(const VpVerdicts *verdicts, GError **error);
