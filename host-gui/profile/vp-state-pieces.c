/* Time is clipped before running time gets its stacks. So a zone or a tick has only the stacks of
 * the samples that were taken in it. */
#include "vp-state-pieces.h"

#include "vp-running-time.h"
#include "vp-sampling-period.h"
#include "vp-state-events.h"
#include "vp-states.h"

enum {
    /* A thread that ran for so many periods without a sample was where the event does not look. */
    TELLING_PERIODS = 3,
};

typedef enum {
    PLAIN,
    READY,
    FAULT,
    LEAF_COUNT
} Leaf;

typedef struct {
    VpSelection *selection;
    const VpProfile *profile;
    const VpAdmission *admission;
    VpZoneCover *idle;                /* may be NULL */
    guint32 *wait_stacks;             /* by stack and leaf: the stack to show, plus one */
    const VpBalance **balances;       /* of the CPU event, by first name */
    double ns_per_period;             /* of that, in a thread without a balance */
    double periods_per_ns;            /* 0 if unknown */
    guint32 unsampled, kernel, ready; /* stacks */

    /* Of the current thread. */
    VpStints runs;
    VP_TABLE(const VpSample *) samples;
    guint32 rest; /* the stack for measured running time without a sample */
    const VpSample *counted[VP_STATE_COUNT]; /* the latest whose count a piece has taken */
} Maker;

static gboolean admits(const Maker *maker, guint32 thread, guint32 stack)
{
    return vp_admits(maker->admission, maker->profile, thread,
                     vp_selection_kept(maker->selection, stack));
}

/* `model` is the sample that it comes from, or NULL. */
static void add_piece(Maker *maker, const VpStint *stint, VpInterval time, const VpSample *model,
                      guint32 stack)
{
    VpSample piece = {time.from_ns,
                      time.to_ns - time.from_ns,
                      model && model != maker->counted[stint->state] ? model->count : 0,
                      model ? model->thread : stint->thread,
                      stack,
                      maker->selection->event,
                      stint->spell && !stint->wait ? stint->spell->cpu
                      : model                      ? model->cpu
                                                   : VP_CPU_UNKNOWN,
                      model                       ? model->end
                      : stack == maker->unsampled ? VP_WALK_UNSAMPLED
                                                  : VP_WALK_WHOLE};
    if (time.from_ns >= time.to_ns || !admits(maker, piece.thread, stack))
        return;
    maker->counted[stint->state] = model;
    maker->selection->estimated_ns += stint->is_estimated ? piece.period : 0;
    vp_table_add(maker->selection->pieces, piece);
    vp_table_add(maker->selection->piece_states, stint->state);
}

/* `ready` has no other state to tell its own from. */
static guint32 stack_of_wait(Maker *maker, const VpStint *stint)
{
    if (stint->wait->end == VP_WALK_UNSAMPLED)
        return stint->wait->stack;
    gboolean is_wall = vp_event_is_wall(vp_selection_event(maker->selection));
    Leaf leaf = stint->state == VP_STATE_READY && is_wall ? READY : stint->is_fault ? FAULT : PLAIN;
    guint32 *known = &maker->wait_stacks[(gsize)stint->wait->stack * LEAF_COUNT + leaf];
    if (!*known) {
        guint32 stack = vp_stack_of_waiting_call(maker->profile, stint->wait->stack);
        if (leaf != PLAIN)
            stack = vp_stack_with_label(maker->profile, stack,
                                        leaf == READY ? VP_READY_LABEL : VP_FAULT_LABEL);
        *known = stack + 1;
    }
    return *known - 1;
}

static void add_wait(Maker *maker, const VpStint *stint)
{
    guint32 stack = stack_of_wait(maker, stint), count = 0;
    guint64 at_ns = stint->from_ns;
    const VpInterval *idle = NULL;
    if (maker->idle && stint->is_idle && admits(maker, stint->thread, stack))
        idle = vp_zone_cover_from(maker->idle, stint->thread, at_ns, &count);
    for (guint32 i = 0; i < count && idle[i].from_ns < stint->to_ns; i++) {
        add_piece(maker, stint, (VpInterval){at_ns, idle[i].from_ns}, stint->wait, stack);
        maker->selection->idle_ns += vp_interval_overlap(idle[i], at_ns, stint->to_ns);
        at_ns = idle[i].to_ns;
    }
    add_piece(maker, stint, (VpInterval){at_ns, stint->to_ns}, stint->wait, stack);
}

static void add_share(const VpStint *run, VpInterval time, const VpSample *sample, gpointer data)
{
    Maker *maker = data;
    add_piece(maker, run, time, sample,
              sample       ? sample->stack
              : run->spell ? maker->rest
                           : maker->unsampled);
}

/* 0 where that is unknown. */
static double pace_of(const VpBalance *balance)
{
    double shown =
        (double)balance->sampled + (double)balance->weighted + (double)balance->unsampled;
    return shown > 0 ? (double)balance->cpu_ns / shown : 0;
}

/* Returns whether the profile has about all that were taken, which a filtered export has not. */
static gboolean gather_samples(Maker *maker, const VpLives *lives)
{
    guint64 count = 0;
    for (guint32 i = 0; i < lives->sample_count; i++) {
        const VpSample *sample = &maker->profile->samples.at[lives->samples[i]];
        if (sample->event != lives->cpu_event)
            continue;
        count += sample->count;
        guint32 k = vp_lives_window_after(lives, sample->time_ns);
        if (k < lives->windows.len && lives->windows.at[k].from_ns <= sample->time_ns)
            vp_table_add(maker->samples, sample);
    }
    const VpBalance *balance = maker->balances[lives->thread];
    return !balance || count >= balance->samples - balance->samples / 10;
}

static void add_runs(Maker *maker, const VpLives *lives)
{
    const VpEvent *event = vp_profile_event(maker->profile, lives->cpu_event);
    guint32 spaces = event->flags & (VP_EVENT_USER | VP_EVENT_KERNEL);
    gboolean is_whole = gather_samples(maker, lives);
    VpRunningTime running = {
        maker->runs.at,       maker->runs.len,
        maker->samples.at,    maker->samples.len,
        maker->ns_per_period, is_whole && spaces != VP_EVENT_USER && spaces != VP_EVENT_KERNEL};
    if (event->unit != VP_UNIT_NANOSECONDS) {
        const VpBalance *balance = maker->balances[lives->thread];
        if (running.sees_all && vp_profile_has_states(maker->profile))
            running.ns_per_period = 0;
        else if (balance && pace_of(balance) > 0)
            running.ns_per_period = pace_of(balance);
    }
    double periods = 0;
    for (guint32 i = 0; i < maker->runs.len; i++)
        periods +=
            (double)(maker->runs.at[i].to_ns - maker->runs.at[i].from_ns) * maker->periods_per_ns;
    gboolean tells = is_whole && (maker->samples.len || periods > TELLING_PERIODS);
    maker->rest = spaces == VP_EVENT_USER && tells ? maker->kernel : maker->unsampled;
    vp_running_time_share_out(&running, add_share, maker);
}

/* Only `wall` has a pause without a wait, such as that of a new thread before its first turn. */
static void add_life(Maker *maker, const VpLives *lives)
{
    const VpEvent *event = vp_selection_event(maker->selection);
    maker->runs.len = maker->samples.len = 0;
    for (guint32 i = 0; i < lives->stints.len; i++) {
        const VpStint *stint = &lives->stints.at[i];
        if (!(event->states & 1 << stint->state))
            continue;
        if (stint->wait)
            add_wait(maker, stint);
        else if (stint->state == VP_STATE_RUNNING)
            vp_table_add(maker->runs, *stint);
        else if (vp_event_is_wall(event))
            add_piece(maker, stint, (VpInterval){stint->from_ns, stint->to_ns}, NULL,
                      stint->state == VP_STATE_READY ? maker->ready : maker->unsampled);
    }
    if (maker->runs.len)
        add_runs(maker, lives);
}

static void find_paces(Maker *maker, guint32 id)
{
    const VpProfile *profile = maker->profile;
    const VpEvent *event = vp_profile_event(profile, id);
    for (guint32 i = 0; i < profile->balances.len; i++) {
        const VpBalance *balance = &profile->balances.at[i];
        if (balance->event == id && balance->scope == VP_BALANCE_THREAD)
            maker->balances[profile->first_names[balance->subject]] = balance;
    }
    if (event->unit == VP_UNIT_NANOSECONDS)
        maker->ns_per_period = 1;
    else if (vp_balance_of_event(profile, id))
        maker->ns_per_period = pace_of(vp_balance_of_event(profile, id));
    else if (event->frequency)
        maker->ns_per_period = 1e9 / (double)event->frequency / vp_sampling_period(profile, id);
    maker->periods_per_ns = (double)event->frequency / 1e9;
    if (!event->frequency && maker->ns_per_period > 0)
        maker->periods_per_ns = 1 / (maker->ns_per_period * vp_sampling_period(profile, id));
}

static void make_pieces(VpSelection *selection, const VpAdmission *admission)
{
    const VpProfile *profile = selection->profile;
    const VpFilter *filter = selection->filter;
    g_autoptr(VpZoneCover) idle = filter->hides_idle ? vp_zone_cover_new_idle(profile) : NULL;
    g_autofree guint32 *wait_stacks = g_new0(guint32, (gsize)profile->stacks.len * LEAF_COUNT);
    g_autofree const VpBalance **balances = g_new0(const VpBalance *, profile->threads.len);
    Maker maker = {selection, profile, admission, idle, wait_stacks, balances};
    maker.kernel = maker.unsampled = vp_stack_with_label(profile, VP_NONE, VP_UNSAMPLED_LABEL);
    if (vp_profile_has_states(profile)) {
        maker.kernel = vp_stack_with_label(profile, VP_NONE, VP_KERNEL_LABEL);
        maker.ready = vp_stack_with_label(profile, VP_NONE, VP_READY_LABEL);
    }

    g_auto(VpLives) lives = vp_lives_make(profile, filter);
    find_paces(&maker, lives.cpu_event);
    while (vp_lives_next(&lives))
        add_life(&maker, &lives);
    g_free(maker.runs.at);
    g_free(maker.samples.at);
}

/* The pieces come in a few long series that are in time order, so those are merged in pairs. */
static void order_pieces(VpSelection *selection)
{
    const VpSample *pieces = selection->pieces.at;
    guint32 count = selection->sample_count = selection->pieces.len;
    guint32 *order = g_new(guint32, count), *merged = g_new(guint32, count);
    VP_TABLE(guint32) ends = {0};
    for (guint32 i = 0; i < count; i++) {
        order[i] = i;
        if (i + 1 == count || pieces[i + 1].time_ns < pieces[i].time_ns)
            vp_table_add(ends, i + 1);
    }
    for (; ends.len > 1; ends.len = (ends.len + 1) / 2) {
        for (guint32 pair = 0, at = 0; pair < ends.len; pair += 2) {
            guint32 middle = ends.at[pair], end = ends.at[MIN(pair + 1, ends.len - 1)];
            for (guint32 a = at, b = middle; at < end; at++) {
                gboolean takes_first = b == end || (a < middle && pieces[order[a]].time_ns <=
                                                                      pieces[order[b]].time_ns);
                merged[at] = order[takes_first ? a++ : b++];
            }
            ends.at[pair / 2] = end;
        }
        guint32 *spare = order;
        order = merged;
        merged = spare;
    }
    for (guint32 i = 0; i < count; i++)
        order[i] += selection->profile->samples.len;
    selection->picks = order;
    g_free(merged);
    g_free(ends.at);
}

static int compare_buckets(gconstpointer a, gconstpointer b)
{
    const VpBucket *one = a, *other = b;
    return VP_COMPARE(one->thread, other->thread) ?: VP_COMPARE(one->stack, other->stack);
}

static gboolean same_bucket(gconstpointer table, guint32 id, gconstpointer wanted)
{
    return compare_buckets((const VpBucket *)table + id, wanted) == 0;
}

static void fill_buckets(VpSelection *selection)
{
    g_auto(VpIdIndex) index = {0};
    VP_TABLE(VpBucket) buckets = {0};
    for (guint32 i = 0; i < selection->pieces.len; i++) {
        const VpSample *piece = &selection->pieces.at[i];
        VpBucket bucket = {piece->thread, vp_selection_stack(selection, piece)};
        guint32 id = vp_id_index_intern(&index, vp_id_hash(bucket.stack, bucket.thread),
                                        same_bucket, buckets.at, &bucket, buckets.len);
        if (id == buckets.len)
            vp_table_add(buckets, bucket);
        selection->buckets = buckets.at;
        vp_selection_add_cost(selection, id, piece);
    }
    selection->bucket_count = buckets.len;
    if (buckets.len)
        qsort(buckets.at, buckets.len, sizeof *buckets.at, compare_buckets);
}

void vp_selection_fill_from_states(VpSelection *selection, const VpAdmission *admission)
{
    make_pieces(selection, admission);
    order_pieces(selection);
    fill_buckets(selection);
}
