/* Finding, checking and reading source files. */
#include "vp-fixture.h"
#include "vp-source-finder.h"

#define write_file(name, text) vp_test_write_file(vp_test_path(name), text)

static void assert_finds(VpSourceFinder *finder, const char *compile_path, const char *expected)
{
    g_autofree char *found = NULL;
    for (VpSourcePlace place = 0; place < VP_SOURCE_PLACE_COUNT && !found; place++) {
        g_auto(GStrv) paths = vp_source_finder_find(finder, compile_path, place, NULL);
        found = g_strdup(paths[0]);
    }
    g_assert_cmpstr(found, ==, expected);
}

static void test_longest_suffix(void)
{
    const char *engine = write_file("src/victor/engine/util.cpp", "");
    const char *anim = write_file("src/victor/anim/util.cpp", "");
    write_file("src/myengine/util.cpp", "");
    const char *outside = write_file("outside/util.cpp", "");
    g_autoptr(VpSourceFinder) finder =
        vp_source_finder_new((const char *[]){vp_test_path("src"), NULL}, NULL);
    assert_finds(finder, "/builder/victor/_build/../engine/util.cpp", engine);
    assert_finds(finder, "../../anim/util.cpp", anim);
    assert_finds(finder, outside, outside);
    assert_finds(finder, "/builder/victor/engine/til.cpp", NULL);
    assert_finds(finder, "/dev/null", NULL);
    assert_finds(finder, "", NULL);
}

static void test_learned_mappings(void)
{
    const char *located = write_file("a=b \xff/engine/robot.cpp", "");
    const char *neighbour = write_file("a=b \xff/anim/face.cpp", "");
    const char *renamed = write_file("new-name.cpp", "");
    g_autoptr(VpSourceFinder) first =
        vp_source_finder_new(NULL, (const char *[]){"junk", "%=%", NULL});
    assert_finds(first, "/builder/engine/robot.cpp", NULL);
    vp_source_finder_learn(first, "/builder/engine/robot.cpp", located);
    vp_source_finder_learn(first, "/builder/engine/robot.cpp", located);
    vp_source_finder_learn(first, "generated/old-name.cpp", renamed);

    g_auto(GStrv) saved = vp_source_finder_mappings(first);
    g_assert_cmpuint(g_strv_length(saved), ==, 2);
    g_assert_true(g_utf8_validate(saved[0], -1, NULL));
    g_autoptr(VpSourceFinder) second = vp_source_finder_new(NULL, (const char *const *)saved);
    assert_finds(second, "/builder/anim/face.cpp", neighbour);
    assert_finds(second, "/builder2/anim/face.cpp", NULL);
    assert_finds(second, "generated/old-name.cpp", renamed);
}

static char *compiled_md5(const char *build)
{
    g_autoptr(VpImage) image = vp_fixture_open(vp_fixture_full(build), NULL);
    guint64 offset = vp_fixture_offset(image, "plain_c");
    char *md5 = vp_image_source_md5(image, offset, vp_image_lookup(image, offset).frames->file);
    g_test_queue_free(md5);
    return md5;
}

/* clang notes checksums in DWARF 5; gcc notes none. */
static void test_checksums(void)
{
    g_auto(VpSourceFile) file = {0};
    g_assert_true(vp_source_file_read(&file, vp_fixture_source("plain.c"), NULL));
    g_autofree char *line = vp_test_output("md5sum", vp_fixture_source("plain.c"));
    g_assert_true(g_str_has_prefix(line, file.md5));
    g_assert_cmpstr(compiled_md5("clang"), ==, file.md5);
    g_assert_cmpstr(compiled_md5("clang-split"), ==, file.md5);
    g_assert_null(compiled_md5("gcc"));
}

static void test_lines(void)
{
    g_auto(VpSourceFile) file = {0};
    g_assert_true(vp_source_file_read(&file, write_file("mixed.c", "a\r\n\nb\xe9\rlast"), NULL));
    g_assert_cmpstrv(file.lines, ((const char *[]){"a", "", "b\uFFFD", "last", NULL}));
    g_autoptr(GError) error = NULL;
    g_assert_false(vp_source_file_read(&file, "/dev/zero", &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/sources/longest-suffix", test_longest_suffix);
    g_test_add_func("/sources/learned-mappings", test_learned_mappings);
    g_test_add_func("/sources/checksums", test_checksums);
    g_test_add_func("/sources/lines", test_lines);
    return g_test_run();
}
