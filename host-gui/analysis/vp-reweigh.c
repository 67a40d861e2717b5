#include "vp-reweigh.h"

#include <math.h>

/* Keeps the sums of a file with absurd periods from overflowing. */
#define MOST_PERIOD 1e15

static void drop_empty_buckets(VpSelection *selection)
{
    guint32 count = 0;
    for (guint32 i = 0; i < selection->bucket_count; i++)
        if (selection->buckets[i].cost.period || selection->buckets[i].cost.samples)
            selection->buckets[count++] = selection->buckets[i];
    selection->bucket_count = count;
}

VpSelection *vp_selection_new_weighed(const VpProfile *profile, const VpFilter *filter,
                                      guint32 event, VpWeightFunc weight, gpointer data)
{
    VpSelection *selection = vp_selection_new(profile, filter);
    selection->event = event;
    selection->total = selection->unchecked = selection->unfinished = selection->unsampled =
        (VpCost){0};
    for (guint32 i = 0; i < selection->bucket_count; i++)
        selection->buckets[i].cost = (VpCost){0};

    /* Every sample becomes a piece, which is the selection's own. */
    VpSample *pieces = g_new(VpSample, selection->sample_count);
    guint8 *states = selection->piece_states.len ? g_new(guint8, selection->sample_count) : NULL;
    guint32 count = 0;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        VpSample sample = *vp_selection_sample(selection, i);
        double factor = weight(&sample, data);
        sample.period = (guint64)round(MIN((double)sample.period * factor, MOST_PERIOD));
        if (!sample.period)
            continue;
        vp_selection_add_cost(selection, vp_selection_bucket_of(selection, &sample), &sample);
        if (states)
            states[count] = vp_selection_sample_state(selection, i);
        if (vp_selection_event(selection)->heap)
            selection->blocks.at[count] = selection->blocks.at[i];
        selection->picks[count] = profile->samples.len + count;
        pieces[count++] = sample;
    }
    g_free(selection->piece_states.at);
    selection->piece_states.at = states;
    selection->piece_states.len = selection->piece_states.capacity = states ? count : 0;
    g_free(selection->pieces.at);
    selection->pieces.at = pieces;
    selection->pieces.len = selection->pieces.capacity = selection->sample_count = count;
    selection->blocks.len = vp_selection_event(selection)->heap ? count : 0;
    drop_empty_buckets(selection);
    return selection;
}
