/* Draws a flame graph with cairo. */
#pragma once

#include "vp-flame-layout.h"
#include "vp-flame-search.h"
#include "vp-flame-style.h"

/* Where the rows are. The root's stays at the edge while the others scroll under it. */
typedef struct {
    double width;
    double height;
    double row_height;
    double scroll;
    gboolean hanging;
} VpFlameRows;

/* Without the gap that sets it apart from its neighbours. */
VpRect vp_flame_rows_rect(const VpFlameRows *rows, const VpFlameBox *box);
/* The area of the rows that scroll. */
VpRect vp_flame_rows_scrolled(const VpFlameRows *rows);
guint32 vp_flame_rows_depth_at(const VpFlameRows *rows, double y);

typedef struct {
    const VpFlame *flame;
    const GArray *boxes;
    VpFlameRows rows;
    VpColors colors;
    const VpFlameSearch *search; /* may be NULL */
    guint32 zoom_depth;          /* frames nearer the root are wider than they look, and paler */
    guint32 marked_function;     /* its frames are outlined; may be VP_NONE */
} VpFlameScene;

void vp_flame_paint(const VpFlameScene *scene, VpPainter *painter);

/* One row. Where it is too short, the lesser binaries are left out. */
void vp_flame_paint_legend(const VpFlame *flame, VpColors colors, VpPainter *painter, VpRect rect);
