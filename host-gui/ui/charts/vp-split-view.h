/* A stretch of one thread's time as a bar of running, ready and blocked, over its figures. */
#pragma once

#include "vp-close-up.h"

#include <gtk/gtk.h>

#define VP_TYPE_SPLIT_VIEW (vp_split_view_get_type())
G_DECLARE_FINAL_TYPE(VpSplitView, vp_split_view, VP, SPLIT_VIEW, GtkBox)

/* It hides if no state is known. */
void vp_split_view_show(VpSplitView *view, const VpCloseUp *close_up);
