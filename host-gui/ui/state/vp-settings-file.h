/* Keeps settings in settings.ini. GLib's own backend for a key file drops what it cannot read
 * without a word, and then writes the file anew. */
#pragma once

#include <gio/gio.h>

/* Gives `settings` the file's values, now and when it changes, and writes each change to it. */
void vp_settings_file_attach(GSettings *settings);

/* Calls `tell` when the file turns out to have a bad line or cannot be written, and at once if that
 * is so already. `owner` is a GObject, with which the calls end. */
void vp_settings_file_on_problem(GSettings *settings,
                                 void (*tell)(gpointer owner, const char *message), gpointer owner);
