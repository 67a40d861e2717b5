/* A list's factory for the rows of a VpRowModel. The caller connects to "setup" and "bind". */
#pragma once

#include <gtk/gtk.h>

GtkListItemFactory *vp_row_factory_new(void);
/* Emits "bind" again for each row that has a widget, which so keeps its place and the focus. */
void vp_row_factory_refill(GtkListItemFactory *factory);
