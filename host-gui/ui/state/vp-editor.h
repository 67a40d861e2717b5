/* Opens a source file in the user's editor. */
#pragma once

#include <gio/gio.h>

/* In `command`, which no shell sees, %f stands for the file and %l for the line; without %f the
 * file goes last. An empty command means the desktop's choice for the file. */
gboolean vp_editor_open(const char *command, const char *path, guint line, GError **error);
