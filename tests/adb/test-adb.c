/* Authentication, and devices that misbehave. tests/links has what all links must do. */
#include "vp-adb-device.h"
#include "vp-adb-key.h"
#include "vp-adb-message.h"
#include "vp-adb-sync.h"
#include "vp-command.h"
#include "vp-socket-stream.h"
#include "vp-test-listener.h"
#include "vp-test-server.h"
#include "vp-test.h"

#include <glib/gstdio.h>

static guint16 port_of(const VpTestServer *server)
{
    return (guint16)g_ascii_strtoull(strchr(vp_test_server_get_address(server), ':') + 1, NULL, 10);
}

static void count_call(gpointer counter)
{
    ++*(guint *)counter;
}

static guint count_approvals_to_connect(const VpTestServer *adbd)
{
    guint approvals = 0;
    const VpAdbAuth auth = {vp_test_path("own/adbkey"), count_call, &approvals};
    g_autoptr(GError) error = NULL;
    g_autoptr(VpAdbDevice) device = vp_adb_device_connect_tcp(
        "127.0.0.1", port_of(adbd), &auth, VP_ADB_PATIENT, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return approvals;
}

static void check_public_key_as_adb_does(const char *path)
{
    g_autoptr(VpAdbKey) key = vp_adb_key_load(path);
    g_autofree char *ours = vp_adb_key_format_public(key);
    g_autofree char *adbs = vp_test_output("adb", "pubkey", path);
    g_assert_cmpmem(ours, strcspn(ours, " "), adbs, strcspn(adbs, " \n"));
}

static void test_new_key(void)
{
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_old_adbd("--keys", vp_test_path("keys"), "--approve", NULL);
    g_assert_cmpuint(count_approvals_to_connect(adbd), ==, 1);
    g_assert_cmpuint(count_approvals_to_connect(adbd), ==, 0);
    GStatBuf status;
    g_assert_no_errno(g_stat(vp_test_path("own/adbkey"), &status));
    g_assert_cmpuint(status.st_mode & 0777, ==, 0600);
    check_public_key_as_adb_does(vp_test_path("own/adbkey"));

    /* A key that the device does not know is passed over. */
    g_free(vp_test_output("adb", "keygen", vp_test_path(".android/adbkey")));
    g_assert_cmpuint(count_approvals_to_connect(adbd), ==, 0);
}

static void test_users_key(void)
{
    g_free(vp_test_output("adb", "keygen", vp_test_path(".android/adbkey")));
    check_public_key_as_adb_does(vp_test_path(".android/adbkey"));
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_old_adbd("--keys", vp_test_path(".android/adbkey.pub"), NULL);
    g_assert_cmpuint(count_approvals_to_connect(adbd), ==, 0);
    g_assert_false(g_file_test(vp_test_path("own/adbkey"), G_FILE_TEST_EXISTS));
}

static void test_cancel_awaiting_approval(void)
{
    g_autoptr(VpTestServer) adbd =
        vp_test_server_new_old_adbd("--keys", vp_test_path("keys"), NULL);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    const VpAdbAuth auth = {vp_test_path("key"), (GDestroyNotify)g_cancellable_cancel, cancellable};
    g_autoptr(GError) error = NULL;
    vp_adb_device_connect_tcp("127.0.0.1", port_of(adbd), &auth, VP_ADB_PATIENT, VP_NO_DEADLINE,
                              cancellable, &error);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_command_length(void)
{
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    g_autoptr(VpAdbDevice) device = vp_adb_device_connect_tcp(
        "127.0.0.1", port_of(adbd), &(VpAdbAuth){0}, VP_ADB_PATIENT, VP_NO_DEADLINE, NULL, NULL);
    gsize longest = 4096 - sizeof "exec:";
    g_autofree char *command = g_strnfill(longest + 1, '#');
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_adb_device_run(device, command, VP_NO_DEADLINE, NULL, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE);
    g_autoptr(VpStream) stream = vp_adb_device_run(device, command + 1, VP_NO_DEADLINE, NULL, NULL);
    g_assert_nonnull(stream);
}

static void add_message(GByteArray *script, guint32 command, guint32 arg0, guint32 arg1,
                        const void *payload, gsize size)
{
    g_autoptr(GBytes) message = vp_adb_message_encode(command, arg0, arg1, payload, size);
    g_byte_array_append(script, g_bytes_get_data(message, NULL), g_bytes_get_size(message));
}

/* So that the tests which pass with it mean something. */
static void test_stand_in_is_strict(void)
{
    static const char oversized[4097];
    g_autoptr(VpTestServer) adbd = vp_test_server_new_old_adbd(NULL);
    for (int breach = 0; breach < 4; breach++) {
        g_autoptr(GByteArray) script = g_byte_array_new();
        add_message(script, VP_ADB_CNXN, 0x01000000, 4096, oversized, 1 + 4096 * (breach == 0));
        script->data[16] += breach == 1; /* the checksum */
        add_message(script, VP_ADB_OPEN, 1, 0, "exec:cat", 8 + (breach != 2));
        for (int i = 0; i < 2 && breach == 3; i++)
            add_message(script, VP_ADB_WRTE, 1, 1001, "x", 1);

        g_autoptr(VpStream) wire =
            vp_socket_stream_connect("127.0.0.1", port_of(adbd), VP_NO_DEADLINE, NULL, NULL);
        vp_stream_write(wire, script->data, script->len, VP_NO_DEADLINE, NULL, NULL);
        g_autoptr(GString) answer = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        vp_stream_read_to_end(wire, answer, 1000, vp_deadline_in(60), NULL, &error);
        g_assert_false(g_error_matches(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT));
    }
}

/* A device that greets, answers an OPEN with all its lines, and hangs up once written to. */
typedef struct {
    GByteArray *greeting;
    GByteArray *lines;
    guint hang_ups; /* before it greets */
    VpTestListener *listener;
    VpAdbDevice *device;
} Actor;

static void act(GSocket *socket, gpointer data)
{
    Actor *actor = data;
    if (actor->hang_ups > 0) {
        actor->hang_ups--;
        return;
    }
    g_autoptr(VpStream) wire = vp_socket_stream_new(socket);
    vp_stream_write(wire, actor->greeting->data, actor->greeting->len, VP_NO_DEADLINE, NULL, NULL);
    for (;;) {
        g_auto(VpAdbMessage) message = {0};
        if (!vp_adb_message_read(wire, &message, VP_NO_DEADLINE, NULL, NULL))
            return;
        if (message.command == VP_ADB_OPEN)
            vp_stream_write(wire, actor->lines->data, actor->lines->len, VP_NO_DEADLINE, NULL,
                            NULL);
        if (message.command == VP_ADB_WRTE)
            g_socket_shutdown(socket, FALSE, TRUE, NULL);
    }
}

static void actor_clear(Actor *actor)
{
    g_clear_pointer(&actor->device, vp_adb_device_free);
    vp_test_listener_free(actor->listener);
    g_byte_array_unref(actor->greeting);
    g_byte_array_unref(actor->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Actor, actor_clear)

/* Without a banner, the greeting is left to the caller. The host's first stream is accepted. */
static Actor actor_make(const char *banner)
{
    Actor actor = {g_byte_array_new(), g_byte_array_new()};
    if (banner)
        add_message(actor.greeting, VP_ADB_CNXN, 0x01000000, 4096, banner, strlen(banner));
    add_message(actor.lines, VP_ADB_OKAY, 7, 1, NULL, 0);
    return actor;
}

static void actor_connect(Actor *actor, GError **error)
{
    actor->listener = vp_test_listener_new(act, actor);
    actor->device = vp_adb_device_connect_tcp(
        "127.0.0.1", vp_test_listener_get_port(actor->listener), &(VpAdbAuth){vp_test_path("key")},
        VP_ADB_PATIENT, VP_NO_DEADLINE, NULL, error);
}

static void check_greeting_refused(Actor *actor, const char *reason)
{
    g_autoptr(GError) error = NULL;
    actor_connect(actor, &error);
    g_assert_null(actor->device);
    vp_assert_contains(error->message, reason);
}

static void test_bad_greetings(void)
{
    g_auto(Actor) ssh = actor_make(NULL);
    g_byte_array_append(ssh.greeting, (const guint8 *)"SSH-2.0-OpenSSH_7.1 and so on", 29);
    check_greeting_refused(&ssh, "does not speak ADB");
    g_auto(Actor) huge = actor_make("device::");
    huge.greeting->data[15] = 0x7f; /* the top of the payload's size */
    check_greeting_refused(&huge, "does not speak ADB");
    g_auto(Actor) tiny = actor_make(NULL);
    add_message(tiny.greeting, VP_ADB_CNXN, 0x01000000, 0, NULL, 0);
    check_greeting_refused(&tiny, "only 0 bytes");
    g_auto(Actor) tls = actor_make(NULL);
    add_message(tls.greeting, VP_ADB_STLS, 0x01000000, 0, NULL, 0);
    check_greeting_refused(&tls, "wants TLS");
    g_auto(Actor) token = actor_make(NULL);
    add_message(token.greeting, VP_ADB_AUTH, 1, 0, "short", 5);
    check_greeting_refused(&token, "token");
}

static void test_early_hang_ups(void)
{
    g_auto(Actor) twice = actor_make("device::");
    twice.hang_ups = 2;
    actor_connect(&twice, NULL);
    g_assert_nonnull(twice.device);
    g_auto(Actor) always = actor_make("device::");
    always.hang_ups = G_MAXUINT;
    g_autoptr(GError) error = NULL;
    actor_connect(&always, &error);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
}

static GError *run_to_end(Actor *actor, GString *output)
{
    GError *error = NULL;
    actor_connect(actor, NULL);
    g_autoptr(VpStream) stream = vp_adb_device_run(actor->device, "", VP_NO_DEADLINE, NULL, &error);
    if (stream)
        vp_stream_read_to_end(stream, output, 1000, VP_NO_DEADLINE, NULL, &error);
    return error;
}

static void test_damaged_message(void)
{
    g_auto(Actor) actor = actor_make("device::");
    add_message(actor.lines, VP_ADB_WRTE, 7, 99, "for another", 11);
    add_message(actor.lines, VP_ADB_WRTE, 7, 1, "good", 4);
    add_message(actor.lines, VP_ADB_WRTE, 7, 1, "bad", 3);
    actor.lines->data[actor.lines->len - 1]++;
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) error = run_to_end(&actor, output);
    vp_assert_contains(error->message, "damaged");
    g_assert_cmpstr(output->str, ==, "good");
}

static void test_shell_packets_split_anywhere(void)
{
    static const char packets[] = "\1\2\0\0\0ab"
                                  "\2\3\0\0\0why"
                                  "\1\0\0\0\0"
                                  "\1\1\0\0\0c"
                                  "\3\1\0\0\0\11";
    g_auto(Actor) actor = actor_make("device::ro.product.name=x;features=cmd,shell_v2");
    for (gsize i = 0; i < sizeof packets - 1; i++)
        add_message(actor.lines, VP_ADB_WRTE, 7, 1, packets + i, 1);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) error = run_to_end(&actor, output);
    g_assert_cmpstr(output->str, ==, "abc");
    g_assert_error(error, VP_COMMAND_ERROR, 9);
    g_assert_cmpstr(error->message, ==, "why");
}

static void test_flood(void)
{
    g_auto(Actor) actor = actor_make("device::");
    g_autofree char *megabyte = g_malloc0(VP_ADB_MAX_PAYLOAD);
    for (int i = 0; i < 20; i++)
        add_message(actor.lines, VP_ADB_WRTE, 7, 1, megabyte, VP_ADB_MAX_PAYLOAD);
    actor_connect(&actor, NULL);
    g_autoptr(VpStream) unread = vp_adb_device_run(actor.device, "", VP_NO_DEADLINE, NULL, NULL);
    g_autoptr(GError) error = NULL;
    /* More than one message, so it waits for an OKAY that never comes. */
    vp_stream_write(unread, megabyte, 5000, VP_NO_DEADLINE, NULL, &error);
    vp_assert_contains(error->message, "flow control");
}

/* Any reply either delivers a file within its limit or is an error. */
static void test_mutated_sync_replies(void)
{
    static const char good[] = "DATA\3\0\0\0abc"
                               "DATA\2\0\0\0de"
                               "DONE\0\0\0";
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint failures = 0;
    for (int round = 0; round < 100; round++) {
        char reply[sizeof good];
        memcpy(reply, good, sizeof good);
        if (round > 0)
            reply[g_rand_int_range(rand, 0, sizeof reply)] = (char)g_rand_int(rand);
        g_auto(Actor) actor = actor_make("device::");
        add_message(actor.lines, VP_ADB_WRTE, 7, 1, reply, sizeof reply);
        actor_connect(&actor, NULL);
        g_autoptr(GOutputStream) output = g_memory_output_stream_new_resizable();
        VpDownload download = {output, 5};
        g_autoptr(GError) error = NULL;
        g_autoptr(VpStream) sync =
            vp_adb_device_open(actor.device, "sync:", VP_NO_DEADLINE, NULL, &error);
        gboolean pulled =
            sync && vp_adb_sync_pull(sync, "/x", &download, VP_NO_DEADLINE, NULL, &error);
        g_assert_cmpint(pulled, ==, error == NULL);
        g_assert_cmpuint(download.size, <=, 5);
        g_assert_true(round > 0 || (pulled && download.size == 5));
        failures += !pulled;
    }
    g_assert_cmpuint(failures, >, 0);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/auth/new-key", test_new_key);
    g_test_add_func("/auth/users-key", test_users_key);
    g_test_add_func("/auth/cancel-awaiting-approval", test_cancel_awaiting_approval);
    g_test_add_func("/old-adbd/command-length", test_command_length);
    g_test_add_func("/old-adbd/stand-in-is-strict", test_stand_in_is_strict);
    g_test_add_func("/bad-device/greetings", test_bad_greetings);
    g_test_add_func("/bad-device/early-hang-ups", test_early_hang_ups);
    g_test_add_func("/bad-device/damaged-message", test_damaged_message);
    g_test_add_func("/bad-device/shell-packets-split", test_shell_packets_split_anywhere);
    g_test_add_func("/bad-device/flood", test_flood);
    g_test_add_func("/bad-device/mutated-sync-replies", test_mutated_sync_replies);
    return g_test_run();
}
