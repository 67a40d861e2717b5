/* The runs of zones that pass a selection's filter, and their statistics. Frozen once made.
 *
 * A run passes if a sample at its start would, by time, thread, zone and ticks. */
#pragma once

#include "vp-selection.h"

/* Of guint32: indexes into the profile's zones, by start. */
GArray *vp_zone_runs_select(const VpSelection *selection);

/* What the zone measures: CPU time or wall time. */
static inline guint64 vp_zone_time_ns(const VpProfile *profile, const VpZone *zone)
{
    return profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED ? zone->cpu_ns
                                                                           : zone->duration_ns;
}

/* At least one run of one kind. */
typedef struct {
    guint32 kind;
    guint32 thread; /* its latest entry, or VP_NONE for all threads */
    guint64 late;
    guint64 total_ns;
    guint64 self_ns; /* without the zones inside */
    GArray *times;   /* of guint64, rising */
} VpZoneRow;

/* By nearest rank, so 0 gives the shortest run and 100 the longest. */
guint64 vp_zone_row_percentile(const VpZoneRow *row, double percent);

typedef enum {
    VP_ZONE_COUNT,
    VP_ZONE_LATE,
    /* The rest are nanoseconds. */
    VP_ZONE_TOTAL,
    VP_ZONE_SELF,
    VP_ZONE_MEAN,
    VP_ZONE_MIN,
    VP_ZONE_P50,
    VP_ZONE_P90,
    VP_ZONE_P99,
    VP_ZONE_MAX,
    VP_ZONE_FIGURE_COUNT
} VpZoneFigure;

const char *vp_zone_figure_title(VpZoneFigure figure);
guint64 vp_zone_row_figure(const VpZoneRow *row, VpZoneFigure figure);

typedef struct {
    VpSelection *selection;
    GPtrArray *overall;   /* of VpZoneRow, by falling total */
    GPtrArray *by_thread; /* likewise, within each thread */
} VpZoneStats;

VpZoneStats *vp_zone_stats_new(const VpSelection *selection);
void vp_zone_stats_free(VpZoneStats *stats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpZoneStats, vp_zone_stats_free)

/* What to compare a selection of late ticks with: the punctual ticks of the same threads. */
VpSelection *vp_selection_new_punctual(const VpSelection *late);
