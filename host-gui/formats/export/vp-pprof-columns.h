/* The values that each sample of a pprof export has. */
#pragma once

#include "vp-selection.h"

typedef struct {
    const char *type;
    const char *unit;
    guint32 event;
    gboolean counts_samples; /* else it adds up their periods */
} VpPprofColumn;

typedef struct {
    VP_TABLE(VpPprofColumn) list;
    VpSelection *selection; /* whose buckets the values go by */
    guint32 shown;          /* the one to show first */
    guint32 rows_a_bucket;  /* one; or for a state event one for each VpState */
    gint64 *values;         /* by bucket and row */
    GStrv types;            /* private */
} VpPprofColumns;

/* Those of the pprof file that the profile came from, as far as their events are selected. The heap
 * gets Go's four, if the selected event is among them. Any other gets two: samples, and the event.
 */
VpPprofColumns vp_pprof_columns_make(const VpSelection *selection);
void vp_pprof_columns_clear(VpPprofColumns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpPprofColumns, vp_pprof_columns_clear)
