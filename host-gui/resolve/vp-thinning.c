/* Samples of one kind (event, thread, stack and end of the walk) are merged in the order in which
 * they came, a few into one, so that each kind's total stays exact. With at most three in one, and
 * the kinds a and b:
 *
 *     a  b  a  a  a  b  a
 *     .  . 3a  .  . 2b 2a
 *
 * Of two that are merged, one keeps its time: that which leaves the thread's cost in both columns
 * of the timeline nearer to the truth. Whenever the recording has doubled, twice as many may be
 * merged, and the full ones go through the same again. So there are never many more than the kinds
 * plus a fixed number.
 *
 * The books go by time, so each sample is posted to them before it is merged, and is merged only
 * with those that get the same weight. Should later accounts part two such, all starts afresh.
 *
 * States cannot be merged. They are kept for as long as their waits are not, and only so many.
 * The heap's blocks are all kept as they are, since each has an end of its own. */
#include "vp-thinning.h"

#include "vp-books.h"
#include "vp-heap-events.h"
#include "vp-resolver-private.h"

enum {
    /* At least so many of the latest samples stay as they are, and of the older ones remain. */
    KEPT = 1 << 15,
    KEPT_TURNS = 4 * KEPT, /* other programs have them too */
    COLUMNS = 256,
    INTERVALS_A_COLUMN = 8, /* merged ones fit in, at least */
};

typedef struct {
    guint64 key;    /* of event, thread and time */
    double surplus; /* the cost that has been moved here, less that moved away */
} Column;

void vp_thinning_clear(VpThinning *thinning)
{
    g_free(thinning->full.at);
    g_free(thinning->open.at);
    vp_id_index_clear(&thinning->open_index);
    g_clear_pointer(&thinning->columns, g_hash_table_unref);
    g_free(thinning->books.postings.at);
    *thinning = (VpThinning){0};
}

static guint64 end_of(const VpProfile *profile, const VpSample *sample)
{
    guint64 length_ns = vp_event_lasts(&profile->events.at[sample->event]) ? sample->period : 0;
    return sample->time_ns + MIN(length_ns, G_MAXUINT64 - sample->time_ns);
}

static gboolean same_kind(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpSample *a = (const VpSample *)table + id, *b = wanted;
    return a->stack == b->stack && a->thread == b->thread && a->event == b->event &&
           a->end == b->end;
}

static double *surplus_at(VpThinning *thinning, const VpSample *sample)
{
    Column wanted = {vp_id_hash(sample->thread, sample->event) +
                     sample->time_ns / thinning->column_ns};
    Column *column = g_hash_table_lookup(thinning->columns, &wanted);
    if (!column)
        g_hash_table_add(thinning->columns, column = g_memdup2(&wanted, sizeof wanted));
    return &column->surplus;
}

/* The entry or the line whose weight a sample gets, if any. */
static gconstpointer weighed_by(const VpBooks *books, const VpSample *sample)
{
    const VpEntry *entry = vp_books_find(books, sample);
    return entry && vp_books_has_usual_weight(books, entry)
               ? (gconstpointer)&books->lines.at[entry->line]
               : entry;
}

/* `books` are those of its event. */
static void merge(VpThinning *thinning, const VpBooks *books, const VpSample *sample)
{
    guint32 id =
        vp_id_index_intern(&thinning->open_index, vp_id_hash(sample->stack, sample->thread),
                           same_kind, thinning->open.at, sample, thinning->open.len);
    if (id == thinning->open.len) {
        vp_table_add(thinning->open, *sample);
        return;
    }
    VpSample *open = &thinning->open.at[id];
    guint64 period = open->period + sample->period, count = open->count + sample->count;
    gboolean fits = books->measure == VP_MEASURE_WAITS
                        ? period <= thinning->column_ns / INTERVALS_A_COLUMN
                        : weighed_by(books, open) == weighed_by(books, sample);
    if (count > thinning->most_count || !fits) {
        vp_table_add(thinning->full, *open);
        *open = *sample;
        return;
    }
    double *earlier = surplus_at(thinning, open), *later = surplus_at(thinning, sample);
    *earlier -= (double)open->period;
    *later -= (double)sample->period;
    gboolean moves = *later < *earlier;
    *(moves ? later : earlier) += (double)period;
    if (moves)
        *open = *sample;
    open->period = period;
    open->count = count;
}

static void coarsen(VpThinning *thinning, const VpBooks *by_event, guint64 span_ns)
{
    thinning->most_count = thinning->taken / KEPT;
    thinning->column_ns = span_ns / COLUMNS + 1;
    g_clear_pointer(&thinning->columns, g_hash_table_unref);
    thinning->columns = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree VpSample *full = g_steal_pointer(&thinning->full.at);
    guint32 count = thinning->full.len;
    thinning->full.len = thinning->full.capacity = 0;
    for (guint32 i = 0; i < count; i++)
        merge(thinning, &by_event[full[i].event], &full[i]);
}

/* Adds all of the profile's samples to the postings. */
static void bring_forward(const VpAccounts *accounts, VpProfile *profile, const VpBooks *weighed)
{
    g_auto(VpBooks) books;
    vp_books_open(&books, accounts, profile, weighed->event);
    for (guint32 i = 0; i < accounts->accounts.len; i++) {
        guint32 id = books.entry_of_account[i];
        const VpSums *sums = &books.entries[id].sums;
        VpPosting *posting =
            &accounts->earlier.postings.at[i * accounts->event_count + weighed->event];
        gboolean is_usual = (posting->samples > 0 && posting->has_usual_weight) ||
                            vp_books_has_usual_weight(weighed, &weighed->entries[id]);
        *posting = (VpPosting){sums->samples, sums->sampled, sums->period, is_usual};
    }
}

/* Takes all but the latest samples, as far as their accounts have come. */
static void take_older(VpThinning *thinning, const VpProfile *draft, VpAccounts accounts)
{
    while (thinning->books.postings.len < accounts.left_out.len)
        vp_table_add(thinning->books.postings, (VpPosting){0});
    accounts.earlier = (VpBroughtForward){thinning->books.postings};
    guint64 accounted_ns = accounts.stretches.at[accounts.stretches.len - 1].to_ns;
    VpProfile unmerged = *draft;
    unmerged.samples.at += thinning->taken;
    unmerged.samples.len -= thinning->taken;
    VpProfile older = unmerged;
    older.samples.len = 0;
    while (older.samples.len + KEPT < unmerged.samples.len &&
           end_of(draft, &older.samples.at[older.samples.len]) < accounted_ns)
        older.samples.len++;
    thinning->taken += older.samples.len;

    g_autofree VpBooks *by_event = g_new(VpBooks, accounts.event_count);
    for (guint32 event = 0; event < accounts.event_count; event++) {
        vp_books_open(&by_event[event], &accounts, &unmerged, event);
        vp_books_find_gaps(&by_event[event]);
        bring_forward(&accounts, &older, &by_event[event]);
    }
    if (thinning->taken / KEPT >= 2 * thinning->most_count)
        coarsen(thinning, by_event, accounted_ns - accounts.stretches.at[0].from_ns);
    for (guint32 i = 0; i < older.samples.len; i++) {
        const VpSample *sample = &older.samples.at[i];
        if (!draft->events.at[sample->event].heap)
            merge(thinning, &by_event[sample->event], sample);
        if (vp_profile_sample_lasts(draft, sample))
            thinning->states_from_ns = MAX(thinning->states_from_ns, end_of(draft, sample));
    }
    for (guint32 event = 0; event < accounts.event_count; event++)
        vp_books_clear(&by_event[event]);
}

/* Merged intervals may queue up to beyond the end, which must not move it. */
static void state_end(VpProfile *profile, guint32 first_unmerged)
{
    guint64 end_ns = 0;
    for (guint32 i = first_unmerged; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        gboolean is_estimated = profile->events.at[sample->event].flags & VP_EVENT_ESTIMATED;
        end_ns = MAX(end_ns, is_estimated ? sample->time_ns : end_of(profile, sample));
    }
    if (!vp_profile_get_info(profile, "end_ns"))
        vp_profile_set_info_number(profile, "end_ns", end_ns);
}

/* Copies the entries that end later. The draft has them roughly in the order of their ends. */
#define COPY_RECENT(profile, draft, table, end, old, from_ns)                                      \
    G_STMT_START                                                                                   \
    {                                                                                              \
        while ((old) < (draft)->table.len && (draft)->table.at[old].end <= (from_ns))              \
            (old)++;                                                                               \
        for (guint32 i = (old); i < (draft)->table.len; i++)                                       \
            if ((draft)->table.at[i].end > (from_ns))                                              \
                vp_table_add((profile)->table, (draft)->table.at[i]);                              \
    }                                                                                              \
    G_STMT_END

static void copy_recent_states(VpThinning *thinning, VpProfile *profile, const VpProfile *draft)
{
    if (draft->turns.len > 2 * KEPT_TURNS)
        thinning->states_from_ns =
            MAX(thinning->states_from_ns, draft->turns.at[draft->turns.len - KEPT_TURNS].to_ns);
    guint64 from_ns = thinning->states_from_ns;
    COPY_RECENT(profile, draft, pauses, to_ns, thinning->old_pauses, from_ns);
    COPY_RECENT(profile, draft, turns, to_ns, thinning->old_turns, from_ns);
    COPY_RECENT(profile, draft, holds, time_ns, thinning->old_holds, from_ns);
}

static void tell(const VpThinning *thinning, VpProfile *profile, const VpProfile *draft)
{
    guint64 start_ns = 0;
    vp_profile_get_info_number(profile, "start_ns", &start_ns);
    if (thinning->taken)
        vp_profile_add_notice(profile, VP_NOTICE_INFO, VP_NOTICE_THINNED,
                              "Until the recording ends, its older samples are merged. That keeps "
                              "their totals, but not their exact times.");
    if (profile->pauses.len < draft->pauses.len || profile->turns.len < draft->turns.len)
        vp_profile_add_notice(
            profile, VP_NOTICE_INFO, VP_NOTICE_THINNED,
            "Until the recording ends, thread states, locks and the ticks that are found from "
            "waits "
            "are shown only from %.1f s on. Before that, ready and blocked time is estimated.",
            (double)(thinning->states_from_ns - MIN(thinning->states_from_ns, start_ns)) / 1e9);
}

/* Unfinished. NULL if the books no longer bear out what was merged. */
static VpProfile *copy_and_settle(VpThinning *thinning, const VpProfile *draft, VpAccounts accounts)
{
    VpProfile rest = *draft;
    rest.samples.len = rest.pauses.len = rest.turns.len = rest.holds.len = 0;
    g_autoptr(VpProfile) profile = vp_profile_copy_without_stacks(&rest);
    copy_recent_states(thinning, profile, draft);
    for (guint32 i = 0; i < thinning->full.len; i++)
        vp_profile_add_sample(profile, &thinning->full.at[i]);
    for (guint32 i = 0; i < thinning->open.len; i++)
        vp_profile_add_sample(profile, &thinning->open.at[i]);
    thinning->books.stand_ins = profile->samples.len;
    for (guint32 i = thinning->taken; i < draft->samples.len; i++)
        if (!draft->events.at[draft->samples.at[i].event].heap)
            vp_profile_add_sample(profile, &draft->samples.at[i]);

    accounts.earlier = thinning->books;
    return vp_accounts_settle(&accounts, profile) ? g_steal_pointer(&profile) : NULL;
}

VpProfile *vp_thinning_finish(VpThinning *thinning, VpResolver *resolver,
                              const VpAccounts *accounts)
{
    const VpProfile *draft = resolver->draft;
    /* What generated code is called depends on each sample's own time. */
    if (!vp_generated_is_empty(resolver->naming.generated))
        vp_thinning_clear(thinning);
    else if (accounts->accounts.len &&
             accounts->event_count == draft->events.len - vp_profile_has_heap(draft) &&
             draft->samples.len - thinning->taken >= 3 * KEPT)
        take_older(thinning, draft, *accounts);

    VpProfile *profile;
    while (!(profile = copy_and_settle(thinning, draft, *accounts)))
        vp_thinning_clear(thinning);
    if (thinning->taken)
        state_end(profile, thinning->books.stand_ins);
    tell(thinning, profile, draft);
    return vp_resolver_finish_copy(resolver, profile, NULL);
}
