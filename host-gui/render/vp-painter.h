/* Shapes and text on a cairo context. A painter keeps the text that it has shaped, so it pays to
 * keep one. It belongs to the thread that made it. */
#pragma once

#include "vp-palette.h"

#include <pango/pangocairo.h>

typedef struct {
    double x;
    double y;
    double width;
    double height;
} VpRect;

static inline gboolean vp_rect_contains(VpRect rect, double x, double y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

typedef enum {
    VP_LABEL_BOLD = 1 << 0,
    VP_LABEL_ITALIC = 1 << 1,
    VP_LABEL_LARGE = 1 << 2,
    VP_LABEL_CENTER = 1 << 3,
    VP_LABEL_RIGHT = 1 << 4,
    VP_LABEL_SCOPED = 1 << 5, /* a short name, which loses its scopes before its end */
} VpLabelFlags;

typedef struct {
    cairo_t *cr; /* these two are the user's to set */
    const VpTheme *theme;
    double font_size;
    PangoContext *context;
    GHashTable *shaped[VP_LABEL_CENTER]; /* private */
} VpPainter;

#define VP_DEFAULT_FONT_SIZE 12

/* `font_size` is in pixels. */
VpPainter *vp_painter_new(const char *font_family, double font_size);
void vp_painter_free(VpPainter *painter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpPainter, vp_painter_free)

void vp_painter_set_color(VpPainter *painter, VpColor color, double alpha);
void vp_painter_fill(VpPainter *painter, VpRect rect, VpColor color);
void vp_painter_tint(VpPainter *painter, VpRect rect, VpColor color, double alpha);
void vp_painter_fill_rounded(VpPainter *painter, VpRect rect, double radius, VpColor color);
/* A line just inside the rectangle. */
void vp_painter_outline(VpPainter *painter, VpRect rect, double line_width, VpColor color);
void vp_painter_hatch(VpPainter *painter, VpRect rect, VpColor color);
/* Adds a path. */
void vp_painter_trace_rounded(VpPainter *painter, VpRect rect, double radius);
/* Until cairo_restore(). */
void vp_painter_save_and_clip(VpPainter *painter, VpRect rect);

/* One line of printable text, halfway up the rectangle, cut with an ellipsis if it is too long.
 * Returns the width that it took. */
double vp_painter_label(VpPainter *painter, const char *text, VpRect rect, VpLabelFlags flags,
                        VpColor color);
double vp_painter_measure(VpPainter *painter, const char *text, VpLabelFlags flags);

/* What a chart says in place of data. */
void vp_painter_placeholder(VpPainter *painter, const char *text, double width, double height);

/* For text that wraps. The caller frees it. */
PangoLayout *vp_painter_new_layout(VpPainter *painter, const char *text, VpLabelFlags flags);
