#include "vp-costs.h"

#include "vp-id-index.h"
#include "vp-stack-sweep.h"

/* Every table here sums costs by a key of a stack's frame: a function, a line or an address. */
typedef VpFunctionCost Tally;

/* A key below the key count, or VP_NONE for a frame that does not count. */
typedef guint32 (*KeyFunc)(const VpSelection *selection, guint32 stack, gconstpointer data);

static void tally_totals(const VpSelection *selection, KeyFunc key_of, gconstpointer data,
                         Tally *tallies, guint32 key_count)
{
    guint32 count = selection->bucket_count;
    g_autofree guint32 *places = g_new(guint32, count);
    for (guint32 i = 0; i < count; i++)
        places[i] = selection->buckets[i].stack;
    g_autofree guint32 *starts = vp_order_by_stack(selection->profile, places, count);
    g_autofree VpCost *before = g_new0(VpCost, count + 1); /* by place */
    for (guint32 i = 0; i < count; i++)
        before[places[i] + 1] = selection->buckets[i].cost;
    for (guint32 i = 0; i < count; i++)
        vp_cost_add(&before[i + 1], before[i]);

    g_autofree guint32 *covered = g_new0(guint32, key_count);
    for (VpStackSweep sweep = {selection, starts, covered}; vp_stack_sweep_next(&sweep);) {
        guint32 key = key_of(selection, sweep.stack, data);
        if (key != VP_NONE && vp_stack_sweep_claim(&sweep, key))
            vp_cost_add(&tallies[key].total, vp_cost_less(before[sweep.to], before[sweep.from]));
    }
}

static Tally *tally(const VpSelection *selection, KeyFunc key_of, gconstpointer data,
                    guint32 key_count)
{
    Tally *tallies = g_new0(Tally, key_count);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        guint32 key = key_of(selection, selection->buckets[i].stack, data);
        if (key != VP_NONE)
            vp_cost_add(&tallies[key].self, selection->buckets[i].cost);
    }
    tally_totals(selection, key_of, data, tallies, key_count);
    return tallies;
}

/* Of those that occur, each with its key. Takes `tallies`. */
static GArray *list_tallies(Tally *tallies, guint32 key_count, GCompareDataFunc compare,
                            gpointer data)
{
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(Tally));
    for (guint32 key = 0; key < key_count; key++) {
        Tally cost = {{key}, tallies[key].self, tallies[key].total};
        if (cost.total.samples || cost.total.period)
            g_array_append_val(costs, cost);
    }
    g_free(tallies);
    g_array_sort_with_data(costs, compare, data);
    return costs;
}

static guint32 function_key(const VpSelection *selection, guint32 stack, gconstpointer unused)
{
    return selection->profile->calls[stack].function;
}

static guint32 binary_key(const VpSelection *selection, guint32 stack, gconstpointer unused)
{
    const VpFunction *function = vp_profile_stack_function(selection->profile, stack);
    return function->flags & VP_FUNCTION_LABEL ? VP_NONE : function->binary;
}

static guint32 caller_key(const VpSelection *selection, guint32 stack, gconstpointer callee)
{
    guint32 caller = vp_selection_caller(selection, stack);
    if (caller == VP_NONE || function_key(selection, stack, NULL) != *(const guint32 *)callee)
        return VP_NONE;
    return function_key(selection, caller, NULL);
}

static guint32 callee_key(const VpSelection *selection, guint32 stack, gconstpointer function)
{
    guint32 caller = vp_selection_caller(selection, stack);
    if (caller == VP_NONE || function_key(selection, caller, NULL) != *(const guint32 *)function)
        return VP_NONE;
    return function_key(selection, stack, NULL);
}

static guint32 frame_key(const VpSelection *selection, guint32 stack, gconstpointer keys)
{
    return ((const guint32 *)keys)[selection->profile->stacks.at[stack].frame];
}

static int compare_by_self(gconstpointer a, gconstpointer b, gpointer unused)
{
    const Tally *first = a, *second = b;
    return VP_COMPARE(second->self.period, first->self.period)
               ?: VP_COMPARE(second->total.period, first->total.period);
}

static int compare_by_total(gconstpointer a, gconstpointer b, gpointer unused)
{
    const Tally *first = a, *second = b;
    return VP_COMPARE(second->total.period, first->total.period) ?: compare_by_self(a, b, NULL);
}

static GArray *function_costs(const VpSelection *selection, KeyFunc key_of, guint32 function,
                              GCompareDataFunc compare)
{
    guint32 count = selection->profile->functions.len;
    return list_tallies(tally(selection, key_of, &function, count), count, compare, NULL);
}

GArray *vp_costs_by_function(const VpSelection *selection)
{
    return function_costs(selection, function_key, VP_NONE, compare_by_self);
}

GArray *vp_costs_of_callers(const VpSelection *selection, guint32 function)
{
    return function_costs(selection, caller_key, function, compare_by_total);
}

GArray *vp_costs_of_callees(const VpSelection *selection, guint32 function)
{
    return function_costs(selection, callee_key, function, compare_by_total);
}

GArray *vp_costs_by_binary(const VpSelection *selection)
{
    guint32 count = selection->profile->binaries.len;
    return list_tallies(tally(selection, binary_key, NULL, count), count, compare_by_self, NULL);
}

static gboolean same_line(gconstpointer frames, guint32 id, gconstpointer wanted)
{
    const VpFrame *a = (const VpFrame *)frames + id, *b = wanted;
    return a->file == b->file && a->line == b->line;
}

static int compare_lines(gconstpointer a, gconstpointer b)
{
    const VpLineCost *first = a, *second = b;
    return first->file != second->file ? strcmp(first->file, second->file)
                                       : VP_COMPARE(first->line, second->line);
}

GArray *vp_costs_by_line(const VpSelection *selection, guint32 function, const char *file)
{
    /* A line's key is the first frame on it. */
    const VpFrame *frames = selection->profile->frames.at;
    guint32 count = selection->profile->frames.len;
    g_autofree guint32 *keys = g_new(guint32, count);
    g_auto(VpIdIndex) index = {0};
    for (guint32 id = 0; id < count; id++) {
        const VpFrame *frame = &frames[id];
        gboolean counts = frame->line && *frame->file &&
                          (function == VP_NONE || frame->function == function) &&
                          (!file || g_str_equal(frame->file, file));
        guint32 hash = vp_id_hash(frame->line, (guintptr)frame->file);
        keys[id] =
            counts ? vp_id_index_intern(&index, hash, same_line, frames, frame, id) : VP_NONE;
    }

    g_autofree Tally *tallies = tally(selection, frame_key, keys, count);
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(VpLineCost));
    for (guint32 id = 0; id < count; id++) {
        VpLineCost cost = {frames[id].file, frames[id].line, tallies[id].self, tallies[id].total};
        if (cost.total.samples || cost.total.period)
            g_array_append_val(costs, cost);
    }
    g_array_sort(costs, compare_lines);
    return costs;
}

static gboolean same_address(gconstpointer frames, guint32 id, gconstpointer wanted)
{
    const VpFrame *a = (const VpFrame *)frames + id, *b = wanted;
    return a->file_offset == b->file_offset && !((a->flags ^ b->flags) & VP_FRAME_AFTER_CALL);
}

static int compare_addresses(gconstpointer a, gconstpointer b, gpointer frames)
{
    const VpAddressCost *first = a, *second = b;
    return VP_COMPARE(((const VpFrame *)frames)[first->frame].file_offset,
                      ((const VpFrame *)frames)[second->frame].file_offset);
}

/* The key of the first frame that has one, among the innermost and those it is inlined into. */
static guint32 sampled_address_key(const VpSelection *selection, guint32 stack, const guint32 *keys)
{
    for (; stack != VP_NONE; stack = vp_selection_caller(selection, stack)) {
        guint32 key = frame_key(selection, stack, keys);
        if (key != VP_NONE ||
            !(vp_profile_stack_frame(selection->profile, stack)->flags & VP_FRAME_INLINED))
            return key;
    }
    return VP_NONE;
}

GArray *vp_costs_by_address(const VpSelection *selection, guint32 function)
{
    VpFrame *frames = selection->profile->frames.at;
    guint32 count = selection->profile->frames.len;
    g_autofree guint32 *keys = g_new(guint32, count);
    g_auto(VpIdIndex) index = {0};
    for (guint32 id = 0; id < count; id++) {
        guint32 hash = vp_id_hash(frames[id].file_offset, 0);
        keys[id] = frames[id].function == function
                       ? vp_id_index_intern(&index, hash, same_address, frames, &frames[id], id)
                       : VP_NONE;
    }

    Tally *tallies = g_new0(Tally, count);
    tally_totals(selection, frame_key, keys, tallies, count);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        guint32 key = sampled_address_key(selection, selection->buckets[i].stack, keys);
        if (key != VP_NONE)
            vp_cost_add(&tallies[key].self, selection->buckets[i].cost);
    }
    return list_tallies(tallies, count, compare_addresses, frames);
}
