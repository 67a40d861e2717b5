/* The verdict on the heap: whose live bytes grow steadily, and what only looks like that. Frozen
 * once made. Threads, functions and stacks are the profile's ids, or VP_NONE. Bytes are estimates.
 */
#pragma once

#include "vp-selection.h"

/* What some stacks' live bytes do, the gravest first. */
typedef enum {
    VP_TREND_STEADY,   /* they grow until the end: a leak */
    VP_TREND_UNCLEAR,  /* they grew, and VpGrowthDoubt says why that is all that is known */
    VP_TREND_SEEMING,  /* they grow and resident memory does not: older blocks make way */
    VP_TREND_LEVELLED, /* they grew and then stopped, as a cache does */
    VP_TREND_STEP,     /* they were taken at once */
    VP_TREND_SAWTOOTH, /* they pile up, and are then freed together */
    VP_TREND_BOUNDED,  /* old blocks go as new ones come, as in a FIFO or LRU */
    VP_TREND_EXITED,   /* short-lived processes ended without freeing them */
    VP_TREND_CHURN,    /* blocks are freed soon */
} VpTrend;

typedef enum {
    VP_DOUBT_NONE,
    VP_DOUBT_FEW_SAMPLES,
    VP_DOUBT_TOO_SHORT, /* it grew only lately, or on few occasions */
    VP_DOUBT_SLOWING,
    VP_DOUBT_FREES,        /* some were lost, or went past the hooks */
    VP_DOUBT_OLDER_BLOCKS, /* resident memory cannot tell whether unseen ones make way */
} VpGrowthDoubt;

/* The stacks of one process and function that have one trend. */
typedef struct {
    VpTrend trend;
    VpGrowthDoubt doubt;
    guint32 thread;    /* one that allocated, which also gives the process */
    guint32 function;  /* the program's own innermost */
    guint32 stack;     /* the chief one, up to that function; its frame has the line */
    guint32 stacks;    /* how many there are */
    gboolean is_under; /* they allocate in several functions, which `function` leads to */
    VpInterval time;   /* in which it grew; in a catch, that may begin before the profile */
    /* Of one that follows a line, even if that is in doubt; else 0. The truth is within the error
     * 19 times in 20. */
    double bytes_per_minute, error_per_minute;
    double live_bytes;  /* at the end of the range, or just before its process ended */
    double grown_bytes; /* since the start of the range; may be negative */
    double peak_bytes;
    double allocated_bytes;
    guint32 samples;       /* of the live bytes */
    gboolean is_resized;   /* it is one block, which is replaced by ever larger ones */
    gboolean turns_over;   /* some of its old blocks are freed too */
    gboolean has_ended;    /* its process has */
    gboolean is_torn_down; /* and freed most of the live bytes just before */
    char *place;           /* "remember_face (faces.c:41)" */
    char *sentence;     /* "remember_face (faces.c:41) grows by 1.2 MiB ± 0.1 MiB a minute…" */
    GPtrArray *remarks; /* more sentences: its callers, and what speaks against it */
} VpGrowth;

typedef enum {
    VP_LEAKS_FOUND,
    VP_LEAKS_UNKNOWN, /* none was found, but the evidence does not rule one out */
    VP_LEAKS_NONE,    /* none that is faster than `hidden_per_minute` */
} VpLeakOutcome;

/* Of the selection's time range and threads, whatever its event. */
typedef struct {
    VpSelection *selection;
    VpLeakOutcome outcome;
    char *headline;             /* one or two sentences; never empty */
    VP_TABLE(VpGrowth) growths; /* by trend, then the largest first; without trifles */
    GPtrArray *warnings;        /* sentences on what the evidence lacks */
    double bytes_per_minute, error_per_minute; /* of all steady growth */
    double available_bytes;   /* that the machine had left at the end; NAN if not known */
    double seconds_left;      /* until steady growth has used those up; NAN without either */
    double hidden_per_minute; /* a slower leak could have gone unseen; NAN if any could */
    guint32 samples;          /* blocks that were judged */
} VpLeaks;

/* NULL for a profile that was not recorded with the heap. */
VpLeaks *vp_leaks_new(const VpSelection *selection);
VpLeaks *vp_leaks_ref(const VpLeaks *leaks);
void vp_leaks_unref(VpLeaks *leaks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpLeaks, vp_leaks_unref)

/* The few lines that go on top of a report: the headline, the chief suspects and the warnings. None
 * unless the selection's event is one of the heap. */
GPtrArray *vp_leaks_summarize(const VpSelection *selection);

/* As the headline has `seconds_left`: "85 minutes". */
char *vp_leaks_word_time(double seconds);

/* As `explain --json` spells them: "steady", "leak". */
const char *vp_trend_name(VpTrend trend);
const char *vp_leak_outcome_name(VpLeakOutcome outcome);
