/* Time is clipped before running time gets its stacks. So a zone or a tick has only the stacks of
 * the samples that were taken in it. */
#include "vp-state-pieces.h"

#include "vp-bisect.h"
#include "vp-running-time.h"
#include "vp-sampling-period.h"
#include "vp-state-events.h"
#include "vp-states.h"
#include "vp-zone-cover.h"

enum {
    /* A thread that ran for so many periods without a sample was where the event does not look. */
    TELLING_PERIODS = 3,
};

typedef struct {
    const VpInterval *at;
    guint32 len;
} Stretches;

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
    VpInterval range;
    VpZoneCover *cover, *idle;  /* may be NULL */
    guint32 *wait_stacks;       /* by stack and leaf: the stack to show, plus one */
    const VpBalance **balances; /* of the CPU event, by first name */
    double ns_per_period;       /* of that, in a thread without a balance */
    guint32 unsampled, kernel;  /* stacks */

    /* Of the current thread. */
    VpStints parts;
    VP_TABLE(const VpSample *) samples;
    guint32 rest; /* the stack for measured running time without a sample */
    const VpSample *counted[VP_STATE_COUNT]; /* the latest whose count a piece has taken */
} Maker;

static Stretches stretches_of(VpZoneCover *cover, guint32 thread)
{
    Stretches stretches;
    stretches.at = vp_zone_cover_from(cover, thread, 0, &stretches.len);
    return stretches;
}

static guint32 first_after(Stretches stretches, guint64 time_ns)
{
    return VP_BISECT(i, 0, stretches.len, stretches.at[i].to_ns <= time_ns);
}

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
    guint32 stack = stack_of_wait(maker, stint);
    guint64 at_ns = stint->from_ns;
    if (maker->idle && stint->state == VP_STATE_BLOCKED && !stint->is_fault &&
        admits(maker, stint->thread, stack)) {
        Stretches idle = stretches_of(maker->idle, stint->thread);
        for (guint32 i = first_after(idle, at_ns);
             i < idle.len && idle.at[i].from_ns < stint->to_ns; i++) {
            add_piece(maker, stint, (VpInterval){at_ns, idle.at[i].from_ns}, stint->wait, stack);
            maker->selection->idle_ns += vp_interval_overlap(idle.at[i], at_ns, stint->to_ns);
            at_ns = idle.at[i].to_ns;
        }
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

static void add_runs(Maker *maker, const VpLives *lives)
{
    const VpEvent *event = vp_profile_event(maker->profile, lives->cpu_event);
    guint32 spaces = event->flags & (VP_EVENT_USER | VP_EVENT_KERNEL);
    VpRunningTime running = {
        maker->parts.at,      maker->parts.len,
        maker->samples.at,    maker->samples.len,
        maker->ns_per_period, spaces != VP_EVENT_USER && spaces != VP_EVENT_KERNEL};
    if (event->unit != VP_UNIT_NANOSECONDS) {
        const VpBalance *balance = maker->balances[lives->thread];
        if (running.sees_all && vp_profile_has_states(maker->profile))
            running.ns_per_period = 0;
        else if (balance && pace_of(balance) > 0)
            running.ns_per_period = pace_of(balance);
    }
    guint64 total_ns = 0;
    for (guint32 i = 0; i < maker->parts.len; i++)
        total_ns += maker->parts.at[i].to_ns - maker->parts.at[i].from_ns;
    gboolean tells =
        maker->samples.len ||
        (event->frequency && (double)total_ns * (double)event->frequency > TELLING_PERIODS * 1e9);
    maker->rest = spaces == VP_EVENT_USER && tells ? maker->kernel : maker->unsampled;
    vp_running_time_share_out(&running, add_share, maker);
}

/* Adds the parts of the waits, and keeps those of the runs. */
static void clip_stints(Maker *maker, const VpLives *lives, Stretches open)
{
    guint32 states = vp_selection_event(maker->selection)->states;
    for (guint32 i = 0; i < lives->stints.len; i++) {
        VpStint part = lives->stints.at[i];
        VpInterval time = {MAX(part.from_ns, maker->range.from_ns),
                           MIN(part.to_ns, maker->range.to_ns)};
        if (!(states & 1 << part.state) || time.from_ns >= time.to_ns)
            continue;
        for (guint32 k = first_after(open, time.from_ns);
             k < open.len && open.at[k].from_ns < time.to_ns; k++) {
            part.from_ns = MAX(time.from_ns, open.at[k].from_ns);
            part.to_ns = MIN(time.to_ns, open.at[k].to_ns);
            if (part.wait)
                add_wait(maker, &part);
            else
                vp_table_add(maker->parts, part);
        }
    }
}

static void add_life(Maker *maker, const VpLives *lives)
{
    Stretches open = {&maker->range, 1};
    if (maker->cover)
        open = maker->profile->threads.at[lives->thread].tid < 0
                   ? (Stretches){0}
                   : stretches_of(maker->cover, lives->thread);
    maker->parts.len = maker->samples.len = 0;
    clip_stints(maker, lives, open);
    for (guint32 i = 0; i < lives->sample_count && maker->parts.len; i++) {
        const VpSample *sample = &maker->profile->samples.at[lives->samples[i]];
        guint32 k = first_after(open, sample->time_ns);
        if (sample->event == lives->cpu_event && k < open.len &&
            sample->time_ns >= MAX(open.at[k].from_ns, maker->range.from_ns) &&
            sample->time_ns < maker->range.to_ns)
            vp_table_add(maker->samples, sample);
    }
    if (maker->parts.len)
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
}

static void make_pieces(VpSelection *selection, const VpAdmission *admission)
{
    const VpProfile *profile = selection->profile;
    const VpFilter *filter = selection->filter;
    g_autoptr(VpZoneCover) cover = vp_zone_cover_new(profile, filter);
    g_autoptr(VpZoneCover) idle = filter->hides_idle ? vp_zone_cover_new_idle(profile) : NULL;
    g_autofree guint32 *wait_stacks = g_new0(guint32, (gsize)profile->stacks.len * LEAF_COUNT);
    g_autofree const VpBalance **balances = g_new0(const VpBalance *, profile->threads.len);
    guint64 room_ns = G_MAXUINT64 - profile->start_ns;
    Maker maker = {selection,
                   profile,
                   admission,
                   {profile->start_ns + MIN(filter->from_ns, room_ns),
                    profile->start_ns + MIN(filter->to_ns, room_ns)},
                   cover,
                   idle,
                   wait_stacks,
                   balances};
    maker.kernel = maker.unsampled = vp_stack_with_label(profile, VP_NONE, VP_UNSAMPLED_LABEL);
    if (vp_profile_has_states(profile))
        maker.kernel = vp_stack_with_label(profile, VP_NONE, VP_KERNEL_LABEL);

    g_auto(VpLives) lives = vp_lives_make(profile, filter);
    find_paces(&maker, lives.cpu_event);
    while (vp_lives_next(&lives))
        add_life(&maker, &lives);
    g_free(maker.parts.at);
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
