#include "vp-timeline-states.h"

#include "vp-bisect.h"
#include "vp-pauses.h"

/* Another thread mattered if it took this part of the time. */
#define TELLING_PART 10

static void core_free(gpointer data)
{
    VpCoreHistory *core = data;
    vp_ribbon_clear(&core->ribbon);
    vp_coverage_clear(&core->offline);
    g_free(core);
}

static int compare_cores(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE((*(VpCoreHistory *const *)a)->cpu, (*(VpCoreHistory *const *)b)->cpu);
}

static VpCoreHistory *add_core(VpTimeline *timeline, guint32 cpu, VpTurns turns,
                               const guint8 *recorded)
{
    VpCoreHistory core = {cpu, vp_ribbon_of_core(timeline->profile, turns, recorded)};
    g_ptr_array_add(timeline->cores, g_memdup2(&core, sizeof core));
    return timeline->cores->pdata[timeline->cores->len - 1];
}

/* A reading holds until the next. */
static void add_offline_times(VpTimeline *timeline, VpCoreHistory **by_track)
{
    const VpProfile *profile = timeline->profile;
    g_autofree const VpReading **latest = g_new0(const VpReading *, profile->tracks.len);
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i], *last = latest[reading->track];
        if (by_track[reading->track] && last && last->value == 0)
            vp_coverage_add(&by_track[reading->track]->offline,
                            (VpSpan){vp_time_since_start(profile, last->time_ns),
                                     vp_time_since_start(profile, reading->time_ns)});
        latest[reading->track] = reading;
    }
    for (guint32 track = 0; track < profile->tracks.len; track++) {
        if (!by_track[track] || !latest[track] || latest[track]->value != 0)
            continue;
        double time = vp_time_since_start(profile, latest[track]->time_ns);
        vp_coverage_add(&by_track[track]->offline, (VpSpan){time, MAX(time, timeline->span.to)});
    }
}

void vp_timeline_add_cores(VpTimeline *timeline, const guint8 *recorded)
{
    const VpProfile *profile = timeline->profile;
    const VpTurn *turns = profile->turns.at;
    g_ptr_array_set_free_func(timeline->cores, core_free);
    g_autoptr(GHashTable) by_cpu = g_hash_table_new(NULL, NULL);
    for (guint32 first = 0, end; first < profile->turns.len; first = end) {
        guint32 cpu = turns[first].cpu;
        end = VP_BISECT(i, first, profile->turns.len, turns[i].cpu == cpu);
        if (cpu < VP_CPU_UNKNOWN)
            g_hash_table_insert(
                by_cpu, GUINT_TO_POINTER(cpu),
                add_core(timeline, cpu, (VpTurns){turns + first, end - first}, recorded));
    }
    if (timeline->cores->len == 0)
        return;

    /* These also tell of the cores that ran nothing. */
    g_autofree VpCoreHistory **by_track = g_new0(VpCoreHistory *, profile->tracks.len);
    for (guint32 i = 0; i < profile->tracks.len; i++) {
        const VpTrack *track = &profile->tracks.at[i];
        if (track->kind != VP_TRACK_ONLINE)
            continue;
        by_track[i] = g_hash_table_lookup(by_cpu, GUINT_TO_POINTER(track->index))
                          ?: add_core(timeline, track->index, (VpTurns){0}, recorded);
    }
    add_offline_times(timeline, by_track);
    g_ptr_array_sort(timeline->cores, compare_cores);
}

void vp_timeline_add_gaps(VpTimeline *timeline)
{
    const VpProfile *profile = timeline->profile;
    g_autoptr(GArray) losses =
        vp_profile_list_losses(profile, 1 << VP_LOSS_STATES | 1 << VP_LOSS_UNWATCHED);
    for (guint i = 0; i < losses->len; i++) {
        VpInterval loss = g_array_index(losses, VpInterval, i);
        VpSpan gap = {vp_time_since_start(profile, loss.from_ns),
                      vp_time_since_start(profile, MIN(loss.to_ns, profile->end_ns))};
        if (gap.from < gap.to && gap.to > 0)
            vp_coverage_add(&timeline->gaps, gap);
    }
}

const VpWitness *vp_timeline_witness(const VpTimeline *timeline)
{
    VpWitness **witness = (VpWitness **)&timeline->witness;
    if (g_once_init_enter(witness))
        g_once_init_leave(witness, vp_witness_new(timeline->selection));
    return *witness;
}

VpCast vp_timeline_find_cast(const VpTimeline *timeline, guint32 thread, VpInterval time)
{
    const VpProfile *profile = timeline->profile;
    const VpWitness *witness = vp_timeline_witness(timeline);
    g_autofree guint64 *taken_ns = g_new0(guint64, profile->threads.len);
    guint64 telling_ns = (time.to_ns - time.from_ns) / TELLING_PART, most_ns = telling_ns;
    guint64 longest_ns[VP_STATE_COUNT] = {0};
    guint32 cpus[VP_STATE_COUNT] = {VP_NONE, VP_NONE, VP_NONE};
    VpCast cast = {VP_NONE};
    VpState taken_in = VP_STATE_RUNNING;
    VpShares shares = {0};
    VpSpells spells = vp_states_spells(profile, thread, time);
    for (guint32 i = 0; i < spells.len; i++) {
        const VpSpell *spell = &spells.at[i];
        gboolean is_ready = spell->state == VP_STATE_READY;
        guint64 length_ns = vp_interval_overlap(time, spell->from_ns, spell->to_ns);
        if (length_ns > longest_ns[spell->state]) {
            longest_ns[spell->state] = length_ns;
            cpus[spell->state] = is_ready ? vp_witness_core(witness, spell) : spell->cpu;
        }
        if (is_ready)
            vp_witness_rivals(witness, spell, time, &shares);
        else if (spell->state == VP_STATE_BLOCKED &&
                 vp_reason_has_holder(vp_spell_reason(profile, spell)))
            vp_witness_holders(witness, spell, time, &shares);
        else
            continue;
        for (guint32 k = 0; k < shares.len; k++) {
            VpShare share = shares.at[k];
            if (share.thread == VP_NONE)
                continue;
            taken_ns[share.thread] += share.time.to_ns - share.time.from_ns;
            if (taken_ns[share.thread] > most_ns) {
                most_ns = taken_ns[share.thread];
                cast.other_thread = share.thread;
                taken_in = spell->state;
            }
        }
    }
    g_free(shares.at);
    gboolean waited = taken_in == VP_STATE_READY || longest_ns[VP_STATE_READY] > telling_ns;
    cast.cpu = cpus[waited ? VP_STATE_READY : VP_STATE_RUNNING];
    return cast;
}
