/* A sortable table or tree of functions.
 *
 * Properties
 *   kind     for construction: functions, top-down, bottom-up, callers, callees or changes
 *   brief    for construction: leave out the binary
 *   search */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_COST_TABLE (vp_cost_table_get_type())
G_DECLARE_FINAL_TYPE(VpCostTable, vp_cost_table, VP, COST_TABLE, VpPanel)
