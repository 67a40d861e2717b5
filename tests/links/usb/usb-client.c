/* Runs inside the virtual robot, whose adbd is a gadget on its own USB.
 *
 *   usb-client list | check FOLDER | late-leftovers | job | twice | as-nobody | unplug COMMAND
 *
 * It prints the list, or the error that is expected. */
#include "link-checks.h"
#include "robot-checks.h"
#include "vp-adb-link.h"
#include "vp-adb-message.h"
#include "vp-adb-usb.h"

#include <dlfcn.h>
#include <libusb.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static guint feigned_silences;

/* Stands in front of libusb's, which the link calls only to drain what its last user left. */
int libusb_bulk_transfer(libusb_device_handle *handle, unsigned char endpoint, unsigned char *data,
                         int length, int *transferred, unsigned timeout)
{
    typeof(libusb_bulk_transfer) *real = dlsym(RTLD_NEXT, "libusb_bulk_transfer");
    if (!feigned_silences)
        return real(handle, endpoint, data, length, transferred, timeout);
    feigned_silences--;
    return LIBUSB_ERROR_TIMEOUT;
}

static VpLink *try_to_connect(void)
{
    g_autoptr(GError) error = NULL;
    VpLink *link = vp_adb_link_connect(&(VpAddress){VP_ADDRESS_USB}, &(VpConnectOptions){0},
                                       VP_ADB_PATIENT, VP_NO_DEADLINE, NULL, &error);
    if (!link)
        g_printerr("%s\n", error->message);
    return link;
}

static void list(void)
{
    g_autoptr(GPtrArray) listings = vp_adb_usb_list();
    for (guint i = 0; i < listings->len; i++) {
        const VpAdbListing *listing = listings->pdata[i];
        printf("%s, %s, %s\n", listing->serial, listing->model,
               listing->problem ? listing->problem : "usable");
    }
}

static VpStream *start_flood(VpLink *link)
{
    const char *argv[] = {"cat", "/dev/zero", NULL};
    VpStream *flood = vp_link_run(link, argv, VP_NO_DEADLINE, NULL, NULL);
    char byte;
    g_assert_cmpint(vp_stream_read(flood, &byte, 1, VP_NO_DEADLINE, NULL, NULL), ==, 1);
    return flood;
}

static void check(const char *folder)
{
    VpLink *link = try_to_connect();
    g_assert_nonnull(link);
    check_transfers(link, folder, 256 * 1024 + 1); /* past the largest message that we send */
    check_behaviour(link, folder);

    /* The next user finds the device in the middle of a stream. */
    vp_stream_free(start_flood(link));
    vp_link_free(link);
    link = try_to_connect();
    g_assert_nonnull(link);
    g_autofree char *output = run_script(link, "echo again");
    g_assert_cmpstr(output, ==, "again\n");
    vp_link_free(link);
}

static VpStream *open_wire(void)
{
    g_autoptr(GPtrArray) listings = vp_adb_usb_list();
    return vp_adb_usb_open(((const VpAdbListing *)listings->pdata[0])->serial, NULL);
}

static void send_text(VpStream *wire, guint32 command, guint32 arg0, guint32 arg1, const char *text)
{
    g_autoptr(GBytes) message = vp_adb_message_encode(command, arg0, arg1, text, strlen(text) + 1);
    g_assert_true(vp_stream_write(wire, g_bytes_get_data(message, NULL), g_bytes_get_size(message),
                                  vp_deadline_in(60), NULL, NULL));
}

static void leave_between_header_and_payload(void)
{
    g_autoptr(VpStream) wire = open_wire();
    send_text(wire, VP_ADB_CNXN, VP_ADB_VERSION_WITHOUT_CHECKSUMS, VP_ADB_MAX_PAYLOAD, "host::");
    char header[VP_ADB_HEADER_SIZE];
    g_assert_true(
        vp_stream_read_exactly(wire, header, sizeof header, vp_deadline_in(60), NULL, NULL));
}

static void check_payload_after_a_pause(void)
{
    leave_between_header_and_payload();
    feigned_silences = 2;
    g_autoptr(VpLink) link = try_to_connect();
    g_assert_nonnull(link);
    g_autofree char *output = run_script(link, "echo in step");
    g_assert_cmpstr(output, ==, "in step\n");
}

/* This adbd would not survive a greeting now, so it is asked for a service that it refuses. */
static void check_payload_after_the_drain(void)
{
    leave_between_header_and_payload();
    feigned_silences = G_MAXUINT;
    g_autoptr(VpStream) wire = open_wire();
    send_text(wire, VP_ADB_OPEN, 7, 0, "no-such-service:");
    g_auto(VpAdbMessage) answer = {0};
    g_autoptr(GError) error = NULL;
    vp_adb_message_read(wire, &answer, vp_deadline_in(60), NULL, &error);
    g_assert_no_error(error);
    g_assert_cmphex(answer.command, ==, VP_ADB_CLSE);
    g_assert_cmpuint(answer.arg1, ==, 7);
}

static void unplug(const char *command)
{
    g_autoptr(VpLink) link = try_to_connect();
    g_assert_nonnull(link);
    const char *argv[] = {"cat", NULL};
    g_autoptr(VpStream) cat = vp_link_run(link, argv, VP_NO_DEADLINE, NULL, NULL);
    g_assert_true(g_spawn_command_line_sync(command, NULL, NULL, NULL, NULL));
    g_autoptr(GError) error = NULL;
    char byte;
    g_assert_cmpint(vp_stream_read(cat, &byte, 1, vp_deadline_in(60), NULL, &error), ==, -1);
    puts(error->message);
}

int main(int argc, char **argv)
{
    if (g_str_equal(argv[1], "list")) {
        list();
    } else if (g_str_equal(argv[1], "check")) {
        check(argv[2]);
    } else if (g_str_equal(argv[1], "late-leftovers")) {
        check_payload_after_a_pause();
        check_payload_after_the_drain();
    } else if (g_str_equal(argv[1], "job")) {
        g_autoptr(VpRobot) robot = connect_robot("usb:", NULL);
        check_whole_job(robot);
    } else if (g_str_equal(argv[1], "unplug")) {
        unplug(argv[2]);
    } else if (g_str_equal(argv[1], "twice")) {
        g_autoptr(VpLink) first = try_to_connect();
        g_assert_nonnull(first);
        g_assert_null(try_to_connect());
    } else {
        g_assert_no_errno(setuid(NOBODY));
        list();
        g_assert_null(try_to_connect());
    }
    return 0;
}
