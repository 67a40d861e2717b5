#include "vp-binary-puller.h"

#include "vp-binary-cache.h"
#include "vp-costs.h"
#include "vp-namer.h"

#include <stdatomic.h>

/* What one recording may add to the cache, whatever sizes the robot claims. */
#define MAX_COLLECTED_BYTES (G_GUINT64_CONSTANT(4) << 30)

enum {
    /* The old adbd sends 4 KiB per round trip and stream. sshd allows ten sessions. */
    PULLS_AT_ONCE = 4,
    MAX_UNKNOWN_SIZE = 256 << 20,
    PROGRESS_US = 50 * 1000,
};

typedef struct {
    VpPulling how;
    GHashTable *tried;     /* of cache paths */
    GAsyncQueue *finished; /* of Pull */
    guint64 room;
    atomic_bool given_up;
} Puller;

typedef struct {
    guint32 id;
    const VpBinary *binary;
    VpDownload download;
    gboolean arrived;
    char *complaint;
    gboolean reported;
} Pull;

static gboolean is_wanted(Puller *puller, const VpBinary *binary)
{
    VpIdentity identity = vp_binary_identity(binary);
    char *key = binary->kind == VP_BINARY_FILE ? vp_binary_cache_path(&identity) : NULL;
    /* A file that was found on this computer is gone too if that is the robot. */
    return key && g_hash_table_add(puller->tried, key) && (!*binary->code_file || *binary->held) &&
           !vp_finder_has_code(puller->how.finder, &identity, puller->how.cancellable);
}

/* An array of Pull, the hottest first. */
static GArray *plan_pulls(Puller *puller, const VpProfile *profile)
{
    g_autoptr(VpSelection) selection = vp_selection_new_all(profile);
    g_autoptr(GArray) costs = vp_costs_by_binary(selection);
    GArray *pulls = g_array_new(FALSE, FALSE, sizeof(Pull));
    for (guint i = 0; i < costs->len && !puller->given_up; i++) {
        guint32 id = g_array_index(costs, VpBinaryCost, i).binary;
        const VpBinary *binary = &profile->binaries.at[id];
        if (!is_wanted(puller, binary))
            continue;
        guint64 max_size = MIN(binary->size ? binary->size : MAX_UNKNOWN_SIZE, puller->room);
        puller->room -= max_size;
        Pull pull = {id, binary, {.max_size = max_size}};
        g_array_append_val(pulls, pull);
    }
    return pulls;
}

static gboolean pull_from(const Puller *puller, Pull *pull, const char *path, GError **error)
{
    VpIdentity identity = vp_binary_identity(pull->binary);
    g_autoptr(VpOutput) output = vp_binary_cache_begin(&identity, error);
    if (!output)
        return FALSE;
    pull->download.output = vp_output_get_stream(output);
    pull->download.size = 0;
    return vp_robot_pull(puller->how.robot, path, &pull->download, VP_NO_DEADLINE,
                         puller->how.cancellable, error) &&
           vp_binary_cache_adopt(output, &identity, error);
}

static gboolean concerns_one_binary(const GError *error)
{
    return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_FILENAME_TOO_LONG) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT) ||
           g_error_matches(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

/* A file that only its process could reach may be back at its path by now. */
static gboolean pull_into_cache(const Puller *puller, Pull *pull, GError **error)
{
    const VpBinary *binary = pull->binary;
    const char *others[] = {puller->how.uses_held_files ? binary->held : "", binary->source};
    for (gsize i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(GError) failure = NULL;
        if (*others[i] && pull_from(puller, pull, others[i], &failure))
            return TRUE;
        /* A watch may have used a held file's descriptor for anything since. */
        if (failure && others[i] != binary->held && !concerns_one_binary(failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return pull_from(puller, pull, binary->path, error);
}

/* On a thread of the pool. Of the pulls that one cause ends, only the first complains. */
static void run_pull(gpointer item, gpointer data)
{
    Pull *pull = item;
    Puller *puller = data;
    g_autoptr(GError) failure = NULL;
    pull->arrived = !puller->given_up && pull_into_cache(puller, pull, &failure);
    gboolean alone = concerns_one_binary(failure);
    if (failure && (alone || !atomic_exchange(&puller->given_up, true)))
        pull->complaint =
            g_strdup_printf("%s%s could not be fetched from the robot. %s", pull->binary->name,
                            alone ? "" : " and the remaining binaries", failure->message);
    g_async_queue_push(puller->finished, pull);
}

static void tell_progress(const VpProgress *progress, const GArray *pulls)
{
    const char *name = NULL;
    double done = 0, total = 0;
    for (guint i = 0; i < pulls->len; i++) {
        const Pull *pull = &g_array_index(pulls, Pull, i);
        guint64 size = pull->binary->size, received = pull->download.size;
        total += (double)size;
        done += (double)(pull->reported ? size : MIN(received, size));
        if (!name && !pull->reported)
            name = pull->binary->name;
    }
    if (progress)
        progress->report(done / MAX(total, 1), name, progress->data);
}

static guint pull_round(Puller *puller, const VpProfile *latest)
{
    g_autoptr(VpProfile) profile = vp_profile_ref(latest); /* an arrival may replace that */
    g_autoptr(GArray) pulls = plan_pulls(puller, profile);
    GThreadPool *pool = g_thread_pool_new(run_pull, puller, PULLS_AT_ONCE, FALSE, NULL);
    for (guint i = 0; i < pulls->len; i++)
        g_thread_pool_push(pool, &g_array_index(pulls, Pull, i), NULL);

    guint arrived = 0;
    for (guint left = pulls->len; left > 0;) {
        tell_progress(puller->how.progress, pulls);
        Pull *pull = g_async_queue_timeout_pop(puller->finished, PROGRESS_US);
        if (!pull)
            continue;
        g_autofree char *complaint = pull->complaint;
        if (pull->arrived && puller->how.arrived)
            puller->how.arrived(pull->id, puller->how.data);
        if (complaint)
            puller->how.failed(complaint, puller->how.data);
        pull->reported = TRUE;
        arrived += pull->arrived;
        left--;
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    return arrived;
}

guint vp_pull_binaries(const VpPulling *how, const VpProfile *profile)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Puller puller = {*how, tried, finished, MAX_COLLECTED_BYTES};
    guint total = 0;
    for (guint arrived; profile && (arrived = pull_round(&puller, profile)); total += arrived)
        profile = how->renew(how->data);
    return total;
}
