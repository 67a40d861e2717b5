/* Watching from the real window, by pointer and keys. The robot is this computer. */
#include "vp-test.h"
#include "vp-window-checks.h"

#include <unistd.h>

static const char *name;
static char *orders, *symbols;

static GSubprocess *start_glitcher(void)
{
    g_autofree char *program = vp_home_path(name);
    const char *built = g_test_get_filename(G_TEST_BUILT, "tests/watch/glitcher-native", NULL);
    if (!g_file_test(program, G_FILE_TEST_EXISTS))
        g_assert_no_errno(symlink(built, program));
    return vp_test_start(VP_TEST_SILENT, program, orders, "50", "until", "helpers");
}

static void order(const char *word)
{
    g_free(vp_test_output("sh", "-c", "echo $0 >$1", word, orders));
}

static void pass(double seconds)
{
    gint64 until = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    vp_until(g_get_monotonic_time() > until);
}

static void shoot(const char *variable)
{
    if (g_getenv(variable))
        vp_screenshot(g_getenv(variable));
}

static void choose_triggers(const char *triggers)
{
    vp_click("Watch Options");
    vp_click("late, exit");
    vp_press("ctrl+a");
    vp_type(triggers);
    vp_press("Escape");
}

static void watch_attached(void)
{
    vp_until(vp_find_in(vp_see("Process"), name));
    choose_triggers("lat");
    vp_click("Watch");
    vp_see("A trigger is late*, not 'lat'.*");
    choose_triggers("late=200, exit");
    vp_click("Watch");
    vp_see("Watching * while this window is open.");
    pass(4);
    order("lock");
    vp_see("Caught: a tick of * late. It waited * in read_map for a mutex that logger held in *");
    vp_see("Late tick at *");
    vp_see("logger, which held the lock");
    g_assert_true(vp_workbench_get_moment(vp_workbench())->is_run);
    shoot("VP_SHOT_CATCH");

    vp_click("Snapshot");
    vp_see("Caught: a snapshot was asked for.");
    vp_click("End Watch");
    vp_see("* catches have arrived.");
    vp_until(!vp_find("End Watch"));

    vp_click("Watch Options");
    vp_click("Go on without this computer");
    vp_press("Escape");
    vp_click("Watch");
    vp_see("A detached watch is running: *");
}

static void come_back(void)
{
    vp_see("A detached watch is running: *. 2 catches wait on the robot.");
    vp_click("Collect");
    vp_see_dialog("Catches");
    vp_see("*: late, lock in read_map, behind logger");
    vp_see("2 catches");
    shoot("VP_SHOT_LIST");
    vp_click("* crashed with SIGSEGV (signal 11).");
    vp_see_main_window();
    vp_see(
        "Caught: * crashed with SIGSEGV (signal 11). Its thread * was last seen in follow_null*");
    vp_see("follow_null  glitcher.c:*");
    shoot("VP_SHOT_CRASH");
    vp_click("End Watch");
    vp_until(!vp_find("End Watch"));
}

static void await_catches(const char *count)
{
    const char *script =
        "for try in $(seq 300); do \"$0\" watch -s local --status | grep -q \" $1 catch\" && exit;"
        "sleep 0.1; done; exit 1";
    g_free(vp_test_output("sh", "-c", script,
                          g_test_get_filename(G_TEST_BUILT, "host-gui/cli/vicprof", NULL), count));
}

static void test_window(void)
{
    if (geteuid() != 0) {
        g_test_skip("thread states take root");
        return;
    }
    if (!vp_test_can_record())
        return;
    orders = vp_home_path("orders");
    symbols = g_test_build_filename(G_TEST_BUILT, "tests/watch/program", NULL);
    g_autoptr(GSubprocess) glitcher = start_glitcher();
    vp_drive_fresh(watch_attached, "--robot", "local", "--symfs", symbols);

    g_usleep(2 * G_USEC_PER_SEC);
    order("lock");
    await_catches("1");
    order("segv");
    await_catches("2");
    vp_drive_again(come_back, "--robot", "local", "--symfs", symbols);
}

int main(int argc, char **argv)
{
    g_autofree char *own_name = g_strdup_printf("glitch-%d", getpid());
    g_setenv("ANKI_PROFILE_PROCNAME", name = own_name, TRUE);
    vp_drive_init(&argc, &argv);
    g_test_add_func("/watch/window", test_window);
    return g_test_run();
}
