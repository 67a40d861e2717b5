/* What is due is a range, as a clock cannot interrupt all of a thread's CPU time. One that looks
 * everywhere owes 0.9 to 1 s for a thread that ran for 1 s and was switched 400 times. With `:u`
 * the range narrows to the share of user code, which the samples or the kernel's ticks tell. */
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
/* A stretch that has less than this of the best coverage is a hole, whatever the others. */
#define LEAST_COVERAGE 0.25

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
    if (seen <= VP_LEAST_SAMPLES * books->sums.period && sums->cpu_ns < LEAST_TICKS * TICK_NS) {
        sums = &books->sums;
        seen = sums->sampled + sums->left_out;
    }
    if (vp_books_sees_all(books) && seen > VP_LEAST_SAMPLES * books->sums.period)
        return sums->sampled / seen;
    return share_by_ticks(books, sums);
}

double vp_books_doubt(const VpBooks *books, double switches)
{
    return vp_books_sees_all(books) ? 0 : switches * TICK_NS;
}

/* With `:u`, what the samples miss may lie in the kernel alone, so a gap in user code needs the
 * word of the kernel's ticks. Those can keep step with a loop, and then miss all of a short run. */
VpDue vp_books_due(const VpBooks *books, const VpSums *sums)
{
    if (books->measure != VP_MEASURE_CPU_TIME)
        return (VpDue){sums->counted, sums->counted, sums->counted};
    double reached_ns = sums->cpu_ns - sums->switches * MOST_NS_A_SWITCH;
    if (looks_everywhere(books))
        return (VpDue){reached_ns, reached_ns, sums->cpu_ns};

    double share = share_by_ticks(books, sums), by_ticks = sums->cpu_ns * share;
    double error = 2 * sqrt(TICK_NS * fabs(sums->cpu_ns) * share * (1 - share));
    if (!vp_books_sees_all(books)) {
        error += vp_books_doubt(books, sums->switches);
        return (VpDue){by_ticks - error, by_ticks - sums->switches * MOST_NS_A_SWITCH,
                       fmin(by_ticks + error, sums->cpu_ns)};
    }
    share = vp_books_share(books, sums);
    return (VpDue){fmin(share * reached_ns, by_ticks - error),
                   fmin(share * reached_ns, by_ticks + error), share * sums->cpu_ns};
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

void vp_books_note_coverage(const VpBooks *books, const VpSums *sums, GArray *coverages)
{
    double due = vp_books_due(books, sums).least;
    if (due <= 2 * vp_books_tolerance(books, sums, due, 1))
        return;
    double coverage = fmin(1, sums->sampled / due);
    g_array_append_val(coverages, coverage);
}

static int compare_doubles(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts them. */
static double median(GArray *values)
{
    g_array_sort(values, compare_doubles);
    return (g_array_index(values, double, (values->len - 1) / 2) +
            g_array_index(values, double, values->len / 2)) /
           2;
}

double vp_books_lowest_coverage(GArray *coverages)
{
    if (!coverages->len)
        return 0;
    double usual = median(coverages), best = g_array_index(coverages, double, coverages->len - 1);
    for (guint i = 0; i < coverages->len; i++)
        g_array_index(coverages, double, i) = fabs(g_array_index(coverages, double, i) - usual);
    return fmax(usual - VP_DEVIATIONS * median(coverages), LEAST_COVERAGE * best);
}

gboolean vp_books_is_below(const VpBooks *books, const VpSums *sums, double coverage)
{
    double due = coverage * vp_books_due(books, sums).least;
    return due - sums->sampled > vp_books_tolerance(books, sums, due, 1);
}

double vp_books_cpu_time(const VpBooks *books, const VpSums *sums, double cost)
{
    if (books->measure != VP_MEASURE_CPU_TIME || looks_everywhere(books))
        return vp_books_share(books, sums) * sums->cpu_ns;
    VpDue due = vp_books_due(books, sums);
    return fmax(fmin(cost, due.most), due.least);
}
