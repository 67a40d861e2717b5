/* The frames whose names match a pattern. */
#pragma once

#include "vp-flame.h"

typedef enum {
    VP_MATCH_HERE = 1 << 0,
    VP_MATCH_BEYOND = 1 << 1, /* in a frame further from the root */
} VpMatchFlags;

typedef struct {
    guint8 *nodes; /* VpMatchFlags, by node */
    double share;  /* of the stacks that have a match, each counted once */
} VpFlameSearch;

/* `pattern` is a regular expression, or plain text if it does not compile, as while it is being
 * typed. It ignores case unless it has a capital. NULL if the pattern is NULL or empty. */
VpFlameSearch *vp_flame_search_new(const VpFlame *flame, const char *pattern);
void vp_flame_search_free(VpFlameSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFlameSearch, vp_flame_search_free)
