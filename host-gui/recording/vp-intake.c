#include "vp-intake.h"

#include "vp-vprof-writer.h"

#define UNUSABLE "The robot's data is unusable: "

enum {
    SNAPSHOT_US = 400 * 1000,
    /* Snapshots of a large recording take at most this fraction's inverse of the time. */
    SNAPSHOT_RESTRAINT = 4,
    /* In per cent of what one snapshot needs. The one before it is still held, and the spool is
     * mapped. Sampling stops at the first; what is then on its way may go on to the second. */
    MEMORY_TO_STOP = 240,
    MEMORY_TO_CUT = 190,
};

static void write_facts(const VpIntake *intake, VpVprofWriter *writer)
{
    vp_vprof_write_info(writer, "robot", vp_robot_get_address(intake->robot));
    if (intake->job->cmdline)
        vp_vprof_write_info(writer, "cmdline", intake->job->cmdline);
    if (intake->job->request.raw_stacks)
        vp_vprof_write_info(writer, "raw_stacks", "1");
}

/* The facts go first too, for a recording that has to be recovered. */
gboolean vp_intake_open(VpIntake *intake, GError **error)
{
    intake->finder = vp_finder_new(intake->job->symbol_folders);
    intake->reader = vp_vprof_reader_new(intake->finder, intake->cancellable);
    intake->unstored = g_byte_array_new();
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    write_facts(intake, &writer);
    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(&writer);
    intake->spool = vp_spool_new(error);
    return intake->spool && vp_spool_append(intake->spool, g_bytes_get_data(bytes, NULL),
                                            g_bytes_get_size(bytes), error);
}

void vp_intake_clear(VpIntake *intake)
{
    vp_vprof_reader_free(intake->reader);
    g_clear_pointer(&intake->profile, vp_profile_unref);
    g_clear_pointer(&intake->spool, vp_spool_discard);
    vp_finder_unref(intake->finder);
    g_byte_array_unref(intake->unstored);
}

/* An error that comes before any sample is the job's own, and is told once, as that. */
void vp_intake_tell_notices(VpIntake *intake)
{
    const VpProfile *draft = vp_intake_draft(intake);
    for (; intake->told_notices < draft->notices.len; intake->told_notices++) {
        const VpNotice *notice = &draft->notices.at[intake->told_notices];
        /* What could not be run may be a whole command line. */
        g_debug("Notice %s: %s", notice->code,
                g_str_equal(notice->code, "command-failed") ? "…" : notice->message);
        if (intake->job->notice && (notice->level != VP_NOTICE_ERROR || draft->samples.len))
            intake->job->notice(notice, intake->job->data);
    }
}

static gboolean can_afford(VpIntake *intake, VpMemoryGauge *gauge, guint percent,
                           const struct vp_chunk *next, GError **error)
{
    g_autoptr(GError) lack = NULL;
    guint64 need = vp_vprof_reader_need(intake->reader, next) / 100 * percent;
    if (vp_memory_gauge_check(gauge, need, &lack))
        return TRUE;
    g_set_error(error, lack->domain, lack->code, "To go on, %s.", lack->message);
    return FALSE;
}

gboolean vp_intake_has_memory(VpIntake *intake, GError **error)
{
    return can_afford(intake, &intake->stop_gauge, MEMORY_TO_STOP, NULL, error);
}

/* Returns the size of the chunks that were usable. With `error` they are the robot's, and new. */
static gsize read_chunks(VpIntake *intake, struct vp_reader stream, GError **error)
{
    gsize size = vp_reader_left(&stream), usable = 0;
    struct vp_chunk chunk;
    while (vp_chunk_next(&stream, &chunk, NULL) &&
           (!error || can_afford(intake, &intake->cut_gauge, MEMORY_TO_CUT, &chunk, error)) &&
           vp_vprof_reader_take(intake->reader, &chunk, error))
        usable = size - vp_reader_left(&stream);
    return usable;
}

void vp_intake_read_again(VpIntake *intake, GCancellable *cancellable)
{
    g_autoptr(GBytes) bytes = vp_spool_read(intake->spool, 0, NULL);
    if (!bytes)
        return;
    vp_vprof_reader_free(intake->reader);
    intake->reader = vp_vprof_reader_new(intake->finder, cancellable);
    read_chunks(intake, vp_vprof_reader_of(bytes), NULL);
    read_chunks(intake, vp_reader_make(intake->unstored->data, intake->unstored->len), NULL);
}

static gboolean read_new(VpIntake *intake, GError **error)
{
    g_autoptr(GBytes) bytes = vp_spool_read(intake->spool, intake->read_size, error);
    if (!bytes)
        return FALSE;
    g_autoptr(GError) failure = NULL;
    intake->read_size += read_chunks(intake, vp_vprof_reader_of(bytes), &failure);
    if (!failure)
        return TRUE;
    intake->unusable = TRUE;
    if (!g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        g_prefix_error(&failure, UNUSABLE);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Skeletons are walked before they are stored, so that the spool grows with the distinct stacks. */
gboolean vp_intake_catch_up(VpIntake *intake, VpPump *pump, VpSkeletonSieve *sieve, GError **error)
{
    g_autoptr(GBytes) entries = vp_pump_take_skeletons(pump);
    if (!read_new(intake, error))
        return FALSE;
    if (!g_bytes_get_size(entries))
        return TRUE;
    g_autoptr(GBytes) chunks = vp_vprof_reader_sift(intake->reader, sieve, entries, error);
    if (!chunks)
        g_prefix_error(error, UNUSABLE);
    return chunks &&
           vp_pump_store(pump, g_bytes_get_data(chunks, NULL), g_bytes_get_size(chunks), error) &&
           read_new(intake, error);
}

void vp_intake_seal(VpIntake *intake)
{
    if (!intake->unusable && !g_cancellable_is_cancelled(intake->cancellable))
        read_new(intake, NULL);
    vp_intake_tell_notices(intake);
    /* Readers stop at such a chunk, and would miss the notices and names that we add. */
    if (intake->unusable) {
        vp_spool_truncate(intake->spool, intake->read_size);
        vp_intake_read_again(intake, intake->cancellable);
    }
}

static void add_chunks(VpIntake *intake, VpVprofWriter *writer)
{
    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(writer);
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    if (!vp_spool_append(intake->spool, data, size, NULL))
        g_byte_array_append(intake->unstored, data, size);
    read_chunks(intake, vp_vprof_reader_of(bytes), NULL);
    vp_intake_tell_notices(intake);
}

void vp_intake_add_facts(VpIntake *intake, guint64 link_bytes)
{
    g_auto(VpVprofWriter) writer = {0};
    g_autofree char *byte_count = g_strdup_printf("%" G_GUINT64_FORMAT, link_bytes);
    const VpProfile *draft = vp_intake_draft(intake);
    g_debug("Sampling is over: %u samples in %s bytes, from Linux %s on %s", draft->samples.len,
            byte_count, vp_profile_get_info(draft, "kernel") ?: "?",
            vp_profile_get_info(draft, "arch") ?: "?");
    write_facts(intake, &writer);
    vp_vprof_write_info(&writer, "link_bytes", byte_count);
    add_chunks(intake, &writer);
}

void vp_intake_warn(VpIntake *intake, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_NOTICE, .notice = {VP_NOTICE_WARNING, code, message});
    add_chunks(intake, &writer);
}

gboolean vp_intake_take_snapshot(VpIntake *intake, gboolean thinned)
{
    gint64 began = g_get_monotonic_time();
    VpProfile *profile = thinned ? vp_vprof_reader_finish_thinned(intake->reader)
                                 : vp_vprof_reader_finish(intake->reader, NULL);
    if (!profile)
        return FALSE;
    g_clear_pointer(&intake->profile, vp_profile_unref);
    intake->profile = profile;
    if (intake->job->snapshot)
        intake->job->snapshot(profile, intake->job->data);
    gint64 cost = g_get_monotonic_time() - began;
    intake->next_snapshot = began + MAX(SNAPSHOT_US, SNAPSHOT_RESTRAINT * cost);
    return TRUE;
}

void vp_intake_show_if_due(VpIntake *intake)
{
    if (intake->job->snapshot && vp_intake_draft(intake)->samples.len &&
        g_get_monotonic_time() >= intake->next_snapshot)
        vp_intake_take_snapshot(intake,
                                intake->job->may_thin && g_atomic_int_get(intake->job->may_thin));
}
