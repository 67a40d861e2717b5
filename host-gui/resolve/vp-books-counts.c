/* An event's count says nothing of threads. This shares it out among their entries.
 *
 * Of a count of 1000, two threads have sampled 600 and 300. In an ordinary stretch the gap goes
 * with the samples, which makes 667 and 333. After a mishap it goes to whoever has less than their
 * CPU time usually yields: if that is 600 and 400, all to the second. */
#include "vp-books-due.h"

#include <math.h>

/* By how much the targets' samples fall short of the event's count. A count on the cores is of all
 * processes, so the targets have their share of its gap. */
static double gap_in_count(const VpBooks *books, guint32 stretch, const VpSums *sums)
{
    const VpAccounts *accounts = books->accounts;
    const VpEventCount *count = vp_books_count(books, stretch);
    double turns = count->running_ns ? (double)count->enabled_ns / (double)count->running_ns : 1;
    double seen = sums->sampled + (double)count->passed_over;
    double gap = (double)count->counted * MAX(turns, 1) - seen;
    if (!vp_books_is_by_cores(books, stretch))
        return gap;
    if (!books->mishaps[stretch].to_ns && seen > 0)
        return gap * sums->sampled / seen;
    const VpCoreAccount *cores = accounts->cores.at;
    double busy_ns = 0;
    for (guint32 core = 0; core < vp_accounts_core_count(accounts, stretch); core++)
        busy_ns += (double)cores[accounts->stretches.at[stretch].first_core + core].busy_ns;
    return busy_ns > 0 ? gap * CLAMP(sums->cpu_ns / busy_ns, 0, 1) : 0;
}

/* A stretch that lacks far more than the others has had a mishap that nobody reported. */
static void find_silent_mishaps(VpBooks *books)
{
    guint32 count = books->accounts->stretches.len;
    g_autofree VpSums *stretches = g_new(VpSums, count);
    g_autoptr(GArray) coverages = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint32 id = 0; id < count; id++) {
        VpSums *sums = &stretches[id];
        *sums = vp_books_sum_stretch(books, id);
        gboolean is_explained = books->mishaps[id].to_ns || books->mishaps[id].remainders > 0;
        sums->counted = is_explained ? 0 : sums->sampled + gap_in_count(books, id, sums);
        vp_books_note_coverage(books, sums, coverages);
    }
    double lowest = vp_books_lowest_coverage(coverages);
    for (guint32 id = 0; id < count; id++) {
        const VpStretch *stretch = &books->accounts->stretches.at[id];
        if (vp_books_is_below(books, &stretches[id], lowest))
            books->mishaps[id] = (VpMishaps){INFINITY, 0, 0, stretch->from_ns, stretch->to_ns};
    }
}

/* By line, and last for all: the cost that is usually sampled in a nanosecond of CPU time. */
static double *find_yields(const VpBooks *books)
{
    guint32 count = books->lines.len;
    g_autofree VpSums *sums = g_new0(VpSums, count + 1);
    for (guint32 i = 0; i < books->accounts->accounts.len; i++) {
        const VpEntry *entry = &books->entries[i];
        if (books->mishaps[entry->stretch].to_ns ||
            books->lines.at[entry->line].kind != VP_ACCOUNT_THREAD)
            continue;
        vp_sums_add(&sums[entry->line], &entry->sums);
        vp_sums_add(&sums[count], &entry->sums);
    }
    double *yields = g_new(double, count + 1);
    for (guint32 id = 0; id <= count; id++) {
        const VpSums *known = sums[id].samples >= VP_TELLING_SAMPLES    ? &sums[id]
                              : sums[count].samples >= VP_LEAST_SAMPLES ? &sums[count]
                                                                        : &books->sums;
        yields[id] = fmax(known->sampled, 1) / fmax(known->cpu_ns, 1);
    }
    return yields;
}

/* An even gap goes with the samples. One with a cause goes to those who have too few of them. */
static double claim_of(const VpBooks *books, const VpEntry *entry, const double *yields, double gap)
{
    if (gap <= 0 || !books->mishaps[entry->stretch].to_ns)
        return entry->sums.sampled;
    if (books->lines.at[entry->line].kind == VP_ACCOUNT_REST)
        return 0;
    return fmax(0, yields[entry->line] * entry->sums.cpu_ns - entry->sums.sampled);
}

static double ended_ns(const VpBooks *books, const VpEntry *entry)
{
    return books->lines.at[entry->line].kind > VP_ACCOUNT_REST ? fmax(0, entry->sums.cpu_ns) : 0;
}

/* How much of a gap the threads that have ended may have taken along. */
static double remainders_in(const VpBooks *books, guint32 stretch, double gap)
{
    const VpMishaps *mishaps = &books->mishaps[stretch];
    double periods = mishaps->remainders * vp_accounts_core_count(books->accounts, stretch);
    if (mishaps->to_ns || periods <= 0 || gap <= 0)
        return 0;
    return books->sums.period > 0 ? fmin(gap, periods * books->sums.period) : gap;
}

static void share_out(VpBooks *books, guint32 stretch, const double *yields)
{
    VpSums sums = vp_books_sum_stretch(books, stretch);
    double gap = gap_in_count(books, stretch, &sums), usual = 0, claims = 0;
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch)
        usual += yields[entry->line] * entry->sums.cpu_ns;
    /* Without an event, nothing was counted either. */
    double unwatched_ns = books->mishaps[stretch].unwatched_ns;
    if (unwatched_ns > 0)
        gap = fmax(gap, fmin(usual - sums.sampled, yields[books->lines.len] * unwatched_ns));

    double all_ended_ns = 0;
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch) {
        claims += claim_of(books, entry, yields, gap);
        all_ended_ns += ended_ns(books, entry);
    }
    double remainders = all_ended_ns > 0 ? remainders_in(books, stretch, gap) : 0;
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch) {
        double part = claims > 0        ? claim_of(books, entry, yields, gap) / claims
                      : sums.cpu_ns > 0 ? entry->sums.cpu_ns / sums.cpu_ns
                                        : entry->line == books->ended_line;
        double counted = entry->sums.sampled + (gap - remainders) * part;
        if (remainders > 0)
            counted += remainders * ended_ns(books, entry) / all_ended_ns;
        entry->sums.counted = counted;
        books->lines.at[entry->line].sums.counted += counted;
        books->sums.counted += counted;
    }
}

void vp_books_share_out_counts(VpBooks *books)
{
    find_silent_mishaps(books);
    g_autofree double *yields = find_yields(books);
    for (guint32 stretch = 0; stretch < books->accounts->stretches.len; stretch++)
        share_out(books, stretch, yields);
}
