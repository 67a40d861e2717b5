/* The timeline, with its own scroll bar. Its natural height is that of its tracks, within reason.
 *
 * Signals, for what the user does; the setters emit none
 *   range-changed (guint64 from_ns, guint64 to_ns)   as in VpFilter; 0 and G_MAXUINT64 when cleared
 *   threads-changed (GArray *tids)                   of gint32, as in VpFilter; NULL for all
 *
 * Pointer: a drag selects a range or moves its edge, and a click beside it clears it; a click on a
 * thread's name picks it, with Ctrl as well as others; Ctrl+wheel zooms and Shift+wheel pans; a
 * double click zooms to the range or the zone, or out.
 * Keys: + and - zoom, Left and Right pan, Home shows all, Up and Down choose a thread and Space
 * picks it, Enter selects the time in view, Escape clears the range and the threads. */
#pragma once

#include "vp-timeline.h"

#include <gtk/gtk.h>

#define VP_TYPE_TIMELINE_VIEW (vp_timeline_view_get_type())
G_DECLARE_FINAL_TYPE(VpTimelineView, vp_timeline_view, VP, TIMELINE_VIEW, GtkWidget)

/* Keeps the zoom. NULL forgets it. */
void vp_timeline_view_set_timeline(VpTimelineView *view, const VpTimeline *timeline);

/* Shows the filter's range and tids. */
void vp_timeline_view_set_filter(VpTimelineView *view, const VpFilter *filter);
