/* The model's filter, trees and tables against the obvious way to compute them: one sample and one
 * frame at a time. */
#include "vp-call-tree.h"
#include "vp-costs.h"
#include "vp-diff.h"
#include "vp-test-random-profile.h"
#include "vp-test.h"

enum {
    ROUNDS = 150
};

static GStrv list_of(const char *name)
{
    return g_strsplit(name, ",", -1);
}

static VpFilter *random_filter(GRand *rand)
{
#define SOMETIMES (g_rand_int_range(rand, 0, 5) == 0)
    VpFilter *filter = vp_filter_new();
    filter->event = SOMETIMES ? 1 : VP_NONE;
    filter->from_ns = SOMETIMES ? 300 : 0;
    filter->to_ns = SOMETIMES ? 900 : G_MAXUINT64;
    filter->comms = SOMETIMES ? list_of("worker") : NULL;
    filter->symbols = SOMETIMES ? list_of("f1,f2,f3") : NULL;
    filter->dsos = SOMETIMES ? list_of("two.so") : NULL;
    filter->ticks = SOMETIMES ? VP_TICKS_LATE : SOMETIMES ? VP_TICKS_PUNCTUAL : VP_TICKS_ANY;
    filter->zone = SOMETIMES ? g_strdup("tick") : NULL;
    filter->focus_function = SOMETIMES ? g_strdup("f2") : NULL;
    filter->hidden_functions = SOMETIMES ? list_of("f0,f5") : NULL;
    filter->hidden_binaries = SOMETIMES ? list_of("/bin/one") : NULL;
    filter->no_inline = SOMETIMES;
    filter->collapse_recursion = SOMETIMES;
    return filter;
#undef SOMETIMES
}

static gboolean listed(GStrv list, const char *name)
{
    return list && g_strv_contains((const char *const *)list, name);
}

static gboolean in_wanted_tick(const VpProfile *profile, const VpFilter *filter,
                               const VpSample *sample)
{
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (zone->thread == sample->thread && zone->start_ns <= sample->time_ns &&
            sample->time_ns < zone->start_ns + zone->duration_ns)
            return filter->ticks == VP_TICKS_ANY ||
                   (filter->ticks == VP_TICKS_LATE) == (zone->duration_ns > 50);
    }
    return !filter->zone && filter->ticks == VP_TICKS_ANY;
}

/* A wait passes a nanosecond at a time. */
static guint64 expected_period(const VpProfile *profile, const VpFilter *filter,
                               const VpSample *sample)
{
    guint64 step = sample->event == 1 ? 1 : sample->period, period = 0;
    for (VpSample moment = *sample; moment.time_ns < sample->time_ns + sample->period;
         moment.time_ns += step) {
        guint64 elapsed_ns = moment.time_ns - profile->start_ns;
        if (elapsed_ns >= filter->from_ns && elapsed_ns < filter->to_ns &&
            in_wanted_tick(profile, filter, &moment))
            period += step;
    }
    return period;
}

/* The sample's frames, outermost first; none if the filter refuses it. */
static GPtrArray *expected_frames(const VpProfile *profile, const VpFilter *filter,
                                  const VpSample *sample)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint32 stack = sample->stack; stack != VP_NONE; stack = profile->stacks.at[stack].parent)
        g_ptr_array_insert(all, 0, (gpointer)vp_profile_stack_frame(profile, stack));

    GPtrArray *frames = g_ptr_array_new();
    const VpFunction *last = NULL;
    gboolean focused = !filter->focus_function;
    for (guint i = 0; i < all->len; i++) {
        const VpFrame *frame = all->pdata[i];
        const VpFunction *function = &profile->functions.at[frame->function];
        focused |= g_strcmp0(function->name, filter->focus_function) == 0;
        if (!focused || listed(filter->hidden_functions, function->name) ||
            listed(filter->hidden_binaries, profile->binaries.at[function->binary].path) ||
            (filter->no_inline && frame->flags & VP_FRAME_INLINED))
            continue;
        if (filter->collapse_recursion && function == last)
            g_ptr_array_set_size(frames, (int)frames->len - 1);
        g_ptr_array_add(frames, (gpointer)frame);
        last = function;
    }

    if (!last || sample->event != (filter->event == 1) ||
        (filter->comms && !listed(filter->comms, profile->threads.at[sample->thread].name)) ||
        (filter->symbols && !listed(filter->symbols, last->name)) ||
        (filter->dsos && !listed(filter->dsos, profile->binaries.at[last->binary].name)))
        g_ptr_array_set_size(frames, 0);
    return frames;
}

/* Sums of periods under keys such as "self function 3". */
static GHashTable *sums_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Takes the key. */
static void add_sum(GHashTable *sums, guint64 period, char *key)
{
    if (period)
        g_hash_table_replace(
            sums, key, GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(sums, key)) + period));
    else
        g_free(key);
}

/* Lines count every frame, so that a recursive call keeps its total. */
static void add_sample(GHashTable *sums, const VpProfile *profile, const VpSample *sample,
                       const GPtrArray *frames, const GPtrArray *uncollapsed)
{
    g_autoptr(GHashTable) once = sums_new();
    g_autoptr(GString) down = g_string_new(NULL);
    g_autoptr(GString) up = g_string_new(NULL);
    for (guint i = 0; i < frames->len; i++) {
        const VpFrame *frame = frames->pdata[i], *mirror = frames->pdata[frames->len - 1 - i];
        g_string_append_printf(down, " %u", frame->function);
        g_string_append_printf(up, " %u", mirror->function);
        for (int self = 0; self <= (i + 1 == frames->len); self++) {
#define COUNT(format, ...) g_hash_table_add(once, g_strdup_printf("%d " format, self, __VA_ARGS__))
            COUNT("function %u", frame->function);
            COUNT("tree 0%s", down->str);
            COUNT("tree 1%s", up->str);
            COUNT("tree 2 thread %u%s", sample->thread, down->str);
            COUNT("tree 3 thread %u%s", sample->thread, up->str);
            if (frame->line)
                COUNT("binary %u", profile->functions.at[frame->function].binary);
            if (i > 0) {
                guint32 caller = ((const VpFrame *)frames->pdata[i - 1])->function;
                COUNT("caller %u of %u", caller, frame->function);
                COUNT("callee %u of %u", frame->function, caller);
            }
        }
    }
    for (guint i = 0; i < uncollapsed->len; i++) {
        const VpFrame *frame = uncollapsed->pdata[i];
        for (int self = 0; frame->line && self <= (i + 1 == uncollapsed->len); self++)
            COUNT("line %s:%u", frame->file, frame->line);
    }
#undef COUNT
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, once);
    for (gpointer key; g_hash_table_iter_next(&iter, &key, NULL);)
        add_sum(sums, sample->period, g_strdup(key));
}

#define ADD_COSTS(sums, entry, format, ...)                                                        \
    (add_sum(sums, (entry)->total.period, g_strdup_printf("0 " format, __VA_ARGS__)),              \
     add_sum(sums, (entry)->self.period, g_strdup_printf("1 " format, __VA_ARGS__)))

static void add_tables(GHashTable *sums, const VpSelection *selection)
{
    g_autoptr(GArray) functions = vp_costs_by_function(selection);
    for (guint i = 0; i < functions->len; i++) {
        const VpFunctionCost *cost = &g_array_index(functions, VpFunctionCost, i);
        if (i > 0)
            g_assert_cmpuint(cost[-1].self.period, >=, cost->self.period);
        ADD_COSTS(sums, cost, "function %u", cost->function);
        for (int callees = 0; callees < 2; callees++) {
            g_autoptr(GArray) calls =
                (callees ? vp_costs_of_callees : vp_costs_of_callers)(selection, cost->function);
            for (guint c = 0; c < calls->len; c++) {
                const VpFunctionCost *call = &g_array_index(calls, VpFunctionCost, c);
                ADD_COSTS(sums, call, "%s %u of %u", callees ? "callee" : "caller", call->function,
                          cost->function);
            }
        }
    }
    g_autoptr(GArray) lines = vp_costs_by_line(selection, VP_NONE, NULL);
    for (guint i = 0; i < lines->len; i++) {
        const VpLineCost *cost = &g_array_index(lines, VpLineCost, i);
        ADD_COSTS(sums, cost, "line %s:%u", cost->file, cost->line);
    }
    g_autoptr(GArray) binaries = vp_costs_by_binary(selection);
    for (guint i = 0; i < binaries->len; i++) {
        const VpBinaryCost *cost = &g_array_index(binaries, VpBinaryCost, i);
        ADD_COSTS(sums, cost, "binary %u", cost->binary);
    }
}

static void add_branch(GHashTable *sums, const VpCallTree *tree, guint32 parent, const char *path)
{
    guint64 dearest = G_MAXUINT64;
    for (guint32 id = tree->nodes[parent].first_child; id != VP_NONE;
         id = tree->nodes[id].next_sibling) {
        const VpCallNode *node = &tree->nodes[id];
        g_assert_cmpuint(node->total.period, <=, dearest);
        g_assert_cmpuint(node->depth, ==, tree->nodes[parent].depth + 1);
        g_assert_cmpuint(vp_call_tree_match(tree, tree, id), ==, id);
        dearest = node->total.period;
        g_autofree char *longer = node->function == VP_NONE
                                      ? g_strdup_printf("%s thread %u", path, node->thread)
                                      : g_strdup_printf("%s %u", path, node->function);
        if (node->function != VP_NONE)
            ADD_COSTS(sums, node, "tree %d%s", tree->flags, longer);
        add_branch(sums, tree, id, longer);
    }
}

static void check_bucket_order(const VpSelection *selection)
{
    for (guint32 i = 1; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        g_assert_cmpuint(bucket[-1].thread, <=, bucket->thread);
        if (bucket[-1].thread == bucket->thread)
            g_assert_cmpuint(bucket[-1].stack, <, bucket->stack);
    }
}

static void test_costs_match_a_plain_count(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
        g_autoptr(VpFilter) original = random_filter(rand);
        g_autoptr(VpFilter) filter = vp_filter_copy(original);
        g_autoptr(GHashTable) expected = sums_new();
        g_autoptr(VpFilter) plain = vp_filter_copy(original);
        plain->collapse_recursion = FALSE;
        VpCost total = {0};
        for (guint32 i = 0; i < profile->samples.len; i++) {
            VpSample sample = profile->samples.at[i];
            g_autoptr(GPtrArray) frames = expected_frames(profile, original, &sample);
            g_autoptr(GPtrArray) uncollapsed = expected_frames(profile, plain, &sample);
            sample.period = frames->len ? expected_period(profile, original, &sample) : 0;
            add_sample(expected, profile, &sample, frames, uncollapsed);
            if (sample.period)
                vp_cost_add(&total, (VpCost){sample.period, sample.count});
        }

        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        g_assert_cmpmem(&selection->total, sizeof total, &total, sizeof total);
        check_bucket_order(selection);
        g_autoptr(GHashTable) found = sums_new();
        add_tables(found, selection);
        for (VpCallTreeFlags flags = 0; flags < 4; flags++) {
            g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, flags);
            g_assert_cmpuint(tree->nodes[0].total.period, ==, total.period);
            add_branch(found, tree, 0, "");
        }

        GHashTableIter iter;
        g_hash_table_iter_init(&iter, expected);
        for (gpointer key, sum; g_hash_table_iter_next(&iter, &key, &sum); compared++)
            if (g_hash_table_lookup(found, key) != sum)
                g_error("round %d: the sums of \"%s\" differ", round, (char *)key);
        g_assert_cmpuint(g_hash_table_size(found), ==, g_hash_table_size(expected));
    }
    g_assert_cmpuint(compared, >, 100 * ROUNDS);
}

/* Every node of a partial tree is in the whole one, and only cheap ones lack children. */
static void compare_branches(const VpCallTree *part, guint32 id, const VpCallTree *whole)
{
    const VpCallNode *node = &part->nodes[id];
    const VpCallNode *same = &whole->nodes[vp_call_tree_match(whole, part, id)];
    g_assert_cmpuint(node->depth, ==, same->depth);
    g_assert_cmpint(node->inlined, ==, same->inlined);
    g_assert_cmpmem(&node->total, sizeof(VpCost), &same->total, sizeof(VpCost));
    g_assert_cmpmem(&node->self, sizeof(VpCost), &same->self, sizeof(VpCost));
    guint64 period = node->self.period;
    for (id = node->first_child; id != VP_NONE; id = part->nodes[id].next_sibling) {
        period += part->nodes[id].total.period;
        compare_branches(part, id, whole);
    }
    if (node->total.period >= part->cut_period)
        g_assert_cmpuint(period, ==, node->total.period);
}

static void test_partial_trees_are_parts_of_the_whole(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint partial = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
        g_autoptr(VpFilter) filter = random_filter(rand);
        g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
        g_autoptr(VpCallTree) whole = vp_call_tree_new(selection, round % 4);
        g_assert_cmpuint(whole->cut_period, ==, 0);
        VpCallTreeDetail detail = {
            g_rand_int_range(rand, 0, 40), g_rand_int_range(rand, 1, 5), whole,
            round % 3 ? 0 : g_rand_int_range(rand, 0, (int)whole->node_count)};
        g_autoptr(VpCallTree) part = vp_call_tree_new_partial(selection, round % 4, &detail);
        compare_branches(part, 0, whole);
        g_assert_cmpuint(part->node_count, >=, MIN(detail.nodes, whole->node_count));
        const VpCallNode *zoom = &part->nodes[vp_call_tree_match(part, whole, detail.zoom_node)];
        g_assert_cmpuint(zoom->depth, ==, whole->nodes[detail.zoom_node].depth);
        g_assert_cmpfloat((double)part->cut_period * detail.pixels, <=, (double)zoom->total.period);
        partial += part->node_count < whole->node_count;
    }
    g_assert_cmpuint(partial, >, ROUNDS / 4);
}

static char *path_of_names(const VpCallTree *tree, guint32 node)
{
    GString *path = g_string_new(NULL);
    for (; node != 0; node = tree->nodes[node].parent)
        g_string_append_printf(path, " %s", vp_call_tree_node_name(tree, node));
    return g_string_free(path, FALSE);
}

static GHashTable *sum_by_path(const VpSelection *selection, VpCallTreeFlags flags)
{
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, flags);
    GHashTable *sums = sums_new();
    for (guint32 node = 0; node < tree->node_count; node++) {
        g_autofree char *path = path_of_names(tree, node);
        ADD_COSTS(sums, &tree->nodes[node], "%s", path);
    }
    return sums;
}

static void assert_path_cost(GHashTable *sums, gboolean self, const char *path, double period)
{
    g_autofree char *key = g_strdup_printf("%d %s", self, path);
    g_assert_cmpfloat_with_epsilon(period, (double)GPOINTER_TO_SIZE(g_hash_table_lookup(sums, key)),
                                   0.01);
}

/* Two of the threads have one name, so their nodes share paths. One selection may be both sides. */
static void test_partial_trees_change_as_whole_ones(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint partial = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(VpProfile) old = vp_test_random_profile(rand);
        g_autoptr(VpProfile) new = vp_test_random_profile(rand);
        g_autoptr(VpSelection) before = vp_selection_new(old, NULL);
        g_autoptr(VpSelection) other = vp_selection_new(new, NULL);
        const VpSelection *after = round % 5 ? other : before;
        /* By tick, each loop would have a scale of its own. */
        g_autoptr(VpDiff) diff = vp_diff_new_pending(before, after);
        diff->per = VP_PER_SHARE;
        vp_diff_complete(diff);
        VpCallTreeDetail detail = {g_rand_int_range(rand, 0, 200), 2};
        g_autoptr(VpCallTree) part =
            vp_call_tree_new_partial(round % 3 ? after : before, round % 4, &detail);
        partial += part->cut_period > 0;

        g_autoptr(GHashTable) old_sums = sum_by_path(before, part->flags);
        g_autoptr(GHashTable) new_sums = sum_by_path(after, part->flags);
        g_autofree VpDiffNode *nodes = vp_diff_nodes(diff, part);
        for (guint32 node = 0; node < part->node_count; node++) {
            g_autofree char *path = path_of_names(part, node);
            for (int self = 0; self < 2; self++) {
                VpChange change = self ? nodes[node].self : nodes[node].total;
                assert_path_cost(old_sums, self, path, change.before / diff->scale.before);
                assert_path_cost(new_sums, self, path, change.after / diff->scale.after);
            }
        }
    }
    g_assert_cmpuint(partial, >, ROUNDS / 4);
}

static void test_instruction_costs_include_inlined_code(void)
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cycles"});
    vp_profile_add_thread(profile, &(VpThread){1, 1});
    guint32 binary = vp_profile_binary_for_path(profile, "/bin/x", VP_BINARY_FILE);
    guint32 outer = vp_profile_add_function(profile, &(VpFunction){"outer", .binary = binary});
    guint32 inner = vp_profile_add_function(profile, &(VpFunction){"inner", .binary = binary});
    const VpFrame frames[][2] = {
        {{outer, 0, 0x10}, {inner, VP_FRAME_INLINED, 0x10}},
        {{outer, VP_FRAME_AFTER_CALL, 0x20}, {inner, 0, 0x90}},
    };
    for (int i = 0; i < 2; i++) {
        VpSample sample = {.period = 5 + i, .count = 1, .stack = VP_NONE};
        for (int depth = 0; depth < 2; depth++)
            sample.stack = vp_profile_add_stack(profile, sample.stack,
                                                vp_profile_add_frame(profile, &frames[i][depth]));
        vp_profile_add_sample(profile, &sample);
    }
    vp_profile_finish(profile);

    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(GArray) costs = vp_costs_by_address(selection, outer);
    g_assert_cmpuint(costs->len, ==, 2);
    const VpAddressCost *cost = &g_array_index(costs, VpAddressCost, 0);
    g_assert_cmpuint(cost[0].self.period, ==, 5);
    g_assert_cmpuint(cost[0].total.period, ==, 5);
    g_assert_cmpuint(cost[1].self.period, ==, 0);
    g_assert_cmpuint(cost[1].total.period, ==, 6);
}

static void test_names_become_utf8(void)
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    guint32 thread = vp_profile_add_thread(profile, &(VpThread){1, 1, "caf\xe9"});
    g_assert_cmpstr(profile->threads.at[thread].name, ==, "caf\xef\xbf\xbd");
    g_assert_cmpstr(profile->threads.at[thread].process_name, ==, "");
    g_assert_cmpuint(vp_profile_add_thread(profile, &(VpThread){1, 1, "caf\xe9"}), ==, thread);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/profile/costs-match-a-plain-count", test_costs_match_a_plain_count);
    g_test_add_func("/profile/partial-trees-are-parts-of-the-whole",
                    test_partial_trees_are_parts_of_the_whole);
    g_test_add_func("/profile/partial-trees-change-as-whole-ones",
                    test_partial_trees_change_as_whole_ones);
    g_test_add_func("/profile/instruction-costs-include-inlined-code",
                    test_instruction_costs_include_inlined_code);
    g_test_add_func("/profile/names-become-utf8", test_names_become_utf8);
    return g_test_run();
}
