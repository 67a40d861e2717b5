/* Tracks of readings that share a lane of the timeline and a scale, such as all temperatures. Times
 * count from the profile's start. */
#pragma once

#include "vp-card.h"
#include "vp-track-kind.h"

/* Negative for a time before the start. */
static inline double vp_time_since_start(const VpProfile *profile, guint64 time_ns)
{
    return (double)(gint64)(time_ns - profile->start_ns);
}

typedef struct {
    double time;
    double value;
} VpPoint;

typedef struct {
    char *name;
    GArray *points; /* of VpPoint; a value holds until the next */
    gboolean limit; /* not a reading but a bound on one */
    guint hue;      /* of a layer */
} VpSeries;

typedef struct {
    const char *name;
    const VpTrackKind *kind;
    GPtrArray *series;
    VpSeries *sum; /* drawn in their place where they add up, as cores' loads do; else NULL */
    /* Its series are layers, from the bottom. Each has the sum of its part and those below. */
    gboolean is_stacked;
    VpSeries *aside;  /* only told in the card, or NULL */
    gboolean is_lead; /* its lane stands above the threads' */
    double low;
    double high;
} VpGauge;

/* Of VpGauge, which it owns. They borrow from the profile. Those of the heap and of resident memory
 * have only the threads and processes that pass the filter. */
GPtrArray *vp_gauges_new(const VpProfile *profile, const VpFilter *filter);

/* For the files that make gauges. The first adds one to the list; the second takes the name. */
VpGauge *vp_gauge_add(GPtrArray *gauges, const VpTrackKind *kind);
VpSeries *vp_series_new(char *name);
/* In place of the last point, if that has the same time. */
void vp_series_set(VpSeries *series, VpPoint point);

VpCard *vp_gauge_card(const VpGauge *gauge, double time);

/* How many points are not after `time`. */
guint vp_series_seek(const VpSeries *series, double time);
