#include "vp-selection.h"

#include "vp-bisect.h"
#include "vp-heap-events.h"
#include "vp-heap-pieces.h"
#include "vp-interval-clip.h"
#include "vp-sampling-period.h"
#include "vp-state-pieces.h"
#include "vp-text.h"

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
    (lists_either((const char *const *)(list), function->name, function->raw_name) ||              \
     lists_either((const char *const *)(list), function->plain_name, function->plain_raw_name))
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

/* A stack that lacks the focus, or is wholly hidden, keeps nothing. */
static guint32 *find_kept(const VpProfile *profile, const VpFilter *filter, const guint8 *verdicts)
{
    guint8 focus =
        (filter->focus_function ? FOCUS_FUNCTION : 0) | (filter->focus_binary ? FOCUS_BINARY : 0);
    g_autofree guint8 *focus_met = g_new(guint8, profile->stacks.len);
    guint32 *kept = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        guint8 verdict = verdicts[profile->calls[id].function];
        focus_met[id] = (parent == VP_NONE ? 0 : focus_met[parent]) | (verdict & focus);
        gboolean dropped = focus_met[id] != focus || verdict & HIDDEN ||
                           (filter->no_inline && profile->calls[id].inlined);
        kept[id] = !dropped ? id : parent == VP_NONE ? VP_NONE : kept[parent];
    }
    return kept;
}

/* While the selection has no `callers` of its own. */
static guint32 *collapse_recursion(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    guint32 *callers = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 caller = vp_selection_caller(selection, id);
        gboolean repeats =
            caller != VP_NONE && profile->calls[caller].function == profile->calls[id].function;
        callers[id] = repeats ? callers[caller] : caller;
    }
    return callers;
}

static VpAdmission make_admission(const VpSelection *selection, const guint8 *verdicts)
{
    const VpProfile *profile = selection->profile;
    const VpFilter *filter = selection->filter;
    VpAdmission admission = {g_new(guint8, profile->threads.len)};
    for (guint32 i = 0; i < profile->threads.len; i++)
        admission.threads[i] = vp_filter_admits_thread(filter, &profile->threads.at[i]);
    if (filter->symbols || filter->dsos)
        admission.leaves = g_new(guint8, profile->functions.len);
    for (guint32 i = 0; admission.leaves && i < profile->functions.len; i++)
        admission.leaves[i] = verdicts[i] & PASSES_AS_LEAF;
    return admission;
}

typedef enum {
    GROUP_REFUSED,
    GROUP_ADMITTED,
    GROUP_HIT, /* admitted, and one of its samples is selected */
} GroupState;

/* Makes a bucket for each of the profile's groups, and returns their GroupStates. */
static guint8 *admit_groups(VpSelection *selection, const VpAdmission *admission)
{
    const VpProfile *profile = selection->profile;
    guint8 *states = g_new(guint8, profile->groups.len);
    selection->buckets = g_new(VpBucket, profile->groups.len);
    for (guint32 i = 0; i < profile->groups.len; i++) {
        VpSampleGroup group = profile->groups.at[i];
        guint32 stack = vp_selection_kept(selection, group.stack);
        states[i] =
            vp_admits(admission, profile, group.thread, stack) ? GROUP_ADMITTED : GROUP_REFUSED;
        selection->buckets[i] = (VpBucket){group.thread, stack};
    }
    return states;
}

/* Returns whether any of it passes. */
static gboolean pick_interval(VpSelection *selection, VpZoneCover *cover, guint32 index)
{
    const VpProfile *profile = selection->profile;
    const VpSample *interval = &profile->samples.at[index];
    guint32 first = selection->pieces.len;
    vp_interval_clip(selection, cover, interval);
    if (selection->pieces.len == first)
        return FALSE;
    for (guint32 i = first; i < selection->pieces.len; i++)
        vp_selection_add_cost(selection, profile->sample_groups[index], &selection->pieces.at[i]);
    if (selection->pieces.at[first].period == interval->period) {
        selection->pieces.len = first;
        selection->picks[selection->sample_count++] = index;
    }
    return TRUE;
}

static void pick_samples(VpSelection *selection, guint8 *states)
{
    enum {
        LOOK_AHEAD = 16
    };
    const VpProfile *profile = selection->profile;
    const VpFilter *filter = selection->filter;
    g_autoptr(VpZoneCover) cover = vp_zone_cover_new(profile, filter);
    gboolean clips =
        (cover || filter->from_ns || filter->to_ns != G_MAXUINT64) &&
        (selection->event == VP_ALL_EVENTS || vp_event_lasts(vp_selection_event(selection)));

    selection->picks = g_new(guint32, profile->samples.len);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        if (i + LOOK_AHEAD < profile->samples.len)
            __builtin_prefetch(&selection->buckets[profile->sample_groups[i + LOOK_AHEAD]].cost);
        const VpSample *sample = &profile->samples.at[i];
        guint32 group = profile->sample_groups[i];
        guint64 elapsed_ns = sample->time_ns - MIN(sample->time_ns, profile->start_ns);
        if (selection->event != VP_ALL_EVENTS && sample->event != selection->event)
            continue;
        if (clips && vp_profile_sample_lasts(profile, sample) && sample->period) {
            if (states[group] != GROUP_REFUSED && pick_interval(selection, cover, i))
                states[group] = GROUP_HIT;
        } else if (elapsed_ns >= filter->from_ns && elapsed_ns < filter->to_ns &&
                   states[group] != GROUP_REFUSED &&
                   (!cover || vp_zone_cover_holds(cover, sample->thread, sample->time_ns))) {
            vp_selection_add_cost(selection, group, sample);
            states[group] = GROUP_HIT;
            selection->picks[selection->sample_count++] = i;
        }
    }
}

static void pick_blocks(VpSelection *selection, guint8 *states)
{
    vp_selection_pick_blocks(selection, states);
    vp_selection_weigh_blocks(selection);
    for (guint32 i = 0; i < selection->blocks.len; i++)
        states[vp_profile_block_group(selection->profile, selection->blocks.at[i])] = GROUP_HIT;
}

static int compare_times(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpSample *)a)->time_ns, ((const VpSample *)b)->time_ns);
}

/* Puts the pieces among the picks, by time. */
static void merge_pieces(VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    guint32 whole = selection->sample_count, pieces = selection->pieces.len;
    if (pieces == 0)
        return;
    if (pieces > selection->blocks.len)
        g_qsort_with_data(selection->pieces.at, (int)pieces, sizeof(VpSample), compare_times, NULL);
    selection->sample_count += pieces;
    guint32 *picks = selection->picks = g_renew(guint32, selection->picks, selection->sample_count);
    for (guint32 at = selection->sample_count; pieces > 0;) {
        gboolean piece_is_later = whole == 0 || selection->pieces.at[pieces - 1].time_ns >=
                                                    profile->samples.at[picks[whole - 1]].time_ns;
        picks[--at] = piece_is_later ? profile->samples.len + --pieces : picks[--whole];
    }
}

/* Drops the buckets that no sample hit, and merges those that the filter cut to the same stack.
 * Going backwards, a bucket is complete once the groups have passed its stack. Those still open
 * lie on the way from the root to the current stack, so only the last can be the one to join. */
static void merge_buckets(VpSelection *selection, const guint8 *states)
{
    const VpProfile *profile = selection->profile;
    VpBucket *buckets = selection->buckets;
    VP_TABLE(VpBucket) open = {0};
    guint32 first = profile->groups.len;
    for (guint32 i = profile->groups.len; i-- > 0;) {
        if (states[i] != GROUP_HIT)
            continue;
        VpBucket bucket = buckets[i];
        while (open.len && (open.at[open.len - 1].thread != bucket.thread ||
                            open.at[open.len - 1].stack > bucket.stack))
            buckets[--first] = open.at[--open.len];
        if (open.len && open.at[open.len - 1].stack == bucket.stack)
            vp_cost_add(&open.at[open.len - 1].cost, bucket.cost);
        else
            vp_table_add(open, bucket);
    }
    while (open.len)
        buckets[--first] = open.at[--open.len];
    g_free(open.at);

    selection->bucket_count = profile->groups.len - first;
    if (first)
        memmove(buckets, buckets + first, selection->bucket_count * sizeof *buckets);
    selection->buckets = g_renew(VpBucket, buckets, selection->bucket_count);
}

/* Reads the profile's samples again only where the selection has none to go by. */
static double find_sampling_period(const VpSelection *selection)
{
    VpCost sampled = vp_selection_sampled(selection);
    if (!sampled.samples || vp_sampling_period_stated(selection->profile, selection->event) > 0)
        return vp_sampling_period(selection->profile, selection->event);
    return MAX((double)sampled.period / (double)sampled.samples, 1);
}

VpSelection *vp_selection_new(const VpProfile *profile, const VpFilter *filter)
{
    g_autoptr(VpFilter) everything = vp_filter_new();
    if (!filter)
        filter = everything;

    VpSelection *selection = g_atomic_rc_box_new0(VpSelection);
    selection->profile = vp_profile_ref(profile);
    selection->filter = vp_filter_copy(filter);
    selection->event = vp_filter_find_event(filter, profile);
    guint64 until_ns = MIN(filter->to_ns, profile->end_ns - profile->start_ns);
    selection->start_ns = profile->start_ns + MIN(until_ns, filter->from_ns);
    selection->duration_ns = until_ns - MIN(until_ns, filter->from_ns);

    g_autofree guint8 *verdicts = g_new0(guint8, profile->functions.len);
    for (guint32 i = 0; i < profile->functions.len; i++)
        verdicts[i] = judge_function(profile, filter, &profile->functions.at[i]);
    if (filter->focus_function || filter->focus_binary || filter->hidden_functions ||
        filter->hidden_binaries || filter->no_inline)
        selection->kept = find_kept(profile, filter, verdicts);
    if (filter->collapse_recursion)
        selection->callers = collapse_recursion(selection);
    VpAdmission admission = make_admission(selection, verdicts);
    if (vp_selection_event(selection)->states) {
        vp_selection_fill_from_states(selection, &admission);
    } else {
        g_autofree guint8 *states = admit_groups(selection, &admission);
        if (!vp_selection_event(selection)->heap)
            pick_samples(selection, states);
        if (vp_selection_event(selection)->heap ||
            (selection->event == VP_ALL_EVENTS && !filter->omits_heap))
            pick_blocks(selection, states);
        merge_pieces(selection);
        merge_buckets(selection, states);
    }
    g_free(admission.threads);
    g_free(admission.leaves);
    selection->sampling_period = find_sampling_period(selection);
    return selection;
}

VpSelection *vp_selection_new_all(const VpProfile *profile)
{
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = VP_ALL_EVENTS;
    return vp_selection_new(profile, filter);
}

VpSelection *vp_selection_of_event(const VpSelection *selection, guint32 event)
{
    if (event == selection->event)
        return vp_selection_ref(selection);
    VpFilter filter = *selection->filter;
    filter.event = event;
    return vp_selection_new(selection->profile, &filter);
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
    g_free(selection->picks);
    g_free(selection->blocks.at);
    g_free(selection->pieces.at);
    g_free(selection->piece_states.at);
    g_free(selection->buckets);
    g_free(selection->kept);
    g_free(selection->callers);
}

void vp_selection_unref(VpSelection *selection)
{
    g_atomic_rc_box_release_full(selection, clear_selection);
}

guint32 vp_selection_bucket_of(const VpSelection *selection, const VpSample *sample)
{
    const VpBucket *all = selection->buckets;
    guint32 thread = sample->thread, stack = vp_selection_stack(selection, sample);
    return VP_BISECT(i, 0, selection->bucket_count,
                     all[i].thread == thread ? all[i].stack < stack : all[i].thread < thread);
}

char *vp_selection_caveats(const VpSelection *selection)
{
    g_autofree char *unsampled = vp_text_unsampled(vp_selection_unsampled_share(selection));
    g_autofree char *estimated = vp_text_share(vp_selection_estimated_share(selection));
    g_autofree char *idle = vp_text_duration((double)selection->idle_ns);
    GString *text = g_string_new(unsampled);
    if (selection->estimated_ns)
        g_string_append_printf(text, ", %s estimated", estimated);
    if (selection->idle_ns)
        g_string_append_printf(text, ", %s of idle wait hidden", idle);
    if (vp_selection_event(selection)->heap && !selection->sample_count)
        g_string_append(text, selection->profile->blocks.len ? ", none among the sampled blocks"
                                                             : ", no allocation was seen at all");
    if (vp_selection_event(selection)->heap)
        vp_heap_append_doubts(text, selection->profile);
    return g_string_free(text, FALSE);
}
