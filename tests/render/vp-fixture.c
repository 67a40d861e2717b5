#include "vp-fixture.h"

#include <math.h>
#include <string.h>

VpProfile *vp_fixture_new(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cpu-clock", .unit = VP_UNIT_NANOSECONDS});
    return profile;
}

guint32 vp_fixture_thread(VpProfile *profile, const char *name)
{
    for (guint32 i = 0; i < profile->threads.len; i++)
        if (g_str_equal(profile->threads.at[i].name, name))
            return i;
    return vp_profile_add_thread(profile,
                                 &(VpThread){100, 100 + profile->threads.len, name, "robot"});
}

static guint32 add_frame(VpProfile *profile, guint32 stack, char *name)
{
    if (g_str_equal(name, "?"))
        return vp_profile_unfinished_root(profile);
    gboolean kernel = g_str_has_suffix(name, "_[k]");
    gboolean inlined = g_str_has_suffix(name, "_[i]");
    if (kernel || inlined)
        name[strlen(name) - strlen("_[k]")] = '\0';
    guint32 binary = kernel ? vp_profile_binary_for_path(profile, "[kernel]", VP_BINARY_KERNEL)
                            : vp_profile_binary_for_path(profile, "/bin/robot", VP_BINARY_FILE);
    VpFrame frame = {vp_profile_add_function(profile, &(VpFunction){name, .binary = binary}),
                     inlined ? VP_FRAME_INLINED : 0};
    return vp_profile_add_stack(profile, stack, vp_profile_add_frame(profile, &frame));
}

void vp_fixture_add(VpProfile *profile, const char *path, guint count)
{
    g_auto(GStrv) names = g_strsplit_set(path, ";", -1);
    VpSample sample = {.period = VP_FIXTURE_PERIOD_NS,
                       .count = 1,
                       .thread = vp_fixture_thread(profile, names[0]),
                       .stack = VP_NONE};
    for (char **name = names + 1; *name; name++)
        sample.stack = add_frame(profile, sample.stack, *name);
    for (guint i = 0; i < count; i++) {
        sample.time_ns = VP_FIXTURE_START_NS + (guint64)profile->samples.len * VP_FIXTURE_PERIOD_NS;
        vp_profile_add_sample(profile, &sample);
    }
}

VpSelection *vp_fixture_finish(VpProfile *profile)
{
    vp_profile_finish(profile);
    VpSelection *selection = vp_selection_new(profile, NULL);
    vp_profile_unref(profile);
    return selection;
}

VpSelection *vp_fixture_selection(const VpFixtureStack *stacks)
{
    VpProfile *profile = vp_fixture_new();
    for (; stacks->path; stacks++)
        vp_fixture_add(profile, stacks->path, stacks->count);
    return vp_fixture_finish(profile);
}

static VpFlame *flame_of(VpSelection *selection, VpCallTreeFlags flags)
{
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, flags);
    vp_selection_unref(selection);
    return vp_flame_new(tree, NULL);
}

VpFlame *vp_fixture_flame(const VpFixtureStack *stacks, VpCallTreeFlags flags)
{
    return flame_of(vp_fixture_selection(stacks), flags);
}

VpFlame *vp_fixture_random_flame(GRand *rand, VpCallTreeFlags flags)
{
    VpProfile *profile = vp_fixture_new();
    for (int stacks = g_rand_int_range(rand, 1, 300); stacks > 0; stacks--) {
        g_autoptr(GString) path = g_string_new(g_rand_boolean(rand) ? "one" : "two");
        for (int depth = g_rand_int_range(rand, 1, 30); depth > 0; depth--)
            g_string_append_printf(path, ";f%d",
                                   g_rand_int_range(rand, 0, g_rand_int_range(rand, 1, 13)));
        vp_fixture_add(profile, path->str, g_rand_int_range(rand, 0, 20) ? 1 : 200);
    }
    return flame_of(vp_fixture_finish(profile), flags);
}

guint32 vp_fixture_node(const VpFlame *flame, const char *name)
{
    for (guint32 node = 0; node < flame->tree->node_count; node++)
        if (g_str_equal(vp_call_tree_node_name(flame->tree, node), name))
            return node;
    g_error("no frame is called %s", name);
}

static void free_painter(gpointer painter)
{
    cairo_destroy(((VpPainter *)painter)->cr);
    vp_painter_free(painter);
}

VpPainter *vp_fixture_painter(int width, int height)
{
    VpPainter *painter = vp_painter_new("sans-serif", VP_DEFAULT_FONT_SIZE);
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    painter->cr = cairo_create(image);
    painter->theme = vp_theme_get(FALSE);
    cairo_surface_destroy(image);
    vp_painter_fill(painter, (VpRect){0, 0, width, height}, painter->theme->background);
    g_test_queue_destroy(free_painter, painter);
    return painter;
}

VpColor vp_fixture_image_pixel(cairo_surface_t *image, double x, double y)
{
    cairo_surface_flush(image);
    const guint8 *row =
        cairo_image_surface_get_data(image) + (int)y * cairo_image_surface_get_stride(image);
    return ((const guint32 *)row)[(int)x] & 0xffffff;
}

VpColor vp_fixture_pixel(const VpPainter *painter, double x, double y)
{
    g_assert_cmpint(cairo_status(painter->cr), ==, CAIRO_STATUS_SUCCESS);
    return vp_fixture_image_pixel(cairo_get_target(painter->cr), x, y);
}

static double linear(guint channel)
{
    double value = (channel & 0xff) / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

VpLinear vp_fixture_linear(VpColor color)
{
    return (VpLinear){linear(color >> 16), linear(color >> 8), linear(color)};
}

static double luminance(VpColor color)
{
    VpLinear c = vp_fixture_linear(color);
    return 0.2126 * c.r + 0.7152 * c.g + 0.0722 * c.b;
}

void vp_fixture_check_legible(VpColor text, VpColor fill)
{
    double a = luminance(text) + 0.05;
    double b = luminance(fill) + 0.05;
    if (MAX(a, b) / MIN(a, b) < 4.5)
        g_error("#%06x is not legible on #%06x", text, fill);
}
