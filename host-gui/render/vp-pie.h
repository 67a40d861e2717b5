/* A selection's self cost by process, thread, binary and function. Frozen once made. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_PIE_ALL,
    VP_PIE_PROCESS,
    VP_PIE_THREAD,
    VP_PIE_BINARY,
    VP_PIE_FUNCTION,
} VpPieLevel;

typedef struct {
    VpPieLevel level;
    guint32 id;     /* of a thread (for a process, of one of its threads), binary or function */
    guint32 parent; /* VP_NONE for the whole, which is slice 0 */
    guint32 first_child; /* children follow each other, the dearest first */
    guint32 child_count;
    const char *name;
    VpCost cost;
} VpPieSlice;

typedef struct {
    VpSelection *selection;
    VpPieSlice *slices;
    guint32 slice_count;
} VpPie;

VpPie *vp_pie_new(const VpSelection *selection);
void vp_pie_free(VpPie *pie);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpPie, vp_pie_free)

/* The slice of `pie` with the same names on its way as `slice` has in `other`, or the deepest one
 * on that way. */
guint32 vp_pie_match(const VpPie *pie, const VpPie *other, guint32 slice);

/* What the slice's children are: "Threads" for a process. */
const char *vp_pie_parts_name(const VpPie *pie, guint32 slice);
/* Short and printable. */
char *vp_pie_label(const VpPie *pie, guint32 slice);
