/* take-screenshots ROBOT SYMBOLS SOURCES FOLDER: records twice, and saves a picture of each view in
 * both styles and at two sizes. See ./screenshots. */
#include "vp-driver.h"

static const char *folder;

static void shoot(const char *name, const char *variant)
{
    g_autofree char *path = g_strdup_printf("%s/%s%s.png", folder, name, variant);
    vp_screenshot(path);
}

static void record(void)
{
    vp_click("Record 10 s");
    vp_until(!vp_find("Record 10 s"));
    vp_see("Record 10 s");
    vp_settle();
}

static void shoot_popover(const char *button, const char *name)
{
    vp_click(button);
    vp_settle();
    shoot(name, "");
    vp_press("Escape");
}

static void shoot_pages(const char *variant)
{
    static const char *const pages[] = {"flame-graph", "functions", "source", "overview",
                                        "compare"};
    vp_click("* samples in *"); /* a label, so that the pointer lights nothing up */
    for (guint i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autofree char *keys = g_strdup_printf("alt+%u", i + 1);
        vp_press(keys);
        vp_settle();
        shoot(pages[i], variant);
    }
}

static void shoot_late_ticks(const char *variant)
{
    g_autofree char *list = g_strconcat("verdicts", variant, NULL);
    vp_press("alt+7");
    vp_settle();
    shoot(list, "");
    vp_click("* waited * for a mutex that EventLogger held *");
    vp_see("EventLogger, which held the lock");
    vp_click("* samples in *");
    vp_settle();
    shoot("late-ticks", variant);
    vp_click("Show All");
}

static void resize(int width, int height)
{
    gtk_window_set_default_size(GTK_WINDOW(vp_window()), width, height);
    vp_until(gdk_surface_get_width(gtk_native_get_surface(GTK_NATIVE(vp_window()))) == width);
    vp_settle();
}

static void script(void)
{
    GSettings *settings = vp_workbench_get_settings(vp_workbench());
    vp_see("Record 10 s");
    shoot("welcome", "");
    shoot_popover("Process", "processes");
    shoot_popover("Options", "options");
    g_settings_set_string(settings, "events", "cpu-clock");
    g_settings_set_uint(settings, "rate", 1000);
    record();
    record();
    vp_until(!vp_find("Dismiss"));

    shoot("answer", "");
    shoot_late_ticks("");

    vp_click("Functions");
    vp_click("*IsInCollision");
    g_settings_set_boolean(settings, "disassembly", TRUE);
    shoot_pages("");
    resize(1024, 640);
    g_settings_set_string(settings, "style", "dark");
    shoot_pages("-small-dark");
    shoot_late_ticks("-small-dark");
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 5);
    folder = argv[4];
    vp_drive_fresh(script, "--robot", argv[1], "--symfs", argv[2], "--source", argv[3]);
    return 0;
}
