/* The lives of the recorded threads, one after another, each with a state for every moment. */
#pragma once

#include "vp-id-index.h"
#include "vp-zone-cover.h"

/* A spell, or what is estimated in the place of some. */
typedef struct {
    guint64 from_ns, to_ns;
    const VpSample *wait; /* of which it is part; NULL if it runs, or the file has left that out */
    const VpSpell *spell; /* of which it is part, or NULL */
    guint32 thread;
    guint8 state; /* VpState; in a profile without states, every wait is blocked */
    guint8 is_estimated;
    guint8 is_idle;  /* blocked where a loop rests; any wait may be in a profile without states */
    guint8 is_fault; /* blocked on a page */
} VpStint;

typedef VP_TABLE(VpStint) VpStints;

typedef struct {
    /* Of the current thread. */
    guint32 thread; /* its first name */
    /* The parts of its life that pass the time range, zone and ticks. */
    VP_TABLE(VpInterval) windows;
    VpStints stints;        /* that fill those, by time */
    const guint32 *samples; /* the indexes of all its waits and CPU samples, by time */
    guint32 sample_count;

    guint32 waits, cpu_event; /* either may be VP_NONE */

    /* Private. */
    const VpProfile *profile;
    VpInterval range;
    VpZoneCover *cover;
    guint8 *wanted;          /* by first name */
    guint32 *order, *starts; /* of the samples, by first name */
    guint32 next;
    VP_TABLE(struct VpHabit) habits;
    VpIdIndex habit_index;
} VpLives;

/* Of the threads that the filter admits under any name. */
VpLives vp_lives_make(const VpProfile *profile, const VpFilter *filter);
gboolean vp_lives_next(VpLives *lives);
/* The index of the first window that ends after that time. */
guint32 vp_lives_window_after(const VpLives *lives, guint64 time_ns);
void vp_lives_clear(VpLives *lives);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpLives, vp_lives_clear)
