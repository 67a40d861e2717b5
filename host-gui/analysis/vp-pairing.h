/* Finds the functions of one build again in another, among those whose names differ only in numbers
 * that the build gave them. */
#pragma once

#include <glib.h>

typedef struct VpSibling {
    const char *name;
    const char *order; /* sorts as their places in the source or the binary do */
    double share;      /* of its side's cost; above 0 */
    double samples;
    guint surroundings; /* a hash of its main caller and callee that have steady names */
    struct VpSibling *partner;
} VpSibling;

/* Both are of VpSibling *. Sets each `partner`, where there is one. */
void vp_pair_siblings(const GPtrArray *before, const GPtrArray *after);
