#include "vp-collect.h"

#include "vp-binary-cache.h"
#include "vp-costs.h"
#include "vp-namer.h"

#include <glib/gstdio.h>

/* What one recording may add to the cache, whatever sizes the robot claims. */
#define MAX_COLLECTED_BYTES (G_GUINT64_CONSTANT(4) << 30)

struct VpCollector {
    VpRobot *robot;
    VpFinder *finder;
    GCancellable *cancellable;
    GHashTable *tried; /* of cache paths */
    guint64 collected_bytes;
};

VpCollector *vp_collector_new(VpRobot *robot, VpFinder *finder, GCancellable *cancellable)
{
    VpCollector *collector = g_new(VpCollector, 1);
    *collector = (VpCollector){robot, finder, cancellable,
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return collector;
}

void vp_collector_free(VpCollector *collector)
{
    g_hash_table_unref(collector->tried);
    g_free(collector);
}

GArray *vp_collector_list_wanted(VpCollector *collector, const VpProfile *profile)
{
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    g_autoptr(GArray) costs = vp_costs_by_binary(selection);
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < costs->len; i++) {
        guint32 id = g_array_index(costs, VpBinaryCost, i).binary;
        const VpBinary *binary = &profile->binaries.at[id];
        VpIdentity identity = vp_binary_identity(binary);
        char *key = binary->kind == VP_BINARY_FILE ? vp_binary_cache_path(&identity) : NULL;
        if (key && g_hash_table_add(collector->tried, key) && !*binary->code_file &&
            !vp_finder_has_code(collector->finder, &identity, collector->cancellable))
            g_array_append_val(wanted, id);
    }
    return wanted;
}

gboolean vp_collector_pull(VpCollector *collector, const VpBinary *binary, VpPullProgress progress,
                           gpointer data, GError **error)
{
    g_autofree char *pulled = vp_binary_cache_begin(error);
    if (!pulled)
        return FALSE;
    guint64 room = MAX_COLLECTED_BYTES - collector->collected_bytes;
    guint64 max_size = binary->size ? MIN(binary->size, room) : room;
    if (!vp_robot_pull(collector->robot, *binary->source ? binary->source : binary->path, pulled,
                       max_size, progress, data, VP_NO_DEADLINE, collector->cancellable, error)) {
        g_unlink(pulled);
        return FALSE;
    }
    GStatBuf status;
    if (g_stat(pulled, &status) == 0)
        collector->collected_bytes += (guint64)status.st_size;
    VpIdentity identity = vp_binary_identity(binary);
    return vp_binary_cache_adopt(pulled, &identity, error);
}

gboolean vp_collector_can_go_on(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}
