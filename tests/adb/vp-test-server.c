#include "vp-test-server.h"

#include "vp-test-listener.h"
#include "vp-test.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

struct VpTestServer {
    GStrv argv;
    GStrv environment;
    VpTestListener *listener;
    GPtrArray *daemons;
    gint connections;
    guint restart_ms; /* 0 unless it serves one client at a time */
    GCancellable *closing;
};

/* A mount namespace belongs to a thread and its children, so the rest of the test is untouched.
 * Whoever may not make one cannot mount on the real /run either. */
static void isolate_run(void)
{
    if (unshare(CLONE_NEWNS) == 0) {
        g_assert_no_errno(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL));
        g_assert_no_errno(mount("run", "/run", "tmpfs", MS_NOEXEC, "mode=0755"));
    }
    g_mkdir_with_parents("/run/sshd", 0755); /* root's sshd insists on it */
}

static void start_daemon(GSocket *socket, gpointer data)
{
    VpTestServer *self = data;
    if (g_atomic_int_add(&self->connections, 1) == 0)
        isolate_run();
    int fd = g_socket_get_fd(socket);
    g_assert_no_errno(fcntl(fd, F_SETFL, 0));
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_subprocess_launcher_set_environ(launcher, self->environment);
    g_subprocess_launcher_take_stdin_fd(launcher, fcntl(fd, F_DUPFD_CLOEXEC, 3));
    g_subprocess_launcher_take_stdout_fd(launcher, fcntl(fd, F_DUPFD_CLOEXEC, 3));
    g_autoptr(GError) error = NULL;
    g_ptr_array_add(self->daemons, g_subprocess_launcher_spawnv(
                                       launcher, (const char *const *)self->argv, &error));
    g_assert_no_error(error);
}

/* Meanwhile the kernel accepts other clients, and nobody answers them. */
static void serve_alone(GSocket *socket, gpointer data)
{
    VpTestServer *self = data;
    start_daemon(socket, self);
    if (g_subprocess_wait(self->daemons->pdata[self->daemons->len - 1], self->closing, NULL))
        vp_test_listener_refuse_for(g_atomic_pointer_get(&self->listener), self->restart_ms);
}

static void stop_daemon(gpointer daemon)
{
    g_subprocess_force_exit(daemon);
    g_subprocess_wait(daemon, NULL, NULL);
    g_object_unref(daemon);
}

static VpTestServer *server_new(const char *const *argv, guint16 port, guint restart_ms)
{
    VpTestServer *self = g_new0(VpTestServer, 1);
    self->argv = g_strdupv((char **)argv);
    self->environment = vp_test_environ();
    self->daemons = g_ptr_array_new_with_free_func(stop_daemon);
    self->restart_ms = restart_ms;
    self->closing = g_cancellable_new();
    VpTestListener *listener =
        vp_test_listener_new_at(port, restart_ms ? serve_alone : start_daemon, self);
    g_atomic_pointer_set(&self->listener, listener);
    return self;
}

VpTestServer *vp_test_server_new(const char *const *argv)
{
    return server_new(argv, 0, 0);
}

VpTestServer *vp_test_server_new_lone_adbd(guint16 port, guint restart_ms)
{
    return server_new((const char *[]){OLD_ADBD, NULL}, port, restart_ms);
}

guint16 vp_test_find_free_port(void)
{
    g_autoptr(VpTestListener) unused = vp_test_listener_new_closed();
    return vp_test_listener_get_port(unused);
}

VpTestServer *vp_test_server_new_old_adbd(const char *option, ...)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, OLD_ADBD);
    va_list options;
    va_start(options, option);
    for (; option; option = va_arg(options, const char *))
        g_strv_builder_add(builder, option);
    va_end(options);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return vp_test_server_new((const char *const *)argv);
}

void vp_test_server_free(VpTestServer *self)
{
    g_cancellable_cancel(self->closing);
    vp_test_listener_free(self->listener);
    g_object_unref(self->closing);
    g_ptr_array_unref(self->daemons);
    g_strfreev(self->environment);
    g_strfreev(self->argv);
    g_free(self);
}

const char *vp_test_server_get_address(const VpTestServer *self)
{
    return vp_test_listener_get_address(self->listener);
}

guint vp_test_server_count_connections(VpTestServer *self)
{
    return (guint)g_atomic_int_get(&self->connections);
}
