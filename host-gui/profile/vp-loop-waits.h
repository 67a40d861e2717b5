/* One thread's time, as the search for its loop sees it. Times are nanoseconds from its first
 * spell. */
#pragma once

#include "vp-loop-losses.h"
#include "vp-states.h"

/* A pause of a kind that can pace a loop: no preemption, lock, join, file or page fault. */
typedef struct {
    double from, to;      /* it left its core, and got one again */
    double asleep, woken; /* it was woken between these */
    double ready_before;  /* sums over the thread's life: the time that it was ready, */
    double waited_before, waited_after; /* and blocked in such waits */
    double blind_before, blind_after;   /* and in those with neither reason nor stack */
    guint32 holes_before;               /* stretches in which its state is unknown */
    guint32 first_spell, last_spell;
    guint32 site;
    guint32 flags; /* enum vp_pause_flag */
} VpWait;

typedef VP_TABLE(VpWait) VpWaitList;

/* The waits with one stack of user frames. */
typedef struct {
    guint32 stack; /* or VP_NONE */
    gboolean is_whole;
    enum vp_reason_kind kind;
    guint32 count;
    double waited;
} VpWaitSite;

static inline gboolean vp_reason_is_sleep(enum vp_reason_kind kind)
{
    return kind == VP_REASON_SLEEP || kind == VP_REASON_SLEEP_UNTIL;
}

/* What the threads of a profile share. */
typedef struct {
    const VpProfile *profile;
    VpLosses losses;
    guint32 *paths; /* by stack: a hash of its user functions, whatever the places in them */
    guint32 *samples, *sample_ends; /* of running code, by first name; made when first needed */
} VpWaitsIndex;

void vp_waits_index_init(VpWaitsIndex *index, const VpProfile *profile);
void vp_waits_index_clear(VpWaitsIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpWaitsIndex, vp_waits_index_clear)

typedef struct {
    VpWaitsIndex *index;
    const VpProfile *profile;
    VpSpells spells;
    guint64 origin_ns;
    VpWaitList all;
    VP_TABLE(VpWaitSite) sites;
    VpWait end; /* an empty one, after its last spell */
} VpWaits;

/* The thread must have a spell. */
VpWaits vp_waits_list(VpWaitsIndex *index, VpSpells spells);
void vp_waits_clear(VpWaits *waits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpWaits, vp_waits_clear)

static inline guint64 vp_waits_ns(const VpWaits *waits, double time)
{
    return waits->origin_ns + (guint64)MAX(time, 0);
}

/* Whether a wait may be missing between the end of `first` and that time in or before `next`. */
gboolean vp_waits_have_loss(const VpWaits *waits, const VpWait *first, const VpWait *next,
                            double until);

/* Makes one wait of two, as if the thread had not run between them. */
void vp_wait_join(VpWait *wait, const VpWait *next);

/* Sets its blocked spells in an array that goes by the thread's. */
void vp_wait_set_idle(const VpWaits *waits, const VpWait *wait, guint8 *idle);

/* Without the kernel's frames; VP_NONE if it has no others, or is VP_NONE. */
guint32 vp_stack_user_part(const VpProfile *profile, guint32 stack);

/* A spell, or the part of a running one that a sample stands for. */
typedef struct {
    double from, to;
    guint32 stack; /* or VP_NONE */
    VpState state;
} VpMark;

/* Of VpMark, in order. */
GArray *vp_waits_list_marks(const VpWaits *waits, double from, double to);
