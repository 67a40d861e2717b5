#include "vp-fixture.h"
#include "vp-state-paint.h"
#include "vp-test.h"

#include <math.h>

static VpColor binary_color(const VpTheme *theme, const char *name, enum vp_binary_kind kind)
{
    return vp_palette_binary(theme, &(VpBinary){.name = name, .kind = kind});
}

static void test_text_is_legible(gconstpointer dark)
{
    const VpTheme *theme = vp_theme_get(GPOINTER_TO_INT(dark));
    vp_fixture_check_legible(theme->text, theme->match);
    vp_fixture_check_legible(theme->dim_text, theme->background);
    vp_fixture_check_legible(theme->alert, theme->background);
    for (VpShade shade = 0; shade < VP_SHADE_COUNT; shade++)
        vp_fixture_check_legible(vp_palette_ink(vp_shade_color(theme, shade)),
                                 vp_shade_color(theme, shade));
    vp_fixture_check_legible(theme->text, binary_color(theme, "libc.so.6", VP_BINARY_FILE));
    vp_fixture_check_legible(theme->text, binary_color(theme, "libc++.so.1", VP_BINARY_FILE));
    for (int i = 0; i <= 200; i++) {
        g_autofree char *name = g_strdup_printf(i % 2 ? "lib%dx.so" : "program%d", i);
        VpColor fill = binary_color(theme, name, i % 5);
        vp_fixture_check_legible(theme->text, fill);
        vp_fixture_check_legible(theme->text, vp_palette_vary(theme, fill, name));
        vp_fixture_check_legible(theme->text, vp_palette_name(theme, name));
        vp_fixture_check_legible(theme->text, vp_palette_heat(theme, i / 200.0));
        vp_fixture_check_legible(theme->text, vp_palette_change(theme, i / 100.0 - 1));
    }
}

/* Without red or green cones, the two channels fuse into one, in some proportion. Colours must
 * differ by a seventh of the scale in what remains, whatever the proportion. */
static void check_distinct(VpColor first, VpColor second)
{
    VpLinear a = vp_fixture_linear(first);
    VpLinear b = vp_fixture_linear(second);
    for (int tenths = 1; tenths <= 4; tenths++) {
        double red = tenths / 10.0;
        double yellow = sqrt(red * a.r + (1 - red) * a.g) - sqrt(red * b.r + (1 - red) * b.g);
        if (hypot(yellow, sqrt(a.b) - sqrt(b.b)) < 1.0 / 7)
            g_error("#%06x may look like #%06x", first, second);
    }
}

static void test_meaning_needs_no_red_or_green(gconstpointer dark)
{
    const VpTheme *theme = vp_theme_get(GPOINTER_TO_INT(dark));
    check_distinct(vp_palette_space(theme, TRUE), vp_palette_space(theme, FALSE));
    check_distinct(vp_palette_change(theme, 1), vp_palette_change(theme, -1));
    check_distinct(vp_palette_change(theme, 0.3), vp_palette_change(theme, -0.3));
    check_distinct(vp_palette_heat(theme, 0), vp_palette_heat(theme, 0.2));
    check_distinct(vp_palette_series(theme, 0), theme->alert);
    check_distinct(vp_shade_color(theme, VP_SHADE_READY), theme->alert);
    for (VpShade i = 1; i < VP_SHADE_COUNT; i++)
        for (VpShade j = 0; j < i; j++)
            check_distinct(vp_shade_color(theme, j), vp_shade_color(theme, i));
    for (guint i = 1; i < VP_PALETTE_SERIES; i++)
        for (guint j = 0; j < i; j++)
            check_distinct(vp_palette_series(theme, j), vp_palette_series(theme, i));
}

static void test_a_library_keeps_its_color_across_versions(void)
{
    const VpTheme *theme = vp_theme_get(FALSE);
    static const char *const pairs[][2] = {
        {"libc-2.22.so", "libc.so.6"},
        {"libm-2.22.so", "libm.so.6"},
        {"libopencv_core.so.3.4", "libopencv_core.so.406"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        VpColor color = binary_color(theme, pairs[i][0], VP_BINARY_FILE);
        g_assert_cmphex(color, ==, binary_color(theme, pairs[i][1], VP_BINARY_FILE));
        g_assert_cmphex(color, !=, binary_color(theme, "vic-engine", VP_BINARY_FILE));
        g_assert_cmphex(color, !=, binary_color(theme, "[kernel]", VP_BINARY_KERNEL));
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_data_func("/palette/legible/light", GINT_TO_POINTER(FALSE), test_text_is_legible);
    g_test_add_data_func("/palette/legible/dark", GINT_TO_POINTER(TRUE), test_text_is_legible);
    g_test_add_data_func("/palette/color-blind/light", GINT_TO_POINTER(FALSE),
                         test_meaning_needs_no_red_or_green);
    g_test_add_data_func("/palette/color-blind/dark", GINT_TO_POINTER(TRUE),
                         test_meaning_needs_no_red_or_green);
    g_test_add_func("/palette/versions", test_a_library_keeps_its_color_across_versions);
    return g_test_run();
}
