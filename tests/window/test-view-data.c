/* What the tables, listings and filter bar show, without a display. */
#include "vp-filter-edit.h"
#include "vp-flame-search.h"
#include "vp-import.h"
#include "vp-listing.h"
#include "vp-row-model.h"
#include "vp-rows.h"
#include "vp-sample.h"
#include "vp-test-random-profile.h"
#include "vp-test.h"

static VpSelection *select_sample(gboolean slow, const VpFilter *filter)
{
    g_autoptr(VpProfile) profile = vp_sample_new(slow);
    return vp_selection_new(profile, filter);
}

static VpRows *fill(VpRowsQuery query, const VpRows *earlier)
{
    VpRows *rows = vp_rows_new(&query, earlier);
    vp_rows_fill(rows);
    return rows;
}

/* `expected` has each row's name, after a dot for each level, and its figure in samples. */
static void assert_rows(const VpRows *rows, VpColumn figure, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < vp_rows_count(rows); i++) {
        g_autofree char *name = vp_rows_text(rows, i, VP_COLUMN_NAME, VP_COST_AS_SAMPLES);
        g_autofree char *cost = vp_rows_text(rows, i, figure, VP_COST_AS_SAMPLES);
        g_string_append_printf(text, "%s%.*s%s=%s", i ? " " : "", (int)vp_rows_at(rows, i)->depth,
                               "....", name, cost);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_search_and_sort(void)
{
    g_autoptr(VpSelection) selection = select_sample(FALSE, NULL);
    VpRowsQuery query = {VP_ROWS_FUNCTIONS, selection, .search = "^plan::|libc"};
    query.sort = VP_COLUMN_TOTAL;
    g_autoptr(VpRows) rising = fill(query, NULL);
    assert_rows(rising, VP_COLUMN_TOTAL, "memcpy=100 Plan::cost=500 Plan::search=600");

    query.sort = VP_COLUMN_NAME;
    query.descending = TRUE;
    g_autoptr(VpRows) by_name = fill(query, NULL);
    assert_rows(by_name, VP_COLUMN_SELF, "Plan::search=100 Plan::cost=500 memcpy=100");

    query.search = "cost(in"; /* no regular expression */
    g_autoptr(VpRows) plain = fill(query, NULL);
    assert_rows(plain, VP_COLUMN_SELF, "Plan::cost=500");
}

static VpSelection *select_folded(const char *stacks)
{
    g_autoptr(GBytes) text = g_bytes_new_static(stacks, strlen(stacks));
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(VpProfile) profile = vp_import(text, &(VpImportOptions){finder}, NULL, NULL);
    return vp_selection_new(profile, NULL);
}

/* Each function's samples are a bit of their own, so a sum tells which were found. */
static void test_graph_and_tables_agree(void)
{
    static const struct {
        const char *pattern;
        guint found;
    } CASES[] = {
        {"walk", 1 + 2},  {"Walk", 1},       {"^Walk$|er$", 1 + 2},
        {"Walk(int)", 1}, {"walk(", 1},      {"operator[](int)", 4},
        {"v<…>::op", 4},  {"größe", 8 + 16}, {"GRÖ", 16},
        {"*", 32},        {"(?", 0},         {"\xff", 0},
        {"(\\w+)+!$", 0},
    };
    g_autoptr(VpSelection) selection =
        select_folded("Walk(int) 1\nwalker 2\nV<int>::operator[](int) 4\ngröße 8\nGRÖßE 16\n"
                      "a_name_that_is_long_enough_for_pcre_to_give_up_on(char*)!? 32\n");
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, 0);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_test_message("case %u", i);
        for (VpRowsKind kind = VP_ROWS_FUNCTIONS; kind <= VP_ROWS_BOTTOM_UP; kind++) {
            g_autoptr(VpRows) rows =
                fill((VpRowsQuery){kind, selection, .search = CASES[i].pattern}, NULL);
            guint found = 0;
            for (guint row = 0; row < vp_rows_count(rows); row++)
                found += vp_rows_at(rows, row)->total.samples;
            g_assert_cmpuint(found, ==, CASES[i].found);
        }
        g_autoptr(VpFlameSearch) search = vp_flame_search_new(flame, CASES[i].pattern);
        g_assert_cmpfloat(search->share, ==, CASES[i].found / 63.0);
    }
}

static void test_namesakes(void)
{
    g_autoptr(VpSelection) selection =
        select_folded("main;step<1>(int) 3\nmain;step<2>(int) 2\nmain;mix<2>(int) 1\n");
    g_autoptr(VpRows) rows = fill((VpRowsQuery){VP_ROWS_FUNCTIONS, selection, .search = "<"}, NULL);
    assert_rows(rows, VP_COLUMN_SELF, "step<1>(int)=3 step<2>(int)=2 mix<…>=1");
}

static void test_neighbours(void)
{
    g_autoptr(VpSelection) selection = select_sample(FALSE, NULL);
    guint32 search = vp_sample_function(selection->profile, "Plan::search");
    g_autoptr(VpRows) callers = fill((VpRowsQuery){VP_ROWS_CALLERS, selection, NULL, search}, NULL);
    assert_rows(callers, VP_COLUMN_TOTAL, "main=600");
    g_autoptr(VpRows) callees = fill((VpRowsQuery){VP_ROWS_CALLEES, selection, NULL, search}, NULL);
    assert_rows(callees, VP_COLUMN_TOTAL, "Plan::cost=500");
    g_autoptr(VpRows) none = fill((VpRowsQuery){VP_ROWS_CALLEES, selection, NULL, VP_NONE}, NULL);
    assert_rows(none, VP_COLUMN_TOTAL, "");
}

static void test_folding(void)
{
    g_autoptr(VpSelection) selection = select_sample(FALSE, NULL);
    g_autoptr(VpRows) rows = fill((VpRowsQuery){VP_ROWS_TOP_DOWN, selection}, NULL);
    assert_rows(rows, VP_COLUMN_TOTAL,
                "main=700 .Plan::search=600 ..Plan::cost=500 .memcpy=100 Vision::run=300");
    vp_rows_set_unfolded(rows, 1, FALSE);
    assert_rows(rows, VP_COLUMN_TOTAL, "main=700 .Plan::search=600 .memcpy=100 Vision::run=300");

    /* Another snapshot, in which the hottest path is another. */
    g_autoptr(VpSelection) slow = select_sample(TRUE, NULL);
    g_autoptr(VpRows) next = fill((VpRowsQuery){VP_ROWS_TOP_DOWN, slow}, rows);
    assert_rows(next, VP_COLUMN_TOTAL, "Vision::run=1,000 main=700 .Plan::search=600 .memcpy=100");

    g_autoptr(VpRows) inverted =
        fill((VpRowsQuery){VP_ROWS_BOTTOM_UP, selection, .search = "::cost"}, NULL);
    vp_rows_set_unfolded(inverted, 0, TRUE);
    assert_rows(inverted, VP_COLUMN_TOTAL, "Plan::cost=500 .Plan::search=500 ..main=500");
}

/* Checks the rows from `position` on against the node's children. Returns the position after. */
static guint assert_children(const VpRows *rows, guint position, const VpCallTree *whole,
                             guint32 parent)
{
    for (guint32 id = whole->nodes[parent].first_child; id != VP_NONE;
         id = whole->nodes[id].next_sibling) {
        const VpCallNode *node = &whole->nodes[id];
        g_assert_cmpuint(position, <, vp_rows_count(rows));
        const VpRow *row = vp_rows_at(rows, position++);
        g_assert_cmpuint(row->function, ==, node->function);
        g_assert_cmpuint(row->depth + 1, ==, node->depth);
        g_assert_cmpuint(row->total.period, ==, node->total.period);
        g_assert_cmpuint(row->self.period, ==, node->self.period);
        g_assert_cmpint(row->has_children, ==, node->first_child != VP_NONE);
        if (row->unfolded)
            position = assert_children(rows, position, whole, id);
    }
    return position;
}

static void test_any_folding_shows_the_whole_tree(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 20; round++) {
        g_autoptr(VpProfile) profile = vp_test_random_profile(rand);
        g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
        g_autoptr(VpCallTree) whole =
            vp_call_tree_new(selection, round % 2 ? VP_CALL_TREE_INVERTED : 0);
        VpRowsQuery query = {round % 2 ? VP_ROWS_BOTTOM_UP : VP_ROWS_TOP_DOWN, selection};
        g_autoptr(VpRows) rows = fill(query, NULL);
        for (int step = 0; step < 40; step++) {
            guint position = g_rand_int_range(rand, 0, (int)vp_rows_count(rows));
            gboolean unfolded = step % 4 != 3 && vp_rows_at(rows, position)->has_children;
            vp_rows_set_unfolded(rows, position, unfolded);
            g_assert_cmpint(vp_rows_at(rows, position)->unfolded, ==, unfolded);
            g_assert_cmpuint(assert_children(rows, 0, whole, 0), ==, vp_rows_count(rows));
        }
        g_autoptr(VpRows) again = fill(query, rows);
        g_assert_cmpuint(assert_children(again, 0, whole, 0), ==, vp_rows_count(rows));
    }
}

static void test_search_in_tree(void)
{
    g_autoptr(VpSelection) selection = select_sample(FALSE, NULL);
    g_autoptr(VpRows) rows =
        fill((VpRowsQuery){VP_ROWS_TOP_DOWN, selection, .search = "detect|memcpy"}, NULL);
    assert_rows(rows, VP_COLUMN_TOTAL, "main=700 .memcpy=100 Vision::run=300 .Vision::detect=200");
}

static void test_changes(void)
{
    g_autoptr(VpSelection) before = select_sample(FALSE, NULL);
    g_autoptr(VpSelection) after = select_sample(TRUE, NULL);
    g_autoptr(VpDiff) diff = vp_diff_new_pending(before, after);
    g_autoptr(VpRows) rows =
        fill((VpRowsQuery){VP_ROWS_CHANGES, after, diff, .search = "detect|::cost"}, NULL);
    assert_rows(rows, VP_COLUMN_CHANGE, "Vision::detect=+350% Plan::cost=noise");
    assert_rows(rows, VP_COLUMN_AFTER, "Vision::detect=90.0% Plan::cost=50.0%");
    g_assert_cmpfloat(vp_rows_bar(rows, 0, VP_COLUMN_CHANGE), >, 0);
    g_assert_cmpfloat(vp_rows_bar(rows, 1, VP_COLUMN_CHANGE), ==, 0);
}

static void assert_cost_text(const VpSelection *selection, VpCostForm unit, const char *expected)
{
    g_autofree char *text = vp_cost_text(selection->total, selection, unit);
    g_assert_cmpstr(text, ==, expected);
}

static void test_units(void)
{
    g_autoptr(VpSelection) clock = select_sample(FALSE, NULL);
    assert_cost_text(clock, VP_COST_AS_SAMPLES, "1,000");
    assert_cost_text(clock, VP_COST_AS_TIME, "5.00 s");

    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = 1;
    g_autoptr(VpSelection) faults = select_sample(FALSE, filter);
    assert_cost_text(faults, VP_COST_AS_TIME, "–");
    faults->profile->events.at[1].frequency = 1000;
    assert_cost_text(faults, VP_COST_AS_TIME, "≈7.00 ms");
}

/* Ten samples of 100 cycles at 1000 Hz, which were weighted up by half, and 500 cycles more. */
static VpSelection *select_gapped(void)
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cycles", .frequency = 1000});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "engine"});
    VpBalance balance = {VP_BALANCE_EVENT, .samples = 10, .sampled = 1000, .weighted = 500};
    vp_table_add(profile->balances, balance);
    vp_profile_add_sample(profile,
                          &(VpSample){0, 1500, 10, .stack = vp_profile_unknown_stack(profile)});
    vp_profile_add_sample(profile,
                          &(VpSample){0, 500, 0, .stack = vp_profile_unsampled_stack(profile),
                                      .end = VP_WALK_UNSAMPLED});
    vp_profile_finish(profile);
    return vp_selection_new(profile, NULL);
}

static void test_unsampled(void)
{
    g_autoptr(VpSelection) selection = select_gapped();
    g_autoptr(VpRows) rows = fill((VpRowsQuery){VP_ROWS_FUNCTIONS, selection}, NULL);
    assert_rows(rows, VP_COLUMN_SELF, "[unknown]=10 [unsampled]=0");
    g_autofree char *share = vp_rows_text(rows, 1, VP_COLUMN_SELF, VP_COST_AS_PERCENT);
    g_assert_cmpstr(share, ==, "25.0%");
    assert_rows(rows, VP_COLUMN_BINARY, "[unknown]=[unknown] [unsampled]=[unsampled]");
    assert_cost_text(selection, VP_COST_AS_SAMPLES, "10");
    assert_cost_text(selection, VP_COST_AS_TIME, "≈20.0 ms");
    g_autofree char *summary = vp_selection_text(selection);
    g_assert_cmpstr(summary, ==, "10 samples, 25.0% unsampled");

    g_autoptr(VpListing) listing =
        vp_listing_new_assembly(selection, vp_rows_at(rows, 1)->function);
    g_assert_cmpint(listing->state, ==, VP_LISTING_NO_CODE);

    g_autoptr(VpDiff) diff = vp_diff_new_pending(selection, selection);
    g_autoptr(VpRows) changes =
        fill((VpRowsQuery){VP_ROWS_CHANGES, selection, diff, .search = "unsampled"}, NULL);
    assert_rows(changes, VP_COLUMN_CHANGE, "[unsampled]=gap");
}

static VpListing *list_source(const char *function)
{
    g_autoptr(VpSelection) selection = select_sample(FALSE, NULL);
    g_autoptr(VpSourceFinder) finder =
        vp_source_finder_new((const char *const[]){g_get_home_dir(), NULL}, NULL);
    return vp_listing_new_source(selection, vp_sample_function(selection->profile, function),
                                 finder, FALSE, NULL);
}

static void test_source_listing(void)
{
    vp_sample_write_source(vp_test_path("checkout/src/plan.cpp"), 30);
    g_autoptr(VpListing) listing = list_source("Plan::search");
    g_assert_cmpint(listing->state, ==, VP_LISTING_SHOWN);
    g_assert_null(listing->problem);
    g_assert_cmpuint(listing->hot_lines->len, ==, 2);
    const VpListingLine *call =
        vp_listing_line(listing, g_array_index(listing->hot_lines, guint, 0));
    g_assert_cmpuint(call->source_line, ==, 8);
    g_assert_cmpuint(call->self.samples, ==, 0);
    g_assert_cmpuint(call->total.samples, ==, 500);
    g_assert_cmpuint(vp_listing_line(listing, 13 - 1)->self.samples, ==, 400);
}

static void test_source_problems(void)
{
    g_autoptr(VpListing) missing = list_source("Plan::cost");
    g_assert_cmpint(missing->state, ==, VP_LISTING_NO_FILE);
    vp_assert_contains(missing->problem, VP_SAMPLE_COMPILE_PATH);

    g_autoptr(VpListing) stripped = list_source("memcpy");
    g_assert_cmpint(stripped->state, ==, VP_LISTING_NO_DEBUG_INFO);
    vp_assert_contains(stripped->problem, "libc.so.6");

    vp_sample_write_source(vp_test_path("src/plan.cpp"), 13);
    g_autoptr(VpListing) shortened = list_source("Plan::cost");
    g_assert_cmpint(shortened->state, ==, VP_LISTING_CHANGED);
    vp_assert_contains(shortened->problem, "differs");
    g_assert_cmpuint(shortened->text->len, ==, 0);
}

static void assert_parts(const VpFilter *filter, const VpProfile *profile, const char *expected)
{
    g_autoptr(GArray) parts = vp_filter_list_parts(filter, profile);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++)
        g_string_append_printf(text, "[%s]", g_array_index(parts, VpFilterPart, i).label);
    g_assert_cmpstr(text->str, ==, expected);
}

static VpFilter *filter_of_late_planner(void)
{
    VpFilter *filter = vp_filter_new();
    filter->from_ns = 1500000000;
    filter->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_vals(filter->tids, &(gint32){100}, 1);
    return filter;
}

static void test_filter_parts(void)
{
    g_autoptr(VpProfile) profile = vp_sample_new(FALSE);
    g_autoptr(VpFilter) filter = filter_of_late_planner();
    vp_filter_set_part(filter, VP_PART_HIDDEN_FUNCTION, "Plan::cost(int) const", TRUE);
    vp_filter_set_part(filter, VP_PART_HIDDEN_FUNCTION, "memcpy", TRUE);
    vp_filter_set_part(filter, VP_PART_HIDDEN_FUNCTION, "memcpy", TRUE);
    assert_parts(filter, profile,
                 "[From 1.500 s][Thread planner][Without Plan::cost][Without memcpy]");
    vp_filter_set_part(filter, VP_PART_HIDDEN_FUNCTION, "Plan::cost(int) const", FALSE);
    vp_filter_set_part(filter, VP_PART_TIME, "", FALSE);
    assert_parts(filter, profile, "[Thread planner][Without memcpy]");

    filter->event = 1;
    vp_filter_clear(filter);
    assert_parts(filter, profile, "");
    g_assert_null(filter->hidden_functions);
    g_assert_cmpuint(filter->event, ==, 1);
}

static void test_baseline_filter(void)
{
    g_autoptr(VpFilter) filter = filter_of_late_planner();
    g_autoptr(VpProfile) profile = vp_sample_new(FALSE);
    g_autoptr(VpProfile) baseline = vp_sample_new(TRUE);
    baseline->threads.at[0].tid = 555;
    g_autoptr(VpFilter) carried = vp_filter_for_baseline(filter, profile, baseline);
    g_autoptr(VpSelection) before = vp_selection_new(baseline, carried);
    g_assert_cmpuint(before->total.samples, ==, 700);
}

static void track_count(GListModel *model, guint position, guint removed, guint added, guint *count)
{
    g_assert_cmpuint(position + removed, ==, *count);
    *count += added - removed;
    g_assert_cmpuint(g_list_model_get_n_items(model), ==, *count);
}

static void test_rows_come_in_steps(void)
{
    g_autoptr(VpRowModel) model = g_object_new(VP_TYPE_ROW_MODEL, NULL);
    guint count = 0;
    g_signal_connect(model, "items-changed", G_CALLBACK(track_count), &count);
    vp_row_model_set_count(model, 4000);
    g_assert_true(count > 0 && count < 50);
    while (g_main_context_iteration(NULL, FALSE))
        continue;
    g_assert_cmpuint(count, ==, 4000);
    vp_row_model_set_count(model, 3);
    g_assert_cmpuint(count, ==, 3);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/rows/search-and-sort", test_search_and_sort);
    g_test_add_func("/rows/graph-and-tables-agree", test_graph_and_tables_agree);
    g_test_add_func("/rows/namesakes", test_namesakes);
    g_test_add_func("/rows/neighbours", test_neighbours);
    g_test_add_func("/rows/folding", test_folding);
    g_test_add_func("/rows/any-folding-shows-the-whole-tree",
                    test_any_folding_shows_the_whole_tree);
    g_test_add_func("/rows/search-in-tree", test_search_in_tree);
    g_test_add_func("/rows/changes", test_changes);
    g_test_add_func("/rows/units", test_units);
    g_test_add_func("/rows/come-in-steps", test_rows_come_in_steps);
    g_test_add_func("/listing/source", test_source_listing);
    g_test_add_func("/listing/problems", test_source_problems);
    g_test_add_func("/filter/parts", test_filter_parts);
    g_test_add_func("/filter/baseline", test_baseline_filter);
    g_test_add_func("/view-data/unsampled", test_unsampled);
    return g_test_run();
}
