#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-destination.h"
#include "vp-earlier.h"
#include "vp-error.h"
#include "vp-heap-events.h"
#include "vp-inputs.h"
#include "vp-interrupt.h"
#include "vp-kept.h"
#include "vp-leaks.h"
#include "vp-output.h"
#include "vp-record-options.h"
#include "vp-text.h"
#include "vp-trust.h"

typedef struct {
    const VpRecordRequest *request;
    const char *address;
    int phase;        /* the last one shown, or -1 */
    GHashTable *said; /* the notices that were shown */
    GString *output;  /* of the command, that is yet to be shown */
    gboolean is_local;
} Watcher;

static void say_once(Watcher *watcher, enum vp_notice_level level, const char *text,
                     const char *advice)
{
    if (!g_hash_table_add(watcher->said, g_strdup(text)))
        return;
    if (level == VP_NOTICE_INFO)
        vp_console_note("%s", text);
    else
        vp_console_warn("%s%s%s", text, advice ? " " : "", advice ? advice : "");
}

static void show_sampling(const Watcher *watcher, const VpRecordProgress *progress, gboolean begins)
{
    double duration = watcher->request->duration_s;
    if (begins && duration > 0)
        vp_console_note("Recording for %g s on %s. Ctrl-C stops early.", duration,
                        watcher->address);
    else if (begins)
        vp_console_note("Recording on %s until %sCtrl-C.", watcher->address,
                        watcher->request->command ? "the command ends, or " : "");
    /* A line that is redrawn would garble what the command prints. */
    if (!watcher->request->command)
        vp_console_progress(FALSE, "%.1f s, %" G_GUINT64_FORMAT " samples", progress->seconds,
                            progress->samples);
}

static void show_progress(const VpRecordProgress *progress, gpointer data)
{
    Watcher *watcher = data;
    gboolean begins = watcher->phase != (int)progress->phase;
    watcher->phase = progress->phase;
    switch (progress->phase) {
    case VP_RECORD_STARTING:
        if (!watcher->request->command)
            vp_console_progress(FALSE, "Starting the recorder");
        break;
    case VP_RECORD_WAITING:
        vp_console_progress(begins, "Waiting for the process to start");
        break;
    case VP_RECORD_SAMPLING:
        show_sampling(watcher, progress, begins);
        break;
    case VP_RECORD_COLLECTING:
        if (g_cancellable_is_cancelled(vp_interrupt_first()))
            say_once(watcher, VP_NOTICE_INFO,
                     "Collecting binaries. Another Ctrl-C skips that, and saves.", NULL);
        if (progress->detail)
            vp_console_progress(FALSE, "Collecting binaries, %.0f%%: %s",
                                100 * MAX(progress->fraction, 0), progress->detail);
        break;
    }
}

/* A failure becomes the command's closing message. */
static void show_notice(const VpNotice *notice, gpointer data)
{
    if (!vp_notice_is_failure(notice))
        say_once(data, notice->level, notice->message, NULL);
}

/* What a warning told at once, as of the only process that could not be hooked, may end it later.
 */
static void shorten_repeat(const Watcher *watcher, GError *error)
{
    if (!g_hash_table_contains(watcher->said, error->message))
        return;
    g_free(error->message);
    error->message = g_strdup("For that reason, nothing was recorded");
}

static void show_output(GBytes *text, gpointer data)
{
    Watcher *watcher = data;
    g_string_append_len(watcher->output, g_bytes_get_data(text, NULL),
                        (gssize)g_bytes_get_size(text));
    vp_console_relay(watcher->output, watcher->is_local, FALSE);
}

static void show_warnings(Watcher *watcher, const VpProfile *profile)
{
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    for (guint i = 0; i < trust->findings->len; i++) {
        const VpFinding *finding = &g_array_index(trust->findings, VpFinding, i);
        if (finding->level == VP_NOTICE_WARNING &&
            !vp_notice_is_failure(&(VpNotice){finding->level, finding->code}))
            say_once(watcher, finding->level, finding->text, finding->advice);
    }
}

static gboolean saves_recording(const VpRecordOptions *options)
{
    return options->format == vp_export_format_for_name("vprof");
}

static gboolean write_output(VpDocument *document, const VpRecordOptions *options, GError **error)
{
    vp_earlier_keep_all(vp_worth_of_profile(vp_document_get_profile(document)));
    if (saves_recording(options))
        return vp_document_save(document, options->output, NULL, NULL, error);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_export_format_events(options->format, vp_document_get_profile(document));
    g_autoptr(VpSelection) selection = vp_selection_new(vp_document_get_profile(document), filter);
    return vp_destination_write(selection, NULL, options->format, options->output, NULL, error);
}

static gboolean keep(VpDocument *document, const VpRecordOptions *options, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (!write_output(document, options, &problem))
        return vp_fail(error, G_IO_ERROR_FAILED, "%s. The recording is kept as %s",
                       problem->message, vp_document_get_path(document));
    if (!saves_recording(options) && !vp_kept_add_document(document, &problem))
        vp_console_warn("%s", problem->message);
    return TRUE;
}

/* What arrived is kept even so, but a script must learn that it is not all. */
static gboolean check_ending(const VpProfile *profile, GError **error)
{
    for (guint32 i = 0; i < profile->notices.len; i++) {
        const VpNotice *notice = &profile->notices.at[i];
        if (!vp_notice_is_failure(notice))
            continue;
        if (*error)
            vp_console_warn("%s", notice->message);
        else
            g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, notice->message);
    }
    return !*error;
}

/* An earlier recording that happens to be called like one of the words is kept as any other. */
static void add_command_as_input(const char *const *command)
{
    g_autofree char *program = command ? g_find_program_in_path(command[0]) : NULL;
    vp_inputs_add(program, "the program to record");
    for (const char *const *word = command; word && *word; word++)
        if (!g_str_equal(*word, "-") && !vp_earlier_is_recording(*word))
            vp_inputs_add(*word, "named in the command to record");
}

/* A script that runs is read as it goes, so it counts like a program. */
static gboolean check_inputs(const VpRecordOptions *options, GError **error)
{
    vp_inputs_add(vp_connection_key_file(), "the SSH key");
    add_command_as_input(options->job.request.command);
    if (!g_str_equal(options->output, "-") && vp_file_starts_with(options->output, "#!"))
        vp_inputs_add(options->output, "a program");
    return vp_output_check(options->output, error);
}

static void mention_unsaved(void)
{
    g_auto(GStrv) paths = vp_document_list_recoverable();
    g_autofree char *count = vp_text_counted(g_strv_length(paths), "unsaved recording");
    if (*paths)
        vp_console_note("Earlier runs left %s: see 'vicprof recover'.", count);
}

static void mention_late_ticks(const VpProfile *profile)
{
    const VpZone *zones = profile->zones.at;
    guint64 late = 0;
    for (guint32 i = 0; i < profile->zones.len; i++)
        late += zones[i].beat != VP_NONE && vp_profile_zone_is_late(profile, &zones[i]);
    g_autofree char *count = vp_text_counted(late, "tick");
    if (late)
        vp_console_note("%s %s late: 'vicprof explain' says why.", count,
                        late > 1 ? "were" : "was");
}

static void mention_leaks(Watcher *watcher, const VpProfile *profile)
{
    if (!vp_profile_has_heap(profile))
        return;
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_profile_heap_event(profile, VP_HEAP_LIVE);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GPtrArray) verdict = vp_leaks_summarize(selection);
    for (guint i = 0; i < verdict->len; i++)
        say_once(watcher, VP_NOTICE_INFO, verdict->pdata[i], NULL);
}

gboolean vp_command_record(GStrv *args, GError **error)
{
    const VpRecordOptions *options = vp_record_options_parse(*args, error);
    if (!options || !check_inputs(options, error))
        return FALSE;
    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    if (!robot)
        return FALSE;

    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    Watcher watcher = {&options->job.request,   vp_robot_get_address(robot), -1, said, output,
                       vp_robot_is_local(robot)};
    VpRecordJob job = options->job;
    job.stop = vp_interrupt_first();
    job.progress = show_progress;
    job.notice = show_notice;
    job.output = show_output;
    job.data = &watcher;
    g_autoptr(VpDocument) document = vp_record_job_run(&job, robot, vp_interrupt_second(), error);
    if (job.request.command)
        vp_console_relay(output, watcher.is_local, TRUE);
    if (!document) {
        shorten_repeat(&watcher, *error);
        return FALSE;
    }

    g_autoptr(VpProfile) profile = vp_profile_ref(vp_document_get_profile(document));
    show_warnings(&watcher, profile);
    if (!keep(document, options, error))
        return FALSE;
    g_autofree char *count =
        vp_text_counted((guint64)profile->samples.len + profile->blocks.len, "sample");
    vp_console_note("Wrote %s over %.1f s to %s.", count,
                    (double)(profile->end_ns - profile->start_ns) / 1e9,
                    g_str_equal(options->output, "-") ? "standard output" : options->output);
    if (!saves_recording(options))
        vp_console_note("The recording itself is kept as %s", vp_document_get_path(document));
    if (!options->report)
        mention_leaks(&watcher, profile);
    mention_late_ticks(profile);
    mention_unsaved();
    if (options->report && !vp_command_report_print(profile, error))
        return FALSE;
    return check_ending(profile, error);
}
