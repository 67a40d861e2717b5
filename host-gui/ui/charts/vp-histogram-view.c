#include "vp-histogram-view.h"

#include "vp-canvas.h"
#include "vp-histogram-paint.h"

struct _VpHistogramView {
    AdwBin parent_instance;
    VpCanvas *canvas;
    VpHistogram *histogram;
    VpRect plot;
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
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void vp_histogram_view_init(VpHistogramView *view)
{
    static const VpCanvasHandlers handlers = {
        .resize = on_resize,
        .paint = on_paint,
        .paint_over = on_paint_over,
        .describe = on_describe,
    };
    view->canvas = vp_canvas_new("Histogram of durations", &handlers, view);
    gtk_widget_set_size_request(GTK_WIDGET(view->canvas), 240, 130);
    adw_bin_set_child(ADW_BIN(view), GTK_WIDGET(view->canvas));
}
