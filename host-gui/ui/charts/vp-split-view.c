#include "vp-split-view.h"

#include "vp-canvas.h"
#include "vp-text.h"
#include "vp-widget.h"

enum {
    BAR_HEIGHT = 14
};

struct _VpSplitView {
    GtkBox parent;
    VpCanvas *canvas;
    GtkLabel *legend;
    VpSplit split;
    guint64 length_ns, unknown_ns;
    gboolean waits_for_lock;
};

G_DEFINE_FINAL_TYPE(VpSplitView, vp_split_view, GTK_TYPE_BOX)

/* As in the timeline. */
static VpColor color_of(VpSplitView *self, const VpTheme *theme, VpState state)
{
    return state == VP_STATE_BLOCKED && self->waits_for_lock ? vp_palette_lock(theme)
                                                             : vp_palette_state(theme, state);
}

/* What may have been ready is hatched, where the blocked part meets the ready one. */
static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    VpSplitView *self = owner;
    double scale = width / (double)MAX(self->length_ns, 1);
    VpRect rect = {0, 0, width, height};
    vp_painter_fill(painter, rect, painter->theme->stripe);
    for (VpState state = 0; state < VP_STATE_COUNT; state++) {
        rect.width = scale * (double)self->split.state_ns[state];
        vp_painter_fill(painter, rect, color_of(self, painter->theme, state));
        if (state == VP_STATE_BLOCKED)
            vp_painter_hatch(painter,
                             (VpRect){rect.x, 0, scale * (double)self->split.doubt_ns, height},
                             vp_palette_state(painter->theme, VP_STATE_READY));
        rect.x += rect.width;
    }
}

/* Its words stay on one line. */
static void add_entry(GString *markup, VpColor color, const char *sign, const char *name,
                      guint64 time_ns)
{
    g_autofree char *time = vp_text_duration((double)time_ns);
    g_string_append_printf(markup,
                           "<span allow_breaks='false'><span color='#%06x'>%s</span> %s <b>%s</b>"
                           "</span>     ",
                           color, sign, name, time);
}

static void show_legend(VpSplitView *self)
{
    const VpTheme *theme = vp_current_theme();
    g_autoptr(GString) markup = g_string_new(NULL);
    for (VpState state = 0; state < VP_STATE_COUNT; state++)
        add_entry(markup, color_of(self, theme, state), "■", vp_state_name(state),
                  self->split.state_ns[state]);
    if (self->split.doubt_ns)
        add_entry(markup, vp_palette_state(theme, VP_STATE_READY), "▨", "of that, perhaps ready",
                  self->split.doubt_ns);
    if (!self->split.is_whole)
        add_entry(markup, theme->dim_text, "□", "unknown", self->unknown_ns);
    gtk_label_set_markup(self->legend, g_strchomp(markup->str));
    gtk_widget_set_tooltip_text(
        GTK_WIDGET(self),
        self->split.doubt_ns ? "The wake-up was not seen. It lies within the hatched part." : NULL);
}

void vp_split_view_show(VpSplitView *self, const VpCloseUp *close_up)
{
    guint64 known_ns = 0;
    for (VpState state = 0; state < VP_STATE_COUNT; state++)
        known_ns += close_up->split.state_ns[state];
    self->split = close_up->split;
    self->waits_for_lock = close_up->waits_for_lock;
    self->length_ns = MAX(close_up->length_ns, known_ns);
    self->unknown_ns = self->length_ns - known_ns;
    gtk_widget_set_visible(GTK_WIDGET(self), known_ns > 0);
    show_legend(self);
    vp_canvas_invalidate(self->canvas);
}

static void vp_split_view_class_init(VpSplitViewClass *class)
{
}

static void vp_split_view_init(VpSplitView *self)
{
    static const VpCanvasHandlers handlers = {.paint = on_paint};
    self->canvas = vp_canvas_new("Split by state", &handlers, self);
    self->legend = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "lines", 3,
                                "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    gtk_widget_set_size_request(GTK_WIDGET(self->canvas), -1, BAR_HEIGHT);
    gtk_widget_add_css_class(GTK_WIDGET(self), "split");
    g_object_set(self, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 3, NULL);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->canvas));
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->legend));
    vp_connect(adw_style_manager_get_default(), "notify::dark", show_legend, self);
}
