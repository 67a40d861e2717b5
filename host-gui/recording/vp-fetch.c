#include "vp-fetch.h"

#include "vp-binary-puller.h"

typedef struct {
    guint arrived;
    guint failed;
    char *first_complaint;
} Fetch;

static void on_arrived(guint32 binary, gpointer data)
{
    ((Fetch *)data)->arrived++;
}

static void on_failed(const char *message, gpointer data)
{
    Fetch *fetch = data;
    if (fetch->failed++ == 0)
        fetch->first_complaint = g_strdup(message);
}

gboolean vp_fetch_binaries(VpDocument *document, VpRobot *robot, const VpOpenOptions *options,
                           guint *arrived, GCancellable *cancellable, GError **error)
{
    Fetch fetch = {0};
    const VpBinaryPullerWatcher watcher = {options->progress, on_arrived, on_failed, &fetch};
    g_autoptr(VpFinder) finder = vp_finder_new(options->symbol_folders);
    g_autoptr(VpBinaryPuller) puller = vp_binary_puller_new(robot, finder, &watcher, cancellable);
    /* Finishing walks with new binaries can reach further ones. */
    gboolean readable = TRUE;
    while (readable && vp_binary_puller_pull_missing(puller, vp_document_get_profile(document)))
        readable = vp_document_reload(document, options, cancellable, error);

    g_autofree char *complaint = fetch.first_complaint;
    *arrived = fetch.arrived;
    if (!readable || g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;
    if (fetch.failed == 1)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, complaint);
    else if (fetch.failed)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%u binaries are still missing. %s",
                    fetch.failed, complaint);
    return !fetch.failed;
}

char *vp_fetch_describe(guint arrived)
{
    return arrived ? g_strdup_printf("Fetched %u %s", arrived, arrived == 1 ? "binary" : "binaries")
                   : g_strdup("No binary was missing");
}
