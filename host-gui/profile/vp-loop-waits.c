#include "vp-loop-waits.h"

#include "vp-bisect.h"
#include "vp-id-index.h"

/* A double holds times exactly up to here, which is 104 days. */
#define LONGEST_NS (G_GUINT64_CONSTANT(1) << 53)
#define LEAST_HOLE_NS 500e3
#define MOST_BETWEEN_PIECES_NS 100e3
#define MOST_AFTER_TIMEOUT_NS 500e3
#define SHORT_PIECE_NS 2e6
#define SHORT_PIECE_PART 3

void vp_waits_index_init(VpWaitsIndex *index, const VpProfile *profile)
{
    *index =
        (VpWaitsIndex){profile, vp_losses_find(profile, TRUE), g_new(guint32, profile->stacks.len)};
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent, function = profile->calls[id].function;
        guint32 path = parent == VP_NONE ? 0 : index->paths[parent];
        index->paths[id] = vp_profile_function_is_kernel(profile, function)
                               ? path
                               : vp_id_hash(path, function + 1);
    }
}

void vp_waits_index_clear(VpWaitsIndex *index)
{
    g_free(index->losses.at);
    g_free(index->paths);
    g_free(index->samples);
    g_free(index->sample_ends);
}

guint32 vp_stack_user_part(const VpProfile *profile, guint32 stack)
{
    while (stack != VP_NONE &&
           vp_profile_function_is_kernel(profile, profile->calls[stack].function))
        stack = profile->stacks.at[stack].parent;
    if (stack == VP_NONE)
        return VP_NONE;
    const VpFunction *function = vp_profile_stack_function(profile, stack);
    gboolean is_empty =
        function->flags & VP_FUNCTION_LABEL || (profile->stacks.at[stack].parent == VP_NONE &&
                                                g_str_equal(function->name, VP_UNKNOWN_NAME));
    return is_empty ? VP_NONE : stack;
}

static gboolean can_pace(const VpReason *reason)
{
    switch (reason->kind) {
    case VP_REASON_PREEMPTED:
    case VP_REASON_MUTEX:
    case VP_REASON_JOIN:
    case VP_REASON_PAGE_FAULT:
        return FALSE;
    case VP_REASON_FILE: /* as a GPIO's in sysfs */
        return strstr(reason->call, "poll") || strstr(reason->call, "select");
    default:
        return TRUE;
    }
}

/* Only a whole stack tells one place from another. Under it the reason may change, as when a sleep
 * is restarted after a signal. */
static gboolean is_same_site(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpWaitSite *a = (const VpWaitSite *)table + id, *b = wanted;
    return a->stack == b->stack && a->is_whole == b->is_whole &&
           (a->is_whole || a->kind == b->kind);
}

static guint32 find_site(VpWaits *waits, VpIdIndex *by_stack, const VpSpell *spell)
{
    VpWaitSite key = {vp_stack_user_part(waits->profile, spell->stack),
                      .kind = vp_spell_reason(waits->profile, spell)->kind};
    key.is_whole = key.stack != VP_NONE && !vp_sample_is_unfinished(&(VpSample){.end = spell->end});
    guint32 id = vp_id_index_intern(by_stack, vp_id_hash(key.stack, 0), is_same_site,
                                    waits->sites.at, &key, waits->sites.len);
    if (id == waits->sites.len)
        vp_table_add(waits->sites, key);
    VpWaitSite *site = &waits->sites.at[id];
    if (site->kind == VP_REASON_UNKNOWN || site->kind == VP_REASON_CALL)
        site->kind = key.kind;
    site->count++;
    return id;
}

void vp_wait_join(VpWait *wait, const VpWait *next)
{
    wait->to = next->to;
    wait->asleep = next->asleep;
    wait->woken = next->woken;
    wait->waited_after = next->waited_after;
    wait->blind_after = next->blind_after;
    wait->last_spell = next->last_spell;
    wait->flags = (wait->flags & VP_PAUSE_BEGAN_EARLIER) | (next->flags & ~VP_PAUSE_BEGAN_EARLIER);
}

void vp_wait_set_idle(const VpWaits *waits, const VpWait *wait, guint8 *idle)
{
    for (guint32 i = wait->first_spell; i <= wait->last_spell; i++)
        idle[i] = waits->spells.at[i].state == VP_STATE_BLOCKED;
}

/* `waits->end` is the spell, with the sums before it. Pauses without a run between them are one. */
static void add_spell(VpWaits *waits, VpIdIndex *by_stack, const VpSpell *spell)
{
    VpWait piece = waits->end, *last = waits->all.len ? &waits->all.at[waits->all.len - 1] : NULL;
    gboolean is_blocked = spell->state == VP_STATE_BLOCKED;
    double blocked = is_blocked ? piece.to - piece.from : 0;
    piece.woken = piece.from + blocked;
    piece.asleep = piece.woken - MIN((double)spell->doubt_ns, blocked);
    piece.waited_after += blocked;
    const VpReason *reason = vp_spell_reason(waits->profile, spell);
    if (reason->kind == VP_REASON_UNKNOWN && !*reason->object && spell->stack == VP_NONE)
        piece.blind_after += blocked;
    piece.flags = waits->profile->pauses.at[spell->pause].flags;
    gboolean goes_on = last && last->last_spell + 1 == piece.first_spell &&
                       last->to == piece.from &&
                       (spell[-1].pause == spell->pause || last->flags & VP_PAUSE_OPEN ||
                        piece.flags & VP_PAUSE_BEGAN_EARLIER);
    if (goes_on && !is_blocked) {
        piece.asleep = last->asleep;
        piece.woken = last->woken;
    }
    if (goes_on) {
        vp_wait_join(last, &piece);
    } else if (can_pace(reason)) {
        piece.site = find_site(waits, by_stack, spell);
        vp_table_add(waits->all, piece);
    } else {
        return;
    }
    waits->sites.at[waits->all.at[waits->all.len - 1].site].waited += blocked;
    waits->end.waited_before = waits->end.waited_after = piece.waited_after;
    waits->end.blind_before = waits->end.blind_after = piece.blind_after;
}

/* A call may leave the core twice: as select() does on a terminal, whose data a kernel thread hands
 * over, or as its thread is preempted before it has left the scheduler. One of the two waits is
 * then short, and the program has not run between them. That may happen many times over, so a
 * sleep is also short beside the others of its site. */
static gboolean is_same_call(const VpWaits *waits, const VpWait *wait, const VpWait *next)
{
    double first = wait->woken - wait->from, second = next->woken - next->from;
    double between = next->from - wait->to;
    const VpWaitSite *site = &waits->sites.at[wait->site];
    gboolean is_sleep = vp_reason_is_sleep(site->kind);
    double whole = MAX(MAX(first, second), is_sleep ? site->waited / site->count : 0);
    if (wait->site != next->site ||
        MIN(first, second) >= MIN(whole / SHORT_PIECE_PART, SHORT_PIECE_NS))
        return FALSE;
    const VpWait *shorter = second < first ? next : wait;
    if (between < MOST_BETWEEN_PIECES_NS && !(shorter->flags & VP_PAUSE_TIMED_OUT))
        return TRUE;
    /* After a timeout that was met in time, the next one is not at once. */
    gboolean is_cut_short =
        next->flags & VP_PAUSE_TIMED_OUT ? second < MOST_BETWEEN_PIECES_NS : is_sleep;
    return shorter == next && is_cut_short && between < MOST_AFTER_TIMEOUT_NS &&
           wait->flags & VP_PAUSE_TIMED_OUT && wait->to - wait->woken < first / 2;
}

static void join_calls(VpWaits *waits)
{
    VpWait *at = waits->all.at;
    guint32 kept = 0;
    for (guint32 i = 0; i < waits->all.len; i++) {
        if (!kept || !is_same_call(waits, &at[kept - 1], &at[i])) {
            at[kept++] = at[i];
            continue;
        }
        VpWait before = at[kept - 1], *wait = &at[kept - 1];
        vp_wait_join(wait, &at[i]);
        waits->sites.at[wait->site].count--;
        if (before.flags & VP_PAUSE_TIMED_OUT) {
            wait->asleep = before.asleep;
            wait->woken = before.woken;
            wait->flags |= VP_PAUSE_TIMED_OUT;
        }
    }
    waits->all.len = kept;
}

VpWaits vp_waits_list(VpWaitsIndex *index, VpSpells spells)
{
    VpWaits waits = {index, index->profile, spells, spells.at[0].from_ns};
    waits.spells.len =
        VP_BISECT(i, 0, spells.len, spells.at[i].to_ns - waits.origin_ns < LONGEST_NS);
    g_auto(VpIdIndex) by_stack = {0};
    VpWait *now = &waits.end;
    for (guint32 i = 0; i < waits.spells.len; i++) {
        const VpSpell *spell = &spells.at[i];
        now->from = (double)(spell->from_ns - waits.origin_ns);
        /* Without the turns of the cores, a thread has no running spells. */
        now->holes_before += index->profile->turns.len && now->from - now->to > LEAST_HOLE_NS;
        now->to = (double)(spell->to_ns - waits.origin_ns);
        now->first_spell = now->last_spell = i;
        if (spell->state != VP_STATE_RUNNING)
            add_spell(&waits, &by_stack, spell);
        if (spell->state == VP_STATE_READY)
            now->ready_before += now->to - now->from;
    }
    now->from = now->asleep = now->woken = now->to;
    join_calls(&waits);
    return waits;
}

void vp_waits_clear(VpWaits *waits)
{
    g_free(waits->all.at);
    g_free(waits->sites.at);
}

gboolean vp_waits_have_loss(const VpWaits *waits, const VpWait *first, const VpWait *next,
                            double until)
{
    return first->holes_before != next->holes_before ||
           vp_losses_meet(&waits->index->losses, vp_waits_ns(waits, first->woken),
                          vp_waits_ns(waits, until));
}

static void index_samples(VpWaitsIndex *index)
{
    const VpProfile *profile = index->profile;
    guint32 event = vp_profile_default_event(profile), count = 0;
    gboolean shows_code = vp_event_follows_cpu(vp_profile_event(profile, event));
    guint32 *ends = index->sample_ends = g_new0(guint32, profile->threads.len);
    for (int filling = FALSE; filling <= shows_code; filling++) {
        for (guint32 i = 0; shows_code && i < profile->samples.len; i++) {
            const VpSample *sample = &profile->samples.at[i];
            if (sample->event != event || !sample->count)
                continue;
            guint32 at = ends[profile->first_names[sample->thread]]++;
            if (filling)
                index->samples[at] = i;
        }
        for (guint32 i = 0; !filling && i < profile->threads.len; i++) {
            count += ends[i];
            ends[i] = count - ends[i];
        }
        index->samples = index->samples ?: g_new(guint32, count + 1);
    }
}

/* Each sample stands for the time since the one before, and the last for the rest too. */
static void add_running_marks(const VpWaits *waits, VpMark run, GArray *marks)
{
    const VpWaitsIndex *index = waits->index;
    const VpSample *samples = waits->profile->samples.at;
    guint32 thread = waits->profile->first_names[waits->spells.at[0].thread];
    guint32 end = index->sample_ends[thread];
    guint64 from_ns = vp_waits_ns(waits, run.from), to_ns = vp_waits_ns(waits, run.to);
    for (guint32 i = VP_BISECT(k, thread ? index->sample_ends[thread - 1] : 0, end,
                               samples[index->samples[k]].time_ns < from_ns);
         i < end && samples[index->samples[i]].time_ns < to_ns; i++) {
        const VpSample *sample = &samples[index->samples[i]];
        VpMark mark = {run.from, (double)(sample->time_ns - waits->origin_ns), sample->stack};
        if (i + 1 == end || samples[index->samples[i + 1]].time_ns >= to_ns)
            mark.to = run.to;
        g_array_append_val(marks, mark);
        run.from = mark.to;
    }
    if (run.from < run.to)
        g_array_append_val(marks, run);
}

GArray *vp_waits_list_marks(const VpWaits *waits, double from, double to)
{
    if (!waits->index->sample_ends)
        index_samples(waits->index);
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(VpMark));
    const VpSpell *spells = waits->spells.at;
    guint64 from_ns = vp_waits_ns(waits, from), to_ns = vp_waits_ns(waits, to);
    VpMark run = {from, to, VP_NONE, VP_STATE_RUNNING};
    for (guint32 i = VP_BISECT(k, 0, waits->spells.len, spells[k].to_ns <= from_ns);
         i < waits->spells.len && spells[i].from_ns < to_ns; i++) {
        if (spells[i].state == VP_STATE_RUNNING)
            continue;
        VpMark pause = {MAX(from, (double)(spells[i].from_ns - waits->origin_ns)),
                        MIN(to, (double)(spells[i].to_ns - waits->origin_ns)), spells[i].stack,
                        spells[i].state};
        run.to = pause.from;
        add_running_marks(waits, run, marks);
        g_array_append_val(marks, pause);
        run.from = pause.to;
    }
    run.to = to;
    add_running_marks(waits, run, marks);
    return marks;
}
