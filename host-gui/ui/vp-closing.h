/* Closing without loss: an unsaved recording is deleted only when the user says so. */
#pragma once

#include "vp-window.h"

/* Ends or awaits what is running, asks about each unsaved recording, and destroys the window. */
void vp_close_window(VpWindow *window);

/* Takes a recording off the list, after asking if it is unsaved. */
void vp_close_recording(VpWindow *window, VpRecording *recording);
