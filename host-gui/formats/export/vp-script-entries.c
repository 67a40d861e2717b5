/* speedscope ignores periods. It shows the event of the file's first entry, and gives each entry
 * the time from half way to its thread's previous one to half way to its next. So two neighbours
 * must mirror each other in the border between their slots:
 *
 *     slots       idle  |  a  |  b  |     idle     |        c        |  d  |
 *     entries        .     a     b     .    .               c     c'    d     .
 *
 * A spacer without frames (.) is idle time to it. Where the mirror image would miss a short slot, a
 * spacer that repeats the stack (c') comes closer to the border first. */
#include "vp-script-entries.h"

#include "vp-slots.h"

typedef struct {
    VpScriptEntry last; /* its sample is NULL before the first */
    guint64 end_ns;     /* of that entry's slot */
} Lane;

static void add(GArray *entries, Lane *lane, VpScriptEntry entry)
{
    g_array_append_val(entries, entry);
    lane->last = entry;
}

static void add_spacer(GArray *entries, Lane *lane, const VpSample *sample, guint32 stack,
                       guint64 time_ns)
{
    add(entries, lane, (VpScriptEntry){time_ns, 0, sample, stack, TRUE});
}

/* The time of the first entry after the lane's end: at most `room_ns` on, else `lead_ns`. */
static guint64 cross_border(GArray *entries, Lane *lane, guint64 room_ns, guint64 lead_ns)
{
    if (lane->end_ns - lane->last.time_ns > room_ns)
        add_spacer(entries, lane, lane->last.sample, lane->last.stack, lane->end_ns - lead_ns);
    return 2 * lane->end_ns - lane->last.time_ns;
}

static void begin_idling(GArray *entries, Lane *lane, guint64 idle_ns)
{
    guint64 time_ns = cross_border(entries, lane, idle_ns, 0);
    add_spacer(entries, lane, lane->last.sample, VP_NONE, time_ns);
}

/* An interval is listed where it starts, as readers take it so. Any other sample lies in
 * the middle of its slot, so that a run of equal ones needs no spacers. */
static void add_sample(GArray *entries, Lane *lanes, VpSlots *slots, const VpSampleCursor *cursor)
{
    const VpSample *sample = cursor->sample;
    gboolean lasts = vp_profile_sample_lasts(cursor->selection->profile, sample);
    guint64 lead_ns = lasts ? 0 : MIN(vp_slots_length(slots, cursor->period), cursor->time_ns) / 2;
    VpSlot slot = vp_slots_take(slots, cursor, cursor->time_ns - lead_ns);
    lead_ns = MIN(lead_ns, slot.start_ns);
    Lane *lane = &lanes[slot.lane];
    /* To speedscope, a renamed thread is another. */
    if (!lane->last.sample || lane->last.sample->thread != sample->thread ||
        slot.start_ns > lane->end_ns) {
        if (lane->last.sample)
            begin_idling(entries, lane, slot.start_ns - lane->end_ns);
        add_spacer(entries, lane, sample, VP_NONE,
                   MAX(slot.start_ns - lead_ns, lane->last.time_ns));
        lane->end_ns = slot.start_ns;
    }
    guint64 time_ns = cross_border(entries, lane, lasts ? 0 : slot.length_ns, lead_ns);
    add(entries, lane, (VpScriptEntry){time_ns, cursor->period, sample, cursor->stack});
    lane->end_ns = slot.start_ns + slot.length_ns;
}

static guint32 event_to_show(const VpSelection *selection)
{
    guint32 usual = vp_profile_default_event(selection->profile);
    for (guint32 i = 0; i < selection->sample_count; i++)
        if (vp_selection_sample(selection, i)->event == usual)
            return usual;
    return selection->sample_count ? vp_selection_sample(selection, 0)->event : usual;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpScriptEntry *)a)->time_ns, ((const VpScriptEntry *)b)->time_ns);
}

/* FlameGraph's scripts also keep only the first event that they meet. */
static void put_first(GArray *entries, guint32 event)
{
    const VpScriptEntry *all = (const VpScriptEntry *)(gpointer)entries->data;
    guint first = 0;
    while (first < entries->len && all[first].sample->event != event)
        first++;
    if (first > 0) {
        VpScriptEntry spacer = {all[0].time_ns, 0, all[first].sample, VP_NONE, TRUE};
        g_array_prepend_val(entries, spacer);
    }
}

GArray *vp_script_entries_new(const VpSelection *selection)
{
    guint32 event = event_to_show(selection);
    g_auto(VpSlots) slots = vp_slots_make(selection, event);
    g_autofree Lane *lanes = g_new0(Lane, selection->profile->threads.len);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(VpScriptEntry));
    for (VpSampleCursor cursor = vp_sample_cursor_make(selection);
         vp_sample_cursor_next(&cursor);) {
        VpScriptEntry entry = {cursor.time_ns, cursor.period, cursor.sample, cursor.stack};
        if (cursor.sample->event == event)
            add_sample(entries, lanes, &slots, &cursor);
        else
            g_array_append_val(entries, entry);
    }
    for (guint32 i = 0; i < selection->profile->threads.len; i++)
        if (lanes[i].last.sample)
            begin_idling(entries, &lanes[i], G_MAXUINT64);
    g_array_sort(entries, compare_times); /* stable */
    put_first(entries, event);
    return entries;
}
