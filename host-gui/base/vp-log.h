/* What becomes of GLib's messages. Each layer has a domain, "vp-" and its name, and calls
 * g_debug() for what would explain a failure on a stranger's computer.
 *
 * Users send this log. So it gets no key, no environment and no argument of a launched command, and
 * nothing for each sample. Names need no care: they are made printable here. */
#pragma once

#include <glib.h>

/* First of all. `print` takes each of our lines, from any thread; with NULL they go to stderr.
 * Where GLib would abort for lack of memory, the program now says so and exits with status 1. */
void vp_log_set_up(void (*print)(const char *line));

/* --debug, which shows our domains as G_MESSAGES_DEBUG would, but leaves the environment alone. */
extern const GOptionEntry vp_log_options[];
