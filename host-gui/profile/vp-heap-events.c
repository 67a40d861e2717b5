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

/* By the mangled name, which every variant shares: operator new, and operator new[]. */
static gboolean is_operator_new(const VpFunction *function)
{
    return g_str_has_prefix(function->raw_name, "_Znw") ||
           g_str_has_prefix(function->raw_name, "_Zna") ||
           g_str_has_prefix(function->name, "operator new(") ||
           g_str_has_prefix(function->name, "operator new[]") ||
           g_str_equal(function->name, "operator new");
}

void vp_profile_trim_block_stacks(VpProfile *profile)
{
    if (!profile->blocks.len)
        return;
    g_autofree guint8 *is_new = g_new(guint8, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        is_new[i] = is_operator_new(&profile->functions.at[i]);
    g_autofree guint32 *trimmed = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        gboolean has_caller =
            parent != VP_NONE &&
            !(vp_profile_stack_function(profile, parent)->flags & VP_FUNCTION_LABEL);
        trimmed[id] = has_caller && is_new[profile->calls[id].function] ? trimmed[parent] : id;
    }
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        VpBlock *block = &profile->blocks.at[i];
        block->full_stack = block->stack;
        block->stack = trimmed[block->stack];
    }
}

double vp_heap_coarseness(const VpProfile *profile, VpUnit unit)
{
    guint64 distance = 0;
    vp_profile_get_info_number(profile, "heap_most_distance", &distance);
    double most = unit == VP_UNIT_BYTES && distance > 1 ? (double)distance : 0;
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        double beyond = unit == VP_UNIT_BYTES ? (double)block->bytes - (double)block->size
                                              : vp_block_count(block) - 1;
        most = MAX(most, beyond);
    }
    return most;
}

static const struct {
    const char *notices[2];
    const char *clause;
} DOUBTS[VP_HEAP_DOUBT_COUNT] = {
    [VP_HEAP_DOUBT_UNHOOKED] = {{"heap-unhooked"}, "without a process that could not be hooked"},
    [VP_HEAP_DOUBT_LOST] = {{"heap-lost", "segments-missing"}, "some blocks or frees were lost"},
    [VP_HEAP_DOUBT_FREES_UNSEEN] = {{"heap-frees-unseen"}, "some frees were not seen"},
    [VP_HEAP_DOUBT_ATTACHED] = {{"heap-attached"}, "only since attaching"},
};

gboolean vp_heap_has_doubt(const VpProfile *profile, VpHeapDoubt doubt)
{
    const char *const *notices = DOUBTS[doubt].notices;
    return vp_profile_has_notice(profile, notices[0]) ||
           (notices[1] && vp_profile_has_notice(profile, notices[1]));
}

void vp_heap_append_doubts(GString *text, const VpProfile *profile)
{
    for (VpHeapDoubt doubt = 0; doubt < VP_HEAP_DOUBT_COUNT; doubt++)
        if (vp_heap_has_doubt(profile, doubt))
            g_string_append_printf(text, ", %s", DOUBTS[doubt].clause);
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
