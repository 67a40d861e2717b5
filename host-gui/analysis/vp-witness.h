/* What a recording shows around a wait: who held the lock or the core, what that thread was doing,
 * and how the two ranked. Frozen once made. Threads are given by their latest name. */
#pragma once

#include "vp-own-code.h"
#include "vp-states.h"

typedef struct VpWitness VpWitness;

/* The selection must outlive it. */
VpWitness *vp_witness_new(const VpSelection *selection);
void vp_witness_free(VpWitness *witness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpWitness, vp_witness_free)

const VpProfile *vp_witness_profile(const VpWitness *witness);
guint32 vp_witness_thread(const VpWitness *witness, guint32 thread);
/* By stack. */
const VpOwner *vp_witness_owners(const VpWitness *witness);
/* The program's own innermost, else the innermost outside the kernel. Either may be VP_NONE. */
guint32 vp_witness_function(const VpWitness *witness, guint32 stack);

/* Indexes into the profile's samples: those of running code that have a stack, by time. */
typedef struct {
    const guint32 *at;
    guint32 len;
} VpSampleIds;

VpSampleIds vp_witness_samples(const VpWitness *witness, guint32 thread, VpInterval time);
/* The running time that one stands for. One that came after a long silence does not stand for it.
 */
double vp_witness_sample_ns(const VpWitness *witness, const VpSample *sample);

/* The last that was seen by then, else the first; NULL if none was. */
const VpPriority *vp_witness_priority(const VpWitness *witness, guint32 thread, guint64 time_ns);
/* How many times the other's share of a core the scheduler gives the one: INFINITY if it keeps the
 * core as long as it likes, and 0 if the other takes it at once. NAN if either is NULL. */
double vp_priority_advantage(const VpPriority *one, const VpPriority *other);
/* "real-time 50" or "nice 5". */
char *vp_priority_describe(const VpPriority *priority);

/* A part of a wait, and who had what it was for. */
typedef struct {
    VpInterval time;
    guint32 thread; /* VP_NONE if none was seen */
} VpShare;
typedef VP_TABLE(VpShare) VpShares;

/* These replace the shares by those of the spell's part within `time`, and return the thread that
 * has the most, or VP_NONE. The first is for a blocked spell, and the second for a ready one. */
guint32 vp_witness_holders(const VpWitness *witness, const VpSpell *spell, VpInterval time,
                           VpShares *shares);
guint32 vp_witness_rivals(const VpWitness *witness, const VpSpell *spell, VpInterval time,
                          VpShares *shares);
/* Until when a blocked spell's lock was certainly in other hands: from its last sighting to the
 * holder's next turn. 0 if it was not seen. */
guint64 vp_witness_held_until(const VpWitness *witness, const VpSpell *spell);
/* The core that a ready spell lost, if others kept it busy; else the one that it got. */
guint32 vp_witness_core(const VpWitness *witness, const VpSpell *spell);

/* What a thread did for most of a time. Ids may be VP_NONE. */
typedef struct {
    guint32 thread;
    VpState state; /* VP_STATE_COUNT if that is not known */
    guint32 function;
    guint32 reason;    /* of a blocked one */
    guint32 behind;    /* the thread that held the lock or the core that it waited for */
    VpInterval time;   /* the longest stretch of it */
    guint64 length_ns; /* about so much in all */
} VpDoing;

VpDoing vp_witness_doing(const VpWitness *witness, guint32 thread, VpInterval time);
/* Follows a thread that waits for a lock to its holder, and so on: what the last was doing. */
VpDoing vp_witness_follow(const VpWitness *witness, VpDoing doing);

/* The wait that the thread was in when the recording or its process ended, or one just before its
 * own end; or NULL. */
const VpSpell *vp_witness_last_wait(const VpProfile *profile, guint32 thread);

/* By thread. Free it with g_free(). */
guint32 *vp_threads_find_latest_names(const VpProfile *profile);

static inline gboolean vp_thread_has_name(const VpThread *thread)
{
    return *thread->name && !g_str_equal(thread->name, VP_UNKNOWN_NAME);
}

/* Of a spell that is not running. */
static inline guint32 vp_spell_reason_id(const VpProfile *profile, const VpSpell *spell)
{
    return profile->pauses.at[spell->pause].reason;
}

static inline gboolean vp_reason_has_holder(const VpReason *reason)
{
    return reason->kind == VP_REASON_MUTEX || reason->kind == VP_REASON_JOIN;
}
