/* One recording, from finding its target to the last figures. */
#pragma once

#include "vp-control.h"
#include "vp-options.h"

/* Errors go to the stream. On return all that was changed on the machine is restored, though the
 * stream may still hold unsent bytes. */
void vp_session_run(const struct vp_options *options, struct vp_stream_writer *stream,
                    struct vp_control *control);
