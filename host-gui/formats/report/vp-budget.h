/* Limits on the total share of functions. */
#pragma once

#include "vp-verdict.h"

typedef struct {
    GRegex *pattern; /* on the demangled name */
    double percent;
} VpBudget;

/* From "PATTERN=PERCENT", split at the last '='. */
VpBudget *vp_budget_parse(const char *text, GError **error);
void vp_budget_free(VpBudget *budget);

/* Adds a verdict for each function that is over, or else for the one that comes nearest. With
 * `together`, all samples with any of them count as one. FALSE if no function matches, and the
 * missing evidence cannot be why. */
gboolean vp_budget_judge(const VpBudget *budget, const VpSelection *selection, gboolean together,
                         VpVerdicts *verdicts, GError **error);
