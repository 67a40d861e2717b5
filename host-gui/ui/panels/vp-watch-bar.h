/* The line that tells of a watch and of its catches, with their buttons. */
#pragma once

#include "vp-panel.h"
#include "vp-watching.h"

#define VP_TYPE_WATCH_BAR (vp_watch_bar_get_type())
G_DECLARE_FINAL_TYPE(VpWatchBar, vp_watch_bar, VP, WATCH_BAR, VpPanel)

void vp_watch_bar_set_up(VpWatchBar *bar, VpWatching *watching);
/* Opens the list of the catches on this computer. */
void vp_watch_bar_show_catches(VpWatchBar *bar);
