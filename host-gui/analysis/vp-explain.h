/* Why ticks were late: a verdict for each, and what goes beyond one tick. Frozen once made.
 * Threads, functions, stacks and reasons are the profile's ids, or VP_NONE. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_CAUSE_CODE,
    VP_CAUSE_LOCK,
    VP_CAUSE_CORE,
    VP_CAUSE_IO,
    VP_CAUSE_SLEEP,
    VP_CAUSE_PAGE_FAULT,
    VP_CAUSE_SLOW_CPU,
    VP_CAUSE_UNKNOWN,
} VpCause;

typedef struct {
    guint32 zone;     /* the tick */
    VpInterval reach; /* from when it was due */
    guint64 state_ns[VP_STATE_COUNT];
    guint64 doubt_ns; /* of the blocked time: so much may have been ready */
    VpCause cause;
    guint64 excess_ns; /* what the cause added to a usual tick */
    guint32 function;  /* the program's own innermost that ran or waited for that time */
    guint32 reason;
    guint32 cpu;            /* that it waited for, or that was slow */
    guint32 other_thread;   /* that held the lock or the core */
    guint32 other_function; /* and where that was meanwhile */
} VpVerdict;

/* A loop's late ticks with one cause and culprit. */
typedef struct {
    VP_TABLE(const VpVerdict *) verdicts; /* worst first; at least one */
    char *sentence;     /* "9 waited 41 ms in read_map for a mutex that logger held in flush_log" */
    GPtrArray *remarks; /* more sentences: priorities, an inversion, heat, a wake-up in doubt */
} VpVerdictGroup;

typedef struct {
    guint32 loop;
    guint32 thread; /* its latest name */
    guint64 ticks;
    guint64 jitter_ns;
    char *headline;                  /* "vic-anim, every 33 ms: 12 of 303 ticks late" */
    VP_TABLE(VpVerdict) verdicts;    /* by time */
    VP_TABLE(VpVerdictGroup) groups; /* worst first */
} VpExplainedLoop;

typedef enum {
    VP_ALARM_DEADLOCK,
    VP_ALARM_INVERSION,
    VP_ALARM_HEAT,
} VpAlarmKind;

typedef struct {
    VpAlarmKind kind;
    VpInterval time;           /* of its worst case */
    VP_TABLE(guint32) threads; /* each waits for the next */
    char *sentence;
} VpAlarm;

/* Of the selection's time range and threads. */
typedef struct {
    VpSelection *selection;
    VP_TABLE(VpExplainedLoop) loops; /* worst first */
    VP_TABLE(VpAlarm) alarms;
    GPtrArray *warnings; /* sentences on what the recording lacks */
} VpExplanation;

VpExplanation *vp_explanation_new(const VpSelection *selection);
VpExplanation *vp_explanation_ref(const VpExplanation *explanation);
void vp_explanation_unref(VpExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpExplanation, vp_explanation_unref)

/* As `explain --json` spells it. */
const char *vp_cause_name(VpCause cause);
/* Of one tick: "waited 41 ms in read_map for a mutex that logger held in flush_log". */
char *vp_verdict_describe(const VpProfile *profile, const VpVerdict *verdict);
