#include "vp-heap-events.h"

#include <linux/perf_event.h>

static const struct {
    const char *name;
    VpUnit unit;
    const char *meaning;
} EVENTS[VP_HEAP_MEASURE_END] = {
    [VP_HEAP_ALLOCATED] = {"heap-allocated", VP_UNIT_BYTES, "Bytes allocated, freed or not"},
    [VP_HEAP_LIVE] = {"heap-live", VP_UNIT_BYTES, "Bytes allocated and not freed"},
    [VP_HEAP_PEAK] = {"heap-peak", VP_UNIT_BYTES, "Bytes held when the heap was largest"},
    [VP_HEAP_BLOCKS] = {"heap-blocks", VP_UNIT_COUNT, "Allocations, by count"},
    [VP_HEAP_SHORT_LIVED] = {"heap-short-lived", VP_UNIT_COUNT, "Allocations freed within 1 ms"},
};

guint32 vp_profile_heap_event(const VpProfile *profile, VpHeapMeasure measure)
{
    for (guint32 i = 0; i < profile->events.len; i++)
        if (profile->events.at[i].heap == measure)
            return i;
    return VP_NONE;
}

void vp_profile_add_heap_events(VpProfile *profile)
{
    guint32 recorded = vp_profile_heap_event(profile, VP_HEAP_ALLOCATED);
    if (recorded == VP_NONE && !profile->blocks.len)
        return;
    for (VpHeapMeasure measure = VP_HEAP_ALLOCATED; measure < VP_HEAP_MEASURE_END; measure++) {
        VpEvent event = {EVENTS[measure].name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY,
                         .unit = EVENTS[measure].unit, .heap = measure};
        if (vp_profile_heap_event(profile, measure) == VP_NONE)
            vp_profile_add_event(profile, &event);
    }
}

const char *vp_heap_event_meaning(const VpEvent *event)
{
    return EVENTS[event->heap].meaning;
}

gboolean vp_is_heap_event_name(const char *name)
{
    for (VpHeapMeasure measure = VP_HEAP_ALLOCATED; measure < VP_HEAP_MEASURE_END; measure++)
        if (g_str_equal(EVENTS[measure].name, name))
            return TRUE;
    return FALSE;
}
