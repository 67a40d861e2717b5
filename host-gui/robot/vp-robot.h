/* A connected robot, and the recorder on it.
 *
 * Calls block, so make them from a worker; several threads may share one robot. Each takes a
 * deadline (vp-deadline.h). VP_NO_DEADLINE is always safe: a robot that falls silent is an error
 * anyway. Messages are for the user, with their remedy. Once the link has dropped, connect
 * again: only a link to dropbear logs in anew by itself. */
#pragma once

#include "vp-connect-options.h"
#include "vp-deadline.h"
#include "vp-download.h"
#include "vp-process-list.h"
#include "vp-record-request.h"
#include "vp-record-session.h"

typedef struct VpRobot VpRobot;

/* `address` is HOST (by ADB or SSH), HOST:PORT, usb:[SERIAL], ssh://[USER@]HOST[:PORT] or local. A
 * malformed one fails with G_IO_ERROR_INVALID_ARGUMENT. `options` may be NULL. */
VpRobot *vp_robot_connect(const char *address, const VpConnectOptions *options, gint64 deadline,
                          GCancellable *cancellable, GError **error);
VpRobot *vp_robot_ref(VpRobot *robot);
void vp_robot_unref(VpRobot *robot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRobot, vp_robot_unref)

/* Checks the spelling alone, without blocking. */
gboolean vp_robot_check_address(const char *address, GError **error);

const char *vp_robot_get_address(const VpRobot *robot);
gboolean vp_robot_is_local(const VpRobot *robot);

/* Whether the link still carries a command there and back. */
gboolean vp_robot_answers(VpRobot *robot, gint64 deadline, GCancellable *cancellable);

/* An array of VpProcess that owns its strings: vic-* first, then the busiest. */
GArray *vp_robot_list_processes(VpRobot *robot, gint64 deadline, GCancellable *cancellable,
                                GError **error);

/* Runs the recorder with `args` to its end and returns its output. That it failed is known from
 * the output alone, since an old ADB daemon has no exit status. */
GBytes *vp_robot_run_recorder(VpRobot *robot, const char *const *args, gint64 deadline,
                              GCancellable *cancellable, GError **error);

/* Reads the robot's file at the absolute `path`. One that is larger than the download allows fails
 * with G_IO_ERROR_MESSAGE_TOO_LARGE and one that the robot cannot read with G_IO_ERROR_NOT_FOUND;
 * the link survives both. */
gboolean vp_robot_pull(VpRobot *robot, const char *path, VpDownload *download, gint64 deadline,
                       GCancellable *cancellable, GError **error);

/* Removes all that was put on the robot. Fails with G_IO_ERROR_BUSY while anyone is recording. */
gboolean vp_robot_clean(VpRobot *robot, gint64 deadline, GCancellable *cancellable, GError **error);

/* Starts the recorder, deploying it if need be. The session keeps the robot alive and sends the
 * heartbeats by itself. */
VpRecordSession *vp_robot_record(VpRobot *robot, const VpRecordRequest *request, gint64 deadline,
                                 GCancellable *cancellable, GError **error);
