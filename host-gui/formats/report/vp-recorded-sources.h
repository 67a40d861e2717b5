/* The source text that a profile's lines refer to, and never a later one. One thread at a time. */
#pragma once

#include "vp-profile.h"
#include "vp-source-finder.h"

typedef struct VpRecordedSources VpRecordedSources;

/* The profile must outlive it. */
VpRecordedSources *vp_recorded_sources_new(const VpProfile *profile);
void vp_recorded_sources_free(VpRecordedSources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpRecordedSources, vp_recorded_sources_free)

/* From the worst to the best. */
typedef enum {
    VP_SOURCE_MISSING,
    VP_SOURCE_UNREADABLE,
    VP_SOURCE_DIFFERS, /* by its checksum, or as it lacks lines that were hit */
    VP_SOURCE_NEWER,   /* than the build, and no checksum tells whether it is still the same */
    VP_SOURCE_OLDER,   /* there is no checksum, and no reason for doubt */
    VP_SOURCE_SAME,
} VpSourceState;

typedef struct {
    VpSourceState state;
    char *local_path; /* NULL if it is missing */
    GStrv lines;      /* only where they may be shown */
    char *problem;    /* a sentence without its remedy; NULL if missing, older or the same */
} VpSourceText;

void vp_source_text_clear(VpSourceText *text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpSourceText, vp_source_text_clear)

/* The best of the files that the finder has for one of the profile's paths. With `trusts_newer`,
 * the user vouches for a file that is newer. */
VpSourceText vp_recorded_sources_read(VpRecordedSources *sources, VpSourceFinder *finder,
                                      const char *compile_path, gboolean trusts_newer,
                                      GCancellable *cancellable);

/* Of VpSourceStamp: what can be said today of each source file, for a recording to keep. Their
 * strings last as long as `sources`. */
GArray *vp_recorded_sources_stamp(VpRecordedSources *sources);
