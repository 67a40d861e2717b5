/* A flame graph with its heading, as every picture format sets it on a page. */
#pragma once

#include "vp-flame-paint.h"
#include "vp-picture.h"

enum {
    VP_FIGURE_MARGIN = 16,
    VP_FIGURE_TITLE_HEIGHT = 26,
    VP_FIGURE_LINE_HEIGHT = 19,
    VP_FIGURE_LEGEND_HEIGHT = 30,
    VP_FIGURE_ROW_HEIGHT = 18,
};

typedef struct {
    VpPictureOptions options;
    VpFlame *flame;
    guint32 zoom;
    VpSpan span;
    const VpTheme *theme;
    double width;     /* of the page */
    VpFlameRows rows; /* within the margins */
    double legend_top;
    double graph_top;
    GArray *boxes;
    char *title;      /* printable */
    GPtrArray *lines; /* of printable text under the title */
} VpFigure;

#define VP_FIGURE_ALL_FRAMES G_MAXUINT32

/* `options` may be NULL. The flame has all frames that show, and `least_frames` to zoom into. */
VpFigure *vp_figure_new(const VpSelection *selection, const VpPictureOptions *options,
                        guint32 least_frames);
/* One node of `whole`, without a title or lines. */
VpFigure *vp_figure_new_part(const VpFigure *whole, guint32 node);
void vp_figure_free(VpFigure *figure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFigure, vp_figure_free)

/* "12 samples"; or "4.20 ms" for the time in states, whose samples are of any length. */
char *vp_figure_describe_cost(const VpSelection *selection, VpCost cost);
/* What the scripts count costs in: "sample", or for the heap "byte" or "block". */
const char *vp_figure_noun(const VpSelection *selection);
