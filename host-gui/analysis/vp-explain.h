/* Why ticks were late: a verdict for each, and what goes beyond one tick. Frozen once made.
 * Threads, functions, stacks and reasons are the profile's ids, or VP_NONE. */
#pragma once

#include "vp-witness.h"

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

/* Why a cause is unknown. */
typedef enum {
    VP_PUZZLE_NONE,
    VP_PUZZLE_UNSEEN,    /* the thread's state was not recorded */
    VP_PUZZLE_UNSAMPLED, /* it ran, but too few samples say where */
    VP_PUZZLE_FREE_CORE, /* it was ready, and no other thread was seen on the core */
    VP_PUZZLE_WAKE_UP,   /* it may have been blocked or ready */
    VP_PUZZLE_WAIT,      /* it was blocked, for a reason that says nothing */
    VP_PUZZLE_MIXED,     /* no one cause has most of the extra time */
} VpPuzzle;

/* Where a stretch of one thread's time went. */
typedef struct {
    guint64 state_ns[VP_STATE_COUNT];
    guint64 doubt_ns;  /* of the blocked time: so much may have been ready */
    gboolean is_whole; /* the states are known for all of it, and so make it up */
} VpSplit;

typedef struct {
    guint32 zone;     /* the tick */
    VpInterval reach; /* from when it was due */
    VpSplit split;
    VpCause cause;
    VpPuzzle puzzle;
    guint64 excess_ns; /* what the cause added to a usual tick; with `is_usual`, all that it took */
    gboolean is_usual; /* it is late because a usual tick is */
    gboolean is_inherited; /* it only started late, behind a tick whose verdict this is */
    guint32 function;      /* the program's own innermost that ran or waited for that time */
    guint32 caller; /* if usual ticks run that too: the innermost around it that they do not */
    gboolean is_in_calls;    /* it ran mostly in the kernel, and the samples lie at system calls */
    guint32 host;            /* that `function` is inlined in */
    gboolean may_be_several; /* it ran its usual code for several periods, and skips its wait */
    gboolean waits_anyway;   /* a punctual tick has that wait too, so this one's was longer */
    guint32 reason;
    guint32 cpu;          /* that it waited for, or that was slow */
    VpInterval worst;     /* the longest stretch of the cause */
    guint32 other_thread; /* that held the lock or the core */
    guint32 other_count;  /* of the threads that did */
    gboolean has_company; /* the other thread had the core for under half of the time */
    VpDoing other;        /* what `other_thread` did meanwhile */
    VpDoing root;         /* or, where it waited for a lock too, the thread at the chain's end */
    const VpPriority *priority, *other_priority; /* or NULL */
    gint64 khz, usual_khz;                       /* of a slow core */
    VpCause second_cause;                        /* what else mattered, if `second_ns` is not 0 */
    guint64 second_ns;
} VpTickVerdict;

/* A loop's late ticks with one cause and culprit. */
typedef struct {
    VP_TABLE(const VpTickVerdict *) verdicts; /* worst first; at least one */
    guint64 lost_ns;                          /* the sum of their excesses */
    char *sentence;     /* "9 waited 41 ms in read_map for a mutex that logger held in flush_log" */
    GPtrArray *remarks; /* more sentences: priorities, an inversion, heat, a wake-up in doubt */
} VpVerdictGroup;

typedef struct {
    guint32 loop;
    guint32 thread; /* its latest name */
    guint64 ticks;
    guint64 jitter_ns;
    char *headline;                   /* "vic-anim, every 33 ms: 12 of 303 ticks late" */
    VP_TABLE(VpTickVerdict) verdicts; /* by time */
    VP_TABLE(VpVerdictGroup) groups;  /* worst first */
} VpExplainedLoop;

typedef enum {
    VP_ALARM_DEADLOCK,
    VP_ALARM_INVERSION,
    VP_ALARM_HEAT,
    VP_ALARM_THROTTLE, /* a core was slowed or taken away, and no temperature says why */
    VP_ALARM_STUCK,    /* on a lock, until the end, but in no cycle */
} VpAlarmKind;

typedef struct {
    VpAlarmKind kind;
    VpInterval time;           /* of its worst case */
    VP_TABLE(guint32) threads; /* each waits for the next */
    char *sentence;
    gboolean is_minor; /* an inversion after the longest few, which a list for people only counts */
} VpAlarm;
typedef VP_TABLE(VpAlarm) VpAlarms;

/* What a watch saved the recording for, and what is found there. */
typedef struct {
    const VpTrigger *trigger;
    VpInterval reach; /* the tick's, if there is a verdict */
    guint32 thread, function;
    const VpTickVerdict *verdict; /* or NULL */
    guint32 last_stack;           /* of a process that ended */
    char *sentence;               /* "vic-engine (812) crashed with SIGSEGV (signal 11)." */
    char *finding;                /* one more, or empty */
    char *cause;                  /* a few words without figures, which catches are grouped by */
} VpExplainedTrigger;

/* Of the selection's time range and threads. */
typedef struct {
    VpSelection *selection;
    VP_TABLE(VpExplainedLoop) loops;       /* worst first */
    VpAlarms alarms;                       /* by kind */
    VP_TABLE(VpExplainedTrigger) triggers; /* the chief one first */
    VpWitness *witness;                    /* for more questions */
    GPtrArray *warnings;                   /* sentences on what the recording lacks */
    const char *hint; /* why there are no loops, where that is no fault of the recording; or NULL */
} VpExplanation;

VpExplanation *vp_explanation_new(const VpSelection *selection);
VpExplanation *vp_explanation_ref(const VpExplanation *explanation);
void vp_explanation_unref(VpExplanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpExplanation, vp_explanation_unref)

/* As `explain --json` spells it. */
const char *vp_cause_name(VpCause cause);
const char *vp_alarm_kind_name(VpAlarmKind kind);
VpSplit vp_split_measure(const VpProfile *profile, guint32 thread, VpInterval time);

/* As sentences have it: without parameters, or the suffix of a compiler's copy. NULL for VP_NONE.
 */
char *vp_verdict_function_name(const VpProfile *profile, guint32 function);
/* The innermost frame of a stack, as "read_map  map.c:41", or with its binary if it has no line.
 * NULL for one in the kernel. */
char *vp_last_frame_describe(const VpProfile *profile, guint32 stack, gboolean with_folder);
/* What is waited for: "a mutex", "/dev/ttyS0 (read)". */
char *vp_reason_describe(const VpReason *reason);
/* Of one tick: "waited 41 ms in read_map for a mutex that logger held in flush_log". */
char *vp_verdict_describe(const VpProfile *profile, const VpTickVerdict *verdict);
