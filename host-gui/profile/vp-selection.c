#include "vp-selection.h"

#include "vp-id-index.h"
#include "vp-zone-cover.h"

/* What the filter says of a function. */
enum {
    PASSES_AS_LEAF = 1 << 0,
    HIDDEN = 1 << 1,
    FOCUS_FUNCTION = 1 << 2,
    FOCUS_BINARY = 1 << 3,
};

static gboolean lists_either(const char *const *list, const char *one, const char *other)
{
    return list && (g_strv_contains(list, one) || g_strv_contains(list, other));
}

static guint8 judge_function(const VpProfile *profile, const VpFilter *filter,
                             const VpFunction *function)
{
    const VpBinary *binary = &profile->binaries.at[function->binary];
#define NAMES_FUNCTION(list)                                                                       \
    lists_either((const char *const *)(list), function->name, function->raw_name)
#define NAMES_BINARY(list) lists_either((const char *const *)(list), binary->path, binary->name)
    const char *focus_function[] = {filter->focus_function, NULL};
    const char *focus_binary[] = {filter->focus_binary, NULL};
    guint8 verdict = 0;
    if ((!filter->symbols || NAMES_FUNCTION(filter->symbols)) &&
        (!filter->dsos || NAMES_BINARY(filter->dsos)))
        verdict |= PASSES_AS_LEAF;
    if (NAMES_FUNCTION(filter->hidden_functions) || NAMES_BINARY(filter->hidden_binaries))
        verdict |= HIDDEN;
    if (NAMES_FUNCTION(focus_function))
        verdict |= FOCUS_FUNCTION;
    if (NAMES_BINARY(focus_binary))
        verdict |= FOCUS_BINARY;
    return verdict;
#undef NAMES_FUNCTION
#undef NAMES_BINARY
}

/* Fills `kept` and `callers`. A stack that lacks the focus, or is wholly hidden, keeps nothing. */
static void shape_stacks(VpSelection *selection, const VpFilter *filter, const guint8 *verdicts)
{
    const VpProfile *profile = selection->profile;
    guint8 focus =
        (filter->focus_function ? FOCUS_FUNCTION : 0) | (filter->focus_binary ? FOCUS_BINARY : 0);
    g_autofree guint8 *focus_met = g_new(guint8, profile->stacks.len);
    selection->kept = g_new(guint32, profile->stacks.len);
    selection->callers = g_new(guint32, profile->stacks.len);

    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        const VpFrame *frame = vp_profile_stack_frame(profile, id);
        guint8 verdict = verdicts[frame->function];
        focus_met[id] = (parent == VP_NONE ? 0 : focus_met[parent]) | (verdict & focus);

        guint32 caller = parent == VP_NONE ? VP_NONE : selection->kept[parent];
        gboolean dropped = focus_met[id] != focus || verdict & HIDDEN ||
                           (filter->no_inline && frame->flags & VP_FRAME_INLINED);
        selection->kept[id] = dropped ? caller : id;
        if (filter->collapse_recursion && caller != VP_NONE &&
            vp_profile_stack_frame(profile, caller)->function == frame->function)
            caller = selection->callers[caller];
        selection->callers[id] = caller;
    }
}

static void pick_samples(VpSelection *selection, const VpFilter *filter, const guint8 *verdicts)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint8 *threads = g_new(guint8, profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++)
        threads[i] = vp_filter_admits_thread(filter, &profile->threads.at[i]);
    g_autoptr(VpZoneCover) zone =
        filter->zone ? vp_zone_cover_new_named(profile, filter->zone) : NULL;
    g_autoptr(VpZoneCover) ticks =
        filter->ticks != VP_TICKS_ANY ? vp_zone_cover_new_ticks(profile, filter->ticks) : NULL;
    gboolean by_leaf = filter->symbols || filter->dsos;

    selection->samples = g_new(guint32, profile->samples.len);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        guint64 elapsed_ns = sample->time_ns - MIN(sample->time_ns, profile->start_ns);
        if ((selection->event != VP_ALL_EVENTS && sample->event != selection->event) ||
            elapsed_ns < filter->from_ns || elapsed_ns >= filter->to_ns || !threads[sample->thread])
            continue;
        guint32 stack = vp_selection_stack(selection, sample);
        if (stack == VP_NONE ||
            (by_leaf &&
             !(verdicts[vp_profile_stack_frame(profile, stack)->function] & PASSES_AS_LEAF)) ||
            (zone && !vp_zone_cover_holds(zone, sample)) ||
            (ticks && !vp_zone_cover_holds(ticks, sample)))
            continue;
        selection->samples[selection->sample_count++] = i;
    }
}

static gboolean same_bucket(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpBucket *a = (const VpBucket *)table + id, *b = wanted;
    return a->thread == b->thread && a->stack == b->stack;
}

static void fill_buckets(VpSelection *selection)
{
    g_auto(VpIdIndex) index = {0};
    VpBucket *buckets = g_new(VpBucket, selection->sample_count);
    guint32 count = 0;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = &selection->profile->samples.at[selection->samples[i]];
        VpBucket bucket = {sample->thread, vp_selection_stack(selection, sample)};
        guint32 id = vp_id_index_intern(&index, vp_id_hash(bucket.thread, bucket.stack),
                                        same_bucket, buckets, &bucket, count);
        if (id == count)
            buckets[count++] = bucket;
        VpCost cost = {sample->period, sample->count};
        vp_cost_add(&buckets[id].cost, cost);
        vp_cost_add(&selection->total, cost);
    }
    selection->buckets = g_renew(VpBucket, buckets, count);
    selection->bucket_count = count;
}

VpSelection *vp_selection_new(const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(VpFilter) everything = vp_filter_new();
    if (!filter)
        filter = everything;

    VpSelection *selection = g_atomic_rc_box_new0(VpSelection);
    selection->profile = vp_profile_ref(profile);
    selection->filter = vp_filter_copy(filter);
    selection->event = filter->event == VP_ALL_EVENTS || filter->event < profile->events.len
                           ? filter->event
                           : vp_profile_default_event(profile);
    guint64 until_ns = MIN(filter->to_ns, profile->end_ns - profile->start_ns);
    selection->start_ns = profile->start_ns + MIN(until_ns, filter->from_ns);
    selection->duration_ns = until_ns - MIN(until_ns, filter->from_ns);

    g_autofree guint8 *verdicts = g_new(guint8, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        verdicts[i] = judge_function(profile, filter, &profile->functions.at[i]);
    shape_stacks(selection, filter, verdicts);
    pick_samples(selection, filter, verdicts);
    fill_buckets(selection);
    return selection;
}

VpSelection *vp_selection_new_all(const VpProfile *profile)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = VP_ALL_EVENTS;
    return vp_selection_new(profile, filter);
}

VpSelection *vp_selection_ref(const VpSelection *selection)
{
    return g_atomic_rc_box_acquire((VpSelection *)selection);
}

static void clear_selection(gpointer data)
{
    VpSelection *selection = data;
    vp_profile_unref(selection->profile);
    vp_filter_free(selection->filter);
    g_free(selection->samples);
    g_free(selection->buckets);
    g_free(selection->kept);
    g_free(selection->callers);
}

void vp_selection_unref(VpSelection *selection)
{
    g_atomic_rc_box_release_full(selection, clear_selection);
}
