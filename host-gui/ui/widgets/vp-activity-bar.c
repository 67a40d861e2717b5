#include "vp-activity-bar.h"

#include "vp-activity.h"
#include "vp-widget.h"

/* A progress bar's data. */
#define ACTIVITY "vp-activity"

enum {
    PROGRESS_WIDTH = 280,
    PULSE_MS = 200,
};

/* A recording without an end gets no bar: pulsing would redraw the window for as long as it is on.
 */
static void show_progress(GtkProgressBar *bar, VpActivity *activity)
{
    double fraction = vp_activity_get_fraction(activity);
    gtk_widget_set_visible(GTK_WIDGET(bar), fraction >= 0 || !vp_activity_is_open_ended(activity));
    if (fraction >= 0)
        gtk_progress_bar_set_fraction(bar, fraction);
}

static gboolean pulse(GtkProgressBar *bar)
{
    VpActivity *activity = g_object_get_data(G_OBJECT(bar), ACTIVITY);
    if (vp_activity_get_fraction(activity) < 0)
        gtk_progress_bar_pulse(bar);
    return G_SOURCE_CONTINUE;
}

static void pulse_while_end_is_unknown(GtkProgressBar *bar, VpActivity *activity)
{
    g_object_set_data_full(G_OBJECT(bar), ACTIVITY, g_object_ref(activity), g_object_unref);
    g_autoptr(GSource) timeout = g_timeout_source_new(PULSE_MS);
    g_source_set_closure(timeout, g_cclosure_new_object(G_CALLBACK(pulse), G_OBJECT(bar)));
    g_source_attach(timeout, NULL);
}

static GtkWidget *progress_bar_new(VpActivity *activity)
{
    GtkProgressBar *bar = g_object_new(GTK_TYPE_PROGRESS_BAR, "width-request", PROGRESS_WIDTH,
                                       "valign", GTK_ALIGN_CENTER, NULL);
    vp_widget_name(GTK_WIDGET(bar), "Progress");
    vp_connect(activity, "changed", show_progress, bar);
    show_progress(bar, activity);
    if (!vp_activity_is_open_ended(activity))
        pulse_while_end_is_unknown(bar, activity);
    return GTK_WIDGET(bar);
}

static void show_text(GtkLabel *label, VpActivity *activity)
{
    gtk_label_set_text(label, vp_activity_get_text(activity));
}

static GtkWidget *line_new(VpActivity *activity)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                    PANGO_ELLIPSIZE_MIDDLE, NULL);
    gtk_widget_add_css_class(label, "numeric");
    vp_connect(activity, "changed", show_text, label);
    show_text(GTK_LABEL(label), activity);
    GtkWidget *cancel = g_object_new(GTK_TYPE_BUTTON, "label", "Cancel", "has-frame", FALSE, NULL);
    vp_connect(cancel, "clicked", vp_activity_cancel, activity);

    GtkBox *line = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0));
    gtk_widget_add_css_class(GTK_WIDGET(line), "activity");
    gtk_box_append(line, label);
    gtk_box_append(line, progress_bar_new(activity));
    gtk_box_append(line, cancel);
    return GTK_WIDGET(line);
}

static void rebuild(GtkBox *bar, guint position, guint removed, guint added, GListModel *activities)
{
    vp_box_clear(bar);
    for (guint i = 0; i < g_list_model_get_n_items(activities); i++) {
        g_autoptr(VpActivity) activity = g_list_model_get_item(activities, i);
        gtk_box_append(bar, line_new(activity));
    }
}

void vp_activity_bar_follow(GtkBox *bar, GListModel *activities)
{
    vp_connect(activities, "items-changed", rebuild, bar);
}
