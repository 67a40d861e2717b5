/* Keeping all cores online against thermal control, for the recording only. */
#pragma once

#include "vp-stream-writer.h"

struct vp_cores;

/* Warns of the heat, and brings the cores online. NULL after an error, which it has reported. */
struct vp_cores *vp_cores_hold(struct vp_stream_writer *stream);
/* Brings back those that have gone offline since. */
void vp_cores_keep(struct vp_cores *cores);
/* Takes offline again each core that it had to bring online, unless someone else has put it back
 * since. */
void vp_cores_release(struct vp_cores *cores);
