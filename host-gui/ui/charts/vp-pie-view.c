#include "vp-pie-view.h"

#include "vp-canvas.h"
#include "vp-pie-chart.h"

struct _VpPieView {
    VpPanel parent;
    VpCanvas *canvas;
    VpPieChart chart;
    int focus; /* the wedge that the keyboard is on */
};

G_DEFINE_FINAL_TYPE(VpPieView, vp_pie_view, VP_TYPE_PANEL)

static void move_focus(VpPieView *view, int wedge)
{
    int count = vp_pie_chart_wedge_count(&view->chart);
    view->focus = MAX(MIN(wedge, count - 1), 0);
    if (count)
        vp_canvas_announce(view->canvas, vp_pie_chart_card(&view->chart, view->focus));
    vp_canvas_invalidate(view->canvas);
}

static void activate(VpPieView *view, int wedge)
{
    guint32 function = vp_pie_chart_activate(&view->chart, wedge);
    if (function == VP_NONE)
        move_focus(view, 0);
    else
        vp_panel_open_function(view, view->chart.pie->selection->profile, function);
}

static void on_resize(gpointer owner, double width, double height, double font_size)
{
    VpPieChart *chart = &VP_PIE_VIEW(owner)->chart;
    chart->width = width;
    chart->height = height;
    chart->font_size = font_size;
}

static void on_paint(gpointer owner, VpPainter *painter, double width, double height)
{
    vp_pie_chart_paint(&VP_PIE_VIEW(owner)->chart, painter);
}

static void on_paint_over(gpointer owner, VpPainter *painter, double x, double y)
{
    VpPieView *view = owner;
    int wedge = vp_pie_chart_pick(&view->chart, x, y);
    if (wedge == VP_PIE_NOTHING && gtk_widget_has_visible_focus(GTK_WIDGET(view->canvas)))
        wedge = view->focus;
    vp_pie_chart_paint_highlight(&view->chart, painter, wedge);
}

static VpCard *on_describe(gpointer owner, double x, double y)
{
    const VpPieChart *chart = &VP_PIE_VIEW(owner)->chart;
    int wedge = vp_pie_chart_pick(chart, x, y);
    return wedge < 0 ? NULL : vp_pie_chart_card(chart, wedge);
}

static void on_click(gpointer owner, const VpClick *click)
{
    VpPieView *view = owner;
    activate(view, click->button == GDK_BUTTON_PRIMARY
                       ? vp_pie_chart_pick(&view->chart, click->x, click->y)
                       : VP_PIE_BACK);
}

static gboolean on_key(gpointer owner, guint keyval, GdkModifierType modifiers)
{
    VpPieView *view = owner;
    if (modifiers)
        return FALSE;
    if (keyval == GDK_KEY_Up || keyval == GDK_KEY_Down)
        move_focus(view, view->focus + (keyval == GDK_KEY_Up ? -1 : 1));
    else if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter || keyval == GDK_KEY_Right)
        activate(view, view->focus);
    else if (keyval == GDK_KEY_BackSpace || keyval == GDK_KEY_Left)
        activate(view, VP_PIE_BACK);
    else
        return FALSE;
    vp_canvas_point_at(view->canvas, -1, -1);
    return TRUE;
}

static gpointer make(const VpSelection *selection)
{
    return vp_pie_new(selection);
}

static void show(VpPanel *panel, gpointer pie)
{
    VpPieView *view = VP_PIE_VIEW(panel);
    vp_pie_chart_set_pie(&view->chart, pie);
    move_focus(view, view->focus);
}

static void vp_pie_view_class_init(VpPieViewClass *class)
{
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = (GDestroyNotify)vp_pie_free;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void vp_pie_view_init(VpPieView *view)
{
    static const VpCanvasHandlers handlers = {
        .resize = on_resize,
        .paint = on_paint,
        .paint_over = on_paint_over,
        .describe = on_describe,
        .click = on_click,
        .key = on_key,
    };
    view->canvas = vp_canvas_new("Pie chart of where the time went", &handlers, view);
    gtk_widget_set_size_request(GTK_WIDGET(view->canvas), 300, 200);
    adw_bin_set_child(ADW_BIN(view), GTK_WIDGET(view->canvas));
}
