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

typedef struct {
    guint64 waits, time_ns;
    VpLockWait longest;
} Figures;

static Figures figures_of(const VpLockRow *row)
{
    if (!row->party)
        return (Figures){row->lock->waits, row->lock->time_ns, row->lock->longest};
    Figures figures = {0};
    for (const VpLockParty *party = row->party; party < row->party + row->party_count; party++) {
        figures.waits += party->waits;
        figures.time_ns += party->time_ns;
        if (party->longest.time_ns > figures.longest.time_ns)
            figures.longest = party->longest;
    }
    return figures;
}

char *vp_lock_rows_text(const VpLockRows *rows, const VpLockRow *row, VpLockColumn column)
{
    Figures figures = figures_of(row);
    switch (column) {
    case VP_LOCK_TIME:
        return vp_text_duration((double)figures.time_ns);
    case VP_LOCK_WAITS:
        return vp_text_count(figures.waits);
    case VP_LOCK_LONGEST:
        return vp_text_duration((double)figures.longest.time_ns);
    default:
        return row->party ? word_party(rows->locks->selection->profile, row)
                          : vp_text_printable(row->lock->name);
    }
}

double vp_lock_rows_share(const VpLockRows *rows, const VpLockRow *row)
{
    return (double)row->lock->time_ns / (double)MAX(rows->locks->locks.at[0].time_ns, 1);
}

VpMoment vp_lock_rows_longest_wait(const VpLockRows *rows, const VpLockRow *row)
{
    VpLockWait wait = figures_of(row).longest;
    return (VpMoment){rows->locks->selection->profile->threads.at[wait.waiter].tid, wait.time};
}
