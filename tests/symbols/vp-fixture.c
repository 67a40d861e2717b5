#include "vp-fixture.h"

const char *const vp_fixture_builds[] = {
    "gcc",  "gcc-o0",    "gcc-gold",  "gcc-lto", "gcc-split", "clang", "clang-split",
    "anki", "thumb-lld", "thumb-gcc", "arm-gcc", "aarch64",   NULL};

void vp_fixture_add_tests(const char *group, const char *const *builds, GTestDataFunc test)
{
    for (; *builds; builds++) {
        g_autofree char *name = g_strconcat(group, "/", *builds, NULL);
        g_test_add_data_func(name, *builds, test);
    }
}

const char *vp_fixture_stripped(const char *build)
{
    return g_test_get_filename(G_TEST_BUILT, "tests", "symbols", build, NULL);
}

const char *vp_fixture_full(const char *build)
{
    g_autofree char *name = g_strconcat(build, ".full", NULL);
    return vp_fixture_stripped(name);
}

const char *vp_fixture_source(const char *name)
{
    return g_test_get_filename(G_TEST_DIST, "tests", "symbols", "fixtures", name, NULL);
}

GStrv vp_fixture_split(char *text)
{
    /* Not g_strsplit(), which takes quadratic time under AddressSanitizer. */
    GStrv lines = g_strsplit_set(text, "\n", -1);
    g_free(text);
    return lines;
}

guint vp_fixture_line(const char *source, const char *mark)
{
    g_auto(GStrv) lines = vp_fixture_split(vp_test_read_file(vp_fixture_source(source)));
    for (guint i = 0; lines[i]; i++) {
        if (strstr(lines[i], mark))
            return i + 1;
    }
    g_error("%s has no %s", source, mark);
}

const char *vp_fixture_copy(const char *path, const char *name)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return vp_test_write(vp_test_path(name), bytes, (gssize)size, 0666);
}

VpImage *vp_fixture_open(const char *code_path, const char *debug_path)
{
    g_autoptr(GError) error = NULL;
    VpImage *image = vp_image_new(code_path, debug_path, &error);
    g_assert_no_error(error);
    return image;
}

GArray *vp_fixture_listing(const char *path, const char *section)
{
    GStrv lines = vp_fixture_lines("llvm-objdump", "-d", "-z", "-j", section, path);
    g_test_queue_destroy((GDestroyNotify)g_strfreev, lines);
    GArray *listing = g_array_new(FALSE, FALSE, sizeof(VpListed));
    VpListed item = {.label = ""};
    for (; *lines; lines++) {
        char *rest = NULL;
        item.elf_vaddr = g_ascii_strtoull(*lines, &rest, 16);
        if (g_str_has_prefix(rest, " <") && rest[2] != '$') {
            rest[strlen(rest) - strlen(">:")] = '\0';
            item.label = rest + 2;
            item.label_vaddr = item.elf_vaddr;
        } else if (rest != *lines && rest[0] == ':' && strchr(rest + 2, '\t')) {
            item.text = g_strchug(strchr(rest + 2, '\t'));
            g_array_append_val(listing, item);
        }
    }
    g_assert_cmpuint(listing->len, >, 0);
    return listing;
}

guint64 vp_fixture_offset(VpImage *image, const char *raw_name)
{
    guint64 elf_vaddr = 0;
    g_assert_true(vp_image_find_symbol(image, raw_name, &elf_vaddr));
    return vp_image_file_offset(image, elf_vaddr);
}
