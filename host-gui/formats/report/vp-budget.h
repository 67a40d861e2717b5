/* Limits on the total share of functions. */
#pragma once

#include "vp-selection.h"

typedef struct {
    GRegex *pattern; /* on the demangled name */
    double percent;
} VpBudget;

/* From "PATTERN=PERCENT", split at the last '='. */
VpBudget *vp_budget_parse(const char *text, GError **error);
void vp_budget_free(VpBudget *budget);

typedef struct {
    const char *name; /* of the function; for functions counted together, the pattern */
    double percent;
} VpBudgetUse;

/* Of VpBudgetUse, by falling share: each name that matches and has samples or, with `together`, one
 * entry for all samples with any of them. Empty if there is none. */
GArray *vp_budget_measure(const VpBudget *budget, const VpSelection *selection, gboolean together);
