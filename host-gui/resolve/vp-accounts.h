/* The kernel's own accounts of a recording, as the recorder read them about once a second, and
 * holding the samples against them. */
#pragma once

#include "vp-profile.h"

typedef struct vp_event_count VpEventCount;
typedef struct vp_core_account VpCoreAccount;
typedef struct vp_account VpAccount;

/* The time between two readings. Its entries start at these indexes and end at the next one's. */
typedef struct {
    guint64 from_ns, to_ns;
    guint32 flags; /* enum vp_accounts_flag */
    guint32 first_account, first_core;
} VpStretch;

typedef struct {
    double samples, sampled, period; /* as in VpSums */
    gboolean has_usual_weight;       /* once, so its samples are merged with the line's others */
} VpPosting;

/* Samples that were posted earlier, and that the profile no longer has one by one. */
typedef struct {
    VP_TABLE(VpPosting) postings; /* by account, then event */
    guint32 stand_ins;            /* the profile's first samples, which stand for them */
} VpBroughtForward;

/* Starts zeroed. */
typedef struct {
    guint32 event_count;
    VP_TABLE(VpStretch) stretches; /* in time order, without overlap */
    VP_TABLE(VpEventCount) counts; /* by stretch, then event */
    VP_TABLE(VpCoreAccount) cores;
    VP_TABLE(VpAccount) accounts;
    VP_TABLE(guint64) left_out; /* by account, then event: periods in code that it leaves out */
    VpBroughtForward earlier;   /* borrowed */
} VpAccounts;

void vp_accounts_clear(VpAccounts *accounts);

/* Changes an unfinished profile so that its totals are the kernel's: weights samples, adds
 * unsampled ones, whose stack is VP_NONE, and adds its balances. Fails, leaving it half done, if
 * stand-ins were merged from samples that now have different weights. */
gboolean vp_accounts_settle(const VpAccounts *accounts, VpProfile *profile);
