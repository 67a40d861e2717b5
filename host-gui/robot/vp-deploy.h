/* Choosing the recorder for a robot, putting it there, and removing it. */
#pragma once

#include "vp-link.h"

/* The path on this computer of the recorder that the robot's /bin/sh shows it to need. Another
 * CPU gives G_IO_ERROR_NOT_SUPPORTED. */
char *vp_deploy_choose_recorder(VpLink *link, gint64 deadline, GCancellable *cancellable,
                                GError **error);

/* Sends `program` unless the robot has just that already, and returns its path there. */
char *vp_deploy(VpLink *link, GBytes *program, gint64 deadline, GCancellable *cancellable,
                GError **error);

/* Fails with G_IO_ERROR_BUSY while a recording runs. */
gboolean vp_deploy_clean(VpLink *link, gint64 deadline, GCancellable *cancellable, GError **error);
