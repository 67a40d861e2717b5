/* All that is shown of one moment. Its texts are printable, and NULL where there is nothing to say.
 * Frozen once complete. */
#pragma once

#include "vp-moment.h"

/* One thread in that time. */
typedef struct {
    char *title, *note;
    VpSelection *stacks; /* running and waiting; NULL if it has none */
} VpCloseUpSide;

typedef struct {
    VpMoment moment;
    VpExplanation *explanation; /* has its verdict, if it is a late tick */
    VpVerdictPlace place;
    char *title, *sentence;
    VpSplit split;
    guint64 length_ns;
    gboolean waits_for_lock;
    VpCloseUpSide own, other; /* the second held the lock or the core */
} VpCloseUp;

/* Completing it is a worker's job. The moment may lie outside the explanation's time and threads.
 */
VpCloseUp *vp_close_up_new_pending(const VpExplanation *explanation, const VpMoment *moment);
void vp_close_up_complete(VpCloseUp *close_up);
void vp_close_up_free(VpCloseUp *close_up);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCloseUp, vp_close_up_free)
