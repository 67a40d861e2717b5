/* Finding robots, with the real adb server and the real Avahi. Where it may, the program moves to
 * a network of its own, with nothing but loopback. */
#include "link-checks.h"
#include "robot-checks.h"
#include "stand-ins.h"
#include "vp-adb-usb.h"
#include "vp-discovery.h"
#include "vp-test-server.h"
#include "vp-test.h"

#include <glib/gstdio.h>

static gboolean has_own_network;

/* Whatever is on the real USB is left out. */
static char *describe(const GPtrArray *robots)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < robots->len; i++) {
        const VpFoundRobot *robot = robots->pdata[i];
        if (robot->found_by == VP_FOUND_ON_USB)
            continue;
        g_string_append_printf(text, "%s (%s", robot->address,
                               vp_found_by_describe(robot->found_by));
        if (!g_str_equal(robot->name, robot->address) && robot->found_by != VP_FOUND_LOCAL)
            g_string_append_printf(text, ", %s", robot->name);
        if (robot->problem)
            g_string_append_printf(text, ", %s", robot->problem);
        g_string_append(text, robot->remembered ? ")* " : ") ");
    }
    return g_string_free(text, FALSE);
}

static void check_list(const char *expected)
{
    g_autoptr(GPtrArray) robots = vp_discovery_list(VP_NO_DEADLINE, NULL);
    g_autofree char *actual = describe(robots);
    g_assert_cmpstr(actual, ==, expected);
}

static void check_default(const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *address = vp_discovery_default_address(VP_NO_DEADLINE, NULL, &error);
    vp_assert_contains(address ? address : error->message, expected);
}

static void note_list(GPtrArray *robots, gpointer data)
{
    g_autofree char *text = describe(robots);
    g_string_assign(data, text);
}

static void await_list(const GString *latest, const char *expected)
{
    for (gint64 end = vp_deadline_in(60); !g_str_equal(latest->str, expected);) {
        if (!vp_deadline_check(end, NULL, NULL))
            g_assert_cmpstr(latest->str, ==, expected);
        g_main_context_iteration(NULL, FALSE);
        g_usleep(10000);
    }
}

#define LOCAL "local (this computer) "

static void test_sources_and_default(void)
{
    g_autoptr(GPtrArray) on_usb = vp_adb_usb_list();
    if (on_usb->len > 0) {
        g_test_skip("an ADB device is plugged in");
        return;
    }
    g_assert_no_errno(g_chdir(make_folder("work")));
    check_list(LOCAL);
    check_default("No robot was found");

    g_assert_true(vp_discovery_remember("ssh://[::1]", "my key", NULL));
    check_default("ssh://[::1]");
    g_assert_true(vp_discovery_remember("one", NULL, NULL));
    g_assert_false(vp_discovery_remember("-two", NULL, NULL));
    check_default("Choose one with -s: ssh://[::1] one");

    write_file("robot_ip.txt", " one\r\nmore\n");
    g_setenv("ANKI_ROBOT_HOST", "ssh://two", TRUE);
    check_default("ssh://two");
    check_list("ssh://two (ANKI_ROBOT_HOST) one (robot_ip.txt)* ssh://[::1] (remembered)* " LOCAL);

    g_unsetenv("ANKI_ROBOT_HOST");
    write_file("robot_ip.txt", "-oX");
    check_default("robot_ip.txt, line 1: “-oX” is not");
    g_assert_true(vp_discovery_forget("ssh://[::1]", NULL));
    g_assert_true(vp_discovery_forget("never-known", NULL));
    check_list("one (remembered)* " LOCAL);
    g_assert_no_errno(g_chdir("/"));
}

static void cancel_at_approval(const char *message, gpointer cancellable)
{
    vp_assert_contains(message, "Waiting for approval");
    g_cancellable_cancel(cancellable);
}

static void test_unauthorized_at_adb_server(void)
{
    GSubprocess *server = start_adb_server();
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_old_adbd("--keys", vp_test_path("keys"), NULL);
    GSubprocess *client = start_daemon("adb", "connect", vp_test_server_get_address(adbd));
    g_autofree char *address = g_strconcat("usb:", vp_test_server_get_address(adbd), NULL);
    g_autofree char *expected = g_strconcat(address, " (adb server, unauthorized) " LOCAL, NULL);
    g_autoptr(GString) latest = g_string_new(NULL);
    g_autoptr(VpDiscovery) discovery = vp_discovery_new(note_list, latest);
    await_list(latest, expected);

    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    const VpConnectOptions options = {.status = cancel_at_approval, .user_data = cancellable};
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_robot_connect(address, &options, VP_NO_DEADLINE, cancellable, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    stop_daemon(client);
    stop_daemon(server);
}

/* This also shows that the real adb takes the stand-in for a device. */
static void test_adb_server(void)
{
    GSubprocess *server = start_adb_server();
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_free(vp_test_output("adb", "connect", vp_test_server_get_address(adbd)));
    g_autofree char *address = g_strconcat("usb:", vp_test_server_get_address(adbd), NULL);
    g_autofree char *expected = g_strconcat(address, " (adb server) " LOCAL, NULL);
    g_autoptr(GString) latest = g_string_new(NULL);
    VpDiscovery *discovery = vp_discovery_new(note_list, latest);
    await_list(latest, expected);

    g_autoptr(VpLink) link = connect_link(address, NULL);
    check_transfers(link, make_folder("far"), 65537);
    check_behaviour(link, make_folder("far"));
    g_autoptr(VpRobot) robot = connect_robot(address, NULL);
    if (vp_test_can_record())
        check_whole_job(robot);
    g_autoptr(GError) error = fail_to_connect("usb:absent", NULL);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
    g_assert_cmpuint(vp_test_server_count_connections(adbd), ==, 1);
    g_assert_nonnull(g_subprocess_get_identifier(server));

    stop_daemon(server);
    await_list(latest, LOCAL);
    vp_discovery_free(discovery);
}

static GSubprocess *start_bus(void)
{
    g_autofree char *config = g_strdup_printf(
        "<busconfig><listen>%s</listen><policy context='default'><allow own='*'/>"
        "<allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>",
        g_getenv("DBUS_SYSTEM_BUS_ADDRESS"));
    const char *path = vp_test_path("bus.conf");
    write_file(path, config);
    GSubprocess *bus = start_daemon("dbus-daemon", "--nofork", "--config-file", path);
    for (gint64 end = vp_deadline_in(60);; g_usleep(10000)) {
        g_autoptr(VpTestRun) ping = vp_test_run("dbus-send", "--system", "/", "a.b.c");
        if (ping->status == 0)
            return bus;
        g_assert_true(vp_deadline_check(end, NULL, NULL));
    }
}

static GSubprocess *start_avahi(void)
{
    const char *path = vp_test_path("avahi.conf");
    write_file(path, "[server]\nuse-ipv6=no\n[wide-area]\nenable-wide-area=no\n");
    return start_daemon("/usr/sbin/avahi-daemon", "--no-drop-root", "--no-chroot", "--no-rlimits",
                        "-f", path);
}

static void test_mdns(void)
{
    if (!has_own_network) {
        g_test_skip("a network namespace needs root");
        return;
    }
    GSubprocess *bus = start_bus();
    g_autoptr(GString) latest = g_string_new(NULL);
    VpDiscovery *discovery = vp_discovery_new(note_list, latest);
    await_list(latest, LOCAL);

    const char *announced = "ssh://127.0.0.1 (mDNS, Vector A1B2 [2J) " LOCAL;
    GSubprocess *avahi = start_avahi();
    GSubprocess *other = start_daemon("avahi-publish", "-fs", "Printer", "_ipp._tcp", "631");
    GSubprocess *robot =
        start_daemon("avahi-publish", "-fs", "Vector A1B2\033[2J", "_ankivector._tcp", "443");
    await_list(latest, announced);
    check_list(announced);

    stop_daemon(avahi);
    await_list(latest, LOCAL);
    avahi = start_avahi();
    await_list(latest, announced);
    stop_daemon(robot);
    await_list(latest, LOCAL);

    vp_discovery_free(discovery);
    stop_daemon(other);
    stop_daemon(avahi);
    stop_daemon(bus);
}

int main(int argc, char **argv)
{
    has_own_network = enter_own_network();
    g_setenv("DBUS_SYSTEM_BUS_ADDRESS",
             has_own_network ? "unix:path=/run/test-bus" : "unix:path=/nonexistent", TRUE);
    g_unsetenv("ANKI_ROBOT_HOST");
    g_unsetenv("ADB_SERVER_SOCKET");
    set_unused_server_port();
    vp_test_init(&argc, &argv);
    g_test_add_func("/discovery/sources-and-default", test_sources_and_default);
    g_test_add_func("/discovery/adb-server", test_adb_server);
    g_test_add_func("/discovery/unauthorized-at-adb-server", test_unauthorized_at_adb_server);
    g_test_add_func("/discovery/mdns", test_mdns);
    return g_test_run();
}
