/* A child process as a stream: its stdin and stdout. A failure ends in VP_COMMAND_ERROR.
 *
 * It runs in a session of its own, so Ctrl-C reaches only us, and we can end a recording in good
 * order. Freeing the stream sends it SIGTERM. */
#pragma once

#include "vp-stream.h"

/* `environment` is NULL for our own. For ssh, the status 255 means
 * G_IO_ERROR_CONNECTION_CLOSED. */
VpStream *vp_child_spawn(const char *const *argv, char **environment, gboolean is_ssh,
                         GError **error);

gboolean vp_child_is_running(const VpStream *child);

/* Gives the child the end of its input. Write no more. */
void vp_child_close_input(VpStream *child);

/* `command_has_ended` says that a read came to the exit status; for ssh, to the remote command's.
 */
typedef void (*VpChildFreed)(gboolean command_has_ended, gpointer data);
void vp_child_notify_when_freed(VpStream *child, VpChildFreed freed, gpointer data);
