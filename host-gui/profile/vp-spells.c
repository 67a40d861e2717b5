/* A thread runs in its turns on the cores, and each of its pauses is blocked and then ready. No
 * record marks the wake-up between the two; a pause only bounds it. The cores narrow that bound: a
 * thread was not ready while the core that it then got was idle.
 *
 *     core 0     hog ====|      idle      |==== other ====|== thread ==
 *     thread     blocked ----------------- ? ? ? ? ? ? ? ? | running
 *
 * Only what is certain counts as ready. The rest is the blocked spell's doubt. */
#include "vp-profile-private.h"

#include "vp-bisect.h"
#include "vp-states.h"

static int compare_spells(gconstpointer a, gconstpointer b, gpointer first_names)
{
    const VpSpell *one = a, *other = b;
    const guint32 *names = first_names;
    return VP_COMPARE(names[one->thread], names[other->thread])
               ?: VP_COMPARE(one->from_ns, other->from_ns);
}

/* Gives the spell the stack of the wait that begins with it. */
static void take_stack(const VpProfile *profile, VpSpell *spell)
{
    const VpSample *samples = profile->samples.at;
    for (guint32 i = VP_BISECT(k, 0, profile->samples.len, samples[k].time_ns < spell->from_ns);
         i < profile->samples.len && samples[i].time_ns == spell->from_ns; i++) {
        if (samples[i].thread == spell->thread && samples[i].count &&
            vp_profile_sample_lasts(profile, &samples[i])) {
            spell->stack = samples[i].stack;
            spell->end = samples[i].end;
            return;
        }
    }
}

static void add_pause(VpProfile *profile, guint32 id)
{
    const VpPause *pause = &profile->pauses.at[id];
    VpSpell blocked = {
        pause->from_ns,           CLAMP(pause->woken_by_ns, pause->from_ns, pause->to_ns),
        .thread = pause->thread,  .pause = id,
        .stack = VP_NONE,         .cpu = VP_CPU_UNKNOWN,
        .state = VP_STATE_BLOCKED};
    take_stack(profile, &blocked);
    VpSpell ready = blocked;
    ready.state = VP_STATE_READY;
    ready.from_ns = blocked.to_ns;
    ready.to_ns = pause->to_ns;
    blocked.doubt_ns = blocked.to_ns - CLAMP(pause->asleep_until_ns, pause->from_ns, blocked.to_ns);
    vp_table_add(profile->spells, blocked);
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

/* By turn: since when its core had been busy without a break. */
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

/* Gives each pause the core that ended it, and narrows its doubt by that core's idle time. */
static void join_cores(VpProfile *profile)
{
    g_autofree guint64 *busy_starts = find_busy_starts(profile);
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
        VpTurns turn = vp_states_turns(profile, run->cpu, (VpInterval){run->from_ns, run->to_ns});
        guint64 busy_ns = turn.len ? busy_starts[turn.at - profile->turns.at] : 0;
        spell->doubt_ns = MIN(spell->doubt_ns, spell->to_ns - MIN(spell->to_ns, busy_ns));
    }
}

void vp_profile_find_spells(VpProfile *profile)
{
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
    join_cores(profile);
}
