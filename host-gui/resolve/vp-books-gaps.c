/* Decides what each gap between the samples and the kernel's accounts is.
 *
 * A gap within sampling error is none. One that a thread has all along is spread evenly, and its
 * samples are weighted. Any other has no samples to stand for it. Take a thread that ran for 1 s in
 * each of five stretches, and whose samples add up to
 *
 *     0.80  0.81  0.79  0.20  0.80 s.
 *
 * They all get the weight 1.25. The fourth stretch then has 0.25 s, and 0.75 s is unsampled. Where
 * the recorder knows of a mishap, the gap needs no such proof, but is no larger than the mishap. */
#include "vp-books-due.h"

#include <math.h>

/* How far the samples, with that weight, are from what the accounts allow. */
static double distance(const VpDue *due, const VpSums *sums, double weight)
{
    double cost = sums->sampled * weight;
    return fmax(0, fmax(due->least - cost, cost - due->most));
}

static double own_weight(const VpDue *due, const VpSums *sums, double usual)
{
    return fmax(1, fmax(fmin(sums->sampled * usual, due->most), due->likely) / sums->sampled);
}

/* The weight of a part is that of the whole, unless its own figures rule that out. */
static double weigh(const VpBooks *books, const VpSums *sums, double usual)
{
    VpDue due = vp_books_due(books, sums);
    gboolean differs =
        distance(&due, sums, usual) > vp_books_tolerance(books, sums, due.likely, usual);
    return differs && sums->samples >= VP_LEAST_SAMPLES && sums->sampled > 0
               ? own_weight(&due, sums, usual)
               : usual;
}

/* The gap of the whole may be another thread's alone. */
static double weigh_thread(const VpBooks *books, const VpSums *sums, double usual)
{
    VpDue due = vp_books_due(books, sums);
    gboolean has_none = distance(&due, sums, 1) < distance(&due, sums, usual);
    double weight = weigh(books, sums, has_none ? 1 : usual);
    return weight > 1 && sums->samples >= VP_TELLING_SAMPLES && sums->sampled > 0
               ? own_weight(&due, sums, weight)
               : weight;
}

/* What the entry lacks; negative for an excess. */
static double gap_of(const VpBooks *books, const VpEntry *entry)
{
    const VpSums *sums = &entry->sums;
    const VpLine *line = &books->lines.at[entry->line];
    double cost = entry->weight * sums->sampled + entry->unsampled;
    if (books->measure != VP_MEASURE_CPU_TIME)
        return sums->counted - cost;
    if (!vp_books_sees_all(books))
        return line->share * line->reach * sums->cpu_ns - cost;
    double seen_ns = entry->weight * (sums->sampled + sums->left_out);
    return line->share * (line->reach * sums->cpu_ns - seen_ns) - entry->unsampled;
}

static void find_holes(VpBooks *books, const VpLine *line)
{
    g_autoptr(GArray) coverages = g_array_new(FALSE, FALSE, sizeof(double));
    VP_EACH_ENTRY_OF_LINE (entry, books, line)
        if (!entry->is_hole)
            vp_books_note_coverage(books, &entry->sums, coverages);
    double lowest = vp_books_lowest_coverage(coverages);
    VP_EACH_ENTRY_OF_LINE (entry, books, line)
        entry->is_hole |= vp_books_is_below(books, &entry->sums, lowest);
}

static VpSums sum_without_holes(const VpBooks *books, const VpLine *line)
{
    VpSums sums = {0};
    VP_EACH_ENTRY_OF_LINE (entry, books, line)
        if (!entry->is_hole)
            vp_sums_add(&sums, &entry->sums);
    return sums;
}

/* The threads' own clocks count the very time in which they could have fired, switches or not. */
static double weigh_by_count(const VpBooks *books)
{
    VpSums all = {0};
    for (guint32 stretch = 0; stretch < books->accounts->stretches.len; stretch++) {
        const VpEventCount *count = vp_books_count(books, stretch);
        if (vp_books_is_by_cores(books, stretch) || books->mishaps[stretch].to_ns ||
            books->mishaps[stretch].remainders > 0)
            continue;
        VpSums sums = vp_books_sum_stretch(books, stretch);
        sums.cpu_ns = fmin(sums.cpu_ns, (double)count->counted - (double)count->passed_over);
        sums.switches = 0;
        gboolean has_hole = FALSE;
        VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch)
            has_hole |= entry->is_hole;
        if (!has_hole)
            vp_sums_add(&all, &sums);
    }
    return weigh(books, &all, 1);
}

/* Learns from the stretches without a hole how much of a thread's CPU time is usually sampled. */
static void learn_reach(VpBooks *books, VpLine *line, const VpSums *sums)
{
    double seen_ns =
        line->weight * (vp_books_sees_all(books) ? sums->sampled + sums->left_out
                                                 : sums->sampled / fmax(line->share, 0.01));
    if (sums->samples >= VP_TELLING_SAMPLES && sums->cpu_ns > 0)
        line->reach = seen_ns / sums->cpu_ns;
}

/* A rest is too roughly known to have a weight of its own. */
static void weigh_entries(VpBooks *books)
{
    VpSums all = {0};
    for (guint32 id = 0; id < books->lines.len; id++) {
        const VpLine *line = &books->lines.at[id];
        VP_EACH_ENTRY_OF_LINE (entry, books, line) {
            const VpMishaps *mishaps = &books->mishaps[entry->stretch];
            entry->is_hole =
                mishaps->to_ns || (line->kind != VP_ACCOUNT_THREAD && mishaps->remainders > 0);
        }
        if (line->kind == VP_ACCOUNT_THREAD)
            find_holes(books, line);
        VpSums sums = sum_without_holes(books, line);
        if (id != books->ended_line)
            vp_sums_add(&all, &sums);
    }
    double usual = weigh(books, &all, vp_books_sees_all(books) ? weigh_by_count(books) : 1);
    /* What the threads have in common is no more than the least of them has. */
    for (guint32 id = 0; id < books->lines.len; id++) {
        VpSums sums = sum_without_holes(books, &books->lines.at[id]);
        if (books->lines.at[id].kind == VP_ACCOUNT_THREAD && weigh(books, &sums, usual) < usual)
            usual = fmin(usual, weigh_thread(books, &sums, usual));
    }
    for (guint32 id = 0; id < books->lines.len; id++) {
        VpLine *line = &books->lines.at[id];
        VpSums sums = sum_without_holes(books, line);
        gboolean is_thread = line->kind == VP_ACCOUNT_THREAD;
        double weight = line->weight = is_thread ? weigh_thread(books, &sums, usual) : usual;
        if (is_thread)
            learn_reach(books, line, &sums);
        VP_EACH_ENTRY_OF_LINE (entry, books, line)
            entry->weight =
                is_thread && !entry->is_hole ? weigh(books, &entry->sums, weight) : weight;
    }
}

/* The sum over a stretch is exact where each thread's time is rounded, so the sum is what is shared
 * out. A rest without ended threads is nothing but that rounding. */
static void settle_mishaps(VpBooks *books, guint32 stretch)
{
    const VpMishaps *mishaps = &books->mishaps[stretch];
    double gap = 0, claims = 0, weight = 1;
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch) {
        gap += gap_of(books, entry);
        weight = fmax(weight, entry->weight);
        if (books->lines.at[entry->line].kind != VP_ACCOUNT_REST)
            claims += fmax(0, gap_of(books, entry));
    }
    double most = weight * mishaps->records * books->sums.period;
    if (mishaps->unwatched_ns > 0)
        most = books->measure == VP_MEASURE_COUNT ? gap : most + mishaps->unwatched_ns;
    gap = books->sums.period > 0 ? fmin(gap, most) : gap;
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch)
        if (gap > 0 && claims > 0 && books->lines.at[entry->line].kind != VP_ACCOUNT_REST)
            entry->unsampled += gap * fmax(0, gap_of(books, entry)) / claims;
}

/* To the stretches that lack something; failing those, by their CPU time. */
static void share_out(VpBooks *books, const VpLine *line, double gap)
{
    double claims = 0, cpu_ns = 0;
    VP_EACH_ENTRY_OF_LINE (entry, books, line) {
        claims += fmax(0, gap_of(books, entry));
        cpu_ns += fmax(0, entry->sums.cpu_ns);
    }
    double claimed = fmin(gap, claims);
    VP_EACH_ENTRY_OF_LINE (entry, books, line)
        entry->unsampled +=
            (claims > 0 ? claimed * fmax(0, gap_of(books, entry)) / claims : 0) +
            (cpu_ns > 0 ? (gap - claimed) * fmax(0, entry->sums.cpu_ns) / cpu_ns : 0);
}

/* A thread that ends loses up to a period on each core that it ran on; and no more than its events
 * have counted, which leaves out its end in the kernel. */
static void settle_ended(VpBooks *books, VpLine *line, const double *counted_gaps)
{
    double gap = 0, periods = 0, counted_gap = 0;
    VP_EACH_ENTRY_OF_LINE (entry, books, line) {
        gap += gap_of(books, entry);
        periods += books->mishaps[entry->stretch].remainders *
                   vp_accounts_core_count(books->accounts, entry->stretch);
        counted_gap += counted_gaps[entry->stretch];
    }
    if (books->sums.period > 0 || periods <= 0)
        gap = fmin(gap, periods * books->sums.period);
    if (books->measure == VP_MEASURE_CPU_TIME)
        gap = fmin(gap, line->share * counted_gap);
    double all = vp_books_due(books, &books->sums).most;
    line->is_brief =
        books->sums.period != 1 && gap > 2 * vp_books_sampling_error(books, &books->sums, all);
    if (line->is_brief)
        share_out(books, line, gap);
}

static double take(double *room, double wanted)
{
    double taken = fmax(0, fmin(wanted, *room));
    *room -= taken;
    return taken;
}

static double cost_of(const VpEntry *entry)
{
    return entry->weight * entry->sums.sampled + entry->unsampled;
}

/* What a thread still lacks beyond doubt, in one stretch or over all of them; but no more than the
 * `room` that the exact total leaves. An event that includes the kernel lacks the switches too. */
static void settle_thread(VpBooks *books, const VpLine *line, double *room)
{
    gboolean is_exact = books->measure != VP_MEASURE_WAITS || !(books->flags & VP_EVENT_ESTIMATED);
    double cost = 0;
    VP_EACH_ENTRY_OF_LINE (entry, books, line) {
        double due = vp_books_due(books, &entry->sums).least;
        if (is_exact &&
            due - cost_of(entry) > vp_books_tolerance(books, &entry->sums, due, entry->weight))
            entry->unsampled += take(room, fmax(due - cost_of(entry), gap_of(books, entry)));
        cost += cost_of(entry);
    }
    VpDue due = vp_books_due(books, &line->sums);
    double wanted =
        books->flags & VP_EVENT_USER && books->flags & VP_EVENT_KERNEL ? due.most : due.least;
    if (wanted - cost > vp_books_tolerance(books, &line->sums, wanted, 1))
        share_out(books, line, take(room, wanted - cost));
}

static gboolean is_light(const VpBooks *books, const VpEntry *entry)
{
    return books->lines.at[entry->line].sums.samples < VP_TELLING_SAMPLES &&
           entry->line != books->ended_line && !books->mishaps[entry->stretch].to_ns &&
           !vp_books_is_by_cores(books, entry->stretch);
}

/* A live thread, too, is partway through the periods of its own clocks. That is nothing for one,
 * but may be all that a hundred light ones have done. Most of their time is in their process's
 * rest. */
static void settle_light_threads(VpBooks *books, double counted_gap)
{
    guint32 count = books->accounts->accounts.len;
    double gap = 0, claims = 0, switches = 0;
    for (VpEntry *entry = books->entries; entry < books->entries + count; entry++) {
        counted_gap -= cost_of(entry) - entry->sums.sampled;
        if (is_light(books, entry)) {
            gap += gap_of(books, entry);
            claims += fmax(0, gap_of(books, entry));
            switches += entry->sums.switches;
        }
    }
    gap = fmin(gap - vp_books_doubt(books, switches), counted_gap);
    double all = vp_books_due(books, &books->sums).most;
    if (gap <= VP_DEVIATIONS * vp_books_sampling_error(books, &books->sums, all) || claims <= 0)
        return;
    for (VpEntry *entry = books->entries; entry < books->entries + count; entry++)
        if (is_light(books, entry))
            entry->unsampled += gap * fmax(0, gap_of(books, entry)) / claims;
}

static double find_room(const VpBooks *books)
{
    double room = 0;
    for (guint32 id = 0; id < books->lines.len; id++) {
        const VpLine *line = &books->lines.at[id];
        room += books->measure == VP_MEASURE_CPU_TIME ? line->share * line->sums.cpu_ns
                                                      : line->sums.counted;
    }
    for (guint32 i = 0; i < books->accounts->accounts.len; i++)
        room -= cost_of(&books->entries[i]);
    return books->measure == VP_MEASURE_WAITS ? INFINITY : room;
}

void vp_books_find_gaps(VpBooks *books)
{
    guint32 stretches = books->accounts->stretches.len;
    if (books->measure == VP_MEASURE_COUNT)
        vp_books_share_out_counts(books);
    for (guint32 id = 0; id < books->lines.len; id++) {
        VpLine *line = &books->lines.at[id];
        line->share =
            vp_books_share(books, line->kind == VP_ACCOUNT_REST ? &books->sums : &line->sums);
        line->reach = line->weight = 1;
    }
    /* A wait's period is its length, which a weight would change. */
    gboolean is_wait = books->measure == VP_MEASURE_WAITS;
    if (!is_wait)
        weigh_entries(books);
    g_autofree double *counted_gaps = g_new0(double, stretches);
    for (guint32 stretch = 0; stretch < stretches && !is_wait; stretch++) {
        if (books->mishaps[stretch].to_ns)
            settle_mishaps(books, stretch);
        VpSums sums = vp_books_sum_stretch(books, stretch);
        counted_gaps[stretch] =
            vp_books_is_by_cores(books, stretch)
                ? sums.cpu_ns
                : (double)vp_books_count(books, stretch)->counted - sums.sampled - sums.left_out;
    }
    double room = find_room(books);
    for (guint32 id = 0; id < books->lines.len; id++) {
        VpLine *line = &books->lines.at[id];
        if (line->kind == VP_ACCOUNT_THREAD)
            settle_thread(books, line, &room);
        else if (line->kind != VP_ACCOUNT_REST && !is_wait)
            settle_ended(books, line, counted_gaps);
    }
    double counted_gap = 0;
    for (guint32 stretch = 0; stretch < stretches; stretch++)
        if (!vp_books_is_by_cores(books, stretch))
            counted_gap += counted_gaps[stretch];
    if (books->measure == VP_MEASURE_CPU_TIME)
        settle_light_threads(books, counted_gap * vp_books_share(books, &books->sums));
}
