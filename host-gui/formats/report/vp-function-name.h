/* Function names as people type them. */
#pragma once

#include "vp-profile.h"

/* Of guint32: the functions with this demangled or raw name. Failing that, those with it once
 * their parameters are left out; failing that, once outer scopes are left out too. A name without
 * a tag, such as " [audio.c]", means all its namesakes. */
GArray *vp_function_name_find(const VpProfile *profile, const char *name);
/* If that finds all the namesakes of one name and nothing else, their plain name; else NULL. */
const char *vp_function_name_shared(const VpProfile *profile, const char *name);
