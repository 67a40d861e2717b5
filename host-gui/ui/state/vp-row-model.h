/* Row numbers for a list widget, which then asks for what to show in them.
 *
 * GTK keeps widgets for some 200 rows, and making them takes several frames. So items stand for
 * positions, which outlive the data, and a list that grows gets its rows a few at a time. */
#pragma once

#include <gio/gio.h>

#define VP_TYPE_ROW_MODEL (vp_row_model_get_type())
G_DECLARE_FINAL_TYPE(VpRowModel, vp_row_model, VP, ROW_MODEL, GObject)

void vp_row_model_set_count(VpRowModel *model, guint count);
