/* Keeps the snapshots of a long recording small, by merging its older samples and leaving out its
 * older states. Starts zeroed. */
#pragma once

#include "vp-accounts.h"
#include "vp-id-index.h"
#include "vp-resolver.h"

typedef struct {
    guint32 taken; /* the draft's first samples. Clear the thinning if one of those changes */

    /* Private. */
    guint64 most_count; /* of a merged sample */
    guint64 column_ns;
    GHashTable *columns;
    VP_TABLE(VpSample) full;
    VP_TABLE(VpSample) open; /* one of each kind */
    VpIdIndex open_index;
    VpBroughtForward books;
    guint64 states_from_ns;                   /* those that ended by then are left out */
    guint32 old_pauses, old_turns, old_holds; /* the draft's first, which all did */
} VpThinning;

/* Leaves it zeroed. */
void vp_thinning_clear(VpThinning *thinning);

#define VP_NOTICE_THINNED "thinned"

/* Like vp_resolver_finish() after vp_accounts_settle(), but reads only the samples that are new or
 * recent. If it has merged or left out any, the profile has that notice. */
VpProfile *vp_thinning_finish(VpThinning *thinning, VpResolver *resolver,
                              const VpAccounts *accounts);
