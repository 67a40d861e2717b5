/* Names, lines and inlined calls, against LLVM's and Go's tools and the sources themselves. */
#include "vp-fixture.h"
#include "vp-go-table.h"

#define DRIVE "_ZN5robot5driveEPNS_5MotorE"

static VpImage *open_both(const char *build)
{
    return vp_fixture_open(vp_fixture_stripped(build), vp_fixture_full(build));
}

static VpImagePlace place_of(VpImage *image, const GArray *listing, guint index)
{
    guint64 elf_vaddr = g_array_index(listing, VpListed, index).elf_vaddr;
    return vp_image_lookup(image, vp_image_file_offset(image, elf_vaddr));
}

/* Runs a shell command on the file `$0`, with every step'th address as its input. */
static GStrv ask_about_addresses(const char *command, const char *path, const GArray *listing,
                                 guint step)
{
    g_autoptr(GString) addresses = g_string_new(NULL);
    for (guint i = 0; i < listing->len; i += step)
        g_string_append_printf(addresses, "0x%" G_GINT64_MODIFIER "x\n",
                               g_array_index(listing, VpListed, i).elf_vaddr);
    const char *input = vp_test_path("addresses");
    g_assert_true(g_file_set_contents(input, addresses->str, -1, NULL));
    g_autofree char *script = g_strconcat(command, " <\"$1\"", NULL);
    return vp_fixture_lines("sh", "-c", script, path, input);
}

/* `location` is FILE:LINE, with anything behind it. */
static void assert_location(const VpImageFrame *frame, char *location)
{
    char *colon = strchr(location, ':');
    g_assert_cmpuint(frame->line, ==, g_ascii_strtoull(colon + 1, NULL, 10));
    *colon = '\0';
    g_autofree char *file = g_canonicalize_filename(location, "/");
    g_autofree char *ours = g_canonicalize_filename(frame->file, "/");
    if (frame->line)
        g_assert_cmpstr(ours, ==, file);
}

static void test_agrees_with_llvm(gconstpointer build)
{
    g_autoptr(VpImage) image = open_both(build);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    g_auto(GStrv) answers = ask_about_addresses("llvm-symbolizer --no-demangle --obj \"$0\"",
                                                vp_fixture_full(build), listing, 1);
    GStrv answer = answers;
    guint inlined = 0;
    for (guint i = 0; i < listing->len; i++, answer++) {
        VpImagePlace place = place_of(image, listing, i);
        for (guint frame = place.frame_count; frame--; answer += 2) {
            g_assert_cmpstr(answer[0], !=, "");
            if (!place.unnamed && g_str_has_prefix(answer[0], "_Z") && !strchr(answer[0], '.'))
                g_assert_cmpstr(place.frames[frame].raw_name, ==, answer[0]);
            assert_location(&place.frames[frame], answer[1]);
        }
        g_assert_cmpstr(*answer, ==, "");
        inlined += place.frame_count > 1;
    }
    g_assert_cmpuint(inlined, >, 0);
    g_assert_cmpint(vp_image_quality(image), ==, VP_IMAGE_DEBUG);
    g_assert_cmpstr(vp_image_remarks(image), ==, "");
}

/* The first place from `*index` on whose innermost frame is at a marked line. */
static VpImagePlace next_at_line(VpImage *image, const GArray *listing, guint *index,
                                 const char *source, const char *mark)
{
    guint line = vp_fixture_line(source, mark);
    while (*index < listing->len) {
        VpImagePlace place = place_of(image, listing, (*index)++);
        const VpImageFrame *inner = &place.frames[place.frame_count - 1];
        if (inner->line == line && g_str_has_suffix(inner->file, source))
            return place;
    }
    return (VpImagePlace){0};
}

static VpImagePlace first_at_line(VpImage *image, const GArray *listing, const char *source,
                                  const char *mark)
{
    VpImagePlace place = next_at_line(image, listing, &(guint){0}, source, mark);
    if (!place.frames)
        g_error("no code at %s", mark);
    return place;
}

static void test_known_frames(gconstpointer build)
{
    g_autoptr(VpImage) image = open_both(build);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");

    VpImagePlace place = first_at_line(image, listing, "sample.h", "in-step");
    g_assert_cmpuint(place.frame_count, ==, 3);
    g_assert_cmpstr(place.frames[0].name, ==, "robot::drive(robot::Motor*)");
    g_assert_cmpuint(place.frames[0].line, ==, vp_fixture_line("sample.cpp", "calls-only-inlined"));
    g_assert_cmpuint(place.frames[0].function_line, ==,
                     vp_fixture_line("sample.cpp", "drive-starts"));
    g_assert_true(g_str_has_suffix(place.frames[0].function_file, "/fixtures/sample.cpp"));
    vp_assert_contains(place.frames[1].name, "robot::(anonymous namespace)::Hidden::only_inlined");
    g_assert_cmpuint(place.frames[1].line, ==, vp_fixture_line("sample.cpp", "calls-step"));
    vp_assert_contains(place.frames[2].name, "robot::Motor::step");
    g_assert_true(g_str_has_suffix(place.frames[2].function_file, "/fixtures/sample.h"));
    g_assert_cmpint(place.thumb, ==,
                    g_str_has_prefix(build, "thumb") || g_str_equal(build, "anki"));

    place = first_at_line(image, listing, "sample.cpp", "in-lambda");
    g_assert_true(g_pattern_match_simple("robot::drive*::operator()*", place.frames[1].name));
    place = first_at_line(image, listing, "sample.cpp", "in-twice");
    vp_assert_contains(place.frames[0].name, "robot::twice<");
}

static void test_copies_share_a_name(gconstpointer build)
{
    g_autoptr(VpImage) image = open_both(build);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    const char *names[2] = {NULL, NULL};
    VpImagePlace place;
    for (guint i = 0;
         (place = next_at_line(image, listing, &i, "sample.cpp", "in-both-ways")).frames;)
        names[place.frame_count > 1] = place.frames[place.frame_count - 1].raw_name;
    g_assert_cmpstr(names[0], ==, "_ZN5robot12_GLOBAL__N_19both_waysEi");
    g_assert_cmpstr(names[1], ==, names[0]);
}

static void test_public_alias(void)
{
    g_autoptr(VpImage) image = open_both("gcc");
    VpImagePlace place = vp_image_lookup(image, vp_fixture_offset(image, "__internal_name"));
    g_assert_cmpstr(place.frames->name, ==, "public_name");
    g_assert_cmpuint(place.frames->function_offset, ==, vp_fixture_offset(image, "public_name"));
}

static void test_discarded_code(void)
{
    g_autoptr(VpImage) image = open_both("thumb-collected");
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full("thumb-collected"), ".text");
    g_assert_null(next_at_line(image, listing, &(guint){0}, "plain.c", "in-discarded").frames);
    VpImagePlace place = first_at_line(image, listing, "plain.c", "in-aliased");
    g_assert_cmpstr(place.frames->name, ==, "public_name");
}

static void test_stripped_functions(gconstpointer build)
{
    static const char *const functions[] = {"main", DRIVE, "plain_c", "choose", NULL};
    g_autoptr(VpImage) image = vp_fixture_open(vp_fixture_stripped(build), NULL);
    g_autoptr(VpImage) full = open_both(build);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    g_assert_cmpint(vp_image_quality(image), ==, VP_IMAGE_STRIPPED);
    guint checked = 0;
    for (guint i = 0; i < listing->len; i++) {
        const VpListed *item = &g_array_index(listing, VpListed, i);
        VpImagePlace truth = place_of(full, listing, i);
        if (!g_strv_contains(functions, item->label) || truth.unnamed || item->text[0] == '.' ||
            strstr(item->text, "nop"))
            continue;
        VpImagePlace place = place_of(image, listing, i);
        g_assert_true(place.unnamed);
        g_assert_cmphex(vp_image_elf_vaddr(image, place.frames->function_offset), ==,
                        item->label_vaddr);
        g_assert_cmpint(place.thumb, ==, truth.thumb);
        checked++;
    }
    g_assert_cmpuint(checked, >, 50);
}

/* drive() calls nothing but puts(), so that is what its one call must lead to. */
static void test_plt(gconstpointer build)
{
    g_autoptr(VpImage) image = vp_fixture_open(vp_fixture_stripped(build), NULL);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    guint calls = 0;
    for (guint i = 0; i < listing->len; i++) {
        const VpListed *item = &g_array_index(listing, VpListed, i);
        if (!g_str_has_prefix(item->label, DRIVE) ||
            !g_regex_match_simple("^(callq|jmp|b|b.w|bl|blx)\t0x", item->text, 0, 0))
            continue;
        guint64 target = g_ascii_strtoull(strstr(item->text, "0x"), NULL, 16);
        VpImagePlace place = vp_image_lookup(image, vp_image_file_offset(image, target));
        g_assert_cmpstr(place.frames->name, ==, "puts@plt");
        calls++;
    }
    g_assert_cmpuint(calls, ==, 1);
}

static void test_debug_file_alone(gconstpointer build)
{
    const char *debug = vp_test_path("debug");
    g_free(vp_test_output("objcopy", "--only-keep-debug", vp_fixture_full(build), debug));
    g_autoptr(VpImage) full = open_both(build);
    g_autoptr(VpImage) image = vp_fixture_open(NULL, debug);
    VpImagePlace place = vp_image_lookup(image, vp_fixture_offset(full, DRIVE));
    g_assert_cmpstr(place.frames->raw_name, ==, DRIVE);
    g_assert_cmpuint(place.frames->function_offset, ==, vp_fixture_offset(full, DRIVE));
    g_assert_cmpstr(vp_image_code_path(image), ==, "");
    g_assert_null(vp_image_module(image));
}

/* A copy that names .dwx files, so that it misses the .dwo files where it was built. */
static VpImage *open_moved(const char *build, const char *name)
{
    g_free(vp_test_output("sh", "-c", "LC_ALL=C sed 's/\\.dwo/.dwx/g' \"$0\" >\"$1\"",
                          vp_fixture_full(build), vp_test_path(name)));
    return vp_fixture_open(vp_test_path(name), NULL);
}

/* Anki's flags keep the inlined calls, with short names, outside the .dwo files too. */
static void test_missing_dwo(gconstpointer build)
{
    g_autoptr(VpImage) image = open_moved(build, "full");
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    VpImagePlace place = first_at_line(image, listing, "sample.h", "in-step");
    g_assert_cmpuint(place.frame_count, ==, g_str_equal(build, "anki") ? 3 : 1);
    g_assert_cmpstr(place.frames->raw_name, ==, DRIVE);
    g_assert_cmpuint(place.frames->function_offset, ==, vp_fixture_offset(image, DRIVE));
    vp_assert_contains(vp_image_remarks(image), "missing or from another build");
}

static void test_moved_build_folder(void)
{
    vp_fixture_copy(vp_fixture_stripped("anki-sample.dwo"), "Release/anki-sample.dwx");
    vp_fixture_copy(vp_fixture_stripped("anki-plain.dwo"), "Release/anki-plain.dwx");
    g_autoptr(VpImage) image = open_moved("anki", "Release/bin/anki.full");
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full("anki"), ".text");
    VpImagePlace place = first_at_line(image, listing, "sample.h", "in-step");
    g_assert_cmpstr(place.frames[place.frame_count - 1].name, ==, "robot::Motor::step(int)");
    g_assert_cmpstr(vp_image_remarks(image), ==, "");
}

static void test_mini_debug_info(void)
{
    const char *mini = vp_test_path("mini");
    g_free(vp_test_output("objcopy", "--only-keep-debug", vp_fixture_full("gcc"), mini));
    g_free(vp_test_output("strip", "--strip-debug", mini));
    g_free(vp_test_output("xz", mini));
    g_autofree char *section = g_strconcat(".gnu_debugdata=", mini, ".xz", NULL);
    g_free(vp_test_output("objcopy", "--add-section", section, vp_fixture_stripped("gcc"), mini));
    g_autoptr(VpImage) full = open_both("gcc");
    g_autoptr(VpImage) image = vp_fixture_open(mini, NULL);
    VpImagePlace place = vp_image_lookup(image, vp_fixture_offset(full, DRIVE) + 5);
    g_assert_cmpstr(place.frames->name, ==, "robot::drive(robot::Motor*)");
    g_assert_cmpint(vp_image_quality(image), ==, VP_IMAGE_SYMBOLS);
}

static void test_rust(gconstpointer build)
{
    g_autoptr(VpImage) image = open_both(build);
    g_autoptr(GArray) listing = vp_fixture_listing(vp_fixture_full(build), ".text");
    VpImagePlace place = first_at_line(image, listing, "sample.rs", "pub fn step");
    g_assert_true(
        g_regex_match_simple("^<?sample::motor::Motor>?::step$", place.frames->name, 0, 0));
}

static void test_stripped_go(gconstpointer build)
{
    enum {
        STEP = 17
    };
    g_autoptr(VpImage) image = vp_fixture_open(vp_fixture_stripped(build), NULL);
    g_autoptr(GArray) listing = g_array_new(FALSE, FALSE, sizeof(VpListed));
    g_autoptr(VpImage) full = open_both(build);
    VpListed item = {0};
    guint64 end = 0;
    g_assert_true(vp_image_find_symbol(full, "runtime.text", &item.elf_vaddr));
    g_assert_true(vp_image_find_symbol(full, "main.main", &end));
    for (; item.elf_vaddr < end; item.elf_vaddr += 4)
        g_array_append_val(listing, item);
    g_auto(GStrv) answers =
        ask_about_addresses("go tool addr2line \"$0\"", vp_fixture_full(build), listing, STEP);
    for (guint i = 0; i < listing->len; i += STEP) {
        VpImagePlace place = place_of(image, listing, i);
        GStrv answer = &answers[i / STEP * 2];
        g_assert_cmpstr(place.frames->name, ==, answer[0]);
        if (!g_str_has_suffix(answer[1], ":-1"))
            assert_location(place.frames, answer[1]);
    }
    VpImagePlace place = vp_image_lookup(image, vp_fixture_offset(full, "main.(*motor).step"));
    g_assert_cmpstr(place.frames->name, ==, "main.(*motor).step");
    g_assert_cmpuint(place.frames->function_line, ==, vp_fixture_line("sample.go", ") step("));
    g_assert_false(place.thumb);
}

/* Go's own sources keep the table of a program that Go 1.15 built. */
static void test_old_go_table(void)
{
    g_free(vp_test_output("sh", "-c",
                          "zcat \"$(go env GOROOT)/src/debug/gosym/testdata/pcln115.gz\" >\"$0\"",
                          vp_test_path("table")));
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(vp_test_path("table"), &bytes, &size, NULL));
    g_autoptr(VpGoTable) table = vp_go_table_new(vp_reader_make(bytes, size), 0);
    VpGoPlace place;
    g_assert_true(vp_go_table_lookup(table, 0x105c280, &place));
    g_assert_cmpstr(place.name, ==, "main.main");
    g_assert_true(g_str_has_suffix(place.file, "/hello.go"));
    g_assert_cmpuint(place.line, ==, 3);
}

static void test_kernel_helpers(void)
{
    guint32 page[1024] = {[1023] = 3};
    g_autoptr(GBytes) bytes = g_bytes_new(page, sizeof page);
    g_autoptr(VpImage) image = vp_image_new_from_bytes(bytes, VP_ARCH_ARM);
    g_assert_cmpstr(vp_image_lookup(image, 0xfc8).frames->name, ==, "__kuser_cmpxchg");
    g_assert_true(vp_image_lookup(image, 0xf60).unnamed);
    g_assert_nonnull(vp_image_module(image));
}

int main(int argc, char **argv)
{
    static const char *const x86_linkers[] = {"gcc", "gcc-gold", "clang", NULL};
    static const char *const split[] = {"gcc-split", "clang-split", "anki", NULL};
    vp_test_init(&argc, &argv);
    vp_fixture_add_tests("/names/llvm", vp_fixture_builds, test_agrees_with_llvm);
    vp_fixture_add_tests("/names/known", vp_fixture_builds, test_known_frames);
    vp_fixture_add_tests("/names/copies", vp_fixture_builds, test_copies_share_a_name);
    vp_fixture_add_tests("/names/stripped", vp_fixture_builds, test_stripped_functions);
    vp_fixture_add_tests("/names/plt", vp_fixture_builds, test_plt);
    vp_fixture_add_tests("/names/debug-alone", x86_linkers, test_debug_file_alone);
    vp_fixture_add_tests("/names/missing-dwo", split, test_missing_dwo);
    vp_fixture_add_tests("/names/rust", (const char *[]){"rust", "rust-v0", NULL}, test_rust);
    vp_fixture_add_tests("/names/go", (const char *[]){"go-amd64", "go-arm", NULL},
                         test_stripped_go);
    g_test_add_func("/names/go/1.15", test_old_go_table);
    g_test_add_func("/names/moved-build-folder", test_moved_build_folder);
    g_test_add_func("/names/alias", test_public_alias);
    g_test_add_func("/names/discarded", test_discarded_code);
    g_test_add_func("/names/mini-debug-info", test_mini_debug_info);
    g_test_add_func("/names/kernel-helpers", test_kernel_helpers);
    return g_test_run();
}
