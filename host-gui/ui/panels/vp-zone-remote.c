#include "vp-zone-remote.h"

#include "vp-side-window.h"
#include "vp-zone-control.h"

enum {
    DIALOG_WIDTH = 1100,
    DIALOG_HEIGHT = 480,
    MARGIN = 12,
};

typedef struct {
    VpRobot *robot;
    char *verb;
    char *process;
} Request;

static void request_free(gpointer data)
{
    Request *request = data;
    vp_robot_unref(request->robot);
    g_free(request->verb);
    g_free(request->process);
    g_free(request);
}

static void ask(GTask *task, gpointer panel, gpointer data, GCancellable *cancellable)
{
    const Request *request = data;
    const char *processes[] = {request->process, NULL};
    GError *error = NULL;
    char *answer =
        vp_robot_control_zones(request->robot, request->verb, processes, cancellable, &error);
    if (answer)
        g_task_return_pointer(task, answer, g_free);
    else
        g_task_return_error(task, error);
}

static void show_tables(GtkWindow *parent, const char *text)
{
    GtkTextView *view = g_object_new(GTK_TYPE_TEXT_VIEW, "editable", FALSE, "monospace", TRUE,
                                     "left-margin", MARGIN, "right-margin", MARGIN, "top-margin",
                                     MARGIN, "bottom-margin", MARGIN, NULL);
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(view), text, -1);
    GtkWindow *dialog =
        vp_side_window_new(GTK_WIDGET(parent), "Collected Zones", DIALOG_WIDTH, DIALOG_HEIGHT);
    gtk_window_set_child(dialog, g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, NULL));
    gtk_window_present(dialog);
}

static void on_answer(GObject *panel, GAsyncResult *result, gpointer unused)
{
    const Request *request = g_task_get_task_data(G_TASK(result));
    g_autoptr(GError) error = NULL;
    g_autofree char *answer = g_task_propagate_pointer(G_TASK(result), &error);
    GtkRoot *window = gtk_widget_get_root(GTK_WIDGET(panel));
    if (!window)
        return;
    if (!answer)
        vp_workbench_tell(vp_panel_get_workbench(panel), VP_NOTICE_ERROR, "%s", error->message);
    else if (g_str_equal(request->verb, "print"))
        show_tables(GTK_WINDOW(window), answer);
    else
        vp_workbench_tell(vp_panel_get_workbench(panel), VP_NOTICE_INFO, "%s", g_strchomp(answer));
}

void vp_zone_remote_run(VpPanel *panel, VpRobot *robot, const char *verb, const char *process)
{
    g_autoptr(GTask) task = g_task_new(panel, NULL, on_answer, NULL);
    Request request = {vp_robot_ref(robot), g_strdup(verb), g_strdup(process)};
    g_task_set_task_data(task, g_memdup2(&request, sizeof request), request_free);
    g_task_run_in_thread(task, ask);
}
