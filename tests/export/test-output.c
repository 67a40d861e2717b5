#include "vp-export.h"
#include "vp-folder.h"
#include "vp-output.h"
#include "vp-test-fixture.h"
#include "vp-test.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void write_text(const char *path, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) string = g_string_new(text);
    vp_output_write_text(path, string, &error);
    g_assert_no_error(error);
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = vp_test_read_file(path);
    g_assert_cmpstr(text, ==, expected);
}

static guint count_neighbours(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    guint count = 0;
    while (g_dir_read_name(dir))
        count++;
    return count;
}

static void test_replaces_only_on_commit(void)
{
    const char *path = vp_test_path("out/file");
    write_text(path, "old");
    g_assert_no_errno(chmod(path, 0640));
    VpOutput *output = vp_output_open(path, NULL);
    g_assert_true(
        g_output_stream_write_all(vp_output_get_stream(output), "x", 1, NULL, NULL, NULL));
    g_assert_true(g_output_stream_flush(vp_output_get_stream(output), NULL, NULL));
    vp_output_free(output);
    assert_holds(path, "old");
    g_assert_cmpuint(count_neighbours(path), ==, 1);

    write_text(path, "new");
    assert_holds(path, "new");
    struct stat status;
    g_assert_no_errno(stat(path, &status));
    g_assert_cmpuint(status.st_mode & 0777, ==, 0640);
}

static void test_writes_through_links(void)
{
    const char *link = vp_test_path("a/link"), *target = vp_test_path("b/target");
    g_assert_no_errno(symlink("../b/target", link));
    write_text(link, "dangling");
    assert_holds(target, "dangling");
    write_text(link, "again");
    assert_holds(target, "again");
    g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
}

static void test_writes_into_a_pipe(void)
{
    const char *path = vp_test_path("pipe");
    g_assert_no_errno(mkfifo(path, 0600));
    g_assert_true(vp_output_check(path, NULL)); /* with no reader yet */
    int fd = open(path, O_RDONLY | O_NONBLOCK);
    write_text(path, "piped");
    char text[16] = "";
    g_assert_cmpint(read(fd, text, sizeof text), ==, 5);
    g_assert_cmpstr(text, ==, "piped");
    close(fd);
}

static void test_appends_to_an_open_file(void)
{
    const char *path = vp_test_path("log");
    write_text(path, "first ");
    int fd = open(path, O_WRONLY | O_APPEND);
    g_autofree char *by_number = g_strdup_printf("/dev/fd/%d", fd);
    write_text(by_number, "second");
    close(fd);
    assert_holds(path, "first second");
}

static void test_check(void)
{
    const char *good = vp_test_path("out/new");
    g_assert_true(vp_output_check(good, NULL));
    g_assert_cmpuint(count_neighbours(good), ==, 0);

    const char *loop = vp_test_path("loop");
    g_assert_no_errno(symlink("loop", loop));
    g_autofree char *no_folder = g_build_filename(good, "deeper", NULL);
    g_autofree char *slash = g_strconcat(good, "/", NULL);
    const char *bad[] = {no_folder, slash, g_get_home_dir(), loop, ""};
    for (guint i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(vp_output_check(bad[i], &error));
        vp_assert_contains(error->message, bad[i]);
    }
}

/* A limit on the size of files stands for a disk that fills. */
static void test_failed_export_keeps_the_file(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    const char *path = vp_test_path("out/file");
    write_text(path, "whole");
    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    signal(SIGXFSZ, SIG_IGN);
    for (guint i = 0; vp_export_format_nth(i); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max}));
        gboolean done =
            vp_export(selection, vp_export_format_nth(i), NULL, path, NULL, NULL, &error);
        g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
        g_assert_false(done);
        vp_assert_contains(error->message, path);
        assert_holds(path, "whole");
        g_assert_cmpuint(count_neighbours(path), ==, 1);
    }
}

static void test_cancelled_export_leaves_nothing(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile(NULL);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(GCancellable) cancelled = g_cancellable_new();
    g_cancellable_cancel(cancelled);
    const char *path = vp_test_path("out/file");
    for (guint i = 0; vp_export_format_nth(i); i++) {
        g_autoptr(GError) error = NULL;
        vp_export(selection, vp_export_format_nth(i), NULL, path, NULL, cancelled, &error);
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
        g_assert_cmpuint(count_neighbours(path), ==, 0);
    }
}

static void note_fraction(double fraction, const char *awaited, gpointer fractions)
{
    g_array_append_val((GArray *)fractions, fraction);
}

/* Two threads, and another stack for each sample. */
static VpProfile *large_profile(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cycles"});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "one"});
    vp_profile_add_thread(profile, &(VpThread){1, 2, "two"});
    guint32 binary = vp_profile_binary_for_path(profile, "/bin/x", VP_BINARY_FILE);
    guint32 frames[256];
    for (guint i = 0; i < G_N_ELEMENTS(frames); i++) {
        g_autofree char *name = g_strdup_printf("function%u", i);
        guint32 function = vp_profile_add_function(profile, &(VpFunction){name, .binary = binary});
        frames[i] = vp_profile_add_frame(profile, &(VpFrame){function, 0, 16 * i});
    }
    for (guint i = 0; i < 256 * 256; i++) {
        VpSample sample = {.time_ns = 1000 * (i + 1), .period = 1, .count = 1, .thread = i % 2};
        guint32 caller = vp_profile_add_stack(profile, VP_NONE, frames[i / 256]);
        sample.stack = vp_profile_add_stack(profile, caller, frames[i % 256]);
        vp_profile_add_sample(profile, &sample);
    }
    vp_profile_finish(profile);
    return profile;
}

static void test_export_tells_its_progress(void)
{
    g_autoptr(VpProfile) profile = large_profile();
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    const char *names[] = {"perf", "script", "folded", "pprof", "firefox", "chrome", "vprof"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        g_test_message("%s", names[i]);
        g_autoptr(GArray) fractions = g_array_new(FALSE, FALSE, sizeof(double));
        g_assert_true(vp_export(selection, vp_export_format_for_name(names[i]), NULL,
                                vp_test_path("file"), &(VpProgress){note_fraction, fractions}, NULL,
                                NULL));
        double last = 0;
        for (guint step = 0; step < fractions->len; step++) {
            g_assert_cmpfloat(g_array_index(fractions, double, step) - last, >=, 0);
            g_assert_cmpfloat(g_array_index(fractions, double, step) - last, <, 0.3);
            last = g_array_index(fractions, double, step);
        }
        g_assert_cmpfloat(last, >, 0.7);
        g_assert_cmpfloat(last, <=, 1);
    }
}

static void test_formats_by_extension(void)
{
    for (guint i = 0; vp_export_format_nth(i); i++) {
        const VpExportFormat *format = vp_export_format_nth(i);
        g_autofree char *path = g_strconcat("a.b/name", format->extension, NULL);
        g_assert_true(vp_export_format_for_path(path) == format);
        g_assert_true(vp_export_format_for_name(format->name) == format);
    }
    g_assert_cmpstr(vp_export_format_for_path("FLAME.SVG")->name, ==, "svg");
    g_assert_null(vp_export_format_for_path("a.svg/name"));
}

static void test_foreign_paths_stay_inside(void)
{
    const char *folder = vp_test_path("tree");
    const char *paths[] = {"../../x/y.c", "/x/../../x/y.c", "//x/./y.c", "x/z/../y.c"};
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = vp_folder_make_path(folder, paths[i], NULL);
        g_assert_cmpstr(path, ==, vp_test_path("tree/x/y.c"));
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/output/replaces-only-on-commit", test_replaces_only_on_commit);
    g_test_add_func("/output/writes-through-links", test_writes_through_links);
    g_test_add_func("/output/writes-into-a-pipe", test_writes_into_a_pipe);
    g_test_add_func("/output/appends-to-an-open-file", test_appends_to_an_open_file);
    g_test_add_func("/output/check", test_check);
    g_test_add_func("/output/failed-export-keeps-the-file", test_failed_export_keeps_the_file);
    g_test_add_func("/output/cancelled-export", test_cancelled_export_leaves_nothing);
    g_test_add_func("/output/export-progress", test_export_tells_its_progress);
    g_test_add_func("/output/formats-by-extension", test_formats_by_extension);
    g_test_add_func("/output/foreign-paths-stay-inside", test_foreign_paths_stay_inside);
    return g_test_run();
}
