#include "vp-link-choice.h"

#include "vp-adb-link.h"
#include "vp-remembered.h"
#include "vp-shell-link.h"
#include "vp-ssh-link.h"

static char *recall_key_file(const char *text)
{
    g_autofree char *with_scheme = g_strconcat("ssh://", text, NULL);
    return vp_remembered_get_key_file(text) ?: vp_remembered_get_key_file(with_scheme);
}

static gboolean is_denial(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
}

/* The link that got further comes first, as its remedy is the likelier one. */
static void fail_on_both(GError **error, const GError *by_adb, const GError *by_ssh)
{
    if (is_denial(by_adb) || g_error_matches(by_adb, G_IO_ERROR, G_IO_ERROR_BUSY))
        g_set_error(error, by_adb->domain, by_adb->code, "By ADB: %s. By SSH: %s", by_adb->message,
                    by_ssh->message);
    else
        g_set_error(error, by_ssh->domain, by_ssh->code, "By SSH: %s. By ADB: %s", by_ssh->message,
                    by_adb->message);
}

/* Most robots answer only SSH, and their firewall may drop ADB's port without a word. So ADB gets
 * a moment at first, none if there is a key file, and its full time only if SSH fails. */
static VpLink *connect_either(const VpAddress *address, const VpConnectOptions *options,
                              gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) at_first = NULL, by_ssh = NULL, by_adb = NULL;
    VpLink *link = options->ssh_key_file ? NULL
                                         : vp_adb_link_connect(address, options, VP_ADB_BRIEF,
                                                               deadline, cancellable, &at_first);
    if (link || g_cancellable_set_error_if_cancelled(cancellable, error))
        return link;
    g_debug("Trying SSH, since %s", at_first ? "ADB failed" : "there is a key file");
    link = vp_ssh_link_connect(address, options, deadline, cancellable, &by_ssh);
    if (link)
        return link;
    if (at_first && is_denial(at_first))
        by_adb = g_steal_pointer(&at_first);
    else
        link =
            vp_adb_link_connect(address, options, VP_ADB_PATIENT, deadline, cancellable, &by_adb);
    if (!link && !g_cancellable_set_error_if_cancelled(cancellable, error))
        fail_on_both(error, by_adb, by_ssh);
    return link;
}

VpLink *vp_link_connect(const char *text, const VpAddress *address, const VpConnectOptions *given,
                        gint64 deadline, GCancellable *cancellable, GError **error)
{
    if (address->kind == VP_ADDRESS_LOCAL)
        return vp_shell_link_new_local();
    if (!vp_address_may_use_ssh(address))
        return vp_adb_link_connect(address, given, VP_ADB_PATIENT, deadline, cancellable, error);

    g_autofree char *remembered_key = recall_key_file(text);
    VpConnectOptions options = *given;
    if (!options.ssh_key_file)
        options.ssh_key_file = remembered_key;
    return (address->kind == VP_ADDRESS_SSH ? vp_ssh_link_connect : connect_either)(
        address, &options, deadline, cancellable, error);
}
