#include "vp-lock-rows.h"

#include "vp-text.h"

VpLockRows *vp_lock_rows_new(const VpSelection *selection)
{
    VpLockRows *rows = g_new0(VpLockRows, 1);
    rows->locks = vp_locks_new(selection);
    for (guint32 id = 0; id < rows->locks->locks.len; id++) {
        const VpLock *lock = &rows->locks->locks.at[id];
        vp_table_add(rows->rows, ((VpLockRow){lock}));
        for (guint32 i = 0; i < lock->waiters.len; i++)
            vp_table_add(rows->rows, ((VpLockRow){lock, &lock->waiters.at[i]}));
        for (guint32 i = 0; i < lock->holders.len; i++)
            vp_table_add(rows->rows, ((VpLockRow){lock, &lock->holders.at[i], TRUE}));
    }
    return rows;
}

void vp_lock_rows_free(VpLockRows *rows)
{
    vp_locks_free(rows->locks);
    g_free(rows->rows.at);
    g_free(rows);
}

static char *word_party(const VpProfile *profile, const VpLockRow *row)
{
    const VpLockParty *party = row->party;
    if (party->thread == VP_NONE)
        return g_strdup("held by a thread that was not seen");
    g_autofree char *thread = vp_text_printable(profile->threads.at[party->thread].name);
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
    switch (column) {
    case VP_LOCK_TIME:
        return vp_text_duration((double)(party ? party->time_ns : lock->time_ns));
    case VP_LOCK_WAITS:
        return vp_text_count(party ? party->waits : lock->waits);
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

VpMoment vp_lock_rows_longest_wait(const VpLockRows *rows, const VpLockRow *row)
{
    const VpProfile *profile = rows->locks->selection->profile;
    return (VpMoment){profile->threads.at[row->lock->longest_waiter].tid, row->lock->longest};
}
