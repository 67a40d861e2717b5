/* The files that gave a profile's binary its names. */
#pragma once

#include "vp-image.h"
#include "vp-profile.h"

/* Why this computer has no file for it, or no longer the recorded one: a sentence without its full
 * stop. NULL if it has. */
char *vp_binary_why_absent(const VpBinary *binary);

/* Fails for those reasons, with the remedy. */
VpImage *vp_binary_image_open(const VpBinary *binary, GError **error);

/* Of the frame's instruction: a return address stands for the call before it. */
static inline guint64 vp_frame_code_offset(const VpFrame *frame)
{
    return frame->file_offset - (frame->flags & VP_FRAME_AFTER_CALL && frame->file_offset);
}
