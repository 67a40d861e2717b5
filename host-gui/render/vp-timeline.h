/* A recording's threads, cores, zones and readings, indexed by time. Making one takes time in
 * proportion to the recording, so a window leaves that to a worker. Frozen: any thread may read it.
 *
 * Times are in nanoseconds from the profile's start. */
#pragma once

#include "vp-coverage.h"
#include "vp-gauge.h"
#include "vp-ribbon.h"

#define VP_ZONE_ROWS (1 + 16)

typedef enum {
    VP_COVER_RUNNING,
    VP_COVER_UNSAMPLED, /* on a CPU */
    VP_COVER_WAITING,
    VP_COVER_UNSAMPLED_WAITING, /* a part of that */
    VP_COVER_COUNT
} VpCover;

/* A running total, up to each of some moments. */
typedef VP_TABLE(VpPoint) VpSums;

/* What it gained in a span, with both its ends. */
double vp_sums_within(const VpSums *sums, VpSpan span);

/* A thread under all its names. Its lane has bars for the running states, and below them a band for
 * the waiting ones. The selected event goes into the band if it lasts, and else into the bars; the
 * other shows the profile's default event or its waits.
 *
 * Where it has states, its ribbon takes the place of both. What is selected is then covered only if
 * the timeline `is_narrowed`, and makes the band.
 *
 * Under an event of the heap, the bars or that band show when the event's blocks were allocated. */
typedef struct {
    const VpThread *thread; /* as it was last called */
    const VpEvent *event;   /* of the bars */
    const char *band_name;
    VpCoverage all[VP_COVER_COUNT];
    VpCoverage selected[VP_COVER_COUNT];
    guint64 period;       /* of the bars, sampled or not */
    VpSums sums;          /* that period up to each sample, unless the event follows the CPU */
    VpSums selected_sums; /* only under an event of the heap */
    VpRibbon ribbon;      /* empty without states */
    guint faded_states;   /* a bit for each VpState that the selection leaves out */
    GArray *zones[VP_ZONE_ROWS]; /* each NULL or as a lane's: found ticks, then by depth */
    gboolean has_ticks;          /* only where there are states */
    guint64 late_ns;             /* that the late ones took, from when they were due */
} VpThreadHistory;

typedef struct {
    guint32 cpu;
    VpRibbon ribbon;
    VpCoverage offline;
} VpCoreHistory;

typedef enum {
    VP_LANE_THREAD,
    VP_LANE_ZONES, /* a thread's, at one depth */
    VP_LANE_GAUGE,
    VP_LANE_CORE,
} VpLaneKind;

typedef struct {
    VpLaneKind kind;
    char *label;                    /* printable */
    double height;                  /* in lines of text */
    const VpThreadHistory *history; /* NULL for a gauge or a core */
    const VpGauge *gauge;
    const VpCoreHistory *core;
    GArray *zones; /* of guint32, indexes into the profile's, by start */
    GArray *late;  /* the late ticks among them */
    gboolean has_ticks;
} VpLane;

typedef struct VpTimeline {
    VpProfile *profile;
    VpSelection *selection;
    VpSpan span; /* empty where the file has no times */
    /* Of VpLane: the gauges that lead; busy threads, each followed by its zones; the other gauges;
     * then the other threads, of which there may be hundreds. A few cores come before the busy
     * threads, and many after them. */
    GArray *lanes;
    guint64 period; /* of all threads */
    GPtrArray *histories;
    GPtrArray *gauges;
    GPtrArray *cores;
    gboolean has_states;
    gboolean is_narrowed; /* the selection is more particular than threads, states and a range */
    VpCoverage gaps;      /* in the states */
    struct VpWitness *witness; /* private */
} VpTimeline;

/* Covers the selection's whole profile. Selected samples stand out from the others. */
VpTimeline *vp_timeline_new(const VpSelection *selection);
VpTimeline *vp_timeline_ref(const VpTimeline *timeline);
void vp_timeline_unref(VpTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTimeline, vp_timeline_unref)

gboolean vp_timeline_zone_is_tick(const VpTimeline *timeline, guint32 zone);
VpSpan vp_timeline_zone_span(const VpTimeline *timeline, guint32 zone);
/* How many of a lane's zones start no later than `time`. */
guint vp_timeline_seek_zone(const VpTimeline *timeline, const GArray *zones, double time);
/* Its span, with the time by which it started late and the stall that follows it. */
VpSpan vp_timeline_zone_reach(const VpTimeline *timeline, guint32 zone);
