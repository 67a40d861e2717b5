#include "recording.h"

#include "vp-vprof-reader.h"

#include <gio/gunixinputstream.h>
#include <poll.h>

#define PATIENCE (90 * G_TIME_SPAN_SECOND * vp_test_effort())
/* Resolving a profile is too slow to do for every chunk. */
#define LOOK_INTERVAL (150 * G_TIME_SPAN_MILLISECOND)

struct Recording {
    GSubprocess *process;
    char *errors_path, *errors;
    gboolean silent, at_eof;
    gint64 deadline; /* for all calls of recording_await_more() */
    GByteArray *unread;
    struct vp_buffer stray;
    VpVprofReader *reader;
    VpProfile *profile;
};

Recording *recording_run_text(const char *script)
{
    static int count;
    g_autofree char *name = g_strdup_printf("stderr-%d", count++);
    g_auto(GStrv) environment = vp_test_environ();
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_autoptr(VpFinder) finder = vp_finder_new(machine_symbol_folders());
    g_autoptr(GError) error = NULL;

    Recording *recording = g_new0(Recording, 1);
    recording->errors_path = g_strdup(vp_test_path(name));
    g_subprocess_launcher_set_environ(launcher, environment);
    g_subprocess_launcher_set_stderr_file_path(launcher, recording->errors_path);
    recording->process =
        g_subprocess_launcher_spawnv(launcher, machine_command(script, 1 + count % 2), &error);
    g_assert_no_error(error);
    recording->unread = g_byte_array_new();
    recording->reader = vp_vprof_reader_new(finder, NULL);
    return recording;
}

Recording *recording_start_text(const char *options)
{
    Recording *recording = recording_run("exec $RECORDER record --heartbeat %s", options);
    recording_await_start(recording);
    return recording;
}

void recording_free(Recording *recording)
{
    g_subprocess_force_exit(recording->process);
    g_subprocess_wait(recording->process, NULL, NULL);
    g_object_unref(recording->process);
    g_free(recording->errors_path);
    g_free(recording->errors);
    g_byte_array_unref(recording->unread);
    vp_buffer_clear(&recording->stray);
    vp_vprof_reader_free(recording->reader);
    g_clear_pointer(&recording->profile, vp_profile_unref);
    g_free(recording);
}

/* The recorder may have ended, which its stream will show. */
static void tell(Recording *recording, const char *byte)
{
    g_output_stream_write(g_subprocess_get_stdin_pipe(recording->process), byte, 1, NULL, NULL);
}

static void take_chunks(Recording *recording)
{
    struct vp_reader stream = vp_reader_make(recording->unread->data, recording->unread->len);
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, &recording->stray);) {
        g_autoptr(GError) error = NULL;
        vp_vprof_reader_take(recording->reader, &chunk, &error);
        g_assert_no_error(error);
    }
    g_byte_array_remove_range(recording->unread, 0,
                              recording->unread->len - (guint)vp_reader_left(&stream));
}

static void read_a_while(Recording *recording)
{
    GInputStream *input = g_subprocess_get_stdout_pipe(recording->process);
    struct pollfd ready = {g_unix_input_stream_get_fd(G_UNIX_INPUT_STREAM(input)), POLLIN};
    if (!recording->silent)
        tell(recording, "h");
    gint64 end = g_get_monotonic_time() + LOOK_INTERVAL;
    while (!recording->at_eof && g_get_monotonic_time() < end) {
        static guint8 bytes[256 << 10];
        if (poll(&ready, 1, 20) <= 0)
            continue;
        gssize size = g_input_stream_read(input, bytes, sizeof bytes, NULL, NULL);
        recording->at_eof = size <= 0;
        g_byte_array_append(recording->unread, bytes, (guint)MAX(size, 0));
        take_chunks(recording);
    }
}

static const VpProfile *resolve(Recording *recording)
{
    g_clear_pointer(&recording->profile, vp_profile_unref);
    return recording->profile = vp_vprof_reader_finish(recording->reader, NULL);
}

static void describe(Recording *recording)
{
    const VpProfile *profile = resolve(recording);
    g_clear_pointer(&recording->errors, g_free);
    g_file_get_contents(recording->errors_path, &recording->errors, NULL, NULL);
    g_test_message("%u samples; stderr: %.500s", (guint)profile->samples.len, recording->errors);
    for (guint i = 0; i < profile->notices.len; i++)
        g_test_message("%s: %s", profile->notices.at[i].code, profile->notices.at[i].message);
}

static void give_up(Recording *recording, const char *why)
{
    describe(recording);
    g_subprocess_force_exit(recording->process);
    g_error("the recording %s", why);
}

typedef gboolean Condition(const VpProfile *profile, gconstpointer data);

static const VpProfile *await(Recording *recording, Condition *condition, gconstpointer data)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    for (;;) {
        read_a_while(recording);
        if (condition(resolve(recording), data))
            return recording->profile;
        if (recording->at_eof || g_get_monotonic_time() > deadline)
            give_up(recording, recording->at_eof ? "ended early" : "did not get there");
    }
}

static gboolean has_started(const VpProfile *profile, gconstpointer data)
{
    return vp_profile_get_info(profile, "start_ns") != NULL;
}

static gboolean is_in_time(const VpProfile *profile, gconstpointer deadline)
{
    return g_get_monotonic_time() < *(const gint64 *)deadline;
}

const VpProfile *recording_await_more(Recording *recording)
{
    recording->deadline = recording->deadline ?: g_get_monotonic_time() + PATIENCE;
    return await(recording, is_in_time, &recording->deadline);
}

const VpProfile *recording_await_start(Recording *recording)
{
    return await(recording, has_started, NULL);
}

typedef struct {
    guint64 count;
    Query query;
} Wanted;

static gboolean has_samples(const VpProfile *profile, gconstpointer data)
{
    const Wanted *wanted = data;
    return tally(profile, wanted->query).count >= wanted->count;
}

const VpProfile *recording_await_query(Recording *recording, guint64 count, Query query)
{
    return await(recording, has_samples, &(Wanted){count, query});
}

static gboolean has_notice(const VpProfile *profile, gconstpointer code)
{
    return vp_profile_has_notice(profile, code);
}

const VpProfile *recording_await_notice(Recording *recording, const char *code)
{
    return await(recording, has_notice, code);
}

typedef struct {
    enum vp_track_kind kind;
    guint32 index;
    gint64 value;
} Reading;

static gboolean last_reading_is(const VpProfile *profile, gconstpointer data)
{
    const Reading *wanted = data;
    for (gsize i = profile->readings.len; i--;) {
        const VpTrack *track = &profile->tracks.at[profile->readings.at[i].track];
        if (track->kind == wanted->kind && track->index == wanted->index)
            return profile->readings.at[i].value == wanted->value;
    }
    return FALSE;
}

const VpProfile *recording_await_reading(Recording *recording, enum vp_track_kind kind,
                                         guint32 index, gint64 value)
{
    return await(recording, last_reading_is, &(Reading){kind, index, value});
}

const VpProfile *recording_finish(Recording *recording, int status)
{
    for (gint64 deadline = g_get_monotonic_time() + PATIENCE; !recording->at_eof;) {
        if (g_get_monotonic_time() > deadline)
            give_up(recording, "did not end");
        read_a_while(recording);
    }
    g_assert_true(g_subprocess_wait(recording->process, NULL, NULL));
    describe(recording);
    g_assert_cmpint(g_subprocess_get_exit_status(recording->process), ==, status);
    g_assert_null(strstr(recording->errors, "Linux 3.18 "));
    return recording->profile;
}

const VpProfile *recording_stop(Recording *recording)
{
    tell(recording, "s");
    recording_finish(recording, 0);
    g_assert_true(recording_has_end(recording));
    return recording->profile;
}

void recording_fall_silent(Recording *recording)
{
    recording->silent = TRUE;
}

void recording_hang_up(Recording *recording)
{
    recording->silent = TRUE;
    g_output_stream_close(g_subprocess_get_stdin_pipe(recording->process), NULL, NULL);
}

guint64 recording_last_period(Recording *recording)
{
    const VpProfile *draft = vp_resolver_draft(vp_vprof_reader_resolver(recording->reader));
    return draft->samples.at[draft->samples.len - 1].period;
}

gboolean recording_has_end(const Recording *recording)
{
    return vp_vprof_reader_has_ended(recording->reader);
}

const char *recording_errors(const Recording *recording)
{
    return recording->errors;
}

GBytes *recording_stray_bytes(const Recording *recording)
{
    return g_bytes_new(recording->stray.bytes, recording->stray.size);
}
