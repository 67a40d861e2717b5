#include "vp-books-due.h"

#include <math.h>

/* A thread's CPU time comes in steps of 10 ms for user code and for the kernel, and may be a tick
 * behind. */
#define TICK_NS 10e6
#define ROUNDING_NS (3 * TICK_NS)
/* Fewer tell no share. */
#define LEAST_TICKS 5
/* The kernel books a thread's wake-up and its switch to the thread, but no clock can interrupt
 * those, or the thread's own is not running yet. It is a third of a light loop's CPU time. */
#define MOST_NS_A_SWITCH 250e3
/* Interrupts, too, are booked a little differently by the kernel and by its events. */
#define BOOKING_ERROR 0.01

static gboolean looks_everywhere(const VpBooks *books)
{
    return books->flags & VP_EVENT_USER && books->flags & VP_EVENT_KERNEL;
}

gboolean vp_books_sees_all(const VpBooks *books)
{
    return books->measure == VP_MEASURE_CPU_TIME && (books->sees_kernel || looks_everywhere(books));
}

static double share_by_ticks(const VpBooks *books, const VpSums *sums)
{
    if (sums->user_ns + sums->system_ns < LEAST_TICKS * TICK_NS)
        sums = &books->sums;
    double all_ns = sums->user_ns + sums->system_ns;
    double user = all_ns > 0 ? CLAMP(sums->user_ns / all_ns, 0, 1) : 1;
    return books->flags & VP_EVENT_USER ? user : 1 - user;
}

double vp_books_share(const VpBooks *books, const VpSums *sums)
{
    double seen = sums->sampled + sums->left_out;
    if (looks_everywhere(books))
        return 1;
    if (vp_books_sees_all(books) && seen > VP_LEAST_SAMPLES * books->sums.period)
        return sums->sampled / seen;
    return share_by_ticks(books, sums);
}

/* With `:u`, what the samples miss may lie in the kernel alone, so a gap in user code needs the
 * word of the kernel's ticks. Those can keep step with a loop, and then miss all of a short run. */
VpDue vp_books_due(const VpBooks *books, const VpSums *sums)
{
    if (books->measure != VP_MEASURE_CPU_TIME)
        return (VpDue){sums->counted, sums->counted};
    double reached_ns = sums->cpu_ns - sums->switches * MOST_NS_A_SWITCH;
    if (looks_everywhere(books))
        return (VpDue){reached_ns, sums->cpu_ns};

    double share = share_by_ticks(books, sums), by_ticks = sums->cpu_ns * share;
    double error = 2 * sqrt(TICK_NS * fabs(sums->cpu_ns) * share * (1 - share));
    if (!vp_books_sees_all(books))
        return (VpDue){by_ticks - error - sums->switches * TICK_NS, sums->cpu_ns};
    share = vp_books_share(books, sums);
    return (VpDue){fmin(share * reached_ns, by_ticks - error), share * sums->cpu_ns};
}

double vp_books_sampling_error(const VpBooks *books, const VpSums *sums, double cost)
{
    double period = sums->period > 0 ? sums->period : books->sums.period;
    if (books->measure == VP_MEASURE_WAITS) /* the period is then how many a wait stands for */
        period = books->flags & VP_EVENT_ESTIMATED ? books->sums.period * TICK_NS : 0;
    return sqrt(period * fabs(cost));
}

double vp_books_tolerance(const VpBooks *books, const VpSums *sums, double cost, double weight)
{
    return VP_DEVIATIONS * vp_books_sampling_error(books, sums, cost * weight) +
           BOOKING_ERROR * fabs(cost) + (books->measure == VP_MEASURE_COUNT ? 0 : ROUNDING_NS);
}
