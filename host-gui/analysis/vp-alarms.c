/* What goes beyond one tick, in any thread.
 *
 * A thread that waits for a lock or a join until the recording or its process ends points at the
 * holder. Each points at one, so following the pointers from every thread finds all cycles in one
 * pass. */
#include "vp-explain-private.h"

#include "vp-id-index.h"

/* A lock that is tried with a timeout, or just handed over, makes a cycle for a moment. */
#define LEAST_DEADLOCK_NS 100000000
#define LEAST_STUCK_NS 1000000000
#define NEAR_THE_END_NS 250000000
#define LEAST_INVERSION_NS 2000000

enum {
    MOST_CHIEF_INVERSIONS = 8
};

typedef struct {
    const VpSpell *spell; /* its last wait, if that is for a holder; else NULL */
    guint32 holder;       /* the last, */
    VpInterval held;      /* and its part of the wait */
    guint32 visit;        /* from which thread it was first reached, plus one */
    gboolean is_told;
} Waiter;

typedef struct {
    const VpWitness *witness;
    const VpProfile *profile;
    const VpSelection *selection;
    VpAlarms *alarms;
    VpShares shares;
    Waiter *waiters; /* by latest name */
} Search;

static gboolean is_selected(const Search *search, const VpSpell *spell)
{
    guint32 thread = vp_witness_thread(search->witness, spell->thread);
    return vp_selection_overlaps(search->selection, spell->from_ns, spell->to_ns) &&
           vp_filter_admits_thread(search->selection->filter, &search->profile->threads.at[thread]);
}

static gboolean waits_for_holder(const VpProfile *profile, const VpSpell *spell)
{
    return spell->state == VP_STATE_BLOCKED &&
           vp_reason_has_holder(vp_spell_reason(profile, spell));
}

static void find_waiters(Search *search)
{
    const VpProfile *profile = search->profile;
    for (guint32 thread = 0; thread < profile->threads.len; thread++) {
        const VpSpell *last = vp_witness_last_wait(profile, thread);
        if (vp_witness_thread(search->witness, thread) != thread || !last ||
            !waits_for_holder(profile, last) || last->to_ns - last->from_ns < LEAST_DEADLOCK_NS)
            continue;
        vp_witness_holders(search->witness, last, VP_ALL_TIME, &search->shares);
        for (const VpShare *share = search->shares.at;
             share < search->shares.at + search->shares.len; share++)
            if (share->time.to_ns == last->to_ns)
                search->waiters[thread] = (Waiter){last, share->thread, share->time};
    }
}

static void add_wait(GString *text, const Search *search, guint32 thread, guint32 holder_function)
{
    const VpProfile *profile = search->profile;
    const Waiter *waiter = &search->waiters[thread];
    const VpReason *reason = vp_spell_reason(profile, waiter->spell);
    vp_words_add_place(text, profile, vp_witness_function(search->witness, waiter->spell->stack));
    vp_words_add_awaited(text, profile, vp_spell_reason_id(profile, waiter->spell), waiter->holder,
                         waiter->holder == thread ? "itself holds" : "holds");
    vp_words_add_place(text, profile, holder_function);
    if (reason->kind == VP_REASON_MUTEX && reason->runtime_addr)
        g_string_append_printf(text, " (0x%" G_GINT64_MODIFIER "x)", (guint64)reason->runtime_addr);
}

/* Whether all the waits of the cycle went on at once, and the filters leave one. */
static gboolean is_deadlock(const Search *search, guint32 first, VpInterval *time)
{
    gboolean is_shown = FALSE;
    guint32 thread = first;
    *time = VP_ALL_TIME;
    do {
        const Waiter *waiter = &search->waiters[thread];
        g_assert(waiter->spell);
        is_shown |= is_selected(search, waiter->spell);
        *time = (VpInterval){MAX(time->from_ns, waiter->held.from_ns),
                             MIN(time->to_ns, waiter->held.to_ns)};
        thread = waiter->holder;
    } while (thread != first);
    return is_shown && time->to_ns >= time->from_ns + LEAST_DEADLOCK_NS;
}

/* Threads that were given no name all have their program's. Frees the text. */
static void add_alarm(Search *search, VpAlarm alarm, GString *text)
{
    const VpThread *threads = search->profile->threads.at;
    const guint32 *ids = alarm.threads.at;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    gboolean is_ambiguous = FALSE;
    for (guint32 i = 0; i < alarm.threads.len; i++)
        is_ambiguous |= !g_hash_table_add(by_name, (gpointer)threads[ids[i]].name);
    for (guint32 i = 0; i < alarm.threads.len && is_ambiguous; i++)
        g_string_append_printf(text, "%s%d",
                               i ? ", " : ". Their tids, in that order: ", threads[ids[i]].tid);
    alarm.sentence = g_string_free(g_string_append_c(text, '.'), FALSE);
    vp_table_add(*search->alarms, alarm);
}

static void add_deadlock(Search *search, guint32 first)
{
    const VpProfile *profile = search->profile;
    VpAlarm alarm = {VP_ALARM_DEADLOCK};
    if (!is_deadlock(search, first, &alarm.time))
        return;
    g_autoptr(GString) cycle = g_string_new(NULL);
    gboolean is_older = TRUE;
    for (guint32 thread = first; !search->waiters[thread].is_told;) {
        Waiter *waiter = &search->waiters[thread];
        waiter->is_told = TRUE;
        is_older &= (profile->pauses.at[waiter->spell->pause].flags & VP_PAUSE_BEGAN_EARLIER) != 0;
        vp_words_add_thread(g_string_append(cycle, cycle->len ? "; " : ""), profile, thread, NULL);
        add_wait(g_string_append(cycle, " waits"), search, thread, VP_NONE);
        vp_table_add(alarm.threads, thread);
        thread = waiter->holder;
    }
    GString *text =
        g_string_new(is_older ? "Deadlock since before the recording" : "Deadlock since ");
    if (!is_older)
        vp_words_add_moment(text, profile, alarm.time.from_ns);
    g_string_append_printf(text, ": %s", cycle->str);
    add_alarm(search, alarm, text);
}

static void find_deadlocks(Search *search)
{
    Waiter *waiters = search->waiters;
    for (guint32 first = 0; first < search->profile->threads.len; first++) {
        guint32 thread = first;
        for (; thread != VP_NONE && waiters[thread].spell && !waiters[thread].visit;
             thread = waiters[thread].holder)
            waiters[thread].visit = first + 1;
        if (thread != VP_NONE && waiters[thread].visit == first + 1)
            add_deadlock(search, thread);
    }
}

static gboolean is_stuck(const Search *search, const Waiter *waiter)
{
    const VpSpell *spell = waiter->spell;
    return spell && !waiter->is_told && spell->to_ns - spell->from_ns >= LEAST_STUCK_NS &&
           spell->to_ns + NEAR_THE_END_NS >= search->profile->end_ns &&
           vp_spell_reason(search->profile, spell)->kind == VP_REASON_MUTEX &&
           is_selected(search, spell);
}

/* One line for all that are stuck on the same lock. */
static void add_stuck(Search *search, guint32 first)
{
    const VpProfile *profile = search->profile;
    const Waiter *waiter = &search->waiters[first];
    guint32 reason = vp_spell_reason_id(profile, waiter->spell), others = 0;
    for (Waiter *other = search->waiters + first + 1;
         other < search->waiters + profile->threads.len; other++) {
        if (is_stuck(search, other) && vp_spell_reason_id(profile, other->spell) == reason) {
            other->is_told = TRUE;
            others++;
        }
    }
    VpAlarm alarm = {VP_ALARM_STUCK, {waiter->spell->from_ns, waiter->spell->to_ns}};
    vp_table_add(alarm.threads, first);
    GString *text = g_string_new("Still waiting at the end: ");
    vp_words_add_thread(text, profile, first, NULL);
    vp_words_add_time(g_string_append(text, " has waited "), alarm.time.to_ns - alarm.time.from_ns);
    guint32 function = VP_NONE;
    if (waiter->holder != VP_NONE) {
        vp_table_add(alarm.threads, waiter->holder);
        function = vp_witness_doing(search->witness, waiter->holder, waiter->held).function;
    }
    add_wait(text, search, first, function);
    if (others)
        g_string_append_printf(text, ", and %u more wait%s for it", others, others > 1 ? "" : "s");
    add_alarm(search, alarm, text);
}

/* The worst of those among threads with the same three names. */
typedef struct {
    const char *names[3];
    const VpSpell *wait;
    VpDoing holder;
    guint count;
} Inversion;

static gboolean is_same_inversion(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const Inversion *a = (const Inversion *)table + id, *b = wanted;
    return memcmp(a->names, b->names, sizeof a->names) == 0;
}

static const VpPriority *priority_in(const Search *search, const Inversion *inversion,
                                     guint32 thread)
{
    return vp_witness_priority(search->witness, thread, inversion->holder.time.to_ns);
}

/* A third thread that outranks the waiter too would have held it up without any lock. */
static gboolean find_inversion(Search *search, const VpSpell *wait, Inversion *found)
{
    const VpWitness *witness = search->witness;
    VpInterval time = {wait->from_ns, wait->to_ns};
    guint32 holder = vp_witness_holders(witness, wait, time, &search->shares);
    if (holder == VP_NONE)
        return FALSE;
    *found = (Inversion){.wait = wait, .count = 1};
    found->holder = vp_witness_follow(witness, vp_witness_doing(witness, holder, time));
    guint32 threads[] = {vp_witness_thread(witness, wait->thread), found->holder.thread,
                         found->holder.behind};
    if (found->holder.state != VP_STATE_READY || threads[2] == VP_NONE ||
        found->holder.length_ns < LEAST_INVERSION_NS)
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        found->names[i] = search->profile->threads.at[threads[i]].name;
    const VpPriority *own = priority_in(search, found, threads[0]);
    return vp_priority_advantage(priority_in(search, found, threads[1]), own) < 1 &&
           !(vp_priority_advantage(priority_in(search, found, threads[2]), own) > 1);
}

static void add_inversion(Search *search, const Inversion *inversion, gboolean is_minor)
{
    const VpProfile *profile = search->profile;
    const VpSpell *wait = inversion->wait;
    const VpDoing *holder = &inversion->holder;
    VpAlarm alarm = {VP_ALARM_INVERSION, {wait->from_ns, wait->to_ns}, .is_minor = is_minor};
    guint32 waiter = vp_witness_thread(search->witness, wait->thread);
    vp_table_add(alarm.threads, waiter);
    vp_table_add(alarm.threads, holder->thread);
    vp_table_add(alarm.threads, holder->behind);
    GString *text = g_string_new("Priority inversion: ");
    vp_words_add_thread(text, profile, waiter, priority_in(search, inversion, waiter));
    vp_words_add_time(g_string_append(text, " waited "), wait->to_ns - wait->from_ns);
    vp_words_add_place(text, profile, vp_witness_function(search->witness, wait->stack));
    vp_words_add_thread(g_string_append(text, " for "), profile, holder->thread,
                        priority_in(search, inversion, holder->thread));
    vp_words_add_place(text, profile, holder->function);
    vp_words_add_thread(g_string_append(text, ", which was kept from its core by "), profile,
                        holder->behind, priority_in(search, inversion, holder->behind));
    vp_words_add_moment(g_string_append(text, ", at "), profile, wait->from_ns);
    if (inversion->count > 1)
        g_string_append_printf(text, ". That was the longest of %u", inversion->count);
    add_alarm(search, alarm, text);
}

static int compare_inversions(gconstpointer left, gconstpointer right, gpointer unused)
{
    const VpSpell *a = ((const Inversion *)left)->wait, *b = ((const Inversion *)right)->wait;
    return VP_COMPARE(b->to_ns - b->from_ns, a->to_ns - a->from_ns);
}

static void find_inversions(Search *search)
{
    const VpProfile *profile = search->profile;
    VP_TABLE(Inversion) all = {0};
    g_auto(VpIdIndex) index = {0};
    for (guint32 i = 0; i < profile->spells.len && profile->priorities.len; i++) {
        const VpSpell *wait = &profile->spells.at[i];
        Inversion found;
        if (wait->to_ns - wait->from_ns < LEAST_INVERSION_NS || !waits_for_holder(profile, wait) ||
            vp_spell_reason(profile, wait)->kind != VP_REASON_MUTEX || !is_selected(search, wait) ||
            !find_inversion(search, wait, &found))
            continue;
        guint32 hash = vp_id_hash((guintptr)found.names[0], (guintptr)found.names[2]);
        guint32 id = vp_id_index_intern(&index, hash, is_same_inversion, all.at, &found, all.len);
        if (id == all.len) {
            vp_table_add(all, found);
            continue;
        }
        found.count = ++all.at[id].count;
        if (compare_inversions(&found, &all.at[id], NULL) < 0)
            all.at[id] = found;
    }
    g_qsort_with_data(all.at, (int)all.len, sizeof(Inversion), compare_inversions, NULL);
    for (guint32 i = 0; i < all.len; i++)
        add_inversion(search, &all.at[i], i >= MOST_CHIEF_INVERSIONS);
    g_free(all.at);
}

void vp_alarms_add_waits(const VpWitness *witness, const VpSelection *selection, VpAlarms *alarms)
{
    const VpProfile *profile = selection->profile;
    g_autofree Waiter *waiters = g_new0(Waiter, profile->threads.len);
    Search search = {witness, profile, selection, alarms, .waiters = waiters};
    find_waiters(&search);
    find_deadlocks(&search);
    for (guint32 thread = 0; thread < profile->threads.len; thread++)
        if (is_stuck(&search, &waiters[thread]))
            add_stuck(&search, thread);
    find_inversions(&search);
    g_free(search.shares.at);
}
