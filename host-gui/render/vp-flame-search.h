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

/* By the rule of vp-search.h. NULL if the pattern is NULL or empty. */
VpFlameSearch *vp_flame_search_new(const VpFlame *flame, const char *pattern);
void vp_flame_search_free(VpFlameSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFlameSearch, vp_flame_search_free)
