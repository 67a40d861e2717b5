#include "vp-fixture.h"
#include "vp-flame-paint.h"
#include "vp-test.h"

#define EPSILON 1e-6

static const VpSpan whole = {0, 1};

static char *describe_layout(const VpFlame *flame, VpSpan span, double width)
{
    g_autoptr(GArray) boxes = vp_flame_layout(flame, span, width);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(boxes, VpFlameBox, i);
        g_string_append_printf(text, "%s%s:%u:%.0f+%.0f", i ? " " : "",
                               box->crowd ? "crowd" : vp_flame_node_label(flame, box->node),
                               box->depth, box->x, box->width);
    }
    return g_string_free(text, FALSE);
}

static void test_known_layout(void)
{
    g_autoptr(VpFlame) flame =
        vp_fixture_flame(VP_STACKS({"t;main;z()", 50}, {"t;main;a();b", 20}, {"t;main", 30}), 0);
    g_autofree char *all = describe_layout(flame, whole, 100);
    g_assert_cmpstr(all, ==, "all:0:0+100 main:1:0+100 a:2:0+20 z:2:20+50 b:3:0+20");
    g_autofree char *part = describe_layout(flame, (VpSpan){0.1, 0.3}, 100);
    g_assert_cmpstr(part, ==, "all:0:0+100 main:1:0+100 a:2:0+50 z:2:50+50 b:3:0+50");
}

static void test_narrow_frames_crowd_until_zoomed(void)
{
    g_autoptr(VpFlame) flame = vp_fixture_flame(
        VP_STACKS({"t;a;x", 4}, {"t;b", 4}, {"t;c", 4}, {"t;d", 8}, {"t;wide", 980}), 0);
    g_autofree char *far = describe_layout(flame, whole, 100);
    g_assert_cmpstr(far, ==, "all:0:0+100 crowd:1:0+2 wide:1:2+98");
    g_autofree char *near = describe_layout(flame, (VpSpan){0, 0.008}, 100);
    g_assert_cmpstr(near, ==, "all:0:0+100 a:1:0+50 b:1:50+50 x:2:0+50");
}

static void check_layout(const VpFlame *flame, VpSpan span, double width)
{
    const VpCallNode *nodes = flame->tree->nodes;
    g_autoptr(GArray) boxes = vp_flame_layout(flame, span, width);
    guint frames = 0;
    for (guint i = 0; i < boxes->len; i++) {
        const VpFlameBox *box = &g_array_index(boxes, VpFlameBox, i);
        g_assert_cmpfloat(box->x, >=, 0);
        g_assert_cmpfloat(box->x + box->width, <=, width + EPSILON);
        if (i && box->depth == box[-1].depth)
            g_assert_cmpfloat(box->x, >=, box[-1].x + box[-1].width - EPSILON);
        if (box->crowd)
            continue;
        frames++;
        double middle = box->x + box->width / 2;
        g_assert_cmpuint(vp_flame_layout_pick(flame, span, width, middle, box->depth), ==,
                         box->node);
        if (box->depth)
            g_assert_cmpuint(vp_flame_layout_pick(flame, span, width, middle, box->depth - 1), ==,
                             nodes[box->node].parent);
        if (box->x > 0 && box->x + box->width < width - EPSILON)
            g_assert_cmpfloat_with_epsilon(box->width / width * vp_span_length(span),
                                           vp_cost_share(nodes[box->node].total, nodes[0].total),
                                           EPSILON);
    }
    guint wide_enough = 0;
    for (guint32 node = 0; node < flame->tree->node_count; node++)
        wide_enough += vp_flame_layout_box(flame, node, span, width).width >= VP_FLAME_NARROWEST;
    g_assert_cmpuint(frames, ==, wide_enough);
}

static void test_random_layouts(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 24; round++) {
        g_autoptr(VpFlame) flame = vp_fixture_random_flame(rand, round % 4);
        double from = g_rand_double_range(rand, 0, 0.9);
        check_layout(flame, whole, g_rand_int_range(rand, 50, 2000));
        check_layout(flame, (VpSpan){from, from + g_rand_double_range(rand, 1e-4, 0.1)}, 800);
    }
}

static void test_very_deep_stack(void)
{
    g_autoptr(GString) path = g_string_new("t");
    for (int i = 0; i < 100000; i++)
        g_string_append(path, ";again");
    g_autoptr(VpFlame) flame = vp_fixture_flame(VP_STACKS({path->str, 1}), 0);
    g_autoptr(GArray) boxes = vp_flame_layout(flame, whole, 100);
    g_assert_cmpuint(vp_flame_layout_rows(boxes), ==, 100001);
}

static double matched_share(const VpFlame *flame, const char *pattern)
{
    g_autoptr(VpFlameSearch) search = vp_flame_search_new(flame, pattern);
    return search ? search->share : -1;
}

static void test_search(void)
{
    g_autoptr(VpFlame) flame = vp_fixture_flame(
        VP_STACKS({"t;Walk(int);Walk(int)", 2}, {"t;walker", 1}, {"t;V<int>::operator[](int)", 5}),
        0);
    g_assert_cmpfloat(matched_share(flame, ""), ==, -1);
    g_assert_cmpfloat(matched_share(flame, "walk"), ==, 0.375);
    g_assert_cmpfloat(matched_share(flame, "Walk"), ==, 0.25);
    g_assert_cmpfloat(matched_share(flame, "^Walk$|er$"), ==, 0.375);
    g_assert_cmpfloat(matched_share(flame, "operator["), ==, 0.625);
    g_assert_cmpfloat(matched_share(flame, "^all$"), ==, 0);
}

static void test_search_sees_beyond_a_partial_tree(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint hidden_matches = 0;
    for (int round = 0; round < 40; round++) {
        g_autoptr(VpFlame) full = vp_fixture_random_flame(rand, round % 4);
        g_autoptr(VpCallTree) tree =
            vp_call_tree_new_partial(full->tree->selection, round % 4, &(VpCallTreeDetail){0, 8});
        g_autoptr(VpFlame) part = vp_flame_new(tree, NULL);
        g_autoptr(VpFlameSearch) in_full = vp_flame_search_new(full, "^f[79]$");
        g_autoptr(VpFlameSearch) in_part = vp_flame_search_new(part, "^f[79]$");
        g_assert_cmpfloat(in_part->share, ==, in_full->share);
        for (guint32 node = 0; node < tree->node_count; node++) {
            g_assert_cmpuint(in_part->nodes[node], ==,
                             in_full->nodes[vp_call_tree_match(full->tree, tree, node)]);
            hidden_matches +=
                tree->nodes[node].first_child == VP_NONE && in_part->nodes[node] & VP_MATCH_BEYOND;
        }
    }
    g_assert_cmpuint(hidden_matches, >, 0);
}

static void test_search_counts_each_sample_once(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 12; round++) {
        g_autoptr(VpFlame) flame = vp_fixture_random_flame(rand, round % 4);
        const VpProfile *profile = flame->tree->selection->profile;
        guint matches = 0;
        for (guint32 i = 0; i < profile->samples.len; i++) {
            gboolean found = FALSE;
            for (guint32 s = profile->samples.at[i].stack; s != VP_NONE;
                 s = profile->stacks.at[s].parent)
                found |= g_strv_contains((const char *[]){"f7", "f9", NULL},
                                         vp_profile_stack_function(profile, s)->name);
            matches += found;
        }
        g_assert_cmpfloat_with_epsilon(matched_share(flame, "f[79]"),
                                       (double)matches / profile->samples.len, EPSILON);
    }
}

static void test_card_and_legend(void)
{
    g_autoptr(VpFlame) flame = vp_fixture_flame(
        VP_STACKS({"t;?;A::f(int)_[i]", 10}, {"t;?;A::f(int)_[i];read_[k]", 30}), 0);
    g_autoptr(VpCard) card = vp_flame_node_card(flame, vp_fixture_node(flame, "A::f(int)"));
    g_autofree char *text = vp_card_to_text(card);
    g_assert_cmpstr(text, ==,
                    "A::f(int), robot · inlined, Total 100%, 40 samples · 40.0 ms, "
                    "Self 25.0%, 10 samples · 10.0 ms");

    static const char *const labels[] = {"[kernel]", "robot", "inlined", "unfinished stack"};
    g_autoptr(GArray) legend = vp_flame_legend(flame, VP_COLORS_BINARY, vp_theme_get(FALSE));
    g_assert_cmpuint(legend->len, ==, G_N_ELEMENTS(labels));
    for (guint i = 0; i < legend->len; i++)
        g_assert_cmpstr(g_array_index(legend, VpLegendEntry, i).label, ==, labels[i]);
}

static void test_only_changes_beyond_noise_are_colored(void)
{
    g_autoptr(VpSelection) before = vp_fixture_selection(VP_STACKS(
        {"t;grows", 1000}, {"t;shrinks", 2000}, {"t;same", 3000}, {"t;also", 3000}, {"t;rare", 2}));
    g_autoptr(VpSelection) after = vp_fixture_selection(VP_STACKS(
        {"t;grows", 2000}, {"t;shrinks", 1000}, {"t;same", 2998}, {"t;also", 3000}, {"t;rare", 4}));
    g_autoptr(VpCallTree) tree = vp_call_tree_new(after, 0);
    g_autoptr(VpDiff) diff = vp_diff_new_pending(before, after);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, diff);
    const VpTheme *theme = vp_theme_get(FALSE);
    static const struct {
        const char *name;
        double change;
    } cases[] = {{"grows", 1}, {"shrinks", -1}, {"same", 0}, {"rare", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmphex(vp_flame_node_color(flame, vp_fixture_node(flame, cases[i].name),
                                            VP_COLORS_BINARY, theme),
                        ==, vp_palette_change(theme, cases[i].change));
    g_autofree char *change = vp_flame_node_change(flame, vp_fixture_node(flame, "shrinks"));
    g_assert_cmpstr(change, ==, "−50.0%");
}

static void test_paint_marks_matches_in_a_crowd_too(void)
{
    g_autoptr(VpFlame) flame = vp_fixture_flame(
        VP_STACKS({"t;a;hit", 2}, {"t;b", 2}, {"t;c", 2}, {"t;hit", 494}, {"t;miss", 500}), 0);
    g_autoptr(GArray) boxes = vp_flame_layout(flame, whole, 400);
    g_autoptr(VpFlameSearch) search = vp_flame_search_new(flame, "hit");
    VpPainter *painter = vp_fixture_painter(400, 60);
    const VpTheme *theme = painter->theme;
    vp_flame_paint(
        &(VpFlameScene){flame, boxes, {400, 60, 20}, .search = search, .marked_function = VP_NONE},
        painter);
    g_assert_cmphex(vp_fixture_pixel(painter, 0, 30), ==,
                    vp_color_mix(theme->match, theme->background, 0.5));
    g_assert_cmphex(vp_fixture_pixel(painter, 190, 30), ==, theme->match);
    g_assert_cmphex(vp_fixture_pixel(painter, 390, 30), !=, theme->match);
    g_assert_cmphex(vp_fixture_pixel(painter, 390, 30), !=, theme->background);
    g_assert_cmphex(vp_fixture_pixel(painter, 390, 10), ==, theme->background);
}

static void test_labels_stay_in_their_room(void)
{
    static const char name[] = "Anki::Vector::VisionSystem::DetectMarkers";
    VpPainter *painter = vp_fixture_painter(400, 20);
    double last_part = vp_painter_measure(painter, "DetectMarkers", 0);
    g_assert_cmpfloat_with_epsilon(
        vp_painter_label(painter, name, (VpRect){0, 0, last_part + 5, 20}, VP_LABEL_SCOPED, 0),
        last_part, 1.5);
    for (int room = 0; room < 300; room += 7) {
        painter = vp_fixture_painter(400, 20);
        g_assert_cmpfloat(
            vp_painter_label(painter, name, (VpRect){0, 0, room, 20}, VP_LABEL_SCOPED, 0), <=,
            room);
        for (int x = room + 1; x < room + 20; x++)
            for (int y = 0; y < 20; y++)
                g_assert_cmphex(vp_fixture_pixel(painter, x, y), ==, painter->theme->background);
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/flame/known-layout", test_known_layout);
    g_test_add_func("/flame/crowds", test_narrow_frames_crowd_until_zoomed);
    g_test_add_func("/flame/random-layouts", test_random_layouts);
    g_test_add_func("/flame/very-deep-stack", test_very_deep_stack);
    g_test_add_func("/flame/search", test_search);
    g_test_add_func("/flame/search-beyond-a-partial-tree", test_search_sees_beyond_a_partial_tree);
    g_test_add_func("/flame/search-counts-once", test_search_counts_each_sample_once);
    g_test_add_func("/flame/card-and-legend", test_card_and_legend);
    g_test_add_func("/flame/differential", test_only_changes_beyond_noise_are_colored);
    g_test_add_func("/flame/paint-matches", test_paint_marks_matches_in_a_crowd_too);
    g_test_add_func("/flame/labels", test_labels_stay_in_their_room);
    return g_test_run();
}
