/* The system's ssh against the real sshd, held to the host key algorithm of the robot's
 * OpenSSH 7.1. */
#include "link-checks.h"
#include "robot-checks.h"
#include "stand-ins.h"
#include "vp-child.h"
#include "vp-discovery.h"
#include "vp-test-listener.h"
#include "vp-test-relay.h"
#include "vp-test-server.h"
#include "vp-test.h"

#include <glib/gstdio.h>

typedef struct {
    VpTestServer *sshd;
    char *address;
    VpConnectOptions options;
    gboolean accept;
    guint questions;
    char *fingerprint;
} Fixture;

static gboolean confirm(const char *host, const char *fingerprint, gpointer data)
{
    Fixture *fixture = data;
    vp_assert_contains(host, "127.0.0.1");
    fixture->questions++;
    g_free(fixture->fingerprint);
    fixture->fingerprint = g_strdup(fingerprint);
    return fixture->accept;
}

static void set_up(Fixture *fixture)
{
    const char *key = make_key("my key", "");
    fixture->sshd = start_sshd(key);
    fixture->address = g_strdup_printf("ssh://%s@%s", g_get_user_name(),
                                       vp_test_server_get_address(fixture->sshd));
    fixture->options = (VpConnectOptions){key, confirm, NULL, fixture};
    fixture->accept = TRUE;
}

typedef void (*SshTest)(Fixture *fixture);

static void run_with_sshd(gconstpointer test)
{
    Fixture fixture = {0};
    set_up(&fixture);
    ((SshTest)test)(&fixture);
    vp_test_server_free(fixture.sshd);
    g_free(fixture.address);
    g_free(fixture.fingerprint);
}

static void check_refused(const Fixture *fixture, const char *reason)
{
    g_autoptr(GError) error = fail_to_connect(fixture->address, &fixture->options);
    vp_assert_contains(error->message, reason);
}

static void test_link(Fixture *fixture)
{
    g_autoptr(VpLink) link = connect_link(fixture->address, &fixture->options);
    check_transfers(link, make_folder("far"), G_MAXSIZE);
    check_behaviour(link, make_folder("far"));
    g_assert_cmpuint(vp_test_server_count_connections(fixture->sshd), ==, 1);
}

static void test_job(Fixture *fixture)
{
    g_autoptr(VpRobot) robot = connect_robot(fixture->address, &fixture->options);
    if (vp_test_can_record())
        check_whole_job(robot);
}

static void test_host_key(Fixture *fixture)
{
    g_autofree char *listing = vp_test_output("ssh-keygen", "-l", "-f", vp_test_path("host_key"));
    g_auto(GStrv) fields = g_strsplit(listing, " ", -1);
    fixture->options.confirm_host_key = NULL;
    check_refused(fixture, fields[1]);
    fixture->options.confirm_host_key = confirm;
    fixture->accept = FALSE;
    check_refused(fixture, "not accepted");
    g_assert_cmpstr(fixture->fingerprint + strlen("RSA "), ==, fields[1]);

    fixture->accept = TRUE;
    vp_robot_unref(connect_robot(fixture->address, &fixture->options));
    vp_robot_unref(connect_robot(fixture->address, &fixture->options));
    g_assert_cmpuint(fixture->questions, ==, 2);

    g_free(vp_test_output("mv", make_key("other", ""), vp_test_path("host_key")));
    check_refused(fixture, "ssh-keygen -R '[127.0.0.1]:");
    g_assert_cmpuint(fixture->questions, ==, 2);
}

static void test_key_files(Fixture *fixture)
{
    const char *right_key = fixture->options.ssh_key_file;
    fixture->options.ssh_key_file = make_key("wrong", "");
    check_refused(fixture, "Choose the robot's key file");
    fixture->options.ssh_key_file = vp_test_path("absent");
    check_refused(fixture, "Cannot read the key file");

    fixture->options.ssh_key_file = right_key;
    g_assert_no_errno(g_chmod(right_key, 0644));
    check_refused(fixture, "Run chmod 600 on");
    g_assert_no_errno(g_chmod(right_key, 0600));

    fixture->options.ssh_key_file = NULL;
    g_assert_true(vp_discovery_remember(fixture->address, right_key, NULL));
    vp_robot_unref(connect_robot(fixture->address, &fixture->options));

    g_free(vp_test_output("ssh-keygen", "-p", "-a", "1", "-N", "secret", "-f", right_key));
    check_refused(fixture, "ssh-add");
}

/* Sets SSH_AUTH_SOCK. */
static VpStream *start_agent(void)
{
    const char *argv[] = {"ssh-agent", "-D", "-a", vp_test_path("agent"), NULL};
    VpStream *agent = vp_child_spawn(argv, NULL, 0, NULL);
    char listening;
    g_assert_true(vp_stream_read_exactly(agent, &listening, 1, VP_NO_DEADLINE, NULL, NULL));
    g_setenv("SSH_AUTH_SOCK", vp_test_path("agent"), TRUE);
    return agent;
}

static void test_crowded_agent(Fixture *fixture)
{
    g_autoptr(VpStream) agent = start_agent();
    g_free(vp_test_output("ssh-add", make_key("one", ""), make_key("two", "")));
    vp_robot_unref(connect_robot(fixture->address, &fixture->options));
    fixture->options.ssh_key_file = NULL;
    check_refused(fixture, "too many wrong keys");
    g_unsetenv("SSH_AUTH_SOCK");
}

static void test_agent(Fixture *fixture)
{
    g_autoptr(VpStream) agent = start_agent();
    g_free(vp_test_output("ssh-add", fixture->options.ssh_key_file));
    write_file(vp_test_path(".ssh/config"), "IdentityFile /nonexistent\nForwardAgent yes\n");
    fixture->options.ssh_key_file = NULL;
    g_autoptr(VpLink) link = connect_link(fixture->address, &fixture->options);
    g_unsetenv("SSH_AUTH_SOCK");
    g_autofree char *forwarded = run_script(link, "printf %s \"$SSH_AUTH_SOCK\"");
    g_assert_cmpstr(forwarded, ==, "");
}

static void test_users_config(Fixture *fixture)
{
    g_autofree char *config = g_strdup_printf(
        "Host vector\n HostName 127.0.0.1\n Port %s\n User %s\n IdentityFile \"%s\"\n"
        " UserKnownHostsFile %s\n RequestTTY force\n RemoteCommand top\n",
        strrchr(fixture->address, ':') + 1, g_get_user_name(), fixture->options.ssh_key_file,
        vp_test_path("hosts"));
    write_file(vp_test_path(".ssh/config"), config);
    fixture->options.ssh_key_file = NULL;
    g_autoptr(VpLink) link = connect_link("ssh://vector", &fixture->options);
    g_autofree char *output = run_script(link, "echo raw");
    g_assert_cmpstr(output, ==, "raw\n");
    g_assert_true(g_file_test(vp_test_path("hosts"), G_FILE_TEST_EXISTS));
}

static void test_user_from_environment(Fixture *fixture)
{
    g_free(fixture->address);
    fixture->address = g_strconcat("ssh://", vp_test_server_get_address(fixture->sshd), NULL);
    fixture->options.ssh_key_file = make_key("wrong", "");
    check_refused(fixture, "root@127.0.0.1: Permission denied");
    g_setenv("ANKI_ROBOT_USER", "engine", TRUE);
    check_refused(fixture, "engine@127.0.0.1: Permission denied");
    g_setenv("ANKI_ROBOT_USER", "-oX", TRUE);
    check_refused(fixture, "ANKI_ROBOT_USER");
    g_unsetenv("ANKI_ROBOT_USER");
}

static void test_cut(Fixture *fixture)
{
    g_autoptr(VpTestRelay) relay =
        vp_test_relay_new(vp_test_server_get_address(fixture->sshd), NULL);
    g_autofree char *address =
        g_strdup_printf("ssh://%s@%s", g_get_user_name(), vp_test_relay_get_address(relay));
    g_autoptr(VpRobot) robot = connect_robot(address, &fixture->options);
    vp_test_relay_cut_after(relay, 100000);
    g_autoptr(GOutputStream) copy = g_memory_output_stream_new_resizable();
    for (int attempt = 0; attempt < 2; attempt++) {
        g_autoptr(GError) error = NULL;
        vp_robot_pull(robot, "/dev/zero", &(VpDownload){copy, G_MAXUINT32}, VP_NO_DEADLINE, NULL,
                      &error);
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
    }
    g_assert_cmpuint(vp_test_server_count_connections(fixture->sshd), ==, 1);
}

/* OpenSSH 7.1 announces no signature algorithms, and ssh then signs with ssh-rsa or not at all. A
 * current sshd announces the newer ones even when it refuses them, so ssh is asked instead. */
static void test_may_sign_with_ssh_rsa(void)
{
    g_autofree char *ssh = g_find_program_in_path("ssh");
    g_autofree char *script = g_strdup_printf("#!/bin/sh\n%s -G \"$@\" >\"$0.settings\"\n", ssh);
    write_file(vp_test_path("bin/ssh"), script);
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", vp_test_path("bin"), TRUE);
    g_error_free(fail_to_connect("ssh://127.0.0.1", NULL));
    g_setenv("PATH", path, TRUE);
    g_free(vp_test_output("grep", "-E", "^pubkeyaccepted.*,ssh-rsa(,|$)",
                          vp_test_path("bin/ssh.settings")));
}

static void test_wrong_address(void)
{
    g_autoptr(VpTestListener) closed = vp_test_listener_new_closed();
    g_autofree char *address = g_strconcat("ssh://", vp_test_listener_get_address(closed), NULL);
    g_autoptr(GError) error = fail_to_connect(address, NULL);
    vp_assert_contains(error->message, "Connection refused. Check the address");
}

int main(int argc, char **argv)
{
    g_unsetenv("SSH_AUTH_SOCK");
    g_unsetenv("ANKI_ROBOT_USER");
    vp_test_init(&argc, &argv);
    g_test_add_data_func("/ssh/link", test_link, run_with_sshd);
    g_test_add_data_func("/ssh/job", test_job, run_with_sshd);
    g_test_add_data_func("/ssh/host-key", test_host_key, run_with_sshd);
    g_test_add_data_func("/ssh/key-files", test_key_files, run_with_sshd);
    g_test_add_data_func("/ssh/agent", test_agent, run_with_sshd);
    g_test_add_data_func("/ssh/crowded-agent", test_crowded_agent, run_with_sshd);
    g_test_add_data_func("/ssh/users-config", test_users_config, run_with_sshd);
    g_test_add_data_func("/ssh/user-from-environment", test_user_from_environment, run_with_sshd);
    g_test_add_data_func("/ssh/cut", test_cut, run_with_sshd);
    g_test_add_func("/ssh/may-sign-with-ssh-rsa", test_may_sign_with_ssh_rsa);
    g_test_add_func("/ssh/wrong-address", test_wrong_address);
    return g_test_run();
}
