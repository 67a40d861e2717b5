/* A recording's threads, zones and readings, indexed by time. Making one takes time in proportion
 * to the recording, so a window leaves that to a worker. Frozen: any thread may read it.
 *
 * Times are in nanoseconds from the profile's start. */
#pragma once

#include "vp-coverage.h"
#include "vp-gauge.h"

typedef enum {
    VP_COVER_RUNNING,
    VP_COVER_UNSAMPLED, /* on a CPU */
    VP_COVER_WAITING,
    VP_COVER_UNSAMPLED_WAITING, /* a part of that */
    VP_COVER_COUNT
} VpCover;

/* A thread under all its names. Its lane has bars for the running states, and below them a band for
 * the waiting ones. The selected event goes into the band if it lasts, and else into the bars; the
 * other shows the profile's default event or its waits. */
typedef struct {
    const VpThread *thread; /* as it was last called */
    const VpEvent *event;   /* of the bars */
    const char *band_name;
    VpCoverage all[VP_COVER_COUNT];
    VpCoverage selected[VP_COVER_COUNT];
    guint64 period;         /* of the bars, sampled or not */
    VP_TABLE(VpPoint) sums; /* that period up to each sample, unless the event follows the CPU */
} VpThreadHistory;

typedef enum {
    VP_LANE_THREAD,
    VP_LANE_ZONES, /* a thread's, at one depth */
    VP_LANE_GAUGE,
} VpLaneKind;

typedef struct {
    VpLaneKind kind;
    char *label; /* printable */
    double top;  /* in lines of text */
    double height;
    const VpThreadHistory *history; /* NULL for a gauge */
    const VpGauge *gauge;
    GArray *zones; /* of guint32, indexes into the profile's, by start */
    GArray *late;  /* the late ticks among them */
} VpLane;

typedef struct VpTimeline {
    VpProfile *profile;
    VpSpan span; /* empty where the file has no times */
    /* Of VpLane: busy threads, each followed by its zones; gauges; then the other threads, of which
     * there may be hundreds. */
    GArray *lanes;
    double height;
    guint64 period; /* of all threads */
    GPtrArray *histories;
    GPtrArray *gauges;
} VpTimeline;

/* Covers the selection's whole profile. Selected samples stand out from the others. */
VpTimeline *vp_timeline_new(const VpSelection *selection);
VpTimeline *vp_timeline_ref(const VpTimeline *timeline);
void vp_timeline_unref(VpTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTimeline, vp_timeline_unref)

VpSpan vp_timeline_zone_span(const VpTimeline *timeline, guint32 zone);
/* How many of a lane's zones start no later than `time`. */
guint vp_timeline_seek_zone(const VpTimeline *timeline, const GArray *zones, double time);
/* Its span, with the time by which it started late and the stall that follows it. */
VpSpan vp_timeline_zone_reach(const VpTimeline *timeline, guint32 zone);
