/* How a command failed, on links that carry its stderr and exit status apart from its output. */
#pragma once

#include <glib.h>

/* What a failed command's stream gives in place of its end. The code is the exit status and the
 * message is the end of its stderr. */
#define VP_COMMAND_ERROR (vp_command_error_quark())
GQuark vp_command_error_quark(void);

/* Appends to `tail`, which keeps only the last few lines' worth. */
void vp_command_note_stderr(GString *tail, const void *bytes, gsize size);

/* What a read returns at the end of a command: 0, or -1 and VP_COMMAND_ERROR. */
gssize vp_command_end(int exit_status, const GString *tail, GError **error);
