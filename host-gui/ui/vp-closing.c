#include "vp-closing.h"

#include "vp-activity.h"
#include "vp-file-chooser.h"
#include "vp-file-jobs.h"
#include "vp-widget.h"

/* The window's data while it is being closed or asks about a recording. */
#define CLOSING "vp-closing"

typedef struct {
    VpWindow *window;
    VpWorkbench *workbench;
    gboolean whole_window;
    VpRecording *recording; /* the one asked about */
    gulong waiting;         /* the handler that waits for the activities to end */
} Closing;

static void proceed(Closing *closing);

static void stop_waiting(Closing *closing)
{
    g_clear_signal_handler(&closing->waiting, vp_workbench_get_activities(closing->workbench));
}

static void closing_free(gpointer data)
{
    Closing *closing = data;
    stop_waiting(closing);
    g_object_unref(closing->workbench);
    g_clear_object(&closing->recording);
    g_free(closing);
}

static Closing *begin(VpWindow *window)
{
    Closing *closing = g_new0(Closing, 1);
    closing->window = window;
    closing->workbench = g_object_ref(vp_window_get_workbench(window));
    g_object_set_data_full(G_OBJECT(window), CLOSING, closing, closing_free);
    return closing;
}

static void end(Closing *closing)
{
    g_object_set_data(G_OBJECT(closing->window), CLOSING, NULL);
}

static void save_chosen(gpointer window, const char *path, gpointer data)
{
    Closing *closing = g_object_get_data(window, CLOSING);
    if (!closing || !closing->recording)
        return;
    vp_file_save(closing->workbench, closing->recording, path);
    proceed(closing);
}

static void answered(VpWindow *window, const char *response)
{
    Closing *closing = g_object_get_data(G_OBJECT(window), CLOSING);
    if (g_str_equal(response, "save")) {
        g_autofree char *name = vp_recording_file_name(closing->recording, ".vprof");
        vp_choose_new_file(GTK_WIDGET(window), "Save the Recording", name, save_chosen, NULL);
    } else if (g_str_equal(response, "discard")) {
        vp_file_close(closing->workbench, closing->recording);
        g_clear_object(&closing->recording);
        proceed(closing);
    } else if (g_str_equal(response, "keep")) {
        gtk_window_destroy(GTK_WINDOW(window));
    } else {
        end(closing);
    }
}

static void ask(Closing *closing)
{
    gboolean can_keep = closing->whole_window && vp_recording_is_recoverable(closing->recording);
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(closing->window), NULL, NULL));
    adw_message_dialog_set_heading(dialog, "Save the Recording?");
    adw_message_dialog_format_body(
        dialog, "“%s” has not been saved.%s", vp_recording_get_title(closing->recording),
        can_keep ? " Unsaved recordings that you keep are offered at the next start." : "");
    adw_message_dialog_add_responses(dialog, "cancel", "_Cancel", "discard", "_Discard", NULL);
    if (can_keep)
        adw_message_dialog_add_response(dialog, "keep", "_Keep");
    adw_message_dialog_add_response(dialog, "save", "_Save…");
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "save", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "save");
    adw_message_dialog_set_close_response(dialog, "cancel");
    vp_connect(dialog, "response", answered, closing->window);
    gtk_window_present(GTK_WINDOW(dialog));
}

/* Keep closes the window, so those that cannot be kept come first. */
static VpRecording *find_unsaved(VpWorkbench *workbench)
{
    g_autoptr(VpRecording) recoverable = NULL;
    GListModel *recordings = vp_workbench_get_recordings(workbench);
    for (guint i = 0; i < g_list_model_get_n_items(recordings); i++) {
        g_autoptr(VpRecording) recording = g_list_model_get_item(recordings, i);
        if (vp_recording_is_unsaved(recording) && !vp_recording_is_recoverable(recording))
            return g_steal_pointer(&recording);
        if (!recoverable && vp_recording_is_recoverable(recording))
            recoverable = g_steal_pointer(&recording);
    }
    return g_steal_pointer(&recoverable);
}

/* A save that failed leaves the recording unsaved, so the question comes again. */
static void proceed(Closing *closing)
{
    GListModel *activities = G_LIST_MODEL(vp_workbench_get_activities(closing->workbench));
    stop_waiting(closing);
    if (closing->whole_window)
        vp_activity_wind_down(activities);
    if (closing->whole_window ? g_list_model_get_n_items(activities) > 0
                              : closing->recording && vp_recording_is_busy(closing->recording)) {
        closing->waiting =
            g_signal_connect_swapped(activities, "items-changed", G_CALLBACK(proceed), closing);
        return;
    }

    if (closing->whole_window) {
        g_clear_object(&closing->recording);
        closing->recording = find_unsaved(closing->workbench);
    }
    if (closing->recording && vp_recording_is_unsaved(closing->recording)) {
        ask(closing);
    } else if (closing->whole_window) {
        gtk_window_destroy(GTK_WINDOW(closing->window));
    } else {
        if (closing->recording)
            vp_file_close(closing->workbench, closing->recording);
        end(closing);
    }
}

static gboolean is_asking(VpWindow *window)
{
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWindow) other = g_list_model_get_item(windows, i);
        if (gtk_window_get_transient_for(other) == GTK_WINDOW(window) &&
            gtk_window_get_modal(other) && gtk_widget_get_visible(GTK_WIDGET(other)))
            return TRUE;
    }
    return FALSE;
}

void vp_close_window(VpWindow *window)
{
    if (is_asking(window))
        return;
    Closing *closing = begin(window);
    closing->whole_window = TRUE;
    proceed(closing);
}

void vp_close_recording(VpWindow *window, VpRecording *recording)
{
    if (vp_recording_is_busy(recording))
        return;
    Closing *closing = begin(window);
    closing->recording = g_object_ref(recording);
    proceed(closing);
}
