/* The one filter, and the samples that pass it. Every view, report and exporter starts from a
 * selection. A selection is frozen: any thread may read it. */
#pragma once

#include "vp-profile.h"

/* For VpFilter.event, in exports that keep several events apart. */
#define VP_ALL_EVENTS (G_MAXUINT32 - 1)

typedef enum {
    VP_TICKS_ANY,
    VP_TICKS_LATE,     /* samples inside ticks that overran their budget */
    VP_TICKS_PUNCTUAL, /* samples inside ticks that kept it */
} VpTicks;

/* Owns its lists; NULL means no limit. It holds names, not ids, so it carries over to another
 * profile, such as the next snapshot of a growing recording. Function names match demangled or
 * raw; binaries match by path or by name. */
typedef struct {
    guint32 event;   /* VP_NONE for the profile's default */
    guint64 from_ns; /* from the profile's start; inclusive */
    guint64 to_ns;   /* exclusive; G_MAXUINT64 for the end */
    GStrv comms;
    GArray *pids;  /* of gint32 */
    GArray *tids;  /* of gint32 */
    GStrv dsos;    /* of the innermost frame */
    GStrv symbols; /* of the innermost frame */
    char *zone;    /* samples taken while their thread was inside this zone */
    VpTicks ticks;

    /* These reshape stacks; see vp_selection_stack(). */
    char *focus_function;   /* only stacks through it, starting at its outermost call */
    char *focus_binary;     /* likewise */
    GStrv hidden_functions; /* their frames are dropped, so their cost falls to the caller */
    GStrv hidden_binaries;
    gboolean no_inline;          /* drop inlined frames */
    gboolean collapse_recursion; /* a function that calls itself directly is one frame */
} VpFilter;

/* Lets everything of the default event pass. */
VpFilter *vp_filter_new(void);
VpFilter *vp_filter_copy(const VpFilter *filter);
void vp_filter_free(VpFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFilter, vp_filter_free)

typedef struct {
    guint64 period;
    guint64 samples;
} VpCost;

static inline void vp_cost_add(VpCost *sum, VpCost cost)
{
    sum->period += cost.period;
    sum->samples += cost.samples;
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
    guint32 event;       /* the one selected, or VP_ALL_EVENTS */
    guint64 duration_ns; /* of the time range; 0 where the file has no times */
    VpCost total;
    guint32 *samples; /* indexes into the profile's, by time */
    guint32 sample_count;
    VpBucket *buckets;
    guint32 bucket_count;
    guint32 *kept;    /* private */
    guint32 *callers; /* private */
} VpSelection;

/* `filter` may be NULL. */
VpSelection *vp_selection_new(const VpProfile *profile, const VpFilter *filter);
VpSelection *vp_selection_ref(const VpSelection *selection);
void vp_selection_unref(VpSelection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSelection, vp_selection_unref)

/* Walk a sample's frames, innermost first, as the filter has shaped them:
 *
 *   for (s = vp_selection_stack(sel, sample); s != VP_NONE; s = vp_selection_caller(sel, s)) */
static inline guint32 vp_selection_stack(const VpSelection *selection, const VpSample *sample)
{
    return selection->kept[sample->stack];
}

static inline guint32 vp_selection_caller(const VpSelection *selection, guint32 stack)
{
    return selection->callers[stack];
}
