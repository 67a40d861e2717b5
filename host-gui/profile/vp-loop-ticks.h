/* The ticks of a thread that has marked none, from its waits. */
#pragma once

#include "vp-loop-pace.h"
#include "vp-loop-waits.h"

typedef struct {
    VpZone zone; /* without its kind and beat */
    VpBeat beat; /* without its loop and the missed ticks */
} VpFoundTick;

/* Those with one period. */
typedef struct {
    VpPace pace;
    guint64 budget_ns;
    gboolean may_hide_turns;
    VP_TABLE(VpFoundTick) ticks;
} VpFoundLoop;

/* Adds its zones, out of order, its beats and the loop. */
void vp_profile_add_found_loop(VpProfile *profile, guint32 kind, const VpFoundLoop *found);

/* Of VpFoundLoop. `budget_ns` may be 0. Sets `idle` for those of the thread's spells that are. */
GArray *vp_ticks_find(const VpWaits *waits, guint64 budget_ns, guint8 *idle);
