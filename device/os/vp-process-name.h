/* Which process a user means by a name. */
#pragma once

#include <stdbool.h>

/* Looks at the kernel's name for it, which is cut at 15 bytes, and at its program. Never at its
 * command line: `logwrapper /anki/bin/vic-engine` is not vic-engine. */
bool vp_process_name_matches(const char *wanted, const char *name, const char *executable);

/* Whether `wanted` may be a slip for `name`, or a part of it. */
bool vp_process_name_is_near(const char *wanted, const char *name);
