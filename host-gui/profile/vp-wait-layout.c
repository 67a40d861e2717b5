/* An estimated wait stands for several, so it may reach over its thread's next ones. Cutting it
 * there would take weight from long waits only. Instead they queue: each starts when the one before
 * has ended, and those that then pass the end of the recording are pushed back. In a span of 400:
 *
 *   recorded   0+90   50+30   390+60
 *   laid out   0+90   90+30   340+60
 *
 * If a thread's waits add up to more than the span, all are shortened alike. Measured waits do not
 * overlap, and so stay as they are. */
#include "vp-wait-layout.h"

#include "vp-id-index.h"

/* The waits of one thread, under all its names, and one event. */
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
} Wait;

typedef struct {
    VP_TABLE(Queue) queues;
    VP_TABLE(Wait) waits; /* that have a time */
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

/* A thread without a tid may be several, which can wait at once: each wait is its own queue. */
static void gather(Layout *layout, VpProfile *profile)
{
    g_auto(VpIdIndex) index = {0};
    for (guint32 i = 0; i < profile->samples.len; i++) {
        VpSample *sample = &profile->samples.at[i];
        if (!vp_profile_sample_is_wait(profile, sample))
            continue;
        Queue key = {profile->threads.at[sample->thread].tid, sample->event};
        Wait wait = {sample, layout->queues.len};
        if (key.tid >= 0)
            wait.queue = vp_id_index_intern(&index, vp_id_hash((guint32)key.tid, key.event),
                                            same_queue, layout->queues.at, &key, wait.queue);
        if (wait.queue == layout->queues.len)
            vp_table_add(layout->queues, key);
        Queue *queue = &layout->queues.at[wait.queue];
        if (sample->time_ns) {
            queue->period += sample->period;
            queue->edge_ns = add_saturating(MAX(queue->edge_ns, sample->time_ns), sample->period);
            vp_table_add(layout->waits, wait);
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
    for (guint32 i = 0; i < layout->waits.len; i++) {
        VpSample *wait = layout->waits.at[i].sample;
        Queue *queue = &layout->queues.at[layout->waits.at[i].queue];
        if (queue->period > span_ns)
            wait->period = vp_scale(wait->period, span_ns, queue->period);
        moved |= wait->time_ns < queue->edge_ns;
        wait->time_ns = MAX(wait->time_ns, queue->edge_ns);
        queue->edge_ns = add_saturating(wait->time_ns, wait->period);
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
    for (guint32 i = layout->waits.len; i-- > 0;) {
        VpSample *wait = layout->waits.at[i].sample;
        Queue *queue = &layout->queues.at[layout->waits.at[i].queue];
        guint64 latest_ns = queue->edge_ns - wait->period;
        moved |= wait->time_ns > latest_ns;
        queue->edge_ns = wait->time_ns = MIN(wait->time_ns, latest_ns);
    }
    return moved;
}

gboolean vp_profile_lay_out_waits(VpProfile *profile)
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
    g_free(layout.waits.at);
    return moved;
}
