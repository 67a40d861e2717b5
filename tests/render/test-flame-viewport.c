#include "vp-fixture.h"
#include "vp-flame-viewport.h"
#include "vp-test.h"

#define WIDTH 1000
#define HEIGHT 300

static const VpFixtureStack stacks[] = {
    {"t;main;left;narrow", 10}, {"t;main;left;wide", 30}, {"t;main;right", 60}, {0}};

/* Takes the flame. */
static void show(VpFlameViewport *viewport, VpFlame *flame)
{
    vp_flame_viewport_set_flame(viewport, flame);
    vp_flame_unref(flame);
}

static VpFlameViewport *open_viewport(VpFlame *flame)
{
    VpFlameViewport *viewport = vp_flame_viewport_new();
    vp_flame_viewport_resize(viewport, WIDTH, HEIGHT, VP_DEFAULT_FONT_SIZE);
    show(viewport, flame);
    return viewport;
}

static const char *name_of(const VpFlameViewport *viewport, guint32 node)
{
    return node == VP_NONE ? NULL : vp_call_tree_node_name(viewport->flame->tree, node);
}

static void zoom_to(VpFlameViewport *viewport, const char *name)
{
    vp_flame_viewport_zoom_to(viewport, vp_fixture_node(viewport->flame, name));
}

static gboolean can_point_at(const VpFlameViewport *viewport, guint32 node)
{
    VpRect rect;
    return vp_flame_viewport_locate(viewport, node, &rect) &&
           vp_flame_viewport_pick(viewport, rect.x + rect.width / 2, rect.y + rect.height / 2) ==
               node;
}

static void test_history(void)
{
    g_autoptr(VpFlameViewport) viewport = open_viewport(vp_fixture_flame(stacks, 0));
    zoom_to(viewport, "left");
    zoom_to(viewport, "wide");
    zoom_to(viewport, "wide");
    g_assert_cmpfloat_with_epsilon(viewport->span.from, 0.1, 1e-9);
    g_assert_cmpfloat_with_epsilon(viewport->span.to, 0.4, 1e-9);
    vp_flame_viewport_go_back(viewport);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "left");
    vp_flame_viewport_go_forward(viewport);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "wide");
    vp_flame_viewport_reset(viewport);
    g_assert_false(vp_flame_viewport_is_zoomed(viewport));
    vp_flame_viewport_go_back(viewport);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "wide");
    zoom_to(viewport, "right");
    g_assert_cmpuint(viewport->forward->len, ==, 0);
}

static void test_wheel_keeps_the_pointer_on_its_frame(void)
{
    g_autoptr(VpFlameViewport) viewport = open_viewport(vp_fixture_flame(stacks, 0));
    for (int i = 0; i < 8; i++) {
        vp_flame_viewport_zoom_by(viewport, 1.3, 250);
        g_assert_cmpfloat_with_epsilon(vp_span_at(viewport->span, 0.25), 0.25, 1e-9);
    }
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "wide");
    vp_flame_viewport_pan(viewport, 1e6);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "right");
    vp_flame_viewport_go_back(viewport);
    g_assert_false(vp_flame_viewport_is_zoomed(viewport));
}

static void test_zoom_and_selection_outlast_the_tree(void)
{
    g_autoptr(VpFlameViewport) viewport = open_viewport(vp_fixture_flame(stacks, 0));
    zoom_to(viewport, "left");
    zoom_to(viewport, "wide");
    vp_flame_viewport_select(viewport, viewport->zoom);

    show(viewport, vp_fixture_flame(VP_STACKS({"t;early", 50}, {"t;main;left;wide", 50}), 0));
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "wide");
    g_assert_cmpstr(name_of(viewport, viewport->selected), ==, "wide");
    g_assert_cmpfloat(viewport->span.from, ==, 0.5);
    vp_flame_viewport_go_back(viewport);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "left");

    show(viewport, vp_fixture_flame(VP_STACKS({"t;main;right", 5}), 0));
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "main");
    g_assert_cmpuint(viewport->selected, ==, VP_NONE);

    show(viewport, vp_fixture_flame(stacks, VP_CALL_TREE_INVERTED));
    g_assert_false(vp_flame_viewport_is_zoomed(viewport));
    g_assert_cmpuint(vp_flame_viewport_pick(viewport, 1, 1), ==, 0);
}

static void test_opens_on_the_root_and_the_plateaus(void)
{
    for (int depth = 1; depth < 200; depth += 7) {
        g_autoptr(GString) trunk = g_string_new("t");
        for (int i = 0; i < depth; i++)
            g_string_append(trunk, ";call");
        g_autofree char *hot = g_strconcat(trunk->str, ";hot", NULL);
        g_autofree char *spire = g_strconcat(trunk->str, ";", trunk->str, NULL);
        g_autoptr(VpFlameViewport) viewport =
            open_viewport(vp_fixture_flame(VP_STACKS({hot, 90}, {spire, 2}, {"t;idle", 8}), 0));
        g_assert_true(can_point_at(viewport, 0));
        g_assert_true(can_point_at(viewport, vp_fixture_node(viewport->flame, "hot")));
    }
}

static void test_keys(void)
{
    static const struct {
        VpFlameStep step;
        const char *name;
    } walk[] = {
        {VP_STEP_OUTWARD, "main"}, {VP_STEP_OUTWARD, "right"}, {VP_STEP_RIGHT, "right"},
        {VP_STEP_LEFT, "left"},    {VP_STEP_OUTWARD, "wide"},  {VP_STEP_OUTWARD, "wide"},
        {VP_STEP_LEFT, "narrow"},  {VP_STEP_ROOTWARD, "left"},
    };
    g_autoptr(VpFlameViewport) viewport = open_viewport(vp_fixture_flame(stacks, 0));
    for (size_t i = 0; i < G_N_ELEMENTS(walk); i++) {
        vp_flame_viewport_step(viewport, walk[i].step);
        g_assert_cmpstr(name_of(viewport, viewport->selected), ==, walk[i].name);
    }
}

static void act_at_random(VpFlameViewport *viewport, GRand *rand)
{
    double x = g_rand_double_range(rand, 0, WIDTH);
    guint32 picked = vp_flame_viewport_pick(viewport, x, g_rand_double_range(rand, 0, HEIGHT));
    int action = g_rand_int_range(rand, 0, 80);
    if (action == 0)
        show(viewport, vp_fixture_random_flame(rand, g_rand_int_range(rand, 0, 2)));
    else if (action == 1)
        show(viewport, vp_fixture_flame(VP_STACKS({"t;f0", 0}), 0));
    else if (action < 20 && picked != VP_NONE)
        vp_flame_viewport_zoom_to(viewport, picked);
    else if (action < 35)
        vp_flame_viewport_zoom_by(viewport, g_rand_double_range(rand, 0.05, 4), x);
    else if (action < 45)
        vp_flame_viewport_pan(viewport, x - WIDTH / 2.0);
    else if (action < 50)
        vp_flame_viewport_scroll_to(viewport, x - 100);
    else if (action < 58)
        vp_flame_viewport_go_back(viewport);
    else if (action < 62)
        vp_flame_viewport_go_forward(viewport);
    else
        vp_flame_viewport_step(viewport, action % 4);
}

static void test_random_use(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpFlameViewport) viewport = open_viewport(vp_fixture_random_flame(rand, 0));
    for (int i = 0; i < 3000; i++) {
        act_at_random(viewport, rand);
        VpSpan zoom = vp_flame_node_span(viewport->flame, viewport->zoom);
        g_assert_cmpfloat(viewport->span.from, <, viewport->span.to);
        g_assert_cmpfloat(viewport->span.from, >=, zoom.from - 1e-5);
        g_assert_cmpfloat(viewport->span.to, <=, zoom.to + 1e-5);
        g_assert_cmpfloat(viewport->rows.scroll, >=, 0);
        g_assert_cmpfloat(viewport->rows.scroll, <=, vp_flame_viewport_most_scroll(viewport));
        g_assert_true(vp_flame_is_empty(viewport->flame) || can_point_at(viewport, 0));
    }
}

static void show_enough(VpFlameViewport *viewport, const VpSelection *selection)
{
    VpCallTreeDetail detail = vp_flame_viewport_detail(viewport);
    detail.nodes = 0;
    g_autoptr(VpCallTree) tree = vp_call_tree_new_partial(selection, 0, &detail);
    show(viewport, vp_flame_new(tree, NULL));
    g_assert_false(vp_flame_viewport_lacks_detail(viewport));
}

static void test_zooming_asks_for_what_was_left_out(void)
{
    g_autoptr(VpSelection) selection =
        vp_fixture_selection(VP_STACKS({"t;main;busy", 20000}, {"t;main;rare;callee", 1}));
    g_autoptr(VpFlameViewport) viewport = vp_flame_viewport_new();
    vp_flame_viewport_resize(viewport, WIDTH, HEIGHT, VP_DEFAULT_FONT_SIZE);
    show_enough(viewport, selection);
    g_assert_cmpuint(vp_flame_layout_rows(viewport->boxes), ==, 3);

    zoom_to(viewport, "rare");
    g_assert_cmpuint(vp_flame_layout_rows(viewport->boxes), ==, 3);
    g_assert_true(vp_flame_viewport_lacks_detail(viewport));
    show_enough(viewport, selection);
    g_assert_cmpstr(name_of(viewport, viewport->zoom), ==, "rare");
    g_assert_true(can_point_at(viewport, vp_fixture_node(viewport->flame, "callee")));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/flame-viewport/history", test_history);
    g_test_add_func("/flame-viewport/wheel", test_wheel_keeps_the_pointer_on_its_frame);
    g_test_add_func("/flame-viewport/new-tree", test_zoom_and_selection_outlast_the_tree);
    g_test_add_func("/flame-viewport/opening", test_opens_on_the_root_and_the_plateaus);
    g_test_add_func("/flame-viewport/detail", test_zooming_asks_for_what_was_left_out);
    g_test_add_func("/flame-viewport/keys", test_keys);
    g_test_add_func("/flame-viewport/random-use", test_random_use);
    return g_test_run();
}
