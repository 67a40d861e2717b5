/* One of the recordings of this sitting, with the filter that it was last seen through. */
#pragma once

#include "vp-document.h"
#include "vp-selection.h"

#define VP_TYPE_RECORDING (vp_recording_get_type())
G_DECLARE_FINAL_TYPE(VpRecording, vp_recording, VP, RECORDING, GObject)

/* It starts busy, with neither a document nor a profile. */
VpRecording *vp_recording_new(const char *title);

const char *vp_recording_get_title(VpRecording *recording);
/* "Not saved · 10.0 s · Vector-A1B2" */
char *vp_recording_summarize(VpRecording *recording);
gboolean vp_recording_is_unsaved(VpRecording *recording);
/* Whether it is unsaved but on disk, for the next start to offer. What a pipe gave is not. */
gboolean vp_recording_is_recoverable(VpRecording *recording);
/* Each of these two is NULL until known. */
const VpProfile *vp_recording_get_profile(VpRecording *recording);
const char *vp_recording_get_path(VpRecording *recording);
VpFilter *vp_recording_get_filter(VpRecording *recording);
/* A name to suggest for a file made from it. */
char *vp_recording_file_name(VpRecording *recording, const char *extension);

/* As `--budget TID=MS`, for its present profile and all later ones. 0 takes it back. */
gboolean vp_recording_set_budget(VpRecording *recording, gint32 tid, double budget_ms,
                                 GError **error);

/* Shows a snapshot while the document is being made. */
void vp_recording_set_profile(VpRecording *recording, const VpProfile *profile);
/* Returns a queue that gets a reference to the first profile, from the present one on, in which no
 * samples are merged. The other function tells whether such a queue is still waiting. */
GAsyncQueue *vp_recording_ask_for_whole(VpRecording *recording);
gboolean vp_recording_is_wanted_whole(VpRecording *recording);

/* A document belongs to one thread at a time, so a job takes it away and hands it back. Meanwhile
 * the recording is busy. */
gboolean vp_recording_is_busy(VpRecording *recording);
VpDocument *vp_recording_take_document(VpRecording *recording);
void vp_recording_give_document(VpRecording *recording, VpDocument *document);

/* Whether its names were looked up in these symbol folders, and a note that they have been. */
gboolean vp_recording_was_named_from(VpRecording *recording, const char *const *folders);
void vp_recording_set_named_from(VpRecording *recording, const char *const *folders);
