/* What samples should add up to, by the kernel's accounts, and how far they may stray from it. */
#pragma once

#include "vp-books.h"

enum {
    /* Fewer samples stand for nothing but themselves. */
    VP_LEAST_SAMPLES = 16,
    /* Standard deviations that make a gap certain. */
    VP_DEVIATIONS = 4,
};

/* The accounts allow any cost in this range. */
typedef struct {
    double least, most;
} VpDue;

VpDue vp_books_due(const VpBooks *books, const VpSums *sums);

/* The part of the CPU time that is spent where the event looks: in user code, the kernel or both.
 */
double vp_books_share(const VpBooks *books, const VpSums *sums);
/* Whether samples tell that share, because the clock fired everywhere. */
gboolean vp_books_sees_all(const VpBooks *books);

/* The standard deviation of samples that should add up to `cost`. */
double vp_books_sampling_error(const VpBooks *books, const VpSums *sums, double cost);
/* The largest gap that is none, where the samples have `weight`. */
double vp_books_tolerance(const VpBooks *books, const VpSums *sums, double cost, double weight);
