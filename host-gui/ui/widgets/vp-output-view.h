/* What the command that was launched last has printed. Hidden until it prints something. */
#pragma once

#include "vp-live-recording.h"

#include <adwaita.h>

#define VP_TYPE_OUTPUT_VIEW (vp_output_view_get_type())
G_DECLARE_FINAL_TYPE(VpOutputView, vp_output_view, VP, OUTPUT_VIEW, AdwBin)

/* Forgets what the recording before it printed. */
void vp_output_view_follow(VpOutputView *view, VpLiveRecording *live);
