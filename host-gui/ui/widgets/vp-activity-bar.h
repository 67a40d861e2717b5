/* A line for each running activity, with its progress and a button that cancels it. */
#pragma once

#include <gtk/gtk.h>

#define VP_TYPE_ACTIVITY_BAR (vp_activity_bar_get_type())
G_DECLARE_FINAL_TYPE(VpActivityBar, vp_activity_bar, VP, ACTIVITY_BAR, GtkBox)

/* `activities` holds VpActivity. */
void vp_activity_bar_follow(VpActivityBar *bar, GListModel *activities);
