/* What crosses a link, and what the recorder reads of other processes. The first byte says which
 * part. No socket is opened: the build points two functions at the stand-ins here. */
#include "vp-adb-connection.h"
#include "vp-adb-message.h"
#include "vp-adb-server.h"
#include "vp-adb-shell.h"
#include "vp-adb-sync.h"
#include "vp-address.h"
#include "vp-chunk.h"
#include "vp-fuzz-recorder.h"
#include "vp-test-bytes.h"
#include "vp-watch-status.h"
#include "vp-zone-control.h"

enum {
    MESSAGES,
    SYNC,
    SHELL,
    SERVER,
    PROCESSES,
    ZONE_ANSWER,
    ADDRESS,
    ZONE_REGION,
    PROC_FILES,
    WATCH_STATUS,
    PART_COUNT
};

/* Gives its bytes in small pieces, and swallows what is written. */
typedef struct {
    VpStream stream;
    struct vp_reader bytes;
    GAsyncQueue *turn; /* if set, the next read waits for a write */
} Peer;

static gssize peer_read(VpStream *stream, void *buffer, gsize size, gint64 deadline,
                        GCancellable *cancellable, GError **error)
{
    Peer *peer = (Peer *)stream;
    if (peer->turn)
        g_async_queue_push(peer->turn, g_async_queue_pop(peer->turn));
    size = MIN(size, MIN(vp_reader_left(&peer->bytes), 23));
    memcpy(buffer, vp_reader_bytes(&peer->bytes, size), size);
    return (gssize)size;
}

static gboolean peer_write(VpStream *stream, const void *bytes, gsize size, gint64 deadline,
                           GCancellable *cancellable, GError **error)
{
    Peer *peer = (Peer *)stream;
    if (peer->turn)
        g_async_queue_push(peer->turn, peer);
    return TRUE;
}

static void peer_free(VpStream *stream)
{
    g_clear_pointer(&((Peer *)stream)->turn, g_async_queue_unref);
    g_free(stream);
}

static VpStream *peer_new(struct vp_reader bytes)
{
    static const VpStreamClass class = {peer_read, peer_write, peer_free};
    return g_memdup2(&(Peer){{&class}, bytes}, sizeof(Peer));
}

static struct vp_reader answer;

VpStream *__wrap_vp_socket_stream_connect(const char *host, guint16 port, gint64 deadline,
                                          GCancellable *cancellable, GError **error);
VpStream *__wrap_vp_socket_stream_connect(const char *host, guint16 port, gint64 deadline,
                                          GCancellable *cancellable, GError **error)
{
    return peer_new(answer);
}

GBytes *__wrap_vp_robot_run_recorder(VpRobot *robot, const char *const *args, gint64 deadline,
                                     GCancellable *cancellable, GError **error);
GBytes *__wrap_vp_robot_run_recorder(VpRobot *robot, const char *const *args, gint64 deadline,
                                     GCancellable *cancellable, GError **error)
{
    return vp_fuzz_copy(answer);
}

/* The words of a robot end up in terminals. */
static void check_printable(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strchr(text, '\033'));
}

static gboolean read_to_end(VpStream *stream, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    vp_stream_write(stream, "h", 1, vp_deadline_in(0), NULL, NULL);
    vp_stream_read_to_end(stream, output, 4096, VP_NO_DEADLINE, NULL, error);
    return output->len > 0;
}

/* Each message is a command, two arguments and a payload, and gets its checksums here. The command
 * 0 stands for the payload alone. */
static void encode_messages(struct vp_reader input, struct vp_buffer *wire)
{
    while (vp_reader_left(&input)) {
        guint32 command = vp_reader_u32(&input), arg0 = vp_reader_u32(&input);
        guint32 arg1 = vp_reader_u32(&input);
        struct vp_reader payload = vp_reader_blob(&input);
        g_autoptr(GBytes) message = command ? vp_adb_message_encode(command, arg0, arg1, payload.at,
                                                                    vp_reader_left(&payload))
                                            : vp_fuzz_copy(payload);
        vp_buffer_bytes(wire, g_bytes_get_data(message, NULL), g_bytes_get_size(message));
    }
}

static gboolean read_messages(struct vp_reader input, GError **error)
{
    VP_AUTO_BUFFER bytes = {0};
    encode_messages(input, &bytes);
    g_autoptr(VpStream) wire = peer_new(vp_reader_make(bytes.bytes, bytes.size));
    g_autofree char *key = g_build_filename(g_get_user_cache_dir(), "adbkey", NULL);
    VpAdbTerms terms;
    if (!vp_adb_handshake(wire, &(VpAdbAuth){key}, &terms, VP_ADB_GREETING_TIMEOUT_S,
                          VP_NO_DEADLINE, NULL, error))
        return FALSE;
    ((Peer *)wire)->turn = g_async_queue_new();
    VpAdbConnection *connection = vp_adb_connection_new(g_steal_pointer(&wire), &terms);
    VpStream *stream = vp_adb_connection_open(connection, "exec:a", VP_NO_DEADLINE, NULL, error);
    gboolean got = stream && read_to_end(stream, error);
    g_clear_pointer(&stream, vp_stream_free);
    vp_adb_connection_free(connection);
    return got;
}

static gboolean read_sync(struct vp_reader input, GError **error)
{
    g_autoptr(VpStream) pushing = peer_new(input);
    g_autoptr(GBytes) content = g_bytes_new_static("a", 1);
    vp_adb_sync_push(pushing, content, "/a", VP_NO_DEADLINE, NULL, NULL);
    g_autoptr(VpStream) pulling = peer_new(input);
    g_autoptr(GOutputStream) file = g_memory_output_stream_new_resizable();
    VpDownload download = {file, 100};
    gboolean pulled = vp_adb_sync_pull(pulling, "/a", &download, VP_NO_DEADLINE, NULL, error);
    g_assert_cmpuint(g_memory_output_stream_get_data_size(G_MEMORY_OUTPUT_STREAM(file)), <=, 100);
    return pulled;
}

static gboolean read_shell(struct vp_reader input, GError **error)
{
    g_autoptr(VpStream) shell = vp_adb_shell_new(peer_new(input));
    return read_to_end(shell, error);
}

static gboolean read_server(struct vp_reader input, GError **error)
{
    g_free(vp_adb_server_get_features("a", VP_NO_DEADLINE, NULL, error));
    g_autoptr(GPtrArray) listings = vp_adb_server_list(VP_NO_DEADLINE, NULL);
    for (guint i = 0; i < listings->len; i++)
        check_printable(((VpAdbListing *)listings->pdata[i])->serial);
    return listings->len > 0;
}

static gboolean read_processes(struct vp_reader input, GError **error)
{
    g_autoptr(GBytes) sealed = vp_fuzz_seal_chunks(input);
    g_autoptr(GArray) processes = vp_process_list_parse(sealed, error);
    for (guint i = 0; processes && i < processes->len; i++)
        check_printable(g_array_index(processes, VpProcess, i).name);
    return processes != NULL;
}

/* A catch's name becomes that of a file here. */
static gboolean read_watch_status(struct vp_reader input, GError **error)
{
    g_autoptr(GBytes) sealed = vp_fuzz_seal_chunks(input);
    g_autoptr(VpWatchStatus) status = vp_watch_status_parse(sealed, error);
    g_autofree char *sentences = status ? vp_watch_status_describe(status) : g_strdup("");
    check_printable(sentences);
    for (guint i = 0; status && i < status->catches->len; i++) {
        const VpWaitingCatch *waiting = &g_array_index(status->catches, VpWaitingCatch, i);
        check_printable(waiting->trigger);
        g_assert_true(g_ascii_isdigit(*waiting->name) && !strchr(waiting->name, '/'));
    }
    return status != NULL;
}

static gboolean read_zone_answer(struct vp_reader input, GError **error)
{
    g_autofree char *text = vp_robot_control_zones(NULL, "print", NULL, NULL, error);
    check_printable(text ? text : "");
    return text != NULL;
}

/* Robots announce their own addresses, which are then handed to ssh. */
static gboolean read_address(struct vp_reader input, GError **error)
{
    g_autofree char *text = g_strndup((const char *)input.at, vp_reader_left(&input));
    g_autoptr(VpAddress) address = vp_address_parse(text, NULL);
    if (address && address->host)
        g_assert_true(*address->host != '-' && !strpbrk(address->host, " \n'\"`$;&|<>()"));
    return address != NULL;
}

gboolean vp_fuzz_run(struct vp_reader input)
{
    static gboolean (*const READERS[PART_COUNT])(struct vp_reader, GError **) = {
        read_messages,    read_sync,    read_shell,          read_server,        read_processes,
        read_zone_answer, read_address, vp_fuzz_zone_region, vp_fuzz_proc_files, read_watch_status,
    };
    guint part = vp_reader_u8(&input) % PART_COUNT;
    answer = input;
    g_autoptr(GError) error = NULL;
    gboolean got = READERS[part](input, &error);
    check_printable(error ? error->message : "");
    return got;
}

static void put_message(struct vp_buffer *seed, guint32 command, guint32 arg0, guint32 arg1,
                        const char *payload)
{
    VP_FUZZ_PUT(seed, 4, command, arg0, arg1);
    vp_test_put_blob(seed, payload, strlen(payload));
}

static void add_conversation(GPtrArray *seeds, gboolean is_old)
{
    struct vp_buffer seed = {0};
    vp_buffer_uint(&seed, MESSAGES, 1);
    if (!is_old)
        put_message(&seed, VP_ADB_AUTH, 1, 0, "twenty bytes of salt");
    put_message(&seed, VP_ADB_CNXN, VP_ADB_VERSION_WITHOUT_CHECKSUMS - is_old, 4096,
                "device::ro.product.name=a;features=cmd,shell_v2");
    put_message(&seed, VP_ADB_OKAY, 9, 1, "");
    put_message(&seed, VP_ADB_WRTE, 9, 1, "output");
    put_message(&seed, VP_ADB_OKAY, 8, 2, "");
    put_message(&seed, VP_ADB_CLSE, 9, 1, "");
    vp_fuzz_add_buffer(seeds, &seed);
}

static void add_part(GPtrArray *seeds, guint8 part, const void *bytes, gsize size)
{
    struct vp_buffer seed = {0};
    vp_buffer_uint(&seed, part, 1);
    vp_buffer_bytes(&seed, bytes, size);
    vp_fuzz_add_buffer(seeds, &seed);
}
#define ADD_LITERAL(part, text) add_part(seeds, part, text, sizeof(text) - 1)

void vp_fuzz_seed(GPtrArray *seeds)
{
    add_conversation(seeds, TRUE);
    add_conversation(seeds, FALSE);
    ADD_LITERAL(SYNC, "DATA\3\0\0\0oneDONE\0\0\0\0FAIL\2\0\0\0no");
    ADD_LITERAL(SHELL, "\1\3\0\0\0out\2\4\0\0\0why\n\3\1\0\0\0\1");
    ADD_LITERAL(SERVER, "OKAY0013a\tdevice\nb\toffline\n");
    ADD_LITERAL(PROCESSES, "text\x96VPF\24\0..........\7\0\1\5\11vic-a\0/a\0\10\0\1\6\11b\0\0"
                           "\x96VPF\4\0..........\1code\0words\0");
    ADD_LITERAL(WATCH_STATUS, "\x96VPF\3\0..........pid\0"
                              "7\0target\0a\0catch\0/20270101-000000-late-0123abcd.vprof\0"
                              "catch_trigger\0late\0\x96VPF\2\0..........\0");
    ADD_LITERAL(ZONE_ANSWER, "app (7): zones are on\ndone\n");
    ADD_LITERAL(ADDRESS, "ssh://root@[fe80::1%eth0]:22");
    ADD_LITERAL(PROC_FILES, "7 (a) b) S 1 7 7 0 -1 4194560 0 0 0 0 3 4 5 6 20 0 2 0 900 4096 10 0\n"
                            "00010000-00020000 r-xp 00001000 b3:07 42    /a b\n"
                            "c0000000 T _stext\nc0000010 t f\t[module]\n");
    VP_AUTO_BUFFER region = {0};
    vp_fuzz_zone_region_seed(&region);
    add_part(seeds, ZONE_REGION, region.bytes, region.size);
}
