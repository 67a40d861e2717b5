/* The picture exports, as xmllint, poppler, cairo's PNG reader and Chromium read them. */
#include "vp-fixture.h"
#include "vp-flame-style.h"
#include "vp-picture.h"
#include "vp-test.h"

typedef void (*Exporter)(const VpSelection *, const VpPictureOptions *, VpWriter *);

static const Exporter exporters[] = {vp_svg_export, vp_html_export, vp_png_export, vp_pdf_export};

#define ODD_NAME "]]></script><b a='1' c=\"2\">&amp \\ <!--\n\x01\xff"
#define ODD_NAME_SHOWN "]]></script><b a='1' c=\"2\">&amp \\ <!--␊␁\uFFFD"

/* tests/js/pictures.mjs knows these figures too. */
static const VpFixtureStack stacks[] = {
    {"engine;main;Vision::Detect(Image const&);Vision::Blur<3>(int)_[i]", 3000},
    {"engine;main;Vision::Detect(Image const&)", 1000},
    {"engine;main;Plan();Plan();read_[k]", 2499},
    {"engine;main;Plan();tiny", 1},
    {"audio;?;mix", 2000},
    {ODD_NAME ";" ODD_NAME, 1500},
    {0},
};

static gboolean draw(Exporter export, const VpSelection *selection, const VpPictureOptions *options,
                     GOutputStream *stream, GCancellable *cancellable, GError **error)
{
    g_auto(VpWriter) writer = vp_writer_make(stream, NULL, cancellable);
    export(selection, options, &writer);
    return vp_writer_finish(&writer, error);
}

static const char *export_to(const char *name, Exporter export, const VpSelection *selection,
                             const VpPictureOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOutputStream) stream = g_memory_output_stream_new_resizable();
    g_assert_true(draw(export, selection, options, stream, NULL, &error));
    g_assert_no_error(error);
    const char *path = vp_test_path(name);
    GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM(stream);
    g_assert_true(g_file_set_contents(path, g_memory_output_stream_get_data(memory),
                                      g_memory_output_stream_get_data_size(memory), NULL));
    return path;
}

static void check_xpath(const char *path, const char *expression, const char *expected)
{
    g_autofree char *value = vp_test_output("xmllint", "--nonet", "--xpath", expression, path);
    g_assert_cmpstr(g_strchomp(value), ==, expected);
}

#define FRAME(name) "//*[@class='frame'][starts-with(*[1], '" name "')]"

static void test_svg_without_its_script(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_selection(stacks);
    const char *path = export_to("a.svg", vp_svg_export, selection,
                                 &(VpPictureOptions){.width = 1032, .title = ODD_NAME});
    check_xpath(path, "string(//*[@class='heading'])", ODD_NAME_SHOWN);
    check_xpath(path, "string(" FRAME("]]") "/*[1])", ODD_NAME_SHOWN " (1,500 samples, 15.0%)");
    check_xpath(path, "string(" FRAME("Vision::Detect") "/*[2]/@width)", "399");
    check_xpath(path, "string(" FRAME("Vision::Detect") "/*[3])", "Vision::Detect");
}

static void test_zoom_is_found_by_name(void)
{
    g_autoptr(VpFlame) other = vp_fixture_flame(VP_STACKS({"t;first", 1}, {"t;main;Plan()", 1}), 0);
    g_autoptr(VpSelection) selection = vp_fixture_selection(stacks);
    VpPictureOptions options = {
        .width = 1032, .zoom_tree = other->tree, .zoom_node = vp_fixture_node(other, "Plan()")};
    const char *path = export_to("a.svg", vp_svg_export, selection, &options);
    check_xpath(path, "string(" FRAME("Plan") "/*[2]/@width)", "999");
    check_xpath(path, "count(" FRAME("Vision") ")", "0");
}

static void test_png(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_selection(VP_STACKS({"t;a", 1}, {"t;b_[k]", 1}));
    g_autoptr(VpCallTree) tree = vp_call_tree_new(selection, 0);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, NULL);
    const VpTheme *theme = vp_theme_get(TRUE);
    cairo_surface_t *image = cairo_image_surface_create_from_png(
        export_to("a.png", vp_png_export, selection,
                  &(VpPictureOptions){.width = 800, .dark = TRUE, .colors = VP_COLORS_SPACE}));
    g_assert_cmpint(cairo_image_surface_get_width(image), ==, 800);
    int row = cairo_image_surface_get_height(image) - 42;
    g_assert_cmphex(vp_fixture_image_pixel(image, 2, row), ==, theme->background);
    g_assert_cmphex(
        vp_fixture_image_pixel(image, 390, row), ==,
        vp_flame_node_color(flame, vp_fixture_node(flame, "a"), VP_COLORS_SPACE, theme));
    g_assert_cmphex(
        vp_fixture_image_pixel(image, 770, row), ==,
        vp_flame_node_color(flame, vp_fixture_node(flame, "b"), VP_COLORS_SPACE, theme));
    cairo_surface_destroy(image);
}

static char *pdf_text(const VpSelection *selection, const VpPictureOptions *options)
{
    g_autoptr(VpTestRun) run = vp_test_run(
        "pdftotext", "-layout", export_to("a.pdf", vp_pdf_export, selection, options), "-");
    g_assert_cmpstr(run->err, ==, "");
    g_assert_cmpint(run->status, ==, 0);
    return g_steal_pointer(&run->out);
}

static void test_pdf(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_selection(stacks);
    g_autofree char *text = pdf_text(selection, &(VpPictureOptions){.search = "plan"});
    vp_assert_contains(text, "10,000 samples of cpu-clock in 10.0 s");
    vp_assert_contains(text, "Vision::Detect");
    vp_assert_contains(text, "[unfinished stack]");
    vp_assert_contains(text, "]]></script>");
    vp_assert_contains(text, "plan matches 25.0%");
}

static VpSelection *deep_selection(int depth)
{
    g_autoptr(GString) path = g_string_new("t");
    for (int i = 0; i < depth; i++)
        g_string_append(path, ";again");
    return vp_fixture_selection(VP_STACKS({path->str, 1}));
}

static void test_a_cut_graph_says_so(void)
{
    g_autoptr(VpSelection) selection = deep_selection(2500);
    g_autofree char *text = pdf_text(selection, NULL);
    vp_assert_contains(text, "Cut at 1000 levels");
    export_to("a.png", vp_png_export, selection, &(VpPictureOptions){.width = 1});
}

static void test_no_samples(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_finish(vp_profile_new());
    g_autofree char *text = pdf_text(selection, NULL);
    vp_assert_contains(text, "No samples");
    check_xpath(export_to("a.svg", vp_svg_export, selection, NULL), "count(//*[. = 'No samples'])",
                "1");
}

static void test_errors_reach_the_caller(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_selection(stacks);
    g_autoptr(GCancellable) cancelled = g_cancellable_new();
    g_cancellable_cancel(cancelled);
    for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++) {
        char room[100];
        g_autoptr(GError) error = NULL;
        g_autoptr(GOutputStream) small = g_memory_output_stream_new(room, sizeof room, NULL, NULL);
        g_assert_false(draw(exporters[i], selection, NULL, small, NULL, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_NO_SPACE);
        g_clear_error(&error);
        g_autoptr(GOutputStream) large = g_memory_output_stream_new_resizable();
        g_assert_false(draw(exporters[i], selection, NULL, large, cancelled, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    }
}

static VpSelection *heap_selection(void)
{
    VpProfile *profile = vp_profile_new();
    VpBlock block = {1,
                     VP_STILL_LIVE,
                     64,
                     3 << 19,
                     vp_profile_add_thread(profile, &(VpThread){1, 1, "engine"}),
                     vp_profile_unknown_stack(profile)};
    vp_profile_add_block(profile, &block);
    return vp_fixture_finish(profile);
}

static void test_in_chromium(void)
{
    g_autoptr(VpSelection) selection = vp_fixture_selection(stacks);
    g_autoptr(VpSelection) nothing = vp_fixture_finish(vp_profile_new());
    g_autoptr(VpDiff) diff = vp_diff_new(selection, selection);
    export_to("graph.svg", vp_svg_export, selection, NULL);
    export_to(
        "options.svg", vp_svg_export, selection,
        &(VpPictureOptions){
            .tree_flags = VP_CALL_TREE_INVERTED, .width = 832, .search = "mix", .diff = diff});
    g_autoptr(VpSelection) deep = deep_selection(150);
    export_to("deep.svg", vp_svg_export, deep, NULL);
    g_autoptr(VpSelection) heap = heap_selection();
    export_to("heap.html", vp_html_export, heap, NULL);
    export_to("empty.svg", vp_svg_export, nothing, NULL);
    export_to("page.html", vp_html_export, selection, &(VpPictureOptions){.title = ODD_NAME});
    export_to("empty.html", vp_html_export, nothing, NULL);
    g_free(vp_test_output(g_test_get_filename(G_TEST_DIST, "tests/js/run", NULL), "node",
                          g_test_get_filename(G_TEST_DIST, "tests/js/pictures.mjs", NULL),
                          vp_test_path("."), ODD_NAME_SHOWN));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/pictures/svg", test_svg_without_its_script);
    g_test_add_func("/pictures/zoom", test_zoom_is_found_by_name);
    g_test_add_func("/pictures/png", test_png);
    g_test_add_func("/pictures/pdf", test_pdf);
    g_test_add_func("/pictures/cut", test_a_cut_graph_says_so);
    g_test_add_func("/pictures/no-samples", test_no_samples);
    g_test_add_func("/pictures/errors", test_errors_reach_the_caller);
    g_test_add_func("/pictures/chromium", test_in_chromium);
    return g_test_run();
}
