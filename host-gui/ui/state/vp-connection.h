/* The chosen robot and its processes. Connecting and listing run on a worker.
 *
 * Signals
 *   changed                      the address, the robot or the status
 *   listed                       there is a new list of processes, or none any more
 *   failed (const char *message)
 *   unknown-host (const char *host, const char *fingerprint)   see vp_connection_trust_host() */
#pragma once

#include "vp-robot.h"

#define VP_TYPE_CONNECTION (vp_connection_get_type())
G_DECLARE_FINAL_TYPE(VpConnection, vp_connection, VP, CONNECTION, GObject)

void vp_connection_open(VpConnection *connection, const char *address);
/* Lists the processes again, and connects again if the link has dropped. */
void vp_connection_refresh(VpConnection *connection);
/* Answers the latest unknown-host. */
void vp_connection_trust_host(VpConnection *connection, gboolean trust);

/* Each may be NULL. The status is a sentence on what connecting is waiting for. */
const char *vp_connection_get_address(VpConnection *connection);
const char *vp_connection_get_status(VpConnection *connection);
VpRobot *vp_connection_get_robot(VpConnection *connection);
/* Of VpProcess. */
const GArray *vp_connection_get_processes(VpConnection *connection);
gboolean vp_connection_is_busy(VpConnection *connection);

/* What to ask the recorder for: the name, which outlives a restart, unless others share it. */
char *vp_process_selector(const GArray *processes, guint index);
