/* The indexes, and what is only looked up in them. What is inferred has files of its own. */
#include "vp-witness-private.h"

#include "vp-bisect.h"
#include "vp-id-index.h"
#include "vp-loops.h"
#include "vp-machine-speed.h"
#include "vp-sampling-period.h"

#include <math.h>
#include <sched.h>

#define MOST_PERIODS_PER_SAMPLE 4
#define SHARE_PER_NICE 1.25

enum {
    NICE_OF_IDLE_POLICY = 26, /* by its weight */
    POLICY_DEADLINE = 6,
};

guint32 *vp_threads_find_latest_names(const VpProfile *profile)
{
    guint32 *names = g_new(guint32, profile->threads.len);
    for (guint32 id = 0; id < profile->threads.len; id++)
        if (profile->first_names[id] == id || vp_thread_has_name(&profile->threads.at[id]))
            names[profile->first_names[id]] = id;
    for (guint32 id = 0; id < profile->threads.len; id++)
        names[id] = names[profile->first_names[id]];
    return names;
}

static gboolean is_same_lock(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpReason *a = (const VpReason *)table + id, *b = wanted;
    return a->pid == b->pid && a->runtime_addr == b->runtime_addr;
}

static void find_locks(VpWitness *witness)
{
    const VpReason *all = witness->profile->reasons.at;
    guint32 count = witness->profile->reasons.len;
    g_auto(VpIdIndex) locks = {0};
    witness->locks = g_new(guint32, count);
    for (guint32 id = 0; id < count; id++) {
        guint32 hash = vp_id_hash(all[id].runtime_addr, (guint32)all[id].pid);
        witness->locks[id] = vp_id_index_intern(&locks, hash, is_same_lock, all, &all[id], id);
    }
}

static void index_samples(VpWitness *witness)
{
    const VpProfile *profile = witness->profile;
    guint32 event = vp_profile_default_event(profile);
    witness->ns_per_period = vp_machine_ns_per_period(profile, event);
    guint32 *starts = witness->sample_starts = g_new0(guint32, profile->threads.len + 2);
    if (witness->ns_per_period <= 0)
        return;
    witness->most_sample_ns =
        MOST_PERIODS_PER_SAMPLE * vp_sampling_period(profile, event) * witness->ns_per_period;
    const VpSample *all = profile->samples.at;
    for (guint32 i = 0; i < profile->samples.len; i++)
        starts[profile->first_names[all[i].thread] + 2] += all[i].event == event && all[i].count;
    for (guint32 i = 2; i < profile->threads.len + 2; i++)
        starts[i] += starts[i - 1];
    witness->samples = g_new(guint32, starts[profile->threads.len + 1]);
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (all[i].event == event && all[i].count)
            witness->samples[starts[profile->first_names[all[i].thread] + 1]++] = i;
}

static int compare_priorities(gconstpointer a, gconstpointer b, gpointer first_names)
{
    const guint32 *names = first_names;
    return VP_COMPARE(names[(*(const VpPriority *const *)a)->thread],
                      names[(*(const VpPriority *const *)b)->thread]);
}

static void index_priorities(VpWitness *witness)
{
    const VpProfile *profile = witness->profile;
    witness->priorities = g_new(const VpPriority *, profile->priorities.len);
    for (guint32 i = 0; i < profile->priorities.len; i++)
        witness->priorities[i] = &profile->priorities.at[i];
    g_qsort_with_data(witness->priorities, (int)profile->priorities.len, sizeof(gpointer),
                      compare_priorities, profile->first_names);
}

static int compare_sightings(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpSighting *)a)->lock, ((const VpSighting *)b)->lock);
}

static void index_sightings(VpWitness *witness)
{
    const VpProfile *profile = witness->profile;
    witness->holders = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint32 i = 0; i < profile->holds.len; i++) {
        const VpHold *hold = &profile->holds.at[i];
        VpSpells wait =
            vp_states_spells(profile, hold->waiter, (VpInterval){hold->time_ns, hold->time_ns + 1});
        if (!wait.len || wait.at->pause == VP_NONE)
            continue;
        VpSighting sighting = {vp_witness_lock_key(witness, wait.at), hold->time_ns,
                               witness->latest_names[hold->holder]};
        vp_table_add(witness->sightings, sighting);
        guint64 pair = vp_witness_pair_key(sighting.lock, sighting.holder);
        VpHabit *habit = g_hash_table_lookup(witness->holders, &pair);
        if (!habit)
            g_hash_table_add(witness->holders, habit = g_memdup2(&(VpHabit){pair}, sizeof *habit));
        VpSpells doing =
            vp_states_spells(profile, hold->holder, (VpInterval){hold->time_ns, hold->time_ns + 1});
        habit->sightings++;
        habit->at_rest += doing.len && vp_spell_is_idle(profile, doing.at);
    }
    g_qsort_with_data(witness->sightings.at, (int)witness->sightings.len, sizeof(VpSighting),
                      compare_sightings, NULL);
}

VpWitness *vp_witness_new(const VpSelection *selection)
{
    VpWitness *witness = g_new0(VpWitness, 1);
    witness->profile = selection->profile;
    witness->owners = vp_owners_find(selection);
    witness->latest_names = vp_threads_find_latest_names(witness->profile);
    find_locks(witness);
    index_samples(witness);
    index_priorities(witness);
    index_sightings(witness);
    const VpProfile *profile = witness->profile;
    for (guint32 i = 0; i < profile->turns.len; i++)
        if (!i || profile->turns.at[i].cpu != profile->turns.at[i - 1].cpu)
            vp_table_add(witness->cores, profile->turns.at[i].cpu);
    return witness;
}

void vp_witness_free(VpWitness *witness)
{
    g_hash_table_unref(witness->holders);
    gpointer parts[] = {witness->owners,       witness->latest_names,  witness->locks,
                        witness->samples,      witness->sample_starts, witness->priorities,
                        witness->sightings.at, witness->cores.at,      witness};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        g_free(parts[i]);
}

const VpProfile *vp_witness_profile(const VpWitness *witness)
{
    return witness->profile;
}

guint32 vp_witness_thread(const VpWitness *witness, guint32 thread)
{
    return witness->latest_names[thread];
}

const VpOwner *vp_witness_owners(const VpWitness *witness)
{
    return witness->owners;
}

guint32 vp_witness_function(const VpWitness *witness, guint32 stack)
{
    guint32 place = vp_owners_place(witness->profile, witness->owners, stack);
    return place == VP_NONE ? VP_NONE : witness->profile->calls[place].function;
}

VpSampleIds vp_witness_samples(const VpWitness *witness, guint32 thread, VpInterval time)
{
    const VpSample *all = witness->profile->samples.at;
    const guint32 *ids = witness->samples;
    const guint32 *range = &witness->sample_starts[witness->profile->first_names[thread]];
    guint32 first = VP_BISECT(i, range[0], range[1], all[ids[i]].time_ns < time.from_ns);
    guint32 end = VP_BISECT(i, first, range[1], all[ids[i]].time_ns < time.to_ns);
    return end > first ? (VpSampleIds){ids + first, end - first} : (VpSampleIds){0};
}

double vp_witness_sample_ns(const VpWitness *witness, const VpSample *sample)
{
    return MIN((double)sample->period * witness->ns_per_period, witness->most_sample_ns);
}

const VpPriority *vp_witness_priority(const VpWitness *witness, guint32 thread, guint64 time_ns)
{
    const VpPriority **all = witness->priorities;
    const guint32 *names = witness->profile->first_names;
    guint32 count = witness->profile->priorities.len;
    guint32 after =
        VP_BISECT(i, 0, count,
                  names[all[i]->thread] == names[thread] ? all[i]->time_ns <= time_ns
                                                         : names[all[i]->thread] < names[thread]);
    if (after && names[all[after - 1]->thread] == names[thread])
        return all[after - 1];
    return after < count && names[all[after]->thread] == names[thread] ? all[after] : NULL;
}

/* 0 under the policies that share a core. */
static gint64 real_time_rank(const VpPriority *priority)
{
    if (priority->policy == POLICY_DEADLINE)
        return G_MAXINT32;
    return priority->policy == SCHED_FIFO || priority->policy == SCHED_RR ? MAX(priority->level, 1)
                                                                          : 0;
}

static double nice_of(const VpPriority *priority)
{
    return priority->policy == SCHED_IDLE ? NICE_OF_IDLE_POLICY : priority->level;
}

double vp_priority_advantage(const VpPriority *one, const VpPriority *other)
{
    if (!one || !other)
        return NAN;
    if (real_time_rank(one) || real_time_rank(other))
        return real_time_rank(one) >= real_time_rank(other) ? INFINITY : 0;
    if (one->policy == SCHED_IDLE && other->policy != SCHED_IDLE)
        return 0;
    return pow(SHARE_PER_NICE, nice_of(other) - nice_of(one));
}

char *vp_priority_describe(const VpPriority *priority)
{
    if (priority->policy == SCHED_IDLE || priority->policy == POLICY_DEADLINE)
        return g_strdup(priority->policy == SCHED_IDLE ? "idle policy" : "deadline policy");
    return g_strdup_printf("%s %d", real_time_rank(priority) ? "real-time" : "nice",
                           priority->level);
}
