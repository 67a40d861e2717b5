#include "stand-ins.h"

#include "robot-checks.h"
#include "vp-socket-stream.h"
#include "vp-test-listener.h"
#include "vp-test.h"

#include <sched.h>
#include <signal.h>
#include <sys/mount.h>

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
    if (unshare(CLONE_NEWNS) != 0 || !vp_test_enter_own_network())
        return FALSE;
    g_assert_no_errno(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
    g_assert_no_errno(mount("run", "/run", "tmpfs", 0, "mode=0755"));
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
