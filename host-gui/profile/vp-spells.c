/* A thread runs in its turns on the cores, and each of its pauses is blocked and then ready. No
 * record marks the wake-up between the two; a pause only bounds it. The cores narrow that bound: a
 * thread was not ready while the core that it then got was idle, nor a real-time one while a lesser
 * thread had that core.
 *
 *     core 0     hog ====|      idle      |==== other ====|== thread ==
 *     thread     blocked ----------------- ? ? ? ? ? ? ? ? | running
 *
 * Only what is certain counts as ready. The rest is the blocked spell's doubt. */
#include "vp-profile-private.h"

#include "vp-bisect.h"
#include "vp-pauses.h"
#include "vp-states.h"

enum {
    /* Linux's, whatever this computer has. */
    POLICY_FIFO = 1,
    POLICY_ROUND_ROBIN = 2,
    POLICY_DEADLINE = 6,

    RANK_UNKNOWN = G_MAXINT16,
    MOST_TURNS_BACK = 16,
};

static int compare_spells(gconstpointer a, gconstpointer b, gpointer first_names)
{
    const VpSpell *one = a, *other = b;
    const guint32 *names = first_names;
    return VP_COMPARE(names[one->thread], names[other->thread])
               ?: VP_COMPARE(one->from_ns, other->from_ns);
}

static void add_pause(VpProfile *profile, guint32 id)
{
    const VpPause *pause = &profile->pauses.at[id];
    VpSpell blocked = {
        pause->from_ns,   pause->woken_by_ns,    .thread = pause->thread,  .pause = id,
        .stack = VP_NONE, .cpu = VP_CPU_UNKNOWN, .state = VP_STATE_BLOCKED};
    VpSpell ready = blocked;
    ready.state = VP_STATE_READY;
    ready.from_ns = blocked.to_ns;
    ready.to_ns = pause->to_ns;
    blocked.doubt_ns = pause->woken_by_ns - pause->asleep_until_ns;
    if (blocked.from_ns < blocked.to_ns)
        vp_table_add(profile->spells, blocked);
    if (ready.from_ns < ready.to_ns)
        vp_table_add(profile->spells, ready);
}

/* A damaged file may have a thread in two places at once. */
static void drop_overlaps(VpProfile *profile)
{
    VpSpell *at = profile->spells.at;
    guint32 kept = 0;
    for (guint32 i = 0; i < profile->spells.len; i++) {
        if (kept && profile->first_names[at[kept - 1].thread] == profile->first_names[at[i].thread])
            at[i].from_ns = MAX(at[i].from_ns, at[kept - 1].to_ns);
        if (at[i].from_ns < at[i].to_ns)
            at[kept++] = at[i];
    }
    profile->spells.len = kept;
}

/* A wait's sample starts with its pause. One that was read from /proc may start a little earlier or
 * later; but an estimated one may have been moved, and then tells nothing. */
static void give_stack(VpProfile *profile, const VpSample *sample)
{
    guint64 time_ns = sample->time_ns + sample->period / 2;
    gboolean is_estimated = profile->events.at[sample->event].flags & VP_EVENT_ESTIMATED;
    time_ns = is_estimated ? sample->time_ns : time_ns;
    VpSpells found = vp_states_spells(profile, sample->thread, (VpInterval){time_ns, time_ns + 1});
    if (!found.len || found.at->pause == VP_NONE || found.at->stack != VP_NONE ||
        (is_estimated && profile->pauses.at[found.at->pause].from_ns != time_ns))
        return;
    guint32 at = (guint32)(found.at - profile->spells.at), pause = found.at->pause;
    for (guint32 i = at - MIN(at, 1); i <= at + 1 && i < profile->spells.len; i++) {
        if (profile->spells.at[i].pause == pause) {
            profile->spells.at[i].stack = sample->stack;
            profile->spells.at[i].end = sample->end;
        }
    }
}

/* By thread: the range of real-time priorities that it was seen with, where 0 is none. */
typedef struct {
    gint16 least, most;
} Rank;

static Rank *find_ranks(const VpProfile *profile)
{
    Rank *ranks = g_new(Rank, profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++)
        ranks[i] = (Rank){RANK_UNKNOWN, -1};
    for (guint32 i = 0; i < profile->priorities.len; i++) {
        const VpPriority *seen = &profile->priorities.at[i];
        gboolean is_real_time = seen->policy == POLICY_FIFO || seen->policy == POLICY_ROUND_ROBIN;
        gint16 rank = (gint16)(seen->policy == POLICY_DEADLINE ? 100
                               : is_real_time                  ? CLAMP(seen->level, 1, 99)
                                                               : 0);
        /* Most threads get their priority just after their start, which is no lowering. */
        Rank *known = &ranks[profile->first_names[seen->thread]];
        known->least = (gint16)(known->most <= 0 ? rank : MIN(known->least, rank));
        known->most = MAX(known->most, rank);
    }
    return ranks;
}

typedef struct {
    const VpProfile *profile;
    guint64 *busy_starts; /* by turn: since when its core had been busy without a break */
    Rank *ranks;
    GArray *losses; /* in which a core without turns need not have been idle */
} Cores;

static guint64 *find_busy_starts(const VpProfile *profile)
{
    const VpTurn *turns = profile->turns.at;
    guint64 *starts = g_new(guint64, profile->turns.len);
    for (guint32 i = 0; i < profile->turns.len; i++) {
        gboolean follows =
            i && turns[i - 1].cpu == turns[i].cpu && turns[i - 1].to_ns >= turns[i].from_ns;
        starts[i] = follows ? starts[i - 1] : turns[i].from_ns;
    }
    return starts;
}

static gboolean is_lost(const Cores *cores, guint64 time_ns)
{
    const VpInterval *at = (const VpInterval *)cores->losses->data;
    guint next = VP_BISECT(i, 0, cores->losses->len, at[i].to_ns < time_ns);
    return next < cores->losses->len && at[next].from_ns <= time_ns;
}

/* The earliest time at which the thread of this turn can have been waiting for it. */
static guint64 earliest_wake(const Cores *cores, const VpTurn *turn)
{
    const VpProfile *profile = cores->profile;
    guint64 busy_ns = cores->busy_starts[turn - profile->turns.at];
    Rank own = cores->ranks[profile->first_names[turn->thread]];
    for (int back = 0; own.most > 0 && back < MOST_TURNS_BACK && turn->from_ns > busy_ns; back++) {
        Rank other = cores->ranks[profile->first_names[(--turn)->thread]];
        if (other.most >= 0 && other.most < own.least)
            return turn->to_ns;
    }
    return is_lost(cores, busy_ns) ? 0 : busy_ns;
}

/* Gives each pause the core that ended it, and narrows its doubt by that core's turns. */
static void join_cores(VpProfile *profile)
{
    g_autofree guint64 *busy_starts = find_busy_starts(profile);
    g_autofree Rank *ranks = find_ranks(profile);
    g_autoptr(GArray) losses = vp_profile_list_losses(profile, 1 << VP_LOSS_STATES);
    Cores cores = {profile, busy_starts, ranks, losses};
    const VpSpell *run = NULL;
    for (guint32 i = profile->spells.len; i-- > 0;) {
        VpSpell *spell = &profile->spells.at[i];
        if (spell->state == VP_STATE_RUNNING) {
            run = spell;
            continue;
        }
        spell->doubt_ns = MIN(spell->doubt_ns, spell->to_ns - spell->from_ns);
        if (!run || profile->first_names[run->thread] != profile->first_names[spell->thread] ||
            run->from_ns != profile->pauses.at[spell->pause].to_ns)
            continue;
        spell->cpu = run->cpu;
        VpTurns turn = spell->doubt_ns ? vp_states_turns(profile, run->cpu,
                                                         (VpInterval){run->from_ns, run->to_ns})
                                       : (VpTurns){0};
        guint64 wake_ns = turn.len ? earliest_wake(&cores, turn.at) : 0;
        spell->doubt_ns = MIN(spell->doubt_ns, spell->to_ns - MIN(spell->to_ns, wake_ns));
    }
}

void vp_profile_find_spells(VpProfile *profile)
{
    if (!profile->turns.len && !profile->pauses.len)
        return;
    vp_profile_mend_pauses(profile);
    for (guint32 i = 0; i < profile->turns.len; i++) {
        const VpTurn *turn = &profile->turns.at[i];
        VpSpell spell = {
            turn->from_ns,    turn->to_ns,      .thread = turn->thread,   .pause = VP_NONE,
            .stack = VP_NONE, .cpu = turn->cpu, .state = VP_STATE_RUNNING};
        vp_table_add(profile->spells, spell);
    }
    for (guint32 i = 0; i < profile->pauses.len; i++)
        add_pause(profile, i);
    g_qsort_with_data(profile->spells.at, (int)profile->spells.len, sizeof(VpSpell), compare_spells,
                      profile->first_names);
    drop_overlaps(profile);
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (profile->samples.at[i].count &&
            vp_profile_sample_lasts(profile, &profile->samples.at[i]))
            give_stack(profile, &profile->samples.at[i]);
    join_cores(profile);
}
