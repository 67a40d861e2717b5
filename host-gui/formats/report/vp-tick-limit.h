/* Limits on the lengths of zones, and on the pace of ticks. */
#pragma once

#include "vp-verdict.h"
#include "vp-zone-stats.h"

typedef struct {
    VpLimitKind kind;
    char *name;
    double percentile; /* of a time */
    double limit;      /* milliseconds, or a count */
} VpTickLimit;

/* From "NAME:pPERCENTILE=MS", split at the last ':', or for a count from "NAME=COUNT". */
VpTickLimit *vp_tick_limit_parse(VpLimitKind kind, const char *text, GError **error);
void vp_tick_limit_free(VpTickLimit *limit);

/* Adds a verdict. Where kinds share the name, it is on the worst time, or on the sum of the counts.
 * FALSE if nothing of that name ran, and the missing evidence cannot be why. */
gboolean vp_tick_limit_judge(const VpTickLimit *limit, const VpZoneStats *stats,
                             VpVerdicts *verdicts, GError **error);
