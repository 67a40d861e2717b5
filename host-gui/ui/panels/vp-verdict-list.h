/* An explanation's alarms, loops and verdicts as a list. Selecting a row chooses its worst moment,
 * and the row of the chosen moment is selected. */
#pragma once

#include "vp-panel.h"
#include "vp-verdict-rows.h"

#define VP_TYPE_VERDICT_LIST (vp_verdict_list_get_type())
G_DECLARE_FINAL_TYPE(VpVerdictList, vp_verdict_list, VP, VERDICT_LIST, VpPanel)

/* Borrows them until the next call. They may be NULL. */
void vp_verdict_list_set_rows(VpVerdictList *list, const VpVerdictRows *rows);
/* Leaves out each loop's minor groups again. */
void vp_verdict_list_fold(VpVerdictList *self);
/* NULL if none is. */
const VpVerdictRow *vp_verdict_list_get_selected(VpVerdictList *list);
