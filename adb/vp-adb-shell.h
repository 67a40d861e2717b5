/* ADB's shell protocol, which newer daemons offer. It keeps stderr and the exit status apart, and
 * is faster than exec:, which they run through a terminal's small buffer. */
#pragma once

#include "vp-stream.h"

/* Takes the stream of a "shell,v2,raw:" service and gives the command's stdin and stdout. A failed
 * command ends with VP_COMMAND_ERROR. */
VpStream *vp_adb_shell_new(VpStream *service);
