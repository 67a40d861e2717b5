#include "vp-output-view.h"

#include "vp-text-scroller.h"
#include "vp-widget.h"

struct _VpOutputView {
    AdwBin parent;
    GtkExpander *expander;
    GtkTextView *text;
    VpTextScroller *scroller;
};

G_DEFINE_FINAL_TYPE(VpOutputView, vp_output_view, ADW_TYPE_BIN)

static void append(VpOutputView *self, const char *text, gboolean after_gap)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->text);
    int count = gtk_text_buffer_get_char_count(buffer);
    GtkTextIter start, end;
    if (after_gap || count > VP_LIVE_RECORDING_OUTPUT_KEPT) {
        gtk_text_buffer_get_start_iter(buffer, &start);
        gtk_text_buffer_get_iter_at_offset(
            buffer, &end, after_gap ? count : count - VP_LIVE_RECORDING_OUTPUT_KEPT);
        gtk_text_iter_forward_line(&end);
        gtk_text_buffer_delete(buffer, &start, &end);
        gtk_expander_set_label(self->expander,
                               "Command Output (the end only; “vicprof record” prints all)");
    }
    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_insert(buffer, &end, text, -1);
    gtk_text_iter_set_line_offset(&end, 0);
    vp_text_scroller_show(self->scroller, &end, VP_SCROLL_TO_MIDDLE);
    gtk_widget_set_visible(GTK_WIDGET(self), TRUE);
}

void vp_output_view_follow(VpOutputView *self, VpLiveRecording *live)
{
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    gtk_text_buffer_set_text(gtk_text_view_get_buffer(self->text), "", 0);
    gtk_expander_set_label(self->expander, "Command Output");
    vp_connect(live, "printed", append, self);
}

static void vp_output_view_class_init(VpOutputViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("widgets/vp-output-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpOutputView, expander);
    gtk_widget_class_bind_template_child(widget_class, VpOutputView, text);
}

static void vp_output_view_init(VpOutputView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_text_buffer_set_enable_undo(gtk_text_view_get_buffer(self->text), FALSE);
    self->scroller = vp_text_scroller_attach(self->text);
}
