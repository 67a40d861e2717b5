/* Compares two selections, which may come from different builds and machines.
 * Frozen once complete. docs/ci.md explains the units and the statistics. */
#pragma once

#include "vp-call-tree.h"
#include "vp-evidence.h"
#include "vp-machine-speed.h"

/* What costs are divided by. */
typedef enum {
    VP_PER_DEFAULT, /* the first of the others that fits */
    VP_PER_RUN,
    VP_PER_TICK,
    VP_PER_SECOND,
    VP_PER_SHARE,
    VP_PER_COUNT
} VpPer;

/* As --per spells it. */
const char *vp_per_name(VpPer per);

/* A figure on both sides. */
typedef struct {
    double before;
    double after;
} VpChange;

/* 0.3 for 30% dearer, -1 for gone, INFINITY for new. */
double vp_change_growth(VpChange change);

/* Whether a change is real, and how large it is for a gate. */
typedef struct {
    double score;           /* in standard deviations of its noise */
    gboolean beyond_noise;  /* allowing for the number of comparisons */
    double sure_growth;     /* beyond noise, whatever the recordings lack; else 0 */
    double possible_growth; /* the most that what they lack leaves room for */
} VpDiffFinding;

typedef struct {
    const char *name;
    const char *binary; /* its name; the newer side's where both have the function */
    VpChange self;      /* costs are periods, divided as VpDiff.per says */
    VpChange total;
    VpDiffFinding finding; /* of the total */
} VpDiffFunction;

/* [unsampled] is listed with its costs, but is no function, and gets no verdict. */
static inline gboolean vp_diff_function_is_gap(const VpDiffFunction *function)
{
    return g_str_equal(function->name, VP_UNSAMPLED_LABEL);
}

/* The time of late and punctual ticks that no sample covers, where waits were not recorded. */
#define VP_WAITING_LABEL "[waiting]"

/* The runs of one name. Times are nanoseconds; a side that has no run has zeros. */
typedef struct {
    const char *name;
    gboolean is_tick;
    VpChange runs; /* whole ones */
    VpChange mean;
    VpChange median;
    gboolean by_median;    /* the finding is the median's */
    double hang_ns;        /* for how long it had hung by the newer side's end, or 0 */
    gboolean never_began;  /* it is a loop with a period, which the newer side should have had */
    VpDiffFinding finding; /* of whichever of these grew most */
} VpDiffZone;

/* Where a late tick spends more time than a punctual one. */
typedef struct {
    const char *name; /* the program's own innermost function: not libc's read(), but its caller */
    const char *host; /* the function of its own into which that is inlined, or NULL */
    gboolean is_wait;
    double excess_ns; /* per tick */
} VpDiffCause;

typedef struct {
    VpSelection *before;
    VpSelection *after;
    VpPer per;                  /* while the diff is pending, its maker may ask for one here */
    char *refusal;              /* why it is not by what was asked for, or NULL */
    const char *loop;           /* by tick: the name of the tick */
    VpChange ticks;             /* and how many there were */
    gboolean has_other_threads; /* with another loop or none, which are put on the same footing */
    gboolean is_time;           /* costs are nanoseconds, whatever the event */
    VpMachine machine;
    gboolean is_corrected; /* the newer side's costs are given at the older machine's speed */
    VpChange scale;        /* from periods to costs */
    VpDiffFunction all;    /* the whole selection */
    GArray *functions;     /* of VpDiffFunction: those beyond noise first, by falling change */
    GArray *zones;         /* of VpDiffZone, likewise */
    GArray *causes;        /* of VpDiffCause, for late ticks: the main ones, the greatest first */
    double delay_ns;       /* by which a late tick starts late, on average */
    VpEvidence old_evidence, new_evidence;
    GPtrArray *warnings; /* of char *: why the sides may not be comparable */

    /* Private. */
    VpSelection *weighed; /* `after`, with the periods that `scale` applies to */
    const char **before_names, **after_names;
    double common_variance; /* relative, of what moves all costs alike */
    GStringChunk *strings;
    gsize completed;
} VpDiff;

/* Whether it holds one recording's late ticks against its punctual ones. */
static inline gboolean vp_diff_is_of_late_ticks(const VpDiff *diff)
{
    return diff->before->filter->ticks != diff->after->filter->ticks;
}

static inline gboolean vp_diff_is_of_heap(const VpDiff *diff)
{
    return vp_selection_event(diff->before)->heap && vp_selection_event(diff->after)->heap;
}

/* The name that a function of either side has in a complete diff. */
static inline const char *vp_diff_name(const VpDiff *diff, const VpProfile *profile,
                                       guint32 function)
{
    return (profile == diff->after->profile ? diff->after_names : diff->before_names)[function];
}

VpDiff *vp_diff_new(const VpSelection *before, const VpSelection *after);
/* Has only its selections, until any thread completes it. Others that want to wait for that one. */
VpDiff *vp_diff_new_pending(const VpSelection *before, const VpSelection *after);
void vp_diff_complete(VpDiff *diff);
VpDiff *vp_diff_ref(const VpDiff *diff);
void vp_diff_unref(VpDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpDiff, vp_diff_unref)

/* Of functions, beyond noise. */
guint vp_diff_count_changes(const VpDiff *diff);
/* How figures are shown. The name is such as "milliseconds of cpu-clock per run"; free it. */
char *vp_diff_describe_unit(const VpDiff *diff, double *factor);
/* Whether a cost is how long one run or tick took. */
static inline gboolean vp_diff_gives_durations(const VpDiff *diff)
{
    return diff->is_time && (diff->per == VP_PER_RUN || diff->per == VP_PER_TICK);
}
/* Whether a cost is worth showing as it is, and not as a share: a duration, bytes or blocks. */
static inline gboolean vp_diff_gives_amounts(const VpDiff *diff)
{
    return vp_diff_gives_durations(diff) || (vp_diff_is_of_heap(diff) && diff->per != VP_PER_SHARE);
}
/* A sentence on what was taken out as the machine's speed, or NULL. */
char *vp_diff_describe_machine(const VpDiff *diff);
/* A sentence on the causes, or NULL. */
char *vp_diff_describe_causes(const VpDiff *diff);

typedef struct {
    VpChange self;
    VpChange total;
    gboolean beyond_noise; /* the node's function is, and changes the same way here */
} VpDiffNode;

/* One entry for each node of `tree`, a call tree of either of the diff's selections, against the
 * same path of names on the other side. Free it with g_free(). */
VpDiffNode *vp_diff_nodes(const VpDiff *diff, const VpCallTree *tree);
