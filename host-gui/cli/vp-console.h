/* Results go to standard output; progress, warnings and errors to standard error. Control
 * characters in messages are made visible, since they may quote a robot or a file. Any thread may
 * call these. */
#pragma once

#include <gio/gio.h>

gboolean vp_console_print(const GString *text, GError **error);
/* After a failed write. A reader such as `head` has seen all that it wants, so that is no error. */
gboolean vp_console_forgive_closed_pipe(GError **error);

void vp_console_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define vp_console_warn(...) vp_console_note("vicprof: warning: " __VA_ARGS__)
/* Each of these texts. */
void vp_console_warn_all(const GPtrArray *warnings);

/* On a terminal, a line that the next one replaces. Elsewhere only a line that `begins` a step of
 * the work is printed. */
void vp_console_progress(gboolean begins, const char *format, ...) G_GNUC_PRINTF(2, 3);
void vp_console_end_progress(void);

/* Takes what another program has printed from `pending`, and writes it. Unless the program is
 * trusted or stderr is a file, it may reach a terminal, so only lines, tabs and colours control
 * that. */
void vp_console_relay(GString *pending, gboolean is_trusted, gboolean is_last);

/* Asks on the terminal, whatever the standard streams are. FALSE if there is none. */
gboolean vp_console_confirm(const char *question, GCancellable *cancellable);
