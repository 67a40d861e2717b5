/* The timeline, with its own scroll bar. It shows and sets the filter's range and threads, and
 * the workbench's moment.
 *
 * Pointer: a drag selects a range or moves its edge, and a click beside it clears it; a click on a
 * thread's name picks it, with Ctrl as well as others; Ctrl+wheel zooms and Shift+wheel pans; a
 * click on a tick chooses it; a double click zooms to the range or the zone, or out.
 * Keys: + and - zoom, Left and Right pan, Home shows all, Up and Down choose a thread and Space
 * picks it, Enter selects the time in view, Escape clears the moment, or else the range and the
 * threads. */
#pragma once

#include "vp-panel.h"

#define VP_TYPE_TIMELINE_VIEW (vp_timeline_view_get_type())
G_DECLARE_FINAL_TYPE(VpTimelineView, vp_timeline_view, VP, TIMELINE_VIEW, VpPanel)
