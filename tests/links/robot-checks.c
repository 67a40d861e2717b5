#include "robot-checks.h"

#include "vp-adb-link.h"
#include "vp-chunk.h"
#include "vp-ssh-link.h"
#include "vp-test.h"

#include <unistd.h>

VpLink *connect_link(const char *text, const VpConnectOptions *options)
{
    static const VpConnectOptions defaults = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(VpAddress) address = vp_address_parse(text, &error);
    g_assert_no_error(error);
    options = options ?: &defaults;
    VpLink *link =
        address->kind == VP_ADDRESS_SSH
            ? vp_ssh_link_connect(address, options, VP_NO_DEADLINE, NULL, &error)
            : vp_adb_link_connect(address, options, VP_ADB_PATIENT, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return link;
}

VpRobot *connect_robot(const char *address, const VpConnectOptions *options)
{
    g_autoptr(GError) error = NULL;
    VpRobot *robot = vp_robot_connect(address, options, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return robot;
}

GError *fail_to_connect(const char *address, const VpConnectOptions *options)
{
    GError *error = NULL;
    g_assert_null(vp_robot_connect(address, options, VP_NO_DEADLINE, NULL, &error));
    g_test_message("%s", error->message);
    return error;
}

const char *make_folder(const char *name)
{
    const char *path = vp_test_path(name);
    g_assert_no_errno(g_mkdir_with_parents(path, 0700));
    return path;
}

void write_file(const char *path, const char *text)
{
    g_assert_true(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, NULL));
}

static VpSessionStatus read_once(VpRecordSession *session, GString *received, GError **error)
{
    char buffer[4096];
    gsize length;
    VpSessionStatus status = vp_record_session_read(session, buffer, sizeof buffer, &length,
                                                    vp_deadline_in(0.1), NULL, error);
    g_string_append_len(received, buffer, (gssize)length);
    return status;
}

static gboolean find_chunk(const GString *received, enum vp_chunk_type type, struct vp_chunk *chunk)
{
    struct vp_reader stream = vp_reader_make(received->str, received->len);
    while (vp_chunk_next(&stream, chunk, NULL)) {
        if (chunk->type == type)
            return TRUE;
    }
    return FALSE;
}

VpRecordSession *start_recording(VpRobot *robot, GString *received)
{
    g_autoptr(GError) error = NULL;
    const VpRecordRequest request = {
        .command = (const char *[]){"sleep", "600", NULL},
        .events = (const char *[]){"cpu-clock:u", NULL},
        .frequency_hz = 100,
    };
    VpRecordSession *session = vp_robot_record(robot, &request, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    struct vp_chunk chunk;
    while (!find_chunk(received, VP_CHUNK_START, &chunk)) {
        g_assert_cmpint(read_once(session, received, &error), !=, VP_SESSION_ENDED);
        g_assert_no_error(error);
    }
    return session;
}

VpSessionStatus read_to_end(VpRecordSession *session, GString *received, GError **error)
{
    for (;;) {
        VpSessionStatus status = read_once(session, received, error);
        if (status == VP_SESSION_ENDED || status == VP_SESSION_FAILED)
            return status;
    }
}

void finish_recording(VpRecordSession *session, GString *received)
{
    g_autoptr(GError) error = NULL;
    vp_record_session_stop(session);
    read_to_end(session, received, &error);
    g_assert_no_error(error);
    struct vp_chunk end;
    g_assert_true(find_chunk(received, VP_CHUNK_END, &end));
    g_assert_cmpuint(vp_reader_varint(&end.payload), ==, 0);
}

char *record_output(VpRobot *robot, const char *script)
{
    g_autoptr(GError) error = NULL;
    const VpRecordRequest request = {
        .command = (const char *[]){"sh", "-c", script, NULL},
        .events = (const char *[]){"cpu-clock:u", NULL},
        .frequency_hz = 100,
    };
    g_autoptr(VpRecordSession) session =
        vp_robot_record(robot, &request, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GString) received = g_string_new(NULL);
    read_to_end(session, received, &error);
    g_assert_no_error(error);

    VP_AUTO_BUFFER between = {0};
    struct vp_reader stream = vp_reader_make(received->str, received->len);
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, &between);)
        continue;
    return between.size ? g_strndup((const char *)between.bytes, between.size) : g_strdup("");
}

/* More than the recorder and a pipe hold, on both outputs, and then a crash in mid-line. */
static void check_output(VpRobot *robot)
{
    g_autofree char *output = record_output(
        robot, "seq 40000; seq 40001 80000 >&2; printf last; printf ' words' >&2; kill -KILL $$");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 1; i <= 80000; i++)
        g_string_append_printf(expected, "%d\n", i);
    g_string_append(expected, "last words");
    g_assert_cmpmem(output, strlen(output), expected->str, expected->len);
}

void check_whole_job(VpRobot *robot)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) processes = vp_robot_list_processes(robot, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    guint inits = 0;
    for (guint i = 0; i < processes->len; i++)
        inits += g_array_index(processes, VpProcess, i).pid == 1;
    g_assert_cmpuint(inits, ==, 1);

    check_output(robot);
    g_autoptr(GString) received = g_string_new(NULL);
    g_autoptr(VpRecordSession) session = start_recording(robot, received);
    if (!vp_robot_is_local(robot)) {
        g_assert_false(vp_robot_clean(robot, VP_NO_DEADLINE, NULL, &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_BUSY);
        g_clear_error(&error);
    }
    finish_recording(session, received);
    vp_robot_clean(robot, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
}
