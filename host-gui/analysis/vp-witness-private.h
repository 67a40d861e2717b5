#pragma once

#include "vp-witness.h"

/* A lock in a thread's hands. */
typedef struct {
    guint64 lock, time_ns;
    guint32 holder;
} VpSighting;

typedef struct {
    guint64 pair;
    guint32 sightings;
    guint32 at_rest; /* those in the holder's idle wait */
} VpHabit;

struct VpWitness {
    const VpProfile *profile;
    VpOwner *owners;
    guint32 *latest_names;   /* by thread */
    guint32 *locks;          /* by reason: the first with its process and address */
    VP_TABLE(guint32) cores; /* that have turns */
    guint32 *samples;        /* by the first name of their thread, then by time */
    guint32 *sample_starts;  /* by first name, and one more */
    double ns_per_period, most_sample_ns;
    const VpPriority **priorities;  /* by the first name of their thread, then by time */
    VP_TABLE(VpSighting) sightings; /* by lock, then by time */
    GHashTable *holders;            /* by the pairs of lock and holder among those: VpHabit */
};

/* GLib before 2.76 hashes only the low half. */
static inline guint64 vp_witness_pair_key(guint64 lock, guint32 holder)
{
    return (guint64)holder << 33 | (lock ^ holder);
}

/* A stretch is looked at in no more places than this, as many threads may wait through it. */
#define VP_MOST_SHARES 128

/* It may join the one that was added last. */
void vp_shares_add(VpShares *shares, guint64 from_ns, guint64 to_ns, guint32 thread);
/* The thread that has the most. It sorts them by thread. */
guint32 vp_shares_find_leader(VpShares *shares);

/* Where its address is not known, a wait has a lock to itself. */
static inline guint64 vp_witness_lock_key(const VpWitness *witness, const VpSpell *spell)
{
    guint32 reason = witness->profile->pauses.at[spell->pause].reason;
    return witness->profile->reasons.at[reason].runtime_addr ? witness->locks[reason]
                                                             : (guint64)1 << 32 | spell->pause;
}
