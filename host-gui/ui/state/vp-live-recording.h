/* One run of the record job, as an activity. Its recording is on show from the start, and grows.
 *
 * Signals
 *   sampled    sampling is over; binaries may still be on their way
 *   printed (const char *text, gboolean after_gap)   by a launched command
 *   finished */
#pragma once

#include "vp-record-plan.h"
#include "vp-robot.h"
#include "vp-workbench.h"

enum {
    /* Of a command's output, a window keeps about this many of the last characters. */
    VP_LIVE_RECORDING_OUTPUT_KEPT = 200000
};

#define VP_TYPE_LIVE_RECORDING (vp_live_recording_get_type())
G_DECLARE_FINAL_TYPE(VpLiveRecording, vp_live_recording, VP, LIVE_RECORDING, GObject)

/* Takes the plan. */
VpLiveRecording *vp_live_recording_start(VpWorkbench *workbench, VpRobot *robot,
                                         VpRecordPlan *plan);

/* Ends the sampling early, and keeps what there is. */
void vp_live_recording_stop(VpLiveRecording *live);
gboolean vp_live_recording_can_stop(VpLiveRecording *live);
