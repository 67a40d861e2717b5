#include "vp-explain-private.h"

#include "vp-heap-events.h"
#include "vp-zone-stats.h"

/* Of a stretch, the states may leave out this part and still be said to make it up. */
#define WHOLE_WITHIN 0.005

const char *vp_cause_name(VpCause cause)
{
    static const char *const NAMES[] = {"code",  "lock",       "core",     "io",
                                        "sleep", "page-fault", "slow-cpu", "unknown"};
    return NAMES[cause];
}

const char *vp_alarm_kind_name(VpAlarmKind kind)
{
    static const char *const NAMES[] = {"deadlock", "priority-inversion", "heat", "throttle",
                                        "stuck"};
    return NAMES[kind];
}

VpSplit vp_split_measure(const VpProfile *profile, guint32 thread, VpInterval time)
{
    VpSpells spells = vp_states_spells(profile, thread, time);
    VpSplit split = {0};
    guint64 known_ns = 0;
    for (const VpSpell *spell = spells.at; spells.len--; spell++) {
        guint64 part_ns = vp_interval_overlap(time, spell->from_ns, spell->to_ns);
        known_ns += part_ns;
        split.state_ns[spell->state] += part_ns;
        split.doubt_ns += vp_interval_overlap(time, spell->to_ns - spell->doubt_ns, spell->to_ns);
    }
    split.is_whole = (double)known_ns >= (1 - WHOLE_WITHIN) * (double)(time.to_ns - time.from_ns);
    return split;
}

static const char *name_of_other(const VpProfile *profile, const VpTickVerdict *verdict)
{
    return verdict->other_thread == VP_NONE ? "" : profile->threads.at[verdict->other_thread].name;
}

guint32 vp_verdict_blamed_function(const VpTickVerdict *verdict)
{
    return verdict->cause == VP_CAUSE_CORE || verdict->cause == VP_CAUSE_SLOW_CPU ||
                   verdict->puzzle == VP_PUZZLE_FREE_CORE
               ? VP_NONE
               : verdict->function;
}

static int compare_culprits(const VpProfile *profile, const VpTickVerdict *a,
                            const VpTickVerdict *b)
{
    return VP_COMPARE(a->cause, b->cause)
               ?: VP_COMPARE(a->puzzle, b->puzzle)
               ?: VP_COMPARE(a->is_usual, b->is_usual)
               ?: VP_COMPARE(vp_verdict_blamed_function(a), vp_verdict_blamed_function(b))
               ?: strcmp(name_of_other(profile, a), name_of_other(profile, b));
}

static guint64 length_of(const VpTickVerdict *verdict)
{
    return verdict->reach.to_ns - verdict->reach.from_ns;
}

static int compare_verdicts(gconstpointer left, gconstpointer right, gpointer profile)
{
    const VpTickVerdict *a = *(const VpTickVerdict *const *)left;
    const VpTickVerdict *b = *(const VpTickVerdict *const *)right;
    return compare_culprits(profile, a, b) ?: VP_COMPARE(length_of(b), length_of(a));
}

static int compare_groups(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpVerdictGroup *)b)->lost_ns, ((const VpVerdictGroup *)a)->lost_ns);
}

static void group_verdicts(const VpProfile *profile, const VpClimate *climate,
                           VpExplainedLoop *loop)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(loop->verdicts.len);
    for (guint32 i = 0; i < loop->verdicts.len; i++)
        g_ptr_array_add(sorted, &loop->verdicts.at[i]);
    g_ptr_array_sort_with_data(sorted, compare_verdicts, (gpointer)profile);
    for (guint i = 0; i < sorted->len; i++) {
        const VpTickVerdict *verdict = sorted->pdata[i];
        if (!i || compare_culprits(profile, sorted->pdata[i - 1], verdict))
            vp_table_add(loop->groups, (VpVerdictGroup){0});
        VpVerdictGroup *group = &loop->groups.at[loop->groups.len - 1];
        vp_table_add(group->verdicts, verdict);
        group->lost_ns += verdict->is_inherited ? 0 : verdict->excess_ns;
    }
    for (guint32 i = 0; i < loop->groups.len; i++)
        vp_words_describe_group(profile, climate, &loop->groups.at[i]);
    g_qsort_with_data(loop->groups.at, (int)loop->groups.len, sizeof(VpVerdictGroup),
                      compare_groups, NULL);
}

static guint64 sum_lost(const VpExplainedLoop *loop)
{
    guint64 lost_ns = 0;
    for (guint32 i = 0; i < loop->groups.len; i++)
        lost_ns += loop->groups.at[i].lost_ns;
    return lost_ns;
}

static int compare_loops(gconstpointer left, gconstpointer right, gpointer unused)
{
    const VpExplainedLoop *a = left, *b = right;
    return VP_COMPARE(sum_lost(b), sum_lost(a)) ?: VP_COMPARE(a->thread, b->thread);
}

static guint64 measure_jitter(const VpProfile *profile, VpLoopTicks of, guint64 *count)
{
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint32 i = 0; i < of.loop->count; i++) {
        const VpZone *tick = of.ticks[i];
        g_assert(tick); /* every beat has one */
        VpBeat beat = vp_profile_zone_beat(profile, tick);
        if (!of.is_selected[tick - profile->zones.at])
            continue;
        ++*count;
        if (!(beat.flags & (VP_BEAT_IN_DOUBT | VP_BEAT_LAST)) &&
            !(tick->flags & VP_RUN_BEGAN_EARLIER))
            g_array_append_val(gaps, beat.gap_ns);
    }
    return of.loop->period_ns ? vp_deviation(gaps) : 0;
}

static void explain_loops(VpExplanation *explanation, const VpClimate *climate)
{
    const VpProfile *profile = explanation->selection->profile;
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(explanation->selection);
    g_autofree gboolean *is_selected = g_new0(gboolean, profile->zones.len);
    for (guint i = 0; i < runs->len; i++)
        is_selected[(const VpZone *)runs->pdata[i] - profile->zones.at] = TRUE;
    g_autofree const VpZone **ticks = g_new0(const VpZone *, profile->beats.len);
    for (guint32 i = 0; i < profile->zones.len; i++)
        if (profile->zones.at[i].beat < profile->beats.len)
            ticks[profile->zones.at[i].beat] = &profile->zones.at[i];
    for (guint32 id = 0, first = 0; id < profile->loops.len;
         first += profile->loops.at[id++].count) {
        VpLoopTicks of = {&profile->loops.at[id], ticks + first, is_selected};
        VpExplainedLoop loop = {id, vp_witness_thread(explanation->witness, of.loop->thread)};
        loop.jitter_ns = measure_jitter(profile, of, &loop.ticks);
        if (!loop.ticks)
            continue;
        vp_judge_loop(explanation->witness, climate, of, &loop);
        group_verdicts(profile, climate, &loop);
        loop.headline = vp_words_describe_loop(profile, &loop);
        vp_table_add(explanation->loops, loop);
    }
    g_qsort_with_data(explanation->loops.at, (int)explanation->loops.len, sizeof(VpExplainedLoop),
                      compare_loops, NULL);
}

static gboolean blames_made_up_name(const VpProfile *profile, const VpExplainedLoop *loop)
{
    for (guint32 i = 0; i < loop->groups.len; i++) {
        guint32 function = vp_verdict_blamed_function(loop->groups.at[i].verdicts.at[0]);
        if (function != VP_NONE && profile->functions.at[function].flags & VP_FUNCTION_UNNAMED)
            return TRUE;
    }
    return FALSE;
}

static const char *word_lack_of_loops(const VpProfile *profile)
{
    if (profile->loops.len)
        return "No loop has ticks that pass the filters.";
    if (!vp_profile_has_states(profile))
        return "There are no loops: this recording has neither the states of threads nor tick "
               "zones. Record with --off-cpu, which needs no change to the program.";
    return "There are no loops: no thread returned to the same wait at a steady pace. Record for "
           "longer, give a thread a budget with --budget THREAD=MS, or mark its ticks with "
           "VP_TICK.";
}

static void add_warnings(VpExplanation *explanation)
{
    const VpSelection *selection = explanation->selection;
    const VpProfile *profile = selection->profile;
    gboolean lacks_names = FALSE, lost_states = FALSE;
    for (guint32 i = 0; i < explanation->loops.len; i++)
        lacks_names |= blames_made_up_name(profile, &explanation->loops.at[i]);
    for (guint32 i = 0; i < explanation->triggers.len; i++) {
        guint32 function = explanation->triggers.at[i].function;
        lacks_names |=
            function != VP_NONE && profile->functions.at[function].flags & VP_FUNCTION_UNNAMED;
    }
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        lost_states |= loss->kind == VP_LOSS_STATES &&
                       vp_selection_overlaps(selection, loss->from_ns, loss->to_ns ?: G_MAXUINT64);
    }
    GPtrArray *warnings = explanation->warnings = g_ptr_array_new_with_free_func(g_free);
    const char *lack =
        explanation->loops.len || explanation->triggers.len ? NULL : word_lack_of_loops(profile);
    if (vp_profile_has_heap(profile))
        explanation->hint = lack;
    else if (lack)
        g_ptr_array_add(warnings, g_strdup(lack));
    if (explanation->loops.len && !vp_profile_has_states(profile))
        g_ptr_array_add(warnings, g_strdup("This recording lacks the states of threads, so only "
                                           "running code can be named as a cause. Record with "
                                           "--off-cpu to see locks, cores, I/O and sleeps."));
    if (lost_states)
        g_ptr_array_add(warnings, g_strdup("For some of the time not every switch was followed. "
                                           "Ticks may be missing there, or their causes unknown."));
    if (lacks_names)
        g_ptr_array_add(warnings, g_strdup("Some of these functions have no name. Give the folder "
                                           "of the unstripped program with --symfs."));
}

static int compare_alarms(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpAlarm *)a)->kind, ((const VpAlarm *)b)->kind);
}

VpExplanation *vp_explanation_new(const VpSelection *selection)
{
    VpExplanation *explanation = g_atomic_rc_box_new0(VpExplanation);
    explanation->selection = vp_selection_ref(selection);
    explanation->witness = vp_witness_new(selection);
    g_autoptr(VpClimate) climate = vp_climate_new(selection->profile);
    explain_loops(explanation, climate);
    vp_alarms_add_waits(explanation->witness, selection, &explanation->alarms);
    vp_climate_add_alarms(climate, selection, &explanation->alarms);
    g_qsort_with_data(explanation->alarms.at, (int)explanation->alarms.len, sizeof(VpAlarm),
                      compare_alarms, NULL);
    vp_explain_triggers(explanation);
    add_warnings(explanation);
    return explanation;
}

VpExplanation *vp_explanation_ref(const VpExplanation *explanation)
{
    return g_atomic_rc_box_acquire((VpExplanation *)explanation);
}

static void clear_loop(VpExplainedLoop *loop)
{
    for (guint32 i = 0; i < loop->groups.len; i++) {
        g_free(loop->groups.at[i].verdicts.at);
        g_free(loop->groups.at[i].sentence);
        g_ptr_array_unref(loop->groups.at[i].remarks);
    }
    g_free(loop->groups.at);
    g_free(loop->verdicts.at);
    g_free(loop->headline);
}

static void clear_explanation(gpointer data)
{
    VpExplanation *explanation = data;
    for (guint32 i = 0; i < explanation->loops.len; i++)
        clear_loop(&explanation->loops.at[i]);
    for (guint32 i = 0; i < explanation->alarms.len; i++) {
        g_free(explanation->alarms.at[i].threads.at);
        g_free(explanation->alarms.at[i].sentence);
    }
    for (guint32 i = 0; i < explanation->triggers.len; i++) {
        g_free(explanation->triggers.at[i].sentence);
        g_free(explanation->triggers.at[i].finding);
        g_free(explanation->triggers.at[i].cause);
    }
    g_free(explanation->triggers.at);
    g_free(explanation->loops.at);
    g_free(explanation->alarms.at);
    g_ptr_array_unref(explanation->warnings);
    vp_witness_free(explanation->witness);
    vp_selection_unref(explanation->selection);
}

void vp_explanation_unref(VpExplanation *explanation)
{
    g_atomic_rc_box_release_full(explanation, clear_explanation);
}
