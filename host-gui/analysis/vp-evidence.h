/* What a selection lacks, so that a gate can tell how far a figure may be from the truth. */
#pragma once

#include "vp-selection.h"

typedef enum {
    /* Of these, nothing tells how much is missing. */
    VP_LACK_CUT_SHORT,
    VP_LACK_DAMAGED,
    VP_LACK_COMMAND_FAILED,
    VP_LACK_ZONES_MISSED, /* all of some process's */
    VP_LACK_LOST_STATES,  /* in which loops cannot be found from their waits */
    VP_LACK_HEAP_EMPTY,   /* these four only where the heap is selected */
    VP_LACK_HEAP_UNHOOKED,
    VP_LACK_HEAP_LOST,
    VP_LACK_HEAP_FREES,
    /* These have an amount. */
    VP_LACK_LOST,
    VP_LACK_UNSAMPLED,
    VP_LACK_UNFINISHED,
    VP_LACK_UNNAMED,
    VP_LACK_LOST_ZONES,
    VP_LACK_COUNT
} VpLack;

/* A set of them. */
typedef guint VpLacks;
#define VP_LACKS(lack) (1U << (lack))
/* With one of these, any figure may be anything. */
#define VP_LACKS_THE_END                                                                           \
    (VP_LACKS(VP_LACK_CUT_SHORT) | VP_LACKS(VP_LACK_DAMAGED) | VP_LACKS(VP_LACK_COMMAND_FAILED))
/* Likewise any figure of the heap. Unseen frees can only make one too high. */
#define VP_LACKS_HEAP                                                                              \
    (VP_LACKS(VP_LACK_HEAP_EMPTY) | VP_LACKS(VP_LACK_HEAP_UNHOOKED) | VP_LACKS(VP_LACK_HEAP_LOST))

/* With one of these, a zone or loop may be missing altogether. */
#define VP_LACKS_RUNS (VP_LACKS(VP_LACK_LOST_ZONES) | VP_LACKS(VP_LACK_LOST_STATES))

/* Costs are in the event's unit. They are of the selected threads, time and zones, whatever the
 * filter says of functions, as a missing frame could be any. Valid while the profile is. */
typedef struct {
    const VpProfile *profile;
    VpLacks lacks;
    VpLacks cut;     /* the recording's lack of its end, even where the selection ends before it */
    guint64 total;   /* the selection's */
    guint64 whole;   /* that, were the filter silent on functions */
    guint64 outside; /* of the next three, what may belong to the selection but is not in it */
    guint64 lost;    /* an estimate, for lost samples that [unsampled] does not stand for */
    guint64 unsampled;  /* this and the lost may be any function's */
    guint64 unfinished; /* may be any function's total, but is nobody else's self cost */
    guint64 unnamed;    /* self cost in code without a name */
    guint64 lost_samples;
    guint64 lost_zones;
    double lost_states_ns;
} VpEvidence;

/* A time range that ends well before a cut does not lack the end. */
VpEvidence vp_evidence_of(const VpSelection *selection);

/* The most that the selection's total can have been, unless it lacks the end. */
static inline guint64 vp_evidence_most(const VpEvidence *evidence)
{
    return evidence->total + evidence->outside;
}

/* A stable name for scripts, such as "cut-short". */
const char *vp_lack_code(VpLack lack);
/* A clause without a capital or a full stop: "12.5% of the stacks are unfinished". */
char *vp_evidence_word(const VpEvidence *evidence, VpLack lack);
/* The clauses for those of `lacks` that it has, joined by "; ". NULL if it has none. */
char *vp_evidence_word_all(const VpEvidence *evidence, VpLacks lacks);
