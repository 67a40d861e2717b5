/* A robot that never ends its recording can take neither the host's disk nor the user's day. */
#include "vp-record-job.h"
#include "vp-test-server.h"
#include "vp-test.h"
#include "vp-vprof-writer.h"

#include <glib/gstdio.h>

#define UNKNOWN_CHUNK 999

enum {
    MAX_SIZE = 300 * 1000,
    PADDING_SIZE = 20 * 1000,
};

static void write_chunks(const char *name, VpVprofWriter *writer)
{
    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(writer);
    vp_test_write(vp_test_path(name), g_bytes_get_data(bytes, NULL),
                  (gssize)g_bytes_get_size(bytes), 0600);
}

/* The beginning, and a round of one sample with padding that no reader's own limit counts. */
static void write_stream(void)
{
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    vp_vprof_write_info(&writer, "start_ns", "1");
    VP_PUT(&writer, VP_CHUNK_EVENTS, .event = {0, "cpu-clock", 1, .frequency = 100});
    VP_PUT(&writer, VP_CHUNK_THREADS, .thread = {1, 1, "a", "a"});
    VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {1, 1, 1});
    write_chunks("head", &writer);

    VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {1, 1, 1});
    vp_chunk_writer_seal(&writer);
    g_autofree void *padding = g_malloc0(PADDING_SIZE);
    vp_chunk_write(&writer.chunks, (int)UNKNOWN_CHUNK, padding, PADDING_SIZE);
    write_chunks("round", &writer);
}

/* Its shell answers the deploying script with a recorder that runs `pause` between rounds. */
static VpTestServer *start_deaf_robot(const char *pause)
{
    write_stream();
    g_autofree char *recorder =
        g_strdup_printf("#!/bin/sh\ncat ~/head; while cat ~/round; do %s; done\n", pause);
    vp_test_write_script("recorder", recorder);
    vp_test_write_script(
        "bin/sh", "#!/bin/sh\n[ \"$3\" = deploy ] || exec /bin/sh \"$@\"\necho found ~/recorder\n");
    g_autofree char *path = g_strconcat(vp_test_path("bin"), ":/usr/bin:/bin", NULL);
    return vp_test_server_new_old_adbd("--path", path, NULL);
}

static void stop_at_first_sample(const VpRecordProgress *progress, gpointer stop)
{
    if (progress->samples)
        g_cancellable_cancel(stop);
}

static VpDocument *record_until_cut(const char *pause, VpRecordJob job, const char *reason)
{
    g_autoptr(VpTestServer) adbd = start_deaf_robot(pause);
    g_autoptr(GError) error = NULL;
    g_autoptr(VpRobot) robot =
        vp_robot_connect(vp_test_server_get_address(adbd), NULL, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    job.request.whole_system = !job.request.command;
    VpDocument *document = vp_record_job_run(&job, robot, NULL, &error);
    g_assert_no_error(error);

    const VpProfile *profile = vp_document_get_profile(document);
    g_assert_cmpuint(profile->notices.len, ==, 1);
    g_assert_cmpstr(profile->notices.at[0].code, ==, "cut-short");
    vp_assert_contains(profile->notices.at[0].message, reason);
    g_autoptr(VpDocument) stored =
        vp_document_open(vp_document_get_path(document), NULL, NULL, NULL);
    g_assert_cmpuint(vp_document_get_profile(stored)->samples.len, ==, profile->samples.len);
    g_assert_cmpuint(profile->samples.len, >, 0);
    return document;
}

static void test_flood(void)
{
    g_autoptr(VpDocument) document =
        record_until_cut(":", (VpRecordJob){.max_size = MAX_SIZE}, "the most that one recording");
    GStatBuf status;
    g_assert_no_errno(g_stat(vp_document_get_path(document), &status));
    g_assert_cmpint(status.st_size, >, MAX_SIZE - PADDING_SIZE);
    g_assert_cmpint(status.st_size, <, MAX_SIZE + 1000);
}

static void test_flood_tells_of_the_command(void)
{
    VpRecordJob job = {.max_size = MAX_SIZE, .request.command = (const char *const[]){"a", NULL}};
    vp_document_free(record_until_cut(":", job, "command is ended with it. It reached"));
}

static void test_stop_is_ignored(void)
{
    g_autoptr(GCancellable) stop = g_cancellable_new();
    VpRecordJob job = {
        .patience_s = 0.3, .stop = stop, .progress = stop_at_first_sample, .data = stop};
    vp_document_free(record_until_cut("sleep 0.05", job, "0.3 s after Stop"));
}

static void test_duration_is_ignored(void)
{
    VpRecordJob job = {.request.duration_s = 0.2, .patience_s = 0.3};
    vp_document_free(record_until_cut("sleep 0.05", job, "after the duration was over"));
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/endless/flood", test_flood);
    g_test_add_func("/endless/flood-tells-of-the-command", test_flood_tells_of_the_command);
    g_test_add_func("/endless/stop-is-ignored", test_stop_is_ignored);
    g_test_add_func("/endless/duration-is-ignored", test_duration_is_ignored);
    return g_test_run();
}
