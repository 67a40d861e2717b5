/* The Source page, while the program that the window has recorded is edited and rebuilt. */
#include "vp-test.h"
#include "vp-window-checks.h"

#define BUILD "gcc -O1 -g workload.c -o workload;"
#define RECORD "Record 10 s"

static void in_home(const char *commands)
{
    g_autofree char *script = g_strconcat("set -e; cd;", commands, NULL);
    g_free(vp_test_output("sh", "-c", script,
                          g_test_get_filename(G_TEST_DIST, "tests", "cli", "workload.c", NULL)));
}

static void record_failing_command(void)
{
    GSettings *settings = vp_workbench_get_settings(vp_workbench());
    g_autofree char *program = vp_home_path("workload");
    g_autofree char *command = g_strdup_printf("sh -c '%s 200; exit 3'", program);
    g_settings_set_string(settings, "target", "command");
    g_settings_set_string(settings, "command", command);
    g_settings_set_boolean(settings, "disassembly", TRUE);
    vp_click(RECORD);
    vp_see("*exited with status 3*");
    vp_see(RECORD);
    vp_settle();
}

/* As any change of the selection does. */
static void look_again(void)
{
    vp_workbench_apply_filter(vp_workbench());
    vp_settle();
}

static void close_without_saving(void)
{
    vp_press("ctrl+w");
    vp_see_dialog("Save the Recording?");
    vp_click("Discard");
    vp_see_main_window();
}

static void rebuild_meanwhile(void)
{
    in_home("cp \"$0\" .;" BUILD);
    record_failing_command();
    in_home("touch workload.c");
    vp_click("Source");
    vp_until(vp_cursor_line_is("*sink*") || vp_cursor_line_is("*for (*"));
    vp_see("* code");

    in_home("sed -i 's/sink ^= i;/sink |= i + 77;/' workload.c;" BUILD);
    look_again();
    vp_see("Source File Has Changed");
    vp_see("*has been rebuilt*");
    g_assert_null(vp_find("* code"));
    g_assert_null(vp_find("Show Anyway"));
    close_without_saving();

    in_home("touch -d '1 minute ago' workload");
    record_failing_command();
    vp_click("Source");
    vp_see("Source File May Have Changed");
    vp_click("Show Anyway");
    vp_until(vp_cursor_line_is("*sink*") || vp_cursor_line_is("*for (*"));
    close_without_saving();
}

static void test_rebuild(void)
{
    vp_drive_fresh(rebuild_meanwhile, "--robot", "local");
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    g_test_add_func("/window/rebuild", test_rebuild);
    return g_test_run();
}
