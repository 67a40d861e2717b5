/* Addresses, the recorder's arguments, and its list of processes. */
#include "vp-address.h"
#include "vp-chunk-writer.h"
#include "vp-kinds.h"
#include "vp-robot.h"
#include "vp-test.h"

static void test_good_addresses(void)
{
    static const struct {
        const char *text;
        VpAddress expected;
    } cases[] = {
        {"local", {VP_ADDRESS_LOCAL}},
        {"localhost", {VP_ADDRESS_TCP, NULL, "localhost"}},
        {"Vector-A1B2.local:65535", {VP_ADDRESS_TCP, NULL, "Vector-A1B2.local", 65535}},
        {"[fe80::1%wlan0]:5555", {VP_ADDRESS_TCP, NULL, "fe80::1%wlan0", 5555}},
        {"usb:", {VP_ADDRESS_USB}},
        {"usb:1234", {VP_ADDRESS_USB, .serial = "1234"}},
        {"usb:host:5555", {VP_ADDRESS_USB, .serial = "host:5555"}},
        {"ssh://robot/", {VP_ADDRESS_SSH, NULL, "robot"}},
        {"ssh://a.b@[::1]:22", {VP_ADDRESS_SSH, "a.b", "::1", 22}},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(VpAddress) address = vp_address_parse(cases[i].text, &error);
        g_assert_no_error(error);
        g_assert_cmpint(address->kind, ==, cases[i].expected.kind);
        g_assert_cmpstr(address->user, ==, cases[i].expected.user);
        g_assert_cmpstr(address->host, ==, cases[i].expected.host);
        g_assert_cmpuint(address->port, ==, cases[i].expected.port);
        g_assert_cmpstr(address->serial, ==, cases[i].expected.serial);
    }
}

static void test_bad_addresses(void)
{
    static const char *const cases[] = {
        "",     "a:",     "a:0",         "a:65536",     "a:1:2",     "a b",         "a\n",
        "\xff", "-a",     "root@a",      "http://a",    "ssh://",    "ssh://-oX",   "ssh://-l@a",
        "[::1", "usb:\n", "ssh://$(a)b", "ssh://a;b@c", "ssh://a/b", "ssh://a@b@c",
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(vp_robot_check_address(cases[i], &error));
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
        vp_assert_contains(error->message, "ssh://[USER@]HOST[:PORT]");
    }
}

static void check_args(const VpRecordRequest *request, const char *expected)
{
    g_auto(GStrv) args = vp_record_request_to_args(request);
    g_autofree char *joined = g_strjoinv("|", args);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_arguments(void)
{
    check_args(&(VpRecordRequest){.processes = (const char *[]){"--all", "a b", NULL},
                                  .wait = TRUE,
                                  .duration_s = 0.1,
                                  .frequency_hz = 99},
               "record|--heartbeat|--process=--all|--process=a b|--wait|--duration=0.1|"
               "--frequency=99");
    check_args(&(VpRecordRequest){.command = (const char *[]){"-x", "", NULL},
                                  .frequency_hz = 99,
                                  .period = 5000000000},
               "record|--heartbeat|--period=5000000000|--|-x|");
}

static void add_process(struct vp_buffer *output, guint pid, guint per_mille, const char *name)
{
    struct vp_chunk_writer writer = {0};
    VP_PUT(&writer, VP_CHUNK_PROCESSES, .process = {pid, 7, 2, per_mille, 1024, name, "/bin/x"});
    vp_chunk_writer_seal(&writer);
    vp_buffer_bytes(output, writer.chunks.bytes, writer.chunks.size);
    vp_chunk_writer_clear(&writer);
}

static GArray *parse(const struct vp_buffer *output, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(output->bytes, output->size);
    return vp_process_list_parse(bytes, error);
}

static void test_process_list(void)
{
    VP_AUTO_BUFFER output = {0};
    add_process(&output, 1, 0, "init");
    add_process(&output, 2, 900, "a\033[2J\xff");
    vp_buffer_cstr(&output, "a warning on stderr");
    add_process(&output, 3, 5, "vic-anim");
    add_process(&output, 4, 125, "vic-engine");
    g_autoptr(GArray) list = parse(&output, NULL);
    g_assert_cmpuint(list->len, ==, 4);
    const VpProcess *processes = &g_array_index(list, VpProcess, 0);
    for (guint i = 0; i < list->len; i++)
        g_assert_cmpuint(processes[i].pid, ==, 4 - i);
    g_assert_cmpfloat(processes[0].cpu_percent, ==, 12.5);
    g_assert_cmpuint(processes[0].resident_kb, ==, 1024);
    g_assert_cmpstr(processes[0].executable, ==, "/bin/x");
    g_assert_cmpstr(processes[2].name, ==, "a [2J\uFFFD");
}

static void check_complaint(struct vp_buffer *output, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(parse(output, &error));
    vp_assert_contains(error->message, expected);
    vp_buffer_clear(output);
}

static void test_process_list_failures(void)
{
    struct vp_buffer output = {0};
    check_complaint(&output, "no answer");
    vp_buffer_bytes(&output, "sh: not found\n", 14);
    check_complaint(&output, "sh: not found");
    vp_chunk_write(&output, VP_CHUNK_PROCESSES, "\1\2\3", 3);
    check_complaint(&output, "damaged");
    const char notice[] = {VP_NOTICE_ERROR, 'c', 0, 'w', 'h', 'y', 0};
    vp_chunk_write(&output, VP_CHUNK_NOTICE, notice, sizeof notice);
    check_complaint(&output, ": why");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/address/good", test_good_addresses);
    g_test_add_func("/address/bad", test_bad_addresses);
    g_test_add_func("/request/arguments", test_arguments);
    g_test_add_func("/processes/list", test_process_list);
    g_test_add_func("/processes/failures", test_process_list_failures);
    return g_test_run();
}
