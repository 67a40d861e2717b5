/* What a thread did with its time. vp-spells.c has the rules, and vp-states.h looks things up. */
#pragma once

#include "vp-kinds.h"

#include <glib.h>

/* These are kept as a recording has them; see vp-kinds.h. */
typedef struct vp_reason_entry VpReason;
typedef struct vp_pause_entry VpPause;
typedef struct vp_turn_entry VpTurn;
typedef struct vp_hold_entry VpHold;
typedef struct vp_priority_entry VpPriority;

typedef enum {
    VP_STATE_RUNNING,
    VP_STATE_READY,
    VP_STATE_BLOCKED,
    VP_STATE_COUNT
} VpState;

/* A stretch of time that one thread spent in one state. A thread's spells do not overlap, and
 * where it has none its state is unknown. A thread that was not recorded has only running ones. */
typedef struct {
    guint64 from_ns, to_ns;
    guint64 doubt_ns; /* of a blocked one: so much of its end may have been spent ready */
    guint32 thread;
    guint32 pause; /* of which it is part; VP_NONE for a running one */
    guint32 stack; /* where it waited, or VP_NONE */
    guint16 cpu;   /* that it ran on, or got after its pause; or VP_CPU_UNKNOWN */
    guint8 state;  /* VpState */
    guint8 end;    /* of the stack's walk */
} VpSpell;
