/* One event's samples, posted to the kernel's accounts. Costs are in the event's unit.
 *
 * The books are a table. A line is a thread, a process's rest or the ended processes; a stretch is
 * the time between two readings of the accounts; an entry is where they cross. A sample goes to its
 * thread's entry, else to its process's, else to the ended processes'. See docs/balance.md. */
#pragma once

#include "vp-accounts.h"

/* Figures that can be added up over entries. */
typedef struct {
    double cpu_ns, user_ns, system_ns, switches;
    double counted; /* by the kernel; for a clock, `cpu_ns` tells instead */
    double samples, sampled;
    double left_out;
    double period; /* the largest */
} VpSums;

/* An account, for this event. */
typedef struct {
    VpSums sums;
    guint32 stretch, line, thread;
    gboolean is_hole; /* what it lacks is not spread over it */
    double weight;    /* of its samples */
    double unsampled;
} VpEntry;

/* The accounts of one thread, of one process's rest, or of the ended processes. */
typedef struct {
    enum vp_account_kind kind;
    guint32 first, count; /* entries, in time order */
    VpSums sums;
    double weight;     /* that is usual for its entries */
    double share;      /* of its CPU time that the event looks at */
    double reach;      /* the part of its CPU time that a clock can interrupt */
    gboolean is_brief; /* its threads were too short for their own events */
} VpLine;

/* What is known to have gone wrong in a stretch. */
typedef struct {
    double records;         /* that were lost */
    double unwatched_ns;    /* summed over cores */
    double remainders;      /* periods cut short by their threads' ends */
    guint64 from_ns, to_ns; /* around the first two; both 0 if there were none */
} VpMishaps;

typedef enum {
    VP_MEASURE_CPU_TIME, /* a clock */
    VP_MEASURE_COUNT,
    VP_MEASURE_WAITS,
} VpMeasure;

typedef struct {
    const VpAccounts *accounts;
    VpProfile *profile;
    guint32 event;
    guint32 flags; /* the event's */
    VpMeasure measure;
    gboolean sees_kernel;

    VP_TABLE(VpLine) lines;
    VpEntry *entries;                            /* by line */
    guint32 *entry_of_account;                   /* by account */
    VpMishaps *mishaps;                          /* by stretch */
    guint32 *own_lines, *rest_lines, ended_line; /* by thread; VP_NONE for none */
    VpSums sums;
} VpBooks;

void vp_books_open(VpBooks *books, const VpAccounts *accounts, VpProfile *profile, guint32 event);
void vp_books_clear(VpBooks *books);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpBooks, vp_books_clear)

/* The entry that a sample of the event was posted to, or NULL. Not for waits. */
VpEntry *vp_books_find(const VpBooks *books, const VpSample *sample);

/* For vp_books_find_gaps(): sets what each entry has counted, of a VP_MEASURE_COUNT. */
void vp_books_share_out_counts(VpBooks *books);
/* Sets each entry's weight and unsampled cost. */
void vp_books_find_gaps(VpBooks *books);

VpSums vp_books_sum_stretch(const VpBooks *books, guint32 stretch);
void vp_sums_add(VpSums *sums, const VpSums *part);

static inline gboolean vp_books_has_usual_weight(const VpBooks *books, const VpEntry *entry)
{
    return entry->weight == books->lines.at[entry->line].weight;
}

/* Whether the events were on the cores then, and not on the threads. */
static inline gboolean vp_books_is_by_cores(const VpBooks *books, guint32 stretch)
{
    return (books->accounts->stretches.at[stretch].flags & VP_ACCOUNTS_BY_CORES) != 0;
}

static inline const VpEventCount *vp_books_count(const VpBooks *books, guint32 stretch)
{
    return &books->accounts->counts
                .at[(gsize)stretch * books->accounts->event_count + books->event];
}

static inline guint32 vp_accounts_end(const VpAccounts *accounts, guint32 stretch)
{
    return stretch + 1 < accounts->stretches.len ? accounts->stretches.at[stretch + 1].first_account
                                                 : accounts->accounts.len;
}

static inline guint32 vp_accounts_core_count(const VpAccounts *accounts, guint32 stretch)
{
    guint32 end = stretch + 1 < accounts->stretches.len
                      ? accounts->stretches.at[stretch + 1].first_core
                      : accounts->cores.len;
    return end - accounts->stretches.at[stretch].first_core;
}

#define VP_EACH_ENTRY_OF_LINE(entry, books, line)                                                  \
    for (VpEntry * (entry) = (books)->entries + (line)->first;                                     \
         (entry) < (books)->entries + (line)->first + (line)->count; (entry)++)

#define VP_EACH_ENTRY_OF_STRETCH(entry, books, stretch)                                            \
    for (guint32 account_ = (books)->accounts->stretches.at[stretch].first_account;                \
         account_ < vp_accounts_end((books)->accounts, stretch); account_++)                       \
        for (VpEntry * (entry) = &(books)->entries[(books)->entry_of_account[account_]]; entry;    \
             (entry) = NULL)
