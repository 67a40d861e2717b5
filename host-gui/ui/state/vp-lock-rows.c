#include "vp-lock-rows.h"

#include "vp-text.h"

static void add_parties(VpLockRows *rows, const VpLock *lock, gboolean are_holders)
{
    const VpLockParties *parties = are_holders ? &lock->holders : &lock->waiters;
    for (guint32 i = 0, count = 0; i < parties->len; i += count) {
        count = i && parties->at[i].time_ns < lock->time_ns / 100 ? parties->len - i : 1;
        vp_table_add(rows->rows, ((VpLockRow){lock, &parties->at[i], count, are_holders}));
    }
}

VpLockRows *vp_lock_rows_new(const VpSelection *selection)
{
    VpLockRows *rows = g_new0(VpLockRows, 1);
    rows->locks = vp_locks_new(selection);
    rows->witness = vp_witness_new(selection);
    for (guint32 id = 0; id < rows->locks->locks.len; id++) {
        const VpLock *lock = &rows->locks->locks.at[id];
        vp_table_add(rows->rows, ((VpLockRow){lock}));
        add_parties(rows, lock, FALSE);
        add_parties(rows, lock, TRUE);
    }
    return rows;
}

void vp_lock_rows_free(VpLockRows *rows)
{
    vp_witness_free(rows->witness);
    vp_locks_free(rows->locks);
    g_free(rows->rows.at);
    g_free(rows);
}

/* With its tid if another thread has that name. */
static char *word_thread(const VpProfile *profile, guint32 id)
{
    const VpThread *thread = &profile->threads.at[id];
    g_autofree char *name = vp_text_printable(thread->name);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        const VpThread *other = &profile->threads.at[i];
        if (other->pid == thread->pid && other->tid != thread->tid &&
            g_str_equal(other->name, thread->name))
            return g_strdup_printf("%s (%d)", name, thread->tid);
    }
    return g_steal_pointer(&name);
}

static char *word_party(const VpProfile *profile, const VpLockRow *row)
{
    const VpLockParty *party = row->party;
    if (row->party_count > 1)
        return g_strdup_printf("%u more %s, each for under 1%% of the time", row->party_count,
                               row->is_holder ? "holders" : "waiters");
    if (party->thread == VP_NONE)
        return g_strdup("held by a thread that was not seen");
    g_autofree char *thread = word_thread(profile, party->thread);
    g_autofree char *function =
        party->function == VP_NONE
            ? NULL
            : vp_text_short_name(profile->functions.at[party->function].name);
    return g_strconcat(thread, row->is_holder ? " held it" : " waited", function ? " in " : NULL,
                       function, NULL);
}

char *vp_lock_rows_text(const VpLockRows *rows, const VpLockRow *row, VpLockColumn column)
{
    const VpLock *lock = row->lock;
    const VpLockParty *party = row->party;
    guint64 time_ns = party ? 0 : lock->time_ns, waits = party ? 0 : lock->waits;
    for (guint32 i = 0; party && i < row->party_count; i++) {
        time_ns += party[i].time_ns;
        waits += party[i].waits;
    }
    switch (column) {
    case VP_LOCK_TIME:
        return vp_text_duration((double)time_ns);
    case VP_LOCK_WAITS:
        return vp_text_count(waits);
    case VP_LOCK_LONGEST:
        return party ? g_strdup("")
                     : vp_text_duration((double)(lock->longest.to_ns - lock->longest.from_ns));
    default:
        return party ? word_party(rows->locks->selection->profile, row)
                     : vp_text_printable(lock->name);
    }
}

double vp_lock_rows_share(const VpLockRows *rows, const VpLockRow *row)
{
    return (double)row->lock->time_ns / (double)MAX(rows->locks->locks.at[0].time_ns, 1);
}

static gboolean is_wait_for(const VpProfile *profile, const VpSpell *spell, const VpLock *lock)
{
    if (spell->state != VP_STATE_BLOCKED)
        return FALSE;
    const VpReason *reason = vp_spell_reason(profile, spell);
    const VpReason *wanted = &profile->reasons.at[lock->reason];
    return reason->kind == VP_REASON_MUTEX && reason->pid == wanted->pid &&
           reason->runtime_addr == wanted->runtime_addr;
}

/* How much of that part of a wait counts to the row. */
static guint64 time_in_row(const VpWitness *witness, const VpLockRow *row, const VpSpell *spell,
                           VpInterval time)
{
    const VpLockParty *party = row->party;
    if (!row->is_holder)
        return vp_witness_thread(witness, spell->thread) == party->thread &&
                       vp_witness_function(witness, spell->stack) == party->function
                   ? time.to_ns - time.from_ns
                   : 0;
    VpShares shares = {0};
    guint64 time_ns = 0;
    vp_witness_holders(witness, spell, time, &shares);
    for (guint32 i = 0; i < shares.len; i++) {
        const VpShare *share = &shares.at[i];
        if (share->thread == party->thread &&
            (share->thread == VP_NONE ||
             vp_witness_doing(witness, share->thread, share->time).function == party->function))
            time_ns += share->time.to_ns - share->time.from_ns;
    }
    g_free(shares.at);
    return time_ns;
}

VpMoment vp_lock_rows_longest_wait(const VpLockRows *rows, const VpLockRow *row)
{
    const VpSelection *selection = rows->locks->selection;
    const VpProfile *profile = selection->profile;
    VpMoment longest = {profile->threads.at[row->lock->longest_waiter].tid, row->lock->longest};
    guint64 longest_ns = 0;
    for (guint32 i = 0; row->party && i < profile->spells.len; i++) {
        const VpSpell *spell = &profile->spells.at[i];
        const VpThread *thread = &profile->threads.at[spell->thread];
        VpInterval time = {MAX(spell->from_ns, selection->start_ns),
                           MIN(spell->to_ns, selection->start_ns + selection->duration_ns)};
        if (time.to_ns <= time.from_ns + longest_ns || !is_wait_for(profile, spell, row->lock) ||
            !vp_filter_admits_thread(selection->filter, thread))
            continue;
        guint64 time_ns = time_in_row(rows->witness, row, spell, time);
        if (time_ns > longest_ns) {
            longest = (VpMoment){thread->tid, time};
            longest_ns = time_ns;
        }
    }
    return longest;
}
