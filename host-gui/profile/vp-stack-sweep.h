/* Totals by a key of a frame, such as its function, without a walk for each sample. Stacks are
 * numbered depth first, so once items are in the order of their stacks, all that pass through a
 * frame are one range. With an item in each of the stacks 0 f, 1 f;g and 2 f;g;f, the key f claims
 * the items 0 to 2 at stack 0, and finds item 2 covered at stack 2. So recursion counts once. */
#pragma once

#include "vp-selection.h"

/* Replaces each item's stack by the item's place in that order. Returns by stack, and for one more,
 * how many items have an earlier stack. */
guint32 *vp_order_by_stack(const VpProfile *profile, guint32 *stacks, guint32 count);

typedef struct {
    const VpSelection *selection;
    const guint32 *starts; /* from vp_order_by_stack() */
    guint32 *covered;      /* by key, zeroed: the end of its latest range */
    guint32 next;

    guint32 stack;
    guint32 from;
    guint32 to;
} VpStackSweep;

/* Goes to the next frame that the filter keeps and that items pass, callers first. */
static inline gboolean vp_stack_sweep_next(VpStackSweep *sweep)
{
    const VpProfile *profile = sweep->selection->profile;
    while (sweep->next < profile->stacks.len) {
        sweep->stack = sweep->next++;
        sweep->from = sweep->starts[sweep->stack];
        sweep->to = sweep->starts[profile->stack_ends[sweep->stack]];
        if (sweep->from == sweep->to)
            sweep->next = profile->stack_ends[sweep->stack];
        else if (vp_selection_kept(sweep->selection, sweep->stack) == sweep->stack)
            return TRUE;
    }
    return FALSE;
}

/* Whether the range is new to the key. It is not where a caller had the same, as in recursion. */
static inline gboolean vp_stack_sweep_claim(VpStackSweep *sweep, guint32 key)
{
    if (sweep->covered[key] > sweep->from)
        return FALSE;
    sweep->covered[key] = sweep->to;
    return TRUE;
}
