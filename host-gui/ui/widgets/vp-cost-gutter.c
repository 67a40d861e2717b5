#include "vp-cost-gutter.h"

#include "vp-widget.h"

enum {
    COLUMN_CHARACTERS = 9 /* "123.4 MiB" */
};

struct _VpCostGutter {
    GtkSourceGutterRenderer parent;
    const VpListing *listing;
    VpCostForm unit;
};

G_DEFINE_FINAL_TYPE(VpCostGutter, vp_cost_gutter, GTK_SOURCE_TYPE_GUTTER_RENDERER)

void vp_cost_gutter_set_listing(VpCostGutter *self, const VpListing *listing, VpCostForm unit)
{
    self->listing = listing;
    self->unit = unit;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void append_column(VpCostGutter *self, GString *line, VpCost cost)
{
    g_autofree char *text = vp_cost_text(cost, self->listing->selection, self->unit);
    int padding = MAX(0, COLUMN_CHARACTERS - (int)g_utf8_strlen(text, -1));
    g_string_append_printf(line, "%*s%s ", padding, "", text);
}

static void snapshot_line(GtkSourceGutterRenderer *renderer, GtkSnapshot *snapshot,
                          GtkSourceGutterLines *lines, guint index)
{
    VpCostGutter *self = VP_COST_GUTTER(renderer);
    if (!self->listing || index >= self->listing->lines->len)
        return;
    const VpListingLine *line = vp_listing_line(self->listing, index);
    if (!line->total.samples)
        return;

    int y = 0, height = 0;
    GtkTextView *view = gtk_source_gutter_lines_get_view(lines);
    GtkTextIter start;
    gtk_source_gutter_lines_get_iter_at_line(lines, &start, index);
    gtk_text_view_get_line_yrange(view, &start, &y, &height);
    gtk_text_view_buffer_to_window_coords(view, GTK_TEXT_WINDOW_LEFT, 0, y, NULL, &y);
    const VpTheme *theme = vp_current_theme();
    GdkRGBA heat = vp_rgba(
        vp_palette_heat(theme, vp_cost_share(line->total, self->listing->selection->total)));
    gtk_snapshot_append_color(
        snapshot, &heat, &GRAPHENE_RECT_INIT(0, y, gtk_widget_get_width(GTK_WIDGET(self)), height));

    g_autoptr(GString) text = g_string_new(NULL);
    append_column(self, text, line->self);
    append_column(self, text, line->total);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), text->str);
    GdkRGBA ink = vp_rgba(theme->text);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(0, y));
    gtk_snapshot_append_layout(snapshot, layout, &ink);
    gtk_snapshot_restore(snapshot);
}

static void measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                    int *natural, int *minimum_baseline, int *natural_baseline)
{
    int width = 0;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, VP_COST_GUTTER_HEADING);
    pango_layout_get_pixel_size(layout, &width, NULL);
    *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? width : 0;
}

static void vp_cost_gutter_class_init(VpCostGutterClass *class)
{
    GTK_WIDGET_CLASS(class)->measure = measure;
    GTK_SOURCE_GUTTER_RENDERER_CLASS(class)->snapshot_line = snapshot_line;
}

static void vp_cost_gutter_init(VpCostGutter *self)
{
}
