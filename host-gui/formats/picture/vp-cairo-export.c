/* PNG and PDF. */
#include "vp-figure.h"
#include "vp-text.h"

#include <cairo-pdf.h>

/* cairo's images end at 32767 pixels, and PDF readers' pages at 200 inches. */
#define MOST_ROWS 1000
#define POINTS_PER_PIXEL 0.75

static cairo_status_t write_bytes(void *closure, const unsigned char *data, unsigned int length)
{
    VpWriter *writer = closure;
    g_string_append_len(writer->text, (const char *)data, length);
    return vp_writer_spill(writer) ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

/* Takes the surface. */
static void conclude(VpWriter *writer, cairo_surface_t *surface, cairo_status_t status)
{
    cairo_surface_destroy(surface);
    if (!writer->error && status != CAIRO_STATUS_SUCCESS)
        g_set_error(&writer->error, G_IO_ERROR, G_IO_ERROR_FAILED, "cannot draw the picture: %s",
                    cairo_status_to_string(status));
}

static double graph_height(const VpFigure *figure)
{
    return MIN(figure->rows.height, MOST_ROWS * VP_FIGURE_ROW_HEIGHT);
}

static double page_height(const VpFigure *figure)
{
    return figure->graph_top + graph_height(figure) + VP_FIGURE_MARGIN;
}

static void paint_heading(const VpFigure *figure, const VpFlameSearch *search, VpPainter *painter)
{
    const VpTheme *theme = painter->theme;
    VpRect line = {VP_FIGURE_MARGIN, VP_FIGURE_MARGIN, figure->rows.width, VP_FIGURE_TITLE_HEIGHT};
    g_autoptr(GString) note = g_string_new(NULL);
    if (vp_flame_layout_rows(figure->boxes) > MOST_ROWS)
        g_string_append_printf(note, "Cut at %d levels. ", MOST_ROWS);
    if (search) {
        g_autofree char *pattern = vp_text_printable(figure->options.search);
        g_autofree char *share = vp_text_share(search->share);
        g_string_append_printf(note, "%s matches %s", pattern, share);
    }
    VpRect title = line;
    title.width -= vp_painter_label(painter, note->str, line, VP_LABEL_RIGHT, theme->text);
    vp_painter_label(painter, figure->title, title, VP_LABEL_LARGE | VP_LABEL_BOLD, theme->text);

    line.y += line.height;
    line.height = VP_FIGURE_LINE_HEIGHT;
    for (guint i = 0; i < figure->lines->len; i++, line.y += line.height)
        vp_painter_label(painter, figure->lines->pdata[i], line, 0, theme->dim_text);
    line.height = VP_FIGURE_LEGEND_HEIGHT;
    vp_flame_paint_legend(figure->flame, figure->options.colors, painter, line);
}

static void paint_page(const VpFigure *figure, cairo_surface_t *surface, double scale)
{
    g_autoptr(VpPainter) painter = vp_painter_new("sans-serif", VP_DEFAULT_FONT_SIZE);
    g_autoptr(VpFlameSearch) search = vp_flame_search_new(figure->flame, figure->options.search);
    painter->theme = figure->theme;
    painter->cr = cairo_create(surface);
    cairo_scale(painter->cr, scale, scale);
    vp_painter_fill(painter, (VpRect){0, 0, figure->width, page_height(figure)},
                    painter->theme->background);
    paint_heading(figure, search, painter);

    VpFlameScene scene = {
        .flame = figure->flame,
        .boxes = figure->boxes,
        .rows = figure->rows,
        .colors = figure->options.colors,
        .search = search,
        .zoom_depth = figure->flame->tree->nodes[figure->zoom].depth,
        .marked_function = VP_NONE,
    };
    scene.rows.height = graph_height(figure);
    cairo_translate(painter->cr, VP_FIGURE_MARGIN, figure->graph_top);
    vp_flame_paint(&scene, painter);
    cairo_destroy(painter->cr);
}

void vp_png_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer)
{
    g_autoptr(VpFigure) figure = vp_figure_new(selection, options, 0);
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, figure->width, page_height(figure));
    paint_page(figure, surface, 1);
    conclude(writer, surface, cairo_surface_write_to_png_stream(surface, write_bytes, writer));
}

void vp_pdf_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer)
{
    g_autoptr(VpFigure) figure = vp_figure_new(selection, options, 0);
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(write_bytes, writer, figure->width * POINTS_PER_PIXEL,
                                            page_height(figure) * POINTS_PER_PIXEL);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, figure->title);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "Victor Profiler");
    paint_page(figure, surface, POINTS_PER_PIXEL);
    cairo_surface_finish(surface);
    conclude(writer, surface, cairo_surface_status(surface));
}
