#include "vp-event.h"

#include "vp-kinds.h"
#include "vp-text.h"

static const char *const UNIT_NAMES[VP_UNIT_OTHER] = {"count", "nanoseconds", "bytes"};

const char *vp_event_unit_name(const VpEvent *event)
{
    return event->unit < VP_UNIT_OTHER ? UNIT_NAMES[event->unit] : event->other_unit;
}

void vp_event_set_unit(VpEvent *event, const char *name)
{
    event->other_unit = name;
    event->unit = VP_UNIT_COUNT;
    while (*name && event->unit < VP_UNIT_OTHER && !g_str_equal(name, UNIT_NAMES[event->unit]))
        event->unit++;
}

const char *vp_event_stated_unit(const VpEvent *event)
{
    return event->unit > VP_UNIT_NANOSECONDS ? vp_event_unit_name(event) : "";
}

guint32 vp_event_stored_flags(const VpEvent *event)
{
    return event->flags | (event->shape == VP_SHAPE_INTERVAL ? VP_EVENT_OFF_CPU : 0) |
           (event->unit == VP_UNIT_NANOSECONDS ? VP_EVENT_NANOSECONDS : 0) |
           (event->heap == VP_HEAP_ALLOCATED ? VP_EVENT_HEAP : 0);
}

void vp_event_set_stored_flags(VpEvent *event, guint32 flags)
{
    event->flags = flags & ~(VP_EVENT_OFF_CPU | VP_EVENT_NANOSECONDS | VP_EVENT_HEAP);
    event->heap = flags & VP_EVENT_HEAP ? VP_HEAP_ALLOCATED : VP_HEAP_NONE;
    event->shape = flags & VP_EVENT_OFF_CPU && !event->heap ? VP_SHAPE_INTERVAL : VP_SHAPE_POINT;
    event->unit = event->heap                    ? VP_UNIT_BYTES
                  : flags & VP_EVENT_NANOSECONDS ? VP_UNIT_NANOSECONDS
                                                 : VP_UNIT_COUNT;
}

char *vp_event_amount_text(const VpEvent *event, guint64 amount)
{
    if (event->unit != VP_UNIT_OTHER)
        return event->unit == VP_UNIT_COUNT ? NULL : vp_amount_text(event->unit, (double)amount);
    g_autofree char *count = vp_text_count(amount);
    g_autofree char *unit = vp_text_printable(event->other_unit);
    return g_strjoin(" ", count, unit, NULL);
}
