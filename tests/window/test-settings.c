/* settings.ini, as people and their editors write it. */
#include "vp-paths.h"
#include "vp-settings-file.h"
#include "vp-settings.h"
#include "vp-test.h"

#define BOM "\xef\xbb\xbf"

static char *write_settings(const char *text)
{
    char *path = vp_path_of_setting("settings.ini");
    vp_test_write_file(path, text);
    return path;
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = vp_test_read_file(path);
    g_assert_cmpstr(text, ==, expected);
}

static void note_problem(gpointer settings, const char *message)
{
    g_object_set_data_full(settings, "problem", g_strdup(message), g_free);
}

static const char *problem_of(GSettings *settings)
{
    return g_object_get_data(G_OBJECT(settings), "problem") ?: "";
}

static GSettings *open_settings(void)
{
    GSettings *settings = vp_settings_new();
    vp_settings_file_on_problem(settings, note_problem, settings);
    return settings;
}

static void test_stays_as_typed(void)
{
    g_autofree char *path =
        write_settings(BOM "# mine\r\n[settings]\r\n; slow robot\r\nrate = uint32 500\r\n"
                           "editor=code -g %f:%l\r\nduration=3\r\nkernel=true\r\n# end");
    g_autoptr(GSettings) settings = open_settings();
    g_autofree char *editor = g_settings_get_string(settings, "editor");
    g_assert_cmpstr(editor, ==, "code -g %f:%l");
    g_assert_cmpuint(g_settings_get_uint(settings, "rate"), ==, 500);

    g_settings_set_uint(settings, "duration", 7);
    g_settings_reset(settings, "kernel");
    g_settings_set_string(settings, "command", "a\n[b]");
    assert_holds(path, BOM "# mine\r\n[settings]\r\n; slow robot\r\nrate = uint32 500\r\n"
                           "editor=code -g %f:%l\r\nduration=7\r\ncommand='a\\n[b]'\r\n# end\r\n");
    g_assert_cmpstr(problem_of(settings), ==, "");
    g_autoptr(GSettings) next_run = open_settings();
    g_autofree char *command = g_settings_get_string(next_run, "command");
    g_assert_cmpstr(command, ==, "a\n[b]");
}

static void test_bad_lines(void)
{
    static const char *const lines[] = {
        "oops",
        "rte=5",
        "cpu-ceiling=lots",
        "cpu-ceiling=101",
        "style='pink'",
        "editor='vim",
        "symbol-folders=['/a',",
        "[setings]",
        "robot=vector # lab",
    };
    for (guint i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text =
            g_strdup_printf("[settings]\nrate=500\n%s\n[settings]\nduration=3\n", lines[i]);
        g_autofree char *path = write_settings(text);
        g_autoptr(GSettings) settings = open_settings();
        g_autofree char *named = g_strdup_printf("%s, line 3: “%s”", path, lines[i]);
        vp_assert_contains(problem_of(settings), named);
        g_assert_cmpuint(g_settings_get_uint(settings, "rate"), ==, 500);
        g_assert_cmpuint(g_settings_get_uint(settings, "duration"), ==, 3);

        g_settings_set_uint(settings, "rate", 9);
        g_assert_cmpuint(g_settings_get_uint(settings, "rate"), ==, 9);
        assert_holds(path, text);
    }
}

static void test_edited_meanwhile(void)
{
    g_autofree char *path = write_settings("[settings]\nrate=500\n");
    g_autoptr(GSettings) settings = open_settings();
    g_free(write_settings("[settings]\nrate=600\nhalf a thought\n"));
    g_settings_set_uint(settings, "duration", 1);
    vp_assert_contains(problem_of(settings), "line 3");
    assert_holds(path, "[settings]\nrate=600\nhalf a thought\n");

    g_free(write_settings("[settings]\nrate=700\n"));
    while (g_settings_get_uint(settings, "rate") != 700)
        g_main_context_iteration(NULL, TRUE);
    g_settings_set_uint(settings, "duration", 2);
    assert_holds(path, "[settings]\nrate=700\nduration=2\n");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/settings/stays-as-typed", test_stays_as_typed);
    g_test_add_func("/settings/bad-lines", test_bad_lines);
    g_test_add_func("/settings/edited-meanwhile", test_edited_meanwhile);
    return g_test_run();
}
