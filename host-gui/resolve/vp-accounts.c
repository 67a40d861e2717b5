/* Puts into the profile what the books have found: weights, unsampled cost, and the balances. */
#include "vp-books-due.h"
#include "vp-limits.h"

#include <math.h>

/* Unsampled cost is cut into slices, so that a range of time gets its part of it. */
#define SLICE_NS 10e6
#define MOST_SLICES 1e6
#define MOST_SLICES_IF_THINNED 3e4
/* A sum of periods must fit in 64 bits, for all events together. */
#define MOST_COST 1e17

enum {
    /* Threads that are alike meet their own events at the same few points. With no more samples
     * than this, those say nothing of what lies between. */
    BRIEF_THREAD_SAMPLES = 3,
};

void vp_accounts_clear(VpAccounts *accounts)
{
    g_free(accounts->stretches.at);
    g_free(accounts->counts.at);
    g_free(accounts->cores.at);
    g_free(accounts->accounts.at);
    g_free(accounts->left_out.at);
}

static guint64 whole_number(double value)
{
    return value > 0 ? (guint64)llround(fmin(value, MOST_COST)) : 0;
}

/* Under which thread an entry is shown. */
static guint32 thread_of(const VpBooks *books, const VpEntry *entry)
{
    if (books->lines.at[entry->line].kind == VP_ACCOUNT_THREAD)
        return entry->thread;
    VpThread thread = {-1, -1, "[ended processes]", "[ended processes]"};
    if (entry->thread != VP_NONE) {
        thread = books->profile->threads.at[entry->thread];
        thread.tid = -1;
        thread.name = books->lines.at[entry->line].kind == VP_ACCOUNT_REST ? "[light threads]"
                                                                           : "[ended threads]";
    }
    return vp_profile_add_thread(books->profile, &thread);
}

static void add_unsampled(VpBooks *books, const VpEntry *entry, double most_slices)
{
    const VpStretch *stretch = &books->accounts->stretches.at[entry->stretch];
    const VpMishaps *mishaps = &books->mishaps[entry->stretch];
    /* Within the mishap, if there was one and a thread could have run or waited that long in it. */
    gboolean in_mishap =
        mishaps->to_ns && !books->lines.at[entry->line].is_brief &&
        (books->measure == VP_MEASURE_COUNT || entry->line == books->ended_line ||
         entry->unsampled <= (double)(mishaps->to_ns - mishaps->from_ns) + 3 * SLICE_NS);
    guint64 from_ns = in_mishap ? mishaps->from_ns : stretch->from_ns;
    double span_ns = (double)((in_mishap ? mishaps->to_ns : stretch->to_ns) - from_ns);
    double slices = fmin(ceil(span_ns / SLICE_NS), entry->unsampled / fmax(books->sums.period, 1));
    slices = fmax(1, floor(fmin(slices, most_slices)));

    VpSample sample = {.thread = thread_of(books, entry),
                       .stack = VP_NONE,
                       .event = books->event,
                       .cpu = VP_CPU_UNKNOWN,
                       .end = VP_WALK_UNSAMPLED};
    /* A wait lies after its time, and a sample around it. */
    double middle = books->measure == VP_MEASURE_WAITS ? 0 : 0.5;
    for (guint32 i = 0; i < (guint32)slices && books->profile->samples.len < VP_MAX_SAMPLES; i++) {
        sample.time_ns = from_ns + whole_number(span_ns * (i + middle) / slices);
        sample.period = whole_number(entry->unsampled * (i + 1) / slices) -
                        whole_number(entry->unsampled * i / slices);
        if (sample.period)
            vp_profile_add_sample(books->profile, &sample);
    }
}

static void add_all_unsampled(VpBooks *books)
{
    guint32 count = books->accounts->accounts.len, with_gap = 0;
    double most = books->accounts->earlier.stand_ins ? MOST_SLICES_IF_THINNED : MOST_SLICES;
    for (guint32 i = 0; i < count; i++)
        with_gap += books->entries[i].unsampled >= 1;
    for (guint32 i = 0; i < count; i++)
        if (books->entries[i].unsampled >= 1)
            add_unsampled(books, &books->entries[i], most / with_gap);
}

/* A few threads end on their own events while the cores take over, but the samples are good. */
static gboolean had_own_events(const VpBooks *books, guint32 stretch)
{
    return books->mishaps[stretch].remainders > 0 && !vp_books_is_by_cores(books, stretch);
}

/* Of the first `count` samples. */
static void weight_samples(VpBooks *books, guint32 count)
{
    VpProfile *profile = books->profile;
    gboolean any = FALSE;
    for (guint32 i = 0; i < books->accounts->accounts.len; i++)
        any |= books->entries[i].weight > 1 || books->lines.at[books->entries[i].line].is_brief;
    if (!any)
        return;
    g_autofree guint64 *by_thread = g_new0(guint64, profile->threads.len);
    for (guint32 i = 0; i < count; i++)
        if (profile->samples.at[i].event == books->event)
            by_thread[profile->samples.at[i].thread] += profile->samples.at[i].count;
    for (guint32 i = 0; i < count; i++) {
        VpSample *sample = &profile->samples.at[i];
        VpEntry *entry = sample->event == books->event ? vp_books_find(books, sample) : NULL;
        if (!entry)
            continue;
        double period = (double)sample->period;
        if (entry->weight > 1)
            sample->period = whole_number(period * entry->weight);
        if (books->lines.at[entry->line].is_brief && books->own_lines[sample->thread] == VP_NONE &&
            had_own_events(books, entry->stretch) &&
            by_thread[sample->thread] <= BRIEF_THREAD_SAMPLES) {
            entry->sums.sampled -= period;
            entry->sums.samples -= (double)sample->count;
            entry->unsampled += (double)sample->period;
            *sample = (VpSample){sample->time_ns, sample->period, 0,           sample->thread,
                                 VP_NONE,         sample->event,  sample->cpu, VP_WALK_UNSAMPLED};
        }
    }
}

typedef struct {
    double cpu_ns, samples, counted, sampled, left_out, weighted, unsampled;
} Figures;

static void add_line(const VpBooks *books, Figures *figures, const VpLine *line)
{
    VP_EACH_ENTRY_OF_LINE (entry, books, line) {
        figures->samples += entry->sums.samples;
        figures->sampled += entry->sums.sampled;
        figures->weighted += entry->sums.sampled * (entry->weight - 1);
        figures->unsampled += entry->unsampled;
    }
}

static Figures with_accounts(const VpBooks *books, Figures figures, const VpSums *sums)
{
    gboolean is_clock = books->measure == VP_MEASURE_CPU_TIME;
    figures.cpu_ns =
        vp_books_cpu_time(books, sums, figures.sampled + figures.weighted + figures.unsampled);
    figures.counted = is_clock ? sums->cpu_ns : sums->counted;
    figures.left_out = is_clock ? sums->cpu_ns - figures.cpu_ns : 0;
    return figures;
}

static void add_balance(VpBooks *books, enum vp_balance_scope scope, guint32 subject,
                        Figures figures)
{
    VpBalance balance = {
        scope,
        subject,
        books->event,
        whole_number(figures.cpu_ns),
        whole_number(figures.samples),
        whole_number(figures.counted),
        whole_number(figures.sampled),
        whole_number(figures.left_out),
        whole_number(figures.weighted),
        whole_number(figures.unsampled),
    };
    vp_table_add(books->profile->balances, balance);
}

static void add_balances(VpBooks *books)
{
    Figures all = {0};
    for (guint32 id = 0; id < books->lines.len; id++) {
        const VpLine *line = &books->lines.at[id];
        Figures figures = {0};
        add_line(books, &figures, line);
        add_line(books, &all, line);
        figures = with_accounts(books, figures, &line->sums);
        gboolean has_waits = line->kind == VP_ACCOUNT_THREAD || books->measure != VP_MEASURE_WAITS;
        if ((line->kind != VP_ACCOUNT_REST || figures.unsampled >= 1) && has_waits &&
            figures.counted + figures.sampled >= 1)
            add_balance(books, VP_BALANCE_THREAD,
                        thread_of(books, &books->entries[line->first + line->count - 1]), figures);
    }
    add_balance(books, VP_BALANCE_EVENT, 0, with_accounts(books, all, &books->sums));
}

/* A core's busy time can be held against samples only while all that runs there is sampled. */
static void add_core_balances(VpBooks *books)
{
    const VpAccounts *accounts = books->accounts;
    guint32 count = vp_accounts_core_count(accounts, 0);
    g_autofree Figures *cores = g_new0(Figures, count);
    for (guint32 id = 0; id < accounts->stretches.len; id++) {
        const VpStretch *stretch = &accounts->stretches.at[id];
        for (guint32 cpu = 0; cpu < MIN(count, vp_accounts_core_count(accounts, id)); cpu++) {
            const VpCoreAccount *core = &accounts->cores.at[stretch->first_core + cpu];
            cores[cpu].cpu_ns += (double)core->busy_ns;
            cores[cpu].samples += (double)core->samples;
            if (books->measure != VP_MEASURE_CPU_TIME || !vp_books_is_by_cores(books, id))
                continue;
            cores[cpu].counted += (double)core->busy_ns;
            cores[cpu].sampled += (double)core->periods;
            cores[cpu].left_out += (double)core->strangers;
        }
    }
    for (guint32 cpu = 0; cpu < count; cpu++)
        add_balance(books, VP_BALANCE_CORE, cpu, cores[cpu]);
}

static gboolean is_within_limits(const VpBooks *books)
{
    double cost = 0;
    for (guint32 i = 0; i < books->accounts->accounts.len; i++)
        cost +=
            books->entries[i].weight * books->entries[i].sums.sampled + books->entries[i].unsampled;
    return cost < MOST_COST;
}

static gboolean can_weigh_stand_ins(const VpBooks *books)
{
    const VpAccounts *accounts = books->accounts;
    for (guint32 i = 0; i < accounts->earlier.postings.len / accounts->event_count; i++) {
        VpPosting posting = accounts->earlier.postings.at[i * accounts->event_count + books->event];
        if (posting.samples > 0 && posting.has_usual_weight &&
            !vp_books_has_usual_weight(books, &books->entries[books->entry_of_account[i]]))
            return FALSE;
    }
    return TRUE;
}

gboolean vp_accounts_settle(const VpAccounts *accounts, VpProfile *profile)
{
    guint32 sample_count = profile->samples.len;
    for (guint32 event = 0; event < accounts->event_count && accounts->accounts.len; event++) {
        g_auto(VpBooks) books;
        vp_books_open(&books, accounts, profile, event);
        vp_books_find_gaps(&books);
        if (!can_weigh_stand_ins(&books))
            return FALSE;
        if (!is_within_limits(&books))
            continue;
        add_all_unsampled(&books);
        if (books.measure != VP_MEASURE_WAITS)
            weight_samples(&books, sample_count);
        add_balances(&books);
        if (event == 0)
            add_core_balances(&books);
    }
    return TRUE;
}
