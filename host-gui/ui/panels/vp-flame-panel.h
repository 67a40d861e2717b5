/* A flame graph that follows the workbench and the settings.
 *
 * Properties
 *   differential   for construction: colour it by the change since the baseline */
#pragma once

#include "vp-panel.h"
#include "vp-picture.h"

#define VP_TYPE_FLAME_PANEL (vp_flame_panel_get_type())
G_DECLARE_FINAL_TYPE(VpFlamePanel, vp_flame_panel, VP, FLAME_PANEL, VpPanel)

/* Keeps the graph's search equal to the text of `entry`, and the matched share in `share`. */
void vp_flame_panel_bind_search(VpFlamePanel *panel, GtkEditable *entry, GtkLabel *share);
/* Fills in how it looks, borrowing from it. */
void vp_flame_panel_describe_picture(VpFlamePanel *panel, VpPictureOptions *picture);
