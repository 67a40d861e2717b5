/* The flame graph, with back, forward and reset buttons, breadcrumbs, a scroll bar and a legend.
 *
 * Properties
 *   search         string, write-only: see vp-search.h
 *   matched-share  double, read-only: of the samples with a match, 0 to 1; -1 without a search
 *   colors         uint, write-only: a VpColors; a differential graph has its own
 *
 * Signals; a function is an id in the profile on show
 *   detail-wanted ()                      the zoom needs more than the flame's partial tree has
 *   function-selected (guint function)    by a click or the arrow keys
 *   function-activated (guint function)   by a double click or Ctrl+Enter: open its source
 *   context-menu (guint function, double x, double y)   in this widget's coordinates
 *
 * Actions, for a menu whose parent is this widget; they apply to the selected frame
 *   flame.zoom  flame.copy-name  flame.open  flame.back  flame.forward  flame.reset
 *
 * Pointer: click zooms to a frame, the wheel zooms at the pointer, Shift+wheel scrolls, a drag
 * pans. Keys: arrows select, Enter zooms, + and - zoom by steps, Escape or Home resets, Alt+Left
 * and Alt+Right go back and forward, Ctrl+C copies the name, Menu or Shift+F10 asks for the menu.
 */
#pragma once

#include "vp-flame.h"
#include "vp-palette.h"

#include <adwaita.h>

#define VP_TYPE_FLAME_VIEW (vp_flame_view_get_type())
G_DECLARE_FINAL_TYPE(VpFlameView, vp_flame_view, VP, FLAME_VIEW, AdwBin)

/* Keeps the zoom and the selection where the new graph has them. NULL forgets them. */
void vp_flame_view_set_flame(VpFlameView *view, const VpFlame *flame);

/* Marks a function that was selected elsewhere, or none for VP_NONE. Emits nothing. */
void vp_flame_view_select_function(VpFlameView *view, guint32 function);

/* The node of the flame's tree that fills the view, for VpPictureOptions. */
guint32 vp_flame_view_get_zoom_node(VpFlameView *view);
/* What the next flame's tree needs. It borrows the present one. */
VpCallTreeDetail vp_flame_view_get_detail(VpFlameView *view);
