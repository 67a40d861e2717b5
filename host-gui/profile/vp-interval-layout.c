/* An estimated interval stands for several, so it may reach over its thread's next ones. Cutting it
 * there would take weight from long ones only. Instead they queue: each starts when the one before
 * has ended, and those that then pass the end of the recording are pushed back. In a span of 400:
 *
 *   recorded   0+90   50+30   390+60
 *   laid out   0+90   90+30   340+60
 *
 * If a thread's intervals add up to more than the span, all are shortened alike. Measured intervals
 * do not overlap, and so stay as they are. */
#include "vp-profile-private.h"

#include "vp-id-index.h"

/* The intervals of one thread, under all its names, and one event. */
typedef struct {
    gint32 tid;
    guint32 event;
    guint64 period;  /* of those that have a time */
    guint64 untimed; /* and of the others */
    guint64 edge_ns; /* how far a pass has got */
} Queue;

typedef struct {
    VpSample *sample;
    guint32 queue;
} Queued;

typedef struct {
    VP_TABLE(Queue) queues;
    VP_TABLE(Queued) intervals; /* that have a time */
} Layout;

static guint64 add_saturating(guint64 a, guint64 b)
{
    return a + MIN(b, G_MAXUINT64 - a);
}

static gboolean same_queue(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const Queue *a = (const Queue *)table + id, *b = wanted;
    return a->tid == b->tid && a->event == b->event;
}

/* A thread without a tid may be several, whose intervals can overlap: each interval is its own
 * queue. */
static void gather(Layout *layout, VpProfile *profile)
{
    g_auto(VpIdIndex) index = {0};
    for (guint32 i = 0; i < profile->samples.len; i++) {
        VpSample *sample = &profile->samples.at[i];
        if (!vp_profile_sample_lasts(profile, sample))
            continue;
        Queue key = {profile->threads.at[sample->thread].tid, sample->event};
        Queued queued = {sample, layout->queues.len};
        if (key.tid >= 0)
            queued.queue = vp_id_index_intern(&index, vp_id_hash((guint32)key.tid, key.event),
                                              same_queue, layout->queues.at, &key, queued.queue);
        if (queued.queue == layout->queues.len)
            vp_table_add(layout->queues, key);
        Queue *queue = &layout->queues.at[queued.queue];
        if (sample->time_ns) {
            queue->period += sample->period;
            queue->edge_ns = add_saturating(MAX(queue->edge_ns, sample->time_ns), sample->period);
            vp_table_add(layout->intervals, queued);
        } else if (key.tid >= 0) {
            queue->untimed += sample->period;
        }
    }
}

static gboolean push_forwards(Layout *layout, const VpProfile *profile)
{
    guint64 span_ns = profile->end_ns - profile->start_ns;
    gboolean moved = FALSE;
    for (guint32 i = 0; i < layout->queues.len; i++)
        layout->queues.at[i].edge_ns = 0;
    for (guint32 i = 0; i < layout->intervals.len; i++) {
        VpSample *interval = layout->intervals.at[i].sample;
        Queue *queue = &layout->queues.at[layout->intervals.at[i].queue];
        if (queue->period > span_ns)
            interval->period = vp_scale(interval->period, span_ns, queue->period);
        moved |= interval->time_ns < queue->edge_ns;
        interval->time_ns = MAX(interval->time_ns, queue->edge_ns);
        queue->edge_ns = add_saturating(interval->time_ns, interval->period);
    }
    return moved;
}

/* Where the file states no end, it ran for at least as long as it measured. */
static void lengthen_span(const Layout *layout, VpProfile *profile)
{
    for (guint32 i = 0; i < layout->queues.len; i++) {
        const Queue *queue = &layout->queues.at[i];
        guint64 end_ns = MAX(queue->edge_ns, add_saturating(profile->start_ns, queue->untimed));
        if (!(profile->events.at[queue->event].flags & VP_EVENT_ESTIMATED))
            profile->end_ns = MAX(profile->end_ns, end_ns);
    }
}

static gboolean push_backwards(Layout *layout, const VpProfile *profile)
{
    gboolean moved = FALSE;
    for (guint32 i = 0; i < layout->queues.len; i++)
        layout->queues.at[i].edge_ns = profile->end_ns;
    for (guint32 i = layout->intervals.len; i-- > 0;) {
        VpSample *interval = layout->intervals.at[i].sample;
        Queue *queue = &layout->queues.at[layout->intervals.at[i].queue];
        guint64 latest_ns = queue->edge_ns - interval->period;
        moved |= interval->time_ns > latest_ns;
        queue->edge_ns = interval->time_ns = MIN(interval->time_ns, latest_ns);
    }
    return moved;
}

gboolean vp_profile_lay_out_intervals(VpProfile *profile)
{
    if (!profile->end_ns)
        return FALSE;
    Layout layout = {0};
    gather(&layout, profile);
    if (!vp_profile_get_info(profile, "end_ns"))
        lengthen_span(&layout, profile);
    gboolean moved = push_forwards(&layout, profile);
    moved |= push_backwards(&layout, profile);
    g_free(layout.queues.at);
    g_free(layout.intervals.at);
    return moved;
}
