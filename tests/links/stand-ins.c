#include "stand-ins.h"

#include "robot-checks.h"
#include "vp-socket-stream.h"
#include "vp-test-listener.h"
#include "vp-test.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>

static void die_with_test(gpointer unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GSubprocess *start_daemonv(const char *const *argv)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_auto(GStrv) environment = vp_test_environ();
    g_subprocess_launcher_set_environ(launcher, environment);
    g_subprocess_launcher_set_child_setup(launcher, die_with_test, NULL, NULL);
    g_autoptr(GError) error = NULL;
    GSubprocess *daemon = g_subprocess_launcher_spawnv(launcher, argv, &error);
    g_assert_no_error(error);
    return daemon;
}

void stop_daemon(GSubprocess *daemon)
{
    g_subprocess_send_signal(daemon, SIGTERM);
    g_subprocess_wait(daemon, NULL, NULL);
    g_object_unref(daemon);
}

static void await_server(guint16 port)
{
    for (gint64 end = vp_deadline_in(60);; g_usleep(10000)) {
        g_autoptr(VpStream) stream = vp_socket_stream_connect("127.0.0.1", port, end, NULL, NULL);
        if (stream)
            return;
        g_assert_true(vp_deadline_check(end, NULL, NULL));
    }
}

guint16 set_unused_server_port(void)
{
    g_autoptr(VpTestListener) unused = vp_test_listener_new_closed();
    g_setenv("ANDROID_ADB_SERVER_PORT", strchr(vp_test_listener_get_address(unused), ':') + 1,
             TRUE);
    return vp_test_listener_get_port(unused);
}

GSubprocess *start_adb_server(void)
{
    guint16 port = set_unused_server_port();
    GSubprocess *server =
        start_daemon("env", "ADB_USB=0", "ADB_EMU=0", "ADB_MDNS=0", "adb", "server", "nodaemon");
    await_server(port);
    return server;
}

gboolean enter_own_network(void)
{
    if (unshare(CLONE_NEWNET | CLONE_NEWNS) != 0)
        return FALSE;
    g_assert_no_errno(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
    g_assert_no_errno(mount("run", "/run", "tmpfs", 0, "mode=0755"));
    int status;
    g_assert_true(g_spawn_command_line_sync("ip link set lo up", NULL, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    return TRUE;
}

const char *make_key(const char *name, const char *passphrase)
{
    const char *path = vp_test_path(name);
    g_free(vp_test_output("ssh-keygen", "-q", "-t", "rsa", "-b", "1024", "-a", "1", "-N",
                          passphrase, "-f", path));
    return path;
}

VpTestServer *start_sshd(const char *key)
{
    g_autofree char *config = g_strdup_printf(
        "HostKey %s\nAuthorizedKeysFile \"%s.pub\"\nSetEnv HOME=%s\nStrictModes no\n"
        "HostKeyAlgorithms ssh-rsa\nMaxAuthTries 2\n",
        make_key("host_key", ""), key, g_get_home_dir());
    const char *config_file = vp_test_path("sshd_config");
    write_file(config_file, config);
    /* Or ssh would also offer the keys in the real home. */
    write_file(vp_test_path(".ssh/config"), "IdentityFile /nonexistent\n");
    return vp_test_server_new(
        (const char *[]){"/usr/sbin/sshd", "-i", "-E", "/dev/null", "-f", config_file, NULL});
}
