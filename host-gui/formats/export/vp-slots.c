#include "vp-slots.h"

enum {
    SHORTEST_MEAN_NS = 4000, /* perf script has whole microseconds */
};

static int compare_paces(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const float *)a, *(const float *)b);
}

/* The time that a unit of the event took, where it came faster than in nine samples of ten. */
static double measure_pace(const VpSlots *slots, const VpSelection *selection, guint32 event)
{
    g_autofree guint64 *last_ns = g_new0(guint64, selection->profile->threads.len);
    g_autoptr(GArray) paces = g_array_new(FALSE, FALSE, sizeof(float));
    VpCost total = {0};
    for (VpSampleCursor cursor = vp_sample_cursor_make(selection);
         vp_sample_cursor_next(&cursor);) {
        if (cursor.sample->event != event || !cursor.period)
            continue;
        guint64 *last = &last_ns[slots->lanes[cursor.sample->thread]];
        float pace = (float)(cursor.time_ns - *last) / (float)cursor.period;
        if (*last)
            g_array_append_val(paces, pace);
        *last = cursor.time_ns;
        vp_cost_add(&total, (VpCost){cursor.period, 1});
    }
    g_array_sort(paces, compare_paces);
    double slowest = SHORTEST_MEAN_NS * (double)total.samples / (double)MAX(total.period, 1);
    return MAX(paces->len ? g_array_index(paces, float, paces->len / 10) : 0, slowest);
}

VpSlots vp_slots_make(const VpSelection *selection, guint32 event)
{
    const VpProfile *profile = selection->profile;
    VpSlots slots = {1, G_MAXINT64 / MAX(vp_sample_cursor_make(selection).step_count, 2),
                     vp_sample_lanes(profile), g_new0(guint64, profile->threads.len)};
    if (vp_profile_event(profile, event)->unit != VP_UNIT_NANOSECONDS)
        slots.ns_per_unit = measure_pace(&slots, selection, event);
    return slots;
}

void vp_slots_clear(VpSlots *slots)
{
    g_free(slots->lanes);
    g_free(slots->ends_ns);
}

guint64 vp_slots_length(const VpSlots *slots, guint64 period)
{
    return (guint64)MIN((double)period * slots->ns_per_unit, (double)slots->longest_ns);
}

VpSlot vp_slots_take(VpSlots *slots, const VpSampleCursor *cursor, guint64 wanted_ns)
{
    guint32 lane = slots->lanes[cursor->sample->thread];
    VpSlot slot = {lane, wanted_ns, vp_slots_length(slots, cursor->period)};
    guint64 *end_ns = &slots->ends_ns[lane];
    gboolean lasts = vp_profile_sample_lasts(cursor->selection->profile, cursor->sample);
    if (*end_ns && wanted_ns < *end_ns + (lasts ? 0 : slot.length_ns))
        slot.start_ns = *end_ns;
    *end_ns = slot.start_ns + slot.length_ns;
    return slot;
}
