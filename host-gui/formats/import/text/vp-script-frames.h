/* Turns the frame lines of `perf script` into the profile's frames. A file repeats the same few
 * thousand lines, so each is parsed once. */
#pragma once

#include "vp-named-stacks.h"
#include "vp-slice.h"

typedef struct VpScriptFrames VpScriptFrames;

/* Borrows `stacks`, and all text that it is given. */
VpScriptFrames *vp_script_frames_new(VpNamedStacks *stacks);
void vp_script_frames_free(VpScriptFrames *frames);

/* Of the current sample. */
guint32 vp_script_frames_count(const VpScriptFrames *frames);
void vp_script_frames_reset(VpScriptFrames *frames);

/* These return FALSE if the text is no such line. The second is about the last frame added. */
gboolean vp_script_frames_add(VpScriptFrames *frames, VpSlice text);
gboolean vp_script_frames_add_source(VpScriptFrames *frames, VpSlice text);

/* Makes the current sample's frames those of the stacks. */
gboolean vp_script_frames_push(VpScriptFrames *frames);
