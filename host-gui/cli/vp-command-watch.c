#include "vp-columns.h"
#include "vp-commands.h"
#include "vp-connection.h"
#include "vp-console.h"
#include "vp-error.h"
#include "vp-interrupt.h"
#include "vp-json.h"
#include "vp-options.h"
#include "vp-record-options.h"
#include "vp-watch-job.h"
#include "vp-worth.h"

static gboolean shows_status, snapshots, collects, stops, lists, json;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("status", 0, &shows_status, "Say whether a watch runs, and which catches wait"),
    VP_OPTION_FLAG("snapshot", 0, &snapshots, "Have it save a catch now; with -o, also collect"),
    VP_OPTION_FLAG("collect", 0, &collects, "Move the catches that wait to this computer"),
    VP_OPTION_FLAG("stop", 0, &stops, "End the watch; with -o, also collect"),
    VP_OPTION_FLAG("list", 0, &lists, "List the catches in the folder by their causes"),
    VP_OPTION_FLAG("json", 0, &json, "Print the status or the list as one JSON object"),
    {0},
};

typedef struct {
    const VpRecordOptions *options;
    VpRobot *robot;
    GPtrArray *catches; /* of VpCatch, that have arrived */
    guint made;         /* by an attached watch, saved or not */
    GString *output;    /* of the command, that is yet to be shown */
    char *failure;      /* of the command */
} Sitting;

static const char *catches_word(guint64 count)
{
    return count == 1 ? "catch" : "catches";
}

static void on_arrival(const VpCatch *caught, const VpProfile *profile, gpointer data)
{
    Sitting *sitting = data;
    g_ptr_array_add(sitting->catches, vp_catch_copy(caught));
    vp_console_note("Wrote %s: %s", caught->path, caught->trigger);
    g_autoptr(GError) problem = NULL;
    if (sitting->options->report && !vp_command_report_print(profile, &problem))
        vp_console_warn("%s", problem->message);
}

static void on_warning(const char *message, gpointer unused)
{
    vp_console_warn("%s", message);
}

static void on_beginning(gpointer data)
{
    const Sitting *sitting = data;
    const VpRecordRequest *request = &sitting->options->job.request;
    const char *address = vp_robot_get_address(sitting->robot);
    if (request->detach)
        vp_console_note("The watch goes on without this computer, until 'vicprof watch --stop' or "
                        "a reboot of %s. 'vicprof watch --collect' gets its catches.",
                        address);
    else if (request->duration_s > 0)
        vp_console_note("Watching on %s for %g s. Ctrl-C stops early.", address,
                        request->duration_s);
    else
        vp_console_note("Watching on %s. Ctrl-C stops.", address);
}

static void on_notice(const VpNotice *notice, gpointer data)
{
    Sitting *sitting = data;
    gboolean is_saved = g_str_equal(notice->code, "caught");
    sitting->made += is_saved || g_str_equal(notice->code, "catch-skipped");
    if (vp_notice_is_failure(notice) && !sitting->failure)
        sitting->failure = g_strdup(notice->message);
    else if (notice->level != VP_NOTICE_INFO)
        vp_console_warn("%s", notice->message);
    else if (!is_saved)
        vp_console_note("%s", notice->message);
}

static void on_output(GBytes *text, gpointer data)
{
    Sitting *sitting = data;
    g_string_append_len(sitting->output, g_bytes_get_data(text, NULL),
                        (gssize)g_bytes_get_size(text));
    vp_console_relay(sitting->output, vp_robot_is_local(sitting->robot), FALSE);
}

static VpCollecting plan_collecting(Sitting *sitting)
{
    const VpRecordJob *job = &sitting->options->job;
    return (VpCollecting){sitting->options->output ?: ".",
                          job->symbol_folders,
                          job->binary_cache,
                          job->no_collect,
                          on_arrival,
                          on_warning,
                          sitting};
}

static void add_group(JsonArray *groups, GString *out, const VpCatch *const *catches, guint count)
{
    JsonObject *group = vp_json_add_element(groups);
    vp_json_set_text(group, "cause", catches[0]->cause);
    JsonArray *list = vp_json_add_array(group, "catches");
    vp_append_line(out, "%u %s: %s", count, catches_word(count), catches[0]->cause);
    for (guint i = 0; i < count; i++) {
        g_autofree char *time = vp_catch_describe_time(catches[i]);
        g_autofree char *path = g_filename_display_name(catches[i]->path);
        vp_append_line(out, "  %s  %s", time, path);
        vp_append_line(out, "      %s%s%s", catches[i]->trigger, *catches[i]->finding ? " " : "",
                       catches[i]->finding);
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "file", path);
        vp_json_set_number(object, "unix_s", (double)catches[i]->unix_ns / 1e9);
        vp_json_set_text(object, "trigger", catches[i]->trigger);
        vp_json_set_text(object, "finding", catches[i]->finding);
    }
}

/* Takes the object, and prints it in place of the text if that is asked for. */
static gboolean print_either(GString *out, JsonObject *object, GError **error)
{
    if (json)
        vp_json_append_object(g_string_truncate(out, 0), object);
    else
        json_object_unref(object);
    return vp_console_print(out, error);
}

static gboolean print_catches(GPtrArray *catches, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    JsonObject *root = json_object_new();
    JsonArray *groups = vp_json_add_array(root, "groups");
    vp_catches_sort(catches);
    for (guint i = 0, count; i < catches->len; i += count) {
        count = vp_catches_count_alike(catches, i);
        add_group(groups, out, (const VpCatch *const *)catches->pdata + i, count);
    }
    return print_either(out, root, error);
}

static gboolean list_folder(const VpRecordOptions *options, GError **error)
{
    const char *folder = options->output ?: ".";
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) catches = vp_catches_list(
        folder, &(VpOpenOptions){options->job.symbol_folders}, problems, NULL, error);
    vp_console_warn_all(problems);
    if (catches && !catches->len)
        vp_console_note("There is no catch in %s. -o names another folder.", folder);
    return catches && print_catches(catches, error);
}

static gboolean print_status(const VpWatchStatus *status, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *sentences = vp_watch_status_describe(status);
    vp_append_line(out, "%s", sentences);
    JsonObject *root = json_object_new();
    json_object_set_boolean_member(root, "running", status->pid != 0);
    json_object_set_boolean_member(root, "detached", status->is_detached);
    vp_json_set_count(root, "pid", status->pid);
    vp_json_set_text(root, "target", status->target);
    vp_json_set_text(root, "triggers", status->triggers);
    vp_json_set_count(root, "saved", status->saved);
    vp_json_set_count(root, "skipped", status->skipped);
    JsonArray *list = vp_json_add_array(root, "catches");
    for (guint i = 0; i < status->catches->len; i++) {
        const VpWaitingCatch *waiting = &g_array_index(status->catches, VpWaitingCatch, i);
        g_autofree char *size = g_format_size(waiting->size);
        vp_append_line(out, "  %s, %s%s: %s", waiting->name, size,
                       waiting->lasts ? "" : ", only in memory until a reboot", waiting->trigger);
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "name", waiting->name);
        vp_json_set_count(object, "bytes", waiting->size);
        vp_json_set_text(object, "trigger", waiting->trigger);
        json_object_set_boolean_member(object, "on_disk", waiting->lasts);
    }
    if (status->skipped)
        vp_append_line(out, "%" G_GUINT64_FORMAT " %s skipped. The latest: %s", status->skipped,
                       status->skipped == 1 ? "was" : "were", status->skipped_why);
    if (status->pid)
        vp_append_line(out, "On the robot, 'kill -USR1 %u' takes a snapshot.", status->pid);
    return print_either(out, root, error);
}

static gboolean ask(Sitting *sitting, GError **error)
{
    GCancellable *cancellable = vp_interrupt_first();
    VpCollecting how = plan_collecting(sitting);
    gboolean moves = collects || (sitting->options->output && (snapshots || stops));
    if (moves && !vp_collecting_check(&how, error))
        return FALSE;
    VpWatchRequest request = snapshots ? VP_WATCH_SNAPSHOT
                             : stops   ? VP_WATCH_STOP
                                       : VP_WATCH_STATUS;
    g_autoptr(VpWatchStatus) status = vp_watch_ask(sitting->robot, request, cancellable, error);
    if (!status || !moves)
        return status && print_status(status, error);

    gboolean done = vp_catches_collect(&how, sitting->robot, status, cancellable, error);
    if (status->skipped)
        vp_console_warn("The watch has skipped %" G_GUINT64_FORMAT " %s. The latest: %s",
                        status->skipped, catches_word(status->skipped), status->skipped_why);
    if (done)
        vp_console_note("%sCollected %u %s.", status->was_stopped ? "The watch has stopped. " : "",
                        sitting->catches->len, catches_word(sitting->catches->len));
    return print_catches(sitting->catches, done ? error : NULL) && done;
}

static gboolean watch(Sitting *sitting, GError **error)
{
    const VpRecordRequest *request = &sitting->options->job.request;
    VpWatchJob job = {
        *request, plan_collecting(sitting), vp_interrupt_first(), on_beginning, on_notice,
        on_output};
    gboolean done = vp_watch_job_run(&job, sitting->robot, vp_interrupt_second(), error);
    if (request->command)
        vp_console_relay(sitting->output, vp_robot_is_local(sitting->robot), TRUE);
    if (request->detach || !print_catches(sitting->catches, done ? error : NULL) || !done) {
        if (!done && sitting->made > sitting->catches->len)
            vp_console_note("What was caught may wait on the robot: see 'vicprof watch --status'.");
        return request->detach && done;
    }
    if (request->count && sitting->made)
        return vp_fail(error, G_IO_ERROR_FAILED, "The watch made %u %s", sitting->made,
                       catches_word(sitting->made));
    if (!sitting->made)
        vp_console_note("Nothing was caught.");
    return !sitting->failure || vp_fail(error, G_IO_ERROR_FAILED, "%s", sitting->failure);
}

gboolean vp_command_watch(GStrv *args, GError **error)
{
    const VpRecordOptions *options = vp_watch_options_parse(*args, entries, error);
    if (!options)
        return FALSE;
    int requests = shows_status + snapshots + collects + stops + lists;
    if (requests - (collects && (snapshots || stops)) > 1)
        return vp_usage_error(error, "Choose one of --status, --snapshot, --collect, --stop and "
                                     "--list");
    if (requests && options->first_given)
        return vp_usage_error(error, "--%s is for starting a watch, not for asking after one",
                              options->first_given->name);
    if (requests && options->job.request.command)
        return vp_usage_error(error, "A command is for starting a watch, not for asking after one");
    if (lists)
        return list_folder(options, error);

    g_autoptr(VpRobot) robot = vp_connection_open(vp_interrupt_first(), error);
    g_autoptr(GPtrArray) catches = g_ptr_array_new_with_free_func((GDestroyNotify)vp_catch_free);
    g_autoptr(GString) output = g_string_new(NULL);
    Sitting sitting = {options, robot, catches, .output = output};
    gboolean done = robot && (requests ? ask : watch)(&sitting, error);
    g_free(sitting.failure);
    return done;
}
