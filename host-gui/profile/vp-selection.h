/* The samples that pass a filter. Every view, report and exporter starts from a
 * selection. A selection is frozen: any thread may read it. */
#pragma once

#include "vp-filter.h"

typedef struct {
    guint64 period;
    guint64 samples;
} VpCost;

static inline void vp_cost_add(VpCost *sum, VpCost cost)
{
    sum->period += cost.period;
    sum->samples += cost.samples;
}

static inline VpCost vp_cost_less(VpCost whole, VpCost part)
{
    return (VpCost){whole.period - part.period, whole.samples - part.samples};
}

/* From 0 to 1, weighted by period. */
static inline double vp_cost_share(VpCost part, VpCost whole)
{
    return whole.period ? (double)part.period / (double)whole.period : 0;
}

/* All selected samples of one thread with one stack. */
typedef struct {
    guint32 thread;
    guint32 stack; /* the innermost frame that the filter keeps */
    VpCost cost;
} VpBucket;

typedef struct {
    VpProfile *profile;
    VpFilter *filter;
    guint32 event;       /* the one selected, or VP_ALL_EVENTS */
    guint64 start_ns;    /* of the time range, on the samples' clock */
    guint64 duration_ns; /* 0 where the file has no times */
    VpCost total;
    VpCost unchecked;       /* the part whose stacks another tool made */
    VpCost unfinished;      /* the part whose walks stopped short */
    VpCost unsampled;       /* and the part that no sample stands for; its `samples` is 0 */
    guint64 estimated_ns;   /* the part of a state event whose state was not recorded */
    guint64 idle_ns;        /* that the filter hides, and that is no part of the total */
    double sampling_period; /* see vp-sampling-period.h */
    guint32 sample_count;   /* of entries for vp_selection_sample(); not a figure to show */
    VpBucket *buckets;      /* by thread, then by stack */
    guint32 bucket_count;
    guint64 peak_ns;          /* of `heap-peak`: the moment */
    VP_TABLE(guint32) blocks; /* the profile's that are selected, by birth */
    guint32 *picks; /* private; indexes into the profile's samples, and past them into `pieces` */
    VP_TABLE(VpSample) pieces;     /* private; of clipped intervals, blocks, or a state event */
    VP_TABLE(guint8) piece_states; /* private; by piece, of a state event */
    guint32 *kept;                 /* private; NULL if the filter drops no frames */
    guint32 *callers;              /* private; NULL unless it collapses recursion */
} VpSelection;

/* `filter` may be NULL. */
VpSelection *vp_selection_new(const VpProfile *profile, const VpFilter *filter);
/* Every sample of every event. */
VpSelection *vp_selection_new_all(const VpProfile *profile);
/* By the same filter. */
VpSelection *vp_selection_of_event(const VpSelection *selection, guint32 event);
VpSelection *vp_selection_ref(const VpSelection *selection);
void vp_selection_unref(VpSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSelection, vp_selection_unref)

/* A nameless count where all events are selected, or the profile has none. */
static inline const VpEvent *vp_selection_event(const VpSelection *selection)
{
    return vp_profile_event(selection->profile, selection->event);
}

/* By time. One that lasts has the time and period of its part that passes the filter. Where that is
 * in several pieces, only the first has a count. */
static inline const VpSample *vp_selection_sample(const VpSelection *selection, guint32 index)
{
    guint32 pick = selection->picks[index], whole = selection->profile->samples.len;
    return pick < whole ? &selection->profile->samples.at[pick]
                        : &selection->pieces.at[pick - whole];
}

/* Of a state event's sample. */
static inline VpState vp_selection_sample_state(const VpSelection *selection, guint32 index)
{
    return selection->piece_states.at[selection->picks[index] - selection->profile->samples.len];
}

/* In an event of the heap, the block of the sample with that index. The sample has the time of its
 * birth, or the range's start if that is later. */
static inline const VpBlock *vp_selection_block(const VpSelection *selection, guint32 index)
{
    return &selection->profile->blocks.at[selection->blocks.at[index]];
}

/* Its part in the variance of a total, from having been sampled by chance. A block that was sure to
 * be taken has none. */
static inline double vp_selection_block_variance(const VpSelection *selection, guint32 index)
{
    const VpBlock *block = vp_selection_block(selection, index);
    double weight = (double)vp_selection_sample(selection, index)->period;
    return block->size && block->size < block->bytes
               ? weight * weight * (1 - (double)block->size / (double)block->bytes)
               : 0;
}

/* Whether a block from before the time range counts towards its `heap-live`. */
static inline gboolean vp_selection_owns_older(const VpSelection *selection, const VpBlock *block)
{
    return !selection->filter->from_ns && !(block->flags & VP_BLOCK_BEFORE_RANGE);
}

/* The index of the bucket that holds one of the selection's samples. */
guint32 vp_selection_bucket_of(const VpSelection *selection, const VpSample *sample);

/* While it is being made: adds a sample to its bucket and to the sums. */
static inline void vp_selection_add_cost(VpSelection *selection, guint32 bucket,
                                         const VpSample *sample)
{
    VpCost cost = {sample->period, sample->count};
    vp_cost_add(&selection->buckets[bucket].cost, cost);
    vp_cost_add(&selection->total, cost);
    if (sample->end != VP_WALK_WHOLE)
        vp_cost_add(sample->end == VP_WALK_UNSAMPLED  ? &selection->unsampled
                    : vp_sample_is_unfinished(sample) ? &selection->unfinished
                                                      : &selection->unchecked,
                    cost);
}

/* The cost that has stacks. */
static inline VpCost vp_selection_sampled(const VpSelection *selection)
{
    return vp_cost_less(selection->total, selection->unsampled);
}

static inline double vp_selection_unsampled_share(const VpSelection *selection)
{
    return vp_cost_share(selection->unsampled, selection->total);
}

static inline double vp_selection_estimated_share(const VpSelection *selection)
{
    return vp_cost_share((VpCost){selection->estimated_ns}, selection->total);
}

/* What a heading must add to the total: ", 2.1% unsampled, 8.20 s of idle wait hidden", or "". */
char *vp_selection_caveats(const VpSelection *selection);

/* The innermost of a stack's frames that the filter keeps, or VP_NONE. */
static inline guint32 vp_selection_kept(const VpSelection *selection, guint32 stack)
{
    return selection->kept && stack != VP_NONE ? selection->kept[stack] : stack;
}

/* Walk a sample's frames, innermost first, as the filter has shaped them:
 *
 *   for (s = vp_selection_stack(sel, sample); s != VP_NONE; s = vp_selection_caller(sel, s)) */
static inline guint32 vp_selection_stack(const VpSelection *selection, const VpSample *sample)
{
    return vp_selection_kept(selection, sample->stack);
}

static inline guint32 vp_selection_caller(const VpSelection *selection, guint32 stack)
{
    return selection->callers
               ? selection->callers[stack]
               : vp_selection_kept(selection, selection->profile->stacks.at[stack].parent);
}

/* Whether a span meets the time range. Where that reaches an end of the profile, it is open. */
static inline gboolean vp_selection_overlaps(const VpSelection *selection, guint64 from_ns,
                                             guint64 to_ns)
{
    guint64 end_ns = selection->start_ns + selection->duration_ns;
    return (to_ns >= selection->start_ns || selection->start_ns == selection->profile->start_ns) &&
           (from_ns < end_ns || end_ns == selection->profile->end_ns);
}
