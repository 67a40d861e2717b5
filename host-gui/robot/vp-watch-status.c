#include "vp-watch-status.h"

#include "vp-codec.h"
#include "vp-error.h"
#include "vp-printable.h"

enum {
    MAX_CATCHES = 10000,
    MAX_TEXT_SIZE = 1024,
};

typedef struct {
    VpWatchStatus *status;
    guint64 began_ns, now_ns;
    gboolean has_ending, is_whole;
    VpWaitingCatch *waiting; /* that the next keys are about, or NULL */
    char *complaint;
} Answer;

gboolean vp_catch_name_is_valid(const char *name)
{
    return g_regex_match_simple("^[0-9]{8}-[0-9]{6}-[a-z-]{1,20}-[0-9a-f]{8}\\.vprof$", name,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static void clear_catch(gpointer data)
{
    VpWaitingCatch *waiting = data;
    g_free(waiting->path);
    g_free(waiting->trigger);
}

void vp_watch_status_free(VpWatchStatus *status)
{
    g_free(status->target);
    g_free(status->triggers);
    g_free(status->ending);
    g_free(status->skipped_why);
    g_array_unref(status->catches);
    g_free(status);
}

static void set_text(char **field, const char *text)
{
    g_free(*field);
    *field = vp_printable_line(text, (gssize)strnlen(text, MAX_TEXT_SIZE));
}

static void add_catch(Answer *answer, const char *path)
{
    GArray *catches = answer->status->catches;
    answer->waiting = NULL;
    if (*path != '/' || !vp_catch_name_is_valid(strrchr(path, '/') + 1) ||
        catches->len >= MAX_CATCHES)
        return;
    VpWaitingCatch waiting = {g_strdup(path), .trigger = g_strdup("")};
    waiting.name = strrchr(waiting.path, '/') + 1;
    g_array_append_val(catches, waiting);
    answer->waiting = &g_array_index(catches, VpWaitingCatch, catches->len - 1);
}

static void take_fact(Answer *answer, const char *key, const char *value)
{
    VpWatchStatus *status = answer->status;
    VpWaitingCatch *waiting = answer->waiting;
    guint64 number = g_ascii_strtoull(value, NULL, 10);
    const struct {
        const char *key;
        char **text;
        guint64 *number;
        gboolean *flag;
    } fields[] = {
        {"target", &status->target},
        {"triggers", &status->triggers},
        {"skipped_why", &status->skipped_why},
        {"ending", &status->ending},
        {"began_ns", .number = &answer->began_ns},
        {"now_ns", .number = &answer->now_ns},
        {"saved", .number = &status->saved},
        {"skipped", .number = &status->skipped},
        {"detached", .flag = &status->is_detached},
        {"stopped", .flag = &status->was_stopped},
        {"catch_trigger", waiting ? &waiting->trigger : NULL},
        {"catch_bytes", .number = waiting ? &waiting->size : NULL},
        {"catch_lasts", .flag = waiting ? &waiting->lasts : NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!g_str_equal(key, fields[i].key))
            continue;
        if (fields[i].text)
            set_text(fields[i].text, value);
        if (fields[i].number)
            *fields[i].number = number;
        if (fields[i].flag)
            *fields[i].flag = number > 0;
    }
    answer->has_ending |= g_str_equal(key, "ending");
    if (g_str_equal(key, "pid"))
        status->pid = (guint32)number;
    else if (g_str_equal(key, "catch"))
        add_catch(answer, value);
}

static void read_chunk(Answer *answer, struct vp_chunk chunk)
{
    VP_AUTO_CODEC codec = {chunk};
    for (struct vp_entry entry; vp_codec_read(&codec, &entry);) {
        answer->is_whole |= entry.type == VP_CHUNK_END;
        if (entry.type == VP_CHUNK_INFO)
            take_fact(answer, entry.info.key, entry.info.value);
        else if (entry.type == VP_CHUNK_NOTICE && entry.notice.level == VP_NOTICE_ERROR)
            set_text(&answer->complaint, entry.notice.message);
    }
}

VpWatchStatus *vp_watch_status_parse(GBytes *output, GError **error)
{
    g_autoptr(VpWatchStatus) status = g_new(VpWatchStatus, 1);
    *status = (VpWatchStatus){.target = g_strdup(""),
                              .triggers = g_strdup(""),
                              .ending = g_strdup(""),
                              .skipped_why = g_strdup(""),
                              .catches = g_array_new(FALSE, FALSE, sizeof(VpWaitingCatch))};
    g_array_set_clear_func(status->catches, clear_catch);
    Answer answer = {status};
    struct vp_reader stream =
        vp_reader_make(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    VP_AUTO_BUFFER stray = {0};
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, &stray);)
        read_chunk(&answer, chunk);

    g_autofree char *complaint = answer.complaint;
    if (complaint)
        return vp_fail_null(error, G_IO_ERROR_FAILED, "%s", complaint);
    if (!answer.is_whole) {
        complaint = vp_printable_line(stray.size ? stray.bytes : (const guint8 *)"",
                                      (gssize)MIN(stray.size, MAX_TEXT_SIZE));
        return vp_fail_null(error, G_IO_ERROR_FAILED,
                            "The recorder gave no whole answer about its watch%s%s",
                            *complaint ? ": " : "", complaint);
    }
    status->seconds = (double)(answer.now_ns - MIN(answer.began_ns, answer.now_ns)) / 1e9;
    status->was_killed = !status->pid && *status->target && !answer.has_ending;
    return g_steal_pointer(&status);
}

char *vp_watch_make_home(const VpRobot *robot)
{
    if (!vp_robot_is_local(robot))
        return NULL;
    g_autofree char *state = g_build_filename(g_get_user_state_dir(), "victor-profiler", NULL);
    g_mkdir_with_parents(state, 0700); /* the recorder says what is wrong if this fails */
    g_autofree char *home = g_build_filename(state, "watch", NULL);
    return g_canonicalize_filename(home, NULL);
}

static VpWatchStatus *ask(VpRobot *robot, const char *request, const char *name,
                          GCancellable *cancellable, GError **error)
{
    g_autofree char *home = vp_watch_make_home(robot);
    g_autofree char *option = g_strconcat("--home=", home, NULL);
    const char *plain[] = {"catches", request, name, NULL};
    const char *with_home[] = {"catches", option, request, name, NULL};
    g_autoptr(GBytes) output =
        vp_robot_run_recorder(robot, home ? with_home : plain, VP_NO_DEADLINE, cancellable, error);
    return output ? vp_watch_status_parse(output, error) : NULL;
}

VpWatchStatus *vp_watch_ask(VpRobot *robot, VpWatchRequest request, GCancellable *cancellable,
                            GError **error)
{
    static const char *const VERBS[] = {"status", "snapshot", "stop", "tidy"};
    return ask(robot, VERBS[request], NULL, cancellable, error);
}

gboolean vp_watch_remove_catch(VpRobot *robot, const char *name, GCancellable *cancellable,
                               GError **error)
{
    g_autoptr(VpWatchStatus) status = ask(robot, "remove", name, cancellable, error);
    return status != NULL;
}

static void add_age(GString *text, double seconds)
{
    if (seconds < 120)
        g_string_append_printf(text, "%.0f s", seconds);
    else if (seconds < 7200)
        g_string_append_printf(text, "%.0f min", seconds / 60);
    else
        g_string_append_printf(text, "%.0f h", seconds / 3600);
}

char *vp_watch_status_describe(const VpWatchStatus *status)
{
    GString *text = g_string_new(NULL);
    if (status->pid) {
        g_string_printf(text, "A%s watch is running: %s, on %s, for ",
                        status->is_detached ? " detached" : "n attached", status->target,
                        status->triggers);
        add_age(text, status->seconds);
        g_string_append_c(text, '.');
    } else {
        g_string_assign(text,
                        status->was_stopped ? "The watch has stopped." : "No watch is running.");
    }
    if (status->was_killed)
        g_string_append_printf(text, " The last one, of %s, was killed.", status->target);
    else if (*status->ending)
        g_string_append_printf(text, " The last one ended with an error: %s", status->ending);
    guint count = status->catches->len;
    if (count)
        g_string_append_printf(text, " %u %s on the robot.", count,
                               count == 1 ? "catch waits" : "catches wait");
    else
        g_string_append(text, " No catch waits on the robot.");
    return g_string_free(text, FALSE);
}
