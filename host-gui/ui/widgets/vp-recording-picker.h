/* A picker of a workbench's recordings. */
#pragma once

#include "vp-picker.h"
#include "vp-workbench.h"

/* Either recording may be NULL. Rows can be removed where none is left out. */
void vp_recording_picker_fill(VpPicker *picker, VpWorkbench *workbench, VpRecording *chosen,
                              VpRecording *left_out);

/* The recording that one of the picker's values stands for. The workbench owns it. */
VpRecording *vp_recording_picker_find(VpWorkbench *workbench, const char *value);
