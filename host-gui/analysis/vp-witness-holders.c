/* A lock's holder is seen now and then, by any of its waiters. Each sighting within a wait stands
 * for the part of the wait that is nearest to it, but for the time in which that holder still
 * waited for the lock itself:
 *
 *     wait       |--------------------------------|
 *     worker       |-------- waits --------|
 *     seen           logger                   worker
 *     shares     |-------- logger ---------|worker|
 *
 * Nor does it stand for the holder's idle wait, unless that holder is seen to rest with the lock.
 *
 * Some locks do not record their holder, and the recorder may come too late to look. But a thread
 * must run to release a lock. So where only one can have ended a wait, that was the holder. */
#include "vp-witness-private.h"

#include "vp-bisect.h"
#include "vp-loops.h"

/* A woken thread takes a moment to get even an idle core. */
#define WAKING_NS 1000000
/* A thread that is killed in a wait runs once more, for no longer than this. */
#define DYING_NS 20000000

enum {
    MOST_SPELLS_BACK = 32,
    MOST_TURNS_BACK = 256,
    LONGEST_CONVOY = 16,
    STRAY_PART = 10, /* of sightings: so few may have come just after a release */
};

const VpSpell *vp_witness_last_wait(const VpProfile *profile, guint32 thread)
{
    VpSpells spells = vp_states_spells(profile, thread, VP_ALL_TIME);
    guint64 running_ns = 0;
    for (guint32 back = 1; back <= MIN(spells.len, MOST_SPELLS_BACK) && running_ns < DYING_NS;
         back++) {
        const VpSpell *spell = &spells.at[spells.len - back];
        if (spell->state == VP_STATE_RUNNING)
            running_ns += spell->to_ns - spell->from_ns;
        /* The kernel may have to wait as it ends a thread, but not for long. */
        else if (spell->state == VP_STATE_BLOCKED &&
                 (spell->stack != VP_NONE || spell->to_ns - spell->from_ns >= DYING_NS))
            return profile->pauses.at[spell->pause].flags & VP_PAUSE_TIMED_OUT ? NULL : spell;
    }
    return NULL;
}

static guint32 count_sightings_before(const VpWitness *witness, guint64 lock, guint64 time_ns)
{
    const VpSighting *all = witness->sightings.at;
    return VP_BISECT(i, 0, witness->sightings.len,
                     all[i].lock == lock ? all[i].time_ns < time_ns : all[i].lock < lock);
}

guint64 vp_witness_held_until(const VpWitness *witness, const VpSpell *spell)
{
    guint64 lock = vp_witness_lock_key(witness, spell);
    guint32 end = count_sightings_before(witness, lock, spell->to_ns);
    if (end == count_sightings_before(witness, lock, spell->from_ns))
        return 0;
    const VpSighting *seen = &witness->sightings.at[end - 1];
    VpSpells since =
        vp_states_spells(witness->profile, seen->holder, (VpInterval){seen->time_ns, spell->to_ns});
    guint64 until_ns = seen->time_ns;
    for (; since.len-- && since.at->state != VP_STATE_RUNNING && since.at->from_ns <= until_ns;
         since.at++)
        until_ns = MIN(since.at->to_ns, spell->to_ns);
    return until_ns;
}

/* The thread's last wait for the lock that ended in that time, or NULL. */
static const VpSpell *find_own_wait(const VpWitness *witness, guint32 thread, guint64 lock,
                                    VpInterval time)
{
    VpSpells spells = vp_states_spells(witness->profile, thread, time);
    for (guint32 back = 1; back <= MIN(spells.len, MOST_SPELLS_BACK); back++) {
        const VpSpell *spell = &spells.at[spells.len - back];
        if (spell->state == VP_STATE_BLOCKED && spell->to_ns <= time.to_ns &&
            vp_witness_lock_key(witness, spell) == lock)
            return spell;
    }
    return NULL;
}

static gboolean ends_in_wait(const VpWitness *witness, const VpTurn *turn, guint64 lock)
{
    VpSpells next = vp_states_spells(witness->profile, turn->thread,
                                     (VpInterval){turn->to_ns, turn->to_ns + 1});
    return next.len && next.at->state == VP_STATE_BLOCKED &&
           vp_witness_lock_key(witness, next.at) == lock;
}

/* A thread that has just got another mutex may have held this one all the while. */
static gboolean follows_other_lock(const VpWitness *witness, const VpTurn *turn, guint64 lock)
{
    VpSpells before = vp_states_spells(witness->profile, turn->thread,
                                       (VpInterval){turn->from_ns - 1, turn->from_ns});
    return before.len && before.at->state != VP_STATE_RUNNING &&
           vp_spell_reason(witness->profile, before.at)->kind == VP_REASON_MUTEX &&
           vp_witness_lock_key(witness, before.at) != lock;
}

/* Of some threads: VP_NONE unless there is just one. */
typedef struct {
    guint32 thread;
    gboolean are_several;
} OnlyOne;

static void consider(OnlyOne *only, guint32 thread)
{
    only->are_several |= only->thread != VP_NONE && only->thread != thread;
    only->thread = only->are_several ? VP_NONE : thread;
}

/* Of the threads that ran in that time: those that have been seen with this lock, or else those of
 * its process. */
static OnlyOne find_suspects(const VpWitness *witness, const VpSpell *wait, guint64 lock,
                             VpInterval time, gboolean was_seen)
{
    const VpProfile *profile = witness->profile;
    OnlyOne only = {VP_NONE};
    for (guint32 i = 0; i < witness->cores.len && !only.are_several; i++) {
        VpTurns turns = vp_states_turns(profile, witness->cores.at[i], time);
        if (turns.len > MOST_TURNS_BACK)
            return (OnlyOne){VP_NONE, TRUE};
        for (const VpTurn *turn = turns.at; turns.len-- && !only.are_several; turn++) {
            guint32 thread = witness->latest_names[turn->thread];
            guint64 pair = vp_witness_pair_key(lock, thread);
            gboolean is_sibling =
                profile->threads.at[thread].pid == profile->threads.at[wait->thread].pid;
            gboolean may_hold = was_seen
                                    ? g_hash_table_contains(witness->holders, &pair) ||
                                          (is_sibling && follows_other_lock(witness, turn, lock))
                                    : is_sibling;
            if (may_hold && thread != witness->latest_names[wait->thread] &&
                !ends_in_wait(witness, turn, lock))
                consider(&only, thread);
        }
    }
    return only;
}

/* A known holder that ran just before the wait ended, else the only thread of the process that ran
 * in all its doubt. */
static guint32 find_releaser(const VpWitness *witness, const VpSpell *wait, guint64 lock)
{
    const VpProfile *profile = witness->profile;
    if (vp_spell_reason(profile, wait)->kind != VP_REASON_MUTEX ||
        profile->pauses.at[wait->pause].flags & VP_PAUSE_TIMED_OUT ||
        vp_witness_last_wait(profile, wait->thread) == wait)
        return VP_NONE;
    guint64 length_ns = wait->to_ns - wait->from_ns;
    VpInterval end = {wait->to_ns - MIN(WAKING_NS, length_ns), wait->to_ns};
    VpInterval doubt = {wait->to_ns - MIN(wait->doubt_ns + WAKING_NS, length_ns), wait->to_ns};
    gboolean was_seen =
        count_sightings_before(witness, lock, 0) < count_sightings_before(witness, lock + 1, 0);
    OnlyOne last = was_seen ? find_suspects(witness, wait, lock, end, TRUE) : (OnlyOne){VP_NONE};
    guint32 only = last.are_several || last.thread != VP_NONE
                       ? last.thread
                       : find_suspects(witness, wait, lock, doubt, FALSE).thread;
    guint64 pair = vp_witness_pair_key(lock, only);
    return !was_seen || g_hash_table_contains(witness->holders, &pair) ? only : VP_NONE;
}

/* Gives the holder what is left of `time` from that moment on. */
static void give(VpShares *shares, VpInterval *time, guint64 from_ns, guint32 holder)
{
    from_ns = CLAMP(from_ns, time->from_ns, time->to_ns);
    vp_shares_add(shares, from_ns, time->to_ns, holder);
    time->to_ns = from_ns;
}

/* The time around a sighting in which the holder can have had the lock. */
static VpInterval find_hold(const VpWitness *witness, VpSighting seen, VpInterval wait)
{
    guint64 pair = vp_witness_pair_key(seen.lock, seen.holder);
    const VpHabit *habit = g_hash_table_lookup(witness->holders, &pair);
    VpInterval hold = VP_ALL_TIME;
    if (!habit || habit->at_rest > habit->sightings / STRAY_PART)
        return hold;
    VpSpells spells = vp_states_spells(witness->profile, seen.holder, wait);
    guint32 now = VP_BISECT(i, 0, spells.len, spells.at[i].to_ns <= seen.time_ns);
    for (guint32 i = MIN(now + MOST_SPELLS_BACK, spells.len); i-- > now;)
        if (vp_spell_is_idle(witness->profile, &spells.at[i]))
            hold.to_ns = spells.at[i].from_ns;
    for (guint32 i = now - MIN(now, MOST_SPELLS_BACK); i < now; i++)
        if (vp_spell_is_idle(witness->profile, &spells.at[i]) ||
            (spells.at[i].state == VP_STATE_READY && spells.at[i].from_ns == hold.from_ns))
            hold.from_ns = spells.at[i].to_ns;
    return hold;
}

/* When the thread last began to run in that time, or else its end. */
static guint64 find_last_run(const VpWitness *witness, guint32 thread, VpInterval time)
{
    VpSpells spells = vp_states_spells(witness->profile, thread, time);
    for (guint32 back = 1; back <= MIN(spells.len, MOST_SPELLS_BACK); back++)
        if (spells.at[spells.len - back].state == VP_STATE_RUNNING)
            return spells.at[spells.len - back].from_ns;
    return time.to_ns;
}

static void give_hold(VpShares *shares, VpInterval *time, guint64 from_ns, guint32 holder,
                      VpInterval hold)
{
    give(shares, time, MAX(from_ns, hold.to_ns), VP_NONE);
    give(shares, time, MAX(from_ns, hold.from_ns), holder);
}

guint32 vp_witness_holders(const VpWitness *witness, const VpSpell *spell, VpInterval time,
                           VpShares *shares)
{
    const VpSighting *all = witness->sightings.at;
    guint64 lock = vp_witness_lock_key(witness, spell);
    guint32 first = count_sightings_before(witness, lock, spell->from_ns);
    guint32 end = count_sightings_before(witness, lock, spell->to_ns + 1);
    guint32 step = 1 + (end - first) / VP_MOST_SHARES;
    /* It is seen as the holder once its wait is over, or if it has locked twice. */
    gboolean is_last =
        first < end && vp_witness_last_wait(witness->profile, spell->thread) == spell;
    guint32 waiter = is_last ? VP_NONE : witness->latest_names[spell->thread];
    time.from_ns = MAX(time.from_ns, spell->from_ns);
    time.to_ns = MAX(time.from_ns, MIN(time.to_ns, spell->to_ns));
    shares->len = 0;

    const VpInterval whole = {spell->from_ns, spell->to_ns};
    const VpSpell *unexplained = spell;
    for (; end > first; end -= MIN(step, end - first)) {
        const VpSighting *seen = &all[end - 1], *before = end - first > step ? seen - step : NULL;
        if (seen->holder == waiter)
            continue;
        VpInterval since = {before ? before->time_ns : spell->from_ns, seen->time_ns};
        unexplained = find_own_wait(witness, seen->holder, lock, since);
        give_hold(shares, &time,
                  unexplained ? unexplained->to_ns
                  : before && before->holder != waiter
                      ? since.from_ns + (since.to_ns - since.from_ns) / 2
                      : since.from_ns,
                  seen->holder, find_hold(witness, *seen, whole));
    }
    for (guint i = 0; unexplained && i < LONGEST_CONVOY && time.from_ns < time.to_ns; i++) {
        guint32 holder = find_releaser(witness, unexplained, lock);
        if (holder == VP_NONE)
            break;
        VpInterval since = {spell->from_ns, unexplained->to_ns - 1};
        VpSighting release = {lock, find_last_run(witness, holder, since), holder};
        unexplained = find_own_wait(witness, holder, lock, since);
        give_hold(shares, &time, unexplained ? unexplained->to_ns : 0, holder,
                  find_hold(witness, release, whole));
    }
    give(shares, &time, 0, VP_NONE);
    return vp_shares_find_leader(shares);
}
