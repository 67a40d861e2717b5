/* The chosen robot and its processes. Connecting and listing run on a worker. It looks every few
 * seconds whether the robot is still there, and connects by itself to one that has come back.
 *
 * Signals
 *   changed                      the address, the robot or the status
 *   listed                       there is a new list of processes, or none any more
 *   failed (const char *message)
 *   recovered (const char *message)   that failure is over
 *   unknown-host (const char *host, const char *fingerprint)   see vp_connection_trust_host() */
#pragma once

#include "vp-robot.h"

#define VP_TYPE_CONNECTION (vp_connection_get_type())
G_DECLARE_FINAL_TYPE(VpConnection, vp_connection, VP, CONNECTION, GObject)

void vp_connection_open(VpConnection *connection, const char *address);
/* Lists the processes again, or connects at once. */
void vp_connection_refresh(VpConnection *connection);
/* A robot that is being recorded is left alone. The recording notices if it goes. */
void vp_connection_set_in_use(VpConnection *connection, gboolean in_use);
/* Answers the latest unknown-host. */
void vp_connection_trust_host(VpConnection *connection, gboolean trust);

/* Each may be NULL. The status is a sentence on what connecting is waiting for. */
const char *vp_connection_get_address(VpConnection *connection);
const char *vp_connection_get_status(VpConnection *connection);
VpRobot *vp_connection_get_robot(VpConnection *connection);
/* Of VpProcess. */
const GArray *vp_connection_get_processes(VpConnection *connection);
gboolean vp_connection_is_busy(VpConnection *connection);
/* Whether the robot was connected, has vanished, and is awaited. */
gboolean vp_connection_is_lost(VpConnection *connection);

/* What to ask the recorder for: the name, which outlives a restart, unless others share it. */
char *vp_process_selector(const GArray *processes, guint index);
