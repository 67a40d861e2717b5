/* `vicprof-record catches`: asks after a watch and its catches, from any login. */
#pragma once

#include "vp-stream-writer.h"

/* `arguments` follow the verb. Each request ends by writing the state and the list of catches. */
void vp_catches_command(char **arguments, struct vp_stream_writer *stream);
