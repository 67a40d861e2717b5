/* The window's Zones page and its control of a running program, by pointer and keys. */
#include "vp-driver.h"
#include "vp-test-zones.h"

static const VpFilter *filter(void)
{
    return vp_workbench_get_filter(vp_workbench());
}

static void use_page(void)
{
    vp_until(vp_workbench_get_selection(vp_workbench()));
    vp_press("alt+6");
    vp_see("10 of 101 ticks late");
    vp_see("50.5 ms");
    vp_click("By Thread");
    vp_see("side (2)");

    vp_click("outer (CPU time)");
    vp_click("Only This Zone");
    vp_until(g_strcmp0(filter()->zone, "outer") == 0);
    vp_until(!vp_find("main (1)"));
    vp_click("Only This Zone");
    vp_see("10 of 101 ticks late");

    vp_click("Only Late Ticks");
    vp_see("10 of 10 ticks late");
    vp_click("Only Late Ticks");
    vp_see("10 of 101 ticks late");

    /* The selected row is of a loop that is never late. */
    vp_until(!vp_find("Compare Late with Punctual"));
    vp_click("a:tick*");
    vp_click("Compare Late with Punctual");
    vp_see("10 late against 90 punctual. * per tick of a:tick.");
    vp_see("Punctual Ticks");
    vp_see("* beyond noise*");
    g_assert_cmpuint(vp_workbench_get_selection(vp_workbench())->total.samples, ==, 20);
    g_assert_cmpuint(vp_workbench_get_diff(vp_workbench())->before->total.samples, ==, 180);
}

static void choose(const char *item)
{
    vp_click("Zones on the Robot");
    vp_click(item);
}

static void use_menu(void)
{
    vp_see("Record 10 s");
    vp_until(vp_find_in(vp_see("Process"), g_getenv("ANKI_PROFILE_PROCNAME")));
    choose("Switch On");
    vp_see("zones-* (*): zones are on");
    choose("Print");
    vp_see_dialog("Collected Zones");
    g_autofree char *text = NULL;
    g_object_get(gtk_text_view_get_buffer(vp_see_type(GTK_TYPE_TEXT_VIEW)), "text", &text, NULL);
    vp_assert_contains(text, "loop (budget 1000 ms)");
    vp_press("Escape");
    vp_see_main_window();
}

static void script(void)
{
    use_page();
    use_menu();
}

static void test_window(void)
{
    g_autofree char *path = vp_home_path("zones.vprof");
    vp_test_save_zone_profile(path);
    g_autofree char *program = vp_home_path(g_getenv("ANKI_PROFILE_PROCNAME"));
    g_assert_no_errno(
        symlink(g_test_get_filename(G_TEST_BUILT, "tests", "zones", "subject", NULL), program));
    g_autoptr(GSubprocess) subject = vp_test_start(VP_TEST_SILENT, program, "loop");
    vp_drive_fresh(script, "--robot", "local", path);
    g_subprocess_force_exit(subject);
}

int main(int argc, char **argv)
{
    g_autofree char *name = g_strdup_printf("zones-%d", getpid());
    g_setenv("ANKI_PROFILE_PROCNAME", name, TRUE);
    vp_drive_init(&argc, &argv);
    g_test_add_func("/zones/window", test_window);
    return g_test_run();
}
