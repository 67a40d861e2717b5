#include "vp-books.h"

#include "vp-bisect.h"

#include <math.h>

enum {
    /* The recorder learns of a loss by its next reading or the one after. */
    MOST_STRETCHES_OF_A_LOSS = 4,
};

void vp_sums_add(VpSums *sums, const VpSums *part)
{
    sums->cpu_ns += part->cpu_ns;
    sums->user_ns += part->user_ns;
    sums->system_ns += part->system_ns;
    sums->switches += part->switches;
    sums->counted += part->counted;
    sums->samples += part->samples;
    sums->sampled += part->sampled;
    sums->left_out += part->left_out;
    sums->period = MAX(sums->period, part->period);
}

static guint32 line_for(VpBooks *books, GHashTable *lines, gint32 id, enum vp_account_kind kind)
{
    guint32 line = GPOINTER_TO_UINT(g_hash_table_lookup(lines, GINT_TO_POINTER(id))) - 1;
    if (line == VP_NONE) {
        VpLine added = {kind};
        line = vp_table_add(books->lines, added);
        g_hash_table_insert(lines, GINT_TO_POINTER(id), GUINT_TO_POINTER(line + 1));
    }
    books->lines.at[line].kind = MAX(books->lines.at[line].kind, kind);
    books->lines.at[line].count++;
    return line;
}

/* Leaves each account's line in `entry_of_account`. A renamed thread keeps its line. */
static void make_lines(VpBooks *books)
{
    const VpProfile *profile = books->profile;
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < books->accounts->accounts.len; i++) {
        const VpAccount *account = &books->accounts->accounts.at[i];
        const VpThread *thread = account->thread == VP_NONE ? &(VpThread){.pid = -1}
                                                            : &profile->threads.at[account->thread];
        books->entry_of_account[i] = account->kind == VP_ACCOUNT_THREAD
                                         ? line_for(books, by_tid, thread->tid, account->kind)
                                         : line_for(books, by_pid, thread->pid, account->kind);
    }
    books->own_lines = g_new(guint32, profile->threads.len);
    books->rest_lines = g_new(guint32, profile->threads.len);
    for (guint32 id = 0; id < profile->threads.len; id++) {
        const VpThread *thread = &profile->threads.at[id];
        books->own_lines[id] =
            GPOINTER_TO_UINT(g_hash_table_lookup(by_tid, GINT_TO_POINTER(thread->tid))) - 1;
        books->rest_lines[id] =
            GPOINTER_TO_UINT(g_hash_table_lookup(by_pid, GINT_TO_POINTER(thread->pid))) - 1;
    }
    books->ended_line = GPOINTER_TO_UINT(g_hash_table_lookup(by_pid, GINT_TO_POINTER(-1))) - 1;
}

static void make_entries(VpBooks *books)
{
    const VpAccounts *accounts = books->accounts;
    for (guint32 id = 0, first = 0; id < books->lines.len; id++) {
        books->lines.at[id].first = first;
        first += books->lines.at[id].count;
        books->lines.at[id].count = 0;
    }
    for (guint32 stretch = 0; stretch < accounts->stretches.len; stretch++) {
        const VpStretch *span = &accounts->stretches.at[stretch];
        for (guint32 i = span->first_account; i < vp_accounts_end(accounts, stretch); i++) {
            const VpAccount *account = &accounts->accounts.at[i];
            guint32 line = books->entry_of_account[i];
            VpSums sums = {(double)account->cpu_ns, (double)account->user_ns,
                           (double)account->system_ns, (double)account->switches};
            gsize slot = (gsize)i * accounts->event_count + books->event;
            sums.left_out = (double)accounts->left_out.at[slot];
            if (slot < accounts->earlier.postings.len) {
                const VpPosting *posting = &accounts->earlier.postings.at[slot];
                sums.samples = posting->samples;
                sums.sampled = posting->sampled;
                sums.period = posting->period;
            }
            if (books->measure == VP_MEASURE_WAITS && account->life_ns)
                sums.counted = (double)account->life_ns - sums.cpu_ns;
            books->entry_of_account[i] =
                books->lines.at[line].first + books->lines.at[line].count++;
            books->entries[books->entry_of_account[i]] =
                (VpEntry){sums, stretch, line, account->thread, .weight = 1};
        }
    }
}

static const VpStretch *stretch_of(const VpBooks *books, const VpEntry *entry)
{
    return &books->accounts->stretches.at[entry->stretch];
}

/* The line's first entry that ends after that time, or its end. */
static VpEntry *entry_after(const VpBooks *books, const VpLine *line, guint64 time_ns)
{
    VpEntry *entries = &books->entries[line->first];
    return entries + VP_BISECT(i, 0, line->count, stretch_of(books, &entries[i])->to_ns <= time_ns);
}

VpEntry *vp_books_find(const VpBooks *books, const VpSample *sample)
{
    /* Idleness, and processes that the recorder has no ids for, have no accounts. */
    if (books->profile->threads.at[sample->thread].pid == 0)
        return NULL;
    const guint32 lines[] = {books->own_lines[sample->thread], books->rest_lines[sample->thread],
                             books->ended_line};
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (lines[i] == VP_NONE)
            continue;
        const VpLine *line = &books->lines.at[lines[i]];
        VpEntry *entry = entry_after(books, line, sample->time_ns);
        if (entry < books->entries + line->first + line->count &&
            stretch_of(books, entry)->from_ns <= sample->time_ns)
            return entry;
    }
    return NULL;
}

static void post_part(const VpBooks *books, VpEntry *entry, guint64 from_ns, guint64 to_ns)
{
    from_ns = MAX(from_ns, stretch_of(books, entry)->from_ns);
    to_ns = MIN(to_ns, stretch_of(books, entry)->to_ns);
    entry->sums.sampled += from_ns < to_ns ? (double)(to_ns - from_ns) : 0;
}

/* Entries that lie wholly within the wait are marked in `covers`, by its differences. */
static void post_wait(VpBooks *books, const VpSample *wait, gint64 *covers)
{
    if (books->own_lines[wait->thread] == VP_NONE)
        return;
    const VpLine *line = &books->lines.at[books->own_lines[wait->thread]];
    guint64 to_ns = wait->time_ns + MIN(wait->period, G_MAXUINT64 - wait->time_ns);
    VpEntry *first = entry_after(books, line, wait->time_ns);
    VpEntry *last =
        MIN(entry_after(books, line, to_ns), books->entries + line->first + line->count - 1);
    if (first > last)
        return;
    first->sums.samples++;
    post_part(books, first, wait->time_ns, to_ns);
    if (first == last)
        return;
    post_part(books, last, wait->time_ns, to_ns);
    covers[first + 1 - books->entries]++;
    covers[last - books->entries]--;
}

static void post_samples(VpBooks *books)
{
    guint32 count = books->accounts->accounts.len;
    g_autofree gint64 *covers = g_new0(gint64, count);
    for (guint32 i = books->accounts->earlier.stand_ins; i < books->profile->samples.len; i++) {
        const VpSample *sample = &books->profile->samples.at[i];
        if (sample->event != books->event)
            continue;
        VpEntry *entry = books->measure == VP_MEASURE_WAITS ? NULL : vp_books_find(books, sample);
        if (entry)
            vp_sums_add(&entry->sums, &(VpSums){.samples = (double)sample->count,
                                                .sampled = (double)sample->period,
                                                .period = (double)sample->period});
        else if (books->measure == VP_MEASURE_WAITS)
            post_wait(books, sample, covers);
    }
    gint64 covering = 0;
    for (guint32 i = 0; i < count; i++) {
        covering += covers[i];
        const VpStretch *stretch = stretch_of(books, &books->entries[i]);
        books->entries[i].sums.sampled +=
            (double)covering * (double)(stretch->to_ns - stretch->from_ns);
    }
}

static void note_loss(VpBooks *books, const VpLoss *loss)
{
    const VpAccounts *accounts = books->accounts;
    /* The ended processes have an entry in every stretch. */
    const VpLine *line = &books->lines.at[books->ended_line];
    const VpEntry *end = books->entries + line->first + line->count;
    const VpEntry *entry = entry_after(books, line, loss->from_ns);
    for (int i = 0; i < MOST_STRETCHES_OF_A_LOSS && entry < end; i++, entry++) {
        const VpStretch *stretch = stretch_of(books, entry);
        VpMishaps *mishaps = &books->mishaps[entry->stretch];
        guint64 from_ns = MAX(loss->from_ns, stretch->from_ns),
                to_ns = MIN(loss->to_ns, stretch->to_ns);
        if (from_ns > to_ns)
            return;
        if (loss->kind == VP_LOSS_REMAINDERS) {
            mishaps->remainders += (double)loss->count;
            continue;
        }
        if (loss->kind == VP_LOSS_UNWATCHED)
            mishaps->unwatched_ns +=
                (double)(to_ns - from_ns) * vp_accounts_core_count(accounts, entry->stretch);
        else
            mishaps->records += (double)loss->count;
        mishaps->from_ns = mishaps->to_ns ? MIN(mishaps->from_ns, from_ns) : from_ns;
        mishaps->to_ns = MAX(mishaps->to_ns, to_ns);
    }
}

static void note_losses(VpBooks *books)
{
    for (guint32 i = 0; i < books->profile->losses.len && books->ended_line != VP_NONE; i++) {
        const VpLoss *loss = &books->profile->losses.at[i];
        if (loss->kind == VP_LOSS_RING || loss->kind == VP_LOSS_LINK ||
            loss->kind == VP_LOSS_UNWATCHED || loss->kind == VP_LOSS_REMAINDERS)
            note_loss(books, loss);
    }
}

VpSums vp_books_sum_stretch(const VpBooks *books, guint32 stretch)
{
    VpSums sums = {0};
    VP_EACH_ENTRY_OF_STRETCH (entry, books, stretch)
        vp_sums_add(&sums, &entry->sums);
    return sums;
}

/* The last moments of a process that nobody here has waited for are known only by their samples. */
static void raise_ended_to_samples(VpBooks *books)
{
    VP_EACH_ENTRY_OF_LINE (entry, books, &books->lines.at[books->ended_line])
        entry->sums.cpu_ns = fmax(entry->sums.cpu_ns, entry->sums.sampled + entry->sums.left_out);
}

void vp_books_open(VpBooks *books, const VpAccounts *accounts, VpProfile *profile, guint32 event)
{
    const VpEvent *described = &profile->events.at[event];
    *books = (VpBooks){
        accounts,
        profile,
        event,
        described->flags,
        .measure = vp_event_lasts(described)                ? VP_MEASURE_WAITS
                   : described->unit == VP_UNIT_NANOSECONDS ? VP_MEASURE_CPU_TIME
                                                            : VP_MEASURE_COUNT,
        .sees_kernel = accounts->stretches.at[0].flags & VP_ACCOUNTS_SEES_KERNEL,
        .entries = g_new(VpEntry, accounts->accounts.len),
        .entry_of_account = g_new(guint32, accounts->accounts.len),
        .mishaps = g_new0(VpMishaps, accounts->stretches.len),
    };
    make_lines(books);
    make_entries(books);
    post_samples(books);
    note_losses(books);
    /* The life of a thread that has just ended is not known. */
    for (guint32 i = 0; i < accounts->accounts.len && books->measure == VP_MEASURE_WAITS; i++) {
        VpSums *sums = &books->entries[books->entry_of_account[i]].sums;
        sums->counted = accounts->accounts.at[i].life_ns ? sums->counted : sums->sampled;
    }
    if (books->measure == VP_MEASURE_CPU_TIME && books->ended_line != VP_NONE)
        raise_ended_to_samples(books);

    for (guint32 i = 0; i < accounts->accounts.len; i++) {
        vp_sums_add(&books->lines.at[books->entries[i].line].sums, &books->entries[i].sums);
        vp_sums_add(&books->sums, &books->entries[i].sums);
    }
    books->sums.period = fmax(books->sums.period, (double)described->period);
}

void vp_books_clear(VpBooks *books)
{
    g_free(books->lines.at);
    g_free(books->entries);
    g_free(books->entry_of_account);
    g_free(books->mishaps);
    g_free(books->own_lines);
    g_free(books->rest_lines);
}
