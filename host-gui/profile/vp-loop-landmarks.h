/* Two places in the code that a usual tick passes in one order. However slow the turns of a loop
 * are, another has begun where the first comes again after the second. */
#pragma once

#include "vp-table.h"

/* A part of a thread's time in which it was not ready. */
typedef struct {
    double from, to;
    guint32 place; /* 0 if it is not known */
} VpVisit;

typedef VP_TABLE(VpVisit) VpVisits;

typedef struct {
    guint32 first, second; /* 0 if there are none */
    double ending;         /* the part of the time from the second to the first that ends a turn */
} VpLandmarks;

/* Of usual ticks. `ends` has for each, as a guint32, the count of visits up to its end. */
VpLandmarks vp_landmarks_find(const VpVisits *visits, const GArray *ends);
/* Appends, as doubles, the starts of the turns after the first. */
void vp_landmarks_cut(const VpLandmarks *landmarks, const VpVisits *visits, GArray *starts);
