/* The options that choose a robot, and connecting to it. */
#pragma once

#include "vp-robot.h"

extern const GOptionEntry vp_connection_options[];
gboolean vp_connection_is_named(void);
/* NULL without --ssh-key. */
const char *vp_connection_key_file(void);

VpRobot *vp_connection_open(GCancellable *cancellable, GError **error);
