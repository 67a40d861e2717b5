#include "vp-ssh-connection.h"

#include "vp-askpass.h"
#include "vp-child.h"
#include "vp-command.h"
#include "vp-error.h"

#include <glib/gstdio.h>

#define GREETING "victor-profiler is connected"
#define BEGINNING "victor-profiler begins"
/* Names the server. It ends with its input, so the connection never outlives this process. */
#define MASTER_COMMAND                                                                             \
    "exec sh -c 'cat /proc/$PPID/cmdline 2>/dev/null; echo " GREETING "; exec cat >/dev/null'"
#define NO_SHELL "The login gives no shell that runs commands"

enum {
    LOGIN_TIMEOUT_S = 60,
    MAX_LOGIN_NOISE = 65536,
};

struct VpSshConnection {
    char *folder; /* private */
    char *config;
    char *control_socket;
    VpStream *master;
    gboolean is_to_dropbear;
};

static VpStream *open_session(const VpSshConnection *self, const char *command, GError **error)
{
    /* Without its master, ssh would make a connection of its own. The proxy prevents that. */
    const char *argv[] = {
        "ssh", "-F",    "none",  "-S", self->control_socket, "-T", "-o", "ProxyCommand=false",
        "--",  "robot", command, NULL};
    return vp_child_spawn(argv, NULL, TRUE, error);
}

/* Also skips what the login's start-up files print. By bytes, so as to take none of the output. */
static gboolean await_beginning(VpStream *session, gint64 deadline, GCancellable *cancellable,
                                GError **error)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    while (!g_str_has_suffix(seen->str, BEGINNING "\n")) {
        char byte;
        gssize count = vp_stream_read(session, &byte, 1, deadline, cancellable, error);
        if (count < 0)
            return FALSE;
        if (count == 0 || seen->len == MAX_LOGIN_NOISE)
            return vp_fail(error, G_IO_ERROR_FAILED, NO_SHELL);
        g_string_append_c(seen, byte ? byte : ' ');
    }
    return TRUE;
}

VpStream *vp_ssh_connection_run(VpSshConnection *self, const char *command, gint64 deadline,
                                GCancellable *cancellable, GError **error)
{
    g_autofree char *announced = g_strconcat("echo " BEGINNING "; ", command, NULL);
    g_autoptr(VpStream) session = open_session(self, announced, error);
    if (!session ||
        !await_beginning(session, vp_deadline_unless_stalled(deadline), cancellable, error))
        return NULL;
    return g_steal_pointer(&session);
}

gboolean vp_ssh_connection_is_open(const VpSshConnection *self)
{
    return vp_child_is_running(self->master);
}

gboolean vp_ssh_connection_is_to_dropbear(const VpSshConnection *self)
{
    return self->is_to_dropbear;
}

void vp_ssh_connection_free(VpSshConnection *self)
{
    vp_stream_free(self->master);
    g_unlink(self->control_socket);
    g_unlink(self->config);
    g_rmdir(self->folder);
    g_free(self->control_socket);
    g_free(self->config);
    g_free(self->folder);
    g_free(self);
}

/* ssh keeps the first value that it reads. So options on its command line would overrule the user,
 * while those in a file, after the user's own, are only defaults. */
static gboolean write_config(const char *path, const char *host, GError **error)
{
    const char *home = g_get_home_dir();
    g_autofree char *config =
        g_strdup_printf("Include \"%s/.ssh/config\"\n"
                        "UserKnownHostsFile \"%s/.ssh/known_hosts\"\n"
                        /* Not for a jump host, which reads this file too. */
                        "Host %s\n"
                        "User root\n"
                        /* The robot's OpenSSH 7.1 signs and checks RSA only with SHA-1. */
                        "HostKeyAlgorithms +ssh-rsa\n"
                        "PubkeyAcceptedKeyTypes +ssh-rsa\n"
                        "ConnectTimeout 20\n"
                        "ServerAliveInterval 5\n"
                        "ServerAliveCountMax 4\n"
                        "Host *\n"
                        "Include /etc/ssh/ssh_config\n",
                        home, home, host);
    g_autofree char *users_folder = g_build_filename(home, ".ssh", NULL);
    g_mkdir(users_folder, 0700);
    return g_file_set_contents_full(path, config, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static const char *choose_user(const VpAddress *address)
{
    const char *user = address->user ? address->user : g_getenv("ANKI_ROBOT_USER");
    return user && *user ? user : NULL;
}

static GStrv build_master_argv(const VpSshConnection *self, const VpAddress *address,
                               const char *key_file)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "ssh", "-F", self->config, "-M", "-S", self->control_socket,
                            NULL);
    /* No terminal, and nothing forwarded to a robot that is not trusted. */
    g_strv_builder_add_many(argv, "-T", "-a", "-x", "-oClearAllForwardings=yes",
                            "-oControlPersist=no", "-oRemoteCommand=none", "-oLogLevel=ERROR",
                            "-oNumberOfPasswordPrompts=1", "-oPasswordAuthentication=no",
                            "-oKbdInteractiveAuthentication=no", NULL);
    /* Or an agent's keys would go first, and could use up the six tries that sshd allows. */
    if (key_file)
        g_strv_builder_add_many(argv, "-i", key_file, "-oIdentitiesOnly=yes", NULL);
    if (choose_user(address))
        g_strv_builder_add_many(argv, "-l", choose_user(address), NULL);
    if (address->port) {
        g_autofree char *port = g_strdup_printf("-p%u", address->port);
        g_strv_builder_add(argv, port);
    }
    g_strv_builder_add_many(argv, "--", address->host, MASTER_COMMAND, NULL);
    return g_strv_builder_end(argv);
}

static gboolean await_greeting(VpSshConnection *self, VpAskpass *askpass,
                               const VpConnectOptions *options, gint64 deadline,
                               GCancellable *cancellable, GError **error)
{
    g_autofree char *seen = g_malloc(MAX_LOGIN_NOISE);
    gsize size = 0;
    deadline = vp_deadline_within(deadline, LOGIN_TIMEOUT_S);
    while (!memmem(seen, size, GREETING, strlen(GREETING))) {
        gint64 asked = g_get_monotonic_time();
        vp_askpass_answer(askpass, options);
        deadline += g_get_monotonic_time() - asked;
        if (!vp_deadline_check(deadline, cancellable, error))
            return FALSE;

        g_autoptr(GError) failure = NULL;
        gssize count = vp_stream_read(self->master, seen + size, MAX_LOGIN_NOISE - size,
                                      vp_deadline_in(0.05), cancellable, &failure);
        size += (gsize)MAX(count, 0);
        if (count == 0 || size == MAX_LOGIN_NOISE)
            return vp_fail(error, G_IO_ERROR_FAILED, NO_SHELL);
        if (failure && !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    self->is_to_dropbear = memmem(seen, size, "dropbear", strlen("dropbear")) != NULL;
    return TRUE;
}

static void explain_failure(GError **error, const GError *failure, const char *declined_key,
                            const VpAddress *address, const char *key_file)
{
    const char *said = failure->message;
    const char *stop = g_str_has_suffix(said, ".") ? "" : ".";
    if (failure->domain != VP_COMMAND_ERROR) {
        g_propagate_error(error, g_error_copy(failure));
    } else if (declined_key) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                    "Its host key, %s, is new and was not accepted. To trust it, accept it when "
                    "asked, or log in once with ssh",
                    declined_key);
    } else if (strstr(said, "IDENTIFICATION HAS CHANGED")) {
        g_autofree char *name = address->port && address->port != 22
                                    ? g_strdup_printf("'[%s]:%u'", address->host, address->port)
                                    : g_strdup(address->host);
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                    "Its host key has changed, so this may be another machine. If you expected "
                    "that, forget the old key: ssh-keygen -R %s",
                    name);
    } else if (strstr(said, "UNPROTECTED PRIVATE KEY") && strstr(said, "Permission denied")) {
        /* As a robot's key is when it has just been downloaded. */
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                    "ssh ignores a key file that other users can read. Run chmod 600 on %s",
                    key_file ? key_file : "the robot's key file");
    } else if (strstr(said, "Too many authentication failures")) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                            "It hung up after too many wrong keys. Choose the robot's key file");
    } else if (strstr(said, "Permission denied")) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                    "%s%s Choose the robot's key file, or add it to your agent with ssh-add, as a "
                    "key with a passphrase must be",
                    said, stop);
    } else {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_HOST_UNREACHABLE,
                    "%s%s Check the address, and that the robot is awake and its firmware has SSH",
                    said, stop);
    }
}

static gboolean check_settings(const VpAddress *address, const char *key_file, GError **error)
{
    if (choose_user(address) && !vp_address_is_user_name(choose_user(address)))
        return vp_fail(error, G_IO_ERROR_INVALID_ARGUMENT, "ANKI_ROBOT_USER is not a user's name");
    if (key_file && g_access(key_file, R_OK) != 0)
        return vp_fail(error, g_io_error_from_errno(errno), "Cannot read the key file %s: %s",
                       key_file, g_strerror(errno));
    return TRUE;
}

static gboolean log_in(VpSshConnection *self, const VpAddress *address,
                       const VpConnectOptions *options, gint64 deadline, GCancellable *cancellable,
                       GError **error)
{
    g_autoptr(VpAskpass) askpass = vp_askpass_new(self->folder, error);
    if (!askpass || !write_config(self->config, address->host, error))
        return FALSE;
    g_auto(GStrv) shown = build_master_argv(self, address, options->ssh_key_file ? "…" : NULL);
    g_autofree char *line = g_strjoinv(" ", shown);
    g_debug("Running %s", line);
    g_auto(GStrv) argv = build_master_argv(self, address, options->ssh_key_file);
    self->master = vp_child_spawn((const char *const *)argv, askpass->environment, FALSE, error);
    if (!self->master) {
        g_prefix_error(error, "This needs the OpenSSH client: ");
        return FALSE;
    }
    g_autoptr(GError) failure = NULL;
    if (await_greeting(self, askpass, options, deadline, cancellable, &failure))
        return TRUE;
    g_debug("ssh failed: %s", failure->message);
    explain_failure(error, failure, askpass->declined_key, address, options->ssh_key_file);
    return FALSE;
}

VpSshConnection *vp_ssh_connection_open(const VpAddress *address, const VpConnectOptions *options,
                                        gint64 deadline, GCancellable *cancellable, GError **error)
{
    if (!check_settings(address, options->ssh_key_file, error))
        return NULL;
    /* Not in TMPDIR, which may be too long for the path of a socket. */
    g_autofree char *folder = g_strdup("/tmp/victor-profiler-XXXXXX");
    if (!g_mkdtemp(folder))
        return vp_fail_null(error, g_io_error_from_errno(errno), "Cannot make a folder in /tmp: %s",
                            g_strerror(errno));
    g_autoptr(VpSshConnection) self = g_new0(VpSshConnection, 1);
    self->config = g_build_filename(folder, "config", NULL);
    self->control_socket = g_build_filename(folder, "control", NULL);
    self->folder = g_steal_pointer(&folder);
    if (!log_in(self, address, options, deadline, cancellable, error))
        return NULL;
    return g_steal_pointer(&self);
}
