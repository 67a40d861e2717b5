#include "vp-text-scroller.h"

#include <math.h>

/* More than the few pages that a view measures around a line that it is to show. */
#define LINES_CHECKED 500

struct VpTextScroller {
    GtkTextView *view;
    GtkTextMark *mark;
    VpTextScroll scroll; /* what is yet to be done to show that mark */
    guint ticker;        /* the tick callback that does it */
};

/* When it has time, a view measures its lines from the top, and loses its place in doing so. */
static gboolean is_measured_above(GtkTextView *view, GtkTextIter line)
{
    int height = 1;
    for (int i = 0; height && i < LINES_CHECKED && gtk_text_iter_backward_line(&line); i++)
        gtk_text_view_get_line_yrange(view, &line, NULL, &height);
    return height > 0;
}

/* Returns whether the mark's line was in place already. */
static gboolean approach_mark(VpTextScroller *self)
{
    GtkTextView *view = self->view;
    GtkAdjustment *adjustment = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view));
    GtkTextIter place;
    int y, height;
    gtk_text_buffer_get_iter_at_mark(gtk_text_view_get_buffer(view), &place, self->mark);
    gtk_text_view_get_line_yrange(view, &place, &y, &height);
    if (height == 0) {
        /* This has the lines around it measured first. */
        gtk_text_view_scroll_mark_onscreen(view, self->mark);
        return FALSE;
    }
    double page = gtk_adjustment_get_page_size(adjustment);
    double before = gtk_adjustment_get_value(adjustment);
    gtk_adjustment_set_value(adjustment,
                             self->scroll == VP_SCROLL_TO_MIDDLE
                                 ? round(y - 0.4 * page)
                                 : round(CLAMP(before, y - 0.8 * page, y - 0.2 * page)));
    return gtk_adjustment_get_value(adjustment) == before &&
           y + height <= gtk_adjustment_get_upper(adjustment) && is_measured_above(view, place);
}

/* GtkTextView's own scrolling misses when it is asked before it has a size, and when lines are
 * measured during its animation. So the place is corrected at every frame until it holds. */
static gboolean keep_scrolling(GtkWidget *view, GdkFrameClock *clock, gpointer data)
{
    VpTextScroller *self = data;
    if (gtk_widget_get_mapped(view)) {
        if (gtk_widget_get_height(view) == 0 || !approach_mark(self))
            return G_SOURCE_CONTINUE;
        self->scroll = VP_SCROLL_NONE;
    }
    self->ticker = 0;
    return G_SOURCE_REMOVE;
}

static void resume_scrolling(VpTextScroller *self)
{
    if (self->scroll && !self->ticker)
        self->ticker =
            gtk_widget_add_tick_callback(GTK_WIDGET(self->view), keep_scrolling, self, NULL);
}

void vp_text_scroller_show(VpTextScroller *self, const GtkTextIter *place, VpTextScroll scroll)
{
    gtk_text_buffer_move_mark(gtk_text_view_get_buffer(self->view), self->mark, place);
    self->scroll = scroll;
    resume_scrolling(self);
}

VpTextScroller *vp_text_scroller_attach(GtkTextView *view)
{
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    GtkTextIter start;
    gtk_text_buffer_get_start_iter(buffer, &start);
    VpTextScroller *self = g_new(VpTextScroller, 1);
    *self = (VpTextScroller){view, gtk_text_buffer_create_mark(buffer, NULL, &start, TRUE)};
    g_object_set_data_full(G_OBJECT(view), "scroller", self, g_free);
    g_signal_connect_swapped(view, "map", G_CALLBACK(resume_scrolling), self);
    return self;
}
