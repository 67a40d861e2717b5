/* Robot, process, duration, options, and the buttons that record and watch.
 *
 * Signals
 *   starting   a connection or a recording, which makes earlier errors old news
 *   recovered (const char *message)   that error is over
 *   started (VpLiveRecording *live)   a recording has been started */
#pragma once

#include "vp-panel.h"
#include "vp-robot.h"
#include "vp-watching.h"

#define VP_TYPE_RECORD_BAR (vp_record_bar_get_type())
G_DECLARE_FINAL_TYPE(VpRecordBar, vp_record_bar, VP, RECORD_BAR, VpPanel)

/* As vp_window_connect(). */
void vp_record_bar_connect(VpRecordBar *bar, const char *address);
void vp_record_bar_add_robot(VpRecordBar *bar);
/* Once the bar is in its window. */
VpWatching *vp_record_bar_get_watching(VpRecordBar *bar);
/* NULL while none is connected. */
VpRobot *vp_record_bar_get_robot(VpRecordBar *bar);
/* Starts a recording, or stops the one that is running. */
void vp_record_bar_toggle(VpRecordBar *bar);
