/* A robot's ADB daemon, which takes one client and restarts after each, and an address that names
 * no link. The latter means port 5555, so it is tried only in a network of the program's own. */
#include "robot-checks.h"
#include "stand-ins.h"
#include "vp-discovery.h"
#include "vp-test.h"

#define HOST "127.0.0.1"

enum {
    ADB_PORT = 5555,
    RESTART_MS = 300,
};

static gboolean has_own_network;

static void connect_and_leave(const char *address, const VpConnectOptions *options)
{
    g_autoptr(VpRobot) robot = connect_robot(address, options);
    g_assert_true(vp_robot_answers(robot, VP_NO_DEADLINE, NULL));
}

static void test_restarts(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_lone_adbd(vp_test_find_free_port(), 1000);
    for (int i = 0; i < 2; i++)
        connect_and_leave(vp_test_server_get_address(adbd), NULL);
    g_assert_cmpuint(vp_test_server_count_connections(adbd), ==, 2);
}

static void test_held(void)
{
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_lone_adbd(vp_test_find_free_port(), RESTART_MS);
    g_autoptr(VpRobot) holder = connect_robot(vp_test_server_get_address(adbd), NULL);
    g_autoptr(GError) error = fail_to_connect(vp_test_server_get_address(adbd), NULL);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_BUSY);
    vp_assert_contains(error->message, "Another program");
    g_assert_true(vp_robot_answers(holder, VP_NO_DEADLINE, NULL));
}

static void test_held_by_adb_server(void)
{
    GSubprocess *server = start_adb_server();
    guint16 port = vp_test_find_free_port();
    g_autoptr(VpTestServer) adbd = vp_test_server_new_lone_adbd(port, RESTART_MS);
    g_free(vp_test_output("adb", "connect", vp_test_server_get_address(adbd)));
    g_autofree char *by_name = g_strdup_printf("localhost:%u", port);
    connect_and_leave(vp_test_server_get_address(adbd), NULL);
    connect_and_leave(by_name, NULL);
    g_assert_cmpuint(vp_test_server_count_connections(adbd), ==, 1);
    stop_daemon(server);
}

static gboolean trust(const char *host, const char *fingerprint, gpointer data)
{
    return TRUE;
}

static const VpConnectOptions trusting = {.confirm_host_key = trust};

static void configure_ssh(VpTestServer *sshd, const char *key)
{
    g_autofree char *config = g_strdup_printf(
        "Port %s\nIdentityFile \"%s\"\n", strchr(vp_test_server_get_address(sshd), ':') + 1, key);
    write_file(vp_test_path(".ssh/config"), config);
}

typedef void (*BareTest)(VpTestServer *sshd);

static void run_with_sshd(gconstpointer test)
{
    if (!has_own_network) {
        g_test_skip("a network namespace needs root");
        return;
    }
    g_autoptr(VpTestServer) sshd = start_sshd(make_key("key", ""));
    configure_ssh(sshd, vp_test_path("key"));
    ((BareTest)test)(sshd);
}

static void test_adb_goes_first(VpTestServer *sshd)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_lone_adbd(ADB_PORT, 100);
    g_autoptr(VpRobot) holder = connect_robot(HOST, &trusting);
    g_assert_cmpuint(vp_test_server_count_connections(sshd), ==, 0);
    connect_and_leave(HOST, &trusting);
    g_assert_cmpuint(vp_test_server_count_connections(sshd), ==, 1);
}

static void test_adb_is_off(VpTestServer *sshd)
{
    connect_and_leave(HOST, &trusting);

    configure_ssh(sshd, "/nonexistent");
    g_autoptr(GError) error = fail_to_connect(HOST, &trusting);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
    g_assert_true(g_pattern_match_simple("*By SSH: *key file*By ADB: *refused*", error->message));

    g_assert_true(vp_discovery_remember("ssh://" HOST, vp_test_path("key"), NULL));
    connect_and_leave(HOST, &trusting);
}

/* A port whose queue is full drops what comes, as the robot's firewall does. */
static void test_firewall(VpTestServer *sshd)
{
    g_autoptr(GSocketAddress) port = g_inet_socket_address_new_from_string(HOST, ADB_PORT);
    g_autoptr(GSocket) full = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GSocket) filler = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_socket_set_listen_backlog(full, 0);
    g_assert_true(g_socket_bind(full, port, TRUE, NULL) && g_socket_listen(full, NULL));
    g_assert_true(g_socket_connect(filler, port, NULL, NULL));
    connect_and_leave(HOST, &trusting);
    g_assert_cmpuint(vp_test_server_count_connections(sshd), ==, 1);
}

static void test_slow_restart_without_ssh(VpTestServer *sshd)
{
    configure_ssh(sshd, "/nonexistent");
    g_autoptr(VpTestServer) adbd = vp_test_server_new_lone_adbd(ADB_PORT, 1500);
    connect_and_leave(HOST, &trusting);
    connect_and_leave(HOST, &trusting);
    g_assert_cmpuint(vp_test_server_count_connections(adbd), ==, 2);
}

int main(int argc, char **argv)
{
    has_own_network = enter_own_network();
    g_unsetenv("SSH_AUTH_SOCK");
    g_unsetenv("ADB_SERVER_SOCKET");
    set_unused_server_port();
    vp_test_init(&argc, &argv);
    g_test_add_func("/lone-adbd/restarts", test_restarts);
    g_test_add_func("/lone-adbd/held", test_held);
    g_test_add_func("/lone-adbd/held-by-adb-server", test_held_by_adb_server);
    g_test_add_data_func("/bare-address/adb-goes-first", test_adb_goes_first, run_with_sshd);
    g_test_add_data_func("/bare-address/adb-is-off", test_adb_is_off, run_with_sshd);
    g_test_add_data_func("/bare-address/firewall", test_firewall, run_with_sshd);
    g_test_add_data_func("/bare-address/slow-restart-without-ssh", test_slow_restart_without_ssh,
                         run_with_sshd);
    return g_test_run();
}
