#include "vp-fetch.h"

#include "vp-binary-puller.h"

typedef struct {
    VpDocument *document;
    const VpOpenOptions *options;
    GCancellable *cancellable;
    GError *unreadable;
    guint failed;
    char *first_complaint;
} Fetch;

static const VpProfile *reload(gpointer data)
{
    Fetch *fetch = data;
    vp_document_reload(fetch->document, fetch->options, fetch->cancellable, &fetch->unreadable);
    return fetch->unreadable ? NULL : vp_document_get_profile(fetch->document);
}

static void on_failed(const char *message, gpointer data)
{
    Fetch *fetch = data;
    if (fetch->failed++ == 0)
        fetch->first_complaint = g_strdup(message);
}

static gboolean is_held_by(const VpProfile *profile, guint32 pid)
{
    g_autofree char *start = g_strdup_printf("/proc/%u/fd/", pid);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        if (g_str_has_prefix(profile->binaries.at[i].held, start))
            return TRUE;
    return FALSE;
}

gboolean vp_fetch_binaries(VpDocument *document, VpRobot *robot, guint32 watch_pid,
                           const VpOpenOptions *options, guint *arrived, GCancellable *cancellable,
                           GError **error)
{
    Fetch fetch = {document, options, cancellable};
    g_autoptr(VpFinder) finder = vp_finder_new(options->symbol_folders);
    VpPulling how = {
        robot,  finder, cancellable, .progress = options->progress, .failed = on_failed,
        reload, &fetch};
    how.uses_held_files = is_held_by(vp_document_get_profile(document), watch_pid);
    *arrived = vp_pull_binaries(&how, vp_document_get_profile(document));

    g_autofree char *complaint = fetch.first_complaint;
    if (fetch.unreadable)
        g_propagate_error(error, fetch.unreadable);
    if (fetch.unreadable || g_cancellable_set_error_if_cancelled(cancellable, error))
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
