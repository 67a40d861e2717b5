/* The window's actions on files:
 *
 *   open  open-baseline  open-path (s)  recover  save  export (s: a format's name)  close
 *   add-symbols  add-sources */
#pragma once

#include "vp-window.h"

GActionGroup *vp_file_actions_new(VpWindow *window);

/* Lists the formats, and from now on the recent files. */
void vp_file_actions_fill_menus(GSettings *settings, GMenu *formats, GMenu *recent_files);
