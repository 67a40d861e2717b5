/* The way from a flame graph's root to the frame that fills the view. Each crumb is a button for
 * the action flame.zoom-to, with its node. */
#pragma once

#include "vp-flame.h"

#include <gtk/gtk.h>

#define VP_TYPE_BREADCRUMBS (vp_breadcrumbs_get_type())
G_DECLARE_FINAL_TYPE(VpBreadcrumbs, vp_breadcrumbs, VP, BREADCRUMBS, GtkBox)

/* `flame` may be NULL. */
void vp_breadcrumbs_show(VpBreadcrumbs *crumbs, const VpFlame *flame, guint32 node);
