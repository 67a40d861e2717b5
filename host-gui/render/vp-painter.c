#include "vp-painter.h"

#include "vp-text.h"

#include <math.h>

#define FONT_FLAGS (VP_LABEL_BOLD | VP_LABEL_ITALIC | VP_LABEL_LARGE)
#define MOST_SHAPED 8192
/* More than fit across any screen. */
#define MOST_CHARACTERS 600

typedef struct {
    PangoFont *font;
    PangoGlyphInfo info;
    int text_offset;
} Glyph;

/* A line is shaped once. Any part of it is then drawn from its glyphs, so zooming shapes nothing.
 */
typedef struct {
    GArray *glyphs;
    GPtrArray *fonts;
} Shaped;

static void shaped_free(gpointer data)
{
    Shaped *shaped = data;
    g_array_unref(shaped->glyphs);
    g_ptr_array_unref(shaped->fonts);
    g_free(shaped);
}

VpPainter *vp_painter_new(const char *font_family, double font_size)
{
    VpPainter *painter = g_new0(VpPainter, 1);
    painter->font_size = font_size;
    painter->context = pango_font_map_create_context(pango_cairo_font_map_get_default());

    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_family(font, font_family);
    pango_font_description_set_absolute_size(font, font_size * PANGO_SCALE);
    pango_context_set_font_description(painter->context, font);
    pango_font_description_free(font);

    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(painter->context, options);
    cairo_font_options_destroy(options);

    for (size_t i = 0; i < G_N_ELEMENTS(painter->shaped); i++)
        painter->shaped[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shaped_free);
    return painter;
}

void vp_painter_free(VpPainter *painter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(painter->shaped); i++)
        g_hash_table_unref(painter->shaped[i]);
    g_object_unref(painter->context);
    g_free(painter);
}

void vp_painter_set_color(VpPainter *painter, VpColor color, double alpha)
{
    cairo_set_source_rgba(painter->cr, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, alpha);
}

void vp_painter_tint(VpPainter *painter, VpRect rect, VpColor color, double alpha)
{
    vp_painter_set_color(painter, color, alpha);
    cairo_rectangle(painter->cr, rect.x, rect.y, rect.width, rect.height);
    cairo_fill(painter->cr);
}

void vp_painter_fill(VpPainter *painter, VpRect rect, VpColor color)
{
    vp_painter_tint(painter, rect, color, 1);
}

void vp_painter_trace_rounded(VpPainter *painter, VpRect rect, double radius)
{
    radius = MIN(radius, MIN(rect.width, rect.height) / 2);
    double left = rect.x + radius;
    double right = rect.x + rect.width - radius;
    double top = rect.y + radius;
    double bottom = rect.y + rect.height - radius;
    cairo_new_sub_path(painter->cr);
    cairo_arc(painter->cr, right, top, radius, -G_PI_2, 0);
    cairo_arc(painter->cr, right, bottom, radius, 0, G_PI_2);
    cairo_arc(painter->cr, left, bottom, radius, G_PI_2, G_PI);
    cairo_arc(painter->cr, left, top, radius, G_PI, 3 * G_PI_2);
    cairo_close_path(painter->cr);
}

void vp_painter_fill_rounded(VpPainter *painter, VpRect rect, double radius, VpColor color)
{
    vp_painter_set_color(painter, color, 1);
    vp_painter_trace_rounded(painter, rect, radius);
    cairo_fill(painter->cr);
}

void vp_painter_outline(VpPainter *painter, VpRect rect, double line_width, VpColor color)
{
    VpRect inner = {rect.x + line_width / 2, rect.y + line_width / 2,
                    MAX(rect.width - line_width, 0.1), rect.height - line_width};
    vp_painter_set_color(painter, color, 1);
    vp_painter_trace_rounded(painter, inner, 2);
    cairo_set_line_width(painter->cr, line_width);
    cairo_stroke(painter->cr);
}

void vp_painter_save_and_clip(VpPainter *painter, VpRect rect)
{
    cairo_save(painter->cr);
    cairo_rectangle(painter->cr, rect.x, rect.y, rect.width, rect.height);
    cairo_clip(painter->cr);
}

void vp_painter_hatch(VpPainter *painter, VpRect rect, VpColor color)
{
    static const int pitch = 7;
    vp_painter_save_and_clip(painter, rect);
    for (int offset = 0; offset < rect.width + rect.height; offset += pitch) {
        cairo_move_to(painter->cr, rect.x + offset, rect.y);
        cairo_rel_line_to(painter->cr, -rect.height, rect.height);
    }
    vp_painter_set_color(painter, color, 0.3);
    cairo_set_line_width(painter->cr, 2);
    cairo_stroke(painter->cr);
    cairo_restore(painter->cr);
}

PangoLayout *vp_painter_new_layout(VpPainter *painter, const char *text, VpLabelFlags flags)
{
    PangoAttrList *attributes = pango_attr_list_new();
    /* Without ligatures, a name can be cut anywhere and found in a PDF. */
    pango_attr_list_insert(attributes, pango_attr_font_features_new("liga 0, tnum 1"));
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(FALSE));
    if (flags & VP_LABEL_BOLD)
        pango_attr_list_insert(attributes, pango_attr_weight_new(PANGO_WEIGHT_BOLD));
    if (flags & VP_LABEL_ITALIC)
        pango_attr_list_insert(attributes, pango_attr_style_new(PANGO_STYLE_ITALIC));
    if (flags & VP_LABEL_LARGE)
        pango_attr_list_insert(attributes, pango_attr_scale_new(1.45));
    PangoLayout *layout = pango_layout_new(painter->context);
    pango_layout_set_attributes(layout, attributes);
    pango_layout_set_text(layout, text, -1);
    pango_attr_list_unref(attributes);
    return layout;
}

static GArray *shape(VpPainter *painter, const char *text, VpLabelFlags flags)
{
    GHashTable *table = painter->shaped[flags & FONT_FLAGS];
    Shaped *shaped = g_hash_table_lookup(table, text);
    if (shaped)
        return shaped->glyphs;
    if (g_hash_table_size(table) >= MOST_SHAPED)
        g_hash_table_remove_all(table);

    g_autofree char *head =
        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MOST_CHARACTERS));
    g_autoptr(PangoLayout) layout = vp_painter_new_layout(painter, head, flags);
    shaped = g_new(Shaped, 1);
    shaped->glyphs = g_array_new(FALSE, FALSE, sizeof(Glyph));
    shaped->fonts = g_ptr_array_new_with_free_func(g_object_unref);
    for (GSList *link = pango_layout_get_line_readonly(layout, 0)->runs; link; link = link->next) {
        const PangoGlyphItem *run = link->data;
        if (!run->item->analysis.font)
            continue;
        g_ptr_array_add(shaped->fonts, g_object_ref(run->item->analysis.font));
        for (int i = 0; i < run->glyphs->num_glyphs; i++) {
            Glyph glyph = {run->item->analysis.font, run->glyphs->glyphs[i],
                           run->item->offset + run->glyphs->log_clusters[i]};
            g_array_append_val(shaped->glyphs, glyph);
        }
    }
    g_hash_table_insert(table, g_strdup(text), shaped);
    return shaped->glyphs;
}

/* Consecutive glyphs of a shaped line. */
typedef struct {
    const Glyph *first;
    const Glyph *end;
    double width;
} Piece;

static double advance(const Glyph *glyph)
{
    return (double)glyph->info.geometry.width / PANGO_SCALE;
}

static Piece whole_piece(VpPainter *painter, const char *text, VpLabelFlags flags)
{
    const GArray *glyphs = shape(painter, text, flags);
    Piece piece = {(const Glyph *)glyphs->data, (const Glyph *)glyphs->data, 0};
    for (guint i = 0; i < glyphs->len; i++)
        piece.width += advance(piece.end++);
    return piece;
}

static void drop_scopes(Piece *piece, const char *text, double room)
{
    const char *rest = text;
    while (piece->width > room && (rest = vp_text_drop_scope(rest)))
        while (piece->first < piece->end && piece->first->text_offset < rest - text)
            piece->width -= advance(piece->first++);
}

static void show_piece(VpPainter *painter, Piece piece, double x, double baseline)
{
    PangoGlyphInfo infos[128];
    for (const Glyph *glyph = piece.first; glyph < piece.end;) {
        PangoFont *font = glyph->font;
        PangoGlyphString run = {.glyphs = infos};
        cairo_move_to(painter->cr, x, baseline);
        while (glyph < piece.end && glyph->font == font &&
               run.num_glyphs < (int)G_N_ELEMENTS(infos)) {
            infos[run.num_glyphs++] = glyph->info;
            x += advance(glyph++);
        }
        pango_cairo_show_glyph_string(painter->cr, font, &run);
    }
    cairo_new_path(painter->cr);
}

double vp_painter_measure(VpPainter *painter, const char *text, VpLabelFlags flags)
{
    return whole_piece(painter, text, flags).width;
}

double vp_painter_label(VpPainter *painter, const char *text, VpRect rect, VpLabelFlags flags,
                        VpColor color)
{
    Piece piece = whole_piece(painter, text, flags);
    if (flags & VP_LABEL_SCOPED)
        drop_scopes(&piece, text, rect.width);

    /* Shaping the ellipsis may empty the cache, so it comes after the text has been shown. */
    double size = painter->font_size * (flags & VP_LABEL_LARGE ? 1.45 : 1);
    double ellipsis_width = piece.width > rect.width ? size : 0;
    while (piece.end > piece.first && piece.width + ellipsis_width > rect.width)
        piece.width -= advance(--piece.end);
    if (ellipsis_width > 0 && piece.end - piece.first < 2)
        return 0;

    double slack = rect.width - piece.width - ellipsis_width;
    double x = round(rect.x + (flags & VP_LABEL_RIGHT    ? slack
                               : flags & VP_LABEL_CENTER ? slack / 2
                                                         : 0));
    double baseline = round(rect.y + rect.height / 2 + size * 0.33);
    vp_painter_set_color(painter, color, 1);
    show_piece(painter, piece, x, baseline);
    if (ellipsis_width > 0)
        show_piece(painter, whole_piece(painter, "…", flags), x + piece.width, baseline);
    return piece.width + ellipsis_width;
}

void vp_painter_placeholder(VpPainter *painter, const char *text, double width, double height)
{
    vp_painter_label(painter, text, (VpRect){0, 0, width, height}, VP_LABEL_CENTER,
                     painter->theme->dim_text);
}
