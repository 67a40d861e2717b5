#include "vp-watch-bar.h"

#include "vp-catch-dialog.h"

struct _VpWatchBar {
    VpPanel parent;
    VpWatching *watching;
    GtkWidget *line, *buttons, *snapshot, *collect, *catches, *stop;
    GtkLabel *label;
};

G_DEFINE_FINAL_TYPE(VpWatchBar, vp_watch_bar, VP_TYPE_PANEL)

static void follow(VpWatchBar *self)
{
    VpWatchingState state = vp_watching_get_state(self->watching);
    g_autofree char *text = vp_watching_describe(self->watching);
    g_object_set(self->label, "label", text ?: "", "tooltip-text", text, NULL);
    gtk_widget_set_visible(self->line, text != NULL);
    gtk_widget_set_sensitive(self->buttons, !state.is_busy);
    gtk_widget_set_visible(self->snapshot, state.runs);
    gtk_widget_set_visible(self->stop, state.runs);
    gtk_widget_set_visible(self->collect, state.can_collect);
    gtk_widget_set_visible(self->catches, state.arrived > 0);
}

void vp_watch_bar_show_catches(VpWatchBar *self)
{
    vp_catch_dialog_show(VP_PANEL(self), self->watching);
}

void vp_watch_bar_set_up(VpWatchBar *self, VpWatching *watching)
{
    self->watching = g_object_ref(watching);
    vp_connect(watching, "changed", follow, self);
    vp_connect(watching, "collected", vp_watch_bar_show_catches, self);
    vp_connect(self->snapshot, "clicked", vp_watching_snapshot, watching);
    vp_connect(self->collect, "clicked", vp_watching_collect, watching);
    vp_connect(self->stop, "clicked", vp_watching_stop, watching);
}

static void dispose(GObject *object)
{
    VpWatchBar *self = VP_WATCH_BAR(object);
    if (self->watching)
        g_signal_handlers_disconnect_by_data(self->watching, self);
    g_clear_object(&self->watching);
    G_OBJECT_CLASS(vp_watch_bar_parent_class)->dispose(object);
}

static void vp_watch_bar_class_init(VpWatchBarClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-watch-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, line);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, label);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, buttons);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, snapshot);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, collect);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, catches);
    gtk_widget_class_bind_template_child(widget_class, VpWatchBar, stop);
}

static void vp_watch_bar_init(VpWatchBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
