/* The real window and a robot that comes and goes, for which this computer stands in. */
#include "vp-paths.h"
#include "vp-test-relay.h"
#include "vp-test-server.h"
#include "vp-test.h"
#include "vp-window-checks.h"

#define RECORD "Record 10 s"
#define LOST "Connection lost*"

static guint16 port;
static char late_name[16];
static VpTestRelay *relay;

static VpTestServer *boot(void)
{
    return vp_test_server_new_lone_adbd(port, 100);
}

static void outlast_reboots(void)
{
    vp_see("Cannot connect*");
    VpTestServer *robot = boot();
    vp_see(RECORD);
    g_assert_null(vp_find("Cannot connect*"));

    vp_test_server_free(robot);
    vp_see(LOST);
    g_assert_null(vp_find(RECORD));
    robot = boot();
    vp_see(RECORD);
    g_assert_null(vp_find(LOST));

    /* The program that the user wants starts after the daemon. */
    g_autofree char *program = vp_home_path(late_name);
    g_assert_no_errno(symlink("/bin/sleep", program));
    g_autoptr(GSubprocess) late = g_subprocess_new(0, NULL, program, "600", NULL);
    vp_see(late_name);
    g_subprocess_force_exit(late);
    vp_test_server_free(robot);
}

static void test_reboot(void)
{
    port = vp_test_find_free_port();
    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", port);
    g_snprintf(late_name, sizeof late_name, "late%u", port);
    g_setenv("ANKI_PROFILE_PROCNAME", late_name, TRUE);
    vp_drive_fresh(outlast_reboots, "--robot", address);
}

static void outlast_silence(void)
{
    vp_see(RECORD);
    vp_test_relay_set_stalled(relay, TRUE);
    vp_see(LOST);
    vp_test_relay_set_stalled(relay, FALSE);
    vp_see(RECORD);
}

/* Dead Wi-Fi brings no hang-up, and the daemon takes no new client until the old one has gone. */
static void test_silence(void)
{
    port = vp_test_find_free_port();
    g_autoptr(VpTestServer) robot = boot();
    relay = vp_test_relay_new(vp_test_server_get_address(robot), NULL);
    vp_drive_fresh(outlast_silence, "--robot", vp_test_relay_get_address(relay));
    vp_test_relay_free(relay);
}

static char *record_script(const char *script)
{
    GSettings *settings = vp_workbench_get_settings(vp_workbench());
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *command = g_strconcat("sh -c ", quoted, NULL);
    g_settings_set_string(settings, "target", "command");
    g_settings_set_string(settings, "command", command);
    vp_click(RECORD);
    vp_see("Command Output*");
    vp_see(RECORD);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(vp_see_type(GTK_TYPE_TEXT_VIEW));
    char *text = NULL;
    g_object_get(buffer, "text", &text, NULL);
    return text;
}

static gboolean shows_end_of_output(void)
{
    GtkTextView *view = vp_find_type(GTK_TYPE_TEXT_VIEW);
    GtkTextIter end;
    GdkRectangle place, in_view;
    gtk_text_buffer_get_end_iter(gtk_text_view_get_buffer(view), &end);
    gtk_text_view_get_iter_location(view, &end, &place);
    gtk_text_view_get_visible_rect(view, &in_view);
    return place.y >= in_view.y && place.y < in_view.y + in_view.height;
}

static void read_output_and_close(void)
{
    g_autofree char *all = record_script("echo '<b>out'; printf '\\033[31merr\\033[m\\t\\377' >&2");
    g_assert_cmpstr(all, ==, "<b>out\nerr\t\ufffd");
    g_assert_nonnull(vp_find("Command Output"));
    vp_press("ctrl+w");
    vp_see_dialog("Save the Recording?");
    vp_click("Discard");
    vp_see_main_window();

    g_autofree char *end = record_script("seq 100000");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (guint64 line = g_ascii_strtoull(end, NULL, 10); line <= 100000; line++)
        g_string_append_printf(expected, "%" G_GUINT64_FORMAT "\n", line);
    g_assert_cmpuint(expected->len, >, 100000);
    g_assert_true(g_str_equal(end, expected->str));
    g_assert_nonnull(vp_find("Command Output (the end only*"));

    /* Held as its own signal holds it, so that it outlives the window. */
    vp_press("ctrl+q");
    vp_see_dialog("Save the Recording?");
    g_autoptr(GtkWindow) dialog = g_object_ref(vp_find_type(ADW_TYPE_MESSAGE_DIALOG));
    adw_message_dialog_response(ADW_MESSAGE_DIALOG(dialog), "keep");
    g_assert_null(vp_window());
    vp_until(!gtk_window_get_transient_for(dialog));
}

/* Under a banner with a button, whose height GTK checks once the output shares the window. */
static void read_last_words(void)
{
    /* As users have it. An animated scroll misses a line that moves. */
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", TRUE, NULL);
    vp_see("Recover");
    g_free(record_script("for i in $(seq 100); do seq 700; sleep 0.01; done; echo failed; exit 2"));
    vp_see("*exited with status 2*");
    vp_settle();
    vp_until(shows_end_of_output());
}

static void test_output_and_closing(void)
{
    vp_drive_fresh(read_output_and_close, "--robot", "local");
    vp_drive_again(read_last_words, "--robot", "local");
}

static void break_files(void)
{
    g_autofree char *settings = vp_path_of_setting("settings.ini");
    g_autofree char *robots = vp_path_of_setting("robots.ini");
    vp_test_write_file(settings, "[settings]\noops\n");
    vp_test_write_file(robots, "# lab\n[one\n");
}

static void read_complaints(void)
{
    vp_see("*settings.ini, line 2: “oops”*");
    vp_see("*robots.ini, line 2: “[one”*");
    vp_press("ctrl+q");
    vp_until(!vp_window());
    g_autofree char *path = vp_path_of_setting("settings.ini");
    g_autofree char *text = vp_test_read_file(path);
    g_assert_cmpstr(text, ==, "[settings]\noops\n");
}

static void test_bad_lines(void)
{
    vp_drive_fresh(break_files, NULL);
    vp_drive_again(read_complaints, NULL);
}

int main(int argc, char **argv)
{
    vp_drive_init(&argc, &argv);
    g_test_add_func("/window/reboot", test_reboot);
    g_test_add_func("/window/silence", test_silence);
    g_test_add_func("/window/output-and-closing", test_output_and_closing);
    g_test_add_func("/window/bad-lines", test_bad_lines);
    return g_test_run();
}
