/* What was sampled, beside what the kernel counted. */
#pragma once

#include <glib.h>

/* The numbers are stored in .vprof files: append only. */
typedef enum {
    VP_BALANCE_EVENT = 0,  /* all that was recorded */
    VP_BALANCE_THREAD = 1, /* one thread; or those of a process that ended between two readings */
    VP_BALANCE_CORE = 2,   /* one core, with the processes that were not recorded */
    VP_BALANCE_SCOPE_COUNT
} VpBalanceScope;

/* One line of the books, over the whole recording. Costs are in the event's unit. */
typedef struct {
    VpBalanceScope scope;
    guint32 subject; /* the thread or the core */
    guint32 event;
    guint64 cpu_ns;    /* by the kernel's accounts, where the event looks */
    guint64 samples;   /* that were taken in that time */
    guint64 counted;   /* what the kernel says there was; of a core, while it was sampled */
    guint64 sampled;   /* the samples' own periods */
    guint64 left_out;  /* where the event does not look; for a core, in other processes */
    guint64 weighted;  /* added to the samples, for a gap that is spread evenly */
    guint64 unsampled; /* shown as [unsampled] */
} VpBalance;
