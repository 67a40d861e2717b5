/* The options that choose a robot, and connecting to it. */
#pragma once

#include "vp-robot.h"

void vp_connection_add_options(GOptionContext *context);
gboolean vp_connection_is_named(void);
/* NULL without --ssh-key. */
const char *vp_connection_key_file(void);

VpRobot *vp_connection_open(GCancellable *cancellable, GError **error);
