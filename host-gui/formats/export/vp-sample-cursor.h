/* A selection's samples one by one, for formats that need a time and a thread id for each.
 *
 * A sample that stands for many is repeated, sharing out its period; cost without a count is one
 * step. Where the profile has no times, samples lie a millisecond apart. */
#pragma once

#include "vp-selection.h"

typedef struct {
    const VpSample *sample;
    guint32 stack; /* as the filter has shaped it */
    guint64 time_ns;
    guint64 elapsed_ns; /* from the profile's start */
    guint64 period;
    guint64 steps; /* so far, with this one */
    guint64 step_count;

    const VpSelection *selection;
    guint32 next;
    guint64 repeats_left;
} VpSampleCursor;

/* Fails where a few aggregated lines would become a file of absurd size. */
gboolean vp_sample_cursor_check(const VpSelection *selection, GError **error);

VpSampleCursor vp_sample_cursor_make(const VpSelection *selection);
gboolean vp_sample_cursor_next(VpSampleCursor *cursor);

/* The thread, with ids and names made up where they are unknown. */
VpThread vp_sample_thread(const VpProfile *profile, guint32 thread);
/* By thread: the first that gets the same ids from that. Free it. */
guint32 *vp_sample_lanes(const VpProfile *profile);
