/* Address ranges, which may nest, sorted when first searched. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 start;
    guint64 end;
    gpointer data;
} VpRange;

typedef struct VpRanges VpRanges;

/* Of ranges with one start, searches prefer the one whose data `compare` puts last; without it,
 * the one that was added last. */
VpRanges *vp_ranges_new(GCompareFunc compare);
void vp_ranges_free(VpRanges *ranges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRanges, vp_ranges_free)

void vp_ranges_add(VpRanges *ranges, guint64 start, guint64 end, gpointer data);

/* Each result is NULL, or lasts until the next addition. */

/* The innermost range that holds `address`. */
const VpRange *vp_ranges_find(VpRanges *ranges, guint64 address);
/* The data of all that hold it, the innermost first. */
GPtrArray *vp_ranges_find_all(VpRanges *ranges, guint64 address);
/* The last range that starts at or before `address`, wherever it ends. */
const VpRange *vp_ranges_floor(VpRanges *ranges, guint64 address);
/* The first range that starts after `address`. */
const VpRange *vp_ranges_next(VpRanges *ranges, guint64 address);
