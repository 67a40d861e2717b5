/* Back, forward and reset, and breadcrumbs from a flame graph's root to the frame that fills the
 * view. All are buttons for the actions of the flame view that holds them. */
#pragma once

#include "vp-flame.h"

#include <gtk/gtk.h>

#define VP_TYPE_FLAME_BAR (vp_flame_bar_get_type())
G_DECLARE_FINAL_TYPE(VpFlameBar, vp_flame_bar, VP, FLAME_BAR, GtkBox)

/* `flame` may be NULL. */
void vp_flame_bar_show(VpFlameBar *bar, const VpFlame *flame, guint32 node);
