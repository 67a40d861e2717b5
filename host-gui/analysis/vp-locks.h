/* The locks that threads waited for, in a selection's time range and threads. Frozen once made. */
#pragma once

#include "vp-selection.h"

typedef struct {
    guint32 waiter;
    VpInterval time;
    guint64 time_ns; /* a holder answers only for its part */
} VpLockWait;

/* A thread in a function of the program's own. Either may be VP_NONE for a holder that was not
 * seen. */
typedef struct {
    guint32 thread, function;
    guint64 waits, time_ns; /* that it waited, or that others waited for it */
    VpLockWait longest;
} VpLockParty;
typedef VP_TABLE(VpLockParty) VpLockParties;

typedef struct {
    guint32 reason; /* one of those with its process and address */
    char *name;     /* "0x4a2c8 in vic-anim" */
    guint64 waits, time_ns;
    VpLockWait longest;
    VpLockParties waiters, holders; /* by falling time */
} VpLock;

typedef struct {
    VpSelection *selection;
    VP_TABLE(VpLock) locks; /* by falling time */
} VpLocks;

VpLocks *vp_locks_new(const VpSelection *selection);
void vp_locks_free(VpLocks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpLocks, vp_locks_free)
