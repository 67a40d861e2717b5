/* How the ticks of a loop follow each other. vp-loops.c has the rules. */
#pragma once

#include "vp-kinds.h"

#include <glib.h>

typedef struct vp_zone_watch_entry VpZoneWatch;

/* The ticks of one kind in one thread. */
typedef struct {
    guint32 kind;
    guint32 thread; /* one of the entries with its tid */
    guint32 count;
    guint64 period_ns; /* 0 for ticks that come as events do */
    gboolean is_paced; /* it has a period and rests between ticks, so one can start late */
    /* 0 if none of the lost runs can have been its ticks. Else, if it is paced, how many can. */
    guint64 room_for_lost;
    gboolean may_hide_turns; /* it was found from a wait that it skips when it is late */
} VpLoop;

typedef enum {
    VP_BEAT_LAST = 1 << 0,     /* its gap is to the end of the watch, or 0 without one */
    VP_BEAT_STALLED = 1 << 1,  /* it is the last, and the next was late by then */
    VP_BEAT_IN_DOUBT = 1 << 2, /* lost ticks may lie in its gap */
    VP_BEAT_MAY_HANG = 1 << 3, /* an open tick that its library hides may fill its long gap */
} VpBeatFlags;

/* One tick's place in its loop. */
typedef struct {
    guint64 gap_ns;   /* from its start to the next one's */
    guint64 delay_ns; /* by which it started late; 0 if it started in time */
    guint64 missed;   /* ticks that were due in its gap, and never ran */
    guint32 loop;
    guint32 flags;
} VpBeat;
