#include "vp-selection.h"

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

typedef struct __attribute__((packed)) {
    guint64 key; /* its thread, then its stack */
    guint32 sample;
} KeyedSample;

/* Fills `samples`, and returns them with their keys. */
static KeyedSample *pick_samples(VpSelection *selection, const VpFilter *filter,
                                 const guint8 *verdicts)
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
    KeyedSample *items = g_new(KeyedSample, profile->samples.len);
    guint stack_bits = g_bit_storage(profile->stacks.len);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        guint64 elapsed_ns = sample->time_ns - MIN(sample->time_ns, profile->start_ns);
        if ((selection->event != VP_ALL_EVENTS && sample->event != selection->event) ||
            elapsed_ns < filter->from_ns || elapsed_ns >= filter->to_ns || !threads[sample->thread])
            continue;
        guint32 stack = vp_selection_stack(selection, sample);
        if (stack == VP_NONE ||
            (by_leaf && !(verdicts[profile->calls[stack].function] & PASSES_AS_LEAF)) ||
            (zone && !vp_zone_cover_holds(zone, sample)) ||
            (ticks && !vp_zone_cover_holds(ticks, sample)))
            continue;
        items[selection->sample_count] =
            (KeyedSample){(guint64)sample->thread << stack_bits | stack, i};
        selection->samples[selection->sample_count++] = i;
    }
    return items;
}

/* A radix sort, several times faster here than comparing or hashing. Takes `items`. */
static KeyedSample *sort_by_key(KeyedSample *items, guint32 count, guint64 key_limit)
{
    enum {
        BITS = 12,
        DIGITS = 1 << BITS
    };
    g_autofree KeyedSample *spare = g_new(KeyedSample, count);
    for (guint shift = 0; shift < 64 && key_limit >> shift; shift += BITS) {
        guint32 starts[DIGITS + 1] = {0};
        for (guint32 i = 0; i < count; i++)
            starts[(items[i].key >> shift) % DIGITS + 1]++;
        for (guint digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        KeyedSample *sorted = spare;
        for (guint32 i = 0; i < count; i++)
            sorted[starts[(items[i].key >> shift) % DIGITS]++] = items[i];
        spare = items;
        items = sorted;
    }
    return items;
}

/* Takes `picked`. */
static void fill_buckets(VpSelection *selection, KeyedSample *picked)
{
    enum {
        LOOK_AHEAD = 16
    };
    const VpProfile *profile = selection->profile;
    guint stack_bits = g_bit_storage(profile->stacks.len);
    g_autofree KeyedSample *items =
        sort_by_key(picked, selection->sample_count, (guint64)profile->threads.len << stack_bits);

    VpBucket *buckets = g_new(VpBucket, selection->sample_count);
    guint32 count = 0;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        if (i + LOOK_AHEAD < selection->sample_count)
            __builtin_prefetch(&profile->samples.at[items[i + LOOK_AHEAD].sample].count);
        guint64 key = items[i].key;
        if (i == 0 || key != items[i - 1].key)
            buckets[count++] =
                (VpBucket){key >> stack_bits, key & (((guint64)1 << stack_bits) - 1)};
        const VpSample *sample = &profile->samples.at[items[i].sample];
        VpCost cost = {sample->period, sample->count};
        vp_cost_add(&buckets[count - 1].cost, cost);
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
    if (filter->focus_function || filter->focus_binary || filter->hidden_functions ||
        filter->hidden_binaries || filter->no_inline)
        selection->kept = find_kept(profile, filter, verdicts);
    if (filter->collapse_recursion)
        selection->callers = collapse_recursion(selection);
    fill_buckets(selection, pick_samples(selection, filter, verdicts));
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
