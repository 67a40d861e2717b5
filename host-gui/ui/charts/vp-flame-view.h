/* The flame graph, with back, forward and reset buttons, breadcrumbs, a scroll bar and a legend.
 *
 * Actions, which apply to the selected frame
 *   flame.zoom  flame.copy-name  flame.open  flame.back  flame.forward  flame.reset
 *
 * Pointer: click zooms to a frame, the wheel zooms at the pointer, Shift+wheel scrolls, a drag
 * pans. Keys: arrows select, Enter zooms, + and - zoom by steps, Escape or Home resets, Alt+Left
 * and Alt+Right go back and forward, Ctrl+C copies the name, Menu or Shift+F10 asks for the menu.
 */
#pragma once

#include "vp-panel.h"
#include "vp-picture.h"

#define VP_TYPE_FLAME_VIEW (vp_flame_view_get_type())
G_DECLARE_FINAL_TYPE(VpFlameView, vp_flame_view, VP, FLAME_VIEW, VpPanel)

/* Once, before it is shown. It searches for the text of `entry`, and says in `share` how much
 * matches. A differential graph is coloured by the change since the baseline. */
void vp_flame_view_set_up(VpFlameView *view, GtkEditable *entry, GtkLabel *share,
                          gboolean differential);
/* In place of that: from now on it shows these stacks of one thread, or none for NULL, and not the
 * workbench's. It has no search and no legend, and its bar only while it is zoomed. */
void vp_flame_view_pin(VpFlameView *view, const VpSelection *selection);
/* Fills in how it looks, borrowing from it. */
void vp_flame_view_describe_picture(VpFlameView *view, VpPictureOptions *picture);
