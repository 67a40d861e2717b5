/* One login through the system's ssh, on which commands then run. Calls may come from several
 * threads at once. */
#pragma once

#include "vp-address.h"
#include "vp-connect-options.h"
#include "vp-stream.h"

typedef struct VpSshConnection VpSshConnection;

VpSshConnection *vp_ssh_connection_open(const VpAddress *address, const VpConnectOptions *options,
                                        gint64 deadline, GCancellable *cancellable, GError **error);
void vp_ssh_connection_free(VpSshConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSshConnection, vp_ssh_connection_free)

gboolean vp_ssh_connection_is_open(const VpSshConnection *connection);
gboolean vp_ssh_connection_is_to_dropbear(const VpSshConnection *connection);

/* Returns once the shell command has begun. The stream is a child process; see vp-child.h. */
VpStream *vp_ssh_connection_run(VpSshConnection *connection, const char *command, gint64 deadline,
                                GCancellable *cancellable, GError **error);
