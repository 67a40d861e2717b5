#include "vp-connection.h"

#include "vp-console.h"
#include "vp-discovery.h"
#include "vp-options.h"
#include "vp-remembered.h"

static char *address;
static char *ssh_key_file;

const GOptionEntry vp_connection_options[] = {
    VP_OPTION_TEXT("robot", 's', &address, "ROBOT",
                   "HOST[:PORT], usb:[SERIAL], ssh://[USER@]HOST[:PORT] or local"),
    VP_OPTION_TEXT("ssh-key", 0, &ssh_key_file, "FILE", "The private key for SSH"),
    {0},
};

gboolean vp_connection_is_named(void)
{
    return address != NULL;
}

const char *vp_connection_key_file(void)
{
    return ssh_key_file;
}

static gboolean confirm_host_key(const char *host, const char *fingerprint, gpointer cancellable)
{
    g_autofree char *question = g_strdup_printf(
        "%s is not a known host. Its key's fingerprint is\n  %s\nTrust it from now on?", host,
        fingerprint);
    return vp_console_confirm(question, cancellable);
}

static void show_status(const char *message, gpointer data)
{
    vp_console_note("%s", message);
}

VpRobot *vp_connection_open(GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (address && !vp_robot_check_address(address, &problem)) {
        vp_usage_error(error, "%s", problem->message);
        return NULL;
    }
    g_autofree char *chosen =
        address ? g_strdup(address)
                : vp_discovery_default_address(VP_NO_DEADLINE, cancellable, error);
    if (!chosen)
        return NULL;
    /* The line that is passed over may be the one with this robot's key file. */
    if (!g_str_equal(chosen, "local") && !vp_remembered_check(&problem))
        vp_console_warn("%s", problem->message);
    VpConnectOptions options = {ssh_key_file, confirm_host_key, show_status, cancellable};
    vp_console_progress(FALSE, "Connecting to %s", chosen);
    return vp_robot_connect(chosen, &options, VP_NO_DEADLINE, cancellable, error);
}
