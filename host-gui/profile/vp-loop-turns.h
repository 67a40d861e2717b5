/* A loop that is behind skips its wait, so that several turns look like one. This tells them apart,
 * by what a usual tick does. */
#pragma once

#include "vp-loop-idle.h"

/* From one idle wait to the next. */
typedef struct {
    double due, start, end;
    double next_due;         /* 0 if it never got back to the wait */
    gboolean keeps_schedule; /* that is a whole number of periods later */
} VpStretch;

typedef struct VpTurnFinder VpTurnFinder;

/* Borrows all three. */
VpTurnFinder *vp_turn_finder_new(const VpWaits *waits, const VpIdle *idle, const VpModes *modes);
void vp_turn_finder_free(VpTurnFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTurnFinder, vp_turn_finder_free)

/* Of double, rising: the starts of the turns after the first, in a stretch that ends over a period
 * after it was due. */
GArray *vp_turns_find(VpTurnFinder *finder, const VpRhythm *rhythm, VpStretch stretch);

/* Whether a stack lies outside the call in which the loop has always been. */
gboolean vp_turns_have_left(VpTurnFinder *finder, guint32 stack);
