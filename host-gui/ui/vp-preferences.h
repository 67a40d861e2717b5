/* Symbol folders, source folders and the editor. */
#pragma once

#include "vp-workbench.h"

#include <adwaita.h>

#define VP_TYPE_PREFERENCES (vp_preferences_get_type())
G_DECLARE_FINAL_TYPE(VpPreferences, vp_preferences, VP, PREFERENCES, AdwPreferencesWindow)

void vp_preferences_show(GtkWindow *parent, VpWorkbench *workbench);
