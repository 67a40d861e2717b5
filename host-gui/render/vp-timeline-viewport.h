/* What part of a timeline a view shows, where its lanes are, and what the user has picked. */
#pragma once

#include "vp-timeline.h"

/* A stretch of one thread's time that is looked at closely. It outlasts a change of timeline. */
typedef struct {
    gint32 tid;
    VpInterval time; /* on the samples' clock; empty for none */
} VpTimelineMark;

/* Read its fields; change them through the functions, except for the last three. */
typedef struct {
    VpTimeline *timeline; /* may be NULL */
    VpSpan span;
    double width;
    double height;
    double font_size;
    double scroll;
    VpTimelineMark mark;
    gboolean awaits_mark; /* it was set while there was no timeline */
    GArray *order;        /* of guint: the lanes on show, from the top */
    double *tops;         /* by lane, in lines of text */
    double lines;         /* of all on show */
    VpSpan range;         /* empty for all */
    GArray *tids;         /* of gint32; empty for all */
    guint focus;          /* the lane that the keyboard is on, or VP_NONE */
} VpTimelineViewport;

VpTimelineViewport *vp_timeline_viewport_new(void);
void vp_timeline_viewport_free(VpTimelineViewport *viewport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTimelineViewport, vp_timeline_viewport_free)

/* A zoom is kept; a view of everything grows with the recording. */
void vp_timeline_viewport_set_timeline(VpTimelineViewport *viewport, const VpTimeline *timeline);
void vp_timeline_viewport_resize(VpTimelineViewport *viewport, double width, double height,
                                 double font_size);
gboolean vp_timeline_viewport_is_empty(const VpTimelineViewport *viewport);

/* The axis stands above it, and the lanes' names to its left. */
VpRect vp_timeline_viewport_plot(const VpTimelineViewport *viewport);
/* Below the plot; it has no height without states. */
VpRect vp_timeline_viewport_legend(const VpTimelineViewport *viewport);
/* A lane's part of the plot. */
VpRect vp_timeline_viewport_lane_rect(const VpTimelineViewport *viewport, const VpLane *lane);
/* The height at which nothing scrolls. */
double vp_timeline_viewport_full_height(const VpTimelineViewport *viewport);
double vp_timeline_viewport_x(const VpTimelineViewport *viewport, double time);
/* Within the span. */
double vp_timeline_viewport_time(const VpTimelineViewport *viewport, double x);

/* With a margin on each side. An empty span shows everything. */
void vp_timeline_viewport_show(VpTimelineViewport *viewport, VpSpan span);
void vp_timeline_viewport_zoom_by(VpTimelineViewport *viewport, double factor, double x);
void vp_timeline_viewport_pan(VpTimelineViewport *viewport, double distance);
void vp_timeline_viewport_scroll_to(VpTimelineViewport *viewport, double scroll);

/* Zooms to the mark, and lifts to the top its thread's lanes, those of the thread that held it up,
 * and its core's. NULL puts them back and shows everything. */
void vp_timeline_viewport_set_mark(VpTimelineViewport *viewport, const VpTimelineMark *mark);
/* Empty without one. */
VpSpan vp_timeline_viewport_mark_span(const VpTimelineViewport *viewport);

/* Selects the time between two points, in either order. A drag that starts at an edge of the range
 * moves that edge: this returns the time that stays, for a drag from `x`. */
double vp_timeline_viewport_anchor(const VpTimelineViewport *viewport, double x);
void vp_timeline_viewport_select(VpTimelineViewport *viewport, double anchor, double x);

/* Picks the thread alone, or as well as the others; or drops it if it was picked so. */
void vp_timeline_viewport_pick_thread(VpTimelineViewport *viewport, gint32 tid, gboolean as_well);
gboolean vp_timeline_viewport_is_picked(const VpTimelineViewport *viewport, gint32 tid);
/* Moves the focus to the next or previous lane of a thread, core or gauge, and scrolls to it. */
void vp_timeline_viewport_step(VpTimelineViewport *viewport, int direction);

/* NULL, or VP_NONE, where there is none. */
const VpLane *vp_timeline_viewport_lane_at(const VpTimelineViewport *viewport, double y);
guint32 vp_timeline_viewport_zone_at(const VpTimelineViewport *viewport, double x, double y);
/* That zone if it is a tick; in a lane of states, the late tick at that time. */
guint32 vp_timeline_viewport_tick_at(const VpTimelineViewport *viewport, double x, double y);
