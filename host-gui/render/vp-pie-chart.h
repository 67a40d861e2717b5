/* One level of a pie as a ring and a list, and the way from level to level. */
#pragma once

#include "vp-card.h"
#include "vp-pie.h"

/* Beside the numbers of the wedges. */
enum {
    VP_PIE_NOTHING = -2,
    VP_PIE_BACK = -1,
};

typedef struct {
    const VpPie *pie; /* may be NULL */
    guint32 open;     /* the slice whose children show */
    guint32 skipped;  /* how many of the dearest are left out, after the others were opened */
    double width;
    double height;
    double font_size;
} VpPieChart;

/* Borrows the pie until the next call has returned. Stays in the open slice if it can. Opens a
 * level that has nothing to choose from. */
void vp_pie_chart_set_pie(VpPieChart *chart, const VpPie *pie);

/* Where there are more children than colours, the last wedge stands for all the others. */
int vp_pie_chart_wedge_count(const VpPieChart *chart);
/* A wedge, VP_PIE_BACK or VP_PIE_NOTHING. */
int vp_pie_chart_pick(const VpPieChart *chart, double x, double y);
/* Opens a wedge or goes back. Returns the function if the wedge is one, else VP_NONE. */
guint32 vp_pie_chart_activate(VpPieChart *chart, int wedge);

VpCard *vp_pie_chart_card(const VpPieChart *chart, int wedge);
void vp_pie_chart_paint(const VpPieChart *chart, VpPainter *painter);
void vp_pie_chart_paint_highlight(const VpPieChart *chart, VpPainter *painter, int wedge);
