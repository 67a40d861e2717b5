/* What samples should add up to, by the kernel's accounts, and how far they may stray from it. */
#pragma once

#include "vp-books.h"

enum {
    /* Fewer samples stand for nothing but themselves. */
    VP_LEAST_SAMPLES = 16,
    /* This many tell what a thread is usually like. */
    VP_TELLING_SAMPLES = 200,
    /* Standard deviations that make a gap certain. */
    VP_DEVIATIONS = 4,
};

/* The accounts allow any cost in this range. Where the samples fall short of it, they are raised to
 * `likely`. */
typedef struct {
    double least, likely, most;
} VpDue;

VpDue vp_books_due(const VpBooks *books, const VpSums *sums);

/* By how much the split of CPU time may be wrong for threads that were switched so often. */
double vp_books_doubt(const VpBooks *books, double switches);

/* The part of the CPU time that is spent where the event looks: in user code, the kernel or both.
 */
double vp_books_share(const VpBooks *books, const VpSums *sums);
/* Whether samples tell that share, because the clock fired everywhere. */
gboolean vp_books_sees_all(const VpBooks *books);

/* The standard deviation of samples that should add up to `cost`. */
double vp_books_sampling_error(const VpBooks *books, const VpSums *sums, double cost);
/* The largest gap that is none, where the samples have `weight`. */
double vp_books_tolerance(const VpBooks *books, const VpSums *sums, double cost, double weight);

/* These find the stretches that lack far more than the others. A coverage is the samples' part of
 * what is due. The first adds it to an array of doubles, where it can be told; the second gives the
 * lowest that is usual, and spoils the array. */
void vp_books_note_coverage(const VpBooks *books, const VpSums *sums, GArray *coverages);
double vp_books_lowest_coverage(GArray *coverages);
gboolean vp_books_is_below(const VpBooks *books, const VpSums *sums, double coverage);

/* The CPU time that is spent where the event looks, given the `cost` that is shown for it. Where
 * the accounts leave room, that has the last word. */
double vp_books_cpu_time(const VpBooks *books, const VpSums *sums, double cost);
