/* What a perf script export lists: the samples, and spacers that make speedscope weigh them right.
 */
#pragma once

#include "vp-selection.h"

typedef struct {
    guint64 time_ns;
    guint64 period;
    const VpSample *sample; /* a spacer has that of its neighbour, for its thread and event */
    guint32 stack;          /* VP_NONE for a spacer that stands for idle time */
    gboolean is_spacer;
} VpScriptEntry;

/* Of VpScriptEntry, by time. */
GArray *vp_script_entries_new(const VpSelection *selection);
