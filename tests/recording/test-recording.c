/* The record job on a robot that plays a prepared stream, for what a real recorder never does. */
#include "robot-checks.h"
#include "vp-binary-cache.h"
#include "vp-crc32.h"
#include "vp-namer.h"
#include "vp-record-job.h"
#include "vp-test-relay.h"
#include "vp-test-server.h"
#include "vp-test.h"
#include "vp-vprof-writer.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    BINARY_COUNT = 6,
    PULLS_AT_ONCE = 4,
    SAMPLE_COUNT = BINARY_COUNT * (BINARY_COUNT + 1) / 2,
};

static Elf32_Ehdr content_of(guint number)
{
    return (Elf32_Ehdr){
        .e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_ARM,
        .e_version = EV_CURRENT,
        .e_entry = number,
        .e_ehsize = sizeof(Elf32_Ehdr),
    };
}

/* Where the robot has it. */
static const char *source_of(guint number)
{
    g_autofree char *name = g_strdup_printf("source-%u", number);
    return vp_test_path(name);
}

/* Binary N gets N + 1 samples, so the last is the hottest. */
static void write_samples(VpVprofWriter *writer)
{
    VP_PUT(writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    VP_PUT(writer, VP_CHUNK_EVENTS, .event = {0, "", 1, VP_EVENT_USER, .period = 1});
    VP_PUT(writer, VP_CHUNK_THREADS, .thread = {7, 7});
    for (guint number = 0; number < BINARY_COUNT; number++) {
        Elf32_Ehdr content = content_of(number);
        g_autofree char *path = g_strdup_printf("/anki/lib/lib%u.so", number);
        vp_vprof_write_binary(writer, &(VpBinary){.kind = VP_BINARY_FILE,
                                                  .arch = VP_ARCH_ARM,
                                                  .path = path,
                                                  .build_id = "",
                                                  .size = sizeof content,
                                                  .crc = vp_crc32(0, &content, sizeof content),
                                                  .source = source_of(number)});
        guint32 node = vp_vprof_write_node(writer, 0, (struct vp_walk_frame){.binary = number});
        for (guint i = 0; i <= number; i++)
            VP_PUT(writer, VP_CHUNK_SAMPLES, .sample = {1, 1, 1, .stack = node});
    }
}

/* Its sh answers the deploy script with a recorder that prints the stream and awaits Stop. */
static VpTestServer *start_robot(VpVprofWriter *writer)
{
    VP_PUT(writer, VP_CHUNK_END);
    g_autoptr(GBytes) stream = vp_vprof_writer_steal(writer);
    g_assert_true(g_file_set_contents(vp_test_path("stream"), g_bytes_get_data(stream, NULL),
                                      (gssize)g_bytes_get_size(stream), NULL));
    write_file(vp_test_path("recorder"),
               "#!/bin/sh\ncat ~/stream; while [ \"$(head -c 1)\" = h ]; do :; done\n");
    write_file(vp_test_path("bin/sh"), "#!/bin/sh\n[ \"$3\" = deploy ] || exec /bin/sh \"$@\"\n"
                                       "echo found ~/recorder\n");
    g_autofree char *path = g_strconcat(vp_test_path("bin"), ":/usr/bin:/bin", NULL);
    return vp_test_server_new_old_adbd("--path", path, NULL);
}

typedef struct {
    void (*collecting)(const VpRecordProgress *progress, gpointer data); /* called once */
    gpointer data;
    GCancellable *stop;
} Script;

static void follow_script(const VpRecordProgress *progress, gpointer data)
{
    Script *script = data;
    if (progress->samples >= SAMPLE_COUNT)
        g_cancellable_cancel(script->stop);
    if (progress->phase == VP_RECORD_COLLECTING && script->collecting) {
        script->collecting(progress, script->data);
        script->collecting = NULL;
    }
}

static VpDocument *record(const char *address, Script script)
{
    g_autoptr(VpRobot) robot = connect_robot(address, NULL);
    g_autoptr(GCancellable) stop = script.stop = g_cancellable_new();
    VpRecordJob job = {
        .no_collect = !script.collecting, .stop = stop, .progress = follow_script, .data = &script};
    g_autoptr(GError) error = NULL;
    VpDocument *document = vp_record_job_run(&job, robot, NULL, &error);
    g_assert_true(script.collecting == NULL);
    g_assert_no_error(error);
    g_assert_cmpuint(vp_document_get_profile(document)->samples.len, ==, SAMPLE_COUNT);
    return document;
}

static guint count_cached(const VpProfile *profile)
{
    guint count = 0;
    for (guint32 id = 0; id < profile->binaries.len; id++) {
        VpIdentity identity = vp_binary_identity(&profile->binaries.at[id]);
        g_autofree char *path = vp_binary_cache_path(&identity);
        count += path && g_file_test(path, G_FILE_TEST_EXISTS);
    }
    return count;
}

static guint count_notices(const VpProfile *profile, const char *code, const char *part)
{
    guint count = 0;
    for (guint32 i = 0; i < profile->notices.len; i++) {
        if (g_str_equal(profile->notices.at[i].code, code)) {
            vp_assert_contains(profile->notices.at[i].message, part);
            count++;
        }
    }
    return count;
}

/* FIFOs, which open for writing only once the robot has begun to send them. */
static void make_sources(void)
{
    for (guint number = 0; number < BINARY_COUNT; number++)
        g_assert_no_errno(mkfifo(source_of(number), 0600));
}

static int open_when_pulled(guint number)
{
    gint64 deadline = vp_deadline_in(120);
    const char *path = source_of(number);
    int fd;
    while ((fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0) {
        g_assert_true(vp_deadline_check(deadline, NULL, NULL));
        g_usleep(1000);
    }
    return fd;
}

static void serve(int fd, guint number)
{
    Elf32_Ehdr content = content_of(number);
    g_assert_cmpint(write(fd, &content, sizeof content), ==, sizeof content);
    close(fd);
}

static void serve_the_hottest_together(const VpRecordProgress *progress, gpointer data)
{
    g_assert_cmpstr(progress->detail, ==, "lib5.so");
    int fds[BINARY_COUNT];
    for (guint number = BINARY_COUNT - PULLS_AT_ONCE; number < BINARY_COUNT; number++)
        fds[number] = open_when_pulled(number);
    for (guint number = BINARY_COUNT - PULLS_AT_ONCE; number < BINARY_COUNT; number++)
        serve(fds[number], number);
    serve(open_when_pulled(0), 0);
}

static void test_pulls_overlap(void)
{
    make_sources();
    g_assert_no_errno(unlink(source_of(1)));
    g_auto(VpVprofWriter) writer = {0};
    write_samples(&writer);
    g_autoptr(VpTestServer) adbd = start_robot(&writer);
    g_autoptr(VpDocument) document =
        record(vp_test_server_get_address(adbd), (Script){serve_the_hottest_together});
    const VpProfile *profile = vp_document_get_profile(document);
    g_assert_cmpuint(count_notices(profile, "not-collected", "lib1.so could not"), ==, 1);
    g_assert_cmpuint(count_cached(profile), ==, BINARY_COUNT - 1);
}

typedef struct {
    VpTestRelay *relay;
    int held[PULLS_AT_ONCE];
} Cut;

static void cut_once_pulling(const VpRecordProgress *progress, gpointer data)
{
    Cut *cut = data;
    for (guint i = 0; i < PULLS_AT_ONCE; i++)
        cut->held[i] = open_when_pulled(BINARY_COUNT - 1 - i);
    vp_test_relay_cut_after(cut->relay, 0);
}

static void test_link_drops_while_collecting(void)
{
    make_sources();
    g_auto(VpVprofWriter) writer = {0};
    write_samples(&writer);
    g_autoptr(VpTestServer) adbd = start_robot(&writer);
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_server_get_address(adbd), NULL);
    Cut cut = {relay};
    g_autoptr(VpDocument) document =
        record(vp_test_relay_get_address(relay), (Script){cut_once_pulling, &cut});
    for (guint i = 0; i < PULLS_AT_ONCE; i++)
        close(cut.held[i]);
    const VpProfile *profile = vp_document_get_profile(document);
    g_assert_cmpuint(count_notices(profile, "not-collected", "and the remaining binaries"), ==, 1);
    g_assert_cmpuint(count_cached(profile), ==, 0);
}

static void test_unusable_chunk(void)
{
    g_auto(VpVprofWriter) writer = {0};
    write_samples(&writer);
    vp_chunk_writer_seal(&writer);
    /* A good sample, and then one whose stack is not defined. */
    VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {.count = 1, .stack = 1});
    VP_PUT(&writer, VP_CHUNK_SAMPLES, .sample = {.count = 1, .stack = 99});
    g_autoptr(VpTestServer) adbd = start_robot(&writer);
    g_autoptr(VpDocument) document = record(vp_test_server_get_address(adbd), (Script){0});

    g_assert_true(vp_document_save(document, vp_test_path("saved.vprof"), NULL, NULL, NULL));
    g_autoptr(VpDocument) saved = vp_document_open(vp_test_path("saved.vprof"), NULL, NULL, NULL);
    const VpProfile *profile = vp_document_get_profile(saved);
    g_assert_cmpuint(profile->samples.len, ==, SAMPLE_COUNT);
    g_assert_cmpuint(count_notices(profile, "cut-short", "data is unusable"), ==, 1);
    g_assert_false(vp_profile_has_notice(profile, "damaged"));
}

static void test_stop_while_deploying(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpTestRelay) relay = vp_test_relay_new(vp_test_server_get_address(adbd), NULL);
    g_autoptr(VpRobot) robot = connect_robot(vp_test_relay_get_address(relay), NULL);
    vp_test_relay_set_stalled(relay, TRUE);
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_cancellable_cancel(stop);
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_record_job_run(&(VpRecordJob){.stop = stop}, robot, NULL, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_auto(GStrv) left = vp_document_list_recoverable();
    g_assert_cmpuint(g_strv_length(left), ==, 0);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/recording/pulls-overlap", test_pulls_overlap);
    g_test_add_func("/recording/link-drops-while-collecting", test_link_drops_while_collecting);
    g_test_add_func("/recording/unusable-chunk", test_unusable_chunk);
    g_test_add_func("/recording/stop-while-deploying", test_stop_while_deploying);
    return g_test_run();
}
