/* Whether a thread keeps a rhythm in returning to one wait, and what sets it. */
#pragma once

#include "vp-loop-waits.h"

/* By rising claim to be the wait in which a loop rests. */
typedef enum {
    VP_PACING_ANSWER,  /* it lasts as long however late it begins, and is no sleep */
    VP_PACING_UNKNOWN, /* nothing varied enough to tell */
    VP_PACING_FIXED,   /* a sleep of one length */
    VP_PACING_SCHEDULE /* it ends at the same time however late it begins */
} VpPacing;

typedef struct {
    double period; /* 0 without a rhythm */
    double rest;   /* the usual length of the wait */
    double busy;   /* and of a tick, less its ready time */
    VpPacing pacing;
    gboolean is_timed;   /* a clock ends most of the waits */
    gboolean by_timeout; /* wake-ups before the wait's deadline are no ticks */
} VpRhythm;

/* Whether a long tick puts off all later ones. */
static inline gboolean vp_rhythm_drifts(const VpRhythm *rhythm)
{
    return rhythm->pacing == VP_PACING_FIXED || rhythm->pacing == VP_PACING_ANSWER;
}

/* Of some of the thread's waits, which are for that kind of reason. */
VpRhythm vp_rhythm_find(const VpWaits *waits, const VpWaitList *list, enum vp_reason_kind kind);

enum {
    VP_MAX_MODES = 16
};

/* The rhythms of a loop that changes its period. */
typedef struct {
    VpRhythm at[VP_MAX_MODES];
    guint count;
    guint8 *by_wait; /* the one from its end on; free it */
} VpModes;

VpModes vp_modes_find(const VpWaitList *list, const VpRhythm *usual);
