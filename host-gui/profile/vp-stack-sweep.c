#include "vp-stack-sweep.h"

/* A counting sort. Placing the items moves each count down by one entry. */
guint32 *vp_order_by_stack(const VpProfile *profile, guint32 *stacks, guint32 count)
{
    guint32 *starts = g_new0(guint32, profile->stacks.len + 2);
    for (guint32 i = 0; i < count; i++)
        starts[stacks[i] + 2]++;
    for (guint32 id = 2, sum = 0; id < profile->stacks.len + 2; id++)
        starts[id] = sum += starts[id];
    for (guint32 i = 0; i < count; i++)
        stacks[i] = starts[stacks[i] + 1]++;
    return starts;
}
