/* Who had a ready thread's core, and what a thread was doing. */
#include "vp-witness-private.h"

#include <stdlib.h>

enum {
    MOST_PROBES = 31,
    LEAST_PROBE_NS = 250000,
    LONGEST_CHAIN = 16,
};

static guint64 length_of(VpInterval time)
{
    return time.to_ns - time.from_ns;
}

static VpInterval clip(VpInterval time, guint64 from_ns, guint64 to_ns)
{
    guint64 start_ns = MAX(time.from_ns, from_ns);
    return (VpInterval){start_ns, MAX(start_ns, MIN(time.to_ns, to_ns))};
}

/* One of `count` equal parts. */
static VpInterval part_of(VpInterval time, guint index, guint count)
{
    return (VpInterval){time.from_ns + vp_scale(length_of(time), index, count),
                        time.from_ns + vp_scale(length_of(time), index + 1, count)};
}

static VpInterval middle_of(VpInterval time)
{
    guint64 middle_ns = time.from_ns + length_of(time) / 2;
    return (VpInterval){middle_ns, middle_ns + 1};
}

void vp_shares_add(VpShares *shares, guint64 from_ns, guint64 to_ns, guint32 thread)
{
    VpShare *last = shares->len ? &shares->at[shares->len - 1] : NULL;
    if (from_ns >= to_ns)
        return;
    if (last && last->thread == thread && last->time.to_ns == from_ns)
        last->time.to_ns = to_ns;
    else if (last && last->thread == thread && last->time.from_ns == to_ns)
        last->time.from_ns = from_ns;
    else
        vp_table_add(*shares, ((VpShare){{from_ns, to_ns}, thread}));
}

static int compare_shares(const void *a, const void *b)
{
    const VpShare *one = a, *other = b;
    return VP_COMPARE(one->thread, other->thread)
               ?: VP_COMPARE(one->time.from_ns, other->time.from_ns);
}

guint32 vp_shares_find_leader(VpShares *shares)
{
    if (shares->len > 1)
        qsort(shares->at, shares->len, sizeof(VpShare), compare_shares);
    guint32 leader = VP_NONE;
    guint64 most_ns = 0, sum_ns = 0;
    for (guint32 i = 0; i < shares->len; i++) {
        const VpShare *share = &shares->at[i];
        sum_ns = (i && share[-1].thread == share->thread ? sum_ns : 0) + length_of(share->time);
        if (sum_ns > most_ns) {
            most_ns = sum_ns;
            leader = share->thread;
        }
    }
    return leader;
}

/* A damaged file may give a ready thread a turn. */
static guint32 rival_in(const VpWitness *witness, const VpTurn *turn, const VpSpell *spell)
{
    guint32 thread = witness->latest_names[turn->thread];
    return thread == witness->latest_names[spell->thread] ? VP_NONE : thread;
}

static guint32 share_core(const VpWitness *witness, const VpSpell *spell, guint32 cpu,
                          VpInterval time, VpShares *shares)
{
    VpTurns turns = vp_states_turns(witness->profile, cpu, time);
    shares->len = 0;
    if (turns.len > VP_MOST_SHARES) {
        for (guint i = 0; i < VP_MOST_SHARES; i++) {
            VpInterval part = part_of(time, i, VP_MOST_SHARES);
            turns = vp_states_turns(witness->profile, cpu, middle_of(part));
            vp_shares_add(shares, part.from_ns, part.to_ns,
                          turns.len ? rival_in(witness, turns.at, spell) : VP_NONE);
        }
        return vp_shares_find_leader(shares);
    }
    for (const VpTurn *turn = turns.at; turns.len--; turn++) {
        VpInterval part = clip(time, turn->from_ns, turn->to_ns);
        vp_shares_add(shares, time.from_ns, part.from_ns, VP_NONE);
        vp_shares_add(shares, part.from_ns, part.to_ns, rival_in(witness, turn, spell));
        time.from_ns = part.to_ns;
    }
    vp_shares_add(shares, time.from_ns, time.to_ns, VP_NONE);
    return vp_shares_find_leader(shares);
}

/* VP_CPU_UNKNOWN unless it ran just before its pause. */
static guint32 core_left(const VpProfile *profile, const VpSpell *spell)
{
    guint64 from_ns = profile->pauses.at[spell->pause].from_ns;
    VpSpells run = vp_states_spells(profile, spell->thread, (VpInterval){from_ns - 1, from_ns});
    return run.len && run.at->state == VP_STATE_RUNNING ? run.at->cpu : VP_CPU_UNKNOWN;
}

guint32 vp_witness_core(const VpWitness *witness, const VpSpell *spell)
{
    const VpProfile *profile = witness->profile;
    if (spell->cpu != VP_CPU_UNKNOWN &&
        vp_spell_reason(profile, spell)->kind != VP_REASON_PREEMPTED)
        return spell->cpu;
    guint32 left = core_left(profile, spell);
    VpInterval middle = middle_of((VpInterval){spell->from_ns, spell->to_ns});
    return spell->cpu == VP_CPU_UNKNOWN || vp_states_turns(profile, left, middle).len ? left
                                                                                      : spell->cpu;
}

guint32 vp_witness_rivals(const VpWitness *witness, const VpSpell *spell, VpInterval time,
                          VpShares *shares)
{
    return share_core(witness, spell, vp_witness_core(witness, spell),
                      clip(time, spell->from_ns, spell->to_ns), shares);
}

typedef struct {
    const VpSpell *spell; /* or NULL */
    VpState state;
    guint32 function;
} Probe;

static Probe probe(const VpWitness *witness, guint32 thread, VpInterval part, VpInterval time)
{
    const VpProfile *profile = witness->profile;
    VpSpells spells = vp_states_spells(profile, thread, middle_of(part));
    if (!spells.len)
        return (Probe){NULL, VP_STATE_COUNT, VP_NONE};
    guint32 stack = spells.at->stack;
    if (spells.at->state == VP_STATE_RUNNING) {
        VpSampleIds near = vp_witness_samples(witness, thread, part);
        if (!near.len)
            near = vp_witness_samples(witness, thread,
                                      clip(time, spells.at->from_ns, spells.at->to_ns));
        stack = near.len ? profile->samples.at[near.at[near.len / 2]].stack : VP_NONE;
    }
    return (Probe){spells.at, spells.at->state, vp_witness_function(witness, stack)};
}

static guint64 time_in(const Probe *seen, VpInterval time)
{
    return seen->spell ? vp_interval_overlap(time, seen->spell->from_ns, seen->spell->to_ns) : 0;
}

VpDoing vp_witness_doing(const VpWitness *witness, guint32 thread, VpInterval time)
{
    Probe probes[MOST_PROBES];
    guint count = MIN(1 + length_of(time) / LEAST_PROBE_NS, MOST_PROBES);
    guint in_state[VP_STATE_COUNT + 1] = {0};
    VpState state = VP_STATE_COUNT;
    for (guint i = 0; i < count; i++) {
        probes[i] = probe(witness, thread, part_of(time, i, count), time);
        if (++in_state[probes[i].state] > in_state[state])
            state = probes[i].state;
    }
    const Probe *best = NULL;
    guint most = 0;
    for (const Probe *one = probes; one < probes + count; one++) {
        guint votes = 0;
        for (const Probe *other = probes; other < probes + count; other++)
            votes += other->state == state && other->function == one->function &&
                     one->function != VP_NONE;
        if (one->state == state && (!best || votes > most ||
                                    (votes == most && time_in(one, time) > time_in(best, time)))) {
            best = one;
            most = votes;
        }
    }
    VpDoing doing = {witness->latest_names[thread], state, VP_NONE, VP_NONE, VP_NONE, time};
    if (!best || !best->spell)
        return doing;
    doing.function = best->function;
    doing.time = clip(time, best->spell->from_ns, best->spell->to_ns);
    doing.length_ns = MAX(vp_scale(length_of(time), in_state[state], count), length_of(doing.time));
    VpShares shares = {0};
    if (state == VP_STATE_READY)
        doing.behind = vp_witness_rivals(witness, best->spell, time, &shares);
    if (state == VP_STATE_BLOCKED) {
        doing.reason = vp_spell_reason_id(witness->profile, best->spell);
        doing.behind = vp_witness_holders(witness, best->spell, time, &shares);
    }
    g_free(shares.at);
    return doing;
}

VpDoing vp_witness_follow(const VpWitness *witness, VpDoing doing)
{
    for (guint i = 0;
         i < LONGEST_CHAIN && doing.state == VP_STATE_BLOCKED && doing.behind != VP_NONE; i++)
        doing = vp_witness_doing(witness, doing.behind, doing.time);
    return doing;
}
