/* What a profile's samples are of. Filters, views and exports go by an event's unit and shape,
 * never by its name. The third shape, a level, has no samples but readings: see vp-track-kind.h. */
#pragma once

#include "vp-amount.h"

typedef enum {
    VP_SHAPE_POINT,    /* a sample is taken at its time */
    VP_SHAPE_INTERVAL, /* a sample begins at its time */
} VpShape;

/* Which blocks an event of the heap has, and how it weighs them. See vp-heap-events.h. */
typedef enum {
    VP_HEAP_NONE,
    VP_HEAP_ALLOCATED, /* in the time range */
    VP_HEAP_LIVE,      /* of those, the ones not freed by its end; from the start, older ones too */
    VP_HEAP_PEAK,      /* of any age, held at the moment in the range when most bytes were */
    VP_HEAP_BLOCKS,    /* as allocated, by count */
    VP_HEAP_SHORT_LIVED, /* of those, the ones freed within 1 ms */
    VP_HEAP_MEASURE_END
} VpHeapMeasure;

typedef struct {
    const char *name; /* "cpu-cycles:u" */
    guint32 type;     /* perf's */
    guint64 config;
    guint64 frequency; /* in Hz, or 0 where the period is fixed or unknown */
    guint64 period;
    guint32 flags; /* enum vp_event_flag, without those that the fields below stand for */
    VpUnit unit;   /* of its periods */
    VpShape shape;
    const char *other_unit; /* the name of VP_UNIT_OTHER */
    /* A bit for each VpState, in an event that has no samples of its own: a selection makes them
     * of the time in those states. See vp-state-events.h. */
    guint32 states;
    VpHeapMeasure heap;
} VpEvent;

/* Whether a sample lasts its period, as a wait does. Only these are laid out, clipped and drawn
 * over time. An interval of another unit has a weight but no known length, and lies at its start.
 */
static inline gboolean vp_event_lasts(const VpEvent *event)
{
    return event->shape == VP_SHAPE_INTERVAL && event->unit == VP_UNIT_NANOSECONDS;
}

/* Whether it is a clock or a counter of running code, so that its samples show a thread on a CPU.
 */
static inline gboolean vp_event_follows_cpu(const VpEvent *event)
{
    return event->shape == VP_SHAPE_POINT && event->unit <= VP_UNIT_NANOSECONDS && !event->heap;
}

/* By pprof's names. Setting borrows the name; an empty one means a count. */
const char *vp_event_unit_name(const VpEvent *event);
void vp_event_set_unit(VpEvent *event, const char *name);
/* That name, but empty for a count or nanoseconds, which reports and files leave unsaid. */
const char *vp_event_stated_unit(const VpEvent *event);

/* The flags of a .vprof file, which also hold the shape, and the unit if that is nanoseconds or
 * the heap's bytes. */
guint32 vp_event_stored_flags(const VpEvent *event);
void vp_event_set_stored_flags(VpEvent *event, guint32 flags);

/* "4.20 ms", "1.5 MiB" or "1,200 microseconds". NULL where the event is only counted. */
char *vp_event_amount_text(const VpEvent *event, guint64 amount);
