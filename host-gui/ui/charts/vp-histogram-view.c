#include "vp-histogram-view.h"

#include "vp-canvas.h"
#include "vp-histogram-paint.h"
#include "vp-signal.h"

struct _VpHistogramView {
    AdwBin parent_instance;
    VpCanvas *canvas;
    VpHistogram *histogram;
    VpRect plot;
    guint32 focus; /* the bin that the keyboard is on, or VP_NONE */
};

G_DEFINE_FINAL_TYPE(VpHistogramView, vp_histogram_view, ADW_TYPE_BIN)

static guint32 bin_at(VpHistogramView *view, double x, double y)
{
    return view->histogram ? vp_histogram_pick(view->histogram, view->plot, x, y) : VP_NONE;
}

static void on_resize(gpointer owner, double width, double height, double font_size)
{
    VP_HISTOGRAM_VIEW(owner)->plot = vp_histogram_plot(width, height, font_size);
}

static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    VpHistogramView *view = owner;
    if (view->histogram)
        vp_histogram_paint(view->histogram, painter, width, height);
}

static void on_paint_over(gpointer owner, VpPainter *painter, double x, double y)
{
    VpHistogramView *view = owner;
    guint32 bin = bin_at(view, x, y);
    if (bin != VP_NONE)
        vp_painter_tint(painter, vp_histogram_column(view->histogram, view->plot, bin),
                        painter->theme->text, 0.12);
}

static VpCard *on_describe(gpointer owner, double x, double y)
{
    VpHistogramView *view = owner;
    guint32 bin = bin_at(view, x, y);
    return bin == VP_NONE ? NULL : vp_histogram_card(view->histogram, bin);
}

static void choose(VpHistogramView *view, guint32 bin)
{
    const VpHistogram *histogram = view->histogram;
    if (histogram && bin < histogram->bin_count && histogram->bins[bin].runs)
        g_signal_emit_by_name(view, "chosen", bin ? bin * histogram->bin_ns + 1 : 0,
                              (bin + 1) * histogram->bin_ns + 1);
}

static void on_click(gpointer owner, const VpClick *click)
{
    if (click->button == GDK_BUTTON_PRIMARY)
        choose(owner, bin_at(owner, click->x, click->y));
}

/* To the next bar that has runs. The first step to the left reaches the longest. */
static void step(VpHistogramView *view, int direction)
{
    const VpHistogram *histogram = view->histogram;
    guint32 bin = view->focus < histogram->bin_count ? view->focus
                  : direction < 0                    ? histogram->bin_count
                                                     : VP_NONE;
    do
        bin += direction;
    while (bin < histogram->bin_count && !histogram->bins[bin].runs);
    if (bin >= histogram->bin_count)
        return;
    view->focus = bin;
    VpRect column = vp_histogram_column(histogram, view->plot, bin);
    vp_canvas_point_at(view->canvas, column.x + column.width / 2, column.y + column.height / 2);
    vp_canvas_announce(view->canvas, vp_histogram_card(histogram, bin));
}

static gboolean on_key(gpointer owner, guint keyval, GdkModifierType modifiers)
{
    VpHistogramView *view = owner;
    if (modifiers || !view->histogram)
        return FALSE;
    if (keyval == GDK_KEY_Left || keyval == GDK_KEY_Right)
        step(view, keyval == GDK_KEY_Left ? -1 : 1);
    else if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter)
        choose(view, view->focus);
    else
        return FALSE;
    return TRUE;
}

void vp_histogram_view_set_histogram(VpHistogramView *view, VpHistogram *histogram)
{
    g_clear_pointer(&view->histogram, vp_histogram_free);
    view->histogram = histogram;
    vp_canvas_invalidate(view->canvas);
}

static void vp_histogram_view_dispose(GObject *object)
{
    g_clear_pointer(&VP_HISTOGRAM_VIEW(object)->histogram, vp_histogram_free);
    G_OBJECT_CLASS(vp_histogram_view_parent_class)->dispose(object);
}

static void vp_histogram_view_class_init(VpHistogramViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = vp_histogram_view_dispose;
    vp_signal_new(class, "chosen", 2, G_TYPE_UINT64, G_TYPE_UINT64);
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void vp_histogram_view_init(VpHistogramView *view)
{
    static const VpCanvasHandlers handlers = {
        .resize = on_resize,
        .paint = on_paint,
        .paint_over = on_paint_over,
        .describe = on_describe,
        .click = on_click,
        .key = on_key,
    };
    view->focus = VP_NONE;
    view->canvas = vp_canvas_new("Histogram of durations", &handlers, view);
    gtk_widget_set_size_request(GTK_WIDGET(view->canvas), 240, 130);
    adw_bin_set_child(ADW_BIN(view), GTK_WIDGET(view->canvas));
}
