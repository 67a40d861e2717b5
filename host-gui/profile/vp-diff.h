/* Compares two selections, which may come from different builds: functions are matched by name,
 * and namesakes by their files.
 * Frozen once complete. docs/ci.md explains the statistics. */
#pragma once

#include "vp-call-tree.h"

/* A cost on both sides, in the unit that VpDiff.per_second gives. */
typedef struct {
    double before;
    double after;
} VpChange;

/* 0.3 for 30% dearer, -1 for gone, INFINITY for new. */
double vp_change_growth(VpChange change);

typedef struct {
    const char *name;
    const char *binary; /* its name; the newer side's where both have the function */
    VpChange self;
    VpChange total;
    double score;          /* of the change in total, in standard deviations of its noise */
    gboolean beyond_noise; /* allowing for the number of functions */
} VpDiffFunction;

/* [unsampled] is listed with its costs, but is no function, and gets no verdict. */
static inline gboolean vp_diff_function_is_gap(const VpDiffFunction *function)
{
    return g_str_equal(function->name, VP_UNSAMPLED_LABEL);
}

typedef struct {
    VpSelection *before;
    VpSelection *after;
    /* Costs are periods per second. Where a side has no times, the events differ, or late
     * ticks meet punctual ones, they are shares of the side's whole instead. */
    gboolean per_second;
    VpChange scale; /* from periods to that unit */
    VpChange total;
    double common_factor; /* by which most functions changed; put down to the machine's speed */
    GArray *functions;    /* of VpDiffFunction: those beyond noise first, by falling change */
    GPtrArray *warnings;  /* of char *: why the sides may not be comparable */
    const char **before_names; /* private, like the rest */
    GStringChunk *strings;
    gsize completed;
} VpDiff;

/* The name that a function of either side has in a complete diff. */
static inline const char *vp_diff_name(const VpDiff *diff, const VpProfile *profile,
                                       guint32 function)
{
    return profile == diff->before->profile ? diff->before_names[function]
                                            : profile->functions.at[function].name;
}

VpDiff *vp_diff_new(const VpSelection *before, const VpSelection *after);
/* Has only its selections, until any thread completes it. Others that want to wait for that one. */
VpDiff *vp_diff_new_pending(const VpSelection *before, const VpSelection *after);
void vp_diff_complete(VpDiff *diff);
VpDiff *vp_diff_ref(const VpDiff *diff);
void vp_diff_unref(VpDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpDiff, vp_diff_unref)

typedef struct {
    VpChange self;
    VpChange total;
    gboolean beyond_noise; /* the node's function is, and changes the same way here */
} VpDiffNode;

/* One entry for each node of `tree`, a call tree of either of the diff's selections, against the
 * same path of names on the other side. Free it with g_free(). */
VpDiffNode *vp_diff_nodes(const VpDiff *diff, const VpCallTree *tree);
