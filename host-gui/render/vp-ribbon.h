/* A thread's spells or a core's turns, each with the shade that it is drawn in. It borrows them
 * from the profile and keeps running sums at every few, so the shares of any span take two binary
 * searches, and drawing costs the same at every zoom. Times count from the profile's start. */
#pragma once

#include "vp-span.h"
#include "vp-states.h"

/* From the bottom of a lane to its top. */
typedef enum {
    VP_SHADE_RUNNING,
    VP_SHADE_STRANGER, /* a thread that was not recorded has the core */
    VP_SHADE_READY,
    VP_SHADE_LOCK,
    VP_SHADE_WAIT, /* any other that holds the thread up */
    VP_SHADE_IDLE, /* blocked with nothing to do */
    VP_SHADE_COUNT
} VpShade;

typedef struct {
    double all[VP_SHADE_COUNT];
    double in_doubt[VP_SHADE_COUNT]; /* a part of that, which may have been spent ready */
} VpShades;

typedef struct {
    const VpProfile *profile;
    const VpSpell *spells; /* one of these two */
    const VpTurn *turns;
    guint32 len;
    guint8 *shades;
    VpShades *sums; /* these two are private */
    double *ends;
    GArray *stalls; /* of guint32: the ready spells and lock waits that must show at every zoom */
} VpRibbon;

VpRibbon vp_ribbon_of_thread(const VpProfile *profile, VpSpells spells, gboolean has_loop);
/* `recorded` is by first name. */
VpRibbon vp_ribbon_of_core(const VpProfile *profile, VpTurns turns, const guint8 *recorded);
void vp_ribbon_clear(VpRibbon *ribbon);

VpSpan vp_ribbon_span(const VpRibbon *ribbon, guint32 index);
/* The first that ends after `time`, or `len`. */
guint32 vp_ribbon_seek(const VpRibbon *ribbon, double time);
/* Likewise, as an index into the stalls. */
guint vp_ribbon_seek_stall(const VpRibbon *ribbon, double time);

/* The nanoseconds of each shade before `time`. */
VpShades vp_ribbon_until(const VpRibbon *ribbon, double time);
/* From 0 to 1, of the `length` that lies between two such results. */
VpShades vp_shades_between(const VpShades *before, const VpShades *after, double length);
VpShades vp_ribbon_shares(const VpRibbon *ribbon, VpSpan span);
