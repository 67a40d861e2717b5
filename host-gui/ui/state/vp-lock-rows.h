/* The locks as a table's rows: each lock, then its waiters, then its holders. Frozen once made. */
#pragma once

#include "vp-locks.h"
#include "vp-moment.h"

typedef enum {
    VP_LOCK_TIME,
    VP_LOCK_WAITS,
    VP_LOCK_LONGEST,
    VP_LOCK_NAME,
    VP_LOCK_COLUMN_COUNT
} VpLockColumn;

typedef struct {
    const VpLock *lock;
    const VpLockParty *party; /* NULL in the lock's own row */
    guint32 party_count;      /* from that one on: the slight ones share a row */
    gboolean is_holder;
} VpLockRow;

typedef struct {
    VpLocks *locks;
    VP_TABLE(VpLockRow) rows;
} VpLockRows;

VpLockRows *vp_lock_rows_new(const VpSelection *selection);
void vp_lock_rows_free(VpLockRows *rows);

char *vp_lock_rows_text(const VpLockRows *rows, const VpLockRow *row, VpLockColumn column);
/* Its lock's time, as a part of the worst one's. */
double vp_lock_rows_share(const VpLockRows *rows, const VpLockRow *row);
/* Of the lock; in a thread's row, of those that the thread waited, or made others wait. */
VpMoment vp_lock_rows_longest_wait(const VpLockRows *rows, const VpLockRow *row);
