/* Commands share one connection, except with dropbear.
 *
 * Starting a command takes two requests, a round trip apart: one opens a channel, and one names the
 * command. If any other command of the connection ends between them, dropbear 2022.82 to 2024.85
 * closes the new channel, runs its command all the same, and may abort on the first output, which
 * drops the whole connection. So with dropbear each command has a connection to itself, which
 * serves the next only if that command is known to have ended. Pulls then take turns, since a login
 * costs the robot more than their overlap saves. */
#include "vp-ssh-link.h"

#include "vp-child.h"
#include "vp-shell-link.h"
#include "vp-ssh-connection.h"

typedef struct {
    VpLink link;
    VpSshConnection *shared; /* NULL with dropbear */
    GAsyncQueue *idle;       /* of VpSshConnection */
    GAsyncQueue *pull_turn;  /* empty while a pull runs */
    VpAddress *address;
    char *key_file;
    GHashTable *accepted_keys;    /* as "HOST FINGERPRINT", since ssh may be unable to store them */
    const VpConnectOptions *user; /* who can be asked only during the first login */
} SshLink;

typedef struct {
    SshLink *lender;
    VpSshConnection *connection;
} Loan;

static gboolean confirm_host_key(const char *host, const char *fingerprint, gpointer data)
{
    SshLink *self = data;
    g_autofree char *key = g_strjoin(" ", host, fingerprint, NULL);
    if (self->user && self->user->confirm_host_key &&
        self->user->confirm_host_key(host, fingerprint, self->user->user_data))
        g_hash_table_add(self->accepted_keys, g_strdup(key));
    return g_hash_table_contains(self->accepted_keys, key);
}

static VpSshConnection *log_in(SshLink *self, gint64 deadline, GCancellable *cancellable,
                               GError **error)
{
    VpConnectOptions options = {self->key_file, confirm_host_key, .user_data = self};
    return vp_ssh_connection_open(self->address, &options, deadline, cancellable, error);
}

static void end_loan(gboolean command_has_ended, gpointer data)
{
    g_autofree Loan *loan = data;
    if (command_has_ended)
        g_async_queue_push(loan->lender->idle, loan->connection);
    else
        vp_ssh_connection_free(loan->connection);
}

static VpSshConnection *borrow(SshLink *self, gint64 deadline, GCancellable *cancellable,
                               GError **error)
{
    for (VpSshConnection *idle; (idle = g_async_queue_try_pop(self->idle));) {
        if (vp_ssh_connection_is_open(idle))
            return idle;
        vp_ssh_connection_free(idle);
    }
    return log_in(self, deadline, cancellable, error);
}

static VpStream *run_alone(SshLink *self, const char *command, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    g_autoptr(VpSshConnection) connection = borrow(self, deadline, cancellable, error);
    VpStream *session =
        connection ? vp_ssh_connection_run(connection, command, deadline, cancellable, error)
                   : NULL;
    if (!session)
        return NULL;
    Loan *loan = g_new(Loan, 1);
    *loan = (Loan){self, g_steal_pointer(&connection)};
    vp_child_notify_when_freed(session, end_loan, loan);
    return session;
}

static VpStream *ssh_run(VpLink *link, const char *command, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    SshLink *self = (SshLink *)link;
    return self->shared ? vp_ssh_connection_run(self->shared, command, deadline, cancellable, error)
                        : run_alone(self, command, deadline, cancellable, error);
}

static gboolean ssh_pull(VpLink *link, const char *path, VpDownload *download, gint64 deadline,
                         GCancellable *cancellable, GError **error)
{
    SshLink *self = (SshLink *)link;
    if (self->shared)
        return vp_shell_link_pull(link, path, download, deadline, cancellable, error);
    if (!vp_deadline_pop(self->pull_turn, deadline, cancellable, error))
        return FALSE;
    gboolean whole = vp_shell_link_pull(link, path, download, deadline, cancellable, error);
    g_async_queue_push(self->pull_turn, self);
    return whole;
}

static void ssh_free(VpLink *link)
{
    SshLink *self = (SshLink *)link;
    g_clear_pointer(&self->shared, vp_ssh_connection_free);
    g_async_queue_unref(self->idle);
    g_async_queue_unref(self->pull_turn);
    vp_address_free(self->address);
    g_free(self->key_file);
    g_hash_table_unref(self->accepted_keys);
    g_free(self);
}

VpLink *vp_ssh_link_connect(const VpAddress *address, const VpConnectOptions *options,
                            gint64 deadline, GCancellable *cancellable, GError **error)
{
    static const VpLinkClass class = {ssh_run, vp_shell_link_push, ssh_pull, ssh_free};
    SshLink *self = g_new(SshLink, 1);
    *self = (SshLink){
        .link = {&class},
        .idle = g_async_queue_new_full((GDestroyNotify)vp_ssh_connection_free),
        .pull_turn = g_async_queue_new(),
        .address = vp_address_copy(address),
        .key_file = g_strdup(options->ssh_key_file),
        .accepted_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .user = options,
    };
    g_autoptr(VpLink) link = &self->link;
    g_async_queue_push(self->pull_turn, self);
    VpSshConnection *first = log_in(self, deadline, cancellable, error);
    self->user = NULL;
    if (!first)
        return NULL;
    if (vp_ssh_connection_is_to_dropbear(first))
        g_async_queue_push(self->idle, first);
    else
        self->shared = first;
    return g_steal_pointer(&link);
}
