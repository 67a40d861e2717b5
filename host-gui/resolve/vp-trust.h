/* The trust report: how far a profile can be believed, and what to do where it cannot. */
#pragma once

#include "vp-selection.h"

typedef enum {
    VP_REMEDY_NONE,
    VP_REMEDY_ADD_SYMBOLS,    /* add a symbol folder */
    VP_REMEDY_LOWER_RATE,     /* record again at a lower rate */
    VP_REMEDY_LARGER_STACKS,  /* record again with the largest stack copy */
    VP_REMEDY_INCLUDE_KERNEL, /* record again with the kernel included */
} VpRemedy;

typedef struct {
    enum vp_notice_level level;
    const char *code; /* stable, for scripts */
    char *text;
    const char *advice; /* NULL if there is nothing to do */
    VpRemedy remedy;
} VpFinding;

/* Walks that ended for one reason in one binary. */
typedef struct {
    enum vp_walk_end end;
    guint32 binary;
    VpCost cost;
} VpTrustEnding;

/* Where a thread's time went, within the selection's time range, zone and ticks. */
typedef struct {
    guint32 thread; /* its latest name; VP_NONE for the sum of all */
    guint64 life_ns;
    guint64 state_ns[VP_STATE_COUNT];
    guint64 doubt_ns;     /* of the blocked time: so much may have been ready */
    guint64 estimated_ns; /* of the life: the state was not recorded */
} VpTrustLife;

/* Frozen once made. */
typedef struct {
    VpSelection *selection;
    guint32 event; /* whose balance it tells: the selected one, or the first on the CPU */
    VpCost whole;
    VpCost unchecked; /* chains that another tool made */
    guint64 losses[VP_LOSS_KIND_COUNT];
    GPtrArray *balances; /* of the event: its own, the cores', the threads' by falling cost */
    GArray *lives; /* of VpTrustLife: the sum, then by falling time awake; empty without states */
    GArray *stateless; /* of VpInterval: where not every switch was followed */
    GArray *endings;   /* of VpTrustEnding, by falling cost */
    VpCost *unnamed;   /* by binary: its self cost in code without a name */
    GArray *findings;  /* of VpFinding: all of the above in words, and the profile's notices */
} VpTrust;

VpTrust *vp_trust_new(const VpSelection *selection);
void vp_trust_free(VpTrust *trust);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTrust, vp_trust_free)

/* A stable name for scripts, such as "copy-too-small". */
const char *vp_walk_end_code(enum vp_walk_end end);
/* "no file", "stripped", "symbols" or "debug info". */
const char *vp_names_quality_text(VpNamesQuality quality);

/* Such as "core 1" or "vic-engine (2041)". */
char *vp_balance_subject(const VpProfile *profile, const VpBalance *balance);
char *vp_trust_life_subject(const VpProfile *profile, const VpTrustLife *life);
/* One of its costs, with the event's unit. */
char *vp_balance_amount(const VpProfile *profile, const VpBalance *balance, guint64 cost);
/* The samples' own periods over what they should add up to, and samples a second of CPU time. NAN
 * where there is nothing to divide by. */
double vp_balance_coverage(const VpBalance *balance);
double vp_balance_rate(const VpBalance *balance);
