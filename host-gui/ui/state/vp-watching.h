/* The watch on the chosen robot, and the catches on this computer. Main thread only.
 *
 * Signals
 *   changed   the watch, or what waits on the robot
 *   listed    the catches here
 *   collected   several that the user asked for have arrived */
#pragma once

#include "vp-catches.h"
#include "vp-record-plan.h"
#include "vp-workbench.h"

#define VP_TYPE_WATCHING (vp_watching_get_type())
G_DECLARE_FINAL_TYPE(VpWatching, vp_watching, VP, WATCHING, GObject)

VpWatching *vp_watching_new(VpWorkbench *workbench);

/* NULL while none is connected. A new one is asked after its watch. */
void vp_watching_set_robot(VpWatching *watching, VpRobot *robot);

/* Asks again. */
void vp_watching_refresh(VpWatching *watching);

/* These do nothing while they make no sense. The first takes the plan. */
void vp_watching_start(VpWatching *watching, VpRecordPlan *plan);
void vp_watching_snapshot(VpWatching *watching);
void vp_watching_collect(VpWatching *watching);
void vp_watching_stop(VpWatching *watching);

typedef struct {
    gboolean can_start, runs, can_collect;
    gboolean is_busy; /* with one of those four */
    guint arrived;    /* catches, in this sitting */
} VpWatchingState;

VpWatchingState vp_watching_get_state(VpWatching *watching);
/* Sentences on all that; NULL if there is nothing to say. */
char *vp_watching_describe(VpWatching *watching);

/* Where the window keeps catches. */
char *vp_watching_folder(void);
/* Reads that folder anew. */
void vp_watching_list(VpWatching *watching);
/* Of VpCatch, sorted; NULL until that is done. */
const GPtrArray *vp_watching_get_catches(VpWatching *watching);
