/* A line for each running activity, with its progress and a button that cancels it. */
#pragma once

#include <gtk/gtk.h>

/* Keeps a vertical box filled. `activities` holds VpActivity. */
void vp_activity_bar_follow(GtkBox *bar, GListModel *activities);
