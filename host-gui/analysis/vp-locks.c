#include "vp-locks.h"

#include "vp-id-index.h"
#include "vp-witness-private.h"

/* Where a party is in its lock's table. */
typedef struct {
    guint32 lock, thread, function;
    gboolean is_holder;
    guint32 index;
} Seat;

typedef struct {
    VpLocks *locks;
    VpWitness *witness;
    guint32 *ids; /* by a lock's first reason: its place in the table, plus one */
    VP_TABLE(Seat) seats;
    VpIdIndex index;
    VpShares shares;
} Tally;

static gboolean is_same_seat(gconstpointer table, guint32 id, gconstpointer wanted)
{
    return memcmp((const Seat *)table + id, wanted, offsetof(Seat, index)) == 0;
}

static VpLockParty *find_party(Tally *tally, Seat seat)
{
    VpLock *lock = &tally->locks->locks.at[seat.lock];
    VpLockParties *parties = seat.is_holder ? &lock->holders : &lock->waiters;
    guint32 hash = vp_id_hash((guint64)seat.lock << 32 | seat.thread, seat.function);
    guint32 id = vp_id_index_intern(&tally->index, hash, is_same_seat, tally->seats.at, &seat,
                                    tally->seats.len);
    if (id == tally->seats.len) {
        seat.index = vp_table_add(*parties, ((VpLockParty){seat.thread, seat.function}));
        vp_table_add(tally->seats, seat);
    }
    return &parties->at[tally->seats.at[id].index];
}

static guint32 find_lock(Tally *tally, const VpSpell *spell)
{
    const VpProfile *profile = tally->witness->profile;
    guint32 reason = profile->pauses.at[spell->pause].reason;
    guint32 *id = &tally->ids[tally->witness->locks[reason]];
    if (!*id) {
        const VpThread *thread =
            &profile->threads.at[vp_witness_thread(tally->witness, spell->thread)];
        guint64 runtime_addr = profile->reasons.at[reason].runtime_addr;
        char *name = runtime_addr ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x in %s", runtime_addr,
                                                    thread->process_name)
                                  : g_strdup_printf("unknown locks in %s", thread->process_name);
        *id = 1 + vp_table_add(tally->locks->locks, ((VpLock){reason, name}));
    }
    return *id - 1;
}

static void keep_longer(VpLockWait *longest, VpLockWait wait)
{
    if (wait.time_ns > longest->time_ns)
        *longest = wait;
}

static void add_wait(Tally *tally, const VpSpell *spell, VpInterval time)
{
    const VpWitness *witness = tally->witness;
    guint32 id = find_lock(tally, spell), waiter = vp_witness_thread(witness, spell->thread);
    g_assert(tally->locks->locks.at);
    VpLock *lock = &tally->locks->locks.at[id];
    VpLockWait wait = {waiter, time, time.to_ns - time.from_ns};
    lock->waits++;
    lock->time_ns += wait.time_ns;
    keep_longer(&lock->longest, wait);
    VpLockParty *party =
        find_party(tally, (Seat){id, waiter, vp_witness_function(witness, spell->stack)});
    party->waits++;
    party->time_ns += wait.time_ns;
    keep_longer(&party->longest, wait);
    vp_witness_holders(witness, spell, time, &tally->shares);
    for (guint32 i = 0; i < tally->shares.len; i++) {
        const VpShare *share = &tally->shares.at[i];
        guint32 function = share->thread == VP_NONE
                               ? VP_NONE
                               : vp_witness_doing(witness, share->thread, share->time).function;
        party = find_party(tally, (Seat){id, share->thread, function, TRUE});
        party->waits += !i || share[-1].thread != share->thread || !party->waits;
        wait.time_ns = share->time.to_ns - share->time.from_ns;
        party->time_ns += wait.time_ns;
        keep_longer(&party->longest, wait);
    }
}

static int compare_parties(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpLockParty *)b)->time_ns, ((const VpLockParty *)a)->time_ns);
}

static int compare_locks(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpLock *)b)->time_ns, ((const VpLock *)a)->time_ns);
}

#define SORT(table, compare)                                                                       \
    g_qsort_with_data((table).at, (int)(table).len, sizeof *(table).at, compare, NULL)

VpLocks *vp_locks_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    VpLocks *locks = g_new0(VpLocks, 1);
    locks->selection = vp_selection_ref(selection);
    g_autoptr(VpWitness) witness = vp_witness_new(selection);
    g_autofree guint32 *ids = g_new0(guint32, profile->reasons.len);
    Tally tally = {locks, witness, ids};
    VpInterval range = {selection->start_ns, selection->start_ns + selection->duration_ns};
    for (guint32 i = 0; i < profile->spells.len; i++) {
        const VpSpell *spell = &profile->spells.at[i];
        VpInterval time = {MAX(spell->from_ns, range.from_ns), MIN(spell->to_ns, range.to_ns)};
        if (spell->state == VP_STATE_BLOCKED && time.from_ns < time.to_ns &&
            vp_spell_reason(profile, spell)->kind == VP_REASON_MUTEX &&
            vp_filter_admits_thread(selection->filter, &profile->threads.at[spell->thread]))
            add_wait(&tally, spell, time);
    }
    for (guint32 i = 0; i < locks->locks.len; i++) {
        SORT(locks->locks.at[i].waiters, compare_parties);
        SORT(locks->locks.at[i].holders, compare_parties);
    }
    SORT(locks->locks, compare_locks);
    vp_id_index_clear(&tally.index);
    g_free(tally.seats.at);
    g_free(tally.shares.at);
    return locks;
}

void vp_locks_free(VpLocks *locks)
{
    for (guint32 i = 0; i < locks->locks.len; i++) {
        g_free(locks->locks.at[i].name);
        g_free(locks->locks.at[i].waiters.at);
        g_free(locks->locks.at[i].holders.at);
    }
    g_free(locks->locks.at);
    vp_selection_unref(locks->selection);
    g_free(locks);
}
