/* Asks how long a tick of one thread may take, and sets that for the current recording. */
#pragma once

#include "vp-panel.h"

/* Over the panel's window, and at first for `thread`, which may be VP_NONE. */
void vp_budget_dialog_show(gpointer panel, const VpProfile *profile, guint32 thread);
