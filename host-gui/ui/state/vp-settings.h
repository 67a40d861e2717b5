/* What the app remembers. The keys are described in data/, in the schema. */
#pragma once

#include <gio/gio.h>

#define VP_APP_ID "org.victorprofiler.VictorProfiler"

GSettings *vp_settings_new(void);

/* Puts `item` first in a list of strings, which then keeps at most `limit`. */
void vp_settings_prepend(GSettings *settings, const char *key, const char *item, guint limit);
void vp_settings_remove(GSettings *settings, const char *key, const char *item);
