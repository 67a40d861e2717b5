#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-fetch.h"
#include "vp-interrupt.h"
#include "vp-load.h"
#include "vp-options.h"

static void show_progress(double fraction, const char *awaited, gpointer unused)
{
    vp_console_progress(FALSE, "Collecting binaries, %.0f%%", 100 * fraction);
}

gboolean vp_command_fetch(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context = vp_options_new(
        "FILE", "Fetches the binaries that a recording lacks from the robot, into the cache.",
        vp_connection_options, vp_symfs_options, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "FILE", error))
        return FALSE;

    GCancellable *cancellable = vp_interrupt_first();
    g_auto(GStrv) folders = vp_load_symbol_folders(NULL);
    VpOpenOptions options = {(const char *const *)folders};
    g_autoptr(VpDocument) document = vp_document_open((*args)[1], &options, cancellable, error);
    g_autoptr(VpRobot) robot = document ? vp_connection_open(cancellable, error) : NULL;
    options.progress = &(VpProgress){show_progress};
    guint arrived = 0;
    if (!robot || !vp_fetch_binaries(document, robot, 0, &options, &arrived, cancellable, error))
        return FALSE;
    g_autofree char *outcome = vp_fetch_describe(arrived);
    vp_console_note("%s.", outcome);
    return TRUE;
}
