/* The runs of zones that pass a selection's filter, and their statistics. Frozen once made.
 *
 * A run passes if a sample at its start would, by time, thread, zone and ticks. So does one that
 * began before the time range and is still open in it, or whose loop has yet to tick again. */
#pragma once

#include "vp-selection.h"

/* Of the profile's VpZone, by start. */
GPtrArray *vp_zone_runs_select(const VpSelection *selection);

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
    guint64 started_late;
    guint64 missed;
    guint64 open; /* runs that had not ended; they count with their length so far */
    guint64
        hung_ns; /* the longest of those, if over its budget, or without one over all that ended */
    guint64 stalled_ns; /* for how long a loop had stopped ticking */
    guint64 total_ns;
    guint64 self_ns;     /* without the zones inside */
    guint64 shortest_ns; /* of the whole runs; G_MAXUINT64 without any */
    GArray *times;       /* of guint64, rising */

    /* Of ticks. A gap lies between two starts in one thread. */
    guint64 period_ns; /* of its longest loop that has one, or 0 */
    guint64 jitter_ns; /* the standard deviation of the gaps that ended */
    GArray *gaps;      /* of guint64, rising; with a last one that has already outlasted most */
} VpZoneRow;

/* The standard deviation of an array of guint64. */
guint64 vp_deviation(const GArray *values);
/* By nearest rank, so 0 gives the first and 100 the last; counted from 0. */
guint64 vp_percentile_rank(guint64 count, double percent);

typedef enum {
    VP_ZONE_COUNT,
    VP_ZONE_LATE,
    /* Nanoseconds. */
    VP_ZONE_TOTAL,
    VP_ZONE_SELF,
    VP_ZONE_MEAN,
    VP_ZONE_MIN,
    VP_ZONE_P50,
    VP_ZONE_P90,
    VP_ZONE_P99,
    VP_ZONE_MAX,
    /* The pace of ticks: a count, then nanoseconds. */
    VP_ZONE_MISSED,
    VP_ZONE_PERIOD,
    VP_ZONE_JITTER,
    VP_ZONE_GAP_P50,
    VP_ZONE_GAP_P99,
    VP_ZONE_GAP_MAX,
    VP_ZONE_FIGURE_COUNT
} VpZoneFigure;

const char *vp_zone_figure_title(VpZoneFigure figure);
gboolean vp_zone_figure_is_time(VpZoneFigure figure);
/* FALSE where it has no meaning, as the period of a zone. The figure is then 0. */
gboolean vp_zone_row_has(const VpProfile *profile, const VpZoneRow *row, VpZoneFigure figure);
guint64 vp_zone_row_figure(const VpZoneRow *row, VpZoneFigure figure);

typedef struct {
    VpSelection *selection;
    GPtrArray *overall;   /* of VpZoneRow, by falling total */
    GPtrArray *by_thread; /* likewise, within each thread */
    guint64 ticks;        /* in all: the runs that can be late */
    guint64 late;
    guint64 missed;
} VpZoneStats;

VpZoneStats *vp_zone_stats_new(const VpSelection *selection);
VpZoneStats *vp_zone_stats_ref(const VpZoneStats *stats);
void vp_zone_stats_unref(VpZoneStats *stats);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpZoneStats, vp_zone_stats_unref)
