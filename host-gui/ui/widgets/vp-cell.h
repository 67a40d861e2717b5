/* A table's cell, as one light widget: a line of text, after an indent and an arrow or over a bar.
 */
#pragma once

#include "vp-palette.h"

#include <gtk/gtk.h>

#define VP_TYPE_CELL (vp_cell_get_type())
G_DECLARE_FINAL_TYPE(VpCell, vp_cell, VP, CELL, GtkWidget)

typedef enum {
    VP_ARROW_NONE,
    VP_ARROW_BLANK, /* only its room */
    VP_ARROW_FOLDED,
    VP_ARROW_UNFOLDED,
} VpArrow;

typedef struct {
    const char *text;
    const char *tooltip; /* may be NULL */
    gboolean is_figure;  /* set against the right edge */
    gboolean dim;
    double bar; /* from 0 to 1 */
    VpColor bar_color;
    guint depth;
    VpArrow arrow;
} VpCellContent;

/* Copies the strings. */
void vp_cell_set_content(VpCell *cell, const VpCellContent *content);
const char *vp_cell_get_text(VpCell *cell);
/* Whether `x`, in the cell's coordinates, is on its arrow. */
gboolean vp_cell_is_on_arrow(VpCell *cell, double x);
