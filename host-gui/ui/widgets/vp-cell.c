#include "vp-cell.h"

#include "vp-widget.h"

enum {
    INDENT = 12,
    ARROW_WIDTH = 18,
    LEAST_TEXT_WIDTH = 160,
    BAR_OVERHANG = 5, /* into the padding */
};

struct _VpCell {
    GtkWidget parent;
    VpCellContent content; /* points at the two below */
    char *text;
    char *tooltip;
};

G_DEFINE_FINAL_TYPE(VpCell, vp_cell, GTK_TYPE_WIDGET)

void vp_cell_set_content(VpCell *self, const VpCellContent *content)
{
    if (g_strcmp0(self->text, content->text) != 0)
        gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                       content->text, -1);
    g_free(self->text);
    g_free(self->tooltip);
    self->content = *content;
    self->content.text = self->text = g_strdup(content->text);
    self->content.tooltip = self->tooltip = g_strdup(content->tooltip);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

const char *vp_cell_get_text(VpCell *self)
{
    return self->text;
}

/* However deep the row, some of its name stays in view. */
static int indent_of(VpCell *self)
{
    int room = MAX(0, gtk_widget_get_width(GTK_WIDGET(self)) - LEAST_TEXT_WIDTH);
    return MIN((int)self->content.depth * INDENT, room);
}

gboolean vp_cell_is_on_arrow(VpCell *self, double x)
{
    return self->content.arrow >= VP_ARROW_FOLDED && x < indent_of(self) + ARROW_WIDTH;
}

static void draw_arrow(VpCell *self, GtkSnapshot *snapshot, const GdkRGBA *color)
{
    int x = indent_of(self), height = gtk_widget_get_height(GTK_WIDGET(self));
    cairo_t *cr =
        gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(x, 0, ARROW_WIDTH, height));
    cairo_translate(cr, x + 7, height / 2.0);
    cairo_rotate(cr, self->content.arrow == VP_ARROW_UNFOLDED ? G_PI / 2 : 0);
    cairo_move_to(cr, -2, -4);
    cairo_line_to(cr, 2, 0);
    cairo_line_to(cr, -2, 4);
    cairo_set_line_width(cr, 1.5);
    gdk_cairo_set_source_rgba(cr, color);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

static void snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    VpCell *self = VP_CELL(widget);
    const VpCellContent *content = &self->content;
    int width = gtk_widget_get_width(widget);
    if (content->bar > 0) {
        GdkRGBA fill = vp_rgba(content->bar_color);
        float length = MAX(1, MIN(content->bar, 1) * (width + 2 * BAR_OVERHANG));
        gtk_snapshot_append_color(snapshot, &fill,
                                  &GRAPHENE_RECT_INIT(width + BAR_OVERHANG - length, -1, length,
                                                      gtk_widget_get_height(widget) + 2));
    }

    GdkRGBA color;
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &color);
    if (content->arrow >= VP_ARROW_FOLDED)
        draw_arrow(self, snapshot, &color);
    color.alpha *= content->dim ? 0.65F : 1;

    int x = indent_of(self) + (content->arrow == VP_ARROW_NONE ? 0 : ARROW_WIDTH);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, self->text);
    pango_layout_set_width(layout, MAX(1, width - x) * PANGO_SCALE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_alignment(layout, content->is_figure ? PANGO_ALIGN_RIGHT : PANGO_ALIGN_LEFT);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(x, 0));
    gtk_snapshot_append_layout(snapshot, layout, &color);
}

/* By the font alone, so that new text needs no new layout of the table. */
static void measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                    int *natural, int *minimum_baseline, int *natural_baseline)
{
    *minimum = *natural = 0;
    if (orientation == GTK_ORIENTATION_VERTICAL) {
        PangoFontMetrics *metrics =
            pango_context_get_metrics(gtk_widget_get_pango_context(widget), NULL, NULL);
        *minimum = *natural = PANGO_PIXELS_CEIL(pango_font_metrics_get_ascent(metrics) +
                                                pango_font_metrics_get_descent(metrics));
        pango_font_metrics_unref(metrics);
    }
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip)
{
    gtk_tooltip_set_text(tooltip, VP_CELL(widget)->tooltip);
    return VP_CELL(widget)->tooltip != NULL;
}

static void finalize(GObject *object)
{
    g_free(VP_CELL(object)->text);
    g_free(VP_CELL(object)->tooltip);
    G_OBJECT_CLASS(vp_cell_parent_class)->finalize(object);
}

static void vp_cell_class_init(VpCellClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot;
    widget_class->measure = measure;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "vpcell");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_LABEL);
}

static void vp_cell_init(VpCell *self)
{
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
}
